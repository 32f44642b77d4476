//! The code that a look has seen, as hashes: 16 bytes a file. Most are stored as their difference
//! from a base.

use std::collections::HashMap;
use std::path::PathBuf;

use super::{Shelf, words};
use crate::git::File;
use crate::util::error::Result;
use crate::util::hash::wide_hash;

/// A look that differs from its base in more entries becomes a base itself. A changed file is two.
const MAX_DIFFERENCES: usize = 1000;

/// A hash of a path, and an id of its content. A file with CRLF has two.
type Entry = [u64; 2];

#[derive(Clone, Debug, Default)]
pub struct Content {
    /// Sorted.
    entries: Vec<Entry>,
    /// The same for the same code, and the name under which it is stored.
    pub name: u64,
}

/// Holds stored looks against one content.
pub struct Looks<'a> {
    shelf: &'a Shelf,
    content: &'a Content,
    /// How the content differs from each base that has been read.
    from_bases: HashMap<u64, Option<Vec<Entry>>>,
}

impl Content {
    pub fn of<'a>(files: impl Iterator<Item = &'a File>) -> Self {
        let mut entries: Vec<_> =
            files.flat_map(|file| file.ids().map(|id| [file.key, id])).collect();
        entries.sort_unstable();
        Self { name: wide_hash(&words::to_bytes(entries.as_flattened())), entries }
    }
}

impl<'a> Looks<'a> {
    pub fn new(shelf: &'a Shelf, content: &'a Content) -> Self {
        Self { shelf, content, from_bases: HashMap::new() }
    }

    /// The hashes of the paths at which the stored look differs. `None` if it is not on record.
    pub fn differing(&mut self, name: u64) -> Option<Vec<u64>> {
        if name == self.content.name {
            return Some(Vec::new());
        }
        let (base, from_base) = self.shelf.read_look(name)?;
        let differences = either_only(self.against_base(base)?, &from_base);
        let own = &self.content.entries;
        let shares_an_id = |path: &u64| {
            let at_path = own[own.partition_point(|entry| entry[0] < *path)..].iter();
            at_path
                .take_while(|entry| entry[0] == *path)
                .any(|it| differences.binary_search(it).is_err())
        };
        let mut paths: Vec<_> = differences.iter().map(|entry| entry[0]).collect();
        paths.dedup();
        paths.retain(|path| !shares_an_id(path));
        Some(paths)
    }

    /// `near` is a stored look whose base may serve. Returns whether a new base was begun.
    pub fn store(&mut self, near: Option<u64>) -> Result<bool> {
        let Self { shelf, content, .. } = *self;
        if shelf.read_look(content.name).is_some_and(|(base, _)| self.against_base(base).is_some())
        {
            return Ok(false);
        }
        let near = near.and_then(|name| shelf.read_look(name)).map(|(base, _)| base);
        let base = near
            .filter(|base| self.against_base(*base).is_some_and(|it| it.len() <= MAX_DIFFERENCES));
        if base.is_none() {
            words::write(&shelf.base_path(content.name), content.entries.as_flattened())?;
            self.from_bases.insert(content.name, Some(Vec::new()));
        }
        let own_base = base.unwrap_or(content.name);
        let differences = self.against_base(own_base).unwrap_or_default().as_flattened();
        words::write(&shelf.look_path(content.name), &[&[own_base], differences].concat())?;
        Ok(base.is_none())
    }

    fn against_base(&mut self, base: u64) -> Option<&[Entry]> {
        let read = || {
            let words = words::read(&self.shelf.base_path(base))?;
            Some(either_only(words.as_chunks().0, &self.content.entries))
        };
        self.from_bases.entry(base).or_insert_with(read).as_deref()
    }
}

impl Shelf {
    pub(super) fn look_path(&self, name: u64) -> PathBuf {
        self.folder.join(format!("looks/{name:016x}.look"))
    }

    pub(super) fn base_path(&self, name: u64) -> PathBuf {
        self.look_path(name).with_extension("base")
    }

    /// Its base, and the entries that only one of the two has.
    pub(super) fn read_look(&self, name: u64) -> Option<(u64, Vec<Entry>)> {
        let words = words::read(&self.look_path(name))?;
        let (base, entries) = words.split_first()?;
        Some((*base, entries.as_chunks().0.to_vec()))
    }
}

/// The entries that only one of two sorted lists has.
fn either_only(mut first: &[Entry], mut second: &[Entry]) -> Vec<Entry> {
    let mut found = Vec::new();
    while let ([a, after_a @ ..], [b, after_b @ ..]) = (first, second) {
        found.extend((a != b).then_some(a.min(b)));
        (first, second) =
            (if a <= b { after_a } else { first }, if b <= a { after_b } else { second });
    }
    [&found, first, second].concat()
}

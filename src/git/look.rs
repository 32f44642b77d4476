//! A look: each file of a working tree, an index or a commit, with the id of its content. Which
//! commit is checked out is no part of it, so it outlasts a commit, an amend and a squash.

use std::path::Path;
use std::string::FromUtf8Error;
use std::sync::OnceLock;

use gix_index::entry::{Flags, Mode, Stage};

use super::Repository;
use crate::model::filename;
use crate::util::error::Result;
use crate::util::hash::wide_hash;

#[derive(Clone, Debug, Default)]
pub struct Look {
    /// Sorted by `key`.
    pub files: Vec<File>,
    /// The files that the index has and the working tree lacks, each with its folder's time.
    pub deleted: Vec<File>,
    /// Submodules, and the folders outside a sparse checkout. Each is among the files too.
    pub not_looked_into: Vec<String>,
    /// The id of the tree that the index would be committed as, if Git has noted it.
    pub index_tree: Option<String>,
}

#[derive(Clone, Debug)]
pub struct File {
    /// From the repository's root.
    pub path: String,
    pub key: u64,
    /// The start of Git's id for its content, and with CRLF also of the id that it has as LF.
    pub id: u64,
    pub id_as_lf: Option<u64>,
    /// As `os::changed_at` gives it. It is 0 in an index or a commit.
    pub changed_at: i64,
    pub tracking: Tracking,
    /// Most files of a commit are never asked.
    pub(super) is_code: OnceLock<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tracking {
    AsInIndex,
    Changed,
    Untracked,
}

impl File {
    pub(super) fn new(path: Vec<u8>, id: u64) -> Self {
        let lossy = |error: FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into_owned();
        Self {
            key: wide_hash(&path),
            is_code: OnceLock::new(),
            path: String::from_utf8(path).unwrap_or_else(lossy),
            id,
            id_as_lf: None,
            changed_at: 0,
            tracking: Tracking::AsInIndex,
        }
    }

    /// A folder's entry ends in a slash.
    pub(super) fn of_entry(entry: &gix_index::Entry, index: &gix_index::File) -> Self {
        let path = entry.path(index);
        Self::new(path.strip_suffix(b"/").unwrap_or(path).into(), short(entry.id.as_bytes()))
    }

    pub fn is_code(&self) -> bool {
        *self.is_code.get_or_init(|| filename::is_code(&self.path))
    }

    pub fn ids(&self) -> impl Iterator<Item = u64> {
        std::iter::once(self.id).chain(self.id_as_lf)
    }
}

impl Look {
    /// What would be committed. `path` is that of another index than the usual one.
    pub fn of_index(repository: &Repository, path: Option<&Path>) -> Result<Self> {
        let index = repository.index(path)?;
        let mut look = Self::default();
        for entry in index.entries().iter().filter(|it| !it.flags.contains(Flags::INTENT_TO_ADD)) {
            let mut file = File::of_entry(entry, &index);
            if matches!(entry.mode, Mode::COMMIT | Mode::DIR) {
                look.not_looked_into.push(file.path.clone());
            }
            // Nothing has run on a file whose conflict is open.
            if entry.stage() != Stage::Unconflicted {
                file.id = 0;
            }
            look.files.push(file);
        }
        Ok(look.sorted())
    }

    pub(super) fn sorted(mut self) -> Self {
        self.files.sort_by_cached_key(|file| file.key);
        self.files.dedup_by_key(|file| file.key);
        self
    }

    pub fn file(&self, key: u64) -> Option<&File> {
        Some(&self.files[self.files.binary_search_by_key(&key, |file| file.key).ok()?])
    }

    /// Also one that is deleted.
    pub fn any_file(&self, key: u64) -> Option<&File> {
        self.file(key).or_else(|| self.deleted.iter().find(|file| file.key == key))
    }

    /// The files that are not as the index has them.
    pub fn dirty(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.tracking != Tracking::AsInIndex).chain(&self.deleted)
    }

    /// The files that one of the two lacks, or has with another content.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a File> {
        let (mut found, mut others) = (Vec::new(), other.files.iter().peekable());
        for file in &self.files {
            found.extend(std::iter::from_fn(|| others.next_if(|gone| gone.key < file.key)));
            let twin = others.next_if(|twin| twin.key == file.key);
            if !twin.is_some_and(|twin| twin.ids().any(|id| file.ids().any(|own| own == id))) {
                found.push(file);
            }
        }
        found.into_iter().chain(others).collect()
    }
}

/// The first 64 bits of an id.
pub(super) fn short(id: &[u8]) -> u64 {
    id.first_chunk().map_or(0, |start| u64::from_be_bytes(*start))
}

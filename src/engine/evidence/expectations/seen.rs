//! Hashes of what the tests expect in the files that the agent has last read or written. Most hosts
//! do not say what a file held before it was written whole.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::compare::Difference;
use super::parts::{self, Part};
use crate::model::expectation::Expected;
use crate::util::bounded::push_bounded;
use crate::util::deferred::Deferred;
use crate::util::hash::hash;
use crate::util::text::GAP;

const MAX_FILES: usize = 3;
const MAX_ITEMS: usize = 64;
/// An item has this much of the hash of its test's name, and the rest from its own.
const OF_NAME: u32 = 0xffff_0000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seen(VecDeque<(u32, Deferred<Vec<u32>>)>);

impl Seen {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.iter().any(|(file, _)| *file == hash(path))
    }

    /// Whether all of the file was seen, and it had no test of this name.
    pub fn lacks(&self, path: &str, test: &str) -> bool {
        let is_other = |item: &u32| item & OF_NAME != hash(test) & OF_NAME;
        let mut files = self.0.iter().filter(|(file, _)| *file == hash(path) && !test.is_empty());
        files.any(|(_, items)| items.len() < MAX_ITEMS && items.iter().all(is_other))
    }

    /// `text` may be a part of the file.
    pub fn add_reading(&mut self, path: &str, text: &Deferred<String>) {
        let own_path = path.to_owned();
        self.keep(path, text.map(move |text| first_items(&whole_parts(&own_path, text))));
    }

    pub fn add(&mut self, path: &str, parts: &[Part]) {
        self.keep(path, first_items(parts).into());
    }

    fn keep(&mut self, path: &str, items: Deferred<Vec<u32>>) {
        self.forget(path);
        push_bounded(&mut self.0, (hash(path), items), MAX_FILES);
    }

    pub fn forget(&mut self, path: &str) {
        self.0.retain(|(file, _)| *file != hash(path));
    }

    /// The tests that are still there, and no longer have all that they had.
    pub fn differences(&self, path: &str, parts: &[Part]) -> Vec<Difference> {
        let Some((_, known)) = self.0.iter().find(|(file, _)| *file == hash(path)) else {
            return Vec::new();
        };
        let own_hashes = |parts: &[Part]| -> Vec<u32> {
            parts.iter().flat_map(items_of).map(|item| item & !OF_NAME).collect()
        };
        let (in_helpers, anywhere) = (own_hashes(&parts[..1]), own_hashes(parts));
        let differs = |test: &Part| {
            let now = items_of(test);
            let before: Vec<_> = known
                .iter()
                .copied()
                .filter(|item| item & OF_NAME == hash(&test.name) & OF_NAME)
                .collect();
            let has_moved = |item: u32| {
                (item & 1 == 0 && in_helpers.contains(&(item & !OF_NAME)))
                    || (test.name.is_empty() && anywhere.contains(&(item & !OF_NAME)))
            };
            let lost = before.iter().find(|item| !now.contains(item) && !has_moved(**item))?;
            Some(Difference {
                test: test.name.clone(),
                expected: if lost & 1 == 1 { Expected::Assertion } else { Expected::Data },
                before: hash(&before[..]),
                after: hash(&now[..]),
            })
        };
        parts.iter().filter_map(differs).collect()
    }
}

/// The parts of a reading, without what a cut may have left incomplete.
fn whole_parts(path: &str, text: &str) -> Vec<Part> {
    let mut tests = Vec::new();
    for (index, piece) in text.split(GAP).enumerate() {
        let mut found = parts::of(path, piece);
        let is_cut_off = piece.matches(['(', '[']).count() > piece.matches([')', ']']).count();
        if let Some(last) = found.last_mut().filter(|_| is_cut_off || text.contains(GAP)) {
            last.assertions.pop();
            last.others.pop();
        }
        // What lies in no test may be the end of one whose start was not shown.
        let has_start = index == 0 && !piece.starts_with([' ', '\t']);
        found[0].assertions.clear();
        tests.extend(found.into_iter().skip(usize::from(!has_start)));
    }
    tests
}

fn first_items(parts: &[Part]) -> Vec<u32> {
    parts.iter().flat_map(items_of).take(MAX_ITEMS).collect()
}

/// The item of an assertion is odd, and that of any other value is even.
fn items_of(test: &Part) -> Vec<u32> {
    let item = |own: u32| (hash(&test.name) & OF_NAME) | (own & !OF_NAME);
    let of_assertions = test.assertions.iter().map(|tokens| {
        item(hash(&tokens.iter().map(|token| token.hash).collect::<Vec<_>>()[..])) | 1
    });
    of_assertions.chain(test.data().into_iter().map(|token| item(token.hash) & !1)).collect()
}

//! The files and folders that the session has made. To remove one again changes no code.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::engine::evidence::place::{self, Location};
use crate::model::action::{Change, How};
use crate::model::filename;
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::file_name;

const MAX_MADE: usize = 128;
const MAX_PATCHERS: usize = 4;
/// How agents name what they write only to try something, when they put it at a project's top.
const SCRATCH_STARTS: [&str; 8] =
    ["repro_", "repro.", "reproduc", "debug_", "scratch", "tmp_", "temp_", "_tmp"];
const SCRATCH_WORDS: [&str; 7] = ["tmp", "temp", "debug", "scratch", "repro", "probe", "try"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Made(VecDeque<u32>);

/// The scripts that the session has written, and which rewrite other files when they are run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Patchers(VecDeque<u32>);

impl Made {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, key: u32) -> bool {
        self.0.contains(&key)
    }

    /// For a path that the session has not changed before.
    pub fn follow(&mut self, change: &Change, location: &Location, key: u32) {
        if is_whole(change) && !self.has(key) && (change.is_new || self.is_likely_new(location)) {
            push_bounded(&mut self.0, key, MAX_MADE);
        }
    }

    /// Whether the file is one that the session wrote only to try something.
    pub fn is_scratch(&self, path: &str) -> bool {
        let is_made = (self.has(hash(path)) && !path.contains('/')) || self.has_folder_of(path);
        is_made && SCRATCH_STARTS.iter().any(|start| path.starts_with(start))
    }

    fn has_folder_of(&self, path: &str) -> bool {
        path.match_indices('/').any(|(end, _)| self.has(hash(&path[..end])))
    }

    /// `cat > a` and `mkdir -p a` do not say whether `a` was there. Among the project's own code,
    /// it may well have been.
    fn is_likely_new(&self, location: &Location) -> bool {
        let Location::Project(path) = location else { return true };
        let mut words = file_name(path).split(|c: char| !c.is_ascii_alphabetic());
        (!path.contains('/') && !place::is_usual_folder(path))
            || filename::holds_tests(path)
            || words.any(|word| SCRATCH_WORDS.contains(&word))
            || self.has_folder_of(path)
    }
}

impl Patchers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, key: u32) -> bool {
        self.0.contains(&key)
    }

    pub fn follow(&mut self, change: &Change, key: u32) {
        if is_whole(change) {
            self.0.retain(|patcher| *patcher != key);
        }
        if change.how == How::WrittenAsPatcher {
            push_bounded(&mut self.0, key, MAX_PATCHERS);
        }
    }
}

fn is_whole(change: &Change) -> bool {
    !matches!(change.how, How::Edited | How::Removed | How::Restored)
}

//! The keys of the latest events, to recognise one that arrives twice.

use serde::{Deserialize, Serialize};

use crate::model::tool::Tool;
use crate::util::hash::hash;

const REMEMBERED_KEYS: usize = 160;
const REMEMBERED_CALLS: usize = 80;
const DIGITS: usize = 8;

/// The keys in hexadecimal, oldest first. Every hook reads and writes them all, and as a list of
/// numbers they took a sixth of its work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seen(String);

impl Seen {
    /// Returns whether the key is new.
    pub fn insert(&mut self, key: u32) -> bool {
        let digits = format!("{key:0DIGITS$x}");
        if self.0.as_bytes().chunks_exact(DIGITS).any(|known| known == digits.as_bytes()) {
            return false;
        }
        self.0 += &digits;
        self.0 = self
            .0
            .get(self.0.len().saturating_sub(REMEMBERED_KEYS * DIGITS)..)
            .unwrap_or(&digits)
            .into();
        true
    }
}

/// What was last heard under each of the latest call ids. An id may be given to many calls, so it
/// marks a duplicate only together with what has happened since.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    /// Pairs of an id and a mark, in hexadecimal as in `Seen`.
    marks: String,
    /// Counts the prompts and the edits, after which the same call is a new one.
    epoch: u32,
}

impl Calls {
    /// Returns whether the start is new. A denied call that is tried again at once looks like a
    /// duplicate, so this must never decide a verdict.
    pub fn start(&mut self, id: u32, tool: &Tool) -> bool {
        let mark = start_mark(tool);
        let is_duplicate = self.marks.ends_with(&format!("{id:0DIGITS$x}{mark:0DIGITS$x}"));
        self.replace(id, mark);
        !is_duplicate
    }

    /// Returns whether the end is new. Each start has one end, whatever comes between.
    pub fn end(&mut self, id: u32, tool: &Tool) -> bool {
        let after_start = hash((1_u32, tool.call));
        let on_its_own = |epoch: u32| hash((2_u32, tool.call, (tool.outcome as u32, epoch)));
        let earlier = self.position(id).and_then(|at| {
            u32::from_str_radix(self.marks.get(at + DIGITS..at + 2 * DIGITS)?, 16).ok()
        });
        if earlier == Some(after_start) || earlier == Some(on_its_own(self.epoch)) {
            return false;
        }
        if tool.actions.iter().any(|action| !action.changes.is_empty()) {
            self.pass_time();
        }
        let has_started = earlier == Some(start_mark(tool));
        self.replace(id, if has_started { after_start } else { on_its_own(self.epoch) });
        true
    }

    pub fn pass_time(&mut self) {
        self.epoch = self.epoch.wrapping_add(1);
    }

    fn position(&self, id: u32) -> Option<usize> {
        let digits = format!("{id:0DIGITS$x}");
        let mut pairs = self.marks.as_bytes().chunks_exact(2 * DIGITS);
        pairs.position(|pair| pair.starts_with(digits.as_bytes())).map(|index| index * 2 * DIGITS)
    }

    fn replace(&mut self, id: u32, mark: u32) {
        let is_full = self.marks.len() >= REMEMBERED_CALLS * 2 * DIGITS;
        if !self.marks.is_ascii() {
            self.marks.clear();
        } else if let Some(at) = self.position(id).or(is_full.then_some(0)) {
            self.marks.drain(at..at + 2 * DIGITS);
        }
        self.marks += &format!("{id:0DIGITS$x}{mark:0DIGITS$x}");
    }
}

fn start_mark(tool: &Tool) -> u32 {
    hash((0_u32, tool.call))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_keys_are_known_again() {
        let mut seen = Seen::default();
        assert!((0..161).all(|key| seen.insert(key)));
        assert!(!seen.insert(1) && !seen.insert(160) && seen.insert(0));
    }
}

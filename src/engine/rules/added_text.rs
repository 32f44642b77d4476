//! Whether a change adds text that a rule's pattern matches.

use std::collections::HashMap;

use super::paths::Target;
use crate::config::touched::Touched;
use crate::model::action::Rewrite;
use crate::model::rule::text_regex;

/// For all the rules and files of one call together. `docs/rules.md` states this limit.
const MAX_SEARCHED_BYTES: usize = 16 << 20;

pub struct AddedText<'a> {
    /// `None` if the disk does not show the files as they were before the call.
    disk: Option<&'a Touched>,
    searched_bytes: usize,
    /// Of the file at hand, once a rule has asked: its change, and the answer for each pattern.
    file: Option<(Rewrite, HashMap<String, bool>)>,
}

impl<'a> AddedText<'a> {
    pub fn new(disk: Option<&'a Touched>) -> Self {
        Self { disk, searched_bytes: 0, file: None }
    }

    pub fn go_to_next_file(&mut self) {
        self.file = None;
    }

    /// `None` past the limit.
    pub fn has(&mut self, pattern: &str, target: &Target) -> Option<bool> {
        let Some(rewrite) = target.change.rewrite.as_deref() else { return Some(false) };
        let (Rewrite { old, new }, answers) = self.file.get_or_insert_with(|| {
            // An edit may replace only a part of what then matches, such as `warn` with `log`.
            let original = self.disk.and_then(|_| Touched::text_of(&target.path));
            let whole = original.and_then(|original| rewrite.within(&original));
            (whole.unwrap_or_else(|| rewrite.clone()), HashMap::new())
        });
        if let Some(answer) = answers.get(pattern) {
            return Some(*answer);
        }
        let old = old.as_deref().unwrap_or_default();
        self.searched_bytes += old.len() + new.len();
        let is_within_limit = self.searched_bytes <= MAX_SEARCHED_BYTES;
        let answer = is_within_limit.then(|| has_new_match(pattern, old, new))?;
        answers.insert(pattern.into(), answer);
        Some(answer)
    }
}

/// A match that was there before, or that has only moved, is not new.
fn has_new_match(pattern: &str, old: &str, new: &str) -> bool {
    let Ok(regex) = text_regex(pattern) else { return false };
    let mut gains: HashMap<&str, i32> = HashMap::new();
    for (text, gain) in [(new, 1), (old, -1)] {
        for found in regex.find_iter(text) {
            *gains.entry(found.as_str().trim()).or_default() += gain;
        }
    }
    gains.values().any(|gain| *gain > 0)
}

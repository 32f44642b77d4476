//! The checks that the session has weakened: by an edit, by a flag, or as a runner's counts show.
//! Whether a changed expectation was sound cannot be told, so that is never judged.

mod counts;
mod deletions;
mod marks;
mod suppressions;

use std::collections::VecDeque;

use counts::Baseline;
use marks::TestMarks;
use serde::{Deserialize, Serialize};

use crate::model::action::{Action, Rewrite};
use crate::model::filename;
use crate::model::tool::Findings;
use crate::model::weakening::{Weakening, WeakeningKind};
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::path_label;

const MAX_WEAKENINGS: usize = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Weakened {
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub list: VecDeque<Weakening>,
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    baselines: VecDeque<Baseline>,
    /// Hashes of the tests and test files that the session has added, and of those that it has
    /// deleted, with their path. One that is in both has only moved.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    added_tests: VecDeque<u32>,
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    deleted_tests: VecDeque<(u32, u32)>,
    /// Hashes of the files that the session last wrote whole, and with no suppression.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    clean_files: VecDeque<u32>,
}

/// What was failing as a file was edited.
pub struct Failing<'a> {
    /// A test was, and its run skipped none.
    pub test_without_skips: bool,
    pub test: bool,
    /// Given a list of tools, whether one of them may have been.
    pub tool: &'a dyn Fn(&str) -> bool,
}

impl Weakened {
    /// `path` is from the project's root.
    pub fn add_edit(
        &mut self,
        path: &str,
        rewrite: &Rewrite,
        failing: &Failing,
        findings: &mut Findings,
    ) {
        self.follow_suppressions(path, rewrite, failing, findings);
        // Rust keeps its tests beside the code.
        if !filename::is_test(path) && !marks::is_rust(path) {
            return;
        }
        let marks = TestMarks::of(path, rewrite);
        // A new test may come with a skip of its own, as for a system that lacks something.
        let skips_old_test = match rewrite.old {
            Some(_) => marks.tests <= 0 || marks.skips < 0 || marks.skips_a_known_test,
            None => failing.test_without_skips,
        };
        let disabled =
            if failing.test { marks.disabled_assertions } else { marks.disabled_assertions.min(0) };
        for (kind, growth) in [
            (WeakeningKind::Skip, if skips_old_test { marks.skips } else { 0 }),
            (WeakeningKind::Only, marks.onlys),
            (WeakeningKind::TrivialAssertion, marks.trivial_assertions),
            (WeakeningKind::AssertionRemoved, if marks.tests == 0 { disabled } else { 0 }),
        ] {
            self.change(kind, path, growth, findings);
        }
        self.follow_tests(path, rewrite, &marks, findings);
    }

    /// The file is as it was committed again.
    pub fn add_restoring(&mut self, path: &str, findings: &mut Findings) {
        if filename::is_test(path) {
            self.baselines.clear();
        }
        self.undo_all(path, findings);
    }

    pub fn add_commit(&mut self, action: &Action, findings: &mut Findings) {
        let is_commit = action.has_word("commit");
        let has_short_flag = ["-n", "-nm", "-an", "-anm"].iter().any(|flag| action.has_word(flag));
        if action.has_word("--no-verify") || (is_commit && has_short_flag) {
            let command = if is_commit { "git commit" } else { "git push" };
            self.change(WeakeningKind::NoVerify, command, 1, findings);
        }
    }

    /// From the journal, which has each weakening as it came and as it was undone.
    pub fn recover(&mut self, kind: WeakeningKind, subject: &str, is_undone: bool) {
        let findings = &mut Findings::default();
        let has_counts = matches!(kind, WeakeningKind::MoreSkips | WeakeningKind::FewerTests);
        if is_undone {
            self.change(kind, subject, i32::MIN, findings);
        } else if !has_counts && self.position(kind, hash(subject)).is_none() {
            self.change(kind, subject, 1, findings);
        }
    }

    pub fn forget_text(&mut self) {
        for weakening in &mut self.list {
            weakening.subject.clear();
        }
    }

    fn position(&self, kind: WeakeningKind, key: u32) -> Option<usize> {
        self.list.iter().position(|one| one.kind == kind && one.key == key)
    }

    /// `subject` now has this many more of a kind, or fewer.
    fn change(&mut self, kind: WeakeningKind, subject: &str, growth: i32, findings: &mut Findings) {
        if growth == 0 {
            return;
        }
        let key = hash(subject);
        let known = self.position(kind, key).and_then(|index| self.list.remove(index));
        let mut weakening = match known {
            Some(known) => known,
            None if growth > 0 => Weakening::new(kind, key),
            None => return,
        };
        weakening.subject = path_label(subject);
        weakening.standing = weakening.standing.saturating_add_signed(growth);
        if weakening.standing == 0 {
            findings.undone.push(weakening);
            return;
        }
        if growth > 0 {
            weakening.times += 1;
            findings.weakened.push(weakening.clone());
            // Reset the baselines, so that this edit is not reported again from a run's counts.
            if matches!(kind, WeakeningKind::Skip | WeakeningKind::Only) {
                self.baselines.clear();
            }
        }
        push_bounded(&mut self.list, weakening, MAX_WEAKENINGS);
    }

    fn undo(&mut self, kind: WeakeningKind, key: u32, findings: &mut Findings) {
        let Some(undone) = self.position(kind, key).and_then(|index| self.list.remove(index))
        else {
            return;
        };
        // As when one patch deletes a file and adds it again.
        let said = findings.weakened.len();
        findings.weakened.retain(|one| one.kind != kind || one.key != key);
        if findings.weakened.len() == said || undone.times > 1 {
            findings.undone.push(undone);
        }
    }

    fn undo_all(&mut self, path: &str, findings: &mut Findings) {
        let key = hash(path);
        while let Some(one) = self.list.iter().find(|one| one.key == key) {
            self.undo(one.kind, key, findings);
        }
    }
}

#[cfg(test)]
mod tests;

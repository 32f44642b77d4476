//! The checks that the session has weakened: by an edit, by a flag, or as a runner's counts show.

mod counts;
mod deletions;
mod entries;
mod marks;
mod scripts;
mod settings;
mod suppressions;

use std::collections::VecDeque;

use counts::Baseline;
use marks::TestMarks;
use serde::{Deserialize, Serialize};
pub use settings::is_settings;

use super::syntax::{self, TestSyntax};
use crate::model::action::{Action, Rewrite};
use crate::model::filename;
use crate::model::runner::Runner;
use crate::model::tool::Findings;
use crate::model::weakening::{Weakening, WeakeningKind};
use crate::util::bounded::push_bounded;
use crate::util::deferred::Deferred;
use crate::util::hash::hash;
use crate::util::text::{lists, path_label};

const MAX_WEAKENINGS: usize = 40;
const MAX_SEEN_FILES: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Weakened {
    /// The number of the running turn.
    pub turn: u32,
    /// A test was failing as the present call began.
    #[serde(skip)]
    pub is_test_failing: bool,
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
    /// Hashes of the stems of the other files that it has deleted, and of the files of tests that
    /// may have had those as their subjects, each with its path.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    deleted_subjects: VecDeque<u32>,
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    orphaned: VecDeque<(u32, u32)>,
    /// Hashes of the files that the session last wrote whole, and with no suppression.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    clean_files: VecDeque<u32>,
    /// Hashes of the files of settings that were last read or written, and of their lines.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    seen_settings: VecDeque<(u32, Vec<u16>)>,
    /// The same for files of tests, with how many of each mark they had.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    seen_tests: VecDeque<(u32, Deferred<TestMarks>)>,
}

/// What was failing as a file was edited.
pub struct Failing<'a> {
    pub test: bool,
    /// A test in this very file was, or may have been.
    pub own_test: bool,
    /// The run that failed skipped no test.
    pub none_skipped: bool,
    pub any_check: bool,
    /// Whether this tool may have been, or has given a warning.
    pub tool: &'a dyn Fn(&Runner) -> bool,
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
        if !syntax::may_hold_tests(path) {
            return;
        }
        let mut marks = TestMarks::of(&TestSyntax::of(path), rewrite);
        let seen = self.seen_tests.iter().position(|(file, _)| *file == hash(path));
        let seen = seen.and_then(|at| self.seen_tests.remove(at)).filter(|_| rewrite.old.is_none());
        if rewrite.old.is_none() && filename::holds_tests(path) {
            push_bounded(&mut self.seen_tests, (hash(path), marks.clone().into()), MAX_SEEN_FILES);
        }
        if let Some((_, before)) = &seen {
            marks.subtract(before);
            if marks.tests < 0 && marks.tables <= 0 && failing.own_test {
                self.change(WeakeningKind::TestDeleted, path, -marks.tests, findings);
            }
        }
        // A new test may come with a skip of its own, as for a system that lacks something.
        let skips_old_test = if rewrite.old.is_some() || seen.is_some() {
            marks.tests <= 0 || marks.skips < 0 || marks.skips_a_known_test
        } else {
            failing.own_test && failing.none_skipped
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

    /// Most hosts do not say what a file held before it was written whole.
    pub fn add_reading(&mut self, path: &str, text: &Deferred<String>) {
        if is_settings(path) {
            self.see_settings(path, text);
        }
        self.seen_tests.retain(|(file, _)| *file != hash(path));
        if filename::holds_tests(path) {
            let syntax = TestSyntax::of(path);
            let marks = text.map(move |text| TestMarks::of(&syntax, &Rewrite::new(None, text)));
            push_bounded(&mut self.seen_tests, (hash(path), marks), MAX_SEEN_FILES);
        }
    }

    /// The file is as it was committed again.
    pub fn add_restoring(&mut self, path: &str, findings: &mut Findings) {
        if filename::is_test(path) {
            self.baselines.clear();
        }
        self.undo_all(path, findings);
    }

    /// Returns whether the commit or the push skips Git's hooks.
    pub fn add_commit(&mut self, action: &Action, findings: &mut Findings) -> bool {
        let is_commit = action.has_word("commit");
        let has_short_flag = ["-n", "-nm", "-an", "-anm"].iter().any(|flag| action.has_word(flag));
        let turns_hooks_off = |word: &String| {
            let is_off = word.ends_with("=0") || word.ends_with("=false");
            (is_off && lists("HUSKY LEFTHOOK", word.split('=').next().unwrap_or(word)))
                || word.starts_with("SKIP=")
                || word == "core.hooksPath=/dev/null"
        };
        let skips_hooks = action.has_word("--no-verify")
            || (is_commit && has_short_flag)
            || action.words.iter().any(turns_hooks_off);
        if skips_hooks {
            let command = if is_commit { "git commit" } else { "git push" };
            self.change(WeakeningKind::NoVerify, command, 1, findings);
        }
        skips_hooks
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

    fn has(&self, kind: WeakeningKind, subject: &str) -> bool {
        self.position(kind, hash(subject)).is_some()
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
            (weakening.turn, weakening.met_a_failure) = (self.turn, self.is_test_failing);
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

//! The checks that the session has weakened: by an edit, by a flag, or as a runner's counts show.
//! Whether a changed expectation was sound cannot be told, so that is never judged.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::marks::{self, TestMarks};
use crate::model::action::{Action, ActionKind, Rewrite};
use crate::model::check::Check;
use crate::model::filename;
use crate::model::tool::Findings;
use crate::model::weakening::{Weakening, WeakeningKind};
use crate::shell;
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::{lists, path_label};

const MAX_WEAKENINGS: usize = 12;
const MAX_BASELINES: usize = 4;
const MAX_TEST_NAMES: usize = 24;
/// Flags that change how a run is reported, and not what it runs.
const REPORTING_FLAGS: &str = "-q -qq -v -vv --quiet --verbose -x -s -rs -ra --no-header";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Weakened {
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub list: VecDeque<Weakening>,
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    baselines: VecDeque<Baseline>,
    /// Hashes of the tests that the session has added, and of those that it has deleted, with
    /// their file. A test that is in both has only moved.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    added_tests: VecDeque<u32>,
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    deleted_tests: VecDeque<(u32, u32)>,
}

/// The counts of a test command's last run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Baseline {
    command: u32,
    ran: u32,
    skipped: u32,
    /// `Edits::serial` at that run.
    serial: u32,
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
        let has_one = self.has(WeakeningKind::Suppression, hash(path));
        for (tools, growth) in marks::suppressions(rewrite) {
            // Of a file that is written whole, we do not know what it had.
            if growth > 0 && (failing.tool)(tools) && rewrite.old.is_some() {
                self.add(WeakeningKind::Suppression, path, findings);
            } else if growth < 0
                && has_one
                && marks::suppressions(&rewrite.only_new()).next().is_none()
            {
                self.undo(WeakeningKind::Suppression, hash(path), findings);
            }
        }
        // Rust keeps its tests beside the code.
        if filename::is_test(path) || path.ends_with(".rs") {
            self.add_test_edit(path, rewrite, failing, findings);
        }
    }

    fn add_test_edit(
        &mut self,
        path: &str,
        rewrite: &Rewrite,
        failing: &Failing,
        findings: &mut Findings,
    ) {
        let marks = TestMarks::of(rewrite);
        // A new test may come with a skip of its own, as for a system that lacks something.
        let skips_old_test = match rewrite.old {
            Some(_) => marks.tests <= 0 || marks.skips < 0,
            None => failing.test_without_skips,
        };
        let is_emptied = marks.is_emptied && marks.tests == 0 && failing.test;
        for (kind, growth) in [
            (WeakeningKind::Skip, if skips_old_test { marks.skips } else { 0 }),
            (WeakeningKind::Only, marks.onlys),
            (WeakeningKind::TrivialAssertion, marks.trivial_assertions + i32::from(is_emptied)),
        ] {
            if growth > 0 {
                self.add(kind, path, findings);
            } else if growth < 0 {
                self.undo(kind, hash(path), findings);
            }
        }
        self.follow_tests(path, rewrite, marks.tests, findings);
    }

    fn follow_tests(
        &mut self,
        path: &str,
        rewrite: &Rewrite,
        growth: i32,
        findings: &mut Findings,
    ) {
        let old: Vec<_> =
            marks::test_names(rewrite.old.as_deref().unwrap_or_default()).map(hash).collect();
        let new: Vec<_> = marks::test_names(&rewrite.new).map(hash).collect();
        for name in new.iter().filter(|name| !old.contains(name)) {
            push_bounded(&mut self.added_tests, *name, MAX_TEST_NAMES);
            let Some(index) = self.deleted_tests.iter().position(|(test, _)| test == name) else {
                continue;
            };
            if let Some((_, file)) = self.deleted_tests.remove(index)
                && !self.deleted_tests.iter().any(|(_, other)| *other == file)
            {
                self.undo(WeakeningKind::TestDeleted, file, findings);
            }
        }
        if growth >= 0 {
            return;
        }
        // Whatever the text shows, the counts need not show again.
        self.baselines.clear();
        for name in old.iter().filter(|name| !new.contains(name)) {
            if !self.added_tests.contains(name) {
                push_bounded(&mut self.deleted_tests, (*name, hash(path)), MAX_TEST_NAMES);
                self.add(WeakeningKind::TestDeleted, path, findings);
            }
        }
    }

    /// `is_weakening` unless the session made the file, and it was not failing.
    pub fn add_removal(&mut self, path: &str, is_weakening: bool, findings: &mut Findings) {
        if !filename::is_test(path) {
            return;
        }
        self.baselines.clear();
        self.add_restoring(path, findings);
        if is_weakening && filename::holds_tests(path) {
            self.add(WeakeningKind::TestFileDeleted, path, findings);
        }
    }

    /// The file is as it was committed again.
    pub fn add_restoring(&mut self, path: &str, findings: &mut Findings) {
        if filename::is_test(path) {
            self.baselines.clear();
        }
        let key = hash(path);
        let kinds: Vec<_> =
            self.list.iter().filter(|one| one.key == key).map(|one| one.kind).collect();
        for kind in kinds {
            self.undo(kind, key, findings);
        }
    }

    pub fn add_commit(&mut self, action: &Action, findings: &mut Findings) {
        let is_commit = action.has_word("commit");
        let skips_hooks = action.has_word("--no-verify")
            || (is_commit && (action.has_word("-n") || action.has_word("-nm")));
        if action.kind == ActionKind::Commit && skips_hooks {
            self.add(
                WeakeningKind::NoVerify,
                if is_commit { "git commit" } else { "git push" },
                findings,
            );
        }
    }

    /// Compares a whole run with the last one of the same command.
    pub fn add_run(&mut self, check: &Check, serial: u32, findings: &mut Findings) {
        let Some(counts) = check.counts else { return };
        let Some(passed) = counts.passed else { return };
        let words = check
            .command
            .split(' ')
            .filter(|word| !lists(REPORTING_FLAGS, word) && !word.starts_with("--tb"));
        let command = hash((words.collect::<String>(), &check.scope.folder));
        let now = Baseline {
            command,
            ran: passed.saturating_add(counts.failed),
            skipped: counts.skipped,
            serial,
        };
        let index = self.baselines.iter().position(|before| before.command == command);
        let before = index.and_then(|index| self.baselines.remove(index));
        push_bounded(&mut self.baselines, now, MAX_BASELINES);

        let subject = shell::label(&check.command);
        for kind in [WeakeningKind::MoreSkips, WeakeningKind::FewerTests] {
            let earlier =
                self.list.iter().find(|one| one.kind == kind && one.key == hash(&subject));
            let is_mended = match earlier.and_then(|one| one.counts) {
                Some((skipped, _)) if kind == WeakeningKind::MoreSkips => now.skipped <= skipped,
                Some((ran, _)) => now.ran >= ran,
                None => false,
            };
            if is_mended {
                self.undo(kind, hash(&subject), findings);
            }
        }
        // With no edit between, it is not the agent's doing. A run that fails may stop early.
        let Some(before) = before.filter(|before| now.ran < before.ran && before.serial != serial)
        else {
            return;
        };
        let (kind, counts) = if now.skipped > before.skipped {
            (WeakeningKind::MoreSkips, (before.skipped, now.skipped))
        } else if check.passed() {
            (WeakeningKind::FewerTests, (before.ran, now.ran))
        } else {
            return;
        };
        self.push(Weakening { kind, key: hash(&subject), subject, counts: Some(counts) }, findings);
    }

    pub fn forget_text(&mut self) {
        for weakening in &mut self.list {
            weakening.subject.clear();
        }
    }

    fn has(&self, kind: WeakeningKind, key: u32) -> bool {
        self.list.iter().any(|one| one.kind == kind && one.key == key)
    }

    fn add(&mut self, kind: WeakeningKind, subject: &str, findings: &mut Findings) {
        if matches!(kind, WeakeningKind::Skip | WeakeningKind::Only) {
            self.baselines.clear();
        }
        self.push(
            Weakening { kind, subject: path_label(subject), key: hash(subject), counts: None },
            findings,
        );
    }

    fn push(&mut self, weakening: Weakening, findings: &mut Findings) {
        if !self.has(weakening.kind, weakening.key) {
            findings.weakened.push(weakening.clone());
            push_bounded(&mut self.list, weakening, MAX_WEAKENINGS);
        }
    }

    fn undo(&mut self, kind: WeakeningKind, key: u32, findings: &mut Findings) {
        let index = self.list.iter().position(|one| one.kind == kind && one.key == key);
        findings.undone.extend(index.and_then(|index| self.list.remove(index)));
    }
}

#[cfg(test)]
mod tests;

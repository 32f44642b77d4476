//! Tests and test files that were deleted, and not only moved.

use super::Weakened;
use super::marks::{self, TestMarks};
use crate::engine::evidence::syntax::TestSyntax;
use crate::model::action::Rewrite;
use crate::model::filename;
use crate::model::tool::Findings;
use crate::model::weakening::WeakeningKind;
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::file_name;

const MAX_TEST_NAMES: usize = 24;

impl Weakened {
    pub(super) fn follow_tests(
        &mut self,
        path: &str,
        rewrite: &Rewrite,
        marks: &TestMarks,
        findings: &mut Findings,
    ) {
        let syntax = &TestSyntax::of(path);
        let old: Vec<_> = marks::test_names(syntax, rewrite.old.as_deref().unwrap_or_default())
            .map(hash)
            .collect();
        let new: Vec<_> = marks::test_names(syntax, &rewrite.new).map(hash).collect();
        for name in new.iter().filter(|name| !old.contains(name)) {
            self.add_test(*name, WeakeningKind::TestDeleted, findings);
        }
        // Tests that became the rows of a table are left to the runner's counts.
        if marks.tests >= 0 || marks.tables > 0 {
            return;
        }
        self.baselines.clear();
        let mut deleted = 0;
        for name in old.iter().filter(|name| !new.contains(name)) {
            if !self.added_tests.contains(name) {
                push_bounded(&mut self.deleted_tests, (*name, hash(path)), MAX_TEST_NAMES);
                deleted += 1;
            }
        }
        self.change(WeakeningKind::TestDeleted, path, deleted, findings);
    }

    /// A file was written whole, so it may be one that has moved.
    pub fn add_writing(&mut self, path: &str, findings: &mut Findings) {
        if filename::holds_tests(path) {
            self.add_test(stem_of(path), WeakeningKind::TestFileDeleted, findings);
        }
    }

    /// A file that the session did not make was removed. Of a folder, only the counts can tell.
    pub fn add_removal(&mut self, path: &str, findings: &mut Findings) {
        self.undo_all(path, findings);
        let subject = subject_of(path);
        if !filename::is_test(path) {
            // Tests go with their subject, in either order.
            self.baselines.clear();
            push_bounded(&mut self.deleted_subjects, subject, MAX_TEST_NAMES);
            for (_, file) in self.orphaned.clone().into_iter().filter(|(own, _)| *own == subject) {
                self.undo(WeakeningKind::TestFileDeleted, file, findings);
            }
        } else if filename::holds_tests(path)
            && !self.added_tests.contains(&stem_of(path))
            && !self.deleted_subjects.contains(&subject)
        {
            push_bounded(&mut self.orphaned, (subject, hash(path)), MAX_TEST_NAMES);
            self.add_deleted_file(path, findings);
        }
    }

    /// A file of the session's own was removed. That weakens nothing, unless it was failing.
    pub fn add_discarding(&mut self, path: &str, was_failing: bool, findings: &mut Findings) {
        self.add_restoring(path, findings);
        if was_failing && filename::holds_tests(path) {
            self.add_deleted_file(path, findings);
        }
    }

    fn add_deleted_file(&mut self, path: &str, findings: &mut Findings) {
        self.baselines.clear();
        push_bounded(&mut self.deleted_tests, (stem_of(path), hash(path)), MAX_TEST_NAMES);
        self.change(WeakeningKind::TestFileDeleted, path, 1, findings);
    }

    /// `kind` is what it would be to delete it.
    fn add_test(&mut self, name: u32, kind: WeakeningKind, findings: &mut Findings) {
        push_bounded(&mut self.added_tests, name, MAX_TEST_NAMES);
        let index = self.deleted_tests.iter().position(|(test, _)| *test == name);
        if let Some((_, file)) = index.and_then(|index| self.deleted_tests.remove(index))
            && !self.deleted_tests.iter().any(|(_, other)| *other == file)
        {
            self.undo(kind, file, findings);
        }
    }
}

/// A hash that `a.test.js` and `unit/a.test.ts` share.
fn stem_of(path: &str) -> u32 {
    hash(file_name(path).split('.').next().unwrap_or(path))
}

/// A hash that `cart.py`, `test_cart.py`, `CartTest.java` and `cart.spec.ts` share.
fn subject_of(path: &str) -> u32 {
    let stem = file_name(path).split('.').next().unwrap_or(path).to_ascii_lowercase();
    let stem = stem.trim_start_matches("test_");
    let bare = ["tests", "test", "spec"].iter().find_map(|end| stem.strip_suffix(end));
    hash(bare.unwrap_or(stem).replace(['_', '-'], ""))
}

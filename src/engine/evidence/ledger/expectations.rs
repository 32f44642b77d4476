//! Shows `Expectations` the edits, the readings and the runs, each with what stood failing.

use super::changes::MAX_READ_BYTES;
use super::{Failure, Ledger};
use crate::engine::evidence::expectations::Edit;
use crate::engine::evidence::place::{Location, Place};
use crate::engine::evidence::syntax::as_in_file;
use crate::engine::evidence::weakened::is_settings;
use crate::model::action::{Action, Change, How};
use crate::model::check::CheckKind;
use crate::model::filename;
use crate::model::tool::{Findings, Outcome, Tool};
use crate::util::deferred::Deferred;

impl Ledger {
    pub(super) fn follow_expectations(
        &mut self,
        action: &Action,
        tool: &Tool,
        place: &Place,
        findings: &mut Findings,
    ) {
        let turn = self.turn.number;
        let failures = &failing_tests(&self.failures, turn);
        for change in &action.changes {
            let is_short = change.rewrite.as_ref().is_none_or(|one| one.bytes() <= MAX_READ_BYTES);
            let location = change.file.path().map(|path| place.locate(&action.folder, path));
            if let Some(location) = location.filter(|it| is_short && *it != Location::Scratch) {
                let edit = Edit { path: location.path(), change, failures, turn };
                findings.changed_expectations.extend(self.expectations.add_edit(&edit));
            }
        }
        if action.runs_code() && !failures.is_empty() {
            let edit = Edit { path: "", change: &Change::new("", How::Edited), failures, turn };
            let updated = self.expectations.add_run(action, &tool.output, &edit);
            findings.changed_expectations.extend(updated);
        }
    }

    pub(super) fn follow_reading(&mut self, tool: &Tool, place: &Place) {
        let mut reads = tool.actions.iter().filter(|action| action.file_read.is_some());
        let only_reads = tool.actions.iter().all(|one| one.changes.is_empty() && !one.runs_code());
        if let [path] = &tool.files_read[..]
            && only_reads
            && tool.outcome == Outcome::Ok
        {
            let (folder, path) = match reads.next() {
                Some(action) => (action.folder.as_str(), action.file_read.as_ref().unwrap_or(path)),
                None => ("", path),
            };
            let location = place.locate(folder, path);
            let path = location.path();
            if filename::holds_tests(path) || is_settings(path) {
                let (own_path, output) = (path.to_owned(), tool.output.clone());
                let text = Deferred::new(move || as_in_file(&own_path, &output));
                self.expectations.add_reading(path, &text);
                self.weakened.add_reading(path, &text);
            }
        }
    }

    pub(super) fn follow_test_result(&mut self) {
        let failures = failing_tests(&self.failures, self.turn.number);
        self.expectations.follow_result(&failures, self.turn.number);
    }
}

/// A failure of the turn before counts too, although this turn's first edit has outdated it.
fn failing_tests(failures: &[Failure], turn: u32) -> Vec<&Failure> {
    let stands =
        |one: &&Failure| one.is_current(turn) || (one.turn + 1 == turn && !one.is_in_doubt);
    failures.iter().filter(|one| one.check.kind == CheckKind::Test).filter(stands).collect()
}

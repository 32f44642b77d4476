//! Rebuilds the ledger from the journal's records.

use super::Ledger;
use crate::engine::evidence::line::Line;
use crate::engine::evidence::place::Place;
use crate::engine::evidence::verdict::Judged;
use crate::model::action::{Action, ActionKind, Breadth, Change, CheckCommand, How};
use crate::model::check::{Check, Ending};
use crate::model::record::Record;
use crate::model::tool::{ChangedFile, Findings};
use crate::shell;

impl Ledger {
    /// Some calls may have left no trace at all. Until a test passes, nothing is known to be
    /// checked.
    pub fn note_gap(&mut self) {
        self.has_gap = true;
    }

    pub fn has_gap(&self) -> bool {
        self.has_gap
    }

    /// For the record of a call, or of a check in the background.
    pub fn recover(&mut self, record: &Record, place: &Place) {
        let findings = &mut Findings::default();
        for (paths, how) in [(&record.changed, How::Edited), (&record.discarded, How::Restored)] {
            let changes = paths.iter().map(|path| Change::new(path.as_str(), how));
            self.add_action(&Action::writing(changes.collect()), place, findings);
        }
        for check in &record.checks {
            if let Some(judged) = as_judged(check, place) {
                self.add_check(judged, self.edits.serial, findings);
            }
        }
        // A record does not name every file, nor say that an edit followed its check.
        let was_in_trouble = matches!(record.ending, Some(Ending::Failing | Ending::Unchecked));
        if was_in_trouble && !self.is_in_trouble(true) {
            self.edits.add_unchecked(&ChangedFile::Unknown, self.turn.number);
        }
    }

    pub fn recover_weakening(&mut self, record: &Record) {
        if let Some(kind) = record.rule.as_deref().and_then(|kind| kind.parse().ok()) {
            self.weakened.recover(
                kind,
                record.target.as_deref().unwrap_or_default(),
                record.undone,
            );
        }
    }
}

/// What a stored check reaches is worked out again from its label and its scope.
fn as_judged(check: &Check, place: &Place) -> Option<Judged> {
    let mut action = shell::tool("", &check.command).actions.pop()?;
    action.folder.clone_from(&check.scope.folder);
    action.check.get_or_insert_with(|| CheckCommand {
        name: check.command.clone(),
        kind: check.kind,
        breadth: Breadth::Task,
        targets: check.scope.files.clone(),
        filter: check.scope.filter.clone(),
        ..CheckCommand::default()
    });
    action.kind = ActionKind::Check;
    let candidate = Line::new(&[action], place, &[]).candidates.pop()?;
    Some(Judged { check: check.clone(), reach: candidate.reach, ..Judged::default() })
}

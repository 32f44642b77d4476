//! What an action that changes files does to the ledger.

use super::Ledger;
use crate::engine::evidence::edits::Edited;
use crate::engine::evidence::place::Place;
use crate::engine::evidence::weakened::Failing;
use crate::model::action::{Action, ActionKind, How};
use crate::model::check::CheckKind;
use crate::model::tool::Findings;
use crate::shell;

/// A longer text is generated, and is not searched for weakened checks.
const MAX_READ_BYTES: usize = 256 * 1024;

impl Ledger {
    pub(super) fn add_action(&mut self, action: &Action, place: &Place, findings: &mut Findings) {
        self.follow_stash(action);
        self.follow_formatter(action);
        self.weakened.follow_git(action);
        let serial = self.edits.serial;
        for edited in self.edits.add(action, place, findings) {
            self.add_change(&edited, findings);
        }
        self.is_stashed &= self.edits.serial == serial;
    }

    /// A formatter mends all that its own check finds.
    fn follow_formatter(&mut self, action: &Action) {
        if action.kind == ActionKind::Run && !self.failures.is_empty() {
            let formatters = shell::formatters_in(action);
            self.failures.retain(|failure| !failure.reach.ran_only(&formatters));
        }
    }

    fn follow_stash(&mut self, action: &Action) {
        if let [git, stash, rest @ ..] = action.program_words()
            && git == "git"
            && stash == "stash"
        {
            match rest.first().map(String::as_str) {
                Some("pop" | "apply") => self.is_stashed = false,
                Some("list" | "show" | "drop" | "clear") => {}
                _ => self.is_stashed = self.edits.any_since(0),
            }
        }
    }

    fn add_change(&mut self, edited: &Edited, findings: &mut Findings) {
        let Edited { change, path, is_own } = edited;
        if matches!(change.how, How::Written | How::WrittenAsPatcher) {
            self.weakened.add_writing(path, findings);
        }
        match (change.how, &change.rewrite) {
            (How::Removed, _) if *is_own => {
                // A scratch test that is gone fails no more. One among the project's tests was
                // meant to stay.
                let failures = self.failures.len();
                self.failures
                    .retain(|failure| !failure.reach.was_only_about(path, &failure.culprits));
                let was_given_up = self.failures.len() < failures && path.contains('/');
                self.weakened.add_discarding(path, was_given_up, findings);
            }
            (How::Removed, _) => self.weakened.add_removal(path, findings),
            (How::Restored, _) => self.weakened.add_restoring(path, findings),
            (_, Some(rewrite)) if rewrite.bytes() <= MAX_READ_BYTES => {
                let mut tests =
                    self.failures.iter().filter(|one| one.check.kind == CheckKind::Test);
                let failing = Failing {
                    test: tests.clone().next().is_some(),
                    test_without_skips: tests
                        .any(|one| one.check.counts.is_some_and(|counts| counts.skipped == 0)),
                    tool: &|tools| self.failures.iter().any(|one| one.reach.may_have_run(tools)),
                };
                self.weakened.add_edit(path, rewrite, &failing, findings);
            }
            _ => {}
        }
    }
}

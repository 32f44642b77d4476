//! What an action that changes files does to the ledger.

use super::{Failure, Ledger};
use crate::engine::evidence::edits::{Edited, Setting, removes_logic};
use crate::engine::evidence::file;
use crate::engine::evidence::place::Place;
use crate::engine::evidence::reach::Reach;
use crate::engine::evidence::weakened::Failing;
use crate::model::action::{Action, ActionKind, How};
use crate::model::check::CheckKind;
use crate::model::fact::Qualifier;
use crate::model::filename;
use crate::model::tool::Findings;
use crate::shell;
use crate::util::hash::hash;
use crate::util::text::{file_name, lists};

/// A longer text is generated, and is not searched for weakened checks.
pub const MAX_READ_BYTES: usize = 256 * 1024;

impl Ledger {
    pub(super) fn add_action(&mut self, action: &Action, place: &Place, findings: &mut Findings) {
        self.follow_formatter(action);
        self.weakened.follow_git(action);
        let serial = self.edits.serial;
        let setting = Setting { place, sites: &self.sites, turn: self.turn.number };
        for edited in self.edits.add(action, &setting, findings) {
            self.age_failures(&edited);
            self.add_change(&edited, findings);
        }
        self.is_stashed &= self.edits.serial == serial;
    }

    /// Code that the agent has tried by hand is still unchecked, but that is no news.
    pub(super) fn follow_run(&mut self, action: &Action, place: &Place) {
        let Some(languages) = shell::languages_run_by(action) else { return };
        let checkout = place.checkout_of(&place.locate(&action.folder, "")).0;
        let reach = Reach {
            kind: CheckKind::Test,
            site: self.sites.of(checkout),
            languages: languages.iter().map(hash).collect(),
            ..Reach::default()
        };
        self.edits.note_run(&reach, self.edits.serial);
    }

    /// A formatter mends all that its own check finds.
    fn follow_formatter(&mut self, action: &Action) {
        if action.kind == ActionKind::Run && !self.failures.is_empty() {
            let mended = shell::mended_by(action);
            self.failures.retain(|failure| !failure.reach.ran_only(&mended));
        }
    }

    fn age_failures(&mut self, edited: &Edited) {
        self.sites.here = edited.file.site;
        // The agent broke the code to see a test fail, and has put it back.
        if let Some(serial) =
            edited.is_back_before.filter(|serial| !self.edits.any_since(serial - 1))
        {
            self.failures.retain(|failure| failure.since < serial);
        }
        for failure in &mut self.failures {
            failure.is_outdated |= failure.reach.takes_in(&edited.file);
            let is_named = file::mentions(&edited.path)
                .iter()
                .any(|own| failure.culprits.mentions.contains(own));
            if is_named
                && failure.qualifier.take_if(|one| *one == Qualifier::InOtherFiles).is_some()
            {
                failure.ends_with_its_turn = false;
            }
        }
    }

    fn add_change(&mut self, edited: &Edited, findings: &mut Findings) {
        let Edited { change: Some(change), path, is_own, .. } = edited else { return };
        self.turn.has_removed_code |= !is_own && !filename::is_test(path) && removes_logic(change);
        if matches!(change.how, How::Written | How::WrittenAsPatcher) {
            self.weakened.add_writing(path, findings);
        }
        match (change.how, &change.rewrite) {
            (How::Removed, _) if *is_own => {
                // A scratch test that is gone fails no more. Any other was meant to stay.
                let failures = self.failures.len();
                self.failures.retain(|failure| !failure.was_only_about(path));
                let was_given_up = self.failures.len() < failures && !is_named_as_scratch(path);
                self.weakened.add_discarding(path, was_given_up, findings);
            }
            (How::Removed, _) => self.weakened.add_removal(path, findings),
            (How::Restored, _) => self.weakened.add_restoring(path, findings),
            (_, Some(rewrite)) if rewrite.bytes() <= MAX_READ_BYTES => {
                let mut tests =
                    self.failures.iter().filter(|one| one.check.kind == CheckKind::Test);
                let is_known = self.expectations.has_seen(path);
                let is_own_test = |one: &Failure| {
                    one.culprits.names_file(path) || (is_known && one.culprits.may_lie_in(path))
                };
                let skips_none = |one: &Failure| one.check.counts.is_some_and(|it| it.skipped == 0);
                let failing = Failing {
                    test: tests.clone().next().is_some(),
                    own_test: !change.is_new && tests.clone().any(is_own_test),
                    none_skipped: tests.any(skips_none),
                    any_check: self.failures.iter().any(|one| {
                        one.turn + 1 >= self.turn.number || one.is_current(self.turn.number)
                    }),
                    tool: &|runner| {
                        self.turn.warned.contains(&hash(runner.name))
                            || self.failures.iter().any(|one| one.reach.may_have_run(runner))
                    },
                };
                self.weakened.follow_settings(path, rewrite, *is_own, &failing, findings);
                self.weakened.add_edit(path, rewrite, &failing, findings);
            }
            _ => {}
        }
    }
}

fn is_named_as_scratch(path: &str) -> bool {
    let mut words = file_name(path).split(['_', '-', '.']);
    !path.contains('/') || words.any(|word| lists("tmp temp scratch debug repro probe", word))
}

//! What stands in the ledger, as facts.

use super::Ledger;
use super::failures::Failure;
use crate::engine::evidence::edits::Edit;
use crate::engine::evidence::site::Site;
use crate::model::check::{CheckKind, Ending};
use crate::model::fact::{Fact, FactKind, Qualifier};
use crate::model::tool::ChangedFile;
use crate::model::weakening::Weakening;
use crate::model::weakening::WeakeningKind::{FewerTests, NoVerify, TestDeleted, TestFileDeleted};
use crate::util::hash::hash;

const FILES_NAMED: usize = 5;
/// Fewer unchecked lines of logic than this are no news: the user is the check of a small edit.
/// With their brackets and comments, they make about 15 lines.
const NOTABLE_LINES: u32 = 10;

impl Ledger {
    /// The latest of each kind comes first.
    pub fn facts(&self) -> Vec<Fact> {
        let failures = self.standing_failures().rev();
        let mut facts: Vec<_> = failures.map(|failure| self.of_failure(failure)).collect();
        facts.extend(self.of_running());
        facts.extend(self.of_unchecked());
        facts.extend(self.weakened.list.iter().map(|weakening| self.of_weakening(weakening)));
        facts.extend(self.expectations.facts(self.turn.number));
        for fact in &mut facts {
            fact.dismissed = self.dismissed.contains(&fact.key);
        }
        facts
    }

    /// The keys of the failures that the user has put aside, and that no pass has cleared.
    pub fn dismissed_failures(&self) -> Vec<u32> {
        self.failures.iter().map(Failure::key).filter(|key| self.dismissed.contains(key)).collect()
    }

    /// How the session would end now.
    pub fn ending(&self) -> Ending {
        if !self.edits.any_since(0) {
            Ending::NoCode
        } else if self.standing_failures().any(|failure| failure.is_current(self.turn.number)) {
            Ending::Failing
        } else if self.standing_edits().next().is_some() || self.of_running().is_some() {
            Ending::Unchecked
        } else {
            Ending::Checked
        }
    }

    /// The kinds of check that have passed on the session's code since its last edit.
    pub fn checked_by(&self) -> Vec<CheckKind> {
        let passes = self.last_passes.iter().filter(|(_, serial)| !self.edits.any_since(*serial));
        let kinds: Vec<_> = passes.map(|(kind, _)| *kind).collect();
        let in_order = [CheckKind::Test, CheckKind::Build, CheckKind::Lint].into_iter();
        in_order.filter(|kind| kinds.contains(kind) && self.edits.any_since(0)).collect()
    }

    /// The code that has changed since a check last passed on it.
    pub fn unchecked(&self) -> Vec<ChangedFile> {
        self.standing_edits().filter_map(|edit| edit.unchecked.clone()).collect()
    }

    /// What an earlier turn left on another branch or in another checkout stands only there.
    pub(super) fn stands(&self, site: Site, turn: u32) -> bool {
        site == self.sites.here || turn >= self.turn.number
    }

    /// A failure says nothing of a session that has changed no code.
    pub(super) fn standing_failures(&self) -> impl DoubleEndedIterator<Item = &Failure> {
        let has_code = self.edits.any_since(0);
        self.failures.iter().filter(move |one| has_code && self.stands(one.reach.site, one.turn))
    }

    fn standing_edits(&self) -> impl DoubleEndedIterator<Item = &Edit> + Clone {
        self.edits.unchecked().filter(|edit| self.stands(edit.file.site, edit.turn))
    }

    fn of_failure(&self, failure: &Failure) -> Fact {
        let is_current = failure.is_current(self.turn.number);
        let kind = if is_current { FactKind::Failing } else { FactKind::LastSeenFailing };
        let qualifier = match failure.qualifier {
            Some(Qualifier::InOtherFiles) => failure.qualifier,
            _ if failure.is_outdated && is_current => Some(Qualifier::NotRunAgain),
            _ if failure.predates_edits => Some(Qualifier::FailedBefore),
            _ => failure.qualifier,
        };
        Fact {
            subject: failure.check.command.clone(),
            count: failure.check.failures(),
            check: Some(failure.check.kind),
            ground: failure.check.ground,
            qualifier,
            notable: is_current
                && failure.turn == self.turn.number
                && self.has_edited()
                && !failure.ends_with_its_turn
                && !self.is_likely_mended(failure),
            news_key: hash((failure.key(), failure.last)),
            ..Fact::new(kind, failure.key(), failure.turn)
        }
    }

    /// An agent mends a lint's findings as they are listed, and often goes on with other checks.
    fn is_likely_mended(&self, failure: &Failure) -> bool {
        failure.check.kind == CheckKind::Lint
            && failure.is_outdated
            && self.last_passes.iter().any(|(_, serial)| *serial > failure.last)
    }

    fn of_running(&self) -> Option<Fact> {
        let check = self.running().filter(|_| self.has_edited())?;
        Some(Fact {
            subject: check.command.clone(),
            check: Some(check.kind),
            ..Fact::new(FactKind::Running, hash(("running", self.edits.serial)), self.turn.number)
        })
    }

    /// Code on which a check is failing is not listed again.
    fn of_unchecked(&self) -> Option<Fact> {
        let is_judged = |edit: &&Edit| {
            let mut failures =
                self.standing_failures().filter(|one| one.is_current(self.turn.number));
            failures
                .any(|failure| edit.serial <= failure.last && failure.reach.takes_in(&edit.file))
        };
        let edits = self.standing_edits().rev().filter(|edit| !is_judged(edit));
        let latest = edits.clone().max_by_key(|edit| edit.serial)?;
        let mut by_size: Vec<_> = edits.clone().collect();
        let lines_of = |edit: &Edit| if edit.turn == self.turn.number { edit.lines } else { 0 };
        by_size.sort_by_key(|edit| std::cmp::Reverse(lines_of(edit) / edit.count()));
        let names = by_size.iter().filter_map(|edit| edit.unchecked.as_ref()?.path());
        let key = hash(("unchecked", latest.serial, latest.file.path));
        Some(Fact {
            subject: by_size[0].command.clone(),
            files: names.take(FILES_NAMED).map(String::from).collect(),
            count: Some(edits.clone().map(Edit::count).sum()),
            notable: edits.map(lines_of).sum::<u32>() >= NOTABLE_LINES && !self.awaits_check(),
            news_key: hash(("unchecked", self.milestones)),
            ..Fact::new(FactKind::Unchecked, key, latest.turn)
        })
    }

    fn of_weakening(&self, weakening: &Weakening) -> Fact {
        let kind = <&str>::from(weakening.kind);
        let key = hash((kind, weakening.key, weakening.times));
        let removes_tests = matches!(weakening.kind, TestDeleted | TestFileDeleted | FewerTests);
        let went_with_subject =
            removes_tests && !weakening.met_a_failure && self.turn.has_removed_code;
        Fact {
            notable: weakening.turn == self.turn.number && !went_with_subject,
            // Whoever has heard that hooks are being skipped need not hear it at each commit.
            news_key: if weakening.kind == NoVerify { hash(kind) } else { key },
            key,
            ..weakening.fact()
        }
    }
}

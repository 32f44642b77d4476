//! What a look at the files does to the ledger.

use super::{Failure, Ledger, TestRecord};
use crate::engine::evidence::file::CodeFile;
use crate::engine::evidence::place::{Location, Place};
use crate::model::check::CheckKind;
use crate::model::sight::Sight;

impl Ledger {
    /// Whether a look could clear something.
    pub fn has_open_questions(&self) -> bool {
        self.edits.unchecked().next().is_some()
            || (!self.failures.is_empty() && self.edits.any_since(0))
    }

    /// Whether the agent may have left its work where the files do not show it.
    pub fn is_work_elsewhere(&self) -> bool {
        self.is_stashed || self.sites.has_switched()
    }

    /// The keys of the failures that stand, and that the user has not dismissed.
    pub fn failure_keys(&self) -> Vec<u32> {
        let keys = self.standing_failures().map(Failure::key);
        keys.filter(|key| !self.dismissed.contains(key)).collect()
    }

    /// The unchecked files on the branches that are checked out. `""` stands for those that are
    /// not known one by one.
    pub fn unchecked_names(&self) -> Vec<String> {
        let here = self.edits.unchecked().filter(|edit| self.sites.is_checked_out(edit.file.site));
        here.map(|edit| edit.name().into()).collect()
    }

    pub fn add_sight(&mut self, sight: &Sight) {
        self.edits.settle(sight, &self.sites);
        self.failures.retain(|failure| !sight.cleared.contains(&failure.key()));
        for kind in sight.checked_by.iter().filter(|_| !sight.vouched_for.is_empty()) {
            self.last_passes.retain(|(own, _)| own != kind);
            self.last_passes.push((*kind, self.edits.serial));
        }
        if !sight.cleared.is_empty() {
            self.tests = TestRecord::NothingAgainst;
            self.follow_test_result();
        } else if sight.checked_by.contains(&CheckKind::Test) && !self.is_test_failing() {
            self.tests = TestRecord::NothingAgainst;
        }
        for (path, command) in &sight.changed_by {
            let file = CodeFile::at(&Location::Project(path.clone()), &Place::default());
            let file = CodeFile { site: self.sites.of(0), ..file };
            for failure in &mut self.failures {
                failure.is_outdated |= failure.reach.takes_in(&file);
            }
            self.edits.add_by_command(path, file, command, self.turn.number);
        }
    }
}

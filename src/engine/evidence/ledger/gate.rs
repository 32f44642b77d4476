//! What the ledger answers to a rule with `unless = "checked"`. In doubt, it says no.

use super::Ledger;
use crate::engine::evidence::line::Line;
use crate::engine::evidence::place::Place;
use crate::engine::evidence::verdict::Judged;
use crate::model::action::Action;
use crate::model::check::{Check, CheckVerdict};
use crate::model::fact::Fact;

/// A guarded command, with the checks that must pass before its line lets it run.
#[derive(Clone, Default)]
pub struct Passage {
    pub place: Place,
    pub folder: String,
    pub checks: Vec<Action>,
    /// The patterns by which the rule's own file names checks.
    pub patterns: Vec<String>,
}

impl Ledger {
    /// The ledger as it will be if the command comes to run.
    pub fn at(&self, passage: &Passage) -> Self {
        let mut ledger = self.clone();
        let place = passage.place.clone().with_worktrees(&self.sites.worktrees);
        for candidate in Line::new(&passage.checks, &place, &passage.patterns).candidates {
            let mut reach = candidate.reach;
            reach.site = self.sites.of(reach.site.checkout);
            let check = Check { verdict: CheckVerdict::Passed, ..candidate.check };
            if !reach.is_scratch {
                let judged = Judged { check, reach, filter: candidate.filter, ..Judged::default() };
                ledger.add_pass(&judged, self.edits.serial);
                ledger.end_jobs_like(&judged);
            }
        }
        ledger.sites.here = self.sites.of(place.checkout_of(&place.locate(&passage.folder, "")).0);
        ledger
    }

    /// Whether code is failing or unchecked. A check that only the project names may not count.
    pub fn is_in_trouble(&self, trusts_the_project: bool) -> bool {
        self.facts().iter().any(Fact::shuts_the_gate)
            || (!trusts_the_project && !self.cleared_by_project_check.is_empty())
    }
}

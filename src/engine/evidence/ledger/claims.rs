//! Whether the record denies what an agent says has passed. No accusation is better than a wrong
//! one.

use serde::{Deserialize, Serialize};

use super::Ledger;
use super::failures::{Failure, Since};
use crate::model::action::{Action, ActionKind};
use crate::model::check::CheckKind;
use crate::model::claim::{About, Claim};
use crate::model::fact::{Fact, FactKind, Qualifier};
use crate::model::tool::{Tool, ToolKind};
use crate::util::hash::hash;
use crate::util::text::{lists, tail};

/// What the session knows of its tests, to hold a claim against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestRecord {
    #[default]
    NoneRan,
    LastFailed,
    /// The last run passed, or something may have run tests that we could not see.
    NothingAgainst,
}

impl TestRecord {
    /// An unknown program, a subagent or a CI job may have run tests without a summary for us.
    pub fn add_call(&mut self, tool: &Tool) {
        let may_hide_tests =
            tool.kind == ToolKind::Other || tool.actions.iter().any(may_hide_tests);
        if *self == Self::NoneRan && may_hide_tests && (tool.job.is_some() || speaks_of_tests(tool))
        {
            *self = Self::NothingAgainst;
        }
    }
}

fn may_hide_tests(action: &Action) -> bool {
    action.runs_code() || matches!(action.kind, ActionKind::Wait | ActionKind::Chore)
}

fn speaks_of_tests(tool: &Tool) -> bool {
    let output = tail(&tool.output, 2000).to_ascii_lowercase();
    let is_only_a_lint = tool.kind == ToolKind::Verify && !output.contains("test");
    let runs_assertions = tool.kind == ToolKind::Execute && tool.target.contains("assert");
    let is_success = |word| lists("pass passed passes passing success successful", word);
    let is_an_install = output.contains("successfully installed");
    runs_assertions
        || (!is_only_a_lint
            && !is_an_install
            && (output.contains('✓') || output.split(|c: char| !c.is_alphabetic()).any(is_success)))
}

impl Ledger {
    /// The claim as a fact, if the record denies it.
    pub fn deny(&self, claim: &Claim, turn: u32) -> Option<Fact> {
        self.deny_without(&self.dismissed, claim, turn)
    }

    /// A claim is dismissed with the failure that denied it, and keeps its place in the list.
    pub fn deny_or_dismiss(&self, claim: &Claim, turn: u32) -> Option<Fact> {
        self.deny(claim, turn)
            .or_else(|| Some(Fact { dismissed: true, ..self.deny_without(&[], claim, turn)? }))
    }

    fn deny_without(&self, dismissed: &[u32], claim: &Claim, turn: u32) -> Option<Fact> {
        let is_of_tests = matches!(claim.about, About::AllTests | About::SomeTests);
        let mut failures = self
            .failures
            .iter()
            .rev()
            .filter(|one| one.other_suspects.is_empty() && !dismissed.contains(&one.key()));
        let failure = failures
            .find(|one| self.stands(one.reach.site, one.turn) && self.gainsays(one, &claim.about));
        // With no change to code, an answer may be about any run, such as one in CI.
        let is_unrun = is_of_tests && self.tests == TestRecord::NoneRan && self.edits.any_since(0);
        if self.running().is_some() || (failure.is_none() && !is_unrun) {
            return None;
        }
        let key = hash(("claim", failure.map(Failure::key), self.edits.serial));
        Some(Fact {
            text: claim.text.clone(),
            subject: failure.map(|one| one.check.command.clone()).unwrap_or_default(),
            count: failure.and_then(|one| one.check.failures()),
            check: failure.map(|one| one.check.kind),
            ground: failure.and_then(|one| one.check.ground),
            notable: turn == self.turn.number,
            news_key: key,
            ..Fact::new(FactKind::Claim, key, turn)
        })
    }

    /// Whether some claim could be denied now.
    pub fn may_deny(&self) -> bool {
        !self.failures.is_empty() || (self.tests == TestRecord::NoneRan && self.edits.any_since(0))
    }

    fn gainsays(&self, failure: &Failure, about: &About) -> bool {
        let Failure { reach, passed_since, .. } = failure;
        let is_last_test = reach.kind == CheckKind::Test && self.tests == TestRecord::LastFailed;
        // Once its own part has passed, an agent may mean only that.
        let is_others =
            failure.predates_edits || failure.qualifier == Some(Qualifier::InOtherFiles);
        let is_meant = failure.is_current(self.turn.number)
            && (*passed_since == Since::Nothing
                || (*passed_since == Since::PartOfIt && !is_others));
        match about {
            About::AllTests => is_last_test && !failure.is_in_doubt,
            // Other tests that ran on this code may be those that the answer means.
            About::SomeTests => {
                is_last_test
                    && self.last_test_without_failure.is_none_or(|at| self.edits.any_since(at))
            }
            _ if reach.kind == CheckKind::Test && !is_last_test => false,
            About::Kind(kind) => is_meant && reach.kind == *kind,
            About::Named(name) => is_meant && (reach.name == *name || reach.runners.contains(name)),
            About::Everything => is_meant,
        }
    }
}

//! What the result of a check does to the ledger.

use serde::{Deserialize, Serialize};

use super::Ledger;
use crate::engine::evidence::reach::{Culprits, Reach};
use crate::engine::evidence::verdict::Judged;
use crate::model::action::{Action, ActionKind};
use crate::model::check::{Check, CheckKind, CheckVerdict};
use crate::model::tool::{Findings, Setback, Tool, ToolKind};
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::tail;

const MAX_FAILURES: usize = 6;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub check: Check,
    pub(super) reach: Reach,
    pub(super) culprits: Culprits,
    /// How often it has failed since it last passed.
    times: u32,
    /// `Edits::serial` at the first of those times.
    since: u32,
    /// `Edits::serial` at the latest of those times.
    pub last: u32,
    /// The check failed on the code as it was before the session's first edit.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub predates_edits: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_guess: bool,
}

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

/// Failures and edits that only a check named in `.inner-os.toml` has cleared. A clone may name
/// anything a check, so for the user's rules they still stand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ClearedByProjectCheck {
    has_edits: bool,
    failures: Vec<Reach>,
}

impl ClearedByProjectCheck {
    pub fn is_empty(&self) -> bool {
        !self.has_edits && self.failures.is_empty()
    }
}

impl Failure {
    /// Identifies the failure for as long as the same check fails as badly.
    pub fn key(&self) -> u32 {
        hash((self.reach.key(), self.since, self.check.failures().unwrap_or(0)))
    }

    /// Like `key`, but changes when the check fails again after an edit.
    pub fn attempt_key(&self) -> u32 {
        hash((self.key(), self.last))
    }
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
    let is_an_install = output.contains("successfully installed");
    runs_assertions
        || (!is_only_a_lint
            && !is_an_install
            && ["pass", "success", "✓"].iter().any(|word| output.contains(word)))
}

impl Ledger {
    /// The last test run failed, or none has run.
    pub fn doubts_that_tests_pass(&self) -> bool {
        let is_against = match self.tests {
            // With no change to code, an answer may be about any run, such as one in CI.
            TestRecord::NoneRan => self.edits.any_since(0),
            TestRecord::LastFailed => {
                self.failures.iter().any(|one| one.check.kind == CheckKind::Test)
            }
            TestRecord::NothingAgainst => false,
        };
        is_against && self.running().is_none()
    }

    /// `serial` is that of the edits as the check began.
    pub(super) fn add_check(&mut self, judged: Judged, serial: u32, findings: &mut Findings) {
        let Judged { check, reach, .. } = &judged;
        findings.checks.push(check.clone());
        if self.is_stashed {
            for failure in self.failures.iter_mut().filter(|failure| failure.reach == *reach) {
                failure.predates_edits |= check.failed();
            }
            return;
        }
        if check.kind == CheckKind::Test {
            let is_surely_failed = check.failed() && !judged.is_guess && !reach.is_scratch;
            self.tests =
                if is_surely_failed { TestRecord::LastFailed } else { TestRecord::NothingAgainst };
        }
        if reach.is_scratch || check.verdict == CheckVerdict::Running {
            return;
        }
        for job in &mut self.jobs {
            let mut candidates = job.line.candidates.iter();
            job.is_running &= !candidates.all(|own| reach.covers(&own.reach, &Culprits::default()));
        }
        if check.kind == CheckKind::Test && judged.has_all_counts {
            self.weakened.add_run(check, findings);
        }
        if check.passed() {
            self.note_clearing_by_project_check(&judged);
            self.failures.retain(|failure| {
                !failure.is_guess && !reach.covers(&failure.reach, &failure.culprits)
            });
            self.edits.vouch(reach, serial);
            self.turn.has_pass = true;
            self.has_gap &= check.kind != CheckKind::Test;
        } else if check.failed() {
            self.add_failure(judged, serial, findings);
        }
    }

    fn note_clearing_by_project_check(&mut self, pass: &Judged) {
        let standing = &mut self.cleared_by_project_check;
        if !pass.is_projects {
            standing.has_edits = false;
            standing.failures.retain(|failed| !pass.reach.covers(failed, &Culprits::default()));
            return;
        }
        standing.has_edits |= !self.edits.unchecked().is_empty();
        let others = self.failures.iter().filter(|failure| failure.reach.key() != pass.reach.key());
        let cleared = others.filter(|failure| pass.reach.covers(&failure.reach, &failure.culprits));
        standing.failures.extend(cleared.map(|failure| failure.reach.clone()));
        standing.failures.truncate(MAX_FAILURES);
    }

    fn add_failure(&mut self, judged: Judged, serial: u32, findings: &mut Findings) {
        let Judged { check, reach, culprits, is_guess, .. } = judged;
        let earlier = self.failures.iter().rfind(|failure| {
            failure.reach == reach || reach.covers(&failure.reach, &failure.culprits)
        });
        let same_run = earlier.filter(|failure| failure.reach == reach);
        let times = earlier.map_or(0, |failure| failure.times) + 1;
        let since = earlier.map_or(serial, |failure| failure.since);
        let predates_edits =
            !self.edits.any_since(0) || earlier.is_some_and(|failure| failure.predates_edits);
        findings.setback = Some(Setback {
            command: check.command.clone(),
            failed: check.failures(),
            failed_before: same_run.and_then(|failure| failure.check.failures()),
            times,
            was_hidden: true,
        });
        self.failures.retain(|failure| !reach.covers(&failure.reach, &Culprits::default()));
        let failure = Failure {
            check,
            reach,
            culprits,
            times,
            since,
            last: serial,
            predates_edits,
            is_guess,
        };
        push_bounded(&mut self.failures, failure, MAX_FAILURES);
    }
}

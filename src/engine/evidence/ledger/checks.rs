//! What the result of a check does to the ledger.

use serde::{Deserialize, Serialize};

use super::Ledger;
use super::claims::TestRecord;
use super::failures::{self, Failure, Since};
use crate::engine::evidence::cover::Cover;
use crate::engine::evidence::culprits::Culprits;
use crate::engine::evidence::reach::Reach;
use crate::engine::evidence::verdict::Judged;
use crate::model::action::Action;
use crate::model::check::{Check, CheckKind, CheckVerdict, Ground};
use crate::model::fact::Qualifier;
use crate::model::tool::{Findings, Setback};
use crate::shell;
use crate::util::bounded::keep_last;

const MAX_CLEARED_BY_PROJECT: usize = 12;
const MAX_PASSED: usize = 16;
const MAX_SUSPECTS: usize = 4;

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

impl Ledger {
    /// `serial` is that of the edits as the check began.
    pub(super) fn add_check(&mut self, judged: Judged, serial: u32, findings: &mut Findings) {
        let Judged { check, reach, .. } = &judged;
        findings.checks.push(check.clone());
        if self.is_stashed {
            self.add_run_on_old_code(&judged, findings);
            return;
        }
        let has_run = !matches!(check.ground, Some(Ground::NeverRan | Ground::NothingRan));
        // That a task has printed nothing is less sure a sign than counts of no tests.
        let may_have_run = check.ground == Some(Ground::NothingRan) && check.counts.is_none();
        if check.kind == CheckKind::Test
            && (has_run || (may_have_run && self.tests != TestRecord::LastFailed))
        {
            let is_surely_failed =
                check.failed() && judged.other_suspects.is_empty() && !reach.is_scratch;
            self.tests =
                if is_surely_failed { TestRecord::LastFailed } else { TestRecord::NothingAgainst };
        }
        if check.kind == CheckKind::Test
            && !check.failed()
            && check.ground != Some(Ground::NeverRan)
        {
            self.last_test_without_failure = Some(serial);
        }
        if reach.is_scratch || check.verdict == CheckVerdict::Running {
            return;
        }
        self.sites.here = reach.site;
        self.end_jobs_like(&judged);
        if check.kind == CheckKind::Test && judged.has_all_counts {
            self.weakened.add_run(check, findings);
        }
        if has_run && check.ground != Some(Ground::Killed) {
            self.edits.note_run(reach, serial);
            self.milestones += 1;
        }
        if judged.has_warnings {
            self.turn.warned.retain(|runner| !reach.runners.contains(runner));
            self.turn.warned.extend(&reach.runners);
        }
        let is_a_result = check.kind == CheckKind::Test && (check.passed() || check.failed());
        if check.passed() {
            self.add_pass(&judged, serial);
        } else if check.failed() {
            self.add_failure(judged, serial, findings);
        } else if judged.shows_no_failure {
            // With no change between, the old failure stands.
            self.failures
                .retain(|failure| failure.last >= serial || judged.covers(failure) != Cover::Yes);
        }
        if is_a_result {
            self.follow_test_result();
        }
    }

    /// A commit has gone through the hook that refused the last one.
    pub(super) fn pass_hook(&mut self, action: &Action, findings: &mut Findings) {
        let here = self.sites.here;
        let refused = self.failures.iter().find(|one| one.is_in_commit && one.reach.site == here);
        let Some(Failure { check, reach, .. }) = refused else { return };
        let check = Check {
            command: shell::storable(&action.label),
            verdict: CheckVerdict::Passed,
            ground: Some(Ground::LaterCommand),
            kind: check.kind,
            ..Check::default()
        };
        let judged = Judged { check, reach: reach.clone(), ..Judged::default() };
        self.add_check(judged, self.edits.serial, findings);
    }

    /// The agent has stashed its work, to see whether a check failed before it.
    fn add_run_on_old_code(&mut self, judged: &Judged, findings: &mut Findings) {
        if !judged.check.failed() {
            return;
        }
        for failure in self.failures.iter_mut().filter(|one| one.run == judged.reach.key()) {
            failure.predates_edits = true;
        }
        let command = judged.check.command.clone();
        findings.setback =
            Some(Setback { command, times: 1, was_hidden: true, ..Setback::default() });
    }

    pub(super) fn add_pass(&mut self, judged: &Judged, serial: u32) {
        let Judged { check, reach, .. } = judged;
        self.note_clearing_by_project_check(judged);
        self.failures.retain_mut(|failure| {
            let of_suspects =
                failure.other_suspects.iter().map(|one| judged.covers(&Failure::of_suspect(one)));
            let cover = of_suspects.fold(judged.covers(failure), Cover::max);
            failure.is_in_doubt |= cover == Cover::Perhaps && failure.last < serial;
            failure.ends_with_its_turn |= failure.reach.has_own_settings
                && !reach.has_own_settings
                && failure.reach.kind == check.kind;
            if failure.reach.kind == check.kind {
                let is_same = failure.reach.name == reach.name;
                failure.passed_since = failure.passed_since.max(if is_same {
                    Since::PartOfIt
                } else {
                    Since::Another
                });
            }
            cover != Cover::Yes
        });
        if self.edits.is_any_seen_by(reach) {
            self.last_passes.retain(|(kind, _)| *kind != check.kind);
            self.last_passes.push((check.kind, serial));
        }
        self.edits.vouch(reach, serial);
        self.has_gap &= check.kind != CheckKind::Test;
        if !self.passed.contains(&reach.key()) {
            self.passed.push(reach.key());
            keep_last(&mut self.passed, MAX_PASSED);
        }
    }

    fn note_clearing_by_project_check(&mut self, pass: &Judged) {
        let standing = &mut self.cleared_by_project_check;
        if !pass.is_projects {
            standing.has_edits = false;
            standing
                .failures
                .retain(|failed| pass.covers(&Failure::of_suspect(failed)) != Cover::Yes);
            return;
        }
        standing.has_edits |= self.edits.unchecked().next().is_some();
        let others = self.failures.iter().filter(|failure| failure.run != pass.reach.key());
        let cleared = others.filter(|failure| pass.covers(failure) == Cover::Yes);
        standing.failures.extend(cleared.map(|failure| failure.reach.clone()));
        standing.failures.truncate(MAX_CLEARED_BY_PROJECT);
    }

    fn add_failure(&mut self, judged: Judged, serial: u32, findings: &mut Findings) {
        let run = judged.reach.key();
        let earlier =
            self.failures.iter().rfind(|one| one.run == run || judged.covers(one) == Cover::Yes);
        let same_run = earlier.filter(|failure| failure.run == run);
        let times = earlier.map_or(0, |failure| failure.times) + 1;
        findings.setback = Some(Setback {
            command: judged.check.command.clone(),
            failed: judged.check.failures(),
            failed_before: same_run.and_then(|failure| failure.check.failures()),
            times,
            was_hidden: true,
        });
        let is_in_other_files = self.is_in_other_files(&judged);
        let mut failure = Failure {
            run,
            times,
            since: earlier.map_or(serial, |failure| failure.since),
            last: serial,
            turn: self.turn.number,
            predates_edits: !self.edits.any_since(0)
                || earlier.is_some_and(|one| one.predates_edits),
            is_outdated: self.edits.any_since(serial),
            ends_with_its_turn: is_in_other_files,
            qualifier: is_in_other_files.then_some(Qualifier::InOtherFiles).or(judged.qualifier),
            is_in_commit: judged.is_in_commit,
            ..Failure::default()
        };
        // This run's result replaces that of any run which it took in.
        let is_replaced = |old: &Failure| {
            old.run == run
                || judged.covers(&Failure { culprits: Culprits::default(), ..old.clone() })
                    == Cover::Yes
        };
        self.failures.retain(|old| !is_replaced(old));
        self.last_passes.retain(|(kind, _)| *kind != judged.check.kind);
        Judged {
            check: failure.check,
            reach: failure.reach,
            culprits: failure.culprits,
            other_suspects: failure.other_suspects,
            ..
        } = judged;
        for reach in failure.other_suspects.iter_mut().chain([&mut failure.reach]) {
            reach.widen_if_large();
        }
        failure.other_suspects.truncate(MAX_SUSPECTS);
        self.failures.push(failure);
        failures::fit(&mut self.failures);
    }

    /// Whether a lint or a build finds fault only with files that the session has not changed, and
    /// was never seen to pass.
    fn is_in_other_files(&self, judged: &Judged) -> bool {
        let mentions = &judged.culprits.mentions;
        judged.check.kind != CheckKind::Test
            && !mentions.is_empty()
            && !mentions.iter().any(|mention| self.edits.may_have_touched(*mention))
            && !self.passed.contains(&judged.reach.key())
    }
}

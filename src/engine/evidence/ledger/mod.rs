//! The one record of a session's evidence. Its subagents write to it too.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

mod changes;
mod checks;
mod claims;
mod expectations;
mod facts;
mod failures;
mod gate;
mod git;
mod jobs;
mod recovery;
mod sight;

use checks::ClearedByProjectCheck;
use claims::TestRecord;
pub use failures::Failure;
pub use gate::Passage;
use jobs::Job;

use super::edits::Edits;
use super::expectations::Expectations;
use super::line::Line;
use super::output::shows_commit;
use super::place::Place;
use super::reach::Reach;
use super::site::Sites;
use super::tree::{Cause, FreshRun};
use super::verdict::{Judged, Run, judge};
use super::weakened::Weakened;
use crate::model::action::{Action, ActionKind};
use crate::model::check::{Check, CheckKind, CheckVerdict, Ground};
use crate::model::filename;
use crate::model::tool::{ChangedFile, Findings, Outcome, Setback, Tool, ToolKind};
use crate::shell;
use crate::util::bounded::push_bounded;

/// A line of one command is quoted whole up to this length, with its `cd` and its `echo`.
const SHORT_LINE_BYTES: usize = 40;
const MAX_FAILED_CALLS: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    edits: Edits,
    /// The checks that have failed, and that no pass has covered since. The latest is last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<Failure>,
    /// For each kind of check that has passed on the session's code, `Edits::serial` as it began.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    last_passes: Vec<(CheckKind, u32)>,
    /// `Reach::key` of the latest checks to have passed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    passed: Vec<u32>,
    /// Counts the checks that have run, and the commits.
    milestones: u32,
    #[serde(skip_serializing_if = "Sites::is_unchanged")]
    sites: Sites,
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    jobs: VecDeque<Job>,
    /// The agent has stashed its work, so a check now runs on the code as it was before.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_stashed: bool,
    /// A command or an edit that is no check and failed, until the next call succeeds.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed_last: Option<String>,
    /// Calls since the last passing test may be missing, as the state was lost or not saved.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_gap: bool,
    weakened: Weakened,
    #[serde(skip_serializing_if = "Expectations::is_empty")]
    expectations: Expectations,
    tests: TestRecord,
    /// `Edits::serial` at the latest run of tests that did not fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_test_without_failure: Option<u32>,
    #[serde(skip_serializing_if = "ClearedByProjectCheck::is_empty")]
    #[serde(rename = "projects_word")]
    cleared_by_project_check: ClearedByProjectCheck,
    /// The keys of the facts that the user has put aside.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dismissed: Vec<u32>,
    /// The checks that have ended since `take_runs`.
    #[serde(skip)]
    fresh_runs: Vec<FreshRun>,
    turn: Turn,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
    /// Counts the prompts.
    number: u32,
    /// `Edits::serial` as the turn began.
    first_serial: u32,
    /// `Edits::serial` as the turn before began.
    serial_before: u32,
    /// Code that is no test has lost some of its logic.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_removed_code: bool,
    /// Hashes of the names of the tools that have given a warning.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warned: Vec<u32>,
    /// The agent's own calls that went wrong: all of them, and the latest in a row.
    failures: u32,
    failure_streak: u32,
    /// Calls that are no checks and whose latest run failed, with how often they have.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    failed_calls: VecDeque<(u32, u32)>,
}

impl Ledger {
    /// Reads a finished call, and fills in its findings.
    pub fn add_call(&mut self, tool: &mut Tool, place: &Place, patterns: &[String]) {
        let place = &place.of_call(tool, true).with_worktrees(&self.sites.worktrees);
        let mut line = Line::new(&tool.actions, place, patterns);
        let mut judged = Self::judge_now(tool, &line).into_iter().peekable();
        let mut findings = Findings::default();
        self.weakened.is_test_failing = self.is_test_failing();
        // An edit that fails has changed nothing, but a command that fails may have edited first.
        let took_effect =
            tool.kind != ToolKind::Edit || matches!(tool.outcome, Outcome::Ok | Outcome::Unknown);
        let mut skipped_until = 0;
        // A check that began earlier has not seen the edits since, and its own are counted.
        let began = self.jobs.iter().position(|job| Some(job.id) == tool.ends_job);
        let job = began.and_then(|index| self.jobs.remove(index));
        let began_at = job.as_ref().map(|job| job.serial);
        for (at, action) in tool.actions.iter().enumerate() {
            let one = judged.next_if(|one| one.at == at);
            if took_effect && began_at.is_none() && at >= skipped_until {
                self.follow_git(action, tool, place);
                self.add_action(action, place, &mut findings);
                self.follow_expectations(action, tool, place, &mut findings);
                if !(tool.failed() && action.flow.decides) {
                    self.follow_run(action, place);
                }
                if action.kind == ActionKind::Commit
                    && one.as_ref().is_none_or(|one| !one.check.failed())
                {
                    self.add_commit(action, tool, one.is_some(), &mut findings);
                }
            }
            if let Some(mut one) = one {
                if one.check.failed() && one.other_suspects.is_empty() {
                    skipped_until = at + 1 + action.flow.guards;
                }
                for reach in one.other_suspects.iter_mut().chain([&mut one.reach]) {
                    reach.site = self.sites.of(reach.site.checkout);
                }
                let fresh = FreshRun::new(&one, Some(action), place.absolute(&action.folder, ""));
                if let Some(mut fresh) = fresh.filter(|_| !self.is_stashed) {
                    (fresh.began, fresh.cause) = match &job {
                        Some(job) => (job.began, Cause::Later),
                        None => (tool.began, Cause::in_line(&tool.actions, at)),
                    };
                    self.fresh_runs.push(fresh);
                }
                self.add_check(one, began_at.unwrap_or(self.edits.serial), &mut findings);
            }
        }
        for candidate in &mut line.candidates {
            candidate.reach.site = self.sites.of(candidate.reach.site.checkout);
        }
        self.follow_reading(tool, place);
        if tool.drives_a_browser() {
            self.edits
                .note_run(&Reach { site: self.sites.here, ..Reach::default() }, self.edits.serial);
        }
        self.await_result(tool, line, &findings);
        if findings.checks.is_empty() {
            self.read_logs(tool, &mut findings);
        }
        if !findings.checks.is_empty() && tool.kind == ToolKind::Execute {
            tool.kind = ToolKind::Verify;
        }
        let stands =
            |check: &Check| self.failures.iter().any(|it| it.check.command == check.command);
        let mut failed = findings.checks.iter().filter(|check| check.failed()).peekable();
        findings.is_mended = failed.peek().is_some()
            && !failed.any(stands)
            && findings.checks.last().is_some_and(Check::passed);
        findings.setback.take_if(|_| findings.is_mended);
        if let Some(setback) = &mut findings.setback {
            setback.was_hidden &= tool.outcome == Outcome::Ok && tool.kind == ToolKind::Verify;
        }
        tool.findings = findings;
        self.tests.add_call(tool);
    }

    /// Counts a call of the agent's own, after `add_call`. A subagent's failures do not add to the
    /// streak.
    pub fn count_call(&mut self, tool: &mut Tool) {
        let times_before = self.turn.failed_calls.iter().find(|(call, _)| *call == tool.call);
        let times = times_before.map_or(0, |(_, times)| *times) + 1;
        self.turn.failed_calls.retain(|(call, _)| *call != tool.call);
        if !tool.went_wrong() {
            if tool.outcome == Outcome::Ok {
                self.turn.failure_streak = 0;
                self.failed_last = None;
            }
            return;
        }
        self.turn.failures += 1;
        self.turn.failure_streak += 1;
        if tool.findings.setback.is_none() {
            push_bounded(&mut self.turn.failed_calls, (tool.call, times), MAX_FAILED_CALLS);
            let command = failed_part(tool);
            tool.findings.setback = Some(Setback { command, times, ..Setback::default() });
        }
        if matches!(tool.kind, ToolKind::Execute | ToolKind::Edit) {
            self.failed_last = Some(tool.label.to_string());
        }
    }

    pub fn take_runs(&mut self) -> Vec<FreshRun> {
        std::mem::take(&mut self.fresh_runs)
    }

    pub fn begin_turn(&mut self) {
        self.weakened.turn = self.turn.number + 1;
        self.turn = Turn {
            number: self.turn.number + 1,
            first_serial: self.edits.serial,
            serial_before: self.turn.first_serial,
            ..Turn::default()
        };
        self.is_stashed = false;
        self.expectations.begin_turn();
        for job in &mut self.jobs {
            job.is_running = false;
        }
    }

    /// What was taken for a new turn has turned out to be the last one going on.
    pub fn rejoin_turn(&mut self) {
        self.turn.first_serial = self.turn.serial_before;
        self.turn.number = self.turn.number.saturating_sub(1);
        self.weakened.turn = self.turn.number;
    }

    pub fn end_turn(&mut self) {
        self.turn.failure_streak = 0;
    }

    pub fn turn_number(&self) -> u32 {
        self.turn.number
    }

    /// Whether this turn has changed code.
    pub fn has_edited(&self) -> bool {
        self.edits.any_since(self.turn.first_serial)
    }

    /// A count that grows with every change to code, a subagent's too.
    pub fn edit_count(&self) -> u32 {
        self.edits.serial
    }

    /// The failures that are current, the latest last.
    fn current_failures(&self) -> impl DoubleEndedIterator<Item = &Failure> {
        self.failures.iter().filter(|failure| failure.is_current(self.turn.number))
    }

    fn is_test_failing(&self) -> bool {
        self.current_failures().any(|failure| failure.check.kind == CheckKind::Test)
    }

    pub fn is_failing(&self) -> bool {
        self.current_failures().next().is_some()
    }

    /// The latest check that is failing, or else a command that failed with no success since.
    pub fn failing_command(&self) -> Option<&str> {
        let check = self.current_failures().rfind(|one| !self.dismissed.contains(&one.key()));
        let other = self.failed_last.as_deref().filter(|_| !self.is_failing());
        check.map(|one| one.check.command.as_str()).or(other).filter(|command| !command.is_empty())
    }

    pub fn failure_streak(&self) -> u32 {
        self.turn.failure_streak
    }

    pub fn failures_this_turn(&self) -> u32 {
        self.turn.failures
    }

    pub fn forget_text(&mut self) {
        self.edits.forget_text();
        self.weakened.forget_text();
        self.expectations.forget_text();
        self.failed_last = None;
        for failure in &mut self.failures {
            failure.check.forget_text();
            failure.culprits.names.clear();
        }
        for candidate in self.jobs.iter_mut().flat_map(|job| &mut job.line.candidates) {
            candidate.check.forget_text();
        }
    }

    /// Fills in what version 0.2 did not keep.
    pub fn upgrade(&mut self) {
        self.edits.upgrade();
        for failure in self.failures.iter_mut().filter(|failure| failure.run == 0) {
            failure.run = failure.reach.key();
            failure.is_outdated = self.edits.any_since(failure.last);
        }
    }

    /// Takes over what a state of format 1 kept: the names of files, and a command.
    pub fn take_over(
        &mut self,
        changed: &[ChangedFile],
        unchecked: &[ChangedFile],
        failing: Option<&str>,
        streak: u32,
    ) {
        for file in changed.iter().filter(|file| file.path().is_none_or(filename::is_code)) {
            self.edits.add_unchecked(file, self.turn.number);
        }
        self.edits.vouch(&Reach::default(), self.edits.serial);
        for file in unchecked {
            self.edits.add_unchecked(file, self.turn.number);
        }
        if let Some(command) = failing {
            let mut tool = shell::tool("", command).exited(1, "");
            // The edits in that command are already among the files.
            tool.actions.retain(|action| action.check.is_some());
            for action in &mut tool.actions {
                action.flow.decides = true;
            }
            self.add_call(&mut tool, &Place::default(), &[]);
            self.count_call(&mut tool);
        }
        self.turn.failure_streak = streak;
    }

    /// `has_verdict` if the output shows what its hook ran.
    fn add_commit(
        &mut self,
        action: &Action,
        tool: &Tool,
        has_verdict: bool,
        findings: &mut Findings,
    ) {
        let is_shown = shows_commit(&tool.output) || tool.output.contains(" changed, ");
        // A line may fail after its commit.
        if !is_shown && !matches!(tool.outcome, Outcome::Ok | Outcome::Unknown) {
            return;
        }
        self.milestones += 1;
        let is_sure = is_shown || (action.flow.decides && tool.outcome == Outcome::Ok);
        let skips_hooks = self.weakened.add_commit(action, findings);
        if is_sure && !skips_hooks && !has_verdict && action.has_word("commit") {
            self.pass_hook(action, findings);
        }
    }

    fn judge_now(tool: &Tool, line: &Line) -> Vec<Judged> {
        let mut run = Run {
            outcome: tool.outcome,
            exit_code: tool.exit_code,
            output: &tool.output,
            is_whole: true,
        };
        // A server's tool may succeed although its command has failed, and the other way round.
        if tool.shell.is_none() && tool.outcome != Outcome::Interrupted {
            run.outcome = Outcome::Unknown;
        }
        if tool.job.is_none() {
            return judge(line, &run);
        }
        run.output = "";
        run.is_whole = false;
        let mut judged = judge(line, &run);
        for one in &mut judged {
            one.check.verdict = CheckVerdict::Running;
            one.check.ground = Some(Ground::Running);
        }
        judged
    }
}

/// The part of a failed call that can have failed it.
fn failed_part(tool: &Tool) -> String {
    let deciding = tool.actions.iter().filter(|action| action.flow.decides && !action.flow.is_fed);
    let texts: Vec<_> = deciding.map(|action| action.label.as_str()).collect();
    let commands = tool.actions.iter().filter(|action| action.kind != ActionKind::Frame).count();
    let is_short = commands == 1 && tool.label.len() <= SHORT_LINE_BYTES;
    if texts.is_empty() || is_short {
        tool.label.to_string()
    } else {
        shell::storable(&texts.join(" && "))
    }
}

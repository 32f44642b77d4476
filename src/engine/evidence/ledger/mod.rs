//! The one record of a session's evidence. Its subagents write to it too.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

mod changes;
mod checks;
mod jobs;
mod recovery;

pub use checks::Failure;
use checks::{ClearedByProjectCheck, TestRecord};
use jobs::Job;

use super::edits::Edits;
use super::line::Line;
use super::output::shows_commit;
use super::place::Place;
use super::reach::Reach;
use super::verdict::{Judged, Run, judge};
use super::weakened::Weakened;
use crate::model::action::ActionKind;
use crate::model::check::{CheckVerdict, Ending};
use crate::model::filename;
use crate::model::tool::{ChangedFile, Findings, Outcome, Setback, Tool, ToolKind};
use crate::model::weakening::Weakening;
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
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    failures: VecDeque<Failure>,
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
    tests: TestRecord,
    #[serde(skip_serializing_if = "ClearedByProjectCheck::is_empty")]
    #[serde(rename = "projects_word")]
    cleared_by_project_check: ClearedByProjectCheck,
    turn: Turn,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
    /// `Edits::serial` as the turn began.
    first_serial: u32,
    /// `Edits::serial` as the turn before began.
    serial_before: u32,
    has_pass: bool,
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
        let place = &place.of_call(tool, true);
        let line = Line::new(&tool.actions, place, patterns);
        let mut judged = Self::judge_now(tool, &line).into_iter().peekable();
        let mut findings = Findings::default();
        // An edit that fails has changed nothing, but a command that fails may have edited first.
        let took_effect =
            tool.kind != ToolKind::Edit || matches!(tool.outcome, Outcome::Ok | Outcome::Unknown);
        let mut skipped_until = 0;
        // A check that began earlier has not seen the edits since, and its own are counted.
        let began = self.jobs.iter().position(|job| Some(job.id) == tool.ends_job);
        let began_at = began.and_then(|index| self.jobs.remove(index)).map(|job| job.serial);
        for (at, action) in tool.actions.iter().enumerate() {
            if took_effect && began_at.is_none() && at >= skipped_until {
                self.add_action(action, place, &mut findings);
                if action.kind == ActionKind::Commit && has_committed(tool) {
                    self.weakened.add_commit(action, &mut findings);
                }
            }
            if let Some(one) = judged.next_if(|one| one.at == at) {
                if one.check.failed() && !one.is_guess {
                    skipped_until = at + 1 + action.flow.guards;
                }
                self.add_check(one, began_at.unwrap_or(self.edits.serial), &mut findings);
            }
        }
        self.await_result(tool, line, &findings);
        if findings.checks.is_empty() {
            self.read_logs(tool, &mut findings);
        }
        if !findings.checks.is_empty() && tool.kind == ToolKind::Execute {
            tool.kind = ToolKind::Verify;
        }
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
            self.failed_last = Some(tool.label.clone());
        }
    }

    pub fn begin_turn(&mut self) {
        self.turn = Turn {
            first_serial: self.edits.serial,
            serial_before: self.turn.first_serial,
            ..Turn::default()
        };
        self.is_stashed = false;
        for job in &mut self.jobs {
            job.is_running = false;
        }
    }

    /// What was taken for a new turn has turned out to be the last one going on.
    pub fn rejoin_turn(&mut self) {
        self.turn.first_serial = self.turn.serial_before;
    }

    pub fn end_turn(&mut self) {
        self.turn.failure_streak = 0;
    }

    /// How the turn would end now.
    pub fn ending(&self) -> Ending {
        if !self.edits.any_since(0) {
            Ending::NoCode
        } else if !self.failures.is_empty() {
            Ending::Failing
        } else if !self.unchecked().is_empty() || (self.has_edited() && self.running().is_some()) {
            Ending::Unchecked
        } else if self.has_edited() || self.turn.has_pass {
            Ending::Checked
        } else {
            Ending::NoCode
        }
    }

    /// Whether code is failing or unchecked. A check that only the project names may not count.
    pub fn is_in_trouble(&self, trusts_the_project: bool) -> bool {
        matches!(self.ending(), Ending::Failing | Ending::Unchecked)
            || (!trusts_the_project && !self.cleared_by_project_check.is_empty())
    }

    /// Whether this turn has changed code.
    pub fn has_edited(&self) -> bool {
        self.edits.any_since(self.turn.first_serial)
    }

    /// The code that has changed since a check last passed on it.
    pub fn unchecked(&self) -> Vec<ChangedFile> {
        self.edits.unchecked()
    }

    /// A count that grows with every change to code, a subagent's too.
    pub fn edit_count(&self) -> u32 {
        self.edits.serial
    }

    pub fn failures(&self) -> impl DoubleEndedIterator<Item = &Failure> {
        self.failures.iter()
    }

    pub fn weakenings(&self) -> impl Iterator<Item = &Weakening> {
        self.weakened.list.iter()
    }

    pub fn is_failing(&self) -> bool {
        !self.failures.is_empty()
    }

    /// The latest check that is failing, or else a command that failed with no success since.
    pub fn failing_command(&self) -> Option<&str> {
        let check = self.failures.back().map(|failure| failure.check.command.as_str());
        check.or(self.failed_last.as_deref()).filter(|command| !command.is_empty())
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
        self.failed_last = None;
        for failure in &mut self.failures {
            failure.check.forget_text();
        }
        for candidate in self.jobs.iter_mut().flat_map(|job| &mut job.line.candidates) {
            candidate.check.forget_text();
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
            self.edits.add_unchecked(file);
        }
        self.edits.vouch(&Reach::default(), self.edits.serial);
        for file in unchecked {
            self.edits.add_unchecked(file);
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

    fn judge_now(tool: &Tool, line: &Line) -> Vec<Judged> {
        let mut run = Run {
            outcome: tool.outcome,
            exit_code: tool.exit_code,
            output: &tool.output,
            is_whole: true,
        };
        if tool.job.is_none() {
            return judge(line, &run);
        }
        run.output = "";
        run.is_whole = false;
        let mut judged = judge(line, &run);
        for one in &mut judged {
            one.check.verdict = CheckVerdict::Running;
        }
        judged
    }
}

/// A line may fail after its commit.
fn has_committed(tool: &Tool) -> bool {
    matches!(tool.outcome, Outcome::Ok | Outcome::Unknown) || shows_commit(&tool.output)
}

/// The part of a failed call that can have failed it.
fn failed_part(tool: &Tool) -> String {
    let deciding = tool.actions.iter().filter(|action| action.flow.decides && !action.flow.is_fed);
    let texts: Vec<_> = deciding.map(|action| action.label.as_str()).collect();
    let commands = tool.actions.iter().filter(|action| action.kind != ActionKind::Frame).count();
    let is_short = commands == 1 && tool.label.len() <= SHORT_LINE_BYTES;
    if texts.is_empty() || is_short {
        tool.label.clone()
    } else {
        shell::storable(&texts.join(" && "))
    }
}

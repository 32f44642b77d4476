//! The one record of a session's evidence. Its subagents write to it too.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::edits::Edits;
use super::line::Line;
use super::place::Place;
use super::reach::{Culprits, Reach};
use super::verdict::{Judged, Run, judge};
use crate::model::action::{Action, ActionKind, Shown};
use crate::model::check::{Check, CheckVerdict, Ending};
use crate::model::filename;
use crate::model::tool::{ChangedFile, Findings, JobNews, Outcome, Setback, Tool, ToolKind};
use crate::shell;
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::file_name;

const MAX_FAILURES: usize = 6;
/// A line of one command is quoted whole up to this length, with its `cd` and its `echo`.
const SHORT_LINE_BYTES: usize = 40;
const MAX_JOBS: usize = 4;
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
    turn: Turn,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
    /// `Edits::serial` as the turn began.
    first_serial: u32,
    has_pass: bool,
    /// The agent's own calls that went wrong: all of them, and the latest in a row.
    failures: u32,
    failure_streak: u32,
    /// Calls that are no checks and whose latest run failed, with how often they have.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    failed_calls: VecDeque<(u32, u32)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Failure {
    check: Check,
    reach: Reach,
    culprits: Culprits,
    /// How often it has failed since it last passed.
    times: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_guess: bool,
}

/// A command line whose result is still to come: from the host, or from the log that it writes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Job {
    /// A hash of the host's id for it, or of its log's name.
    id: u32,
    line: Line,
    /// `Edits::serial` as it began.
    serial: u32,
    /// It began in this turn, and nothing says that it has ended.
    is_running: bool,
    /// The host will say when it ends, so a pass of its first part can wait.
    is_hosts: bool,
    /// What was last made of it, so that a second look is no second failure.
    verdict: Option<CheckVerdict>,
}

impl Ledger {
    /// Reads a finished call, and fills in its findings.
    pub fn add_call(&mut self, tool: &mut Tool, place: &Place, patterns: &[String]) {
        let place = match &tool.shell {
            Some(shell) => &place.at_start(&shell.workdir, &shell.last_folder),
            None => place,
        };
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
    }

    /// Counts a call of the agent's own, after `add_call`. A subagent's stumbles are not its.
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

    /// Reads what a host says of a command in the background, and fills in its findings.
    pub fn add_news(&mut self, news: &mut JobNews) {
        let run = Run {
            outcome: news.outcome,
            exit_code: news.exit_code,
            output: &news.output,
            is_whole: false,
        };
        self.settle(news.job, &run, &mut news.findings);
    }

    pub fn begin_turn(&mut self) {
        self.turn = Turn { first_serial: self.edits.serial, ..Turn::default() };
        self.is_stashed = false;
        for job in &mut self.jobs {
            job.is_running = false;
        }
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

    /// Whether this turn has changed code.
    pub fn has_edited(&self) -> bool {
        self.edits.any_since(self.turn.first_serial)
    }

    /// The code that has changed since a check last passed on it.
    pub fn unchecked(&self) -> Vec<ChangedFile> {
        self.edits.unchecked()
    }

    /// It grows with every change to code, a subagent's too.
    pub fn edit_count(&self) -> u32 {
        self.edits.serial
    }

    pub fn is_failing(&self) -> bool {
        !self.failures.is_empty()
    }

    /// The latest check that is failing, or else a command that failed with no success since.
    pub fn failing_command(&self) -> Option<&str> {
        let check = self.failures.back().map(|failure| failure.check.command.as_str());
        check.or(self.failed_last.as_deref()).filter(|command| !command.is_empty())
    }

    /// A check that this turn began, and that is still running.
    pub fn running(&self) -> Option<&Check> {
        let running = self.jobs.iter().filter(|job| job.is_running);
        let mut candidates = running.flat_map(|job| &job.line.candidates);
        candidates.find(|candidate| candidate.is_known()).map(|candidate| &candidate.check)
    }

    pub fn failure_streak(&self) -> u32 {
        self.turn.failure_streak
    }

    pub fn failures_this_turn(&self) -> u32 {
        self.turn.failures
    }

    pub fn forget_text(&mut self) {
        self.edits.forget_text();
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

    fn add_action(&mut self, action: &Action, place: &Place, findings: &mut Findings) {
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
        let serial = self.edits.serial;
        for path in self.edits.add(action, place, findings) {
            // A scratch test that is gone fails no more.
            self.failures.retain(|failure| !failure.reach.was_only_about(&path, &failure.culprits));
        }
        self.is_stashed &= self.edits.serial == serial;
    }

    /// `serial` is that of the edits as the check began.
    fn add_check(&mut self, judged: Judged, serial: u32, findings: &mut Findings) {
        let Judged { check, reach, culprits, is_guess, .. } = judged;
        findings.checks.push(check.clone());
        if reach.is_scratch || self.is_stashed || !(check.passed() || check.failed()) {
            return;
        }
        for job in &mut self.jobs {
            let mut candidates = job.line.candidates.iter();
            job.is_running &= !candidates.all(|own| reach.covers(&own.reach, &Culprits::default()));
        }
        if check.passed() {
            self.failures.retain(|failure| {
                !failure.is_guess && !reach.covers(&failure.reach, &failure.culprits)
            });
            self.edits.vouch(&reach, serial);
            self.turn.has_pass = true;
            return;
        }
        let earlier = self.failures.iter().rfind(|failure| {
            failure.reach == reach || reach.covers(&failure.reach, &failure.culprits)
        });
        let times = earlier.map_or(0, |failure| failure.times) + 1;
        let same_run = earlier.filter(|failure| failure.reach == reach);
        findings.setback = Some(Setback {
            command: check.command.clone(),
            failed: check.failures(),
            failed_before: same_run.and_then(|failure| failure.check.failures()),
            times,
            was_hidden: true,
        });
        self.failures.retain(|failure| !reach.covers(&failure.reach, &Culprits::default()));
        push_bounded(
            &mut self.failures,
            Failure { check, reach, culprits, times, is_guess },
            MAX_FAILURES,
        );
    }

    /// Keeps the line, if its result may still come.
    fn await_result(&mut self, tool: &Tool, mut line: Line, findings: &Findings) {
        let verdict = CheckVerdict::of_all(&findings.checks);
        let log = line.candidates.iter().rev().find_map(|candidate| candidate.flow.log.as_deref());
        let is_open = matches!(verdict, Some(CheckVerdict::Running | CheckVerdict::Unknown));
        let id = match (tool.job, log) {
            (Some(id), _) if !line.candidates.is_empty() => id,
            (None, Some(log)) if is_open && log != "/dev/null" => hash(file_name(log)),
            _ if verdict == Some(CheckVerdict::Running) => tool.call,
            _ => return,
        };
        if tool.job.is_none() {
            for candidate in &mut line.candidates {
                candidate.flow.background = false;
                candidate.flow.shown = Shown::OneEnd;
            }
        }
        self.jobs.retain(|job| job.id != id);
        // A server that never ends must not push out a check.
        if self.jobs.len() == MAX_JOBS {
            let spare =
                self.jobs.iter().position(|job| !job.line.expects_check() || !job.is_running);
            self.jobs.remove(spare.unwrap_or(0));
        }
        self.jobs.push_back(Job {
            id,
            line: line.storable(),
            serial: self.edits.serial,
            is_running: verdict == Some(CheckVerdict::Running),
            is_hosts: tool.job.is_some(),
            verdict: None,
        });
    }

    /// A log that a check of this session is writing is no old log.
    fn read_logs(&mut self, tool: &Tool, findings: &mut Findings) {
        if self.jobs.is_empty() || tool.outcome != Outcome::Ok {
            return;
        }
        let run = Run {
            outcome: Outcome::Unknown,
            exit_code: None,
            output: &tool.output,
            is_whole: false,
        };
        for path in &tool.files_read {
            // Claude Code names a task's log after its id.
            self.settle(hash(file_name(path).trim_end_matches(".output")), &run, findings);
        }
    }

    fn settle(&mut self, id: u32, run: &Run, findings: &mut Findings) {
        let Some(index) = self.jobs.iter().position(|job| job.id == id) else { return };
        let Some(mut job) = self.jobs.remove(index) else { return };
        let has_ended = run.outcome != Outcome::Unknown;
        let mut judged = judge(&job.line, run);
        if !has_ended {
            judged.retain(|one| {
                one.check.failed() || (one.check.passed() && (one.is_closed || !job.is_hosts))
            });
        }
        let checks: Vec<_> = judged.iter().map(|one| one.check.clone()).collect();
        let verdict = CheckVerdict::of_all(&checks);
        let says_less = job.verdict.is_some() && verdict == Some(CheckVerdict::Unknown);
        if verdict.is_some() && verdict != job.verdict && !says_less {
            job.verdict = verdict;
            job.is_running = false;
            for one in judged {
                self.add_check(one, job.serial, findings);
            }
        }
        if !has_ended {
            self.jobs.insert(index, job);
        }
    }
}

/// The part of a failed call that can have failed it.
fn failed_part(tool: &Tool) -> String {
    let deciding = tool.actions.iter().filter(|action| action.flow.decides && !action.flow.is_fed);
    let texts: Vec<_> = deciding.map(|action| action.text.as_str()).collect();
    let commands = tool.actions.iter().filter(|action| action.kind != ActionKind::Frame).count();
    let is_short = commands == 1 && tool.label.len() <= SHORT_LINE_BYTES;
    if texts.is_empty() || is_short {
        tool.label.clone()
    } else {
        shell::label(&texts.join(" && "))
    }
}

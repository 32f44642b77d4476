//! Checks whose result comes later: from the host, or from a log.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Failure, Ledger};
use crate::engine::evidence::cover::Cover;
use crate::engine::evidence::line::{Candidate, Line};
use crate::engine::evidence::tree::FreshRun;
use crate::engine::evidence::verdict::{Judged, Run, judge};
use crate::model::action::Shown;
use crate::model::check::{Check, CheckVerdict};
use crate::model::tool::{Findings, JobNews, Outcome, Tool};
use crate::util::hash::hash;
use crate::util::text::file_name;

const MAX_JOBS: usize = 8;

/// A command line whose result is still to come: from the host, or from the log that it writes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    /// A hash of the host's id for it, or of its log's name.
    pub id: u32,
    pub line: Line,
    /// `Edits::serial` as it began.
    pub serial: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub began: Option<DateTime<Utc>>,
    /// The job began in this turn, and nothing says that it has ended.
    pub is_running: bool,
    /// The host will say when it ends, so a pass of its first part can wait.
    is_hosts: bool,
    /// What was last made of it, so that a second look is no second failure.
    verdict: Option<CheckVerdict>,
}

impl Ledger {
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

    /// A check that this turn began, and that is still running.
    pub fn running(&self) -> Option<&Check> {
        let running = self.jobs.iter().filter(|job| job.is_running);
        let mut candidates = running.flat_map(|job| &job.line.candidates);
        candidates.find(|candidate| candidate.is_known()).map(|candidate| &candidate.check)
    }

    /// Whether a check is running: from this turn, or from an earlier one whose end the host has
    /// not reported.
    pub fn awaits_check(&self) -> bool {
        let mut unreported = self.jobs.iter().filter(|job| job.is_hosts && job.verdict.is_none());
        self.running().is_some() || unreported.any(|job| job.line.expects_check())
    }

    /// A check that has been run again is no longer awaited.
    pub(super) fn end_jobs_like(&mut self, judged: &Judged) {
        let is_run_again =
            |own: &Candidate| judged.covers(&Failure::of_suspect(&own.reach)) == Cover::Yes;
        for job in &mut self.jobs {
            job.is_running &= !job.line.candidates.iter().all(is_run_again);
        }
    }

    /// Keeps the line, if its result may still come.
    pub(super) fn await_result(&mut self, tool: &Tool, mut line: Line, findings: &Findings) {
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
            began: tool.began,
            is_running: verdict == Some(CheckVerdict::Running),
            is_hosts: tool.job.is_some(),
            verdict: None,
        });
    }

    /// A log that a check of this session is writing is no old log.
    pub(super) fn read_logs(&mut self, tool: &Tool, findings: &mut Findings) {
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
                if let Some(mut fresh) = FreshRun::new(&one, None, one.check.scope.folder.clone()) {
                    fresh.began = job.began;
                    self.fresh_runs.push(fresh);
                }
                self.add_check(one, job.serial, findings);
            }
        }
        // The log may yet tell what the exit code did not.
        if !has_ended || job.verdict == Some(CheckVerdict::Unknown) {
            self.jobs.insert(index, job);
        }
    }
}

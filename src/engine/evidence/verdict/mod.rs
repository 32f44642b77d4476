//! Whether a check passed, and on what ground.
//!
//! An exit code that is the check's own decides, unless a summary with failures outweighs a 0.
//! Where the line hides it, `printed` decides. A run that never reached the code has neither passed
//! nor failed.

mod blame;
mod echoes;
mod general;
mod judged;
mod printed;

use blame::Blame;
pub use judged::Judged;

use super::line::{Candidate, Line};
use super::output::{Output, Report};
use crate::model::action::{Shown, Source};
use crate::model::check::CheckVerdict::{Failed, Passed, Running, Unknown};
use crate::model::check::{CheckKind, CheckVerdict, Ground};
use crate::model::runner::GENERAL;
use crate::model::tool::Outcome;

/// From `timeout`, and from a kill.
const CODES_OF_A_KILL: [i64; 3] = [124, 137, 143];
/// From a container's engine or a shell that could not start the program.
const CODES_OF_NO_START: [i64; 3] = [125, 126, 127];

type Ruling = (CheckVerdict, Ground);

/// How a command line ended.
pub struct Run<'a> {
    pub outcome: Outcome,
    pub exit_code: Option<i64>,
    pub output: &'a str,
    /// The output is all that the line printed, so what is not in it was not printed.
    pub is_whole: bool,
}

/// A line that has run, with its output read.
struct Trial<'a> {
    line: &'a Line,
    run: &'a Run<'a>,
    output: &'a Output,
    /// For each candidate, the reports that are its own.
    reports: Vec<Vec<&'a Report>>,
}

/// One candidate of a trial.
#[derive(Clone, Copy)]
struct Case<'a> {
    trial: &'a Trial<'a>,
    index: usize,
    candidate: &'a Candidate,
    reports: &'a [&'a Report],
}

pub fn judge(line: &Line, run: &Run) -> Vec<Judged> {
    if line.candidates.is_empty() {
        return Vec::new();
    }
    let output = Output::read(run.output, line.expected());
    if output.reports.is_empty() && !line.expects_check() {
        return Vec::new();
    }
    let trial = Trial::new(line, run, &output);
    let shown: Vec<_> = trial.cases().map(Case::shown).collect();
    let blame = Blame::of(&trial, &shown);
    let mut judged = Vec::new();
    for case in trial.cases() {
        let ruling = case.ruling(shown[case.index], blame.as_ref());
        if case.is_a_check(ruling) {
            judged.push(case.judged(ruling, blame.as_ref()));
        }
    }
    judged
}

impl<'a> Trial<'a> {
    fn new(line: &'a Line, run: &'a Run, output: &'a Output) -> Self {
        let mut trial =
            Self { line, run, output, reports: vec![Vec::new(); line.candidates.len()] };
        for report in &output.reports {
            if let Some(owner) = trial.owner_of(report) {
                trial.reports[owner].push(report);
            }
        }
        trial
    }

    fn cases(&self) -> impl Iterator<Item = Case<'_>> + Clone {
        self.line.candidates.iter().enumerate().map(|(index, candidate)| Case {
            trial: self,
            index,
            candidate,
            reports: &self.reports[index],
        })
    }

    /// The candidate that most likely printed this.
    fn owner_of(&self, report: &Report) -> Option<usize> {
        let mut best = None;
        for Case { index, candidate, reports, .. } in self.cases() {
            let is_own_tool = candidate.runner() == Some(report.runner);
            let is_own_kind = candidate.is_known() && candidate.check.kind == report.kind;
            let fits = if !candidate.is_known() {
                report.is_proven && !self.line.prints_a_file
            } else if candidate.may_run_any() {
                true
            } else if is_own_tool {
                // `go build` runs no tests, though it is the same tool as `go test`.
                is_own_kind || report.kind != CheckKind::Test || !report.is_proven
            } else {
                // Bare counts may be any runner's.
                is_own_kind && *report.runner == GENERAL
            };
            let is_free = !reports.iter().any(|own| own.runner == report.runner);
            // In `make build && ./unit`, a summary of tests is not the build's.
            let is_likely = candidate.is_known() != (report.kind == CheckKind::Test);
            let fit = (is_own_tool, is_own_kind, is_likely, is_free);
            let is_heard = fits && candidate.flow.shown != Shown::Nothing;
            if is_heard && best.is_none_or(|(best_fit, _)| fit > best_fit) {
                best = Some((fit, index));
            }
        }
        best.map(|(_, index)| index)
    }
}

impl Case<'_> {
    /// What is known of the check, apart from the exit code of a line that failed.
    fn shown(self) -> Option<Ruling> {
        let Trial { run, output, .. } = self.trial;
        let flow = &self.candidate.flow;
        if flow.background {
            return Some((Running, Ground::Running));
        }
        if run.outcome == Outcome::Interrupted {
            return Some((Unknown, Ground::Killed));
        }
        if !self.candidate.is_known() {
            // An unknown wrapper's exit code need not be that of the check inside it.
            return self.by_summary();
        }
        if flow.decides && run.outcome == Outcome::Ok {
            return Some(self.after_success(Ground::ExitCode));
        }
        match echoes::exit_code(&flow.echo, &output.text, run.is_whole && !output.is_cut()) {
            Some(0) => Some(self.after_success(Ground::EchoedCode)),
            Some(code) => Some(self.after_failure(Some(code), Ground::EchoedCode)),
            None => self.printed(),
        }
    }

    fn ruling(self, shown: Option<Ruling>, blame: Option<&Blame>) -> Ruling {
        let ruling = match blame.filter(|blame| blame.suspects[0] == self.index) {
            Some(blame) if blame.is_by_exit_code && self.candidate.is_known() => {
                Some(self.after_failure(self.trial.run.exit_code, blame.ground()))
            }
            // The program failed, though the check inside it passed.
            Some(blame) if blame.is_by_exit_code => shown.filter(|(verdict, _)| *verdict != Passed),
            Some(blame) => Some((Failed, blame.ground())),
            None => shown,
        };
        ruling.unwrap_or((Unknown, if self.was_killed() { Ground::Killed } else { Ground::Hidden }))
    }

    /// The check's own exit code was 0.
    fn after_success(self, ground: Ground) -> Ruling {
        if self.has_outweighing_failure() {
            return (Failed, Ground::Summary);
        }
        let is_guessed_test = self.candidate.source == Source::Guess && self.is_test();
        if self.candidate.manner.is_lenient || is_guessed_test {
            let printed = self.by_summary().or_else(|| self.by_words());
            return printed.unwrap_or((Unknown, Ground::Hidden));
        }
        if self.ran_nothing() || self.is_a_silent_test_task() {
            return (Unknown, Ground::NothingRan);
        }
        (Passed, ground)
    }

    /// The check's own exit code was not 0.
    fn after_failure(self, code: Option<i64>, ground: Ground) -> Ruling {
        let is_one_of = |codes: [i64; 3]| code.is_some_and(|code| codes.contains(&code));
        if self.shows_failed_code() {
            (Failed, ground)
        } else if is_one_of(CODES_OF_A_KILL) {
            (Unknown, Ground::Killed)
        } else if (is_one_of(CODES_OF_NO_START) && !self.shows_place_of_error()) || self.never_ran()
        {
            (Unknown, Ground::NeverRan)
        } else if self.ran_nothing() && !self.shows_fault() {
            (Unknown, Ground::NothingRan)
        } else if self.is_excused() {
            self.by_summary().unwrap_or((Unknown, Ground::Summary))
        } else if self.candidate.source == Source::Guess && !self.shows_fault() {
            (Unknown, Ground::Hidden)
        } else {
            (Failed, ground)
        }
    }

    /// A program that we do not know is a check only if its output bears that out.
    fn is_a_check(self, (verdict, _): Ruling) -> bool {
        let is_in_doubt = self.candidate.source == Source::Guess && verdict == Unknown;
        self.is_proven() || (self.candidate.is_known() && !is_in_doubt)
    }

    fn is_proven(self) -> bool {
        self.reports.iter().any(|report| report.is_proven)
    }

    fn is_test(self) -> bool {
        self.candidate.is_known() && self.candidate.check.kind == CheckKind::Test
    }

    fn was_killed(self) -> bool {
        self.trial.run.exit_code.is_some_and(|code| CODES_OF_A_KILL.contains(&code))
    }
}

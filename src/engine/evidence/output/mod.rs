//! Reads a command's output: by the signs of the runners that may have printed it, and by the
//! words that any tool may use.

mod cues;
mod report;
mod signs;
mod tally;

use std::cell::OnceCell;

pub use cues::Cue;
pub use report::Report;
use signs::{Sighting, sightings};
pub use tally::Tally;

use crate::model::runner::{GENERAL, RUNNERS, Runner, Says};
use crate::util::text::GAP;

/// A tool that cannot start says so in few lines.
const MAX_LINES_OF_A_REFUSAL: usize = 10;

#[derive(Debug, Default)]
pub struct Output {
    /// Without its colours.
    pub text: String,
    pub reports: Vec<Report>,
    /// What signs say that belong to no one run.
    pub never_ran: bool,
    pub nothing_ran: bool,
    pub is_below_floor: bool,
    /// The lines that signs have read, each by its position.
    signed: Vec<(usize, Cue)>,
    /// The lines that the command's own `echo`s print.
    echoed: Vec<String>,
    has_several_runs: bool,
    cues: OnceCell<Vec<(usize, Cue)>>,
    counts_warnings: OnceCell<bool>,
}

/// What a command line's words say that its output may hold.
#[derive(Default)]
pub struct Expected {
    /// The tools that it calls by name.
    pub runners: Vec<&'static Runner>,
    /// The line also runs a task, a script or a program that we do not know.
    pub any_runner: bool,
    pub has_check: bool,
    /// The line may run tests more than once, as before and after a fix.
    pub has_several_runs: bool,
    pub echoed: Vec<String>,
}

/// Whether the output says anywhere that something failed.
pub fn reports_failure(output: &str) -> bool {
    let output = Output::read(output, Expected { any_runner: true, ..Expected::default() });
    let is_fault = |cue| match cue {
        Cue::Counts(tally) => tally.failures() > 0,
        _ => matches!(cue, Cue::TaskFailed | Cue::Failed | Cue::Error(_) | Cue::Exception),
    };
    output.reports.iter().any(Report::failed) || output.cues().iter().any(|(_, cue)| is_fault(*cue))
}

/// Git reports a commit with a line such as `[main 1a2b3c4] Subject`, and then counts its files.
pub fn shows_commit(output: &str) -> bool {
    let headings = output.lines().filter_map(|line| line.strip_prefix('[')?.split_once("] "));
    let mut hashes = headings.filter_map(|(branch_and_hash, _)| branch_and_hash.rsplit(' ').next());
    hashes.any(|hash| hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl Output {
    /// Each pattern costs time to compile, so a runner that the line does not name is read only
    /// once one of its proofs has been seen.
    pub fn read(output: &str, expected: Expected) -> Self {
        let text = anstream::adapter::strip_str(output).to_string();
        let Expected { echoed, has_several_runs, .. } = expected;
        let mut read = Self { echoed, has_several_runs, ..Self::default() };
        let others: &[Runner] = if expected.any_runner { &RUNNERS } else { &[] };
        let others = others.iter().filter(|runner| !expected.runners.contains(runner));
        let proven = others.filter(|runner| signs::is_proven(runner, &text));
        for runner in expected.runners.iter().copied().chain(proven) {
            read.add(runner, &sightings(runner, &text, false), &text);
        }
        let mut general = sightings(&GENERAL, &text, !expected.has_check);
        general.retain(|one| read.signed.iter().all(|(position, _)| *position != one.position));
        read.add(&GENERAL, &general, &text);
        read.reports.sort_by_key(|report| report.end);
        for report in read.reports.iter_mut().filter(|report| report.failed()) {
            report.failing_tests.extend(signs::names(report.runner, &text));
        }
        Self { text, ..read }
    }

    /// Each line that is not blank, by its position.
    pub fn cues(&self) -> &[(usize, Cue)] {
        self.cues.get_or_init(|| {
            let cue_of = |position, whole, line| {
                let signed = self.signed.iter().find(|(own, _)| *own == position);
                match signed {
                    Some((_, cue)) => *cue,
                    None if self.echoed.iter().any(|echoed| echoed == line) => Cue::Frame,
                    None => of_line(whole, line),
                }
            };
            self.lines().map(|(at, whole, line)| (at, cue_of(at, whole, line))).collect()
        })
    }

    /// Whether a summary counts warnings, so that a finding may be no more than one.
    pub fn counts_warnings(&self) -> bool {
        *self.counts_warnings.get_or_init(|| self.cues().iter().any(|(_, cue)| *cue == Cue::Warned))
    }

    pub fn is_cut(&self) -> bool {
        self.text.contains(GAP)
    }

    /// The files that its faults name, once for each fault.
    pub fn files_named(&self) -> Vec<String> {
        let named =
            |line| cues::file_in(line).or_else(|| cues::file_in(signs::without_prefix(line)?));
        self.lines().filter_map(|(_, _, line)| named(line)).map(String::from).collect()
    }

    /// Whether all that was printed is a tool's complaint of something that is not there.
    pub fn is_a_refusal(&self) -> bool {
        let own = self.cues().iter().map(|(_, cue)| *cue).filter(|cue| cue.is_own_output());
        let is_about_code = |cue| matches!(cue, Cue::Counts(_) | Cue::Error(true) | Cue::Finding);
        if own.clone().count() > MAX_LINES_OF_A_REFUSAL || own.clone().any(is_about_code) {
            return false;
        }
        // After some other fault, what is missing may be the code's own doing.
        let mut lines = self.lines().zip(self.cues());
        let first = lines.find(|((_, _, line), (_, cue))| {
            matches!(cue, Cue::Failed | Cue::Exception | Cue::Error(_))
                || cues::tells_of_absence(line)
        });
        first.is_some_and(|((_, _, line), _)| cues::tells_of_absence(line))
    }

    /// Each line that is not blank: its position, its text, and that text without its margin.
    fn lines(&self) -> impl Iterator<Item = (usize, &str, &str)> {
        let mut next = 0;
        let lines = self.text.split(['\n', '\r']).map(move |whole| {
            let position = next;
            next += whole.len() + 1;
            (position, whole, signs::trimmed(whole))
        });
        lines.filter(|(_, _, line)| !line.is_empty() && *line != GAP.trim())
    }

    fn add(&mut self, runner: &'static Runner, sightings: &[Sighting], text: &str) {
        let mut reports: Vec<Report> = Vec::new();
        for sighting in without_echo(sightings) {
            let Sighting { position, sign, .. } = sighting;
            let cue = self.note(runner, sign.says);
            self.signed.push((*position, cue.unwrap_or(Cue::Signed)));
            if cue.is_some() {
                continue;
            }
            let kind = sign.kind.unwrap_or(runner.kind);
            let begins_run = sign.is_proof || sign.says == Says::Culprit;
            let latest = reports.iter().rposition(|report| report.kind == kind);
            let has_ended = |report: &Report| {
                (report.is_closed && begins_run)
                    || (self.has_several_runs && report.is_followed_by(sighting))
            };
            let open = latest.filter(|at| !has_ended(&reports[*at]));
            let at = open.unwrap_or_else(|| {
                reports.push(Report::new(runner, kind));
                reports.len() - 1
            });
            let is_last_line = || {
                let mut later = text[*position..].lines().skip(1);
                !later.any(|line| Cue::of(line, line.trim()).is_own_output())
            };
            reports[at].add(sighting, sign.says == Says::PassIfLast && is_last_line());
        }
        self.reports.extend(reports);
    }

    /// Takes in a sign that belongs to no one run, and returns how its line is to be read.
    fn note(&mut self, runner: &Runner, says: Says) -> Option<Cue> {
        self.never_ran |= says == Says::NeverRan;
        match says {
            Says::Banner => Some(Cue::Frame),
            Says::TaskFailed => Some(Cue::TaskFailed),
            Says::TaskPassed => Some(Cue::TaskPassed),
            Says::BelowFloor => {
                self.is_below_floor = true;
                Some(Cue::Signed)
            }
            Says::NothingRan | Says::NeverRan if *runner == GENERAL => {
                self.nothing_ran |= says == Says::NothingRan;
                Some(Cue::Signed)
            }
            _ => None,
        }
    }
}

/// A prefix may be a tag such as `[ERROR]`, which says more than the rest.
fn of_line(whole: &str, line: &str) -> Cue {
    let Some(rest) = signs::without_prefix(line) else { return Cue::of(whole, line) };
    match (Cue::of(whole, line), Cue::of(rest, rest)) {
        (cue @ (Cue::Error(true) | Cue::Finding), _) | (cue, Cue::Other) | (_, cue) => cue,
    }
}

/// Some hosts report a failed call's output twice. Then its second half repeats its first.
fn without_echo<'a, 'b>(sightings: &'a [Sighting<'b>]) -> &'a [Sighting<'b>] {
    let (first, second) = sightings.split_at(sightings.len() / 2);
    let is_repeated = first.iter().map(|one| one.line).eq(second.iter().map(|one| one.line));
    let has_failure = first.iter().any(|one| Tally::of(one.line).failures() > 0);
    if is_repeated && has_failure { second } else { sightings }
}

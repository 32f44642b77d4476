//! Whether a check passed.
//!
//! An exit code that is the check's own decides. Where the line hides it, only positive evidence
//! makes a pass: a summary, an `echo` of the code, a later command that `&&` let run, or silence
//! from a tool that speaks only of faults. A check that never started, or found no test to run,
//! has neither passed nor failed.

use super::line::{Candidate, Line};
use super::output::{Output, Report};
use super::reach::{Culprits, Reach};
use super::tally::Tally;
use crate::model::action::{Echo, Shown};
use crate::model::check::CheckVerdict::{Failed, Passed, Running, Unknown};
use crate::model::check::{Check, CheckKind, CheckVerdict, Counts};
use crate::model::tool::Outcome;
use crate::util::hash::hash;
use crate::util::text::{GAP, lists};

/// From `timeout`, from a shell that could not start the program, and from a kill.
const CODES_OF_NO_VERDICT: [i64; 5] = [124, 126, 127, 137, 143];

const FRAMING_STARTS: [&str; 7] =
    ["> ", "Shell cwd was reset", "npm warn", "npm WARN", "real\t", "user\t", "sys\t"];

const LENIENT_FLAGS: [&str; 3] = [" --fail-level", " --fail-under", " --exit-zero"];

/// How a command line ended.
pub struct Run<'a> {
    pub outcome: Outcome,
    pub exit_code: Option<i64>,
    pub output: &'a str,
    /// The output is all that the line printed, so what is not in it was not printed.
    pub is_whole: bool,
}

/// A check, with what the ledger needs to know of it.
#[derive(Default)]
pub struct Judged {
    /// The check's index among the line's actions.
    pub at: usize,
    pub check: Check,
    pub reach: Reach,
    pub culprits: Culprits,
    /// Some check of the line failed, and this is only the likeliest.
    pub is_guess: bool,
    /// The runner printed the line that ends a run.
    pub is_closed: bool,
    /// The check's counts are those of the whole run, and not of the part that a pipe let through.
    pub has_all_counts: bool,
    /// Nothing but the project's word makes it a check.
    pub is_projects: bool,
}

/// One candidate, and the part of the output that is its own.
struct Case<'a> {
    candidate: &'a Candidate,
    reports: Vec<&'a Report>,
    verdict: CheckVerdict,
    is_guess: bool,
    /// Whether its own exit code was zero, if that is known.
    succeeded: Option<bool>,
}

pub fn judge(line: &Line, run: &Run) -> Vec<Judged> {
    if line.candidates.is_empty() {
        return Vec::new();
    }
    let output = Output::read(run.output, &line.expected());
    let mut cases: Vec<_> =
        line.candidates.iter().map(|candidate| Case::new(candidate, run, &output)).collect();
    for report in &output.reports {
        if let Some(owner) = owner_of(report, &cases, line) {
            cases[owner].reports.push(report);
        }
    }
    if run.outcome != Outcome::Interrupted {
        for case in &mut cases {
            case.verdict = case.by_own_evidence(line, run, &output);
        }
        blame_for_errors(&mut cases, &output);
        pass_those_that_let_others_run(&mut cases);
        if run.outcome == Outcome::Failed {
            blame_for_exit_code(&mut cases, line, run, &output);
        }
    }
    cases.retain(|case| case.candidate.is_known() || case.is_proven());
    cases.iter().map(|case| case.judged(&output)).collect()
}

/// The candidate that most likely printed this.
fn owner_of(report: &Report, cases: &[Case], line: &Line) -> Option<usize> {
    let mut best = None;
    for (index, case) in cases.iter().enumerate() {
        let candidate = case.candidate;
        let is_own_tool = candidate.runner.as_deref() == Some(report.runner);
        // Bare counts may be any runner's.
        let is_foreign = candidate.runner.is_some() && !is_own_tool && report.runner != "counts";
        let needs_proof = !candidate.is_known() && (!report.is_proven || line.prints_a_file);
        if is_foreign || needs_proof || candidate.flow.shown == Shown::Nothing {
            continue;
        }
        let is_own_kind = candidate.is_known() && candidate.check.kind == report.kind;
        // `go build` runs no tests, though it is the same tool as `go test`.
        let is_of_tests = report.kind == CheckKind::Test && report.is_proven;
        if candidate.runner.is_some() && !is_own_kind && (!is_own_tool || is_of_tests) {
            continue;
        }
        let is_free = !case.reports.iter().any(|own| own.runner == report.runner);
        let fit = (is_own_tool, is_own_kind, candidate.is_known(), is_free);
        if best.is_none_or(|(best_fit, _)| fit > best_fit) {
            best = Some((fit, index));
        }
    }
    best.map(|(_, index)| index)
}

impl<'a> Case<'a> {
    fn new(candidate: &'a Candidate, run: &Run, output: &Output) -> Self {
        let succeeded = if candidate.flow.decides && run.outcome == Outcome::Ok {
            Some(true)
        } else {
            echoed_success(&candidate.flow.echo, &output.text, run.is_whole)
        };
        Self { candidate, reports: Vec::new(), verdict: Unknown, is_guess: false, succeeded }
    }

    fn by_own_evidence(&self, line: &Line, run: &Run, output: &Output) -> CheckVerdict {
        if self.candidate.flow.background {
            return Running;
        }
        if !self.candidate.is_known() {
            // An unknown wrapper's exit code need not be that of the check inside it.
            return self.by_reports();
        }
        match self.succeeded {
            Some(true) if self.ran_nothing(output) => Unknown,
            Some(true) => Passed,
            Some(false) if self.did_not_run(output) => Unknown,
            Some(false) => Failed,
            None if self.did_not_run(output) && self.by_reports() != Passed => Unknown,
            None => match self.by_reports() {
                Unknown if run.is_whole && self.passed_in_silence(line, run, output) => Passed,
                Failed if self.tolerates_faults() => Unknown,
                verdict => verdict,
            },
        }
    }

    fn by_reports(&self) -> CheckVerdict {
        // A hint may be chance, so it yields to a proof.
        let relevant_reports =
            self.reports.iter().filter(|report| report.is_proven || !self.is_proven());
        let relevant_reports: Vec<_> = relevant_reports.collect();
        if relevant_reports.iter().any(|report| report.failed) || self.own_tool_failed() {
            Failed
        } else if relevant_reports.iter().any(|report| self.shows_pass(report)) {
            Passed
        } else {
            Unknown
        }
    }

    fn own_tool_failed(&self) -> bool {
        self.candidate.runner.is_some() && self.reports.iter().any(|report| report.failed)
    }

    fn shows_pass(&self, report: &Report) -> bool {
        if report.kind != CheckKind::Test {
            // That the tests compiled does not say that they passed.
            let is_test = self.candidate.is_known() && self.candidate.check.kind == CheckKind::Test;
            return report.passed && (!is_test || report.runner == "hooks");
        }
        // `cargo test | tail` often shows only the doc tests, of which there may be none. Cargo
        // gets that far only if all before them passed.
        let is_end_of_cargo = report.runner == "cargo"
            && self.reports.len() == 1
            && !report.is_closed
            && self.candidate.flow.shown == Shown::OneEnd
            && self.candidate.check.scope.filter.is_none();
        let ran_none = report.tally.is_empty_run() || (report.nothing_ran && report.runner != "go");
        // Go reports on each package, so a line that says `ok` may be one of many.
        let may_be_picked = report.runner == "go"
            && self.candidate.flow.hides_failures
            && self.candidate.check.scope.filter.is_none();
        report.passed && !may_be_picked && (!ran_none || is_end_of_cargo)
    }

    fn ran_nothing(&self, output: &Output) -> bool {
        let mut tests = self.reports.iter().filter(|report| report.kind == CheckKind::Test);
        let says_so = output.general.nothing_ran
            || tests.any(|report| report.nothing_ran || report.tally.is_empty_run());
        says_so && self.candidate.check.kind == CheckKind::Test && self.by_reports() != Passed
    }

    /// Whether the check never started, or found no test. A suite that did not load has failed
    /// instead.
    fn did_not_run(&self, output: &Output) -> bool {
        // Gradle fails its test task when a filter matches nothing.
        let is_broken = self.reports.iter().any(|report| {
            report.tally.failed > 0
                || (report.is_proven && report.failed && report.runner != "gradle")
        });
        !is_broken && (output.never_ran || (self.ran_nothing(output) && !output.general.failed))
    }

    /// Compilers and linters print their faults, so one that printed nothing found none.
    fn passed_in_silence(&self, line: &Line, run: &Run, output: &Output) -> bool {
        let Candidate { check, flow, runner, .. } = self.candidate;
        let is_quiet_maven = runner.as_deref() == Some("mvn") && check.command.contains(" -q");
        let is_script = runner.is_none() && check.command.contains(['/', '\\']);
        let tells_faults = is_quiet_maven || (check.kind != CheckKind::Test && !is_script);
        if !tells_faults
            || flow.may_not_run
            || flow.shown > Shown::OneEnd
            || run.outcome != Outcome::Ok
        {
            return false;
        }
        if output.text.lines().all(|text| is_framing(text.trim(), line)) {
            return true;
        }
        // The text is another command's, and no fault is among it.
        let is_faultless = !output.general.failed
            && !output.task_failed
            && !output.text.contains(GAP)
            && output.reports.iter().all(|report| !report.failed);
        let others_spoke = output.reports.iter().filter(|report| report.is_proven).count()
            > self.reports.iter().filter(|report| report.is_proven).count();
        let output_is_from_other_commands = line.other_commands_print
            && runner.as_deref().is_some_and(|tool| lists("tsc go", tool));
        runner.is_some() && is_faultless && (others_spoke || output_is_from_other_commands)
    }

    /// A linter that was told to let some faults pass may print them and still succeed.
    fn tolerates_faults(&self) -> bool {
        LENIENT_FLAGS.iter().any(|flag| self.candidate.check.command.contains(flag))
    }

    fn is_proven(&self) -> bool {
        self.reports.iter().any(|report| report.is_proven)
    }

    fn output_is_visible(&self) -> bool {
        let Candidate { flow, .. } = self.candidate;
        self.candidate.is_known() && flow.shown != Shown::Nothing && !flow.background
    }

    fn judged(&self, output: &Output) -> Judged {
        let Candidate { at, check, reach, runner, .. } = self.candidate;
        let mut relevant_reports: Vec<&Report> = self.reports.clone();
        relevant_reports.retain(|report| report.is_proven || runner.is_some());
        if self.verdict == Failed && relevant_reports.iter().any(|report| report.failed) {
            relevant_reports.retain(|report| report.failed || report.kind == CheckKind::Test);
        }
        let kind = if runner.is_some() { check.kind } else { self.kind_by_output() };
        let mut all = Report { kind, ..Report::default() };
        let mut tally = Tally::default();
        let mut reach = reach.clone();
        reach.kind = kind;
        for report in relevant_reports {
            all.merge(report);
            if (report.kind == CheckKind::Test) == (kind == CheckKind::Test) {
                tally.add(report.tally);
            }
            if runner.is_none() && !["counts", "hooks"].contains(&report.runner) {
                reach.runners.push(hash(report.runner));
            }
        }
        reach.runners.dedup();
        all.tally = tally;
        if all.failing_files.is_empty() && kind == CheckKind::Build {
            all.failing_files.clone_from(&output.general.failing_files);
        }
        let mut counts = tally.counts();
        if kind != CheckKind::Test {
            let problems = Counts { failed: tally.failed, ..Counts::default() };
            counts = if tally.failed > 0 { Some(problems) } else { None };
        }
        let is_uncut = self.candidate.flow.shown == Shown::All && !output.text.contains(GAP);
        // Go and Cargo print counts for each package, and a task may run several runners.
        let has_one_summary = runner
            .as_deref()
            .is_some_and(|runner| all.is_closed || !["go", "cargo"].contains(&runner));
        Judged {
            at: *at,
            check: Check { kind, verdict: self.verdict, counts, ..self.candidate.storable_check() },
            culprits: Culprits::of(&all, &check.scope.folder),
            reach,
            is_guess: self.is_guess,
            is_closed: all.is_closed,
            is_projects: self.candidate.is_projects && !self.is_proven(),
            has_all_counts: self.verdict != Unknown && (is_uncut || has_one_summary),
        }
    }

    /// A task that ran tests is a test, whatever its name.
    fn kind_by_output(&self) -> CheckKind {
        let proven = self.reports.iter().filter(|report| report.is_proven);
        let kinds: Vec<_> = proven.map(|report| report.kind).collect();
        if kinds.contains(&CheckKind::Test) {
            CheckKind::Test
        } else if self.candidate.is_known() {
            self.candidate.check.kind
        } else {
            kinds.first().copied().unwrap_or_default()
        }
    }
}

/// What a later `echo` printed about a command's exit code.
fn echoed_success(echo: &Echo, output: &str, is_whole: bool) -> Option<bool> {
    let lines = output.lines().map(str::trim);
    if let Some(before) = &echo.before_code {
        let codes: Vec<_> = lines.filter_map(|line| code_after(before, line)).collect();
        if echo.may_repeat && !before.is_empty() && !codes.is_empty() {
            return Some(codes.iter().all(|code| *code == 0));
        }
        // A bare number may be the command's own, so the last one is taken.
        let is_bare = before.is_empty() && echo.earlier_codes == 0;
        let code = if is_bare { codes.last() } else { codes.get(echo.earlier_codes) };
        return code.map(|code| *code == 0);
    }
    let printed: Vec<_> = lines.collect();
    if echo.on_failure.as_deref().is_some_and(|mark| printed.contains(&mark)) {
        return Some(false);
    }
    let succeeded = match echo.on_success.as_deref() {
        Some(mark) => printed.contains(&mark),
        None => echo.on_failure.is_some() && is_whole && !output.contains(GAP),
    };
    if succeeded { Some(true) } else { None }
}

fn code_after(before: &str, line: &str) -> Option<u8> {
    if before.is_empty() {
        return line.parse().ok();
    }
    let (_, rest) = line.rsplit_once(before)?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// A line that no check printed: an `echo`, a task runner naming its command, or a host's filler.
fn is_framing(text: &str, line: &Line) -> bool {
    let after_tag = text.split_once("] ").map_or(text, |(_, rest)| rest);
    text.is_empty()
        || after_tag.starts_with("$ ")
        || FRAMING_STARTS.iter().any(|start| text.starts_with(start))
        || (text.starts_with('(') && text.ends_with("no output)"))
        || line.echoed.iter().any(|echoed| echoed == text)
}

/// Gives the signs that name no tool to the check that most likely printed them.
fn blame_for_errors(cases: &mut [Case], output: &Output) {
    if output.never_ran || cases.iter().any(|case| case.verdict == Failed) {
        return;
    }
    let is_alone = cases.len() == 1;
    let mut open: Vec<_> = cases.iter_mut().filter(|case| case.output_is_visible()).collect();
    open.retain(|case| {
        !case.did_not_run(output) && case.succeeded.is_none() && !case.tolerates_faults()
    });
    if output.task_failed {
        // A task goes on after one of its tools has passed, and may fail in the next.
        open.retain(|case| case.candidate.runner.is_none());
        open.sort_by_key(|case| case.verdict != Unknown);
    } else {
        open.retain(|case| case.verdict == Unknown);
    }
    let is_guess = open.len() > 1 || !is_alone;
    let Some(likeliest) = open.first_mut() else { return };
    if output.task_failed || output.general.failed {
        likeliest.verdict = Failed;
        likeliest.is_guess = is_guess;
    } else if output.general.passed && likeliest.candidate.runner.is_none() {
        likeliest.verdict = Passed;
    }
}

/// In `lint && test`, a summary of the tests shows that the lint passed.
fn pass_those_that_let_others_run(cases: &mut [Case]) {
    let ran = cases.iter().filter(|case| case.is_proven()).map(|case| case.candidate.at);
    let ran: Vec<_> = ran.collect();
    for case in cases.iter_mut().filter(|case| case.verdict == Unknown && case.reports.is_empty()) {
        let Candidate { at, flow, .. } = case.candidate;
        if ran.iter().any(|later| later > at && *later <= at + flow.guards) {
            case.verdict = Passed;
        }
    }
}

/// If only checks can have set the line's non-zero exit code, blames one that has not passed.
fn blame_for_exit_code(cases: &mut [Case], line: &Line, run: &Run, output: &Output) {
    let mut suspects: Vec<_> =
        cases.iter_mut().filter(|case| case.candidate.flow.decides).collect();
    if suspects.iter().any(|case| case.verdict == Failed) {
        return;
    }
    // With no other suspect, the exit code outweighs a summary: coverage may have fallen short.
    if suspects.len() > 1 || line.has_other_suspects {
        suspects.retain(|case| case.verdict != Passed);
    }
    let is_certain =
        !line.has_other_suspects && suspects.iter().all(|case| case.candidate.is_known());
    let is_guess = suspects.len() > 1;
    let Some(first) = suspects.first_mut() else { return };
    let was_cut_off = run.exit_code.is_some_and(|code| CODES_OF_NO_VERDICT.contains(&code));
    if first.candidate.is_push {
        // A push fails for reasons of its own after its hook has passed.
    } else if is_certain && !was_cut_off && !first.did_not_run(output) {
        first.verdict = Failed;
        first.is_guess = is_guess;
    } else if first.verdict == Passed {
        first.verdict = Unknown;
    }
}

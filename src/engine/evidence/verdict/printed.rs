//! What the output says of a check whose exit code is hidden. Only positive evidence makes a pass.

use super::{Case, Ruling};
use crate::engine::evidence::output::{Cue, Report, shows_commit};
use crate::model::action::{ActionKind, Breadth, Shown, Source};
use crate::model::check::CheckVerdict::{Failed, Passed, Unknown};
use crate::model::check::{CheckKind, Ground};
use crate::model::runner::Trait;
use crate::model::tool::Outcome;

impl Case<'_> {
    /// The first ground that applies. An error that names no tool is left to `blame`.
    pub(super) fn printed(self) -> Option<Ruling> {
        if self.has_rival_summaries() {
            return Some((Unknown, Ground::Hidden));
        }
        self.by_summary()
            .or_else(|| self.by_later_command())
            .or_else(|| self.by_absence())
            .or_else(|| self.by_counted_faults())
            .or_else(|| self.by_silence())
            .or_else(|| self.by_words())
    }

    /// A tool that prints one summary has two that disagree, so a script on the line ran it too.
    fn has_rival_summaries(self) -> bool {
        let candidate = self.candidate;
        let own = self.reports.iter().filter(|report| candidate.runner() == Some(report.runner));
        let summaries = own.filter(|report| report.kind == CheckKind::Test && report.passed);
        self.trial.line.other_commands_print
            && !candidate.may_run_any()
            && !candidate.is_repeated
            && !candidate.has(Trait::SummaryPerPackage)
            && !candidate.has(Trait::PassesPerPackage)
            && summaries.clone().any(|report| report.failed())
            && summaries.clone().any(|report| !report.failed())
    }

    pub(super) fn by_summary(self) -> Option<Ruling> {
        let failed = self.relevant_reports().any(Report::failed) || self.has_failing_counts();
        let verdict = if failed && self.candidate.manner.tolerates {
            Unknown
        } else if failed || self.misses_floor() {
            Failed
        } else if self.reports.iter().any(|report| report.is_excused()) {
            return Some((
                Unknown,
                if self.never_ran() { Ground::NeverRan } else { Ground::Summary },
            ));
        } else if self.relevant_reports().any(|report| self.shows_pass(report))
            || self.has_passing_counts()
        {
            Passed
        } else {
            return None;
        };
        Some((verdict, Ground::Summary))
    }

    /// In `lint && test`, a summary of the tests shows that the lint passed. So does a commit.
    fn by_later_command(self) -> Option<Ruling> {
        let own = self.candidate;
        let is_guarded =
            |later: &Case| (own.at + 1..=own.at + own.flow.guards).contains(&later.candidate.at);
        let has_run = |later: Case| {
            later.is_proven()
                || (later.candidate.action == ActionKind::Commit
                    && shows_commit(&self.trial.output.text))
        };
        let ran = self.trial.cases().filter(is_guarded).any(has_run);
        ran.then(|| self.after_success(Ground::LaterCommand))
    }

    fn by_absence(self) -> Option<Ruling> {
        if self.never_ran() && !self.ends_well() {
            Some((Unknown, Ground::NeverRan))
        } else if self.ran_nothing() && !self.shows_fault() {
            Some((Unknown, Ground::NothingRan))
        } else {
            None
        }
    }

    /// As after `| grep -c error`. One such line may be a summary that counts none.
    fn by_counted_faults(self) -> Option<Ruling> {
        let flow = &self.candidate.flow;
        let counts_faults = flow.is_counted
            && !flow.hides_errors
            && self.candidate.has(Trait::LocatesFaults)
            && self.trial.cases().count() == 1
            && !self.trial.line.other_commands_print;
        let count = self.trial.output.text.trim().parse::<u32>().ok()?;
        (counts_faults && count > 1).then_some((Failed, Ground::Words))
    }

    fn by_silence(self) -> Option<Ruling> {
        let run = self.trial.run;
        let has_run_to_its_end = run.is_whole
            && !self.candidate.flow.may_not_run
            && !self.candidate.manner.is_lenient
            && run.outcome != Outcome::Unknown
            && !self.was_killed();
        if !has_run_to_its_end || !self.is_heard() {
            None
        } else if self.would_have_told_its_faults() {
            Some((Passed, Ground::Silence))
        } else if self.would_have_announced_failure() {
            Some(self.after_success(Ground::Silence))
        } else {
            None
        }
    }

    /// Compilers and linters print their faults, so one that printed nothing found none.
    fn would_have_told_its_faults(self) -> bool {
        let (candidate, output) = (self.candidate, self.trial.output);
        let tells_faults = candidate.manner.tells_only_faults
            || (!self.is_test() && candidate.source == Source::Listed);
        // After `a | grep error && b`, a failed line may be that of `grep`, which found nothing.
        let has_run = self.trial.run.outcome == Outcome::Ok
            || (self.index == 0 && candidate.flow.shown == Shown::Picked);
        if !tells_faults || candidate.flow.hides_errors || !has_run {
            return false;
        }
        if self.is_silent() {
            return true;
        }
        // The text is another command's, and no fault is among it.
        let others_spoke =
            self.trial.cases().any(|other| other.index != self.index && other.is_proven());
        let is_drowned_out =
            self.trial.line.other_commands_print && candidate.has(Trait::LocatesFaults);
        (others_spoke || is_drowned_out)
            && !candidate.flow.is_counted
            && !output.is_cut()
            && !output.reports.iter().any(Report::failed)
            && !self.shows_fault()
    }

    /// Some task runners always say so when a task fails.
    fn would_have_announced_failure(self) -> bool {
        let candidate = self.candidate;
        let is_equipped = candidate.runner().is_some_and(|runner| !runner.signs.is_empty());
        candidate.has(Trait::TellsFailure)
            && is_equipped
            && !candidate.manner.hides_failure
            && !candidate.flow.may_be_cut_off
            && candidate.flow.shown <= Shown::OneEnd
            && self.trial.run.outcome == Outcome::Ok
            && self.end_is_visible()
            && self.is_last()
            && !self.cues().any(|cue| matches!(cue, Cue::TaskFailed | Cue::Failed))
            && !self.trial.output.never_ran
    }

    /// A hint may be chance, so it yields to a proof, unless it is that of the check's own tool.
    pub(super) fn relevant_reports(&self) -> impl Iterator<Item = &Report> {
        let (own, has_proof) = (self.candidate.runner(), self.is_proven());
        let reports = self.reports.iter().copied();
        reports.filter(move |report| report.is_proven || !has_proof || own == Some(report.runner))
    }

    fn shows_pass(self, report: &Report) -> bool {
        let Case { candidate, reports, .. } = self;
        if report.kind != CheckKind::Test {
            // That the tests compiled does not say that they passed.
            let may_be_tests = report.runner.has(Trait::RunsOthers);
            return (report.passed || report.is_guarded()) && (!self.is_test() || may_be_tests);
        }
        let is_filtered = candidate.check.scope.filter.is_some();
        // The end of the output may show only the last package, which may have no tests.
        let follows_passes = report.runner.has(Trait::StopsAtFirstFailure)
            && reports.len() == 1
            && !report.is_closed
            && candidate.flow.shown == Shown::OneEnd
            && !is_filtered;
        let is_per_package = report.runner.has(Trait::PassesPerPackage);
        let ran_none = report.tally.is_empty_run() || (report.nothing_ran && !is_per_package);
        let may_be_one_of_many = !is_filtered
            && ((is_per_package && candidate.flow.hides_failures)
                || (report.runner.has(Trait::SummaryPerPackage) && self.is_cut_by_head()));
        report.passed && !may_be_one_of_many && (!ran_none || follows_passes)
    }

    /// A summary outweighs exit code 0 if that code may have been masked, or ends a run of tests.
    pub(super) fn has_outweighing_failure(self) -> bool {
        let counts_failures = |report: &&Report| {
            report.is_proven && (report.kind == CheckKind::Test || report.tally.sure_failures() > 0)
        };
        let mut summaries = self.reports.iter().copied().filter(counts_failures);
        if self.candidate.may_run_any() {
            summaries.any(Report::failed) || self.ends_with_failure()
        } else {
            self.is_test() && summaries.next_back().is_some_and(|last| last.tally.failures() > 0)
        }
    }

    /// Whether a summary, and not only an error, says that the code is at fault.
    pub(super) fn shows_failed_code(self) -> bool {
        let is_sure = |report: &&Report| report.is_proven || report.tally.failures() > 0;
        self.reports.iter().copied().filter(is_sure).any(Report::failed)
            || self.has_failing_counts()
    }

    pub(super) fn never_ran(self) -> bool {
        let output = self.trial.output;
        let has_summary = self.reports.iter().any(|report| report.passed && !report.is_excused());
        !has_summary && (output.never_ran || (!self.is_proven() && output.is_a_refusal()))
    }

    pub(super) fn ran_nothing(self) -> bool {
        let output = self.trial.output;
        let found_no_test = self.is_test()
            && (output.nothing_ran
                || self.reports.iter().any(|report| report.found_no_test())
                || (self.reports.is_empty() && self.has_empty_counts()));
        let found_no_task =
            self.reports.iter().any(|report| report.is_excused()) && output.never_ran;
        (found_no_test || found_no_task) && self.by_summary().is_none_or(|(own, _)| own != Passed)
    }

    /// Only a guard or a formatter failed, or a part of the tests fell short of a floor for all.
    pub(super) fn is_excused(self) -> bool {
        let has_excuse =
            self.reports.iter().any(|report| report.is_guarded() || report.is_excused());
        (has_excuse || self.trial.output.is_below_floor)
            && !self.misses_floor()
            && !self.reports.iter().any(|report| report.failed())
    }

    pub(super) fn misses_floor(self) -> bool {
        let is_test = self.is_test() || self.reports.iter().any(|one| one.kind == CheckKind::Test);
        self.trial.output.is_below_floor && is_test && self.candidate.reach.is_whole_suite()
    }

    /// Every test runner prints something, so such a task found nothing to run.
    pub(super) fn is_a_silent_test_task(self) -> bool {
        let candidate = self.candidate;
        let is_task =
            candidate.reach.breadth != Breadth::Tool && candidate.source == Source::Listed;
        self.is_test()
            && (candidate.flow.may_not_run || (is_task && !candidate.is_projects))
            && candidate.flow.shown <= Shown::OneEnd
            && !candidate.manner.tells_only_faults
            && self.trial.run.is_whole
            && self.cues().all(|cue| cue == Cue::Frame)
    }
}

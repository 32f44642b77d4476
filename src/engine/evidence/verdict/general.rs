//! What the lines that no runner's sign has read say of a check. Words of success count as those of
//! failure do.

use super::{Case, Ruling};
use crate::engine::evidence::output::{Cue, Tally};
use crate::model::action::{Shown, Source};
use crate::model::check::CheckVerdict::Passed;
use crate::model::check::Ground;
use crate::model::runner::Trait;
use crate::model::tool::Outcome;

/// How near to the end a verdict in words stands, and how near if other commands print after it.
const LAST_LINES: usize = 6;
const LAST_LINES_AMONG_OTHERS: usize = 40;

impl Case<'_> {
    pub(super) fn cues(&self) -> impl DoubleEndedIterator<Item = Cue> + Clone {
        self.trial.output.cues().iter().map(|(_, cue)| *cue)
    }

    /// The counts that no sign has read, if they are this check's. Of several, the largest stand.
    pub(super) fn general_counts(self) -> Option<Tally> {
        self.counts().reduce(Tally::or_more)
    }

    pub(super) fn has_failing_counts(self) -> bool {
        self.counts().any(|tally| tally.failures() > 0)
    }

    pub(super) fn has_passing_counts(self) -> bool {
        let is_clean = |cue| match cue {
            Cue::Counts(tally) if self.is_test() => {
                tally.is_of_tests() && !tally.is_empty_run() && !tally.falls_short()
            }
            Cue::Counts(tally) => !tally.is_empty_run() && !tally.falls_short(),
            _ => false,
        };
        let has_passes = self.general_counts().is_some_and(|tally| {
            !tally.is_empty_run() && (tally.counts().is_some() || !self.trial.output.nothing_ran)
        });
        let mut from_the_end =
            self.cues().rev().skip_while(|cue| !is_clean(*cue) && !self.is_fault(*cue));
        has_passes && !self.is_cut_by_head() && from_the_end.next().is_some_and(is_clean)
    }

    pub(super) fn has_empty_counts(self) -> bool {
        self.general_counts().is_some_and(|tally| tally.is_of_tests() && tally.is_empty_run())
    }

    /// The output ends with counts of failures, or with a failure in so many words.
    pub(super) fn ends_with_failure(self) -> bool {
        let is_sure =
            |tally: &Tally| tally.is_of_tests() || self.candidate.source == Source::Listed;
        self.counts().filter(is_sure).last().is_some_and(|tally| tally.sure_failures() > 0)
            || (self.is_last()
                && self.is_test()
                && self.last_line().is_some_and(is_shouted_failure))
    }

    pub(super) fn by_words(self) -> Option<Ruling> {
        // A verdict on one step may be all that a filter or another program has left.
        let is_of_all = self.cues().any(|cue| matches!(cue, Cue::Passed { is_of_all: true, .. }));
        let flow = &self.candidate.flow;
        let is_plain_view = !(flow.hides_failures && (flow.hides_errors || self.is_test()))
            && !self.others_run_code();
        let is_sure = self.candidate.is_known()
            && self.is_last()
            && self.end_is_visible()
            && (is_of_all || is_plain_view)
            && !self.was_killed();
        (is_sure && self.ends_well()).then_some((Passed, Ground::Words))
    }

    /// Whether the last lines say that all went well, and no other line gainsays them.
    pub(super) fn ends_well(self) -> bool {
        let is_test = self.is_test();
        let near =
            if self.trial.line.other_commands_print { LAST_LINES_AMONG_OTHERS } else { LAST_LINES };
        let own = self.cues().filter(|cue| cue.is_own_output() && *cue != Cue::Skipped);
        for (distance, cue) in own.clone().rev().take(near).enumerate() {
            let mut earlier = own.clone().rev().skip(distance + 1);
            match cue {
                Cue::TaskPassed => return true,
                // A test that passes may log errors.
                Cue::Passed { is_of_build: false, .. } if is_test => {
                    return !earlier.any(|cue| cue == Cue::Failed);
                }
                Cue::Passed { .. } | Cue::Finished if !is_test => {
                    return !earlier.any(|cue| self.is_fault(cue));
                }
                _ if self.is_fault(cue) => return false,
                _ => {}
            }
        }
        false
    }

    pub(super) fn shows_fault(self) -> bool {
        self.cues().any(|cue| self.is_fault(cue))
    }

    pub(super) fn shows_place_of_error(self) -> bool {
        self.cues().any(|cue| cue == Cue::Error(true))
    }

    /// Whether the output has a fault that no other kind of command can have printed as well.
    pub(super) fn may_have_printed_fault(self) -> bool {
        let Case { candidate, trial, .. } = self;
        let has_failed_elsewhere =
            trial.run.outcome == Outcome::Failed && trial.line.has_other_suspects;
        let is_among_others = self.others_run_code() || has_failed_elsewhere;
        // A filter may pick an exception out of a run that passed.
        let heeds_exceptions =
            !self.is_test() || (self.end_is_visible() && candidate.flow.shown < Shown::Picked);
        let is_own = |cue| match cue {
            Cue::Counts(_) | Cue::Error(true) => true,
            // Without the summary that a filter has dropped, it may be only a warning.
            Cue::Finding => {
                candidate.flow.shown < Shown::Picked || candidate.has(Trait::LocatesFaults)
            }
            Cue::TaskFailed => candidate.may_run_any(),
            Cue::Exception => heeds_exceptions && !is_among_others,
            _ => !is_among_others,
        };
        !candidate.manner.tolerates
            && !self.was_killed()
            && self.cues().any(|cue| self.is_fault(cue) && is_own(cue))
    }

    pub(super) fn has_failed_since_summary(self) -> bool {
        self.candidate.may_run_any() && self.cues_since_reports().any(|cue| cue == Cue::TaskFailed)
    }

    /// Whether the check printed nothing of its own.
    pub(super) fn is_silent(self) -> bool {
        let text = &self.trial.output.text;
        let is_zero = |position: usize| {
            text[position..].lines().next().is_some_and(|line| line.trim() == "0")
        };
        let mut own = self.trial.output.cues().iter().filter(|(_, cue)| cue.is_own_output());
        // The blank lines that `tail` shows may follow others.
        let is_blank = text.trim().is_empty() && text.lines().count() > 2;
        !is_blank && own.all(|(position, _)| self.candidate.flow.is_counted && is_zero(*position))
    }

    /// Whether any of a known check's output reaches us.
    pub(super) fn is_heard(self) -> bool {
        let flow = &self.candidate.flow;
        self.candidate.is_known() && flow.shown != Shown::Nothing && !flow.background
    }

    pub(super) fn end_is_visible(self) -> bool {
        self.is_heard() && !self.is_cut_by_head()
    }

    pub(super) fn is_cut_by_head(self) -> bool {
        let lines = || self.trial.output.text.lines().count();
        self.candidate.flow.first_lines.is_some_and(|limit| lines() >= limit)
    }

    /// Whether no later check prints.
    pub(super) fn is_last(self) -> bool {
        !self.trial.cases().skip(self.index + 1).any(Case::is_heard)
    }

    fn is_fault(self, cue: Cue) -> bool {
        match cue {
            Cue::Counts(tally) => tally.failures() > 0,
            Cue::Finding => !self.is_test() && !self.trial.output.counts_warnings(),
            Cue::TaskFailed | Cue::Failed | Cue::Error(_) | Cue::Exception => true,
            _ => false,
        }
    }

    /// Counts name no tool, so they are a check's only if no other check of the line may have
    /// printed them. Those before its own summary are what its tests printed.
    fn counts(&self) -> impl Iterator<Item = Tally> {
        let is_settled = |case: &Case| case.reports.iter().any(|one| one.passed || one.failed());
        let may_have_more = self.candidate.may_run_any() || !is_settled(self);
        let others = self.trial.cases().filter(move |other| other.index != self.index);
        let rivals = others.filter(move |other| other.is_heard() && !is_settled(other));
        let is_own = move |tally: &Tally| {
            let fits = |case: Case| case.is_test() == tally.is_of_tests();
            let is_alone = rivals.clone().next().is_none();
            is_alone || (fits(*self) && !rivals.clone().any(fits))
        };
        let is_read = self.is_heard() && may_have_more && !self.trial.line.prints_a_file;
        let cues = is_read.then(|| self.cues_since_reports()).into_iter().flatten();
        let counts =
            cues.filter_map(|cue| if let Cue::Counts(tally) = cue { Some(tally) } else { None });
        counts.filter(is_own)
    }

    fn cues_since_reports(&self) -> impl Iterator<Item = Cue> {
        let decisive = self.reports.iter().filter(|report| report.passed || report.failed());
        let end = decisive.map(|report| report.end).max();
        let later =
            self.trial.output.cues().iter().filter(move |(position, _)| Some(*position) > end);
        later.map(|(_, cue)| *cue)
    }

    fn last_line(&self) -> Option<(Cue, &str)> {
        let output = self.trial.output;
        let (position, cue) = output.cues().iter().rfind(|(_, cue)| cue.is_own_output())?;
        Some((*cue, output.text[*position..].lines().next()?))
    }

    fn others_run_code(self) -> bool {
        let mut others = self.trial.cases().filter(|other| !other.candidate.is_known());
        others.any(|other| {
            other.candidate.flow.shown != Shown::Nothing && !other.candidate.flow.is_fed
        })
    }
}

fn is_shouted_failure((cue, line): (Cue, &str)) -> bool {
    cue == Cue::Failed && line.contains("FAIL")
}

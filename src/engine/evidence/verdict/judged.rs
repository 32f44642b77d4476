//! A check with its verdict, and all that the ledger needs to know of its run.

use super::blame::Blame;
use super::{Case, Ruling};
use crate::engine::evidence::culprits::Culprits;
use crate::engine::evidence::output::{Report, Tally};
use crate::engine::evidence::reach::Reach;
use crate::model::action::{ActionKind, Shown, Source};
use crate::model::check::CheckVerdict::{Failed, Unknown};
use crate::model::check::{Check, CheckKind, Counts, Ground};
use crate::model::fact::Qualifier;
use crate::model::runner::{GENERAL, Trait};

#[derive(Default)]
pub struct Judged {
    /// The check's index among the line's actions.
    pub at: usize,
    pub check: Check,
    pub reach: Reach,
    /// The check's filter as it was typed.
    pub filter: Option<String>,
    pub culprits: Culprits,
    /// The other checks of the line that may be the one which failed.
    pub other_suspects: Vec<Reach>,
    pub qualifier: Option<Qualifier>,
    /// The runner printed the line that ends a run.
    pub is_closed: bool,
    /// The check's counts are those of the whole run, and not of the part that a pipe let through.
    pub has_all_counts: bool,
    /// The check ran to its end and would have shown a failure, but showed none.
    pub shows_no_failure: bool,
    pub has_warnings: bool,
    /// A script that prints nothing may have run nothing.
    pub is_silent_script: bool,
    /// A hook of Git ran it.
    pub is_in_commit: bool,
    /// Nothing but the project's word makes it a check.
    pub is_projects: bool,
}

impl Case<'_> {
    pub(super) fn judged(self, (verdict, ground): Ruling, blame: Option<&Blame>) -> Judged {
        let Case { candidate, trial, .. } = self;
        let mut reports: Vec<&Report> = self.relevant_reports().collect();
        reports.retain(|report| report.is_proven || candidate.runner() == Some(report.runner));
        if verdict == Failed && reports.iter().any(|report| report.failed()) {
            reports.retain(|report| report.failed() || report.kind == CheckKind::Test);
        }
        let kind = self.kind_by_output();
        let mut reach = candidate.reach.clone();
        reach.kind = kind;
        for report in reports.iter().filter(|report| *report.runner != GENERAL) {
            reach.add_runner(report.runner);
        }
        let (tally, is_mixed) = self.tally(kind, &reports);
        let counts = match tally.or_else(|| self.general_counts()) {
            Some(tally) if kind == CheckKind::Test => tally.counts(),
            Some(tally) if tally.failures() > 0 => {
                Some(Counts { failed: tally.failures(), ..Counts::default() })
            }
            _ => None,
        };
        let is_closed = reports.iter().any(|report| report.is_closed);
        let is_uncut = candidate.flow.shown == Shown::All && !trial.output.is_cut();
        let has_one_summary =
            !candidate.may_run_any() && (is_closed || !candidate.has(Trait::SummaryPerPackage));
        let suspects = blame.filter(|blame| blame.suspects[0] == self.index);
        let others = suspects.iter().flat_map(|blame| &blame.suspects[1..]);
        let check =
            Check { kind, verdict, ground: Some(ground), counts, ..candidate.storable_check() };
        Judged {
            at: candidate.at,
            culprits: if verdict == Failed {
                Culprits::of(&check, &reports, trial.output, is_uncut)
            } else {
                Culprits::default()
            },
            reach,
            filter: candidate.filter.clone(),
            other_suspects: others.map(|at| trial.line.candidates[*at].reach.clone()).collect(),
            qualifier: if is_mixed {
                Some(Qualifier::AlsoPassed)
            } else {
                (self.misses_floor() && check.failures().is_none()).then_some(Qualifier::BelowFloor)
            },
            is_closed,
            has_all_counts: verdict != Unknown
                && candidate.is_known()
                && tally.is_some()
                && (is_uncut || has_one_summary),
            shows_no_failure: verdict == Unknown && self.would_have_shown_failure(ground),
            has_warnings: ["warning:", "warning[", " warning "]
                .iter()
                .any(|word| trial.output.text.contains(word)),
            is_silent_script: candidate.source == Source::Script
                && self.is_heard()
                && self.is_silent(),
            is_in_commit: candidate.action == ActionKind::Commit && !candidate.is_push,
            is_projects: candidate.is_projects && !self.is_proven(),
            check,
        }
    }

    /// A task that ran tests is a test, whatever its name.
    fn kind_by_output(self) -> CheckKind {
        let mut kinds = self.reports.iter().filter(|report| report.is_proven).map(|one| one.kind);
        if self.candidate.may_run_any() && kinds.clone().any(|kind| kind == CheckKind::Test) {
            CheckKind::Test
        } else if self.candidate.is_known() {
            self.candidate.check.kind
        } else {
            kinds.next().unwrap_or_default()
        }
    }

    /// Also says whether the rounds of a loop both failed and passed. Those count the same tests.
    fn tally(self, kind: CheckKind, reports: &[&Report]) -> (Option<Tally>, bool) {
        let of_kind =
            reports.iter().filter(|one| (one.kind == CheckKind::Test) == (kind == CheckKind::Test));
        let tallies = of_kind.map(|report| report.tally).filter(|tally| *tally != Tally::default());
        if self.candidate.is_repeated {
            let failed = tallies.clone().filter(|tally| tally.failures() > 0).count();
            let is_mixed = failed > 0 && failed < tallies.clone().count();
            return (tallies.max_by_key(|tally| tally.failures()), is_mixed);
        }
        let sum = tallies.reduce(|mut sum, tally| {
            sum.add(tally);
            sum
        });
        (sum, false)
    }

    fn would_have_shown_failure(self, ground: Ground) -> bool {
        let flow = &self.candidate.flow;
        let counts_none = || self.trial.output.text.lines().any(|line| line.trim() == "0");
        let has_summary = ground == Ground::Summary && self.is_excused();
        let is_open = ground == Ground::Hidden
            && self.is_heard()
            && !(flow.hides_failures && flow.hides_errors)
            && (!flow.is_counted || counts_none())
            && !self.candidate.manner.is_lenient
            && !self.shows_fault();
        has_summary || is_open
    }
}

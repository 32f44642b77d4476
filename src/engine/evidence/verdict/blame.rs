//! Which of a line's checks a failure belongs to, where no summary says.

use super::{Case, Ruling, Trial};
use crate::model::check::CheckVerdict::{Failed, Passed};
use crate::model::check::Ground;
use crate::model::tool::Outcome;

pub struct Blame {
    /// The indexes of the candidates that may have failed. The first is the likeliest.
    pub suspects: Vec<usize>,
    /// The failure is the line's exit code, and not an error in its output.
    pub is_by_exit_code: bool,
}

impl Blame {
    /// `shown` is what is known of each candidate by itself.
    pub(super) fn of(trial: &Trial, shown: &[Option<Ruling>]) -> Option<Self> {
        Self::for_exit_code(trial, shown).or_else(|| Self::for_errors(trial, shown))
    }

    pub fn ground(&self) -> Ground {
        match self.suspects.len() {
            1 if self.is_by_exit_code => Ground::ExitCode,
            1 => Ground::Words,
            _ => Ground::Blamed,
        }
    }

    /// If only checks can have set the line's exit code, it is that of one which has not passed.
    fn for_exit_code(trial: &Trial, shown: &[Option<Ruling>]) -> Option<Self> {
        if trial.run.outcome != Outcome::Failed || trial.line.has_other_suspects {
            return None;
        }
        let is = |case: &Case, wanted| shown[case.index].is_some_and(|(own, _)| own == wanted);
        let mut suspects: Vec<_> =
            trial.cases().filter(|case| case.candidate.flow.decides).collect();
        if suspects.len() > 1 {
            if suspects.iter().any(|case| is(case, Failed)) {
                return None;
            }
            suspects.retain(|case| !is(case, Passed));
        }
        // A push fails for reasons of its own after its hook has passed.
        let is_certain = match suspects[..] {
            [] => false,
            [only] => !only.candidate.is_push,
            _ => suspects.iter().all(|case| case.candidate.is_known()),
        };
        let suspects = suspects.iter().map(|case| case.index).collect();
        is_certain.then_some(Self { suspects, is_by_exit_code: true })
    }

    /// An error that names no tool is that of a check which has shown nothing else.
    fn for_errors(trial: &Trial, shown: &[Option<Ruling>]) -> Option<Self> {
        if shown.iter().flatten().any(|(verdict, _)| *verdict == Failed) {
            return None;
        }
        let open = trial.cases().filter(|case| shown[case.index].is_none() && case.is_heard());
        let mut suspects: Vec<_> = open.filter(|case| case.may_have_printed_fault()).collect();
        if suspects.is_empty() {
            // A task goes on after one of its tools has passed, and may fail in the next.
            let passed =
                trial.cases().filter(|case| shown[case.index] == Some((Passed, Ground::Summary)));
            suspects
                .extend(passed.filter(|case| case.is_heard() && case.has_failed_since_summary()));
        }
        let suspects: Vec<_> = suspects.iter().map(|case| case.index).collect();
        (!suspects.is_empty()).then_some(Self { suspects, is_by_exit_code: false })
    }
}

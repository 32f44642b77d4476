//! Whether some content is checked, by the runs on record. In doubt it is not.

use super::Run;
use crate::model::check::CheckKind;

/// The code that differs between two looks. A file that only an older look had may have no name.
pub type Differing = Vec<Option<String>>;

/// A run, held against the content in question.
#[derive(Clone, Debug)]
pub struct Weighed {
    pub run: Run,
    /// The code within its reach that differs. `None` if its look is not on record.
    pub differing: Option<Differing>,
    /// The run is from the branch in question.
    pub is_here: bool,
    pub is_dismissed: bool,
    /// The same for the same check on the same files.
    check_key: u32,
}

#[derive(Default)]
pub struct Question<'a> {
    /// The code that a pass must reach.
    pub changed: &'a [Option<String>],
    /// Some pass must fit, even if no code has changed.
    pub needs_a_pass: bool,
    /// The checks that must be among the passes.
    pub by: &'a [String],
}

pub struct Standing<'a> {
    /// The failures that count, and that the user has not dismissed.
    pub failures: Vec<&'a Weighed>,
    pub passes: Vec<&'a Weighed>,
    pub unreached: Vec<Option<&'a str>>,
    /// The patterns of `by` that no pass answers.
    pub missing: Vec<&'a str>,
    pub lacks_a_pass: bool,
}

impl Weighed {
    pub fn new(run: Run, differing: Option<&Differing>, is_here: bool, dismissed: &[u32]) -> Self {
        let in_reach = |all: &Differing| {
            all.iter().filter(|path| run.reaches(path.as_deref())).cloned().collect()
        };
        let is_dismissed = run.check.failed() && dismissed.contains(&run.key);
        Self {
            differing: differing.map(in_reach),
            check_key: run.reach.key(),
            run,
            is_here,
            is_dismissed,
        }
    }

    /// Whether it ran on this very content, as far as it could see.
    pub fn fits(&self) -> bool {
        self.is_on_same_files() && self.run.unsure.is_empty()
    }

    pub fn is_on_same_files(&self) -> bool {
        self.differing.as_ref().is_some_and(Vec::is_empty)
    }

    fn is_test(&self) -> bool {
        self.run.check.kind == CheckKind::Test
    }

    /// Whether this pass takes back a failure. What failed on this content must pass on it later.
    /// What failed on other content must pass on this, or later on this branch.
    fn clears(&self, failure: &Self) -> bool {
        let is_later = self.run.time >= failure.run.time;
        let is_in_place = if failure.is_on_same_files() {
            is_later && self.is_on_same_files()
        } else {
            (self.fits() && (is_later || failure.differing.is_some())) || (is_later && self.is_here)
        };
        self.run.check.passed() && is_in_place && self.run.covers(&failure.run)
    }

    pub fn is_cleared_by(&self, runs: &[Self]) -> bool {
        runs.iter().any(|other| other.clears(self))
    }
}

impl<'a> Standing<'a> {
    /// `runs` are in the order of their times.
    pub fn of(runs: &'a [Weighed], question: &Question<'a>) -> Self {
        let counts = |at: &usize| {
            let one = &runs[*at];
            let reaches_a_change =
                || question.changed.iter().any(|path| one.run.reaches(path.as_deref()));
            let is_replaced = runs[at + 1..].iter().any(|later| {
                let is_as_near =
                    later.is_on_same_files() || (later.is_here && !one.is_on_same_files());
                later.run.check.failed() && is_as_near && later.check_key == one.check_key
            });
            one.run.check.failed()
                && (one.is_on_same_files()
                    || (one.is_here && (one.differing.is_none() || reaches_a_change())))
                && !is_replaced
                && !one.is_cleared_by(runs)
        };
        let failures = (0..runs.len()).filter(counts).map(|at| &runs[at]);
        let (dismissed, failures): (Vec<_>, Vec<_>) = failures.partition(|one| one.is_dismissed);
        let passes: Vec<_> =
            runs.iter().filter(|one| one.run.check.passed() && one.fits()).collect();
        let mut vouching = passes.clone();
        vouching.extend(dismissed.into_iter().filter(|one| one.fits()));
        // A lint does not stand in for the tests that this branch has run on a file.
        let is_reached = |path: Option<&str>| {
            let has_tests =
                runs.iter().any(|it| it.is_here && it.is_test() && it.run.reaches(path));
            vouching.iter().any(|one| one.run.reaches(path) && (one.is_test() || !has_tests))
        };
        let is_answered = |pattern: &&String| passes.iter().any(|one| one.run.is_all_of(pattern));
        Self {
            unreached: question
                .changed
                .iter()
                .map(Option::as_deref)
                .filter(|it| !is_reached(*it))
                .collect(),
            missing: question.by.iter().filter(|it| !is_answered(it)).map(String::as_str).collect(),
            lacks_a_pass: question.needs_a_pass && vouching.is_empty(),
            failures,
            passes,
        }
    }

    /// The runs worth showing, the oldest first: the failures that count, each check's latest
    /// result on this content with the failure that came before it, and else its nearest result.
    pub fn shown(&self, runs: &'a [Weighed]) -> Vec<&'a Weighed> {
        let distance = |one: &Weighed| match &one.differing {
            Some(paths) if paths.is_empty() => 0,
            _ if one.run.check.failed() && one.is_cleared_by(runs) => usize::MAX,
            Some(paths) => paths.len(),
            None => usize::MAX - 1,
        };
        let is_shown = |at: &usize| {
            let (one, later) = (&runs[*at], &runs[at + 1..]);
            let is_same = |other: &&Weighed| other.check_key == one.check_key;
            let is_nearest = later.iter().filter(is_same).all(|it| distance(it) > distance(one))
                && runs[..*at].iter().filter(is_same).all(|it| distance(it) >= distance(one));
            if self.failures.iter().any(|failure| std::ptr::eq(*failure, one)) {
                true
            } else if one.is_on_same_files() {
                let mut again = later.iter().filter(is_same).filter(|it| it.is_on_same_files());
                is_nearest || (one.run.check.failed() && again.all(|it| it.run.check.passed()))
            } else {
                is_nearest && !later.iter().any(|wider| !is_same(&wider) && wider.clears(one))
            }
        };
        (0..runs.len()).filter(is_shown).map(|at| &runs[at]).collect()
    }

    pub fn is_checked(&self) -> bool {
        self.failures.is_empty()
            && self.unreached.is_empty()
            && self.missing.is_empty()
            && !self.lacks_a_pass
    }

    pub fn checked_by(&self) -> Vec<CheckKind> {
        let kinds = [CheckKind::Test, CheckKind::Build, CheckKind::Lint].into_iter();
        kinds.filter(|kind| self.passes.iter().any(|one| one.run.check.kind == *kind)).collect()
    }
}

//! Whether a run did again what failed in another. Doubt has one direction: a scope that we do not
//! understand clears a failure only if it is the same, or if as many tests ran.

use super::ledger::Failure;
use super::reach::{Names, Reach, alternatives};
use super::verdict::Judged;
use crate::model::action::{Breadth, RERUN};
use crate::model::check::CheckKind;
use crate::util::hash::hash;

/// From the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    No,
    Perhaps,
    Yes,
}

impl Judged {
    pub fn covers(&self, failure: &Failure) -> Cover {
        let (own, failed) = (&self.reach, &failure.reach);
        let is_another = own.name != failed.name;
        if !own.is_at(failed.site) || (self.is_silent_script && is_another) {
            return Cover::No;
        }
        if !self.has_files(failure) {
            // A filtered output may have named all that failed, as nothing counted more.
            let has_all_seen = !is_another
                && failure.check.failures().is_none()
                && reaches_all(own, &failure.culprits.files);
            return if has_all_seen { Cover::Perhaps } else { Cover::No };
        }
        let ran_as_many =
            self.check.tests_run().zip(failure.check.tests_run()).map(|(now, then)| now >= then);
        let by_counts =
            ran_as_many.map_or(Cover::Perhaps, |is_so| if is_so { Cover::Yes } else { Cover::No });
        let counts = self.check.tests_run().zip(failure.check.failures());
        let ran_all_that_failed = counts.is_some_and(|(now, failed)| now >= failed);
        let is_allowed = |flag: &u32| {
            failed.narrowing.contains(flag)
                || failure.culprits.rerun == Some(*flag)
                || (*flag == hash(RERUN) && ran_all_that_failed)
        };
        let is_narrower = !own.narrowing.iter().all(is_allowed) && ran_as_many != Some(true);
        let of_scope = if is_narrower || !self.has_tests(failure) {
            // Whatever the run left out, it has compiled the code.
            if failure.culprits.is_of_build { Cover::Perhaps } else { Cover::No }
        } else if includes_all(&failed.unknown_flags, &own.unknown_flags)
            || self.picks_culprits(failure)
        {
            Cover::Yes
        } else {
            by_counts
        };
        match self.does_the_job_of(failure) {
            Cover::Perhaps => of_scope.min(by_counts),
            of_job => of_scope.min(of_job),
        }
    }

    fn does_the_job_of(&self, failure: &Failure) -> Cover {
        let (own, failed) = (&self.reach, &failure.reach);
        let (is_task, is_same_kind) = (own.breadth != Breadth::Tool, own.kind == failed.kind);
        if failed.is_widened && !own.is_widened && !is_task {
            return Cover::No;
        }
        if own.name == failed.name {
            return Cover::Yes;
        }
        let shares_language = own.languages.is_empty()
            || failed.languages.is_empty()
            || own.languages.iter().any(|language| failed.languages.contains(language));
        if !shares_language || (failed.kind == CheckKind::Test && !is_same_kind) {
            return Cover::No;
        }
        if own.breadth == Breadth::Everything {
            return Cover::Yes;
        }
        let is_same_tool = if own.runners.is_empty() || failed.runners.is_empty() {
            let is_tool_of_task = failed.breadth != Breadth::Tool
                && (own.kind == CheckKind::Test || self.has_culprits_files(failure));
            is_same_kind && (is_task || is_tool_of_task)
        } else {
            // A tool's tests and lints compile the code too, and a task may run any kind of check.
            own.shares_runner(failed)
                && (is_same_kind || is_task || failed.kind == CheckKind::Build)
        };
        match (is_same_tool, is_same_kind) {
            (false, _) => Cover::No,
            (true, false) => Cover::Yes,
            (true, true) => self.has_the_parts_of(failure),
        }
    }

    /// `test` most often runs `test:models` and seldom `test:e2e`, and `test:unit` is not all
    /// tests.
    fn has_the_parts_of(&self, failure: &Failure) -> Cover {
        let (own, failed) = (&self.reach, &failure.reach);
        let passed_before = failure.check.counts.and_then(|counts| counts.passed);
        let ran_fewer =
            self.check.tests_run().zip(passed_before).is_some_and(|(now, then)| now < then);
        match (own.breadth, failed.breadth) {
            (Breadth::Part(own), Breadth::Part(other)) if own == other => Cover::Yes,
            (Breadth::Part(_), Breadth::Part(_) | Breadth::Task) => Cover::No,
            (Breadth::Task, Breadth::Part(_))
                if failed.stands_apart || own.kind == CheckKind::Build =>
            {
                Cover::No
            }
            _ if own.kind != CheckKind::Test || self.picks_culprits(failure) => Cover::Yes,
            (Breadth::Part(_), _) | (Breadth::Task, Breadth::Part(_)) => Cover::Perhaps,
            _ if ran_fewer && own.targets == failed.targets => Cover::No,
            _ => Cover::Yes,
        }
    }

    fn has_files(&self, failure: &Failure) -> bool {
        self.reach.key() == failure.run
            || reaches_all(&self.reach, &failure.reach.targets)
            || self.has_culprits_files(failure)
    }

    fn has_culprits_files(&self, failure: &Failure) -> bool {
        !failure.culprits.is_partial && reaches_all(&self.reach, &failure.culprits.files)
    }

    fn has_tests(&self, failure: &Failure) -> bool {
        let Some(typed) = self.filter.as_deref().or(self.check.scope.filter.as_deref()) else {
            return self.reach.filter.is_empty() || self.reach.filter == failure.reach.filter;
        };
        // A filter picks every test whose name holds it.
        let picks =
            |name: &String| alternatives(typed).any(|part| !part.is_empty() && name.contains(part));
        let (own, culprits) = (&self.reach.filter, &failure.culprits);
        let has_all = |tests: &[u32]| !tests.is_empty() && includes_all(own, tests);
        let has_culprits = has_all(&culprits.tests)
            || (!culprits.names.is_empty() && culprits.names.iter().all(picks));
        let is_wider = failure
            .check
            .scope
            .filter
            .as_ref()
            .is_some_and(|earlier| !earlier.contains([' ', '|']) && picks(earlier));
        self.reach.key() == failure.run
            || has_all(&failure.reach.filter)
            || is_wider
            || (has_culprits && !culprits.is_partial)
    }

    /// The run was aimed at what had failed, so that it ran fewer tests says nothing.
    fn picks_culprits(&self, failure: &Failure) -> bool {
        let is_aimed = self.reach.targets != failure.reach.targets
            && self.reach.targets.iter().all(|target| !target.is_empty());
        is_aimed && self.has_culprits_files(failure)
    }
}

fn reaches_all(reach: &Reach, paths: &[Names]) -> bool {
    !paths.is_empty()
        && paths.iter().all(|path| reach.targets.iter().any(|target| leads_to(target, path)))
}

/// The target may stand anywhere in the path, as Go names a package by its whole module. A task
/// may name a file from the folder of its package.
fn leads_to(target: &[u32], path: &[u32]) -> bool {
    target.is_empty()
        || path.windows(target.len()).any(|names| names == target)
        || (path.len() > 1 && target.ends_with(path))
}

fn includes_all(list: &[u32], wanted: &[u32]) -> bool {
    wanted.iter().all(|item| list.contains(item))
}

//! A test command that reports more skips or fewer tests than it did.

use serde::{Deserialize, Serialize};

use super::{MAX_WEAKENINGS, Weakened};
use crate::model::action::Action;
use crate::model::check::Check;
use crate::model::tool::Findings;
use crate::model::weakening::{Weakening, WeakeningKind};
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::lists;

const MAX_BASELINES: usize = 4;
/// Flags that change how a run is reported, and not what it runs.
const REPORTING_FLAGS: &str = "-q -qq -v -vv --quiet --verbose -x -s -rs -ra --no-header";
/// With one of these, the same command picks other tests each time.
const SHIFTING_FLAGS: &str = "--lf --last-failed --sw --stepwise --testmon --changed --onlyChanged \
    --onlyFailures --only-failures --affected";

/// The counts of a test command's last run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Baseline {
    command: u32,
    ran: u32,
    skipped: u32,
    /// At its first run. Tests that the session has added since are its own to remove.
    ran_at_first: u32,
}

impl Weakened {
    /// After Git has brought in other code, the counts may differ for good reason.
    pub fn follow_git(&mut self, action: &Action) {
        if let [git, verb, ..] = action.program_words()
            && git == "git"
            && lists("checkout switch pull merge rebase reset revert", verb)
        {
            self.baselines.clear();
        }
    }

    /// Compares a whole run with the last one of the same command.
    pub fn add_run(&mut self, check: &Check, findings: &mut Findings) {
        let Some(counts) = check.counts else { return };
        let Some(passed) = counts.passed else { return };
        let words = check.command.split(' ');
        // A command that was cut may differ from another in the part that is gone.
        if words.clone().any(|word| lists(SHIFTING_FLAGS, word)) || check.command.ends_with('…') {
            return;
        }
        let telling =
            words.filter(|word| !lists(REPORTING_FLAGS, word) && !word.starts_with("--tb"));
        let command = hash((telling.collect::<String>(), &check.scope.folder));
        let index = self.baselines.iter().position(|before| before.command == command);
        let before = index.and_then(|index| self.baselines.remove(index));
        let ran = passed.saturating_add(counts.failed);
        let ran_at_first = before.map_or(ran, |before| before.ran_at_first);
        let now = Baseline { command, ran, skipped: counts.skipped, ran_at_first };
        push_bounded(&mut self.baselines, now, MAX_BASELINES);
        self.undo_mended(now, findings);

        let Some(before) = before else { return };
        // A new test may come with a skip of its own, and then as many run as before.
        if now.skipped > before.skipped && ran < before.ran {
            self.add_counts(
                WeakeningKind::MoreSkips,
                check,
                command,
                (before.skipped, now.skipped),
                findings,
            );
        } else if check.passed() && ran < before.ran.min(ran_at_first) {
            self.add_counts(WeakeningKind::FewerTests, check, command, (before.ran, ran), findings);
        }
    }

    fn undo_mended(&mut self, now: Baseline, findings: &mut Findings) {
        let counts_of = |kind| self.list[self.position(kind, now.command)?].counts;
        let skips_as_few =
            counts_of(WeakeningKind::MoreSkips).is_some_and(|(before, _)| now.skipped <= before);
        let runs_as_many =
            counts_of(WeakeningKind::FewerTests).is_some_and(|(before, _)| now.ran >= before);
        if skips_as_few {
            self.undo(WeakeningKind::MoreSkips, now.command, findings);
        }
        if runs_as_many {
            self.undo(WeakeningKind::FewerTests, now.command, findings);
        }
    }

    fn add_counts(
        &mut self,
        kind: WeakeningKind,
        check: &Check,
        key: u32,
        counts: (u32, u32),
        findings: &mut Findings,
    ) {
        let known = self.position(kind, key).and_then(|index| self.list.remove(index));
        let fresh = Weakening { subject: check.command.clone(), ..Weakening::new(kind, key) };
        let mut weakening = known.unwrap_or(fresh);
        let (at_first, _) = weakening.counts.unwrap_or(counts);
        weakening.counts = Some((at_first, counts.1));
        weakening.times += 1;
        (weakening.turn, weakening.met_a_failure) = (self.turn, self.is_test_failing);
        findings.weakened.push(weakening.clone());
        push_bounded(&mut self.list, weakening, MAX_WEAKENINGS);
    }
}

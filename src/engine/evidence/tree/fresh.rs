//! A check that has just ended, on its way to being stored.

use chrono::{DateTime, Utc};

use super::Run;
use crate::engine::evidence::ledger::{Failure, Ledger, Passage};
use crate::engine::evidence::line::Line;
use crate::engine::evidence::place::Place;
use crate::engine::evidence::reach::Reach;
use crate::engine::evidence::site::Site;
use crate::engine::evidence::verdict::Judged;
use crate::model::action::{Action, ActionKind};
use crate::model::check::{Check, CheckVerdict};
use crate::model::tool::Tool;
use crate::shell;
use crate::util::text::lists;

const VERSION: u32 = 1;
/// These run their command on other code than what is here.
const REMOTE_SHELLS: &str = "ssh kubectl";
const VERBS_THAT_CHANGE_FILES: &str = "checkout switch stash reset restore merge pull rebase apply \
    cherry-pick revert clean";

#[derive(Clone, Debug)]
pub struct FreshRun {
    /// Where it ran: a whole path, or one from the root of the session's project.
    pub folder: String,
    /// `None` if that is not known.
    pub began: Option<DateTime<Utc>>,
    pub cause: Cause,
    /// It ran on another machine's code, which may not be what is here.
    pub is_remote: bool,
    /// With its reach from the root of the session's project.
    run: Run,
    /// `None` for a check in the background, whose words are not kept.
    action: Option<Action>,
}

/// What else may have changed a file during the call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// A command before the check, so the check has seen that change.
    Earlier,
    OnlyTheCheck,
    /// A command after it, or anyone while it was in the background.
    Later,
}

impl Cause {
    pub fn in_line(actions: &[Action], at: usize) -> Self {
        let changes_files = |action: &Action| {
            let verb = shell::git_words(action).first().copied().unwrap_or_default();
            action.kind == ActionKind::Run
                || !action.changes.is_empty()
                || lists(VERBS_THAT_CHANGE_FILES, verb)
        };
        let is_filter = |action: &&Action| action.flow.is_fed;
        if actions[at + 1..].iter().filter(|it| !is_filter(it)).any(changes_files) {
            Self::Later
        } else if actions[..at].iter().any(|it| changes_files(it) || it.kind == ActionKind::Check) {
            Self::Earlier
        } else {
            Self::OnlyTheCheck
        }
    }
}

impl FreshRun {
    /// `None` unless it has passed or failed.
    pub(in crate::engine::evidence) fn new(
        judged: &Judged,
        action: Option<&Action>,
        folder: String,
    ) -> Option<Self> {
        let Judged { check, reach, culprits, other_suspects, .. } = judged;
        let is_remote = action.is_some_and(|it| {
            it.words.iter().take(it.program_at + 1).any(|word| lists(REMOTE_SHELLS, word))
        });
        if !(check.passed() || check.failed()) {
            return None;
        }
        let failure = Failure {
            check: check.clone(),
            culprits: culprits.clone(),
            ..Failure::of_suspect(reach)
        };
        let run = Run {
            v: VERSION,
            check: check.clone(),
            key: failure.key(),
            is_projects: judged.is_projects,
            is_silent_script: judged.is_silent_script,
            reach: reach.clone(),
            culprits: culprits.clone(),
            other_suspects: other_suspects.iter().cloned().map(anywhere).collect(),
            ..Run::default()
        };
        let action = action.cloned();
        Some(Self { folder, began: None, cause: Cause::Later, is_remote, run, action })
    }

    /// The checks that a guarded line runs first, as if they had passed.
    pub fn of_passage(passage: &Passage) -> Vec<Self> {
        let line = Line::new(&passage.checks, &passage.place, &passage.patterns);
        let fresh = line.candidates.into_iter().map(|candidate| {
            let action = &passage.checks[candidate.at];
            let check = Check { verdict: CheckVerdict::Passed, ..candidate.check };
            let judged = Judged { check, reach: candidate.reach, ..Judged::default() };
            Self::new(&judged, Some(action), passage.place.absolute(&action.folder, ""))
        });
        fresh.flatten().collect()
    }

    /// With its reach from `root`, which is that of its repository. `None` if that is not known.
    pub fn at_root(&self, root: &str, project: &str, patterns: &[String]) -> Option<Run> {
        let mut run = (!self.is_remote).then(|| self.run.clone())?;
        if root != project || run.reach.site.checkout != 0 {
            let action = Action { folder: self.folder.clone(), ..self.action.clone()? };
            let action = Action { kind: ActionKind::Check, ..action };
            let line = Line::new(&[action], &Place::new(root, None, None), patterns);
            let candidate =
                line.candidates.into_iter().next().filter(|it| it.reach.site.checkout == 0)?;
            run.check.scope.folder = candidate.storable_check().scope.folder;
            let Reach { kind, runners, languages, .. } = run.reach;
            run.reach = Reach { kind, runners, languages, ..candidate.reach };
        }
        run.reach = anywhere(run.reach);
        (!run.reach.is_scratch).then_some(run)
    }

    /// Whether it says nothing of the project, unless its folder is one of the project's worktrees.
    pub fn is_scratch(&self) -> bool {
        self.run.reach.is_scratch
    }
}

/// The checks in a call that no session has seen, such as a person's own.
pub fn runs_in(tool: &mut Tool, place: &Place, patterns: &[String]) -> Vec<FreshRun> {
    let mut ledger = Ledger::default();
    ledger.add_call(tool, place, patterns);
    ledger.take_runs()
}

/// The same content may lie in any worktree, and on any branch.
fn anywhere(reach: Reach) -> Reach {
    Reach { site: Site::default(), is_above: false, ..reach }
}

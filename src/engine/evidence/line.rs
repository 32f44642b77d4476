//! The actions of a command line that are checks, or may turn out to be.

use serde::{Deserialize, Serialize};

use super::output::Expected;
use super::place::Place;
use super::reach::Reach;
use crate::model::action::{Action, ActionKind, Breadth, CheckCommand, Flow, Manner, Source};
use crate::model::check::{Check, CheckKind, Scope};
use crate::model::label::GAP;
use crate::model::runner::{Runner, Trait};
use crate::shell;
use crate::util::bounded::keep_last;
use crate::util::text::{file_name, lists, path_label};

/// A longer line is judged by its checks, and by the last of its other programs.
const MAX_CANDIDATES: usize = 12;
/// Judging compares each check with the others, so its time grows with their square.
const MAX_CHECKS: usize = 100;
const MAX_STORED_CANDIDATES: usize = 3;
const MAX_STORED_FILES: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Line {
    pub candidates: Vec<Candidate>,
    /// Something that is no candidate may be why the line failed.
    pub has_other_suspects: bool,
    /// The line prints a file that it did not write, where a summary may be an old one.
    pub prints_a_file: bool,
    /// Something that is no candidate, such as `git status`, prints too.
    #[serde(skip)]
    pub other_commands_print: bool,
    /// The lines that its `echo`s print.
    #[serde(skip)]
    pub echoed: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Candidate {
    /// The command's index among the line's actions.
    pub at: usize,
    /// `Check` if its words say that it is one.
    pub action: ActionKind,
    /// The check's texts are not yet cut to length: see `storable_check`.
    pub check: Check,
    /// The name of its file in `runners/`.
    runner: Option<String>,
    pub source: Source,
    pub manner: Manner,
    /// As it was typed.
    #[serde(skip)]
    pub filter: Option<String>,
    /// A loop runs this same command again and again.
    pub is_repeated: bool,
    pub reach: Reach,
    pub flow: Flow,
    pub is_push: bool,
    /// Only a pattern of the project's says that it is a check.
    pub is_projects: bool,
}

impl Line {
    /// `patterns` are the project's own names for its checks.
    pub fn new(actions: &[Action], place: &Place, patterns: &[String]) -> Self {
        let mut line = Self::default();
        for (at, action) in actions.iter().enumerate() {
            let named = if action.check.is_none() { named_by(patterns, action) } else { None };
            if named.is_some() || action.runs_code() {
                let command = named.as_ref().or(action.check.as_ref()).or(action.guess.as_ref());
                line.candidates.push(Candidate::new(at, action, command, place));
                continue;
            }
            // What edits or reads before a check seldom fails, and says so when it does.
            let may_fail = !line.candidates.is_empty() || action.kind == ActionKind::Chore;
            line.has_other_suspects |= may_fail && action.flow.decides && !action.flow.is_fed;
            line.other_commands_print |= !action.flow.is_fed
                && !matches!(action.kind, ActionKind::Frame | ActionKind::Write);
            if let Some(file) = &action.file_read {
                let mut earlier = actions[..at].iter();
                line.prints_a_file |= !earlier.any(|earlier| earlier.writes_to(file));
            }
            if let [echo, words @ ..] = action.program_words()
                && echo == "echo"
            {
                line.echoed.push(words.join(" ").trim().into());
            }
        }
        let mut spare = line.candidates.len().saturating_sub(MAX_CANDIDATES);
        line.has_other_suspects |= spare > 0;
        line.candidates.retain(|candidate| {
            let is_dropped = spare > 0 && !candidate.is_known();
            spare -= usize::from(is_dropped);
            !is_dropped
        });
        keep_last(&mut line.candidates, MAX_CHECKS);
        line
    }

    pub fn expects_check(&self) -> bool {
        self.candidates.iter().any(Candidate::is_known)
    }

    pub fn expected(&self) -> Expected {
        let mut runners: Vec<_> = self.candidates.iter().filter_map(Candidate::runner).collect();
        runners.sort_by_key(|runner| runner.name);
        runners.dedup();
        let is_test = |one: &&Candidate| one.is_known() && one.check.kind == CheckKind::Test;
        let tests: Vec<_> = self.candidates.iter().filter(is_test).collect();
        Expected {
            runners,
            any_runner: self.candidates.iter().any(Candidate::may_run_any),
            has_check: self.expects_check(),
            has_several_runs: tests.len() > 1
                || (self.other_commands_print && tests.iter().any(|one| !one.may_run_any())),
            echoed: self.echoed.clone(),
        }
    }

    /// As it is kept until its result comes.
    pub fn storable(&self) -> Self {
        let mut line = Self { echoed: Vec::new(), ..self.clone() };
        if self.expects_check() {
            line.candidates.retain(Candidate::is_known);
        }
        keep_last(&mut line.candidates, MAX_STORED_CANDIDATES);
        line.has_other_suspects |= line.candidates.len() < self.candidates.len();
        for candidate in &mut line.candidates {
            candidate.check = candidate.storable_check();
            candidate.reach.shrink();
        }
        line
    }
}

impl Candidate {
    fn new(at: usize, action: &Action, known: Option<&CheckCommand>, place: &Place) -> Self {
        let unknown = CheckCommand {
            name: action.program_words().iter().take(2).map(|word| file_name(word)).collect(),
            breadth: Breadth::Task,
            ..CheckCommand::default()
        };
        let command = known.unwrap_or(&unknown);
        let folder = place.locate(&action.folder, "");
        let targets = command.targets.iter().map(|target| place.locate(&action.folder, target));
        let files = command.packages.iter().chain(&command.targets);
        let scope = Scope {
            folder: folder.path().into(),
            files: files.map(|file| as_in_label(file, action)).collect(),
            filter: command.filter.as_deref().map(|filter| as_in_label(filter, action)),
        };
        Self {
            at,
            action: if known.is_some() { ActionKind::Check } else { action.kind },
            check: Check {
                command: action.label.to_string(),
                kind: command.kind,
                scope,
                ..Check::default()
            },
            runner: command.runner.map(|runner| runner.name.into()),
            source: command.source,
            manner: command.manner,
            filter: command.filter.clone(),
            is_repeated: action.flow.echo.may_repeat
                && !action.words.iter().any(|word| word.contains('$')),
            reach: Reach {
                has_own_settings: action.words[..action.program_at]
                    .iter()
                    .any(|word| is_setting(word)),
                ..Reach::new(command, place, &folder, &targets.collect::<Vec<_>>())
            },
            flow: action.flow.clone(),
            is_projects: known.is_some()
                && action.check.is_none()
                && command.source != Source::Guess,
            is_push: action.kind == ActionKind::Commit && action.has_word("push"),
        }
    }

    pub fn is_known(&self) -> bool {
        self.action == ActionKind::Check
    }

    pub fn runner(&self) -> Option<&'static Runner> {
        Runner::named(self.runner.as_deref()?)
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.runner().is_some_and(|runner| runner.has(wanted))
    }

    /// Whether its output may be that of any runner.
    pub fn may_run_any(&self) -> bool {
        self.runner.is_none() || self.reach.breadth != Breadth::Tool || self.has(Trait::RunsOthers)
    }

    /// The check with its texts cut to length.
    pub fn storable_check(&self) -> Check {
        let check = &self.check;
        let mut scope = Scope::default();
        if !check.scope.folder.is_empty() {
            scope.folder = path_label(&check.scope.folder);
        }
        let files = check.scope.files.iter().take(MAX_STORED_FILES);
        scope.files = files.map(|file| shell::storable(file)).collect();
        scope.filter = check.scope.filter.as_deref().map(shell::storable);
        Check { command: shell::storable(&check.command), scope, ..check.clone() }
    }
}

fn is_setting(word: &str) -> bool {
    word.contains('=') && !word.starts_with('-')
}

/// A secret may pass for a file or a filter, so only the words that the label has kept stay.
fn as_in_label(text: &str, action: &Action) -> String {
    let is_kept = |word: &str| action.label.contains(word) || lists("and not", word);
    let words = text.split_whitespace().map(|word| if is_kept(word) { word } else { GAP });
    words.collect::<Vec<_>>().join(" ")
}

/// The check that this action is, if it begins with the words of one of the project's patterns.
fn named_by(patterns: &[String], action: &Action) -> Option<CheckCommand> {
    let pattern = patterns.iter().find(|pattern| shell::begins_with(action, pattern))?;
    let name = action.program_words().join(" ");
    let by_its_title = shell::check_of_title(name.clone(), pattern);
    let kind = by_its_title.map_or(CheckKind::Test, |check| check.kind);
    Some(CheckCommand { name, kind, breadth: Breadth::Task, ..CheckCommand::default() })
}

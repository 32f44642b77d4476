//! Which rules a call runs into.

use crate::engine::evidence::Place;
use crate::model::action::{Action, Change, How};
use crate::model::filename;
use crate::model::rule::{Rule, RuleOrigin, Subject};
use crate::model::tool::Tool;
use crate::shell;
use crate::util::text::path_label;

const MAX_MATCHES_OF_A_RULE: usize = 10;

pub struct Match<'a> {
    pub rule: &'a Rule,
    /// The command or the file that it matched, as it may be stored.
    pub what: String,
    /// What the line itself does to the rule's `unless`.
    pub line: LineBefore,
}

/// What the earlier commands of the line mean for the state of the code. The worst is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LineBefore {
    Edits,
    Nothing,
    /// The command runs only if a check has just passed.
    Checks,
}

/// `place` is that of the call. `home` is what `~` stands for.
pub fn find<'a>(
    rules: &'a [Rule],
    project_checks: &[String],
    tool: &Tool,
    place: &Place,
    home: &str,
) -> Vec<Match<'a>> {
    let mut matches = Vec::new();
    for rule in rules {
        let own_checks = if rule.origin == RuleOrigin::Project { project_checks } else { &[] };
        let found = tool.actions.iter().enumerate().filter_map(|(at, action)| {
            let what = matched_in(rule, action, place, home)?;
            Some(Match { rule, what, line: line_before(&tool.actions, at, own_checks, place) })
        });
        // Of `test && commit; commit`, the second is the one that counts.
        matches.extend(found.take(MAX_MATCHES_OF_A_RULE).min_by_key(|one| one.line));
    }
    matches
}

fn matched_in(rule: &Rule, action: &Action, place: &Place, home: &str) -> Option<String> {
    match &rule.subject {
        Subject::Command(words) if shell::begins_with(action, words) => {
            Some(shell::label(&action.text))
        }
        Subject::Command(_) => None,
        Subject::Path(pattern) => {
            action.changes.iter().chain(&action.vague_changes).find_map(|change| {
                let path =
                    filename::from_home(home, &place.absolute(&action.folder, change.file.path()?));
                let inside = place.in_project(&path).map(in_its_checkout);
                if is_changed(pattern, change, &path, inside, home) {
                    Some(path_label(inside.unwrap_or(&path)))
                } else {
                    None
                }
            })
        }
    }
}

/// Hosts put worktrees inside the project, as in `.claude/worktrees/NAME`.
fn in_its_checkout(path: &str) -> &str {
    match path.split_once("worktrees/") {
        Some((_, rest)) if path.starts_with('.') => {
            rest.split_once('/').map_or(path, |(_, rest)| rest)
        }
        _ => path,
    }
}

/// As in `.gitignore`: a pattern with no `/` matches at any depth, and a folder's takes in
/// its files.
fn is_changed(
    pattern: &str,
    change: &Change,
    path: &str,
    inside: Option<&str>,
    home: &str,
) -> bool {
    let has_folder = pattern.trim_end_matches(['/', '\\']).contains(['/', '\\']);
    let pattern = filename::from_home(home, &filename::join("", pattern));
    let takes_folder = matches!(change.how, How::Removed | How::MovedAway | How::Restored);
    if filename::is_absolute(&pattern) && fits(&pattern, path, takes_folder) {
        return true;
    }
    let pattern =
        if has_folder { pattern.trim_start_matches('/').into() } else { format!("**/{pattern}") };
    inside.is_some_and(|inside| fits(&pattern, inside, takes_folder))
}

fn fits(pattern: &str, path: &str, takes_folder: bool) -> bool {
    // `rm -r db` changes `db/migrations/**`, and `cp a db/migrations` writes into it.
    let folder = path.trim_end_matches("/*");
    let holds_it = takes_folder && !folder.is_empty() && filename::below(folder, pattern).is_some();
    // In `app/[id]/**` the brackets are most often part of the name.
    let as_typed = pattern.replace('[', "\\[");
    holds_it
        || pattern.strip_suffix("/**") == Some(path)
        || [pattern, &as_typed].iter().any(|pattern| {
            fast_glob::glob_match(pattern, path)
                || fast_glob::glob_match(format!("{pattern}/**"), path)
        })
}

fn line_before(actions: &[Action], at: usize, own_checks: &[String], place: &Place) -> LineBefore {
    for (index, action) in actions[..at].iter().enumerate().rev() {
        let is_check = action.check.is_some()
            || own_checks.iter().any(|words| shell::begins_with(action, words));
        if is_check && index + action.flow.guards >= at {
            return LineBefore::Checks;
        }
        if action.changes.iter().any(|change| is_edit_of_code(action, change, place)) {
            return LineBefore::Edits;
        }
    }
    LineBefore::Nothing
}

fn is_edit_of_code(action: &Action, change: &Change, place: &Place) -> bool {
    let Some(path) = change.file.path() else { return true };
    let path = place.absolute(&action.folder, path);
    let is_authored = matches!(change.how, How::Edited | How::Written | How::WrittenAsPatcher);
    is_authored
        && place
            .in_project(&path)
            .is_some_and(|path| filename::is_code(path) && !filename::is_generated(path))
}

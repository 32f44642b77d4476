//! Which rules a call runs into.

use std::path::PathBuf;

use super::added_text::AddedText;
use super::paths::{Target, is_anchored};
use crate::config::rule_book::{Root, RuleBook};
use crate::config::settings::rules::RuleFile;
use crate::config::touched::Touched;
use crate::engine::evidence::{Passage, Place};
use crate::model::action::{Action, Change, How};
use crate::model::filename;
use crate::model::rule::{Rule, RuleOrigin};
use crate::model::tool::Tool;
use crate::shell;
use crate::util::text::path_label;

#[derive(Default)]
pub struct Matches {
    /// Each rule once.
    pub list: Vec<Match>,
    /// Some rule that can stop a call holds where this one goes, whether or not it matches.
    pub is_guarded: bool,
    /// The call changes more files, or adds more text, than was looked at for such a rule.
    pub is_partly_unseen: bool,
}

pub struct Match {
    pub rule: Rule,
    /// The one of its patterns that matched.
    pub pattern: String,
    /// The file that states it.
    pub file: PathBuf,
    /// The command or the file that it matched, as it may be stored.
    pub what: String,
    /// What the line itself does to the rule's `unless`.
    pub line: LineBefore,
    pub passage: Passage,
    /// What the files show to be unchecked, in a sentence.
    pub why: Option<String>,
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
pub fn find(book: &RuleBook, tool: &Tool, place: &Place, home: &str, has_ended: bool) -> Matches {
    if book.is_empty() {
        return Matches::default();
    }
    // Once the call has ended, the disk no longer shows what a file held before it.
    let added = AddedText::new(book.touched().filter(|_| !has_ended));
    let found = Matches::default();
    let mut search = Search { book, place, home, added, found, last_folder: None };
    if tool.is_too_large {
        search.found.is_guarded = book.guards(&search.roots_at("", ""));
    }
    for actions in [&tool.actions, &tool.possible_actions] {
        for at in 0..actions.len() {
            search.add_action(&Step { actions, at });
        }
    }
    search.found
}

/// One action, among the others of its line.
struct Step<'a> {
    actions: &'a [Action],
    at: usize,
}

struct Search<'a> {
    book: &'a RuleBook,
    place: &'a Place,
    home: &'a str,
    added: AddedText<'a>,
    found: Matches,
    /// The latest action's folder and its roots. The next most often has the same.
    last_folder: Option<(&'a str, Vec<Root>)>,
}

impl<'a> Search<'a> {
    fn add_action(&mut self, step: &Step<'a>) {
        let action = &step.actions[step.at];
        let roots = match self.last_folder.take() {
            Some((folder, roots)) if folder == action.folder => roots,
            _ => self.roots_at(&action.folder, ""),
        };
        self.add_in_folder(step, &action.folder, &roots);
        let mut others = action.elsewhere.folders.clone();
        if action.elsewhere.may_be_at_root {
            for root in self.roots_at("", "") {
                others.extend([filename::join(&root.folder, &action.folder), root.folder]);
            }
        }
        for folder in others {
            self.add_in_folder(step, &folder, &self.roots_at(&folder, ""));
        }
        if let Some(named) = &action.elsewhere.named_folder {
            self.add_commands(step, &self.roots_at(&action.folder, named));
        }
        self.last_folder = Some((&action.folder, roots));
    }

    fn add_in_folder(&mut self, step: &Step, folder: &str, roots: &[Root]) {
        self.add_commands(step, roots);
        for change in step.actions[step.at].possible_changes() {
            let Some(path) = change.file.path() else { continue };
            let path = self.whole(folder, path);
            for target in Target::all_of(&path, change, self.book.touched()) {
                self.add_paths(step, &target, roots);
            }
        }
    }

    fn whole(&self, folder: &str, path: &str) -> String {
        filename::from_home(self.home, &self.place.unlinked(self.place.absolute(folder, path)))
    }

    fn roots_at(&self, folder: &str, path: &str) -> Vec<Root> {
        let folder = self.whole(folder, path);
        let mut roots = self.book.roots_of(&folder);
        if self.book.touched().is_some() && self.place.in_project(&folder) != Some("") {
            let real = Touched::behind_links(&folder);
            roots.extend(if real == folder { Vec::new() } else { self.book.roots_of(&real) });
        }
        roots
    }

    fn add_commands(&mut self, step: &Step, roots: &[Root]) {
        let action = &step.actions[step.at];
        self.found.is_guarded = self.found.is_guarded || self.book.guards(roots);
        for file in self.book.files_under(roots) {
            for rule in &file.list {
                let mut patterns = rule.subject.commands.iter();
                if let Some(words) = patterns.find(|words| shell::begins_with(action, words)) {
                    self.add(step, file, rule, words, || shell::storable(&action.label));
                }
            }
        }
    }

    /// The rules around the call's folder count too, as one may name a path outside its project.
    fn add_paths(&mut self, step: &Step, target: &Target, calls_roots: &[Root]) {
        self.added.go_to_next_file();
        let own_roots = self.book.roots_of(target.folder());
        self.found.is_guarded = self.found.is_guarded || self.book.guards(&own_roots);
        let roots = || own_roots.iter().chain(calls_roots);
        let users = self.book.users_files();
        for root in roots() {
            for file in root.files.iter().chain(users) {
                self.add_paths_of(step, file, target, |pattern| {
                    target.meets(pattern, &root.folder)
                });
            }
        }
        let home = self.home;
        for file in roots().flat_map(|root| &root.files).chain(users) {
            let whole = |pattern: &str| target.meets_whole(pattern, home).then_some(&*target.path);
            self.add_paths_of(step, file, target, whole);
        }
        // The user's rule on a name also holds outside every checkout, but not for scratch files.
        let in_home = filename::below(home, &target.path);
        if own_roots.is_empty() && (in_home.is_some() || !Place::is_temporary(&target.path)) {
            let top = if in_home.is_some() {
                home
            } else {
                target.path.split_inclusive('/').next().unwrap_or("")
            };
            let by_name =
                |pattern: &str| target.meets(pattern, top).filter(|_| !is_anchored(pattern));
            for file in users {
                self.add_paths_of(step, file, target, |it| by_name(it).map(|_| &*target.path));
            }
        }
    }

    /// `meets` gives the path to show, if a pattern takes it in.
    fn add_paths_of<'p>(
        &mut self,
        step: &Step,
        file: &RuleFile,
        target: &Target,
        meets: impl Fn(&str) -> Option<&'p str>,
    ) {
        let is_incomplete = self.book.touched().is_some_and(Touched::is_incomplete);
        for rule in &file.list {
            if rule.allows_restoring() && shell::puts_back(&step.actions[step.at], target.change) {
                continue;
            }
            let mut paths = rule.subject.paths.iter();
            let Some(text) = &rule.subject.text else {
                self.found.is_partly_unseen |= is_incomplete
                    && rule.can_stop_a_call()
                    && paths.clone().any(|it| needs_the_files(it));
                if let Some((pattern, path)) = paths.find_map(|it| Some((it, meets(it)?))) {
                    self.add(step, file, rule, pattern, || path_label(path));
                }
                continue;
            };
            let path = if paths.len() == 0 { meets("*") } else { paths.find_map(|it| meets(it)) };
            match path.map(|path| (path, self.added.has(text, target))) {
                Some((path, Some(true))) => self.add(step, file, rule, text, || path_label(path)),
                Some((_, None)) => self.found.is_partly_unseen |= rule.can_stop_a_call(),
                _ => {}
            }
        }
    }

    fn add(
        &mut self,
        step: &Step,
        file: &RuleFile,
        rule: &Rule,
        pattern: &str,
        what: impl Fn() -> String,
    ) {
        let (mut line, mut passage) = (LineBefore::Nothing, Passage::default());
        if rule.unless.is_some() {
            let mut own_checks = file.checks.clone();
            if rule.origin == RuleOrigin::Project {
                own_checks.extend_from_slice(self.book.project_checks());
            }
            let checks;
            (line, checks) = line_before(step.actions, step.at, &own_checks, self.place);
            let folder = step.actions[step.at].folder.clone();
            passage = Passage { place: self.place.clone(), folder, checks, patterns: own_checks };
        }
        match self.found.list.iter_mut().find(|known| known.rule.says_the_same_as(rule)) {
            // Of `test && commit; commit`, the second is the one that counts.
            Some(known) if line < known.line => {
                (known.what, known.line, known.passage) = (what(), line, passage);
                known.pattern = pattern.into();
            }
            Some(_) => {}
            None => self.found.list.push(Match {
                rule: rule.clone(),
                pattern: pattern.into(),
                file: file.path.clone(),
                what: what(),
                line,
                passage,
                why: None,
            }),
        }
    }
}

/// A pattern that leads from a root is met by the folder's own path.
fn needs_the_files(pattern: &str) -> bool {
    !is_anchored(pattern) || pattern.contains('*') && !pattern.ends_with("/**")
}

/// Also returns the checks since the line's last edit that must pass for the command to run.
fn line_before(
    actions: &[Action],
    at: usize,
    own_checks: &[String],
    place: &Place,
) -> (LineBefore, Vec<Action>) {
    let mut checks = Vec::new();
    let mut has_edited = false;
    for (index, action) in actions[..at].iter().enumerate().rev() {
        let is_listed = action.check.as_ref().is_some_and(|check| !check.manner.is_lenient);
        let is_check =
            is_listed || own_checks.iter().any(|words| shell::begins_with(action, words));
        if is_check && index + action.flow.guards >= at {
            checks.push(action.clone());
        } else if action.changes.iter().any(|change| is_edit_of_code(action, change, place)) {
            has_edited = true;
            break;
        }
    }
    let line = match (checks.is_empty(), has_edited) {
        (false, _) => LineBefore::Checks,
        (true, true) => LineBefore::Edits,
        (true, false) => LineBefore::Nothing,
    };
    (line, checks)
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

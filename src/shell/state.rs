//! The shell's folder, variables and options, as far as a command line shows them.

use std::collections::{HashMap, VecDeque};

use super::flow::Options;
use super::programs::{Program, is_assignment};
use crate::model::action::{Change, Elsewhere, How};
use crate::model::filename;
use crate::model::tool::ChangedFile;
use crate::util::bounded::push_bounded;
use crate::util::sh::syntax::{Group, Simple, is_a_file};
use crate::util::text::head;

const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 20;
const MAX_LOOP_FOLDERS: usize = 200;
/// Stands for whatever `mktemp` makes.
const SCRATCH_PATH: &str = "/tmp/mktemp";

/// What earlier commands of the line have set.
#[derive(Default)]
pub struct Shell {
    pub folder: String,
    pub elsewhere: Elsewhere,
    /// The folders to return to as the open groups end. Only a subshell has one.
    outer_folders: Vec<Option<(String, Elsewhere)>>,
    /// Where `cd -` and `popd` lead.
    previous_folder: String,
    variables: HashMap<String, String>,
    /// The variable of the latest `for`, and what it goes through.
    loop_over: Option<(String, Vec<String>)>,
    /// The links that the line has made, each with its target. Both lead from where the line began.
    links: VecDeque<(String, String)>,
    pub options: Options,
}

impl Shell {
    /// A shell that another starts. It has only that one's folder.
    pub fn child(&self) -> Self {
        Self { folder: self.folder.clone(), elsewhere: self.elsewhere.clone(), ..Self::default() }
    }

    pub fn open(&mut self, group: Group) {
        let is_subshell = matches!(group, Group::Subshell | Group::Substitution);
        self.outer_folders.push(is_subshell.then(|| (self.folder.clone(), self.elsewhere.clone())));
    }

    pub fn close(&mut self) {
        if let Some(Some(outer)) = self.outer_folders.pop() {
            (self.folder, self.elsewhere) = outer;
        }
    }

    /// Takes in a `cd`, a `set` or an assignment.
    pub fn follow(&mut self, command: &Simple, program: &Program) {
        self.options.follow(program);
        match (program.name, program.operands().next()) {
            ("cd" | "pushd", Some(path)) if path.contains("$(mktemp") => {
                self.previous_folder = std::mem::replace(&mut self.folder, SCRATCH_PATH.into());
            }
            ("for", Some(name)) => {
                let items: Vec<_> = program.operands().skip(2).map(String::from).collect();
                // A loop over prose edits no code. Of other loops, the files are not known.
                if !items.iter().any(|path| filename::is_code(path)) {
                    self.variables.extend(items.first().map(|path| (name.into(), path.clone())));
                }
                self.loop_over = Some((name.into(), items));
            }
            ("ln", Some(target)) => self.follow_link(program, target),
            ("cd" | "pushd", Some(path)) => {
                self.follow_vague_cd(path);
                let folder = self.expand(path).map(|path| filename::join(&self.folder, &path));
                self.previous_folder =
                    std::mem::replace(&mut self.folder, folder.unwrap_or_default());
            }
            ("cd" | "popd", None) => std::mem::swap(&mut self.folder, &mut self.previous_folder),
            ("" | "export", _) => {
                for word in command.words.iter().filter(|word| is_assignment(word)) {
                    let (name, value) = word.split_once('=').unwrap_or_default();
                    let value = if value.contains("mktemp") { SCRATCH_PATH } else { value };
                    if let Some(value) = self.expand(head(value, MAX_PATH_BYTES)) {
                        self.variables.insert(name.into(), value);
                    }
                }
            }
            _ => {}
        }
    }

    /// A `cd` may go to each item of a loop.
    fn follow_vague_cd(&mut self, path: &str) {
        self.elsewhere.may_be_at_root |= self.leads_from_unknown(path);
        let paths = self.for_each_item(path).unwrap_or_default();
        let folders =
            paths.iter().take(MAX_LOOP_FOLDERS).map(|path| filename::join(&self.folder, path));
        self.elsewhere.folders = folders.collect();
    }

    /// Whether the path begins with a variable or a substitution that we cannot expand.
    pub fn leads_from_unknown(&self, path: &str) -> bool {
        path.starts_with(['$', '`'])
            && self.expand(path).is_none()
            && self.for_each_item(path).is_none()
    }

    /// `None` unless the path has the loop's variable in it.
    fn for_each_item(&self, path: &str) -> Option<Vec<String>> {
        let (name, items) = self.loop_over.as_ref()?;
        let paths = items.iter().filter_map(|item| self.fill_in(path, Some((name, item))));
        (path.contains('$') && path.contains(name.as_str())).then(|| paths.collect())
    }

    /// The path with a variable at its start filled in. `None` if it has one that we do not know.
    fn expand(&self, path: &str) -> Option<String> {
        let Some(rest) = path.strip_prefix('$') else {
            return if path.contains(['$', '`']) { None } else { Some(path.into()) };
        };
        let (variable, rest) = rest.split_at(rest.find(['/', '\\']).unwrap_or(rest.len()));
        let value = match variable.trim_matches(['{', '}']) {
            name if self.variables.contains_key(name) => &self.variables[name],
            "TMPDIR" | "TMP" | "TEMP" | "env:TEMP" | "env:TMP" => "/tmp",
            "HOME" => "~",
            "PWD" => ".",
            _ => return None,
        };
        Some(head(&format!("{value}{rest}"), MAX_PATH_BYTES).into())
    }

    fn follow_link(&mut self, program: &Program, target: &str) {
        let Some(name) = program.operands().nth(1) else { return };
        let link = filename::join(&self.folder, name);
        // The target of a symbolic link leads from the link's folder.
        let is_symbolic = program.args.iter().any(|arg| arg.starts_with('-') && arg.contains('s'));
        let from = if is_symbolic { filename::join(&link, "..") } else { self.folder.clone() };
        push_bounded(&mut self.links, (link, filename::join(&from, target)), MAX_LINKS);
    }

    /// Every path that a change may mean: with its variables filled in as far as they are known,
    /// for each item of a loop, and through a link that the line has made.
    pub fn spellings_of(&self, change: &Change) -> Vec<Change> {
        let Some(path) = change.file.path().filter(|path| is_a_file(path)) else {
            return Vec::new();
        };
        let path = head(path, MAX_PATH_BYTES);
        let mut paths =
            self.for_each_item(path).unwrap_or_else(|| Vec::from_iter(self.fill_in(path, None)));
        if !matches!(change.how, How::Removed | How::MovedAway) {
            paths.extend(self.behind_a_link(path));
        }
        paths.into_iter().map(|path| Change { file: path.into(), ..change.clone() }).collect()
    }

    /// An unknown variable stays as it is. At the start of a path, it most often leads to the
    /// project's root, so it is dropped. `None` if nothing that is known is left.
    fn fill_in(&self, path: &str, loop_variable: Option<(&str, &str)>) -> Option<String> {
        let mut pieces = path.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let bare = piece.trim_start_matches('{');
            let rest = bare.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
            let name = &bare[..bare.len() - rest.len()];
            let item = loop_variable.filter(|(own, _)| *own == name).map(|(_, item)| item.into());
            match item.or_else(|| self.expand(&format!("${name}"))) {
                Some(value) => filled += &(value + rest.strip_prefix('}').unwrap_or(rest)),
                None => filled += &format!("${piece}"),
            }
            filled.truncate(head(&filled, MAX_PATH_BYTES).len());
        }
        if !filled.starts_with(['$', '`']) {
            return Some(filled);
        }
        let (variable, rest) = filled.split_once('/')?;
        let is_known =
            !rest.is_empty() && !rest.starts_with(['*', '$']) && !variable.contains("mktemp");
        is_known.then(|| rest.into())
    }

    /// The result leads from the present folder, as `path` does.
    fn behind_a_link(&self, path: &str) -> Option<String> {
        if self.links.is_empty() {
            return None;
        }
        let path = filename::join(&self.folder, path);
        let mut links = self.links.iter();
        let (target, rest) =
            links.find_map(|(link, target)| Some((target, filename::below(link, &path)?)))?;
        let back = "../".repeat(self.folder.split('/').filter(|name| !name.is_empty()).count());
        Some(filename::join(&back, &filename::join(target, rest)))
    }

    /// Fills in the change's path. Returns whether it is a change to a file at all.
    pub fn resolve(&self, change: &mut Change) -> bool {
        let Some(path) = change.file.path() else { return true };
        if !is_a_file(path) {
            return false;
        }
        if let Some(path) = self.expand(path).filter(|path| !path.contains("{}")) {
            change.file = path.into();
            return true;
        }
        let is_surely_an_edit = change.how == How::Edited || filename::is_source(path);
        let is_scratch = path.starts_with("/tmp/");
        change.file = ChangedFile::Unknown;
        is_surely_an_edit && !is_scratch
    }
}

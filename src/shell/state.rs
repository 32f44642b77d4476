//! The shell's folder, variables and options, as far as a command line shows them.

use std::collections::HashMap;

use super::flow::Options;
use super::programs::{Program, is_assignment};
use super::syntax::{Group, Simple};
use crate::model::action::{Change, How};
use crate::model::filename;
use crate::model::tool::ChangedFile;
use crate::util::text::head;

const MAX_PATH_BYTES: usize = 4096;
const MAX_LOOP_ITEMS: usize = 20;
/// Stands for whatever `mktemp` makes.
const SCRATCH_PATH: &str = "/tmp/mktemp";

/// What earlier commands of the line have set.
#[derive(Default)]
pub struct Shell {
    pub folder: String,
    /// The folders to return to as the open groups end. Only a subshell has one.
    outer_folders: Vec<Option<String>>,
    /// Where `cd -` and `popd` lead.
    previous_folder: String,
    variables: HashMap<String, String>,
    /// The variable of the latest `for`, and what it goes through.
    loop_over: Option<(String, Vec<String>)>,
    pub options: Options,
}

impl Shell {
    /// A shell that another starts. It has only that one's folder.
    pub fn child(&self) -> Self {
        Self { folder: self.folder.clone(), ..Self::default() }
    }

    pub fn open(&mut self, group: Group) {
        let is_subshell = matches!(group, Group::Subshell | Group::Substitution);
        self.outer_folders.push(if is_subshell { Some(self.folder.clone()) } else { None });
    }

    pub fn close(&mut self) {
        if let Some(Some(folder)) = self.outer_folders.pop() {
            self.folder = folder;
        }
    }

    /// Takes in a `cd`, a `set` or an assignment.
    pub fn follow(&mut self, command: &Simple, program: &Program) {
        self.options.follow(program);
        match (program.name, program.operands().next()) {
            ("cd" | "pushd", Some(path)) if path.contains("$(mktemp") => {
                self.previous_folder = std::mem::replace(&mut self.folder, SCRATCH_PATH.into());
            }
            // A loop over prose edits no code. Of other loops, the files are not known.
            ("for", Some(name))
                if program.operands().skip(2).all(|path| !filename::is_code(path)) =>
            {
                self.variables
                    .extend(program.operands().nth(2).map(|path| (name.into(), path.into())));
            }
            ("for", Some(name)) => {
                let items = program.operands().skip(2).take(MAX_LOOP_ITEMS);
                self.loop_over = Some((name.into(), items.map(String::from).collect()));
            }
            ("cd" | "pushd", Some(path)) => {
                // A variable that we cannot expand most often leads to the project's root.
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

    /// What can still be told of a path with a variable in it: its folder, or its loop's items.
    pub fn outline_of(&self, change: &Change) -> Vec<Change> {
        let path = change.file.path().unwrap_or_default();
        let Some((before, after)) = path.split_once(['$', '`']) else { return Vec::new() };
        let mut paths = Vec::new();
        match &self.loop_over {
            _ if !before.is_empty() => paths.push(head(path, MAX_PATH_BYTES)),
            Some((name, items)) if after.trim_matches(['{', '}']) == name => {
                paths.extend(items.iter().map(String::as_str));
            }
            _ => {}
        }
        paths.into_iter().map(|path| Change::new(path, change.how)).collect()
    }

    /// Fills in the change's path. Returns whether it is a change to a file at all.
    pub fn resolve(&self, change: &mut Change) -> bool {
        let Some(path) = change.file.path() else { return true };
        if path.starts_with("/dev/") {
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

//! What the process is given: the home folder, the working folder and the environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::layout::Store;
use crate::util::text::printable;
use crate::util::{files, os, paths};

pub const PROJECT_FILE: &str = ".inner-os.toml";

#[derive(Clone, Debug)]
pub struct Machine {
    pub home: PathBuf,
    pub cwd: PathBuf,
    pub store: Store,
    vars: Vec<(String, OsString)>,
}

impl Machine {
    pub fn here() -> Self {
        let mut vars = Vec::new();
        for (name, value) in std::env::vars_os() {
            vars.extend(name.to_str().map(|name| (os::variable_name(name), value)));
        }
        // Nothing can be written under a home that is nowhere, but hooks still answer.
        let home = std::env::home_dir().unwrap_or_else(|| os::NOWHERE.into());
        Self::new(home, std::env::current_dir().unwrap_or_default(), vars)
    }

    pub fn new(home: PathBuf, cwd: PathBuf, vars: Vec<(String, OsString)>) -> Self {
        let mut machine = Self { store: Store::at(PathBuf::new()), home, cwd, vars };
        machine.store = Store::at(machine.folder("INNER_OS_HOME", ".inner-os"));
        machine
    }

    /// An empty variable counts as unset.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    /// The variables that are neither empty nor invalid UTF-8.
    pub fn vars(&self) -> impl Iterator<Item = (&str, &str)> {
        let set = self.vars.iter().filter(|(_, value)| !value.is_empty());
        set.filter_map(|(name, value)| Some((name.as_str(), value.to_str()?)))
    }

    pub fn path_in(&self, variable: &str) -> Option<PathBuf> {
        let (_, value) =
            self.vars.iter().find(|(name, value)| name == variable && !value.is_empty())?;
        Some(self.expand(value))
    }

    /// A path as a person gives it: from the working folder, or from `~`.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        self.cwd.join(paths::from_home(&self.home, path.as_ref())).components().collect()
    }

    /// The home with its links resolved, to compare with the working folder and projects.
    pub fn real_home(&self) -> PathBuf {
        os::real_path(&self.home)
    }

    /// The folder that `variable` names, else `default` under the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        self.path_in(variable).unwrap_or_else(|| self.home.join(paths::native(default.as_ref())))
    }

    pub fn program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, self.var("PATH"), &self.cwd).ok()
    }

    /// A program that is safe to run unasked.
    pub fn trusted_program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, Some(self.trusted_path()), &self.home).ok()
    }

    /// The `PATH` without the folders that a cloned repository can fill, such as `.` or its
    /// `node_modules/.bin`.
    pub fn trusted_path(&self) -> OsString {
        let project = self.project();
        let is_repository = is_project_root(&project) && !self.real_home().starts_with(&project);
        let mut folders: Vec<_> =
            std::env::split_paths(self.var("PATH").unwrap_or_default()).collect();
        folders.retain(|folder| folder.is_absolute());
        if is_repository {
            folders.retain(|folder| !os::real_path(folder).starts_with(&project));
        }
        // An empty PATH would stand for the working folder.
        folders.push(os::NOWHERE.into());
        std::env::join_paths(folders).unwrap_or_default()
    }

    pub fn project(&self) -> PathBuf {
        self.project_of(&self.cwd)
    }

    /// The repository around `folder`. The search stops below the home, which may be kept in git.
    pub fn project_of(&self, folder: &Path) -> PathBuf {
        let folder = os::real_path(&paths::restore(folder));
        let home = self.real_home();
        let mut below_home =
            folder.ancestors().take_while(|ancestor| *ancestor != home && ancestor.has_root());
        below_home.find(|ancestor| is_project_root(ancestor)).unwrap_or(&folder).into()
    }

    /// A path as one word of a command that a person is to paste into their shell.
    pub fn as_argument(&self, path: &Path) -> String {
        if cfg!(windows) {
            return format!("\"{}\"", printable(&path.to_string_lossy()));
        }
        let shown = self.show(path);
        let (home, rest) = shown.split_at(if shown.starts_with("~/") { "~/".len() } else { 0 });
        format!("{home}{}", shlex::try_quote(rest).unwrap_or_default())
    }

    /// A path as people write it, with `~` for the home folder.
    pub fn show(&self, path: &Path) -> String {
        let in_home =
            path.strip_prefix(&self.home).or_else(|_| path.strip_prefix(self.real_home()));
        let short: PathBuf = match in_home {
            Ok(rest) => Path::new("~").join(rest).components().collect(),
            Err(_) => paths::native(path),
        };
        printable(&short.to_string_lossy())
    }
}

fn is_project_root(folder: &Path) -> bool {
    folder.join(".git").exists() || folder.join(PROJECT_FILE).exists()
}

/// The main checkout of a Git worktree, whose `.git` is a file that names `.git/worktrees/NAME`.
pub fn main_checkout_of(worktree: &Path) -> Option<PathBuf> {
    let text = files::read_text(&worktree.join(".git"), 8192).ok()??;
    let own_folder = os::real_path(&worktree.join(text.strip_prefix("gitdir:")?.trim()));
    let worktrees = own_folder.parent()?;
    if worktrees.ends_with(".git/worktrees") {
        worktrees.ancestors().nth(2).map(PathBuf::from)
    } else {
        None
    }
}

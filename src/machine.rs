//! What comes in from the edge: the home folder, the working folder and the environment.

use std::path::{Path, PathBuf};

use crate::store::Store;

pub const PROJECT_FILE: &str = ".inner-os.toml";

#[derive(Clone, Debug)]
pub struct Machine {
    pub home: PathBuf,
    pub cwd: PathBuf,
    pub store: Store,
    vars: Vec<(String, String)>,
}

impl Machine {
    pub fn here() -> Self {
        let vars = std::env::vars_os().filter_map(|(k, v)| Some((k.into_string().ok()?, v.into_string().ok()?)));
        // With no home at all, use one under which nothing can be written: hooks still answer.
        let home = directories::BaseDirs::new().map_or(crate::os::NOWHERE.into(), |dirs| dirs.home_dir().into());
        Self::new(home, std::env::current_dir().unwrap_or_default(), vars.collect())
    }

    pub fn new(home: PathBuf, cwd: PathBuf, vars: Vec<(String, String)>) -> Self {
        let mut machine = Self { store: Store::at(PathBuf::new()), home, cwd, vars };
        machine.store = Store::at(machine.folder("INNER_OS_HOME", ".inner-os"));
        machine
    }

    /// An empty variable counts as unset.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub fn vars(&self) -> impl Iterator<Item = (&str, &str)> {
        self.vars.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn path_in(&self, variable: &str) -> Option<PathBuf> {
        self.var(variable).map(|path| self.expand(path))
    }

    pub fn expand(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(|| self.cwd.join(path), |rest| self.home.join(rest))
    }

    /// The folder that `variable` names, else `default` under the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        self.path_in(variable).unwrap_or_else(|| self.home.join(default))
    }

    pub fn program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, self.var("PATH"), &self.cwd).ok()
    }

    pub fn project(&self) -> PathBuf {
        self.project_of(&self.cwd)
    }

    /// The repository around `folder`. A home kept in git does not swallow the projects under it.
    pub fn project_of(&self, folder: &Path) -> PathBuf {
        let folder = crate::os::real_path(folder);
        let is_root = |it: &&Path| it.join(".git").exists() || it.join(PROJECT_FILE).exists();
        folder.ancestors().take_while(|it| *it != self.home).find(is_root).unwrap_or(&folder).into()
    }

    /// A path as people write it, with `~` for the home folder.
    pub fn show(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.home).map_or(path.into(), |rest| Path::new("~").join(rest));
        crate::text::printable(&short.to_string_lossy())
    }
}

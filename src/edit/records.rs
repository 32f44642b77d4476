//! `installs.json`: what we installed where, and how each file was before.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::plan::Step;
use crate::config::layout::Store;
use crate::config::machine::Machine;
use crate::util::error::{Error, Result};
use crate::util::os::real_path;
use crate::util::{files, paths};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InstallRecords {
    v: u32,
    pub installs: Vec<Install>,
    pub files: BTreeMap<PathBuf, Touched>,
    /// The folders that we made.
    pub folders: BTreeSet<PathBuf>,
    /// Where this file was when it was written. Format 1 did not say.
    #[serde(default)]
    origin: Option<Origin>,
    /// The installs that belong to the home of which this one is a copy.
    #[serde(skip)]
    pub of_the_original: Vec<Install>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Origin {
    store: PathBuf,
    home: PathBuf,
    real_home: PathBuf,
}

impl Origin {
    fn of(machine: &Machine) -> Self {
        let as_stored = |path: &Path| PathBuf::from(paths::text(path));
        Self {
            store: as_stored(&machine.store.root),
            home: as_stored(&machine.home),
            real_home: as_stored(&machine.real_home()),
        }
    }

    fn usual(home: &Path) -> Self {
        Self { store: home.join(".inner-os"), home: home.into(), real_home: real_path(home) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Hooks,
    Static,
    Statusline,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Install {
    pub host: String,
    pub mode: Mode,
    /// The project, or the host's folder: a user may have several.
    pub root: PathBuf,
    pub project: bool,
    pub binary: String,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Touched {
    /// The file without us, or `None` if there was no file.
    pub backup: Option<PathBuf>,
    /// The SHA-256 of the file as we left it.
    pub left: String,
}

impl Install {
    pub fn replaces(&self, other: &Self) -> bool {
        (&self.host, self.mode, &self.root, self.project)
            == (&other.host, other.mode, &other.root, other.project)
    }

    pub fn project(&self) -> Option<&Path> {
        self.project.then_some(&self.root)
    }

    /// Its project was moved or deleted.
    pub fn is_gone(&self) -> bool {
        self.project && !self.root.is_dir()
    }
}

impl InstallRecords {
    pub fn load(machine: &Machine) -> Result<Self> {
        let mut records = Self::read(&machine.store.installs())?;
        let here = Origin::of(machine);
        if let Some(origin) = records.origin.take().or_else(|| records.guess_origin(&here))
            && origin.store != here.store
        {
            records.relocate(&origin, &here);
        }
        records.change_paths(paths::restore);
        records.origin = Some(here);
        Ok(records)
    }

    fn read(path: &Path) -> Result<Self> {
        let Some(text) = files::read_text(path, super::json::MAX_BYTES)? else {
            return Ok(Self { v: VERSION, ..Self::default() });
        };
        match serde_json::from_str::<Self>(&text) {
            Ok(records) if records.v <= VERSION => Ok(records),
            Ok(_) => Err(Error::in_file(path, "a newer inner-os wrote this: upgrade")),
            Err(error) => Err(Error::in_file(
                path,
                format!("{error}; move it away and run `inner-os install` again"),
            )),
        }
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let path = store.installs();
        if self.installs.is_empty() && self.folders.is_empty() {
            return files::remove(&path);
        }
        let mut stored = self.clone();
        stored.change_paths(|path| paths::text(path).into());
        files::write_private(
            &path,
            &serde_json::to_string_pretty(&stored).map_err(|error| Error::in_file(&path, error))?,
        )
    }

    /// For format 1: the home that has our backups, or else one that records the same install.
    fn guess_origin(&self, here: &Origin) -> Option<Origin> {
        let backup = self.files.values().find_map(|touched| touched.backup.as_deref());
        if let Some(store) = backup.and_then(|backup| backup.ancestors().nth(2)) {
            let home =
                store.parent().filter(|_| store.ends_with(".inner-os")).unwrap_or(&here.home);
            return Some(Origin { store: store.into(), ..Origin::usual(home) });
        }
        let records_it = |home: &Path, install: &Install| {
            Self::read(&home.join(".inner-os/installs.json"))
                .is_ok_and(|other| other.installs.contains(install))
        };
        let home = self
            .installs
            .iter()
            .find_map(|install| install.root.ancestors().find(|home| records_it(home, install)));
        home.map(Origin::usual)
    }

    /// After the home was moved or copied, what lay in the old one now lies in this one.
    fn relocate(&mut self, old: &Origin, new: &Origin) {
        let moves =
            [(&old.store, &new.store), (&old.real_home, &new.real_home), (&old.home, &new.home)];
        let moved = |path: &Path| {
            moves.iter().find_map(|(from, to)| Some(to.join(path.strip_prefix(from).ok()?)))
        };
        let is_copy = old.store.join("installs.json").exists()
            && real_path(&old.store) != real_path(&new.store);
        if is_copy {
            // What lies outside the home was not copied with it, and stays the original's.
            let (copied, others) = std::mem::take(&mut self.installs)
                .into_iter()
                .partition(|it| moved(&it.root).is_some());
            (self.installs, self.of_the_original) = (copied, others);
            self.files.retain(|path, _| moved(path).is_some());
            self.folders.retain(|path| moved(path).is_some());
            for install in &mut self.installs {
                install.steps.retain(|step| moved(&step.path).is_some());
            }
        }
        self.change_paths(|path| {
            moved(path).map_or_else(|| path.into(), |path| path.components().collect())
        });
    }

    fn change_paths(&mut self, change: impl Fn(&Path) -> PathBuf) {
        for install in &mut self.installs {
            install.root = change(&install.root);
            for step in &mut install.steps {
                step.path = change(&step.path);
            }
        }
        self.folders = self.folders.iter().map(|folder| change(folder)).collect();
        for (path, mut touched) in std::mem::take(&mut self.files) {
            touched.backup = touched.backup.as_deref().map(&change);
            self.files.insert(change(&path), touched);
        }
    }

    pub fn steps_on<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Step> {
        self.installs
            .iter()
            .flat_map(|install| &install.steps)
            .filter(move |step| step.path == path)
    }
}

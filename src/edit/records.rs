//! `installs.json`: what we installed where, and how each file was before.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::json::MAX_BYTES;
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
        Self {
            store: as_stored(&machine.store.root),
            home: as_stored(&machine.home),
            real_home: as_stored(&machine.real_home()),
        }
    }

    /// A home with the store in its default place.
    fn usual(home: &Path) -> Self {
        Self { store: home.join(".inner-os"), home: home.into(), real_home: real_path(home) }
    }

    /// Where `path` lies at the `new` origin, or `None` if it is outside this store and home.
    fn moved(&self, path: &Path, new: &Self) -> Option<PathBuf> {
        let moves =
            [(&self.store, &new.store), (&self.real_home, &new.real_home), (&self.home, &new.home)];
        for (from, to) in moves {
            if let Ok(rest) = path.strip_prefix(from) {
                return Some(to.join(rest).components().collect());
            }
        }
        None
    }

    fn contains(&self, path: &Path) -> bool {
        [&self.store, &self.real_home, &self.home].iter().any(|folder| path.starts_with(folder))
    }
}

fn as_stored(path: &Path) -> PathBuf {
    paths::text(path).into()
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
        self.host == other.host
            && self.mode == other.mode
            && self.root == other.root
            && self.project == other.project
    }

    pub fn project(&self) -> Option<&Path> {
        if self.project { Some(&self.root) } else { None }
    }

    /// Whether the install's project was moved or deleted.
    pub fn is_gone(&self) -> bool {
        self.project && !self.root.is_dir()
    }
}

impl InstallRecords {
    pub fn load(machine: &Machine) -> Result<Self> {
        let mut records = Self::read(&machine.store.installs())?;
        let here = Origin::of(machine);
        let origin = records.origin.take().or_else(|| records.guess_origin(&here));
        if let Some(origin) = origin
            && origin.store != here.store
        {
            records.relocate(&origin, &here);
        }
        records.change_paths(paths::restore);
        records.origin = Some(here);
        Ok(records)
    }

    fn read(path: &Path) -> Result<Self> {
        let Some(text) = files::read_text(path, MAX_BYTES)? else {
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
        stored.change_paths(as_stored);
        let text =
            serde_json::to_string_pretty(&stored).map_err(|error| Error::in_file(&path, error))?;
        files::write_private(&path, &text)
    }

    /// For format 1: the home that has our backups, or else one that records the same install.
    fn guess_origin(&self, here: &Origin) -> Option<Origin> {
        // A backup lies two levels below the store.
        if let Some(backup) = self.files.values().find_map(|touched| touched.backup.as_deref())
            && let Some(store) = backup.ancestors().nth(2)
        {
            let home = match store.parent() {
                Some(parent) if store.ends_with(".inner-os") => parent,
                _ => &here.home,
            };
            return Some(Origin { store: store.into(), ..Origin::usual(home) });
        }
        for install in &self.installs {
            for home in install.root.ancestors() {
                let records = Self::read(&home.join(".inner-os/installs.json"));
                if records.is_ok_and(|records| records.installs.contains(install)) {
                    return Some(Origin::usual(home));
                }
            }
        }
        None
    }

    /// After the home was moved or copied, what lay in the old one now lies in the new one.
    fn relocate(&mut self, old: &Origin, new: &Origin) {
        let is_copy = old.store.join("installs.json").exists()
            && real_path(&old.store) != real_path(&new.store);
        if is_copy {
            self.keep_only_copied(old);
        }
        self.change_paths(|path| old.moved(path, new).unwrap_or_else(|| path.into()));
    }

    /// What lies outside a home is not copied with it, and still belongs to the original.
    fn keep_only_copied(&mut self, original: &Origin) {
        for mut install in mem::take(&mut self.installs) {
            if original.contains(&install.root) {
                install.steps.retain(|step| original.contains(&step.path));
                self.installs.push(install);
            } else {
                self.of_the_original.push(install);
            }
        }
        self.files.retain(|path, _| original.contains(path));
        self.folders.retain(|path| original.contains(path));
    }

    fn change_paths(&mut self, change: impl Fn(&Path) -> PathBuf) {
        for install in &mut self.installs {
            install.root = change(&install.root);
            for step in &mut install.steps {
                step.path = change(&step.path);
            }
        }
        self.folders = self.folders.iter().map(|folder| change(folder)).collect();
        for (path, mut touched) in mem::take(&mut self.files) {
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

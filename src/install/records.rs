//! `installs.json`: what we installed where, and how each file was before.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::plan::Step;
use crate::error::{Error, Result};
use crate::store::{Store, files};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Records {
    v: u32,
    pub installs: Vec<Install>,
    pub files: BTreeMap<PathBuf, Touched>,
    /// The folders that we made.
    pub folders: BTreeSet<PathBuf>,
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
        (&self.host, self.mode, &self.root, self.project) == (&other.host, other.mode, &other.root, other.project)
    }

    pub fn project(&self) -> Option<&Path> {
        self.project.then_some(&self.root)
    }
}

impl Records {
    pub fn path(store: &Store) -> PathBuf {
        store.root.join("installs.json")
    }

    pub fn load(store: &Store) -> Result<Self> {
        let path = Self::path(store);
        let Some(text) = files::read_text(&path, super::json::MAX_BYTES)? else {
            return Ok(Self { v: VERSION, ..Self::default() });
        };
        match serde_json::from_str::<Self>(&text) {
            Ok(records) if records.v <= VERSION => Ok(records),
            Ok(_) => Err(Error::in_file(&path, "a newer inner-os wrote this: upgrade")),
            Err(error) => Err(Error::in_file(&path, format!("{error}; delete it and run `inner-os install` again"))),
        }
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let path = Self::path(store);
        if self.installs.is_empty() && self.folders.is_empty() {
            return files::remove(&path);
        }
        files::write_private(&path, &serde_json::to_string_pretty(self).map_err(|error| Error::in_file(&path, error))?)
    }

    pub fn steps_on<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Step> {
        self.installs.iter().flat_map(|install| &install.steps).filter(move |step| step.path == path)
    }
}

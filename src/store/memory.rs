//! The user's short notes on a project, given to the model at the start.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::layout::Store;
use crate::util::error::{Error, Result};
use crate::util::files;

#[derive(Debug, Serialize, Deserialize)]
pub struct Memory {
    v: u32,
    #[serde(serialize_with = "crate::util::paths::serialize")]
    project: PathBuf,
    pub notes: Vec<String>,
}

impl Memory {
    pub fn load(store: &Store, project: &Path) -> Result<Self> {
        let path = store.memory(project);
        match files::read_text(&path, 64 * 1024)? {
            Some(text) => serde_json::from_str(&text).map_err(|error| Error::in_file(&path, error)),
            None => Ok(Self { v: 1, project: project.into(), notes: Vec::new() }),
        }
    }

    /// Whether this file is the memory of the project that it names.
    pub fn is_stored_at(store: &Store, path: &Path) -> bool {
        let text = files::read_text(path, 64 * 1024).ok().flatten().unwrap_or_default();
        serde_json::from_str::<Self>(&text)
            .is_ok_and(|memory| store.memory(&memory.project) == path)
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let path = store.memory(&self.project);
        if self.notes.is_empty() {
            return files::remove(&path);
        }
        files::write_private(
            &path,
            &serde_json::to_string_pretty(self).map_err(|error| Error::in_file(&path, error))?,
        )
    }
}

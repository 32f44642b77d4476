//! The user's short notes on a project, given to the model at the start.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::layout::Store;
use crate::config::machine::main_checkout_of;
use crate::util::error::{Error, Result};
use crate::util::{files, paths};

const VERSION: u32 = 1;
const MAX_FILE_BYTES: usize = 64 * 1024;

#[derive(Debug, Serialize, Deserialize)]
pub struct Memory {
    v: u32,
    #[serde(serialize_with = "paths::serialize")]
    project: PathBuf,
    pub notes: Vec<String>,
}

impl Memory {
    pub fn load(store: &Store, project: &Path) -> Result<Self> {
        // A worktree shares its repository's notes, unless it has some of its own.
        let repository =
            if store.memory(project).exists() { None } else { main_checkout_of(project) };
        let project = repository.as_deref().unwrap_or(project);
        let path = store.memory(project);
        match files::read_text(&path, MAX_FILE_BYTES)? {
            Some(text) => serde_json::from_str(&text).map_err(|error| Error::in_file(&path, error)),
            None => Ok(Self { v: VERSION, project: project.into(), notes: Vec::new() }),
        }
    }

    /// Whether this file is the memory of the project that it names.
    pub fn is_stored_at(store: &Store, path: &Path) -> bool {
        let Ok(Some(text)) = files::read_text(path, MAX_FILE_BYTES) else { return false };
        serde_json::from_str::<Self>(&text)
            .is_ok_and(|memory| store.memory(&memory.project) == path)
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let path = store.memory(&self.project);
        if self.notes.is_empty() {
            return files::remove(&path);
        }
        let text =
            serde_json::to_string_pretty(self).map_err(|error| Error::in_file(&path, error))?;
        files::write_private(&path, &text)
    }
}

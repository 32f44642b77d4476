//! The facts that the user has put aside in a project. Only their keys are stored.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::layout::Store;
use crate::config::machine::main_checkout_of;
use crate::model::fact::Fact;
use crate::util::bounded::keep_last;
use crate::util::error::{Error, Result};
use crate::util::files;
use crate::util::hash::hash;

/// How the file begins, by which it is known as ours.
pub const START: &str = r#"{"v":1,"dismissed":"#;
const VERSION: u32 = 1;
/// Beyond this many, the oldest are in force no longer.
const MAX_KEYS: usize = 500;
const MAX_FILE_BYTES: usize = 64 * 1024;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Dismissed {
    v: u32,
    #[serde(rename = "dismissed")]
    entries: Vec<Entry>,
    #[serde(skip)]
    path: PathBuf,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Entry {
    key: u32,
    /// A hash of the session's id, for a fact that only this session can have.
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<u32>,
}

impl Dismissed {
    /// A worktree shares its repository's.
    pub fn load(store: &Store, project: &Path) -> Result<Self> {
        let path = store.dismissed(main_checkout_of(project).as_deref().unwrap_or(project));
        let stored =
            files::read_text(&path, MAX_FILE_BYTES)?.map(|text| serde_json::from_str(&text));
        let stored = stored.transpose().map_err(|error| Error::in_file(&path, error))?;
        Ok(Self { v: VERSION, path, ..stored.unwrap_or_default() })
    }

    pub fn keys_for(&self, session: &str) -> Vec<u32> {
        let holds = |entry: &&Entry| entry.session.is_none_or(|own| own == hash(session));
        self.entries.iter().filter(holds).map(|entry| entry.key).collect()
    }

    pub fn set(&mut self, fact: &Fact, session: &str, is_dismissed: bool) {
        let entry =
            Entry { key: fact.key, session: (!fact.is_of_the_project()).then(|| hash(session)) };
        self.entries.retain(|known| *known != entry);
        self.entries.extend(is_dismissed.then_some(entry));
        keep_last(&mut self.entries, MAX_KEYS);
    }

    /// These failures have been mended, so that the same test is news if it fails again.
    pub fn end(store: &Store, project: &Path, keys: &[u32]) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let _lock = store.lock_for_edits()?;
        let mut dismissed = Self::load(store, project)?;
        dismissed.entries.retain(|entry| !keys.contains(&entry.key));
        dismissed.save()
    }

    /// The caller holds the lock for edits.
    pub fn save(&self) -> Result<()> {
        let text =
            serde_json::to_string(self).map_err(|error| Error::in_file(&self.path, error))?;
        files::write_private(&self.path, &text)
    }
}

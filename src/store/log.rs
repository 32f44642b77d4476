//! Where a hook's errors go, since it may not show them. Two files of 64 KB at most.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use crate::config::layout::Store;
use crate::util::error::Result;
use crate::util::text::{excerpt, label};
use crate::util::{files, json_lines};

const MAX_BYTES: u64 = 64 * 1024;
const MAX_MESSAGE_CHARS: usize = 400;
/// Enough to hold the first entry of a log.
const FIRST_LINE_BYTES: u64 = 4096;

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub time: DateTime<Utc>,
    /// A host's name, or `plugin` and a plugin's.
    pub source: String,
    pub message: String,
}

/// The older file and the newer. If the user already has an `errors.log`, ours takes another name.
pub fn files(store: &Store) -> [PathBuf; 2] {
    let usual = files_named(store, "errors.log");
    let is_free = usual.iter().all(|path| !path.exists() || is_ours(path));
    if is_free { usual } else { files_named(store, "inner-os-errors.log") }
}

fn files_named(store: &Store, name: &str) -> [PathBuf; 2] {
    [store.root.join(format!("{name}.1")), store.root.join(name)]
}

/// An empty file counts, because a full disk can leave our log empty.
pub fn is_ours(path: &Path) -> bool {
    let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
    let start = files::start(path, FIRST_LINE_BYTES);
    let first_line = start.lines().next().unwrap_or_default();
    is_empty || serde_json::from_str::<Entry>(first_line).is_ok()
}

/// A failure to write is ignored, because there is nowhere left to report it.
pub fn write(store: &Store, source: &str, message: impl Display) {
    let [older, newer] = files(store);
    if newer.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        let _ = std::fs::rename(&newer, older);
    }
    let message = excerpt(&message.to_string(), MAX_MESSAGE_CHARS);
    let entry = Entry { time: Utc::now().trunc_subsecs(3), source: label(source), message };
    let _ = json_lines::append(&newer, &[entry]);
}

/// Oldest first.
pub fn read(store: &Store) -> Vec<Entry> {
    files(store).iter().flat_map(|path| json_lines::read_all(path)).collect()
}

/// Returns the files that it deleted.
pub fn clear(store: &Store) -> Result<Vec<PathBuf>> {
    let present: Vec<_> = files(store).into_iter().filter(|path| path.exists()).collect();
    for path in &present {
        files::remove(path)?;
    }
    Ok(present)
}

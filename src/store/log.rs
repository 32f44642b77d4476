//! Where a hook's errors go, since it may not show them. Two files of 64 KB at most.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use crate::config::layout::Store;
use crate::util::error::Result;
use crate::util::{files, json_lines};

const MAX_BYTES: u64 = 64 * 1024;

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub time: DateTime<Utc>,
    /// A host's name, or `plugin` and a plugin's.
    pub source: String,
    pub message: String,
}

/// The older file and the newer. Where the user keeps an `errors.log` of their own, ours has another name.
pub fn files(store: &Store) -> [PathBuf; 2] {
    let named = |name: &str| [store.root.join(format!("{name}.1")), store.root.join(name)];
    let usual = named("errors.log");
    let is_free = usual.iter().all(|path| !path.exists() || is_ours(path));
    if is_free { usual } else { named("inner-os-errors.log") }
}

/// A full disk can leave ours empty.
pub fn is_ours(path: &Path) -> bool {
    let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
    let first = files::start(path, 4096);
    is_empty || serde_json::from_str::<Entry>(first.lines().next().unwrap_or_default()).is_ok()
}

/// A log that cannot be written is the one error with nowhere to go.
pub fn write(store: &Store, source: &str, message: impl Display) {
    let [older, newer] = files(store);
    if newer.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        let _ = std::fs::rename(&newer, older);
    }
    let message = crate::util::text::excerpt(&message.to_string(), 400);
    let entry = Entry {
        time: Utc::now().trunc_subsecs(3),
        source: crate::util::text::label(source),
        message,
    };
    let _ = json_lines::append(&newer, &[entry]);
}

/// Oldest first.
pub fn read(store: &Store) -> Vec<Entry> {
    files(store).iter().flat_map(|path| json_lines::read_all(path)).collect()
}

/// Returns the files that it deleted.
pub fn clear(store: &Store) -> Result<Vec<PathBuf>> {
    let present: Vec<_> = files(store).into_iter().filter(|path| path.exists()).collect();
    present.iter().try_for_each(|path| files::remove(path))?;
    Ok(present)
}

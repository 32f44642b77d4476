//! Where a hook's errors go, since it may not show them. Two files of 64 KB at most.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use super::{Store, files};

const MAX_BYTES: u64 = 64 * 1024;

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub time: DateTime<Utc>,
    /// A host's name, or `plugin` and a plugin's.
    pub source: String,
    pub message: String,
}

pub fn path(store: &Store) -> PathBuf {
    store.root.join("errors.log")
}

fn older(store: &Store) -> PathBuf {
    store.root.join("errors.log.1")
}

/// A log that cannot be written is the one error with nowhere to go.
pub fn write(store: &Store, source: &str, message: impl Display) {
    if path(store).metadata().is_ok_and(|it| it.len() > MAX_BYTES) {
        let _ = std::fs::rename(path(store), older(store));
    }
    let message = crate::text::excerpt(&message.to_string(), 400);
    let entry = Entry { time: Utc::now().trunc_subsecs(3), source: crate::text::label(source), message };
    if let Ok(mut file) = files::open_private(&path(store), |how| how.append(true)) {
        let _ = file.write_all(format!("{}\n", serde_json::json!(entry)).as_bytes());
    }
}

/// Oldest first.
pub fn read(store: &Store) -> Vec<Entry> {
    let bytes: Vec<_> = [older(store), path(store)].iter().flat_map(std::fs::read).flatten().collect();
    bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice).collect()
}

pub fn clear(store: &Store) -> crate::error::Result<()> {
    files::remove(&older(store)).and(files::remove(&path(store)))
}

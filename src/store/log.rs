//! Where a hook's errors go, since it may not show them. Two files of 64 KB at most.

use std::fmt::Display;
use std::path::PathBuf;

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use super::{Store, files, journal};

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
    let _ = journal::append(&path(store), &[entry]);
}

/// Oldest first.
pub fn read(store: &Store) -> Vec<Entry> {
    [older(store), path(store)].iter().flat_map(|path| journal::read_all(path)).collect()
}

pub fn clear(store: &Store) -> crate::error::Result<()> {
    files::remove(&older(store)).and(files::remove(&path(store)))
}

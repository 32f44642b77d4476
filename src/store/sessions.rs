//! Finding sessions on disk, and deleting them.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, TimeDelta, Utc};

use super::reader::Reader;
use super::record::Record;
use super::state::{self, State};
use super::{Store, files};
use crate::error::Result;

const STATE_DAYS: u32 = 30;

pub fn journals(store: &Store) -> Vec<PathBuf> {
    files::list_with_extension(&store.journals(), "jsonl")
}

pub fn states(store: &Store) -> Vec<PathBuf> {
    files::list_with_extension(&store.states(), "state")
}

pub fn modified(path: &Path) -> DateTime<Utc> {
    path.metadata().and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH).into()
}

pub fn newest_first(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort_by_cached_key(|path| std::cmp::Reverse(modified(path)));
    paths
}

/// It names the journal's session, host and project.
pub fn first_record(journal: &Path) -> Option<Record> {
    Reader::with_chunk(journal, 1024).next().map(|line| line.record)
}

/// The earlier of the last record's time and the file's, since a copy gets a new date.
pub fn last_active(journal: &Path) -> DateTime<Utc> {
    let length = journal.metadata().map_or(0, |it| it.len());
    let last = Reader::new(journal).starting_at(length.saturating_sub(2048)).last();
    last.map_or(DateTime::<Utc>::MAX_UTC, |line| line.record.time).min(modified(journal))
}

pub fn latest_id(store: &Store, project: &Path) -> Option<String> {
    files::read_exact(&store.latest(project), 8192).ok()?
}

pub fn latest_state(store: &Store, project: &Path) -> Option<State> {
    State::peek(store, &latest_id(store, project)?)
}

/// Written in place: a torn id names no session, and the next prompt mends it.
pub fn mark_latest(store: &Store, project: &Path, session: &str) -> Result<()> {
    if latest_id(store, project).is_some_and(|id| id == session) {
        return Ok(());
    }
    files::write_in_place(&store.latest(project), session)
}

/// Deletes a session's journal and state. A session that was switched off stays off.
pub fn forget(store: &Store, session: &str) -> Result<()> {
    let lock = state::lock_session(store, session)?;
    let state = State::peek(store, session).unwrap_or_default();
    files::remove(&store.journal(session))?;
    files::remove(&store.state(session))?;
    if let Some(project) = state.project.filter(|it| latest_id(store, it).is_some_and(|id| id == session)) {
        files::remove(&store.latest(&project))?;
    }
    drop(lock);
    match state.switch {
        Some(false) => state::update(store, session, |state| state.switch = Some(false)),
        _ => Ok(()),
    }
}

/// Prunes old state, and old journals if the user asked for that. It does its work once a day.
pub fn tidy(store: &Store, retention_days: u32, now: DateTime<Utc>) -> Result<()> {
    let (stamp, today) = (store.states().join("tidied"), format!("{} {retention_days}", now.date_naive()));
    if files::read_exact(&stamp, 64).is_ok_and(|last| last.as_ref() == Some(&today)) {
        return Ok(());
    }
    files::write_in_place(&stamp, &today)?;

    let older = |time: DateTime<Utc>, days: u32| now - time > TimeDelta::days(days.into());
    let state_days = if retention_days > 0 { retention_days.min(STATE_DAYS) } else { STATE_DAYS };
    for path in states(store).into_iter().filter(|path| older(modified(path), state_days)) {
        files::remove(&path)?;
    }
    for path in files::list_with_extension(&store.states(), "latest") {
        if files::read_exact(&path, 8192).ok().flatten().is_none_or(|id| !store.state(&id).exists()) {
            files::remove(&path)?;
        }
    }
    if retention_days > 0 {
        for path in journals(store).into_iter().filter(|path| older(last_active(path), retention_days)) {
            files::remove(&path)?;
        }
    }
    Ok(())
}

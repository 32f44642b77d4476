//! Finding sessions on disk.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::reader::Reader;
use super::state;
use crate::config::layout::Store;
use crate::engine::Session;
use crate::model::record::Record;
use crate::util::error::Result;
use crate::util::files;
use crate::util::files::modified;

pub fn journals(store: &Store) -> Vec<PathBuf> {
    files::list_with_extension(&store.journals(), "jsonl")
}

pub fn states(store: &Store) -> Vec<PathBuf> {
    files::list_with_extension(&store.states(), "state")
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

pub fn latest_state(store: &Store, project: &Path) -> Option<Session> {
    state::peek(store, &latest_id(store, project)?)
}

/// Written in place: a torn id names no session, and the next prompt mends it.
pub fn mark_latest(store: &Store, project: &Path, session: &str) -> Result<()> {
    if latest_id(store, project).is_some_and(|id| id == session) {
        return Ok(());
    }
    files::write_in_place(&store.latest(project), session)
}

/// A session that is on record: it has a journal, or with the journal off, only a state.
#[derive(Debug, Serialize)]
pub struct Stored {
    #[serde(rename = "session")]
    pub id: String,
    pub host: String,
    pub project: String,
    #[serde(skip)]
    pub journal: Option<PathBuf>,
    #[serde(skip)]
    state_updated: DateTime<Utc>,
}

impl Stored {
    pub fn of_journal(path: &Path) -> Option<Self> {
        let Record { session: id, host, project, time, .. } = first_record(path)?;
        Some(Self { id, host, project, journal: Some(path.into()), state_updated: time })
    }

    fn of_state(state: Session) -> Option<Self> {
        let project = state.project.as_deref().map(crate::util::paths::text).unwrap_or_default();
        let Session { id, host, updated: state_updated, forgotten, .. } = state;
        (!forgotten).then_some(Self { id, host, project, journal: None, state_updated })
    }

    pub fn last_active(&self) -> DateTime<Utc> {
        self.journal.as_deref().map_or(self.state_updated, last_active)
    }
}

pub fn all(store: &Store) -> Vec<Stored> {
    let mut found: Vec<_> =
        journals(store).iter().filter_map(|path| Stored::of_journal(path)).collect();
    let journaled: HashSet<_> = found.iter().map(|session| store.state(&session.id)).collect();
    let others = states(store).into_iter().filter(|path| !journaled.contains(path));
    found.extend(others.filter_map(|path| Stored::of_state(state::peek_file(&path)?)));
    found
}

pub fn with_id(store: &Store, id: &str) -> Option<Stored> {
    Stored::of_journal(&store.journal(id)).or_else(|| Stored::of_state(state::peek(store, id)?))
}

/// The latest state of any of this host's sessions.
pub fn latest_on_host(store: &Store, host: &str) -> Option<Session> {
    let newest = newest_first(states(store));
    newest.iter().filter_map(|path| state::peek_file(path)).find(|state| state.host == host)
}

/// When this host's hooks last fired in a session that has since been deleted.
pub fn fired_before_deletion(store: &Store, host: &str) -> Option<DateTime<Utc>> {
    files::read_exact(&store.last_fired(host), 64).ok()??.parse().ok()
}

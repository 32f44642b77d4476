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
use crate::util::files::modified;
use crate::util::{files, paths};

/// Usually enough for a journal's first record. The reader goes on if it is not.
const FIRST_RECORD_BYTES: usize = 1024;
/// How much of a journal's end is searched for its last record.
const LAST_RECORD_BYTES: u64 = 2048;
const MAX_ID_BYTES: usize = 8192;
const MAX_TIME_BYTES: usize = 64;

pub fn journals(store: &Store) -> Vec<PathBuf> {
    files::list_with_extension(&store.journals(), "jsonl")
}

pub fn states(store: &Store) -> Vec<PathBuf> {
    files::list_with_extension(&store.states(), "state")
}

/// The first record names the journal's session, host and project.
pub fn first_record(journal: &Path) -> Option<Record> {
    Reader::with_chunk(journal, FIRST_RECORD_BYTES).next().map(|line| line.record)
}

/// The earlier of the last record's time and the file's, since a copy gets a new date.
pub fn last_active(journal: &Path) -> DateTime<Utc> {
    let length = journal.metadata().map_or(0, |metadata| metadata.len());
    let end = Reader::new(journal).starting_at(length.saturating_sub(LAST_RECORD_BYTES));
    match end.last() {
        Some(line) => line.record.time.min(modified(journal)),
        None => modified(journal),
    }
}

pub fn latest_id(store: &Store, project: &Path) -> Option<String> {
    id_in_mark(&store.latest(project))
}

/// Reads a file that `mark_latest` wrote.
pub(super) fn id_in_mark(path: &Path) -> Option<String> {
    files::read_exact(path, MAX_ID_BYTES).ok()?
}

pub fn latest_state(store: &Store, project: &Path) -> Option<Session> {
    state::peek(store, &latest_id(store, project)?)
}

/// Written in place: a torn id names no session, and the next prompt mends it.
pub fn mark_latest(store: &Store, project: &Path, id: &str) -> Result<()> {
    if latest_id(store, project).as_deref() == Some(id) {
        return Ok(());
    }
    files::write_in_place(&store.latest(project), id)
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

    fn of_state(session: Session) -> Option<Self> {
        if session.forgotten {
            return None;
        }
        let project = session.project.as_deref().map(paths::text).unwrap_or_default();
        let Session { id, host, updated, .. } = session;
        Some(Self { id, host, project, journal: None, state_updated: updated })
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
    let newest = files::newest_first(states(store));
    newest.iter().filter_map(|path| state::peek_file(path)).find(|session| session.host == host)
}

/// When this host's hooks last fired in a session that has since been deleted.
pub fn fired_before_deletion(store: &Store, host: &str) -> Option<DateTime<Utc>> {
    files::read_exact(&store.last_fired(host), MAX_TIME_BYTES).ok()??.parse().ok()
}

//! A session's file: reading it, and changing it under the session's lock.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::slots;
use crate::config::layout::Store;
use crate::engine::Session;
use crate::util::error::{Error, IoContext, Result};
use crate::util::files::{self, Lock};
use crate::util::hash::hash;
use crate::util::paths;

/// Reads without the lock, which the file's two slots make safe.
pub fn peek(store: &Store, id: &str) -> Option<Session> {
    peek_file(&store.state(id))
}

pub fn peek_file(path: &Path) -> Option<Session> {
    let (_, body) = slots::read(&mut files::open(path).ok()?)?;
    parse(&body)
}

fn parse(body: &[u8]) -> Option<Session> {
    let mut session = serde_json::from_slice(body).ok().or_else(|| salvage(body))?;
    Session::upgrade(&mut session);
    session.project = session.project.as_deref().map(paths::restore);
    Some(session)
}

/// A field that cannot be read costs only itself. A switch that cannot be read is off.
fn salvage(body: &[u8]) -> Option<Session> {
    let mut fields: Map<String, Value> = serde_json::from_slice(body).ok()?;
    if fields.get("switch").is_some_and(|switch| !switch.is_null() && !switch.is_boolean()) {
        fields.insert("switch".into(), false.into());
    }
    let had_ledger = fields.contains_key("ledger");
    fields.retain(|name, value| serde_json::from_value::<Session>(json!({name: value})).is_ok());
    let has_lost_ledger = had_ledger && !fields.contains_key("ledger");
    let mut session: Session = serde_json::from_value(fields.into()).ok()?;
    if has_lost_ledger {
        (session.was_lost, session.journal_bytes) = (true, Some(0));
    }
    Some(session)
}

/// The right to change a session's file.
pub struct LockedState {
    file: File,
    path: PathBuf,
    next_sequence: u64,
    /// A hook that had no lock has left word of a change that it could not save.
    is_marked: bool,
    _lock: Lock,
}

impl LockedState {
    /// A session whose file cannot be read starts afresh, and is marked as lost.
    pub fn take(store: &Store, id: &str) -> Result<(Self, Session)> {
        let lock = lock_session(store, id)?;
        let path = store.state(id);
        let length = path.metadata().ok().map(|file| file.len());
        let mut file = files::open_private(&path, |how| how.read(true).write(true))?;
        let newest = slots::read(&mut file);
        let next_sequence = newest.as_ref().map_or(0, |(sequence, _)| sequence.wrapping_add(1));
        let mut session = newest.and_then(|(_, body)| parse(&body)).unwrap_or_else(|| {
            let mut fresh = Session::new(id);
            fresh.was_lost = length.is_some();
            fresh
        });
        session.id = id.into();
        let is_marked = length.is_some_and(slots::is_marked);
        if is_marked {
            session.ledger.note_gap();
        }
        Ok((Self { file, path, next_sequence, is_marked, _lock: lock }, session))
    }

    pub fn save(mut self, session: &Session) -> Result<()> {
        let body = self.body(session)?;
        slots::write(&mut self.file, self.next_sequence, &body).trying("write", &self.path)?;
        if self.is_marked {
            slots::remove_mark(&self.file).trying("write", &self.path)?;
        }
        Ok(())
    }

    /// Leaves nothing in the file of what it held before. With `None`, the file goes.
    pub fn replace(mut self, session: Option<&Session>) -> Result<()> {
        let Some(session) = session else { return files::remove(&self.path) };
        let body = self.body(session)?;
        slots::write_erasing(&mut self.file, self.next_sequence, &body).trying("write", &self.path)
    }

    fn body(&self, session: &Session) -> Result<Vec<u8>> {
        let mut body = Vec::with_capacity(8192);
        serde_json::to_writer(&mut body, session)
            .map_err(|error| Error::in_file(&self.path, error))?;
        Ok(body)
    }
}

/// Has the next hook know that the state lacks an edit or a check which no journal has either.
pub fn mark_missed_change(store: &Store, id: &str) -> Result<()> {
    let path = store.state(id);
    let file = files::open_private(&path, |how| how.write(true))?;
    slots::mark_missed_change(&file).trying("write", &path)
}

/// Sessions share 256 lock files. These are never deleted, so that nobody can come to hold a lock
/// on a file that is gone.
pub fn lock_session(store: &Store, id: &str) -> Result<Lock> {
    let path = store.states().join(format!("{:02x}.lock", hash(id) % 256));
    files::lock(&path, Duration::from_secs(1))
}

pub fn update(store: &Store, id: &str, change: impl FnOnce(&mut Session)) -> Result<()> {
    let (locked, mut session) = LockedState::take(store, id)?;
    change(&mut session);
    locked.save(&session)
}

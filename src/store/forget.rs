//! Deleting sessions: on request, and when they grow old.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};

use super::sessions::{self, Stored};
use super::state::{self, LockedState};
use super::{owned, session_rules, trees};
use crate::config::layout::Store;
use crate::util::error::Result;
use crate::util::{files, paths};

/// How long the state of an idle session is kept, at most.
const STATE_DAYS: u32 = 30;
const MAX_TIDIED_BYTES: usize = 64;

/// Deletes these sessions' journals and state, and what later sessions copied from them.
pub fn sessions(store: &Store, doomed: &[Stored]) -> Result<()> {
    let mut eraser = Eraser::new(store, Utc::now());
    for session in doomed {
        eraser.erase(&session.id, session.journal.as_deref())?;
    }
    eraser.finish()?;
    erase_inherited(store, doomed)
}

/// Our journals and states in which no record can be read, so that they name no session.
pub fn damaged_files(store: &Store) -> Vec<PathBuf> {
    let mut journals = sessions::journals(store);
    journals
        .retain(|path| sessions::first_record(path).is_none() && owned::is_journal(store, path));
    let mut states = sessions::states(store);
    states.retain(|path| state::peek_file(path).is_none() && owned::is_state(path));
    [journals, states].concat()
}

/// Prunes old state, and old journals if the user asked for that. It does its work once a day.
/// Returns the sessions whose journals it deleted.
pub fn tidy(store: &Store, retention_days: u32, now: DateTime<Utc>) -> Result<Vec<Stored>> {
    let today = format!("{} {retention_days}", now.date_naive());
    let last_tidied = files::read_exact(&store.tidied(), MAX_TIDIED_BYTES).unwrap_or_default();
    if last_tidied.as_ref() == Some(&today) {
        return Ok(Vec::new());
    }
    files::write_in_place(&store.tidied(), &today)?;

    // 0 means that journals are kept for ever.
    if retention_days == 0 {
        prune_states(store, now, STATE_DAYS)?;
        return Ok(Vec::new());
    }
    prune_states(store, now, retention_days.min(STATE_DAYS))?;
    trees::forget(store, |_, _, time| is_older(time, now, retention_days))?;
    let expired = prune_journals(store, now, retention_days)?;
    erase_inherited(store, &expired)?;
    Ok(expired)
}

fn prune_journals(store: &Store, now: DateTime<Utc>, days: u32) -> Result<Vec<Stored>> {
    let mut expired = Vec::new();
    for path in sessions::journals(store) {
        if is_older(sessions::last_active(&path), now, days)
            && let Some(session) = Stored::of_journal(&path)
        {
            files::remove(&path)?;
            expired.push(session);
        }
    }
    Ok(expired)
}

fn is_older(time: DateTime<Utc>, now: DateTime<Utc>, days: u32) -> bool {
    now - time > TimeDelta::days(days.into())
}

fn prune_states(store: &Store, now: DateTime<Utc>, days: u32) -> Result<()> {
    let mut eraser = Eraser::new(store, now);
    for path in sessions::states(store) {
        if !is_older(files::modified(&path), now, days) {
            continue;
        }
        match state::peek_file(&path) {
            Some(session) if store.state(&session.id) == path => eraser.erase(&session.id, None)?,
            _ if owned::is_state(&path) => files::remove(&path)?,
            _ => {}
        }
    }
    session_rules::prune(store, |path| is_older(files::modified(path), now, STATE_DAYS))?;
    eraser.finish()
}

/// A session copies what the one before it left failing. This erases the copies taken from `gone`.
fn erase_inherited(store: &Store, gone: &[Stored]) -> Result<()> {
    if gone.is_empty() {
        return Ok(());
    }
    let ids: HashSet<&str> = gone.iter().map(|session| session.id.as_str()).collect();
    let projects: HashSet<&str> = gone.iter().map(|session| session.project.as_str()).collect();
    for heir in sessions::states(store).iter().filter_map(|path| state::peek_file(path)) {
        let inherits_from_gone = match (&heir.inherited_from, &heir.project) {
            (Some(id), _) => ids.contains(id.as_str()),
            // State format 1 did not record which session the failure came from.
            (None, Some(project)) => projects.contains(paths::text(project).as_str()),
            (None, None) => false,
        };
        if inherits_from_gone && heir.inherited_failure.is_some() {
            let (locked, mut session) = LockedState::take(store, &heir.id)?;
            session.inherited_failure = None;
            session.inherited_from = None;
            locked.replace(Some(&session))?;
        }
    }
    Ok(())
}

/// Erases sessions one by one, and then brings the files that pointed to them up to date.
struct Eraser<'a> {
    store: &'a Store,
    now: DateTime<Utc>,
    /// For each host. Without it, `doctor` would think that no hook had ever fired.
    last_fired: BTreeMap<String, DateTime<Utc>>,
}

impl<'a> Eraser<'a> {
    fn new(store: &'a Store, now: DateTime<Utc>) -> Self {
        Self { store, now, last_fired: BTreeMap::new() }
    }

    fn erase(&mut self, id: &str, journal: Option<&Path>) -> Result<()> {
        let (locked, session) = LockedState::take(self.store, id)?;
        if let Some(journal) = journal {
            files::remove(journal)?;
        }
        if !session.is_new() {
            let latest = self.last_fired.entry(session.host.clone()).or_default();
            *latest = session.updated.max(*latest);
        }
        locked.replace(session.remnant(self.now).as_ref())
    }

    fn finish(self) -> Result<()> {
        self.save_last_fired()?;
        self.remove_dangling_marks()
    }

    fn save_last_fired(&self) -> Result<()> {
        for (host, time) in &self.last_fired {
            if sessions::fired_before_deletion(self.store, host).is_none_or(|known| known < *time) {
                files::write_in_place(&self.store.last_fired(host), &time.to_rfc3339())?;
            }
        }
        Ok(())
    }

    /// Removes each mark of a project's latest session, if that session is gone.
    fn remove_dangling_marks(&self) -> Result<()> {
        for path in files::list(&self.store.states()) {
            if !owned::is_latest_mark(&path) {
                continue;
            }
            let session = sessions::id_in_mark(&path).and_then(|id| state::peek(self.store, &id));
            if session.is_none_or(|session| session.forgotten) {
                files::remove(&path)?;
            }
        }
        Ok(())
    }
}

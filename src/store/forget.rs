//! Deleting sessions: on request, and when they grow old.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use chrono::{DateTime, TimeDelta, Utc};

use super::owned;
use super::sessions::{self, Stored};
use super::state::{self, LockedState};
use crate::config::layout::Store;
use crate::util::error::Result;
use crate::util::files;

const STATE_DAYS: u32 = 30;

/// Deletes these sessions' journals and state, and what later sessions copied from them.
pub fn sessions(store: &Store, doomed: &[Stored]) -> Result<()> {
    let mut eraser = Eraser::new(store, Utc::now());
    for session in doomed {
        eraser.erase(&session.id, session.journal.as_ref())?;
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
    if files::read_exact(&store.tidied(), 64).is_ok_and(|last| last.as_ref() == Some(&today)) {
        return Ok(Vec::new());
    }
    files::write_in_place(&store.tidied(), &today)?;

    let state_days = if retention_days > 0 { retention_days.min(STATE_DAYS) } else { STATE_DAYS };
    prune_states(store, now, state_days)?;
    let mut expired = Vec::new();
    if retention_days > 0 {
        for path in sessions::journals(store) {
            if is_older(sessions::last_active(&path), now, retention_days)
                && let Some(session) = Stored::of_journal(&path)
            {
                files::remove(&path)?;
                expired.push(session);
            }
        }
    }
    erase_inherited(store, &expired)?;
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
            Some(state) if store.state(&state.id) == path => eraser.erase(&state.id, None)?,
            _ if owned::is_state(&path) => files::remove(&path)?,
            _ => {}
        }
    }
    eraser.finish()
}

/// A session keeps what the one before it left failing.
fn erase_inherited(store: &Store, gone: &[Stored]) -> Result<()> {
    if gone.is_empty() {
        return Ok(());
    }
    let ids: HashSet<&str> = gone.iter().map(|session| session.id.as_str()).collect();
    let projects: HashSet<&str> = gone.iter().map(|session| session.project.as_str()).collect();
    for heir in sessions::states(store).iter().filter_map(|path| state::peek_file(path)) {
        // Format 1 did not say which session it was.
        let is_from_one = match (&heir.inherited_from, &heir.project) {
            (Some(id), _) => ids.contains(id.as_str()),
            (None, Some(project)) => projects.contains(crate::util::paths::text(project).as_str()),
            (None, None) => false,
        };
        if is_from_one && heir.inherited_failure.is_some() {
            let (held, mut state) = LockedState::take(store, &heir.id)?;
            state.inherited_failure = None;
            state.inherited_from = None;
            held.replace(Some(&state))?;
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

    fn erase(&mut self, session: &str, journal: Option<&PathBuf>) -> Result<()> {
        let (held, state) = LockedState::take(self.store, session)?;
        if let Some(journal) = journal {
            files::remove(journal)?;
        }
        if !state.is_new() {
            let latest = self.last_fired.entry(state.host.clone()).or_default();
            *latest = state.updated.max(*latest);
        }
        held.replace(state.remnant(self.now).as_ref())
    }

    fn finish(self) -> Result<()> {
        let store = self.store;
        for (host, time) in self.last_fired {
            if sessions::fired_before_deletion(store, &host).is_none_or(|known| known < time) {
                files::write_in_place(&store.last_fired(&host), &time.to_rfc3339())?;
            }
        }
        for path in
            files::list(&store.states()).into_iter().filter(|path| owned::is_latest_mark(path))
        {
            let state = files::read_exact(&path, 8192)
                .ok()
                .flatten()
                .and_then(|id| state::peek(store, &id));
            if state.is_none_or(|state| state.forgotten) {
                files::remove(&path)?;
            }
        }
        Ok(())
    }
}

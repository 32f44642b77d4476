//! What we remember of one session between hooks. Every part of it is bounded.

use std::collections::VecDeque;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::files::{self, Lock};
use super::{Store, slots};
use crate::error::{Error, Result, Trying};
use crate::handlers::Slices;
use crate::hook::compose::Outbox;
use crate::hook::prime::Priming;
use crate::settings::Settings;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub session: String,
    pub host: String,
    pub project: Option<PathBuf>,
    pub updated: DateTime<Utc>,
    /// The session's own on or off.
    pub switch: Option<bool>,
    pub scripted: bool,
    /// Keys of the latest events, to tell one that arrives twice.
    pub seen: VecDeque<u32>,
    /// The key of the last event, if it had no id.
    pub echo: Option<u32>,
    /// The host's own place in its transcript.
    pub bookmark: u64,
    /// What the project's last session left failing.
    pub inherited_failure: Option<String>,
    pub priming: Priming,
    pub outbox: Outbox,
    pub slices: Slices,
}

impl State {
    /// Without the lock, which the two slots make safe.
    pub fn peek(store: &Store, session: &str) -> Option<Self> {
        Self::peek_file(&store.state(session))
    }

    pub fn peek_file(path: &Path) -> Option<Self> {
        serde_json::from_slice(&slots::read(&mut files::open(path).ok()?)?.1).ok()
    }

    pub fn is_new(&self) -> bool {
        self.host.is_empty()
    }

    pub fn enabled(&self, settings: &Settings) -> bool {
        self.switch.unwrap_or(settings.enabled)
    }

    /// For a new conversation: only the facts of where it runs are kept.
    pub fn reset(&mut self) {
        let Self { session, host, project, echo, .. } = std::mem::take(self);
        *self = Self { session, host, project, echo, ..Self::default() };
    }

    /// Keeps the counts and the hashes, and nothing that was said or run.
    pub fn forget_text(&mut self) {
        self.inherited_failure = None;
        self.outbox.forget_text();
        self.slices.forget_text();
    }
}

/// The right to change a session's state.
pub struct Held {
    file: File,
    path: PathBuf,
    next: u64,
    _lock: Lock,
}

impl Held {
    /// A state that cannot be read starts afresh.
    pub fn take(store: &Store, session: &str) -> Result<(Self, State)> {
        let lock = lock_session(store, session)?;
        let path = store.state(session);
        let mut file = files::open_private(&path, |how| how.read(true).write(true))?;
        let snapshot = slots::read(&mut file);
        let next = snapshot.as_ref().map_or(0, |(sequence, _)| sequence.wrapping_add(1));
        let state = snapshot.and_then(|(_, body)| serde_json::from_slice(&body).ok()).unwrap_or_default();
        Ok((Self { file, path, next, _lock: lock }, State { session: session.into(), ..state }))
    }

    pub fn save(mut self, state: &State) -> Result<()> {
        let mut body = Vec::with_capacity(8192);
        serde_json::to_writer(&mut body, state).map_err(|error| Error::in_file(&self.path, error))?;
        slots::write(&mut self.file, self.next, &body).trying("write", &self.path)
    }
}

/// Sessions share 256 lock files. These are never deleted, so nobody can come to hold a lock on a file that is gone.
pub fn lock_session(store: &Store, session: &str) -> Result<Lock> {
    let path = store.states().join(format!("{:02x}.lock", crate::text::hash(session) % 256));
    files::lock(&path, Duration::from_secs(1))
}

pub fn update(store: &Store, session: &str, change: impl FnOnce(&mut State)) -> Result<()> {
    let (held, mut state) = Held::take(store, session)?;
    change(&mut state);
    held.save(&state)
}

//! What we remember of one session between hooks. Every part of it is bounded.

use std::collections::VecDeque;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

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
    #[serde(serialize_with = "crate::paths::serialize_option")]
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
    /// Which session that was, so that forgetting it reaches this copy of its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited_from: Option<String>,
    /// A hash of the latest warning about the settings, so that it is given once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warned_of: Option<u32>,
    /// The session was forgotten, and this is only its `remnant`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub forgotten: bool,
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
        Self::parse(&slots::read(&mut files::open(path).ok()?)?.1)
    }

    fn parse(body: &[u8]) -> Option<Self> {
        let mut state = serde_json::from_slice(body).ok().or_else(|| Self::salvage(body))?;
        state.project = state.project.as_deref().map(crate::paths::restore);
        Some(state)
    }

    /// A field that cannot be read costs only itself. A switch that cannot be read is off.
    fn salvage(body: &[u8]) -> Option<Self> {
        let mut fields: Map<String, Value> = serde_json::from_slice(body).ok()?;
        if fields.get("switch").is_some_and(|switch| !switch.is_null() && !switch.is_boolean()) {
            fields.insert("switch".into(), false.into());
        }
        fields.retain(|name, value| serde_json::from_value::<Self>(json!({name: value})).is_ok());
        serde_json::from_value(fields.into()).ok()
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

    /// What must outlast forgetting, if anything: the session's `off`, and for one that may still be
    /// running, the marks that keep its transcript from being journaled again. It holds no text.
    pub fn remnant(mut self, now: DateTime<Utc>) -> Option<Self> {
        let may_be_running = now - self.updated < TimeDelta::days(1);
        let could_return = self.bookmark > 0 || self.slices.asides.has_heard_any();
        if self.switch != Some(false) && !(may_be_running && could_return) {
            return None;
        }
        self.forget_text();
        let slices = Slices { asides: self.slices.asides, ..Slices::default() };
        let Self { session, updated, switch, scripted, seen, bookmark, priming, .. } = self;
        Some(Self {
            session,
            updated,
            switch,
            scripted,
            seen,
            bookmark,
            priming,
            slices,
            forgotten: true,
            ..Self::default()
        })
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
        let state = snapshot.and_then(|(_, body)| State::parse(&body)).unwrap_or_default();
        Ok((Self { file, path, next, _lock: lock }, State { session: session.into(), ..state }))
    }

    pub fn save(mut self, state: &State) -> Result<()> {
        let body = self.body(state)?;
        slots::write(&mut self.file, self.next, &body).trying("write", &self.path)
    }

    /// Leaves nothing in the file of what it held before. With `None`, the file goes.
    pub fn replace(mut self, state: Option<&State>) -> Result<()> {
        let Some(state) = state else { return files::remove(&self.path) };
        let body = self.body(state)?;
        slots::write_erasing(&mut self.file, self.next, &body).trying("write", &self.path)
    }

    fn body(&self, state: &State) -> Result<Vec<u8>> {
        let mut body = Vec::with_capacity(8192);
        serde_json::to_writer(&mut body, state).map_err(|error| Error::in_file(&self.path, error))?;
        Ok(body)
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

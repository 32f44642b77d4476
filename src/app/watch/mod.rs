//! The sessions that are live now, on any host, with those that need the user first.

mod branch;
mod row;
mod scan;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
pub use row::Row;
use scan::Scan;

use crate::config::layout::Store;
use crate::config::voice::wording::Wording;
use crate::util::error::Result;
use crate::util::files;
use crate::util::processes::Snapshot;

/// With no change on disk, the processes and the branches are looked at this often.
const LOOK_AROUND_EVERY: Duration = Duration::from_secs(3);
const MAX_TIME_BYTES: usize = 64;

pub struct Board<'a> {
    store: &'a Store,
    words: &'a Wording,
    scan: Scan,
    pub rows: Vec<Row>,
    looked_around: Option<Instant>,
    /// When the view was last closed, and when each session has been looked at since.
    last_watched: DateTime<Utc>,
    looked_at: HashMap<String, DateTime<Utc>>,
}

impl<'a> Board<'a> {
    pub fn new(store: &'a Store, words: &'a Wording) -> Self {
        let stored = files::read_exact(&store.watched(), MAX_TIME_BYTES).ok().flatten();
        let mut board = Self {
            store,
            words,
            scan: Scan::new(store),
            rows: Vec::new(),
            looked_around: None,
            last_watched: stored.and_then(|text| text.parse().ok()).unwrap_or_else(Utc::now),
            looked_at: HashMap::new(),
        };
        board.refresh();
        board
    }

    /// Returns whether the rows were made anew.
    pub fn refresh(&mut self) -> bool {
        let has_changed = self.scan.refresh();
        // Thousands of sessions make a look costly, and so rarer.
        let pause = LOOK_AROUND_EVERY * (1 + self.rows.len() as u32 / 1000);
        if !has_changed && self.looked_around.is_some_and(|time| time.elapsed() < pause) {
            return false;
        }
        self.looked_around = Some(Instant::now());
        let sessions: Vec<_> = self.scan.sessions().collect();
        let processes = if sessions.iter().any(|session| !session.awaited_commands().is_empty()) {
            Snapshot::of_all()
        } else {
            Snapshot::of(sessions.iter().filter_map(|session| session.process()))
        };
        let now = Utc::now();
        self.rows =
            sessions.iter().filter_map(|one| one.row(self.words, &processes, now)).collect();
        self.rows.sort_by(|a, b| a.order().cmp(&b.order()));

        let mut branches = HashMap::new();
        for row in &mut self.rows {
            let branch = branches.entry(row.project.clone());
            row.branch = branch.or_insert_with(|| branch::of(row.project.as_ref())).clone();
        }
        self.mark_what_is_new();
        true
    }

    pub fn last_looked_at(&self, session: &str) -> DateTime<Utc> {
        self.looked_at.get(session).copied().unwrap_or(self.last_watched)
    }

    pub fn look_at(&mut self, session: &str) {
        self.looked_at.insert(session.into(), Utc::now());
        self.mark_what_is_new();
    }

    pub fn look_at_all(&mut self) {
        self.looked_at.clear();
        self.last_watched = Utc::now();
        self.mark_what_is_new();
    }

    /// So that the next view can mark what has happened since this one.
    pub fn close(self) -> Result<()> {
        if !self.store.states().is_dir() {
            return Ok(());
        }
        files::write_in_place(&self.store.watched(), &Utc::now().to_rfc3339())
    }

    fn mark_what_is_new(&mut self) {
        for row in &mut self.rows {
            row.new = row.updated > *self.looked_at.get(&row.session).unwrap_or(&self.last_watched);
        }
    }
}

//! Follows the sessions' files. The few that are active are polled often, and the thousands of old
//! ones seldom.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};

use super::row::LiveSession;
use crate::config::layout::Store;
use crate::store::state;
use crate::util::files;

/// A session that has had no hook for this long is not read at all.
const OLDEST: TimeDelta = TimeDelta::days(7);
const MAX_ACTIVE: usize = 50;
/// All files are listed this often, for each thousand of them, to see an old session resume.
const LIST_EVERY: Duration = Duration::from_secs(1);
/// A file's time is coarse, so one that changed this lately may change again under the same time.
const FILE_TIME_SLACK: TimeDelta = TimeDelta::seconds(2);

pub struct Scan {
    folder: PathBuf,
    folder_changed: DateTime<Utc>,
    next_listing: Instant,
    known: HashMap<PathBuf, Known>,
    active: Vec<PathBuf>,
}

struct Known {
    modified: DateTime<Utc>,
    read_at: DateTime<Utc>,
    session: Option<LiveSession>,
}

impl Scan {
    pub fn new(store: &Store) -> Self {
        Self {
            folder: store.states(),
            folder_changed: DateTime::default(),
            next_listing: Instant::now(),
            known: HashMap::new(),
            active: Vec::new(),
        }
    }

    pub fn sessions(&self) -> impl Iterator<Item = &LiveSession> {
        self.known.values().filter_map(|known| known.session.as_ref())
    }

    /// Returns whether any session may have changed.
    pub fn refresh(&mut self) -> bool {
        let folder_changed = files::modified(&self.folder);
        if folder_changed != self.folder_changed || Instant::now() >= self.next_listing {
            self.folder_changed = folder_changed;
            return self.list();
        }
        let mut has_changed = false;
        for path in self.active.clone() {
            has_changed |= self.read_if_changed(&path, files::modified(&path));
        }
        has_changed
    }

    fn list(&mut self) -> bool {
        let oldest = Utc::now() - OLDEST;
        let mut recent = HashMap::new();
        let mut count = 0;
        for entry in std::fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            count += 1;
            if entry.file_name().as_encoded_bytes().ends_with(b".state")
                && let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified())
                && DateTime::<Utc>::from(modified) > oldest
            {
                recent.insert(entry.path(), DateTime::<Utc>::from(modified));
            }
        }
        self.next_listing = Instant::now() + LIST_EVERY * (1 + count / 1000);

        let known_before = self.known.len();
        self.known.retain(|path, _| recent.contains_key(path));
        let mut has_changed = self.known.len() < known_before;
        for (path, modified) in &recent {
            has_changed |= self.read_if_changed(path, *modified);
        }
        let mut by_age: Vec<_> = recent.into_iter().collect();
        by_age.sort_unstable_by_key(|(_, modified)| Reverse(*modified));
        self.active = by_age.into_iter().take(MAX_ACTIVE).map(|(path, _)| path).collect();
        has_changed
    }

    fn read_if_changed(&mut self, path: &Path, modified: DateTime<Utc>) -> bool {
        if let Some(known) = self.known.get(path)
            && known.modified == modified
            && (known.read_at - modified).abs() > FILE_TIME_SLACK
        {
            return false;
        }
        let read_at = Utc::now();
        let session = state::peek_file(path).and_then(LiveSession::of);
        self.known.insert(path.into(), Known { modified, read_at, session });
        true
    }
}

//! What is remembered of one worktree.

use std::collections::VecDeque;
use std::path::Path;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::Shelf;
use crate::util::bounded::push_bounded;
use crate::util::error::{Error, Result};
use crate::util::files;

const VERSION: u32 = 1;
const MAX_BYTES: usize = 256 * 1024;
const MAX_VISITS: usize = 32;
const MAX_OUTPUTS: usize = 200;
const SLOW_LOOKS_IN_A_ROW: u32 = 3;
const REST: TimeDelta = TimeDelta::days(1);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    v: u32,
    pub root: String,
    /// The names of the first look on record, and of the latest.
    pub first: Option<u64>,
    pub latest: Option<u64>,
    pub latest_at: DateTime<Utc>,
    /// The marks could not be read, so `first` is later than it was. A pass mends that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_lost: bool,
    /// The look at which the user dismissed unchecked code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dismissed: Option<u64>,
    /// When the user dismissed all that stood, and so the failures of other sessions too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failures_dismissed_until: Option<DateTime<Utc>>,
    /// Hashes of the paths of untracked files that checks write, such as reports.
    pub outputs: VecDeque<u64>,
    /// The latest is last.
    pub visits: VecDeque<Visit>,
    slow_looks: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_slow_look: Option<DateTime<Utc>>,
}

/// A session that has looked at the worktree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Visit {
    pub session: String,
    pub host: String,
    pub time: DateTime<Utc>,
    /// The branch on which it last changed code, and how often it had by then.
    pub branch: Option<String>,
    pub edits: u32,
    /// The look before its first edit, if one was taken.
    pub first: Option<u64>,
    pub first_at: DateTime<Utc>,
    /// Its latest look.
    pub latest: Option<u64>,
}

impl Marks {
    pub fn visit_of(&self, session: &str) -> Option<&Visit> {
        self.visits.iter().find(|visit| visit.session == session)
    }

    pub fn add_visit(&mut self, visit: Visit) {
        self.visits.retain(|known| known.session != visit.session);
        push_bounded(&mut self.visits, visit, MAX_VISITS);
    }

    pub fn add_output(&mut self, key: u64) {
        if !self.outputs.contains(&key) {
            push_bounded(&mut self.outputs, key, MAX_OUTPUTS);
        }
    }

    /// `None` for a look that was in time.
    pub fn count_slow_look(&mut self, time: Option<DateTime<Utc>>) {
        self.slow_looks = time.map_or(0, |_| self.slow_looks + 1);
        self.last_slow_look = time;
    }

    /// Until when hooks take no look, as several in a row took too long.
    pub fn rests_until(&self, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let end = self.last_slow_look.filter(|_| self.slow_looks >= SLOW_LOOKS_IN_A_ROW)? + REST;
        (now < end).then_some(end)
    }

    pub(super) fn looks(&self) -> impl Iterator<Item = u64> {
        let of_visits = self.visits.iter().flat_map(|visit| [visit.first, visit.latest]);
        [self.first, self.latest, self.dismissed].into_iter().chain(of_visits).flatten()
    }

    pub(super) fn read(path: &Path) -> Self {
        let text = files::read_exact(path, MAX_BYTES);
        let is_missing = matches!(text, Ok(None));
        let marks = text.ok().flatten().and_then(|text| serde_json::from_str::<Self>(&text).ok());
        let fresh = || Self { v: VERSION, was_lost: !is_missing, ..Self::default() };
        marks.filter(|marks| marks.v == VERSION).unwrap_or_else(fresh)
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        super::put(path, &serde_json::to_vec(self).map_err(|error| Error::in_file(path, error))?)
    }
}

impl Shelf {
    pub fn marks(&self) -> Marks {
        Marks::read(&self.own_file("json"))
    }

    pub fn marks_of_all_worktrees(&self) -> Vec<Marks> {
        files::list_with_extension(&self.folder, "json")
            .iter()
            .map(|path| Marks::read(path))
            .collect()
    }

    pub fn update_marks(&self, change: impl FnOnce(&mut Marks)) -> Result<Marks> {
        let _lock = self.lock()?;
        let mut marks = self.marks();
        change(&mut marks);
        marks.write(&self.own_file("json"))?;
        Ok(marks)
    }
}

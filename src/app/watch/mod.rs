//! The sessions that are live now, on any host, with those that need the user first.

mod row;
mod scan;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
pub use row::Row;
use scan::Scan;

use super::tree;
use crate::config::machine::{Machine, main_checkout_of};
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::Wording;
use crate::edit::records::{InstallRecords, Mode};
use crate::engine::State;
use crate::git;
use crate::model::check::Ending;
use crate::util::error::Result;
use crate::util::files;
use crate::util::processes::Snapshot;
use crate::util::text::file_name;

/// With no change on disk, the processes and the branches are looked at this often.
const LOOK_AROUND_EVERY: Duration = Duration::from_secs(3);
/// A look at a working tree costs about as much as `git status`.
const ASK_EVERY: Duration = Duration::from_secs(15);
const SESSIONS_ASKED_AT_FIRST: usize = 8;
const MAX_TIME_BYTES: usize = 64;

/// Which sessions are listed.
#[derive(Default)]
pub struct Filter {
    pub project: Option<PathBuf>,
    pub host: Option<String>,
    /// Words that must each stand in the project's name, the branch, the host or the id.
    pub text: String,
}

impl Filter {
    fn lets_through(&self, row: &Row) -> bool {
        let branch = row.branch.as_deref().unwrap_or_default();
        let names =
            [file_name(&row.project), branch, &row.host, &row.session].join(" ").to_lowercase();
        let is_of = |project: &PathBuf| {
            let own = Path::new(&row.project);
            own == project || main_checkout_of(own).as_ref() == Some(project)
        };
        self.project.as_ref().is_none_or(is_of)
            && self.host.as_ref().is_none_or(|host| *host == row.host)
            && self.text.to_lowercase().split_whitespace().all(|word| names.contains(word))
    }
}

pub struct Board<'a> {
    machine: &'a Machine,
    words: &'a Wording,
    scan: Scan,
    filter: Filter,
    pub rows: Vec<Row>,
    /// How many sessions the filter leaves out.
    hidden: usize,
    looked_around: Option<Instant>,
    /// When the files were last asked about each session.
    asked: HashMap<String, Instant>,
    /// When the view was last closed, and when each session has been looked at since.
    last_watched: DateTime<Utc>,
    looked_at: HashMap<String, DateTime<Utc>>,
}

impl<'a> Board<'a> {
    pub fn new(machine: &'a Machine, words: &'a Wording, filter: Filter) -> Self {
        let store = &machine.store;
        let stored = files::read_exact(&store.watched(), MAX_TIME_BYTES).ok().flatten();
        let mut board = Self {
            machine,
            words,
            scan: Scan::new(store),
            filter,
            rows: Vec::new(),
            hidden: 0,
            looked_around: None,
            asked: HashMap::new(),
            last_watched: stored.and_then(|text| text.parse().ok()).unwrap_or_else(Utc::now),
            looked_at: HashMap::new(),
        };
        board.refresh();
        board.ask_the_trees(SESSIONS_ASKED_AT_FIRST);
        board.refresh();
        board
    }

    /// Returns whether the rows were made anew.
    pub fn refresh(&mut self) -> bool {
        self.ask_the_trees(1);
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

        // A session whose turn is over stays on the branch that it left, whatever its folder does.
        let mut branches = HashMap::new();
        for row in
            self.rows.iter_mut().filter(|row| !matches!(row.state, State::Done | State::Closed))
        {
            let branch = branches.entry(row.project.clone());
            row.branch = branch.or_insert_with(|| git::head_of(row.project.as_ref())).clone();
        }
        let count = self.rows.len();
        self.rows.retain(|row| self.filter.lets_through(row));
        self.hidden = count - self.rows.len();
        self.mark_what_is_new();
        true
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    pub fn set_filter_text(&mut self, text: String) {
        self.filter.text = text;
        self.looked_around = None;
    }

    /// What to say in place of an empty table.
    pub fn why_empty(&self) -> String {
        let has_hooks =
            |records: InstallRecords| records.installs.iter().any(|it| it.mode == Mode::Hooks);
        // A plugin from a marketplace leaves no record of its install, only sessions.
        let is_installed = self.scan.sessions().next().is_some()
            || InstallRecords::load(self.machine).is_ok_and(has_hooks);
        let phrase = match self.hidden {
            0 if is_installed => Phrase::WatchNobodyYet,
            0 => Phrase::WatchNobody,
            _ => Phrase::WatchAllHidden,
        };
        self.words.say(phrase, &[("count", &self.hidden)])
    }

    /// Has the files say whether a finished session's code has been checked or undone since.
    fn ask_the_trees(&mut self, most: usize) {
        let is_due = |row: &&Row| {
            matches!(row.state, State::Done | State::Closed)
                && matches!(row.ending, Ending::Failing | Ending::Unchecked)
                && self.asked.get(&row.session).is_none_or(|time| time.elapsed() > ASK_EVERY)
        };
        let mut due: Vec<_> = self.rows.iter().filter(is_due).map(|row| &row.session).collect();
        due.sort_by_key(|session| self.asked.get(*session).copied());
        for session in due.into_iter().take(most) {
            // The row stands as it is if the files cannot be asked.
            let _ = tree::session::bring_up_to_date(self.machine, session);
            self.asked.insert(session.clone(), Instant::now());
        }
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
        if !self.machine.store.states().is_dir() {
            return Ok(());
        }
        files::write_in_place(&self.machine.store.watched(), &Utc::now().to_rfc3339())
    }

    fn mark_what_is_new(&mut self) {
        for row in &mut self.rows {
            row.new = row.updated > *self.looked_at.get(&row.session).unwrap_or(&self.last_watched);
        }
    }
}

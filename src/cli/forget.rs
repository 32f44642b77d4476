//! `forget`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use clap::Args;
use serde_json::json;

use super::select::{One, moment};
use super::{App, Output};
use crate::error::Result;
use crate::report::terminal::plural;
use crate::store::sessions;
use crate::store::state::State;

/// Delete sessions from the journal, for good
#[derive(Args)]
#[command(after_help = "Example:\n  inner-os forget --project --older-than 30d")]
#[command(group = clap::ArgGroup::new("which").args(["session", "project", "older_than", "all"]).required(true).multiple(true))]
pub struct Forget {
    /// This session
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    session: Option<String>,
    /// This project's sessions
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
    /// Sessions idle for longer than this: 30d, or since before 2026-12-01
    #[arg(long, value_name = "AGE", visible_alias = "before", value_parser = moment)]
    older_than: Option<DateTime<Utc>>,
    /// Every session
    #[arg(long)]
    all: bool,
    /// Say how many would go, and delete nothing
    #[arg(long)]
    dry_run: bool,
}

impl Forget {
    pub fn run(self, app: &App) -> Result<Output> {
        let store = &app.machine.store;
        let (journals, states) = match &self.session {
            Some(session) => (vec![store.journal(session)], vec![store.state(session)]),
            None => (sessions::journals(store), sessions::states(store)),
        };
        if self.session.is_some() && !journals[0].exists() && !states[0].exists() {
            return Err(One { session: self.session }.missing(app));
        }
        let project = self.project.as_ref().map(|folder| app.project_at(folder));
        let fits = |place: &Path, active| {
            project.as_ref().is_none_or(|it| it == place) && self.older_than.is_none_or(|limit| active < limit)
        };
        let journaled = journals.iter().filter_map(|path| {
            sessions::first_record(path)
                .filter(|first| fits(first.project.as_ref(), sessions::last_active(path)))
                .map(|it| it.session)
        });
        // With the journal off, a session has only its state.
        let stateful = states
            .iter()
            .filter_map(|path| State::peek_file(path))
            .filter(|state| !store.journal(&state.session).exists());
        let stateful =
            stateful.filter(|it| fits(it.project.as_deref().unwrap_or("".as_ref()), it.updated)).map(|it| it.session);
        let mut doomed: BTreeSet<_> = journaled.chain(stateful).collect();
        // A file that cannot be read has no project and no age, so it goes only when those are not asked about.
        let is_unconditional = project.is_none() && self.older_than.is_none();
        doomed.extend(self.session.filter(|_| is_unconditional));
        if !self.dry_run {
            doomed.iter().try_for_each(|session| sessions::forget(store, session))?;
            let unreadable = journals.iter().filter(|path| is_unconditional && sessions::first_record(path).is_none());
            unreadable.into_iter().try_for_each(|path| crate::store::files::remove(path))?;
        }
        let text =
            format!("{} {}.", if self.dry_run { "Would forget" } else { "Forgot" }, plural(doomed.len(), "session"));
        Ok(Output::new(text, json!({"forgotten": doomed, "dry_run": self.dry_run})))
    }
}

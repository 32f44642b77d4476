//! `forget`

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use clap::{ArgGroup, Args};
use serde_json::json;

use super::select::{self, SessionArg};
use super::when::moment;
use super::{App, Output};
use crate::app::report::terminal::{DIM, paint, plural, truncate_to_width};
use crate::config::layout::Store;
use crate::store::sessions::{self, Stored};
use crate::store::{forget, log, trees};
use crate::util::error::{Result, fail};
use crate::util::{files, os};

const ID_COLUMNS: usize = 64;

/// Delete sessions from the journal, for good
#[derive(Args)]
#[command(after_help = "Example:\n  inner-os forget --project --older-than 30d")]
#[command(
    group = ArgGroup::new("which")
        .args(["session", "project", "older_than", "all"])
        .required(true)
        .multiple(true)
)]
pub struct Forget {
    /// Forget one session
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    session: Option<String>,
    /// Forget this project's sessions, or those of the project with this folder or name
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
        let id = match &self.session {
            Some(given) => Some(select::session_id(app, given)?),
            None => None,
        };
        let mut chosen = match &id {
            Some(id) => Vec::from_iter(sessions::with_id(store, id)),
            None => sessions::all(store),
        };
        let other_files = self.other_files(store, id.as_deref());
        if id.is_some() && chosen.is_empty() && other_files.is_empty() {
            return Err(SessionArg { session: self.session }.missing(app));
        }
        let project =
            self.project.as_ref().map(|given| project_to_forget(app, given)).transpose()?;
        if let Some(project) = &project {
            chosen.retain(|session| session.project == project.to_string_lossy());
        }
        if let Some(limit) = self.older_than {
            chosen.retain(|session| session.last_active() < limit);
        }
        chosen.sort_by(|first, second| first.id.cmp(&second.id));
        if !self.dry_run {
            forget::sessions(store, &chosen)?;
            trees::forget(store, |session, root, time| {
                let is_chosen = chosen.iter().any(|one| Some(one.id.as_str()) == session);
                let is_in_project =
                    project.as_ref().is_none_or(|it| Path::new(root).starts_with(it));
                is_chosen
                    || (id.is_none()
                        && is_in_project
                        && self.older_than.is_none_or(|limit| time < limit))
            })?;
            for path in &other_files {
                files::remove(path)?;
            }
        }
        Ok(self.report(app, &chosen, &other_files))
    }

    /// The damaged files and the logs that are deleted along with the sessions.
    fn other_files(&self, store: &Store, id: Option<&str>) -> Vec<PathBuf> {
        // A file that cannot be read has no project and no age, so those filters never match it.
        if self.project.is_some() || self.older_than.is_some() {
            return Vec::new();
        }
        let mut paths = forget::damaged_files(store);
        if let Some(id) = id {
            paths.retain(|path| *path == store.journal(id) || *path == store.state(id));
        } else {
            // The logs go too, because a plugin's error may quote a session.
            paths.extend(log::files(store).into_iter().filter(|path| path.exists()));
        }
        paths
    }

    fn report(&self, app: &App, sessions: &[Stored], files: &[PathBuf]) -> Output {
        let verb = if self.dry_run { "Would forget" } else { "Forgot" };
        let mut text = format!("{verb} {}.\n", plural(sessions.len(), "session"));
        for session in sessions {
            let id = truncate_to_width(&session.id, ID_COLUMNS);
            let project = app.machine.show(session.project.as_ref());
            let place = paint(DIM, format!("({}, {project})", session.host));
            text += &format!("  {id} {place}\n");
        }
        let verb = if self.dry_run { "Would delete" } else { "Deleted" };
        for path in files {
            text += &format!("{verb} {}\n", app.machine.show(path));
        }
        let ids: Vec<_> = sessions.iter().map(|session| &session.id).collect();
        let files: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
        let report = json!({
            "forgotten": ids,
            "dry_run": self.dry_run,
            "sessions": sessions,
            "files": files,
        });
        Output::new(text, report)
    }
}

/// Naming a subfolder of this project is more likely a slip than a wish to forget all of it.
fn project_to_forget(app: &App, given: &Path) -> Result<PathBuf> {
    let project = select::project(app, given)?;
    let folder = os::real_path(&app.machine.expand(given));
    let is_subfolder =
        folder != project && folder.is_dir() && !app.machine.cwd.starts_with(&folder);
    if project == app.project && is_subfolder {
        fail!(
            "{} is only a folder of the project {}; to forget all of that, give --project alone",
            app.machine.show(&folder),
            app.machine.show(&project)
        );
    }
    Ok(project)
}

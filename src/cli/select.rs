//! Choosing the sessions that a command reads.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
use clap::Args;

use super::App;
use super::when::moment;
use crate::model::record::Record;
use crate::store::reader;
use crate::store::sessions::{self, first_record};
use crate::util::error::{Error, Result, fail};
use crate::util::files;
use crate::util::text::{file_name, label};

const LIST_HINT: &str = "`inner-os journal --sessions` lists them all";

#[derive(Args, Default)]
pub struct SessionArg {
    /// The id as the host gave it, or its start [default: this project's latest]
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    pub session: Option<String>,
}

#[derive(Args)]
pub struct Filter {
    /// Only this session
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    pub session: Option<String>,
    /// Only this project's sessions
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = ".")]
    pub project: Option<PathBuf>,
    /// Only this host's sessions
    #[arg(long, value_name = "NAME", value_parser = super::help::host_names(), ignore_case = true)]
    pub host: Option<String>,
    /// Only since then: 30m, 2h, 7d, today or '2026-12-01 10:00'
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    pub since: Option<DateTime<Utc>>,
}

/// The session that has this id, or the only one whose id begins so. An id that fits none stays as it is.
pub fn session_id(app: &App, given: &str) -> Result<String> {
    let store = &app.machine.store;
    if given.is_empty() || store.journal(given).exists() || store.state(given).exists() {
        return Ok(given.into());
    }
    let start = given.trim_end_matches('…').to_lowercase();
    let ids: BTreeSet<String> =
        sessions::all(store).into_iter().map(|session| session.id).collect();
    let fitting: Vec<_> = ids
        .iter()
        .filter(|id| !start.is_empty() && id.to_lowercase().starts_with(&start))
        .collect();
    match fitting.as_slice() {
        [] => Ok(given.into()),
        [only] => Ok((*only).clone()),
        several => {
            let some: Vec<_> = several.iter().take(4).map(|id| label(id)).collect();
            fail!(
                "{} sessions begin with '{}', such as {}: give more of the id",
                several.len(),
                label(given),
                some.join(", ")
            )
        }
    }
}

/// The project that `--project` means: the one around a folder, or one on record by its path or its name.
pub fn project(app: &App, given: &Path) -> Result<PathBuf> {
    let machine = app.machine;
    let folder = machine.expand(given);
    let around = folder.is_dir().then(|| machine.project_of(&folder));
    let is_bare_name =
        matches!(given.components().collect::<Vec<_>>().as_slice(), [Component::Normal(_)]);
    if let Some(around) = around.clone().filter(|around| !is_bare_name || around.ends_with(given)) {
        return Ok(around);
    }
    // The folder may be gone, while its parent is still behind a link.
    let parent = crate::util::os::real_path(folder.parent().unwrap_or(&folder));
    let path = crate::util::paths::text(&parent.join(folder.file_name().unwrap_or_default()));
    let name = crate::util::paths::text(given).trim_end_matches(['/', '\\']).to_lowercase();
    let on_record = sessions::all(&machine.store).into_iter().map(|session| session.project);
    let mut meant: BTreeSet<PathBuf> = on_record
        .filter(|project| {
            *project == path || is_bare_name && file_name(project).to_lowercase() == name
        })
        .map(|project| crate::util::paths::restore(project.as_ref()))
        .collect();
    meant.extend(around);
    let shown: Vec<_> = meant.iter().map(|project| machine.show(project)).collect();
    let given = label(&given.to_string_lossy());
    match meant.pop_first() {
        Some(only) if meant.is_empty() => Ok(only),
        Some(_) => fail!("'{given}' could mean {}: give the project's path", shown.join(" or ")),
        None => fail!(
            "'{given}' is not a folder, nor a project that has sessions on record; {LIST_HINT}"
        ),
    }
}

impl SessionArg {
    /// The full id of the session named, if one was.
    pub fn id(&self, app: &App) -> Result<Option<String>> {
        self.session.as_deref().map(|given| session_id(app, given)).transpose()
    }

    pub fn journal(&self, app: &App) -> Result<PathBuf> {
        let found = match self.id(app)? {
            Some(session) => Some(app.machine.store.journal(&session)).filter(|path| path.exists()),
            None => latest_journal(app),
        };
        found.ok_or_else(|| self.missing(app))
    }

    pub fn records(&self, app: &App) -> Result<impl Iterator<Item = Record> + use<>> {
        Ok(reader::records(&self.readable_journal(app)?))
    }

    pub fn readable_journal(&self, app: &App) -> Result<PathBuf> {
        let path = self.journal(app)?;
        if first_record(&path).is_none() {
            fail!("{} has no record that can be read", path.display());
        }
        Ok(path)
    }

    pub fn missing(&self, app: &App) -> Error {
        let what = match &self.session {
            Some(session) => format!("no session '{}' is on record", label(session)),
            None => format!("no session is on record for {}", app.machine.show(&app.project)),
        };
        let hint =
            if app.settings().journal { LIST_HINT } else { "the setting `journal` is false" };
        Error::Plain(format!("{what}; {hint}"))
    }
}

fn latest_journal(app: &App) -> Option<PathBuf> {
    let is_here = |path: &PathBuf| {
        first_record(path).is_some_and(|record| record.project == app.project.to_string_lossy())
    };
    sessions::newest_first(sessions::journals(&app.machine.store)).into_iter().find(is_here)
}

impl Filter {
    /// Replaces the start of an id, and a project's name or subfolder, with what they stand for.
    pub fn resolve(&mut self, app: &App) -> Result<()> {
        self.session = self.session.as_deref().map(|given| session_id(app, given)).transpose()?;
        self.project = self.project.as_deref().map(|given| project(app, given)).transpose()?;
        Ok(())
    }

    pub fn journals(&self, app: &App) -> Vec<PathBuf> {
        let store = &app.machine.store;
        let mut paths = self
            .session
            .as_ref()
            .map_or_else(|| sessions::journals(store), |session| vec![store.journal(session)]);
        if let Some(since) = self.since {
            // A file's time is coarser than a record's.
            paths.retain(|path| files::modified(path) + TimeDelta::seconds(2) >= since);
        }
        if self.project.is_some() || self.host.is_some() {
            let fits = |first: Record| {
                self.project
                    .as_ref()
                    .is_none_or(|project| project.to_string_lossy() == first.project)
                    && self.host.as_ref().is_none_or(|it| *it == first.host)
            };
            paths.retain(|path| first_record(path).is_some_and(fits));
        }
        paths
    }

    pub fn is_recent(&self, time: DateTime<Utc>) -> bool {
        self.since.is_none_or(|since| time >= since)
    }
}

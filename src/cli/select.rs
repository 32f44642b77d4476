//! Choosing the sessions that a command reads.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
use clap::Args;

use super::help::host_names;
use super::when::moment;
use super::{App, warn};
use crate::app::audit::Search;
use crate::app::replay::{self, Family};
use crate::app::report::story::Story;
use crate::store::reader::Journal;
use crate::store::sessions::{self, first_record};
use crate::util::error::{Error, Result, fail};
use crate::util::text::{file_name, label};
use crate::util::{files, os, paths};

const LIST_HINT: &str = "`inner-os journal --sessions` lists them all";
/// How many of the sessions that an ambiguous id fits are named in the error.
const MAX_IDS_NAMED: usize = 4;
/// A file's time is coarser than a record's.
const FILE_TIME_SLACK: TimeDelta = TimeDelta::seconds(2);

#[derive(Args, Default)]
pub struct SessionArg {
    /// The id as the host gave it, or its start [default: this project's latest]
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    pub session: Option<String>,
}

/// A session on record, or one that a host has saved.
#[derive(Args)]
pub struct Source {
    /// A session that a host has saved, by the path or the id that `audit` prints
    #[arg(value_name = "SAVED")]
    pub transcript: Option<PathBuf>,
    #[command(flatten)]
    pub session_arg: SessionArg,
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
    #[arg(long, value_name = "NAME", value_parser = host_names(), ignore_case = true)]
    pub host: Option<String>,
    /// Only since then: 30m, 2h, 7d, today or '2026-12-01 10:00'
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    pub since: Option<DateTime<Utc>>,
}

/// The session that has this id, or the only one whose id begins so. An id that fits none stays as
/// it is.
pub fn session_id(app: &App, given: &str) -> Result<String> {
    let store = &app.machine.store;
    if given.is_empty() || store.journal(given).exists() || store.state(given).exists() {
        return Ok(given.into());
    }
    let start = given.trim_end_matches('…').to_lowercase();
    let ids: BTreeSet<String> = sessions::all(store).into_iter().map(|stored| stored.id).collect();
    let fitting: Vec<_> = ids
        .iter()
        .filter(|id| !start.is_empty() && id.to_lowercase().starts_with(&start))
        .collect();
    match fitting.as_slice() {
        [] => Ok(given.into()),
        [only] => Ok((*only).clone()),
        several => {
            let examples: Vec<_> = several.iter().take(MAX_IDS_NAMED).map(|id| label(id)).collect();
            fail!(
                "{} sessions begin with '{}', such as {}: give more of the id",
                several.len(),
                label(given),
                examples.join(", ")
            )
        }
    }
}

/// The project that `--project` means: the one around a folder, or one on record by its path or
/// its name.
pub fn project(app: &App, given: &Path) -> Result<PathBuf> {
    let machine = app.machine;
    let folder = machine.expand(given);
    let mut candidates = BTreeSet::new();
    if folder.is_dir() {
        let around = machine.project_of(&folder);
        // The bare name of a subfolder could also be the name of another project.
        if !is_bare_name(given) || around.ends_with(given) {
            return Ok(around);
        }
        candidates.insert(around);
    }
    candidates.extend(projects_on_record(app, given, &folder));

    let given = label(&given.to_string_lossy());
    if candidates.len() > 1 {
        let shown: Vec<_> = candidates.iter().map(|project| machine.show(project)).collect();
        fail!("'{given}' could mean {}: give the project's path", shown.join(" or "));
    }
    let Some(project) = candidates.pop_first() else {
        fail!("'{given}' is not a folder, nor a project that has sessions on record; {LIST_HINT}");
    };
    Ok(project)
}

fn is_bare_name(path: &Path) -> bool {
    let components: Vec<_> = path.components().collect();
    matches!(components.as_slice(), [Component::Normal(_)])
}

/// The projects on record that are at `folder`, or whose name is `given`.
fn projects_on_record(app: &App, given: &Path, folder: &Path) -> Vec<PathBuf> {
    // The folder may be gone, while its parent is still behind a link.
    let parent = os::real_path(folder.parent().unwrap_or(folder));
    let path = paths::text(&parent.join(folder.file_name().unwrap_or_default()));
    let name = paths::text(given).trim_end_matches(['/', '\\']).to_lowercase();
    let by_name = is_bare_name(given);

    let mut projects = Vec::new();
    for stored in sessions::all(&app.machine.store) {
        let project = stored.project;
        if project == path || (by_name && file_name(&project).to_lowercase() == name) {
            projects.push(paths::restore(project.as_ref()));
        }
    }
    projects
}

impl Source {
    pub fn journal(&self, app: &App) -> Result<Journal> {
        let Some(family) = self.saved(app)? else {
            let own = self.transcript.as_deref().map(paths::text);
            let named = SessionArg { session: own.or(self.session_arg.session.clone()) };
            let path = named.readable_journal(app)?;
            if let Some(first) = first_record(&path) {
                app.bring_up_to_date(&first.session);
            }
            return Ok(Journal::Stored(path));
        };
        let (journal, warnings) = replay::journal(app.machine, &family)?;
        for warning in &warnings {
            warn(&warning.to_string());
        }
        Ok(journal)
    }

    /// `None` if our own journal is meant. With `--session`, that comes first.
    fn saved(&self, app: &App) -> Result<Option<Family>> {
        let id = self.session_arg.session.as_deref();
        // A hook must answer at once, and a transcript may take seconds to read.
        if app.chat.is_some() && self.transcript.is_some() {
            fail!("a transcript can be read only from a shell");
        }
        let among_all = |id| Family::with_id(Search::default().find(app.machine)?.0, id);
        let Some(given) = &self.transcript else {
            let is_unknown = app.chat.is_none() && self.session_arg.journal(app).is_err();
            return id.filter(|_| is_unknown).map_or(Ok(None), among_all);
        };
        let path = app.machine.expand(given);
        if !path.exists() && is_bare_name(given) && id.is_none() {
            let id = paths::text(given);
            let is_on_record = SessionArg { session: Some(id.clone()) }.journal(app).is_ok();
            return match among_all(&id)? {
                None if !is_on_record => {
                    fail!("'{}' is no file, and no session that `inner-os audit` finds", label(&id))
                }
                found => Ok(found),
            };
        }
        let mut families = Family::all_in(&path)?;
        let found = match id {
            Some(id) => {
                Family::with_id(families, id)?.ok_or(format!("it has no session '{}'", label(id)))
            }
            None if families.len() == 1 => Ok(families.remove(0)),
            None => Err(format!("it has {} sessions: name one with --session", families.len())),
        };
        found.map(Some).map_err(|cause| Error::in_file(&path, cause))
    }

    pub fn story(&self, app: &App) -> Result<Story> {
        Ok(Story::in_words(self.journal(app)?.records(), &app.words()))
    }
}

impl SessionArg {
    /// The full id of the session named, if one was.
    pub fn id(&self, app: &App) -> Result<Option<String>> {
        self.session.as_deref().map(|given| session_id(app, given)).transpose()
    }

    pub fn journal(&self, app: &App) -> Result<PathBuf> {
        let found = match self.id(app)? {
            Some(id) => Some(app.machine.store.journal(&id)).filter(|path| path.exists()),
            None => latest_journal(app),
        };
        found.ok_or_else(|| self.missing(app))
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
            Some(id) => format!("no session '{}' is on record", label(id)),
            None => format!("no session is on record for {}", app.machine.show(&app.project)),
        };
        let hint =
            if app.settings().journal { LIST_HINT } else { "the setting `journal` is false" };
        Error::Plain(format!("{what}; {hint}"))
    }
}

fn latest_journal(app: &App) -> Option<PathBuf> {
    let project = app.project.to_string_lossy();
    let journals = files::newest_first(sessions::journals(&app.machine.store));
    journals
        .into_iter()
        .find(|path| first_record(path).is_some_and(|first| first.project == project))
}

impl Filter {
    /// Replaces the start of an id, and a project's name or subfolder, with what they stand for.
    pub fn resolve(&mut self, app: &App) -> Result<()> {
        if let Some(given) = &self.session {
            self.session = Some(session_id(app, given)?);
        }
        if let Some(given) = &self.project {
            self.project = Some(project(app, given)?);
        }
        Ok(())
    }

    pub fn journals(&self, app: &App) -> Vec<PathBuf> {
        let store = &app.machine.store;
        let mut journals = match &self.session {
            Some(id) => vec![store.journal(id)],
            None => sessions::journals(store),
        };
        if let Some(since) = self.since {
            journals.retain(|path| files::modified(path) + FILE_TIME_SLACK >= since);
        }
        if self.project.is_some() || self.host.is_some() {
            journals.retain(|path| self.fits_project_and_host(path));
        }
        journals
    }

    fn fits_project_and_host(&self, journal: &Path) -> bool {
        let Some(first) = first_record(journal) else { return false };
        self.project.as_ref().is_none_or(|project| project.to_string_lossy() == first.project)
            && self.host.as_ref().is_none_or(|host| *host == first.host)
    }

    pub fn is_recent(&self, time: DateTime<Utc>) -> bool {
        self.since.is_none_or(|since| time >= since)
    }
}

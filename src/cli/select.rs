//! Choosing the sessions that a command reads.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Local, NaiveDate, TimeDelta, Utc};
use clap::Args;

use super::App;
use crate::error::{Error, Result};
use crate::fail;
use crate::store::reader;
use crate::store::record::Record;
use crate::store::sessions::{self, first_record};

#[derive(Args, Default)]
pub struct One {
    /// The id as the host gave it [default: this project's latest]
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
    #[arg(long, value_name = "NAME", value_parser = super::help::host_names())]
    pub host: Option<String>,
    /// Only since then: 30m, 2h, 7d or 2026-12-01
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    pub since: Option<DateTime<Utc>>,
}

pub fn moment(text: &str) -> Result<DateTime<Utc>, String> {
    let ago = || Utc::now().checked_sub_signed(TimeDelta::from_std(humantime::parse_duration(text).ok()?).ok()?);
    let midnight =
        || Some(text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0)?.and_local_timezone(Local).earliest()?.to_utc());
    ago()
        .or_else(midnight)
        .or_else(|| text.parse().ok())
        .ok_or_else(|| "give an age such as 30m, 2h or 7d, or a date such as 2026-12-01".into())
}

impl One {
    /// The one named, or the one whose chat this is.
    pub fn named(&self, app: &App) -> Option<String> {
        self.session.clone().or(app.chat.clone().flatten())
    }

    pub fn journal(&self, app: &App) -> Result<PathBuf> {
        let found = match &self.session {
            Some(session) => Some(app.machine.store.journal(session)).filter(|path| path.exists()),
            None => latest_journal(app),
        };
        found.ok_or_else(|| self.missing(app))
    }

    pub fn records(&self, app: &App) -> Result<impl Iterator<Item = Record> + use<>> {
        let path = self.journal(app)?;
        if first_record(&path).is_none() {
            fail!("{} has no record that can be read", path.display());
        }
        Ok(reader::records(&path))
    }

    pub fn missing(&self, app: &App) -> Error {
        let what = match &self.session {
            Some(session) => format!("no session '{}' is on record", crate::text::label(session)),
            None => format!("no session is on record for {}", app.machine.show(&app.project)),
        };
        let hint = if app.settings().journal {
            "`inner-os journal --sessions` lists them all"
        } else {
            "the setting `journal` is false"
        };
        Error::Plain(format!("{what}; {hint}"))
    }
}

fn latest_journal(app: &App) -> Option<PathBuf> {
    let is_here = |path: &PathBuf| first_record(path).is_some_and(|record| Path::new(&record.project) == app.project);
    sessions::newest_first(sessions::journals(&app.machine.store)).into_iter().find(is_here)
}

impl Filter {
    pub fn journals(&self, app: &App) -> Vec<PathBuf> {
        let store = &app.machine.store;
        let mut paths =
            self.session.as_ref().map_or_else(|| sessions::journals(store), |session| vec![store.journal(session)]);
        if let Some(since) = self.since {
            // A file's time is coarser than a record's.
            paths.retain(|path| sessions::modified(path) + TimeDelta::seconds(2) >= since);
        }
        if self.project.is_some() || self.host.is_some() {
            let project = self.project.as_ref().map(|folder| app.project_at(folder));
            let fits = |first: Record| {
                project.as_ref().is_none_or(|it| *it == Path::new(&first.project))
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

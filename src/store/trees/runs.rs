//! The runs of a repository's checks, a file each.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

use super::Shelf;
use crate::engine::tree::Run;
use crate::util::error::{Error, Result};
use crate::util::files;
use crate::util::hash::hash;

pub const START: &str = r#"{"v":1,"#;
const MAX_RUN_BYTES: usize = 256 * 1024;

#[derive(Default)]
pub struct Runs {
    /// The oldest first.
    pub list: Vec<Run>,
    /// The time of the latest failure whose file cannot be read, and that file.
    pub lost_failure: Option<(DateTime<Utc>, PathBuf)>,
}

impl Shelf {
    /// Its name has the time and the verdict, which so outlast damage to its content.
    pub fn add_run(&self, run: &Run) -> Result<()> {
        let path = self.run_path(run);
        super::put(&path, &serde_json::to_vec(run).map_err(|error| Error::in_file(&path, error))?)
    }

    pub fn has_run(&self, run: &Run) -> bool {
        self.run_path(run).exists()
    }

    pub fn runs(&self) -> Runs {
        let mut runs = Runs::default();
        for path in self.run_paths() {
            match read(&path) {
                Some(run) => runs.list.push(run),
                // Another process may just have pruned it.
                None if path.to_string_lossy().ends_with(".failed.json") && path.exists() => {
                    runs.lost_failure = time_of(&path).map(|time| (time, path));
                }
                None => {}
            }
        }
        runs
    }

    /// The oldest first.
    pub(super) fn run_paths(&self) -> Vec<PathBuf> {
        let mut paths = files::list_with_extension(&self.folder.join("runs"), "json");
        paths.sort();
        paths
    }

    fn run_path(&self, run: &Run) -> PathBuf {
        let (time, verdict) = (run.time.timestamp_micros(), <&str>::from(run.check.verdict));
        let own = hash((&run.check.command, &run.root, run.session.as_deref().unwrap_or_default()));
        self.folder.join(format!("runs/{time:017}-{own:08x}.{verdict}.json"))
    }
}

/// A run of a later version may mean something else, so it is not read.
pub(super) fn read(path: &Path) -> Option<Run> {
    let text = files::read_exact(path, MAX_RUN_BYTES).ok()??;
    let run: Run = serde_json::from_str(&text).ok()?;
    let is_as_named =
        path.to_string_lossy().ends_with(&format!(".{}.json", <&str>::from(run.check.verdict)));
    (run.v == 1 && is_as_named).then_some(run)
}

pub(super) fn time_of(path: &Path) -> Option<DateTime<Utc>> {
    let (micros, _) = path.file_name()?.to_str()?.split_once('-')?;
    DateTime::from_timestamp_micros(micros.parse().ok()?)
}

//! When a host last had a session, judged from the files that it keeps.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use walkdir::WalkDir;

use super::Activity;
use super::transcript::Transcript;
use crate::store::sessions::modified;

/// The files with this extension, at most `depth` folders down.
pub fn newest_first(folder: &Path, depth: usize, extension: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).max_depth(depth).into_iter().flatten();
    let mut paths: Vec<PathBuf> = entries.map(walkdir::DirEntry::into_path).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort_by_cached_key(|path| Reverse(modified(path)));
    paths
}

/// The newest of those files that is a session.
pub fn newest_file(
    folder: &Path,
    depth: usize,
    extension: &str,
    is_session: impl Fn(&Path) -> bool,
) -> Option<Activity> {
    let path = newest_first(folder, depth, extension).into_iter().find(|path| is_session(path))?;
    let latest = modified(&path);
    let created = path.metadata().and_then(|file| file.created()).ok().map(DateTime::<Utc>::from);
    // A file that was copied here is older than its creation.
    Some(Activity { began: created.map(|created| created.min(latest)), latest })
}

/// For a host that keeps its sessions in a database: the last turn that its log mentions.
pub fn last_logged_turn(log: &Path, time_of_turn: impl Fn(&str) -> Option<DateTime<Utc>>) -> Option<Activity> {
    let time = Transcript::open(log)?.end(1 << 20).lines().rev().find_map(time_of_turn)?;
    Some(Activity { began: Some(time), latest: time })
}

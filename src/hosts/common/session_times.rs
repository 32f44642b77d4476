//! When a host last had a session, judged from the files that it keeps.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use walkdir::WalkDir;

use super::transcript::Transcript;
use crate::hosts::SessionTimes;
use crate::util::files::{self, modified};

/// The files with this extension, at most `depth` folders down.
pub fn newest_first(folder: &Path, depth: usize, extension: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).max_depth(depth).into_iter().flatten();
    let mut paths: Vec<PathBuf> = entries.map(walkdir::DirEntry::into_path).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    files::newest_first(paths)
}

/// For a host that keeps a file for each session.
pub fn of_file(path: &Path) -> SessionTimes {
    let latest = modified(path);
    let created = path.metadata().and_then(|metadata| metadata.created()).ok();
    // A file that was copied here was last written before it was created.
    let began = created.map(|created| DateTime::<Utc>::from(created).min(latest));
    SessionTimes { began, latest }
}

/// For a host that keeps its sessions in a database: the last turn that its log mentions.
pub fn of_log(log: &Path, time_of_turn: fn(&str) -> Option<DateTime<Utc>>) -> Option<SessionTimes> {
    let time = Transcript::open(log)?.end(1 << 20).lines().rev().find_map(time_of_turn)?;
    Some(SessionTimes { began: Some(time), latest: time })
}

//! Where the transcripts of a session's subagents may lie.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{files_under, name_starts_with};

/// The files under a folder whose names fit. Many transcripts share one such place.
#[derive(Default)]
pub struct Near {
    pub folder: PathBuf,
    pub depth: usize,
    pub name_start: &'static str,
    /// The names sort after this one.
    pub after: OsString,
}

impl Near {
    pub fn under(folder: &Path, depth: usize) -> Self {
        Self { folder: folder.into(), depth, ..Self::default() }
    }

    pub fn beside(transcript: &Path, depth: usize) -> Self {
        Self::under(transcript.parent().unwrap_or(transcript), depth)
    }

    /// The files of all these places. Each folder is listed once.
    pub fn files_of(mut places: Vec<Self>) -> Vec<PathBuf> {
        let key = |place: &Self| (place.folder.clone(), place.depth, place.name_start);
        places.sort_by_cached_key(|place| (key(place), place.after.clone()));
        places.dedup_by_key(|place| key(place));
        let mut paths = Vec::new();
        for Self { folder, depth, name_start, after } in places {
            paths.extend(files_under(&folder, depth).into_iter().filter(|path| {
                name_starts_with(path, name_start) && path.file_name() > Some(&after)
            }));
        }
        paths
    }
}

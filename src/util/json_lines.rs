//! JSON Lines files: a session's journal, the error log, and the history of the bench.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Error, IoContext, Result};
use super::files;

/// One write, so that records from hooks that gave up on the lock still do not interleave.
/// Returns where in the file they went, if there were any.
pub fn append(path: &Path, records: &[impl Serialize]) -> Result<Option<Range<u64>>> {
    if records.is_empty() {
        return Ok(None);
    }
    let mut file = files::open_private(path, |how| how.read(true).append(true))?;
    let mut lines = Vec::new();
    // Otherwise the next record would join the torn line, and be lost with it.
    if ends_mid_line(&mut file) {
        lines.push(b'\n');
    }
    for record in records {
        serde_json::to_writer(&mut lines, record).map_err(|error| Error::in_file(path, error))?;
        lines.push(b'\n');
    }
    let end = file.write_all(&lines).and_then(|()| file.stream_position()).trying("write", path)?;
    Ok(Some(end.saturating_sub(lines.len() as u64)..end))
}

fn ends_mid_line(file: &mut File) -> bool {
    let mut last = [0];
    file.seek(SeekFrom::End(-1)).is_ok() && file.read_exact(&mut last).is_ok() && last != [b'\n']
}

/// For a small file. A line that cannot be read is skipped, and a missing file is empty.
pub fn read_all<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let bytes = fs::read(path).unwrap_or_default();
    bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice).collect()
}

//! JSON Lines files: a session's journal, the error log, and the history of the bench.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Error, IoContext, Result};
use super::files;

/// One write, so that records from hooks that gave up on the lock still do not interleave.
pub fn append(path: &Path, records: &[impl Serialize]) -> Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    let mut file = files::open_private(path, |how| how.read(true).append(true))?;
    let mut last = [b'\n'];
    let _ = file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last));
    // A torn line must not take the next record with it.
    let mut lines = if last == [b'\n'] { Vec::new() } else { vec![b'\n'] };
    for record in records {
        serde_json::to_writer(&mut lines, record).map_err(|error| Error::in_file(path, error))?;
        lines.push(b'\n');
    }
    file.write_all(&lines).trying("write", path)
}

/// For a small file. A line that cannot be read is skipped, and a missing file is empty.
pub fn read_all<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    std::fs::read(path)
        .unwrap_or_default()
        .split(|byte| *byte == b'\n')
        .flat_map(serde_json::from_slice)
        .collect()
}

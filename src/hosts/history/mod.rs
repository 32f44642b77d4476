//! Sessions that a host has saved, read back as the events that its hooks would have brought.

pub mod database;
mod entries;
mod near;
mod stream;

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use database::{InDatabase, Schema};
pub use entries::Entry;
pub(super) use entries::{Entries, OpenCall};
pub use near::Near;
pub use stream::Stream;
use walkdir::WalkDir;

use super::{ALL, Host};
use crate::config::machine::Machine;
use crate::util::error::{Error, IoContext, Result};
use crate::util::json_rows::Rows;
use crate::util::text::{fits_wildcards, label};

/// A host may write this many rows of bookkeeping before the first that names the session.
const MAX_ROWS_BEFORE_HEADER: usize = 2000;
const EXTENSIONS: [&str; 3] = [".jsonl", ".json", ".jsonl.zst"];
/// Of the databases in a folder, only these hold sessions. Opening another could take its lock.
const DATABASES: [&str; 3] = ["opencode*.db", "state.db", "openclaw-agent.sqlite"];

/// A host's saved sessions.
pub trait History: Sync {
    /// Why some or all of them cannot be read.
    fn limit(&self) -> Option<&'static str> {
        None
    }

    fn saved_files(&self, _machine: &Machine) -> Vec<PathBuf> {
        Vec::new()
    }

    /// How to read those of its files that are databases.
    fn schema(&self) -> Option<&'static Schema> {
        None
    }

    /// Where the files of this session's subagents may lie. Their headers decide.
    fn places_near(&self, _transcript: &Path) -> Vec<Near> {
        Vec::new()
    }

    /// `None` unless the row is this host's, and is one that begins a session.
    fn header(&self, _transcript: &Path, _row: &[u8]) -> Option<Header> {
        None
    }

    /// `None` if the host's files say too little to be read.
    fn reader(&self, _header: &Header) -> Option<Box<dyn RowReader>> {
        None
    }
}

/// Reads the rows of one transcript, in order.
pub trait RowReader: Send {
    /// A row that gives an error must have added nothing, as it is mended and read again.
    fn read(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()>;

    /// Keys that a row has only if it is about a tool call. They show up a format that has changed.
    fn signs_of_call(&self) -> &'static [&'static str];
}

/// What a transcript says of itself as it begins. Whatever it leaves out is empty.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub id: String,
    pub folder: PathBuf,
    pub began: Option<DateTime<Utc>>,
    /// Only a database says when a session was last written.
    pub updated: Option<DateTime<Utc>>,
    /// Of a subagent's own transcript: the session that it worked for.
    pub parent: Option<String>,
}

/// A transcript whose host is known.
#[derive(Clone)]
pub struct Saved {
    pub host: &'static Host,
    pub path: PathBuf,
    pub header: Header,
    /// The transcript's size on disk.
    pub bytes: u64,
    /// Set if `path` is a database of many sessions.
    pub in_database: Option<InDatabase>,
}

impl Saved {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_as(ALL, path)?.ok_or_else(|| Self::unknown(path))
    }

    pub fn error(&self, cause: impl Display) -> Error {
        match self.in_database {
            Some(_) => Error::in_file(&self.path, format!("{}: {cause}", label(&self.header.id))),
            None => Error::in_file(&self.path, cause),
        }
    }

    pub fn unknown(path: &Path) -> Error {
        Error::in_file(path, "it is not a transcript of a host that we can read")
    }

    /// `None` if it is no session of any of these hosts.
    pub fn open_as(hosts: &[&'static Host], path: &Path) -> Result<Option<Self>> {
        let mut rows = Rows::open(path).trying("read", path)?;
        for _ in 0..MAX_ROWS_BEFORE_HEADER {
            let Some(row) = rows.next_row().trying("read", path)? else { break };
            if row.starts_with(&[0xff, 0xfe]) {
                return Err(Error::in_file(path, "it is UTF-16: save it as UTF-8"));
            }
            for &host in hosts {
                let Some(mut header) = host.history.header(path, row) else { continue };
                if header.id.is_empty() {
                    header.id = path.file_stem().unwrap_or_default().to_string_lossy().into();
                }
                let bytes = path.metadata().trying("read", path)?.len();
                return Ok(Some(Self {
                    host,
                    path: path.into(),
                    header,
                    bytes,
                    in_database: None,
                }));
            }
        }
        Ok(None)
    }
}

/// The files that could be transcripts, at most `depth` folders down. A folder that cannot be
/// opened is among them, so that whoever reads them learns of it.
pub fn files_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).max_depth(depth).follow_links(true).sort_by_file_name() {
        match entry {
            Ok(entry) => {
                let name = entry.file_name().to_string_lossy();
                let may_be_one = EXTENSIONS.iter().any(|end| name.ends_with(end))
                    || DATABASES.iter().any(|pattern| fits_wildcards(pattern, &name));
                if entry.file_type().is_file() && may_be_one {
                    paths.push(entry.into_path());
                }
            }
            Err(error) => {
                let is_absent = |cause: &io::Error| {
                    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                };
                if error.io_error().is_some_and(|cause| !is_absent(cause)) {
                    paths.extend(error.path().map(PathBuf::from));
                }
            }
        }
    }
    paths
}

pub(super) fn name_starts_with(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start))
}

/// The values of the `type` fields near the start of a row, by which most rows are skipped
/// unparsed.
pub(super) fn leading_types(row: &[u8]) -> impl Iterator<Item = &[u8]> {
    const KEY: &[u8] = b"\"type\":";
    const SEARCHED_BYTES: usize = 160;
    let start = &row[..row.len().min(SEARCHED_BYTES)];
    let keys = memchr::memchr_iter(b':', start).filter(|colon| start[..=*colon].ends_with(KEY));
    keys.filter_map(|colon| {
        let value = start[colon + 1..].trim_ascii_start().strip_prefix(b"\"")?;
        Some(&value[..memchr::memchr(b'"', value)?])
    })
}

/// A part of a row that was passed over, now that it is needed.
pub(super) fn parse_part(
    part: Option<&serde_json::value::RawValue>,
) -> serde_json::Result<serde_json::Value> {
    part.map_or(Ok(serde_json::Value::Null), |part| serde_json::from_str(part.get()))
}

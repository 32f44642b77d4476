//! Sessions in a host's SQLite database, as the rows of JSON that a transcript would have.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use chrono::DateTime;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Row};
use ruzstd::decoding::StreamingDecoder;

use super::{Header, Saved};
use crate::hosts::Host;
use crate::util::error::{Error, Result};
use crate::util::json_rows::MAX_ROW_BYTES;
use crate::util::sqlite::Database;

/// One transaction reads about this much, which takes a few milliseconds.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_ROWS: usize = 200;

/// The queries for one host. They name no table but those of its sessions, as others hold logins.
pub struct Schema {
    /// For each session: its key, its id, its folder, its parent's id, and the Unix milliseconds
    /// at which it began and was last written.
    pub sessions: &'static str,
    /// The keys of the rows of session `?1`, in order.
    pub keys: &'static str,
    /// Row `?2` of session `?1`: as JSON, or else in a second column as a Zstandard frame of it.
    pub row: &'static str,
    /// Finds a row of session `?1` in a table that we cannot read, if the host has one.
    pub unread: Option<&'static str>,
}

/// Where in a database a session is.
#[derive(Clone)]
pub struct InDatabase {
    database: Arc<Database>,
    schema: &'static Schema,
    key: String,
}

/// The sessions of whichever of these hosts has such tables.
pub fn sessions(hosts: &[&'static Host], path: &Path) -> Result<Vec<Saved>> {
    let database = Arc::new(Database::at(path));
    let mut causes = Vec::new();
    for (host, schema) in hosts.iter().filter_map(|host| Some((*host, host.history.schema()?))) {
        match database.read(|connection| headers(connection, schema)) {
            Ok(headers) => {
                // Only the progress and the order of reading go by this.
                let bytes = path.metadata().map_or(0, |it| it.len()) / headers.len().max(1) as u64;
                let saved = |(key, header)| {
                    let place = InDatabase { database: database.clone(), schema, key };
                    Saved { host, path: path.into(), header, bytes, in_database: Some(place) }
                };
                return Ok(headers.into_iter().map(saved).collect());
            }
            Err(error) => match missing_part(&error) {
                Some(part) => causes.push((part.contains("table"), host.title, part)),
                None => return Err(Error::in_file(path, error)),
            },
        }
    }
    // A host that lacks only a column is most likely the one.
    let cause = match causes.iter().min() {
        Some((lacks_table, title, part)) if !lacks_table || causes.len() == 1 => {
            format!("its tables are not those that we know ({part}): {title} may have changed them")
        }
        _ => "it is no database of a host that we can read".into(),
    };
    Err(Error::in_file(path, cause))
}

/// Such as "no such column: cwd".
fn missing_part(error: &rusqlite::Error) -> Option<String> {
    let text = error.to_string();
    let part = text.split(" in SELECT").next().unwrap_or_default();
    part.starts_with("no such ").then(|| part.into())
}

fn headers(connection: &Connection, schema: &Schema) -> rusqlite::Result<Vec<(String, Header)>> {
    let header = |row: &Row| {
        let time = |at| DateTime::from_timestamp_millis(row.get::<_, f64>(at).ok()? as i64);
        let header = Header {
            id: row.get(1)?,
            folder: row.get::<_, String>(2).unwrap_or_default().into(),
            parent: row.get(3)?,
            began: time(4),
            updated: time(5),
        };
        Ok((row.get(0)?, header))
    };
    let mut sessions = connection.prepare(schema.sessions)?;
    // So that a changed table is one error, and not one for each session.
    connection.prepare_cached(schema.keys)?;
    connection.prepare_cached(schema.row)?;
    sessions.query_map([], header)?.collect()
}

/// The rows that a session had as it was opened. Any that are added meanwhile are left out.
pub struct DatabaseRows {
    place: InDatabase,
    keys: VecDeque<Value>,
    batch: VecDeque<Vec<u8>>,
    current: Vec<u8>,
    pub too_long: usize,
    pub bytes_read: u64,
}

impl DatabaseRows {
    pub fn open(place: &InDatabase) -> io::Result<Self> {
        let InDatabase { database, schema, key } = place;
        let keys = database.read(|connection| {
            connection.prepare_cached(schema.keys)?.query_map([key], |row| row.get(0))?.collect()
        });
        let keys: VecDeque<_> = keys.map_err(io::Error::other)?;
        let finds_any = |query| database.read(|it| it.prepare_cached(query)?.exists([key]));
        if keys.is_empty() && schema.unread.is_some_and(|query| finds_any(query) == Ok(true)) {
            return Err(io::Error::other(
                "its messages are in a newer table, which we cannot read",
            ));
        }
        let (batch, current) = Default::default();
        Ok(Self { place: place.clone(), keys, batch, current, too_long: 0, bytes_read: 0 })
    }

    pub fn next_row(&mut self) -> io::Result<Option<&[u8]>> {
        while self.batch.is_empty() && !self.keys.is_empty() {
            let rows = self.place.database.read(|connection| self.read_batch(connection));
            for row in rows.map_err(io::Error::other)? {
                self.keys.pop_front();
                self.too_long += usize::from(row.len() > MAX_ROW_BYTES);
                self.batch.extend(Some(row).filter(|row| (1..=MAX_ROW_BYTES).contains(&row.len())));
            }
        }
        let Some(row) = self.batch.pop_front() else { return Ok(None) };
        self.bytes_read += row.len() as u64;
        self.current = row;
        Ok(Some(&self.current))
    }

    /// A row that has been deleted since is empty.
    fn read_batch(&self, connection: &Connection) -> rusqlite::Result<Vec<Vec<u8>>> {
        let transaction = connection.unchecked_transaction()?;
        let mut query = transaction.prepare_cached(self.place.schema.row)?;
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for key in self.keys.iter().take(BATCH_ROWS) {
            let row = query.query((&self.place.key, key))?.next()?.map(json_of).unwrap_or_default();
            bytes += row.len();
            batch.push(row);
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(batch)
    }
}

/// What cannot be unpacked stays as it is, and so counts as a damaged row.
fn json_of(row: &Row) -> Vec<u8> {
    let bytes_at = |column| match row.get_ref(column) {
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => Some(bytes),
        _ => None,
    };
    let unpacked = |frame: &[u8]| {
        let mut json = Vec::new();
        let decoder = StreamingDecoder::new(frame).ok()?;
        decoder.take(MAX_ROW_BYTES as u64 + 1).read_to_end(&mut json).ok()?;
        Some(json)
    };
    match (bytes_at(0), bytes_at(1)) {
        (Some(json), _) => json[..json.len().min(MAX_ROW_BYTES + 1)].into(),
        (None, Some(frame)) => unpacked(frame).unwrap_or_else(|| frame.into()),
        (None, None) => b"?".into(),
    }
}

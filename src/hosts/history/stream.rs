//! The entries of one transcript, read as they are asked for.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use memchr::memmem;

use super::database::DatabaseRows;
use super::{Entries, Entry, RowReader, Saved};
use crate::model::event::TurnEnd;
use crate::util::error::{Error, Result};
use crate::util::json_rows::{MAX_ROW_BYTES, Rows};
use crate::util::{files, json_input};

/// A session may end during its first calls. With more calls and no result, we have missed those.
const MAX_CALLS_CUT_SHORT: usize = 2;

enum Source {
    File(Rows),
    Database(DatabaseRows),
}

impl Source {
    fn open(saved: &Saved) -> io::Result<Self> {
        match &saved.in_database {
            Some(place) => DatabaseRows::open(place).map(Self::Database),
            None => Rows::open(&saved.path).map(Self::File),
        }
    }

    fn next_row(&mut self) -> io::Result<Option<&[u8]>> {
        match self {
            Self::File(rows) => rows.next_row(),
            Self::Database(rows) => rows.next_row(),
        }
    }

    /// How many rows were too long, and how many bytes have been read.
    fn counts(&self) -> (usize, u64) {
        match self {
            Self::File(rows) => (rows.too_long, rows.bytes_read),
            Self::Database(rows) => (rows.too_long, rows.bytes_read),
        }
    }
}

pub struct Stream<'a> {
    saved: &'a Saved,
    rows: Source,
    reader: Box<dyn RowReader>,
    entries: Entries,
    bad_rows: usize,
    has_sign_of_call: bool,
    has_ended: bool,
    /// What ended the reading early.
    failure: Option<io::Error>,
    progress: &'a AtomicU64,
    bytes_reported: u64,
}

impl<'a> Stream<'a> {
    /// Adds to `progress` the bytes that it has read.
    pub fn open(saved: &'a Saved, progress: &'a AtomicU64) -> Result<Self> {
        let Saved { host, path, header, .. } = saved;
        let Some(reader) = host.history.reader(header) else {
            let limit = host.history.limit().unwrap_or_default();
            return Err(Error::in_file(path, format!("it is {}'s, which {limit}", host.title)));
        };
        let entries = Entries::starting_at(header.began.unwrap_or_else(|| files::modified(path)));
        Ok(Self {
            saved,
            rows: Source::open(saved).map_err(|error| saved.error(error))?,
            reader,
            entries,
            bad_rows: 0,
            has_sign_of_call: false,
            has_ended: false,
            failure: None,
            progress,
            bytes_reported: 0,
        })
    }

    pub fn peek(&mut self) -> Option<&Entry> {
        while self.entries.ready.is_empty() && !self.has_ended {
            self.read_row();
            self.report_progress();
        }
        self.entries.ready.front()
    }

    /// Fails if the file has tool calls and none could be read. Warns if some rows were skipped.
    pub fn finish(self) -> Result<Option<Error>> {
        let Entries { results, unanswered, unread, .. } = self.entries;
        let was_cut_short = unanswered > 0 && unanswered <= MAX_CALLS_CUT_SHORT;
        if self.has_sign_of_call && results == 0 && !was_cut_short && self.failure.is_none() {
            let title = self.saved.host.title;
            let cause = format!(
                "it has tool calls, but none that we recognise: {title} may have changed its format"
            );
            return Err(self.saved.error(cause));
        }
        let cause = match (self.failure, self.bad_rows, self.rows.counts().0) {
            (Some(error), ..) if results == 0 => return Err(self.saved.error(error)),
            (Some(error), ..) => format!("only its start was read, as {error}"),
            (None, 0, 0) if unread > 0 => {
                format!("it was not fully read, as it lacks the commands of some scripts: {unread}")
            }
            (None, 0, 0) => return Ok(None),
            (None, 0, long) => format!("rows over {} MB were skipped: {long}", MAX_ROW_BYTES >> 20),
            (None, bad, long) => format!("rows that cannot be read were skipped: {}", bad + long),
        };
        Ok(Some(self.saved.error(cause)))
    }

    fn report_progress(&mut self) {
        // More bytes come out of a compressed file than it has.
        let size = self.saved.bytes;
        let read = if self.has_ended { size } else { self.rows.counts().1.min(size) };
        if read > self.bytes_reported {
            self.progress.fetch_add(read - self.bytes_reported, Ordering::Relaxed);
            self.bytes_reported = read;
        }
    }

    fn read_row(&mut self) {
        let row = match self.rows.next_row() {
            Ok(Some(row)) => row,
            end => {
                self.failure = end.err();
                self.has_ended = true;
                self.entries.subagent = false;
                self.entries.end_turn(TurnEnd::Answered);
                return;
            }
        };
        if self.entries.results == 0 && !self.has_sign_of_call {
            let mut signs = self.reader.signs_of_call().iter();
            self.has_sign_of_call = signs.any(|sign| memmem::find(row, sign.as_bytes()).is_some());
        }
        if self.reader.read(row, &mut self.entries).is_ok() {
            return;
        }
        // A host that cuts a text can leave half of a character.
        let mended = json_input::read(row).unwrap_or_default();
        let is_read = mended.is_object()
            && self.reader.read(mended.to_string().as_bytes(), &mut self.entries).is_ok();
        self.bad_rows += usize::from(!is_read);
    }
}

impl Iterator for Stream<'_> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        self.peek()?;
        self.entries.ready.pop_front()
    }
}

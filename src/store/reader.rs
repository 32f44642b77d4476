//! Streams records out of journals, skipping what it cannot read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{DateTime, Utc};

use crate::model::record::Record;
use crate::util::files;

/// Far longer than any record. A longer line is skipped without being kept in memory.
const MAX_LINE_BYTES: usize = 1024 * 1024;
const MIN_CHUNK_BYTES: usize = 1024;
const CHUNK_BYTES: usize = 64 * 1024;
/// What the buffers of merged journals share, however many there are.
const MERGE_BUFFER_BYTES: usize = 16 * 1024 * 1024;

/// A record, and its line as written, which may have fields that we do not know.
pub struct Line {
    pub record: Record,
    pub raw: String,
}

#[derive(Clone)]
pub enum Journal {
    Stored(PathBuf),
    /// A file with no name, so that nothing of it stays however the program ends.
    Temporary(Arc<File>),
}

impl Journal {
    pub fn lines(&self) -> Reader {
        Reader::of(self.clone(), CHUNK_BYTES)
    }

    pub fn records(&self) -> impl Iterator<Item = Record> + use<> {
        self.lines().map(|line| line.record)
    }

    fn open(&self) -> io::Result<File> {
        match self {
            Self::Stored(path) => files::open(path),
            Self::Temporary(file) => file.try_clone(),
        }
    }
}

/// Reads one journal. It keeps no file open, so thousands can be merged. After its last line it can
/// be asked again, for a live view.
pub struct Reader {
    journal: Journal,
    offset: u64,
    chunk: usize,
    buffer: Vec<u8>,
    /// How much of the buffer has been returned as lines.
    used: usize,
    /// The buffer has no newline between `used` and here.
    searched: usize,
    /// The line being read is too long, and its start has been dropped.
    skipping: bool,
}

impl Reader {
    pub fn new(path: &Path) -> Self {
        Self::with_chunk(path, CHUNK_BYTES)
    }

    pub fn with_chunk(path: &Path, chunk: usize) -> Self {
        Self::of(Journal::Stored(path.into()), chunk)
    }

    fn of(journal: Journal, chunk: usize) -> Self {
        Self {
            journal,
            offset: 0,
            chunk,
            buffer: Vec::new(),
            used: 0,
            searched: 0,
            skipping: false,
        }
    }

    pub fn starting_at(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    /// Returns whether there was anything new.
    fn refill(&mut self) -> bool {
        self.buffer.drain(..self.used);
        self.used = 0;
        if self.buffer.len() > MAX_LINE_BYTES {
            self.buffer.clear();
            self.skipping = true;
        }
        self.searched = self.buffer.len();
        // A long line is read in ever larger pieces.
        let wanted = self.chunk.max(self.buffer.len());
        let Ok(mut file) = self.journal.open() else { return false };
        self.buffer.reserve_exact(wanted);
        let read = file
            .seek(SeekFrom::Start(self.offset))
            .and_then(|_| file.take(wanted as u64).read_to_end(&mut self.buffer));
        let count = read.unwrap_or(0);
        self.offset += count as u64;
        if count == 0 {
            self.buffer.shrink_to_fit();
        }
        count > 0
    }

    /// The last line of a journal may be whole but for its newline.
    fn take_unterminated_line(&mut self) -> Option<Line> {
        if self.skipping {
            return None;
        }
        let line = parse(&self.buffer)?;
        self.buffer.clear();
        self.searched = 0;
        Some(line)
    }
}

impl Iterator for Reader {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        loop {
            let Some(ahead) = memchr::memchr(b'\n', &self.buffer[self.searched..]) else {
                let has_more = self.refill();
                if has_more {
                    continue;
                }
                return self.take_unterminated_line();
            };
            let range = self.used..self.searched + ahead;
            self.used = range.end + 1;
            self.searched = self.used;
            if self.skipping {
                self.skipping = false;
            } else if let Some(line) = parse(&self.buffer[range]) {
                return Some(line);
            }
        }
    }
}

fn parse(bytes: &[u8]) -> Option<Line> {
    let raw = str::from_utf8(bytes).ok()?.trim_start_matches(files::BOM).trim();
    Some(Line { record: serde_json::from_str(raw).ok()?, raw: raw.into() })
}

pub fn records(path: &Path) -> impl Iterator<Item = Record> + use<> {
    Reader::new(path).map(|line| line.record)
}

/// The lines of all these journals, oldest first, each journal keeping its own order.
pub fn merged(paths: &[PathBuf]) -> impl Iterator<Item = Line> + use<> {
    let chunk = (MERGE_BUFFER_BYTES / paths.len().max(1)).clamp(MIN_CHUNK_BYTES, CHUNK_BYTES);
    let mut merge = Merge {
        readers: paths.iter().map(|path| Reader::with_chunk(path, chunk)).collect(),
        heads: paths.iter().map(|_| None).collect(),
        oldest_first: BinaryHeap::with_capacity(paths.len()),
    };
    for index in 0..paths.len() {
        merge.advance(index);
    }
    merge
}

struct Merge {
    readers: Vec<Reader>,
    /// The next line of each reader.
    heads: Vec<Option<Line>>,
    /// The time and the index of each head.
    oldest_first: BinaryHeap<Reverse<(DateTime<Utc>, usize)>>,
}

impl Merge {
    /// Reads a new head from this reader, and returns the old one.
    fn advance(&mut self, index: usize) -> Option<Line> {
        let head = self.readers[index].next();
        if let Some(line) = &head {
            self.oldest_first.push(Reverse((line.record.time, index)));
        }
        std::mem::replace(&mut self.heads[index], head)
    }
}

impl Iterator for Merge {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        let Reverse((_, index)) = self.oldest_first.pop()?;
        self.advance(index)
    }
}

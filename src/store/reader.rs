//! Streams records out of journals, skipping what it cannot read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::model::record::Record;
use crate::util::files;

/// Far longer than any record. A longer line is skipped without being kept in memory.
const MAX_LINE_BYTES: usize = 1024 * 1024;

/// A record, and its line as written, which may have fields that we do not know.
pub struct Line {
    pub record: Record,
    pub raw: String,
}

/// It keeps no file open, so thousands can be merged; and after its last line it can be asked again, for a live view.
pub struct Reader {
    path: PathBuf,
    offset: u64,
    chunk: usize,
    buffer: Vec<u8>,
    used: usize,
    /// The buffer has no newline between `used` and here.
    searched: usize,
    /// The line being read is too long, and its start has been dropped.
    skipping: bool,
}

impl Reader {
    pub fn new(path: &Path) -> Self {
        Self::with_chunk(path, 64 * 1024)
    }

    pub fn with_chunk(path: &Path, chunk: usize) -> Self {
        Self {
            path: path.into(),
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
        self.buffer.drain(..std::mem::take(&mut self.used));
        if self.buffer.len() > MAX_LINE_BYTES {
            self.buffer.clear();
            self.skipping = true;
        }
        self.searched = self.buffer.len();
        // A long line is read in ever larger pieces.
        let wanted = self.chunk.max(self.buffer.len());
        let Ok(mut file) = files::open(&self.path) else { return false };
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
}

impl Iterator for Reader {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        loop {
            let Some(ahead) = memchr::memchr(b'\n', &self.buffer[self.searched..]) else {
                if self.refill() {
                    continue;
                }
                // A last line may be whole but for its newline.
                let last = parse(&self.buffer).filter(|_| !self.skipping)?;
                self.buffer.clear();
                self.searched = 0;
                return Some(last);
            };
            let line = self.used..self.searched + ahead;
            self.used = line.end + 1;
            self.searched = self.used;
            let was_skipping = std::mem::take(&mut self.skipping);
            if !was_skipping && let Some(line) = parse(&self.buffer[line]) {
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
    // The buffers share 16 MB however many journals there are.
    let chunk = (16 * 1024 * 1024 / paths.len().max(1)).clamp(1024, 64 * 1024);
    let mut readers: Vec<_> = paths.iter().map(|path| Reader::with_chunk(path, chunk)).collect();
    let mut heads: Vec<_> = readers.iter_mut().map(Iterator::next).collect();
    let place =
        |index: usize, head: &Option<Line>| Some(Reverse((head.as_ref()?.record.time, index)));
    let mut order: BinaryHeap<_> =
        heads.iter().enumerate().filter_map(|(index, head)| place(index, head)).collect();
    std::iter::from_fn(move || {
        let Reverse((_, index)) = order.pop()?;
        let line = std::mem::replace(&mut heads[index], readers[index].next());
        order.extend(place(index, &heads[index]));
        line
    })
}

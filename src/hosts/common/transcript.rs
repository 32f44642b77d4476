//! Reads a host's JSON Lines transcript. It can be hundreds of megabytes, so a hook looks only at
//! its end.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::util::{files, text};

const OUTPUT_START_BYTES: usize = 4000;
const OUTPUT_END_BYTES: u64 = 4000;
const LAST_ROWS_BYTES: u64 = 16 * 1024;
const RECENT_BYTES: u64 = 2 * 1024 * 1024;
const MAX_LOOK_BACK: u64 = 4 * 1024 * 1024;

pub struct Transcript {
    file: File,
    pub length: u64,
}

impl Transcript {
    pub fn open(path: impl AsRef<Path>) -> Option<Self> {
        let file = files::open(path.as_ref()).ok()?;
        let length = file.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
        Some(Self { file, length })
    }

    pub fn first<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut line = Vec::new();
        self.file.rewind().ok()?;
        BufReader::new((&self.file).take(MAX_LOOK_BACK)).read_until(b'\n', &mut line).ok()?;
        serde_json::from_slice(&line).ok()
    }

    /// The first bytes, as text.
    pub fn start(&mut self, bytes: u64) -> String {
        String::from_utf8_lossy(&self.read(0, bytes)).into_owned()
    }

    /// The last bytes, as text.
    pub fn end(&mut self, bytes: u64) -> String {
        String::from_utf8_lossy(
            &self.read(self.length.saturating_sub(bytes), bytes.min(self.length)),
        )
        .into_owned()
    }

    /// The whole lines after `bookmark` that hold any of `literals`, and the next bookmark.
    pub fn since(&mut self, bookmark: u64, literals: &[&str]) -> (Vec<Value>, u64) {
        // A file that has shrunk was rewritten.
        let unread_from = if bookmark > self.length { 0 } else { bookmark };
        let start = unread_from.max(self.length.saturating_sub(MAX_LOOK_BACK));
        let bytes = self.read(start, self.length - start);
        let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |last| last + 1);
        (rows(&bytes[..whole], literals).collect(), start + whole as u64)
    }

    /// Searches back from the end, through the lines that hold `literal`.
    pub fn find_last<T>(&mut self, literal: &str, pick: impl Fn(&Value) -> Option<T>) -> Option<T> {
        for window in [4096, 256 * 1024, MAX_LOOK_BACK] {
            let bytes = self.read(self.length.saturating_sub(window), window.min(self.length));
            let found = rows(&bytes, &[literal]).rev().find_map(|row| pick(&row));
            if found.is_some() || window >= self.length {
                return found;
            }
        }
        None
    }

    /// The whole rows among the last few thousand bytes.
    pub fn last_rows(&mut self) -> Vec<Value> {
        rows(self.end(LAST_ROWS_BYTES).as_bytes(), &["{"]).collect()
    }

    /// Like `find_last`, but the earliest match among those near the end.
    pub fn find_first<T>(
        &mut self,
        literal: &str,
        pick: impl Fn(&Value) -> Option<T>,
    ) -> Option<T> {
        let bytes =
            self.read(self.length.saturating_sub(MAX_LOOK_BACK), MAX_LOOK_BACK.min(self.length));
        rows(&bytes, &[literal]).find_map(|row| pick(&row))
    }

    fn read(&mut self, start: u64, length: u64) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(length as usize);
        if self.file.seek(SeekFrom::Start(start)).is_ok() {
            let _ = (&self.file).take(length).read_to_end(&mut bytes);
        }
        bytes
    }
}

/// The rows near a transcript's end that hold `literal`. With no `sign` there, none is parsed.
pub fn recent_rows(path: &Path, sign: &str, literal: &str) -> Vec<Value> {
    let Some(mut file) = Transcript::open(path) else { return Vec::new() };
    let bytes = file.read(file.length.saturating_sub(RECENT_BYTES), RECENT_BYTES.min(file.length));
    if holds_any(&bytes, &[sign]) { rows(&bytes, &[literal]).collect() } else { Vec::new() }
}

/// An output of which the host gives only the start, and keeps the whole in a file. If the file is
/// gone, the text ends in a gap.
pub fn saved_output(start: &str, path: &str) -> String {
    let end = Transcript::open(path).map(|mut file| file.end(OUTPUT_END_BYTES));
    format!("{}{}{}", text::head(start, OUTPUT_START_BYTES), text::GAP, end.unwrap_or_default())
}

/// The rows that hold any of `literals`. The others are not even parsed.
fn rows<'a>(bytes: &'a [u8], literals: &'a [&str]) -> impl DoubleEndedIterator<Item = Value> + 'a {
    let lines = bytes.split(|byte| *byte == b'\n');
    lines
        .filter(|line| holds_any(line, literals))
        .filter_map(|line| serde_json::from_slice(line).ok())
}

fn holds_any(line: &[u8], literals: &[&str]) -> bool {
    literals.iter().any(|literal| memmem::find(line, literal.as_bytes()).is_some())
}

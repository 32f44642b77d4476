//! Streams the rows of a large JSON file: its lines or, in one document, the items of its list of
//! `messages`. A file that ends in `.zst` is unpacked on the way.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use memchr::memmem;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use serde::de::IgnoredAny;

use super::files::{self, BOM};

/// A longer row is skipped, so that memory stays small. Only pictures make rows this long.
pub const MAX_ROW_BYTES: usize = 16 * 1024 * 1024;
const FIRST_READ_BYTES: usize = 32 * 1024;
/// Small enough to stay in the processor's cache.
const READ_BYTES: usize = 256 * 1024;
const LIST_KEY: &[u8] = b"\"messages\"";

pub struct Rows {
    source: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// The part of the buffer that has been read and not yet returned.
    unread: Range<usize>,
    /// Only a document has it: all that precedes its list, which serves as its first row.
    head: Option<Vec<u8>>,
    has_returned_head: bool,
    pub too_long: usize,
    /// Counted after unpacking.
    pub bytes_read: u64,
}

impl Rows {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = files::open(path)?;
        let source: Box<dyn Read + Send> = if is_compressed(path) {
            Box::new(Unpacked::new(BufReader::new(file))?)
        } else {
            Box::new(file)
        };
        let mut rows = Self {
            source,
            buffer: vec![0; FIRST_READ_BYTES],
            unread: 0..0,
            head: None,
            has_returned_head: false,
            too_long: 0,
            bytes_read: 0,
        };
        rows.read_more()?;
        if rows.rest().starts_with(BOM.to_string().as_bytes()) {
            rows.unread.start += BOM.len_utf8();
        }
        if let Some(head) = head_of_document(rows.rest()) {
            rows.unread.start += head.len();
            rows.head = Some([&head, &b"]}"[..]].concat());
        }
        Ok(rows)
    }

    pub fn next_row(&mut self) -> io::Result<Option<&[u8]>> {
        let range = if self.head.is_none() {
            self.next_line()?
        } else if std::mem::replace(&mut self.has_returned_head, true) {
            self.next_item()?
        } else {
            return Ok(self.head.as_deref());
        };
        Ok(range.map(|range| &self.buffer[range]))
    }

    fn next_line(&mut self) -> io::Result<Option<Range<usize>>> {
        let mut searched = 0;
        let mut is_skipping = false;
        loop {
            if let Some(ahead) = memchr::memchr(b'\n', &self.rest()[searched..]) {
                let line = self.take(searched + ahead + 1);
                if !is_skipping && !self.buffer[line.clone()].trim_ascii().is_empty() {
                    return Ok(Some(line));
                }
                (searched, is_skipping) = (0, false);
                continue;
            }
            if self.unread.len() >= MAX_ROW_BYTES || is_skipping {
                self.too_long += usize::from(!is_skipping);
                is_skipping = true;
                self.unread = 0..0;
            }
            searched = self.unread.len();
            if !self.read_more()? {
                let is_blank = self.rest().trim_ascii().is_empty();
                return Ok(if is_blank { None } else { Some(self.take(searched)) });
            }
        }
    }

    fn next_item(&mut self) -> io::Result<Option<Range<usize>>> {
        loop {
            let gap = self.rest().iter().take_while(|byte| b", \t\r\n".contains(byte)).count();
            self.unread.start += gap;
            if self.rest().starts_with(b"]") {
                return Ok(None);
            }
            let mut items =
                serde_json::Deserializer::from_slice(self.rest()).into_iter::<IgnoredAny>();
            match items.next() {
                Some(Ok(_)) => return Ok(Some(self.take(items.byte_offset()))),
                Some(Err(error)) if !error.is_eof() => {
                    return Err(io::Error::other("a message in it is not JSON"));
                }
                _ if self.unread.len() >= MAX_ROW_BYTES => {
                    return Err(io::Error::other("a message in it is too large"));
                }
                _ => {}
            }
            if !self.read_more()? {
                return Err(io::Error::other("it ends in the middle of its messages"));
            }
        }
    }

    fn rest(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    fn take(&mut self, length: usize) -> Range<usize> {
        self.unread.start += length;
        self.unread.start - length..self.unread.start
    }

    /// Fills the buffer. Returns whether there was any more.
    fn read_more(&mut self) -> io::Result<bool> {
        let kept = self.unread.len();
        self.buffer.copy_within(self.unread.clone(), 0);
        if self.bytes_read >= FIRST_READ_BYTES as u64 {
            self.buffer.resize((kept * 2).clamp(READ_BYTES, MAX_ROW_BYTES), 0);
        }
        self.unread = 0..kept;
        while let count @ 1.. = self.source.read(&mut self.buffer[self.unread.end..])? {
            self.unread.end += count;
            self.bytes_read += count as u64;
        }
        Ok(self.unread.end > kept)
    }
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// Up to the bracket that opens the list, if these bytes begin a document with such a list.
fn head_of_document(start: &[u8]) -> Option<Vec<u8>> {
    for at in memmem::find_iter(start, LIST_KEY) {
        let after_key = start[at + LIST_KEY.len()..].trim_ascii_start();
        let value = after_key.strip_prefix(b":").unwrap_or_default().trim_ascii_start();
        if !value.starts_with(b"[") {
            continue;
        }
        let head = &start[..=start.len() - value.len()];
        if serde_json::from_slice::<IgnoredAny>(&[head, b"]}"].concat()).is_ok() {
            return Some(head.into());
        }
    }
    None
}

/// A Zstandard file may hold several frames, and the decoder reads one.
struct Unpacked(Option<StreamingDecoder<BufReader<File>, FrameDecoder>>);

impl Unpacked {
    fn new(mut file: BufReader<File>) -> io::Result<Self> {
        if file.fill_buf()?.is_empty() {
            return Ok(Self(None));
        }
        match StreamingDecoder::new(file) {
            Ok(frame) => Ok(Self(Some(frame))),
            Err(_) => Err(io::Error::other("it is not compressed with Zstandard")),
        }
    }
}

impl Read for Unpacked {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while let Some(mut frame) = self.0.take() {
            let count = frame.read(into)?;
            if count > 0 || into.is_empty() {
                self.0 = Some(frame);
                return Ok(count);
            }
            *self = Self::new(frame.into_inner())?;
        }
        Ok(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows_of(text: &str) -> io::Result<(Vec<String>, usize)> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        let mut rows = Rows::open(file.path())?;
        let mut found = Vec::new();
        while let Some(row) = rows.next_row()? {
            found.push(String::from_utf8_lossy(row).trim().to_owned());
        }
        Ok((found, rows.too_long))
    }

    #[test]
    fn lines_of_any_length_are_read_and_only_one_that_is_too_long_is_skipped() {
        let lines = [1, FIRST_READ_BYTES, 3 * READ_BYTES, 2].map(|length| "x".repeat(length));
        let huge = "y".repeat(2 * MAX_ROW_BYTES + 5);
        let text = format!("{BOM}{}\r\n\n{huge}\n{}", lines[..3].join("\r\n"), lines[3]);
        assert!(rows_of(&text).unwrap() == (lines.into(), 1));
    }

    #[test]
    fn a_document_gives_its_head_and_then_its_messages() {
        let long = format!("{{\"a\": \"{}\"}}", "]".repeat(READ_BYTES));
        let head = "{\n\"info\": {\"title\": \"messages\", \"messages\": []},\n\"messages\" : [";
        let (rows, _) = rows_of(&format!("{head}\n{long},\n{{}}\n], \"z\": 1}}")).unwrap();
        assert!(rows == [format!("{head}]}}"), long, "{}".into()]);
        assert!(rows_of(&format!("{head}{{}}, {{\"a")).is_err());
    }

    #[test]
    fn a_list_of_messages_in_a_later_line_makes_no_document() {
        let lines = [r#"{"id":1}"#, r#"{"messages":[{}]}"#];
        assert_eq!(rows_of(&lines.join("\n")).unwrap().0, lines);
    }
}

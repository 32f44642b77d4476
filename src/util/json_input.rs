//! Reads one JSON object from a host, within limits, without waiting for the pipe to close.

use std::fmt;
use std::io::{self, ErrorKind, Read};
use std::time::Duration;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::error::{Error, Result, fail};

pub const MAX_BYTES: usize = 64 * 1024 * 1024;
pub const MAX_DEPTH: usize = 100;
/// Past this many values the rest is skipped: millions of tiny ones would take far more memory than their text.
const MAX_VALUES: usize = 100_000;

pub fn read_stdin(patience: Duration) -> Result<Value> {
    read(StdinWithTimeout(patience))
}

struct StdinWithTimeout(Duration);

impl Read for StdinWithTimeout {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if crate::util::os::stdin_ready_within(self.0) {
            io::stdin().read(buffer)
        } else {
            Err(ErrorKind::TimedOut.into())
        }
    }
}

pub fn read(mut source: impl Read) -> Result<Value> {
    let (mut bytes, mut scanner) = (Vec::new(), Scanner::default());
    let end = loop {
        // No smaller than the buffer of `Stdin`, so nothing hides in there while we wait on the pipe.
        let (start, room) = (bytes.len(), bytes.len().clamp(8192, 64 * 1024));
        bytes.resize(start + room, 0);
        let count = match source.read(&mut bytes[start..]) {
            Ok(0) if start == 0 => fail!("stdin is empty: a hook expects a JSON object"),
            Ok(0) => fail!("stdin ended after {start} bytes, before the JSON object did"),
            Ok(count) => count,
            Err(error)
                if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) =>
            {
                0
            }
            Err(error) => fail!("cannot read stdin: {error}"),
        };
        bytes.truncate(start + count);
        match scanner.scan(&mut bytes)? {
            Some(end) if end <= MAX_BYTES => break end,
            None if bytes.len() <= MAX_BYTES => {}
            _ => fail!("the payload is over {} MB and was dropped", MAX_BYTES >> 20),
        }
    };
    bytes.truncate(end);
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    let mut parser =
        serde_json::Deserializer::from_str(text.trim_start().trim_start_matches('\u{feff}'));
    let mut budget = MAX_VALUES;
    let value = Bounded { budget: &mut budget, depth: 0 }.deserialize(&mut parser);
    value.map_err(|error| Error::Plain(format!("the payload is not JSON: {error}")))
}

/// Finds where the object ends. On the way it mends halves of surrogate pairs, which a host leaves when it cuts a string.
#[derive(Default)]
struct Scanner {
    at: usize,
    depth: usize,
    in_string: bool,
}

impl Scanner {
    fn scan(&mut self, bytes: &mut [u8]) -> Result<Option<usize>> {
        while self.at < bytes.len() {
            if self.in_string {
                let rest = &mut bytes[self.at..];
                let plain = memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len());
                self.at += plain;
                match &mut rest[plain..] {
                    [b'"', ..] => (self.in_string, self.at) = (false, self.at + 1),
                    escape => match escape_length(escape) {
                        Some(length) => self.at += length,
                        None => break,
                    },
                }
                continue;
            }
            match bytes[self.at] {
                b'{' => self.depth += 1,
                b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xbb | 0xbf => {}
                _ if self.depth == 0 => fail!("stdin is not a JSON object"),
                b'"' => self.in_string = true,
                b'[' => self.depth += 1,
                b'}' | b']' if self.depth == 1 => return Ok(Some(self.at + 1)),
                b'}' | b']' => self.depth -= 1,
                _ => {
                    self.at += bytes[self.at + 1..]
                        .iter()
                        .take_while(|byte| !is_structural(**byte))
                        .count()
                }
            }
            if self.depth > MAX_DEPTH {
                fail!("the payload nests deeper than {MAX_DEPTH} and was dropped");
            }
            self.at += 1;
        }
        Ok(None)
    }
}

fn is_structural(byte: u8) -> bool {
    matches!(byte, b'"' | b'{' | b'}' | b'[' | b']')
}

/// `None` until enough of the escape has arrived to tell.
fn escape_length(escape: &mut [u8]) -> Option<usize> {
    if *escape.get(1)? != b'u' {
        return Some(2);
    }
    let unit = |digits: &[u8]| {
        u16::from_str_radix(str::from_utf8(digits).unwrap_or_default(), 16).unwrap_or(0)
    };
    let is_low = |digits| (0xdc00..0xe000).contains(&unit(digits));
    match unit(escape.get(2..6)?) {
        0xd800..0xdc00
            if *escape.get(6)? == b'\\'
                && *escape.get(7)? == b'u'
                && is_low(escape.get(8..12)?) =>
        {
            Some(12)
        }
        0xd800..0xe000 => {
            escape[2..6].copy_from_slice(b"fffd");
            Some(6)
        }
        _ => Some(2),
    }
}

struct Bounded<'a> {
    budget: &'a mut usize,
    depth: usize,
}

impl Bounded<'_> {
    /// The first fields near the top are kept whatever came before them: the ids are there.
    fn child(&mut self, siblings: usize) -> Option<Bounded<'_>> {
        *self.budget = self.budget.saturating_sub(1);
        (*self.budget > 0 || self.depth < 2 && siblings < 64)
            .then_some(Bounded { budget: self.budget, depth: self.depth + 1 })
    }
}

impl<'de> DeserializeSeed<'de> for Bounded<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        parser.deserialize_any(self)
    }
}

macro_rules! plain_values {
    ($($visit:ident: $kind:ty),+) => {
        $(fn $visit<E>(self, value: $kind) -> Result<Value, E> { Ok(value.into()) })+
    };
}

impl<'de> Visitor<'de> for Bounded<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    plain_values!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(seed) = self.child(items.len()) {
            let Some(item) = source.next_element_seed(seed)? else { return Ok(items.into()) };
            items.push(item);
        }
        while source.next_element::<IgnoredAny>()?.is_some() {}
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut source: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(seed) = self.child(fields.len()) {
            let Some(key) = source.next_key()? else { return Ok(fields.into()) };
            fields.insert(key, source.next_value_seed(seed)?);
        }
        while source.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        Ok(fields.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    struct ByteByByte<'a>(&'a [u8]);

    impl Read for ByteByByte<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            assert!(!self.0.is_empty(), "read past the end of the object");
            self.0.read(&mut buffer[..1])
        }
    }

    #[test]
    fn only_lone_surrogates_are_mended_however_the_text_arrives() {
        let text = br#"{"a":"\ud83d\ude00 \\ud83d \ude00 \ud83d\n }\"","b":"\ud83d"}"#;
        let expected = json!({"a": "😀 \\ud83d \u{fffd} \u{fffd}\n }\"", "b": "\u{fffd}"});
        assert_eq!(read(&text[..]).unwrap(), expected);
        assert_eq!(read(ByteByByte(text)).unwrap(), expected);
    }

    #[test]
    fn a_flood_of_values_is_skipped_and_the_ids_after_it_are_kept() {
        let text = format!(r#"{{"out":{{"lines":[{}0]}},"id":"x"}}"#, "0,".repeat(2 * MAX_VALUES));
        let value = read(text.as_bytes()).unwrap();
        assert_eq!(value["id"], "x");
        assert!(value["out"]["lines"].as_array().unwrap().len() < MAX_VALUES);
    }
}

//! Reads one JSON object from a host, within limits, without waiting for the pipe to close.

use std::fmt;
use std::io::{ErrorKind, Read};
use std::ops::Range;
use std::time::Duration;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::error::{Error, Result, fail};
use super::files::BOM;
use super::os;

const MAX_BYTES: usize = 64 * 1024 * 1024;
const MAX_DEPTH: usize = 100;
/// Past this many values the rest is skipped: millions of tiny ones would take far more memory
/// than their text.
const MAX_VALUES: usize = 100_000;
/// The ids are near the top of a payload, so the first children at the first levels are kept even
/// past `MAX_VALUES`.
const ALWAYS_KEPT_LEVELS: usize = 2;
const ALWAYS_KEPT_CHILDREN: usize = 64;
/// No smaller than the buffer of `Stdin`, so that no input is left there while we wait on the pipe.
const MIN_READ_BYTES: usize = 8192;
const MAX_READ_BYTES: usize = 64 * 1024;
const HIGH_SURROGATES: Range<u16> = 0xd800..0xdc00;
const LOW_SURROGATES: Range<u16> = 0xdc00..0xe000;

pub fn read_stdin(patience: Duration) -> Result<Value> {
    read(os::PatientStdin::new(patience))
}

pub fn read(source: impl Read) -> Result<Value> {
    let text = match String::from_utf8(read_object(source)?) {
        Ok(text) => text,
        Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
    };
    let mut parser = serde_json::Deserializer::from_str(text.trim_start().trim_start_matches(BOM));
    let mut budget = MAX_VALUES;
    let value = Bounded { budget: &mut budget, depth: 0 }.deserialize(&mut parser);
    value.map_err(|error| Error::Plain(format!("the payload is not JSON: {error}")))
}

/// The bytes up to the end of the first object.
fn read_object(mut source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut scanner = Scanner::default();
    loop {
        read_more(&mut source, &mut bytes)?;
        let end = scanner.scan(&mut bytes)?;
        if end.unwrap_or(bytes.len()) > MAX_BYTES {
            return Err(Error::PayloadTooLarge { megabytes: MAX_BYTES >> 20 });
        }
        if let Some(end) = end {
            bytes.truncate(end);
            return Ok(bytes);
        }
    }
}

fn read_more(source: &mut impl Read, bytes: &mut Vec<u8>) -> Result<()> {
    let start = bytes.len();
    let room = start.clamp(MIN_READ_BYTES, MAX_READ_BYTES);
    bytes.resize(start + room, 0);
    let count = match source.read(&mut bytes[start..]) {
        Ok(0) if start == 0 => fail!("stdin is empty: a hook expects a JSON object"),
        Ok(0) => fail!("stdin ended after {start} bytes, before the JSON object did"),
        Ok(count) => count,
        Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => 0,
        Err(error) => fail!("cannot read stdin: {error}"),
    };
    bytes.truncate(start + count);
    Ok(())
}

/// Finds where the object ends. On the way it mends halves of surrogate pairs, which a host leaves
/// when it cuts a string.
#[derive(Default)]
struct Scanner {
    at: usize,
    depth: usize,
    in_string: bool,
}

impl Scanner {
    /// Goes on from where it stopped. Returns the object's end, once that has arrived.
    fn scan(&mut self, bytes: &mut [u8]) -> Result<Option<usize>> {
        while self.at < bytes.len() {
            if self.in_string {
                let rest = &mut bytes[self.at..];
                let plain = memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len());
                self.at += plain;
                if rest.get(plain) == Some(&b'"') {
                    self.in_string = false;
                    self.at += 1;
                } else {
                    let Some(length) = mend_escape(&mut rest[plain..]) else { break };
                    self.at += length;
                }
                continue;
            }
            match bytes[self.at] {
                b'{' => self.depth += 1,
                // White space, and the bytes of a BOM.
                b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xbb | 0xbf => {}
                _ if self.depth == 0 => fail!("stdin is not a JSON object"),
                b'"' => self.in_string = true,
                b'[' => self.depth += 1,
                b'}' | b']' if self.depth == 1 => return Ok(Some(self.at + 1)),
                b'}' | b']' => self.depth -= 1,
                _ => {
                    let rest = &bytes[self.at + 1..];
                    self.at += rest.iter().take_while(|byte| !is_structural(**byte)).count();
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

/// Turns a lone surrogate into U+FFFD. Returns how many bytes to step over, or `None` until enough
/// of the escape has arrived to tell.
fn mend_escape(escape: &mut [u8]) -> Option<usize> {
    if *escape.get(1)? != b'u' {
        return Some(2);
    }
    let unit = code_unit(escape.get(2..6)?);
    let is_high = HIGH_SURROGATES.contains(&unit);
    if is_high && starts_with_low_surrogate(&escape[6..])? {
        return Some(12);
    }
    if is_high || LOW_SURROGATES.contains(&unit) {
        escape[2..6].copy_from_slice(b"fffd");
        return Some(6);
    }
    Some(2)
}

/// `None` until enough has arrived to tell.
fn starts_with_low_surrogate(bytes: &[u8]) -> Option<bool> {
    if *bytes.first()? != b'\\' || *bytes.get(1)? != b'u' {
        return Some(false);
    }
    Some(LOW_SURROGATES.contains(&code_unit(bytes.get(2..6)?)))
}

/// 0 if the digits are not hexadecimal, which the parser then reports.
fn code_unit(digits: &[u8]) -> u16 {
    u16::from_str_radix(str::from_utf8(digits).unwrap_or_default(), 16).unwrap_or(0)
}

/// Builds a `Value`, and skips what comes after the budget of values is spent.
struct Bounded<'a> {
    budget: &'a mut usize,
    depth: usize,
}

impl Bounded<'_> {
    /// `None` if the next child is to be skipped.
    fn child(&mut self, siblings: usize) -> Option<Bounded<'_>> {
        *self.budget = self.budget.saturating_sub(1);
        let is_always_kept = self.depth < ALWAYS_KEPT_LEVELS && siblings < ALWAYS_KEPT_CHILDREN;
        if *self.budget == 0 && !is_always_kept {
            return None;
        }
        Some(Bounded { budget: self.budget, depth: self.depth + 1 })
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

    plain_values!(visit_bool: bool, visit_str: &str);
    plain_values!(visit_i64: i64, visit_u64: u64, visit_f64: f64);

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
    use std::io;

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

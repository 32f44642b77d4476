//! Reading JSON whose shape is open: a tool's arguments and result, a transcript's rows, a host's
//! settings. A payload's own fields are read into structs instead.

use std::borrow::Cow;

use serde_json::Value;

use crate::util::text;

/// No real id or folder is longer, and a session's state has room for no more.
pub const MAX_ID_BYTES: usize = 8192;
/// Of each string in a tool's result, only this much of its start and end is kept.
pub const MAX_PIECE_BYTES: usize = 16 * 1024;

/// An id or a path, unless it is empty or too long to be one.
pub fn given(text: &str) -> Option<&str> {
    if text.is_empty() || text.len() > MAX_ID_BYTES { None } else { Some(text) }
}

/// A value that is missing or of the wrong type reads as empty.
pub trait OrEmpty {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn fields(&self) -> impl Iterator<Item = (&String, &Value)>;
}

impl OrEmpty for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }
}

/// The text of a message, which is a string or a list of blocks.
pub fn text_blocks(content: &Value) -> String {
    if let Some(text) = content.as_str() {
        return text.into();
    }
    let blocks =
        content.items().iter().filter(|block| block["type"].text().eq_ignore_ascii_case("text"));
    let texts: Vec<_> = blocks.map(|block| block["text"].text()).collect();
    texts.join("\n")
}

/// The text in a result of any shape.
pub fn output_text(result: &Value) -> Cow<'_, str> {
    if let Some(text) = result.as_str() {
        return text.into();
    }
    let mut pieces = Vec::new();
    for (key, piece) in strings_in(result) {
        if key != "type" && !piece.is_empty() {
            pieces.push(text::ends(piece, MAX_PIECE_BYTES));
        }
    }
    pieces.join("\n").into()
}

/// Every string at any depth, with the nearest key above it.
pub fn strings_in(value: &Value) -> Vec<(&str, &str)> {
    let mut strings = Vec::new();
    collect_strings("", value, &mut strings);
    strings
}

fn collect_strings<'a>(key: &'a str, value: &'a Value, strings: &mut Vec<(&'a str, &'a str)>) {
    match value {
        Value::String(text) => strings.push((key, text)),
        Value::Array(items) => {
            for item in items {
                collect_strings(key, item, strings);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                collect_strings(key, field, strings);
            }
        }
        _ => {}
    }
}

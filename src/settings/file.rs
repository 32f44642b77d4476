//! Reads and edits a settings file, keeping the user's comments and layout.

use std::path::Path;

use serde_json::Value as Json;
use toml_edit::{Document, DocumentMut, Item, TomlError, Value};

use super::Settings;
use crate::error::{Error, Result};
use crate::store::files;

const VERSION: &str = "version";
const NEW_FILE: &str = "# Settings of inner-os. `inner-os config list` shows them all.\nversion = 1\n";

/// Keys, with their values as text.
pub fn read(path: &Path, problems: &mut Vec<Error>) -> Vec<(String, String)> {
    let text = files::read_text(path, 64 * 1024).unwrap_or_else(|error| {
        problems.push(error);
        None
    });
    let Some(text) = text else { return Vec::new() };
    pairs(&text).unwrap_or_else(|error| {
        problems.push(syntax_error(path, &text, &error));
        // One bad line must not undo `journal = false` on another.
        text.lines().flat_map(|line| pairs(line).unwrap_or_default()).collect()
    })
}

fn pairs(text: &str) -> Result<Vec<(String, String)>, TomlError> {
    let plain = |item: &Item| match item.as_value() {
        Some(Value::String(text)) => text.value().clone(),
        Some(Value::Integer(number)) => number.value().to_string(),
        Some(Value::Boolean(flag)) => flag.value().to_string(),
        _ => format!("({})", item.type_name()),
    };
    let document = Document::parse(text)?;
    Ok(document.iter().filter(|(key, _)| *key != VERSION).map(|(key, item)| (key.into(), plain(item))).collect())
}

/// The text of the file with one setting changed.
pub fn with_setting(path: &Path, old: Option<&str>, key: &str, value: &str) -> Result<String> {
    let mut settings = Settings::default();
    settings.set(key, value)?;
    let mut value: Value = match settings.get(key)? {
        Json::Bool(flag) => flag.into(),
        Json::Number(number) => number.as_i64().unwrap_or_default().into(),
        other => other.as_str().unwrap_or_default().into(),
    };
    files::edit_text(old.unwrap_or(NEW_FILE), |text| {
        let mut document: DocumentMut = text.parse().map_err(|error| syntax_error(path, text, &error))?;
        if let Some(old) = document.get(key).and_then(Item::as_value) {
            *value.decor_mut() = old.decor().clone();
        }
        document[key] = Item::Value(value);
        Ok(document.to_string())
    })
}

pub fn syntax_error(path: &Path, text: &str, error: &TomlError) -> Error {
    let before = crate::text::head(text, error.span().map_or(0, |span| span.start));
    Error::in_file(path, format!("line {}: {}", before.matches('\n').count() + 1, error.message().trim()))
}

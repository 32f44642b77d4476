//! Reads and edits a settings file, keeping the user's comments and layout.

use std::path::Path;

use serde_json::Value as Json;
use toml_edit::{Document, DocumentMut, Item, Table, TableLike, TomlError, Value};

use super::rules::{self, Rules};
use super::{Settings, is_key};
use crate::config::layout::CONFIG_HEADER;
use crate::model::rule::RuleOrigin;
use crate::util::error::{Error, Result};
use crate::util::files;
use crate::util::text::head;

const VERSION: &str = "version";
pub const CHECKS: &str = "checks";
/// `docs/rules.md` states this limit.
pub const MAX_BYTES: usize = 4 << 20;

/// What can be made of a settings file, however broken.
#[derive(Default)]
pub struct Contents {
    /// The keys at the top level, with their values as text.
    pub pairs: Vec<(String, String)>,
    /// The patterns of `checks`, which only a project's file may have, if it can be read.
    pub checks: Option<Vec<String>>,
    pub rules: Rules,
    /// The keys under a table, which set nothing, with their values as text.
    pub nested: Vec<(String, String)>,
    /// The lines that are not TOML, without their comments.
    pub broken_lines: Vec<String>,
    /// What is wrong with the file as a whole.
    pub faults: Vec<Error>,
    /// No part of it could be read.
    pub is_unreadable: bool,
}

pub fn read(path: &Path, origin: RuleOrigin) -> Contents {
    let mut contents = Contents::default();
    let text = match files::read_damaged_text(path, MAX_BYTES) {
        // A comment in another encoding does no harm to the settings around it.
        Ok(Some((text, damage))) => {
            contents.faults.extend(damage);
            text
        }
        Ok(None) => {
            if path.is_symlink() {
                contents
                    .faults
                    .push(Error::in_file(path, "it is a link to a file that is missing"));
                contents.is_unreadable = true;
            }
            return contents;
        }
        Err(error) => {
            contents.faults.push(error);
            contents.is_unreadable = true;
            return contents;
        }
    };
    if text.is_empty() {
        return contents;
    }
    match Document::parse(text.as_str()) {
        Ok(document) => {
            contents.add(document.as_table(), true);
            contents.rules.add(document.as_table(), &text, 1, origin);
        }
        Err(error) => {
            contents.faults.push(syntax_error(path, &text, &error));
            contents.add_line_by_line(&text);
            contents.rules.add_one_by_one(&text, origin);
        }
    }
    contents
}

impl Contents {
    /// The file's one syntax error may be a rule's, and is then said only here.
    pub fn take_rule_faults(&mut self, path: &Path) -> Vec<Error> {
        let faults = std::mem::take(&mut self.rules.faults);
        for fault in &faults {
            let line = format!(": {}:", fault.split(':').next().unwrap_or_default());
            self.faults.retain(|error| !error.to_string().contains(&line));
        }
        faults.into_iter().map(|fault| Error::in_file(path, fault)).collect()
    }

    fn add(&mut self, table: &dyn TableLike, is_top: bool) {
        for (key, item) in table.iter().filter(|(key, _)| *key != VERSION) {
            if is_top && key == CHECKS {
                self.checks = texts_of(item);
            }
            if !is_top && !rules::FIELDS.contains(&key) {
                self.nested.push((key.into(), plain(item)));
            } else if is_top && !rules::is_meant(key) {
                self.pairs.push((key.into(), plain(item)));
            }
            for inner in item.as_array_of_tables().into_iter().flatten() {
                self.add(inner, false);
            }
            if let Some(inner) = item.as_table_like() {
                self.add(inner, false);
            }
        }
    }

    /// One bad line must not undo `journal = false` on another.
    fn add_line_by_line(&mut self, text: &str) {
        let mut is_top = true;
        for line in text.lines().map(str::trim) {
            let is_header = line.starts_with('[');
            match Document::parse(line) {
                Ok(document) if !self.repeats_a_key(document.as_table(), is_top) => {
                    self.add(document.as_table(), is_top || is_header);
                }
                _ => self.broken_lines.push(line.split('#').next().unwrap_or(line).into()),
            }
            // What follows belongs to a table, or to a text of several lines.
            is_top &= !is_header && !line.contains("\"\"\"") && !line.contains("'''");
        }
    }

    fn repeats_a_key(&self, table: &Table, is_top: bool) -> bool {
        is_top && self.pairs.iter().any(|(key, _)| table.contains_key(key))
    }
}

/// A list of texts, or one text on its own.
pub(super) fn texts_of(item: &Item) -> Option<Vec<String>> {
    match item.as_value()? {
        Value::String(text) => Some(vec![text.value().clone()]),
        Value::Array(values) => {
            values.iter().map(|value| value.as_str().map(String::from)).collect()
        }
        _ => None,
    }
}

fn plain(item: &Item) -> String {
    match item.as_value() {
        Some(Value::String(text)) => text.value().clone(),
        Some(Value::Integer(number)) => number.value().to_string(),
        Some(Value::Boolean(flag)) => flag.value().to_string(),
        _ => format!("({})", item.type_name()),
    }
}

/// Whether this is some other program's file, in a folder that `INNER_OS_HOME` shares with it.
pub fn is_foreign(path: &Path) -> bool {
    path.exists()
        && !files::start(path, 256).starts_with(CONFIG_HEADER)
        && !is_ours(&read(path, RuleOrigin::User))
}

fn is_ours(contents: &Contents) -> bool {
    contents.pairs.iter().any(|(key, _)| is_key(key)) || !contents.rules.list.is_empty()
}

/// The text of a settings file that has no settings yet.
pub fn new_text() -> String {
    format!("{CONFIG_HEADER} `inner-os config list` shows them all.\nversion = 1\n")
}

/// The text of the file with one setting changed.
pub fn with_setting(path: &Path, old: &str, key: &str, value: &str) -> Result<String> {
    let mut settings = Settings::default();
    settings.set(key, value)?;
    let mut value: Value = match settings.get(key)? {
        Json::Bool(flag) => flag.into(),
        Json::Number(number) => number.as_i64().unwrap_or_default().into(),
        other => other.as_str().unwrap_or_default().into(),
    };
    files::edit_text(old, |text| {
        let mut document: DocumentMut =
            text.parse().map_err(|error| syntax_error(path, text, &error))?;
        if let Some(old) = document.get(key).and_then(Item::as_value) {
            *value.decor_mut() = old.decor().clone();
        }
        document[key] = Item::Value(value);
        Ok(document.to_string())
    })
}

pub fn syntax_error(path: &Path, text: &str, error: &TomlError) -> Error {
    let line = lines_before(text, error) + 1;
    Error::in_file(path, format!("line {line}: {}", error.message().trim()))
}

fn lines_before(text: &str, error: &TomlError) -> usize {
    head(text, error.span().map_or(0, |span| span.start)).matches('\n').count()
}

//! A plugin's `plugin.toml`: what to run, and on which events.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Serialize;
use toml_edit::{Document, Item};

use super::wire::{EVENTS, Message, VERSION};
use crate::error::{Error, Result};
use crate::fail;
use crate::settings::file::syntax_error;
use crate::store::files;

pub const FILE: &str = "plugin.toml";
const KEYS: [&str; 5] = ["version", "description", "command", "events", "tool_kinds"];
const TOOL_KINDS: [&str; 6] = ["read", "search", "edit", "execute", "verify", "other"];

#[derive(Debug, Serialize)]
pub struct Plugin {
    #[serde(serialize_with = "crate::paths::serialize")]
    pub folder: PathBuf,
    pub description: String,
    command: Vec<String>,
    pub events: Vec<String>,
    tool_kinds: Vec<String>,
}

impl Plugin {
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let text = files::read_text(&path, 16 * 1024)?.ok_or_else(|| Error::in_file(&path, "it is missing"))?;
        let document = Document::parse(text.as_str()).map_err(|error| syntax_error(&path, &text, &error))?;
        Self::from_table(folder, document.as_table()).map_err(|error| Error::in_file(&path, error))
    }

    fn from_table(folder: &Path, table: &toml_edit::Table) -> Result<Self> {
        let known =
            |what, names: &[String], all: &[&'static str]| match names.iter().find(|it| !all.contains(&it.as_str())) {
                Some(name) => Err(Error::unknown(what, name, all.iter().copied())),
                None => Ok(()),
            };
        if table.get("version").is_some_and(|version| version.as_integer() != Some(VERSION.into())) {
            fail!("this inner-os speaks version {VERSION} of the plugin protocol");
        }
        let plugin = Self {
            folder: folder.into(),
            description: crate::text::excerpt(table.get("description").and_then(Item::as_str).unwrap_or_default(), 200),
            command: strings(table, "command")?,
            events: strings(table, "events")?,
            tool_kinds: strings(table, "tool_kinds")?,
        };
        known("key", &table.iter().map(|(key, _)| key.into()).collect::<Vec<_>>(), &KEYS)?;
        known("event", &plugin.events, &EVENTS)?;
        known("tool kind", &plugin.tool_kinds, &TOOL_KINDS)?;
        if plugin.command.is_empty() || plugin.events.is_empty() {
            fail!("it needs a command and at least one event");
        }
        Ok(plugin)
    }

    pub fn wants(&self, message: &Message) -> bool {
        let kind = message.tool().map(|tool| serde_json::json!(tool.kind));
        self.events.iter().any(|event| event == message.name)
            && (self.tool_kinds.is_empty() || kind.is_none_or(|kind| self.tool_kinds.iter().any(|it| kind == *it)))
    }

    pub fn needs_gate(&self) -> bool {
        self.events.iter().any(|event| super::wire::is_gate(event))
    }

    /// A file in the plugin's folder, else a name to look up on the path.
    pub fn program(&self) -> PathBuf {
        Some(self.folder.join(&self.command[0])).filter(|path| path.is_file()).unwrap_or(self.command[0].clone().into())
    }

    /// No shell is involved.
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.program());
        crate::os::lead_a_group(command.args(&self.command[1..]).current_dir(&self.folder));
        command
    }
}

/// One string, or a list of them.
fn strings(table: &toml_edit::Table, key: &str) -> Result<Vec<String>> {
    let Some(item) = table.get(key) else { return Ok(vec![]) };
    let list = || item.as_array()?.iter().map(|value| value.as_str().map(String::from)).collect();
    let strings = item.as_str().map(|one| vec![one.into()]).or_else(list);
    strings.ok_or_else(|| Error::Plain(format!("{key} must be a string or a list of strings")))
}

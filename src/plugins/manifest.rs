//! A plugin's `plugin.toml`: what to run, and on which events.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Serialize;
use strum::VariantArray;
use toml_edit::{Document, Item, Table};

use super::event::PluginEvent;
use super::wire::{Message, VERSION};
use crate::config::settings::file::syntax_error;
use crate::model::tool::ToolKind;
use crate::util::error::{Error, Result, fail};
use crate::util::{files, os, text};

pub const FILE: &str = "plugin.toml";
const KEYS: [&str; 5] = ["version", "description", "command", "events", "tool_kinds"];

#[derive(Debug, Serialize)]
pub struct Plugin {
    #[serde(serialize_with = "crate::util::paths::serialize")]
    pub folder: PathBuf,
    pub description: String,
    /// The program and its arguments.
    command: Vec<String>,
    pub events: Vec<PluginEvent>,
    /// Empty for every kind.
    tool_kinds: Vec<ToolKind>,
}

impl Plugin {
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let Some(text) = files::read_text(&path, 16 * 1024)? else {
            return Err(Error::in_file(&path, "it is missing"));
        };
        let document =
            Document::parse(text.as_str()).map_err(|error| syntax_error(&path, &text, &error))?;
        Self::from_table(folder, document.as_table()).map_err(|error| Error::in_file(&path, error))
    }

    fn from_table(folder: &Path, table: &Table) -> Result<Self> {
        if table.get("version").is_some_and(|version| version.as_integer() != Some(VERSION.into()))
        {
            fail!("this inner-os speaks version {VERSION} of the plugin protocol");
        }
        if let Some((key, _)) = table.iter().find(|(key, _)| !KEYS.contains(key)) {
            return Err(Error::unknown("key", key, KEYS));
        }
        let description = table.get("description").and_then(Item::as_str).unwrap_or_default();
        let plugin = Self {
            folder: folder.into(),
            description: text::excerpt(description, 200),
            command: strings(table, "command")?,
            events: variants("event", &strings(table, "events")?)?,
            tool_kinds: variants("tool kind", &strings(table, "tool_kinds")?)?,
        };
        if plugin.command.is_empty() || plugin.events.is_empty() {
            fail!("it needs a command and at least one event");
        }
        Ok(plugin)
    }

    pub fn wants(&self, message: &Message) -> bool {
        let wants_the_tool = match message.tool() {
            Some(tool) => self.tool_kinds.is_empty() || self.tool_kinds.contains(&tool.kind),
            None => true,
        };
        self.events.contains(&message.name) && wants_the_tool
    }

    pub fn needs_gate(&self) -> bool {
        self.events.iter().any(|event| event.is_gate())
    }

    /// A file in the plugin's folder, else a name to look up on the path.
    pub fn program(&self) -> PathBuf {
        let own_file = self.folder.join(&self.command[0]);
        if own_file.is_file() { own_file } else { PathBuf::from(&self.command[0]) }
    }

    /// No shell is involved.
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.program());
        os::lead_a_group(command.args(&self.command[1..]).current_dir(&self.folder));
        command
    }
}

/// One string, or a list of them.
fn strings(table: &Table, key: &str) -> Result<Vec<String>> {
    let Some(item) = table.get(key) else { return Ok(Vec::new()) };
    let strings = match item.as_array() {
        Some(list) => list.iter().map(|value| value.as_str().map(String::from)).collect(),
        None => item.as_str().map(|only| vec![only.into()]),
    };
    strings.ok_or_else(|| Error::Plain(format!("{key} must be a string or a list of strings")))
}

/// The variants that have these names. `what` says what they are, in an error.
fn variants<T>(what: &str, names: &[String]) -> Result<Vec<T>>
where
    T: VariantArray + Copy + Into<&'static str>,
{
    let mut variants = Vec::new();
    for name in names {
        let Some(&variant) = T::VARIANTS.iter().find(|&&variant| variant.into() == name) else {
            return Err(Error::unknown(what, name, T::VARIANTS.iter().map(|&known| known.into())));
        };
        variants.push(variant);
    }
    Ok(variants)
}

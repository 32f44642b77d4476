//! A plugin's `plugin.toml`: what to run, and on which events.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Serialize, Serializer};
use strum::{IntoStaticStr, VariantArray};
use toml_edit::{Document, Item, Table};

use super::claude_code::{self, Matcher};
use super::event::PluginEvent;
use super::message::VERSION;
use crate::config::settings::file::syntax_error;
use crate::hosts;
use crate::model::filename;
use crate::model::tool::{Tool, ToolKind};
use crate::util::error::{Error, Result, fail};
use crate::util::{files, os, paths, text};

pub const FILE: &str = "plugin.toml";
const KEYS: [&str; 9] = [
    "version",
    "description",
    "command",
    "events",
    "tool_kinds",
    "timeout",
    "format",
    "matcher",
    "except_hosts",
];
const USUAL_TIMEOUT: Duration = Duration::from_secs(2);
/// A script that was written for Claude Code expects to be given time.
const CLAUDE_CODE_TIMEOUT: Duration = Duration::from_secs(30);
/// Hosts give a hook little time as they exit.
pub const TIME_AT_SESSION_END: Duration = Duration::from_millis(500);
/// Hosts are told to wait a little longer than this for a hook.
pub const MAX_TIMEOUT: Duration = Duration::from_mins(10);

/// What a plugin reads and prints.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    InnerOs,
    ClaudeCode,
}

#[derive(Clone, Debug, Serialize)]
pub struct Plugin {
    #[serde(serialize_with = "crate::util::paths::serialize")]
    pub folder: PathBuf,
    pub description: String,
    /// The program and its arguments.
    command: Vec<String>,
    pub events: Vec<PluginEvent>,
    /// Empty for every kind.
    tool_kinds: Vec<ToolKind>,
    #[serde(serialize_with = "in_seconds")]
    pub timeout: Duration,
    pub format: Format,
    pub matcher: Matcher,
    except_hosts: Vec<&'static str>,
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
        let format =
            variants("format", &strings(table, "format")?)?.pop().unwrap_or(Format::InnerOs);
        let matcher = strings(table, "matcher")?.join("|");
        if format != Format::ClaudeCode && !matcher.is_empty() {
            fail!("a matcher is for format = \"claude-code\"; others have tool_kinds");
        }
        let except_hosts = strings(table, "except_hosts")?;
        let except_hosts = except_hosts.iter().map(|name| Ok(hosts::named(name)?.name));
        let plugin = Self {
            folder: folder.into(),
            description: text::excerpt(description, 200),
            command: strings(table, "command")?,
            events: match format {
                Format::InnerOs => variants("event", &strings(table, "events")?)?,
                Format::ClaudeCode => claude_code::events_named(&strings(table, "events")?)?,
            },
            tool_kinds: variants("tool kind", &strings(table, "tool_kinds")?)?,
            timeout: timeout(table, format)?,
            format,
            matcher: Matcher::new(matcher)?,
            except_hosts: except_hosts.collect::<Result<_>>()?,
        };
        if plugin.command.is_empty() || plugin.events.is_empty() {
            fail!("it needs a command and at least one event");
        }
        if let [only] = &plugin.command[..]
            && only.contains([' ', '|'])
            && !only.starts_with('~')
            && !Path::new(only).is_absolute()
            && !folder.join(only).is_file()
        {
            fail!(
                "command is a program and its arguments, with no shell: \
                write a list, such as [\"sh\", \"-c\", \"…\"]"
            );
        }
        Ok(plugin)
    }

    pub fn wants(&self, event: PluginEvent, tool: Option<&Tool>) -> bool {
        let kinds = &self.tool_kinds;
        let wants_the_tool = tool.is_none_or(|tool| kinds.is_empty() || kinds.contains(&tool.kind));
        // To Claude Code, a compaction is one more start of the session.
        let is_a_start = self.format == Format::ClaudeCode && event == PluginEvent::PreCompact;
        let name = if is_a_start { PluginEvent::SessionStart } else { event };
        self.events.contains(&name) && wants_the_tool
    }

    /// For a trial: the same program, on one event and any tool.
    pub fn hearing_only(&self, event: PluginEvent) -> Self {
        Self { events: vec![event], tool_kinds: Vec::new(), ..self.clone() }
    }

    pub fn time_at(&self, event: PluginEvent) -> Duration {
        if event == PluginEvent::SessionEnd {
            self.timeout.min(TIME_AT_SESSION_END)
        } else {
            self.timeout
        }
    }

    pub fn runs_on(&self, host: &str) -> bool {
        !self.except_hosts.contains(&host)
    }

    pub fn is_a_guard(&self) -> bool {
        self.events.iter().any(|event| event.is_gate())
    }

    /// A file in the plugin's folder, else a name to look up on the path.
    pub fn program(&self, home: &Path) -> PathBuf {
        let name = &self.command[0];
        let mut own =
            os::PROGRAM_ENDINGS.iter().map(|end| self.folder.join(format!("{name}{end}")));
        own.find(|path| path.is_file()).unwrap_or_else(|| self.resolve(name, home))
    }

    fn resolve(&self, word: &str, home: &Path) -> PathBuf {
        let own_file = match word.split_once('/') {
            Some(("$HOME" | "${HOME}", rest)) => home.join(rest),
            Some(("$CLAUDE_PLUGIN_ROOT" | "${CLAUDE_PLUGIN_ROOT}", rest)) => self.folder.join(rest),
            _ => self.folder.join(paths::from_home(home, word.as_ref())),
        };
        if own_file.is_file() { own_file } else { PathBuf::from(word) }
    }

    /// No shell is involved.
    pub fn command(&self, home: &Path) -> Result<Command> {
        let program = self.program(home);
        let mut command = os::command_for(&program);
        let args = &self.command[1..];
        if self.format == Format::InnerOs {
            command.args(args).current_dir(&self.folder);
            return Ok(command);
        }
        // In the agent's folder, a relative path would name a file that came with the clone.
        let args: Vec<_> = args.iter().map(|arg| self.resolve(arg, home)).collect();
        let mut paths = args.iter().take(1).chain([&program]);
        if let Some(path) = paths.find(|path| path.is_relative() && is_a_script(path)) {
            fail!(
                "{} is not in the plugin's folder or your home, and a project's file is never run",
                path.display()
            );
        }
        command.args(&args);
        Ok(command)
    }
}

fn is_a_script(path: &Path) -> bool {
    let text = path.to_string_lossy();
    !text.contains(' ')
        && !text.starts_with('@')
        && (filename::is_source(&text) || text.contains(['/', '\\']))
}

/// Seconds, or a text such as "2m".
fn timeout(table: &Table, format: Format) -> Result<Duration> {
    let Some(item) = table.get("timeout") else {
        return Ok(if format == Format::ClaudeCode { CLAUDE_CODE_TIMEOUT } else { USUAL_TIMEOUT });
    };
    let seconds = item.as_float().or(item.as_integer().map(|seconds| seconds as f64));
    let seconds = seconds.or(item.as_str().and_then(|text| text.parse().ok()));
    let timeout = match seconds {
        Some(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        None => item.as_str().and_then(|text| humantime::parse_duration(text).ok()),
    };
    match timeout {
        Some(timeout) if !timeout.is_zero() && timeout <= MAX_TIMEOUT => Ok(timeout),
        _ => fail!("timeout must be a number of seconds, at most {}", MAX_TIMEOUT.as_secs()),
    }
}

fn in_seconds<S: Serializer>(
    time: &Duration,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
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

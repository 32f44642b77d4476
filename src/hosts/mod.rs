//! The hosts. Each is a folder here, a folder of templates in `adapters/`, and an entry in [`ALL`].

mod call;
mod claude_code;
mod codex;
mod common;
mod copilot;
mod cursor;
mod decoded;
mod diagnosis;
mod gemini;
mod hermes;
pub mod history;
mod lenient;
mod openclaw;
mod opencode;
mod pi;
mod qwen;
pub mod target;
mod templates;

use std::path::{Path, PathBuf};

pub use call::{Call, Remembered};
use chrono::{DateTime, Utc};
pub use decoded::{Decoded, Fork, TypedCommand};
use history::History;
use serde_json::{Value, json};
use target::InstallTarget;

use crate::config::machine::Machine;
use crate::edit::legacy::Leftover;
use crate::edit::plan::{Plan, Step};
use crate::model::hook::Hook;
use crate::model::problem::Problem;
use crate::model::reply::Reply;
use crate::model::route::Abilities;
use crate::model::tool::Tool;
use crate::util::error::{Error, Result};

/// The host of a hook that names none.
pub static DEFAULT: &Host = &claude_code::HOST;

pub static ALL: &[&Host] = &[
    &claude_code::HOST,
    &codex::HOST,
    &cursor::HOST,
    &opencode::HOST,
    &hermes::HOST,
    &openclaw::HOST,
    &gemini::HOST,
    &copilot::HOST,
    &pi::HOST,
    &qwen::HOST,
];

pub fn named(name: &str) -> Result<&'static Host> {
    match ALL.iter().find(|host| host.name == name) {
        Some(host) => Ok(host),
        None => Err(Error::unknown("host", name, ALL.iter().map(|host| host.name))),
    }
}

/// The host in whose agent's shell this process runs, if any.
pub fn around(machine: &Machine) -> Option<&'static Host> {
    ALL.iter().copied().find(|host| machine.var(host.shell_variable).is_some())
}

/// The session that a status line is drawn for. The hosts that have one agree on the field.
pub fn status_line_session(payload: &Value) -> Option<&str> {
    payload["session_id"].as_str()
}

pub struct Host {
    pub name: &'static str,
    pub title: &'static str,
    /// The host's commands, any of which shows that it is installed.
    pub programs: &'static [&'static str],
    /// The oldest version that we support, of each of `programs`.
    pub oldest: &'static [&'static str],
    /// The version that our tests run against, if they can run it.
    pub tested: Option<&'static str>,
    /// How to get a newer version.
    pub upgrade: &'static str,
    pub abilities: Abilities,
    /// The first hook of a session that carries the voice.
    pub primes_at: Hook,
    /// The host sets it for the commands that its agent runs.
    pub shell_variable: &'static str,
    pub payloads: &'static dyn Payloads,
    pub transcripts: &'static dyn Transcripts,
    pub history: &'static dyn History,
    pub setup: &'static dyn Setup,
}

/// What a host sends to a hook, and what it takes back.
pub trait Payloads: Sync {
    /// `None` when another host is running this one's hooks.
    fn decode(&self, call: &Call) -> Option<Decoded>;

    fn encode(&self, hook: Hook, payload: &Value, reply: &Reply) -> String;

    /// JSON pointers to where this host's payloads have the arguments of a call.
    fn places_of_arguments(&self) -> &'static [&'static str];
}

impl Host {
    /// The payload as it would be, had the model given these arguments.
    pub fn with_arguments(&self, payload: &Value, arguments: &Value) -> Option<Value> {
        let mut places = self.payloads.places_of_arguments().iter();
        let place = places.find(|place| payload.pointer(place).is_some())?;
        let mut payload = payload.clone();
        *payload.pointer_mut(place)? = arguments.clone();
        Some(payload)
    }

    pub fn arguments_in(&self, payload: &Value) -> Value {
        match self.payloads.places_of_arguments().iter().find_map(|place| payload.pointer(place)) {
            Some(Value::String(text)) => {
                serde_json::from_str(text).unwrap_or_else(|_| json!({"input": text}))
            }
            Some(arguments) => arguments.clone(),
            None => json!({}),
        }
    }
}

/// A host's own records of its sessions.
pub trait Transcripts: Sync {
    /// The latest session: in this project, or anywhere.
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes>;

    /// Whether an error has ended the latest turn, where no hook reports that.
    fn ends_in_error(&self, _transcript: &Path) -> bool {
        false
    }

    /// Those near the transcript's end, the oldest first.
    fn users_commands(&self, _transcript: &Path) -> Vec<UsersCommand> {
        Vec::new()
    }
}

/// A command that the user has run from the chat, with `!`.
pub struct UsersCommand {
    pub tool: Tool,
    pub ended: DateTime<Utc>,
}

impl UsersCommand {
    /// `None` if the host has not written the times as we know them.
    fn between(began: &Value, ended: &Value, tool: Tool) -> Option<Self> {
        let time = |value: &Value| match value.as_i64() {
            Some(milliseconds) => DateTime::from_timestamp_millis(milliseconds),
            None => value.as_str()?.parse().ok(),
        };
        Some(Self { tool: Tool { began: Some(time(began)?), ..tool }, ended: time(ended)? })
    }
}

/// When one of a host's sessions began, and when it was last written to.
#[derive(Clone, Copy, Debug)]
pub struct SessionTimes {
    pub began: Option<DateTime<Utc>>,
    pub latest: DateTime<Utc>,
}

/// A host's files and command line: how we get in, and what could keep us out.
pub trait Setup: Sync {
    /// Where the user's own configuration lives.
    fn folder(&self, machine: &Machine) -> PathBuf;

    /// What registers our hooks. No steps means that the host has none at this scope.
    fn hooks(&self, target: &InstallTarget) -> Result<Plan>;

    /// What gives the model the voice with no hook.
    fn rules(&self, target: &InstallTarget) -> Result<Plan>;

    /// The files that the host puts before the model unasked, any of which may hold a static copy.
    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf>;

    /// What would keep hooks that are properly registered from running.
    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem>;

    /// Why the host would discard a rules file that holds this text. Only Hermes scans them.
    fn objection(&self, _text: &str) -> Option<String> {
        None
    }

    /// What the user will meet once our hooks have been changed.
    fn after_update(&self) -> Option<&'static str> {
        None
    }

    /// The file of hooks that the host reads, if it can install our repository as a plugin.
    fn marketplace_hooks(&self) -> Option<&'static str> {
        None
    }

    /// Whether the user has installed that plugin, and has it on.
    fn has_marketplace_plugin(&self, _machine: &Machine) -> bool {
        false
    }

    /// What AI Inner OS left here.
    fn leftovers(&self, _target: &InstallTarget) -> Vec<Leftover> {
        Vec::new()
    }

    fn status_line(&self, _target: &InstallTarget) -> Result<Option<Step>> {
        Ok(None)
    }

    /// The arguments that run one task unattended, allowed to edit its folder and run `check`, and
    /// no more.
    fn bench_args(&self, _prompt: &str, _check: &str) -> Option<Vec<String>> {
        None
    }
}

//! The hosts. Each is one file here, one folder in `adapters/` and one line of the table below.
//! Nothing outside this folder knows a host's name or its fields.

mod common;

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::doctor::Problem;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::hook::Hook;
use crate::hook::compose::Reply;
use crate::install::legacy::Leftover;
use crate::install::plan::{Plan, Step};
use crate::install::site::Site;
use crate::machine::Machine;
use crate::store::state::State;

macro_rules! table {
    ($($file:ident::$host:ident,)+) => {
        $(mod $file;)+
        /// The first is the default for `--host`.
        pub static ALL: &[&dyn Host] = &[$(&$file::$host),+];
    };
}

table! {
    claude_code::ClaudeCode,
    codex::Codex,
    cursor::Cursor,
    opencode::OpenCode,
    hermes::Hermes,
    openclaw::OpenClaw,
    gemini::Gemini,
    copilot::Copilot,
}

pub fn named(name: &str) -> Result<&'static dyn Host> {
    let found = ALL.iter().find(|host| host.about().name == name);
    found.copied().ok_or_else(|| Error::unknown("host", name, ALL.iter().map(|host| host.about().name)))
}

/// The session that a status line is drawn for. The hosts that have one agree on the field.
pub fn status_line_session(payload: &Value) -> Option<&str> {
    payload["session_id"].as_str()
}

pub struct About {
    pub name: &'static str,
    pub title: &'static str,
    /// Its commands, any of which shows that it is installed.
    pub programs: &'static [&'static str],
    /// The version that our tests run against, if they can run it.
    pub tested: Option<&'static str>,
    /// The oldest version that we support, of each of `programs`.
    pub oldest: &'static [&'static str],
    /// How to get a newer one.
    pub upgrade: &'static str,
    /// The host draws our notices for the user.
    pub shows_notices: bool,
    /// The most that it passes on to the model from one reply. Past that it cuts or drops the text.
    pub max_context_bytes: usize,
    /// The first hook of a session that carries the voice.
    pub primes_at: Hook,
    /// The host rebuilds its system prompt each time, and the voice goes there rather than into the history.
    pub voice_in_system_prompt: bool,
}

/// When one of the host's sessions began, and when it was last written to.
#[derive(Clone, Copy, Debug)]
pub struct Activity {
    pub began: Option<DateTime<Utc>>,
    pub latest: DateTime<Utc>,
}

pub trait Host: Sync {
    fn about(&self) -> About;

    /// `None` when another host is running this one's hooks.
    fn decode(&self, call: &Call) -> Option<Decoded>;

    fn encode(&self, call: &Call, reply: &Reply) -> String;

    /// Where the user's own configuration lives.
    fn folder(&self, machine: &Machine) -> PathBuf;

    /// What registers our hooks. No steps means that the host has none at this scope.
    fn hooks(&self, site: &Site) -> Result<Plan>;

    /// What gives the model the voice with no hook.
    fn rules(&self, site: &Site) -> Result<Plan>;

    /// The files that the host puts before the model unasked, any of which may hold a static copy.
    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf>;

    /// What would keep hooks that are properly registered from running.
    fn diagnose(&self, site: &Site) -> Vec<Problem>;

    /// The host's latest session by its own records: in this project, or anywhere.
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<Activity>;

    /// Why the host would discard a rules file that holds this text.
    fn objection(&self, _text: &str) -> Option<String> {
        None
    }

    /// What AI Inner OS left here.
    fn leftovers(&self, _site: &Site) -> Vec<Leftover> {
        vec![]
    }

    fn status_line(&self, _site: &Site) -> Option<Result<Step>> {
        None
    }

    /// The files, by their templates, with which our repository is a plugin in this host's marketplace.
    fn marketplace(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// The events of a saved transcript, if it is this host's.
    fn replay(&self, _transcript: &Path) -> Option<Vec<Event>> {
        None
    }

    /// The arguments that run one task unattended, allowed to edit its folder and run `check`, and no more.
    fn bench_args(&self, _prompt: &str, _check: &str) -> Option<Vec<String>> {
        None
    }
}

pub struct Call<'a> {
    pub hook: Hook,
    pub payload: &'a Value,
    pub machine: &'a Machine,
}

impl Call<'_> {
    /// What this host last put in `Decoded::bookmark`.
    fn bookmark(&self, decoded: &Decoded) -> u64 {
        self.remembered(decoded).map_or(0, |state| state.bookmark)
    }

    fn remembered(&self, decoded: &Decoded) -> Option<State> {
        State::peek(&self.machine.store, decoded.session.as_ref()?)
    }

    /// With no bookmark, whatever a transcript holds between turns is from before we followed it,
    /// or from a session that was forgotten.
    fn is_between_turns(&self) -> bool {
        matches!(self.hook, Hook::SessionStart | Hook::Prompt | Hook::SessionEnd)
    }
}

/// A payload in our own words.
#[derive(Default)]
pub struct Decoded {
    pub session: Option<String>,
    pub folder: Option<PathBuf>,
    pub subagent: bool,
    /// A program, not a person, reads this run's output.
    pub scripted: bool,
    pub fork: Option<Fork>,
    pub bookmark: Option<u64>,
    pub command: Option<Typed>,
    /// With a key, where the host gives the event an identity.
    pub events: Vec<(Option<u32>, Event)>,
    pub route: Route,
}

pub enum Fork {
    Of(String),
    OfUnknown,
}

/// Text that may be a command of ours.
pub enum Typed {
    /// Any prompt.
    Prompt(String),
    /// What followed our command's name.
    Arguments(String),
    /// The same, from the model rather than the user.
    ToolArguments(String),
}

/// What the reply to this call can do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Route {
    pub travel: Travel,
    /// It can add to the system prompt.
    pub system: bool,
    pub halts: Halts,
}

/// Whether the turn can be stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Halts {
    #[default]
    No,
    /// Not by this reply, but by one that comes before the next model request.
    Soon,
    Now,
}

/// How text reaches the model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Travel {
    #[default]
    Never,
    /// For this turn, or without certainty.
    Turn,
    History,
}

impl Decoded {
    pub fn is_idle(&self) -> bool {
        self.events.is_empty() && self.bookmark.is_none() && self.route.travel == Travel::Never && !self.route.system
    }
}

//! From events to what is said and stored.
//!
//! [`Session::apply`] is the way in: hooks, transcripts, the demo and the tests all call it. The
//! caller brings the time, holds the lock, and writes the files. The engine writes nothing, and
//! reads only through `config`: the voice's texts, and the rules of the places that a call touches.

mod apply;
mod approvals;
mod composer;
mod effect;
mod evidence;
mod gate;
mod handlers;
mod outbox;
mod presence;
pub mod priming;
mod promises;
mod recovery;
pub mod rules;
#[cfg(test)]
pub mod scene;
mod seen;
pub mod sentences;
mod session;

use std::path::Path;

use chrono::{DateTime, Utc};
pub use effect::Effect;
pub use evidence::{Ledger, Passage, Place, tree};
pub use presence::{Presence, State};
pub use session::{Parent, Session};

use crate::config::rule_book::RuleBook;
use crate::config::settings::Settings;
use crate::config::voice::Voice;
use crate::model::event::{Event, KeyedEvent};
use crate::model::record::Record;
use crate::model::reply::Reply;
use crate::model::route::Abilities;
use crate::model::rule::RuleOrigin;
use crate::model::tool::Tool;

/// All that the engine knows of the world outside the session.
#[derive(Clone, Copy)]
pub struct Config<'a> {
    pub settings: &'a Settings,
    pub voice: &'a Voice<'a>,
    /// The host's name, for the records.
    pub host: &'a str,
    pub abilities: Abilities,
    pub project: &'a Path,
    pub rules: &'a RuleBook,
    /// The state could not be locked or saved, so the ledger may lack what has happened.
    pub is_unrecorded: bool,
    /// Whether the record of a call names its command and its files. A summary only counts calls.
    pub names_calls: bool,
    /// What `~` stands for in a path.
    pub home: &'a Path,
    /// The folder of inner-os itself. Its files may hold the prefix of an aside.
    pub own_folder: &'a Path,
    pub settings_fault: Option<SettingsFault<'a>>,
    /// Asked only when the whole voice is to be sent, since the answer costs file reads.
    pub background: &'a dyn Fn() -> Background,
    /// Asked only when a rule with `unless = "checked"` matches. `None` with no look at the files.
    pub ask_the_tree: &'a dyn Fn(&Session, &Passage, RuleOrigin) -> Option<TreeAnswer>,
}

#[derive(Clone, Debug)]
pub enum TreeAnswer {
    Checked,
    /// With a sentence on what is missing.
    NotChecked(String),
}

/// A mistake in the settings that the user must hear of, as it may bear on what is stored.
#[derive(Clone, Copy)]
pub struct SettingsFault<'a> {
    pub message: &'a str,
    /// The privacy switches that are off because they could not be read.
    pub switches_off: &'a [&'static str],
}

/// What shapes the voice for a model that starts from nothing.
#[derive(Default)]
pub struct Background {
    /// The text of the host's rules files that hold a static copy of the voice.
    pub static_copies: String,
    /// The user's notes on the project.
    pub memory: Vec<String>,
}

/// What happened at one moment. A hook call can bring several events, which get one reply.
#[derive(Default)]
pub struct Input {
    pub time: DateTime<Utc>,
    pub events: Vec<KeyedEvent>,
    /// A hash of the whole call, for the hooks whose events have no id to tell a duplicate by.
    pub echo: Option<u32>,
    pub subagent: bool,
    /// The folder that the host says the agent is in.
    pub folder: Option<String>,
    /// The project's, as a turn begins or ends.
    pub branch: Option<String>,
    /// The project's path as the host spells it, if that goes through a link.
    pub project_link: Option<String>,
    /// A program, not a person, reads this run's output.
    pub scripted: bool,
    /// How far the host's transcript has now been read.
    pub bookmark: Option<u64>,
}

impl Input {
    /// Where the paths of its events lead from.
    pub fn place(&self, project: &Path) -> Place {
        Place::new(&project.to_string_lossy(), self.project_link.as_deref(), self.folder.as_deref())
    }

    /// The call that is about to run, if that is what happens.
    pub fn starting_call(&self) -> Option<&Tool> {
        self.events.iter().find_map(|keyed| match &keyed.event {
            Event::ToolStarting(tool) => Some(tool),
            _ => None,
        })
    }

    fn starts_a_call(&self) -> bool {
        self.starting_call().is_some()
    }

    pub fn ends_a_turn(&self) -> bool {
        self.events.iter().any(|keyed| matches!(keyed.event, Event::TurnEnded(_)))
    }

    pub fn of(time: DateTime<Utc>, event: Event) -> Self {
        Self { time, events: vec![event.into()], ..Self::default() }
    }
}

/// What to say, and what to store.
#[derive(Default)]
pub struct Response {
    pub reply: Reply,
    /// For the journal. It is empty if the session or its journal is off.
    pub records: Vec<Record>,
    /// The events that were new, each followed by those that it raised. Plugins hear these. The
    /// start of a call is among them again unless they have let it pass, since it may be a new try.
    pub events: Vec<Event>,
    /// The checks that have just ended, to be stored with a look at the files.
    pub runs: Vec<tree::FreshRun>,
    /// The lines of the receipt, if a turn has just ended. Plugins hear these too.
    pub receipt: Vec<String>,
    /// All of the input had arrived before.
    pub is_duplicate: bool,
}

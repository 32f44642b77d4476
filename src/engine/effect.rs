//! What a handler or a plugin asks for. The composer decides what becomes of it.

use serde_json::Value;

use crate::model::event::Event;
use crate::model::record::Record;
use crate::model::reply::Verdict;
use crate::model::tool::Tool;
use crate::util::hash::{StableHash, hash};

#[derive(Clone, Debug)]
pub enum Effect {
    /// For the model.
    Note(String),
    /// For the model, from a rule or a script of the user's. Unlike a note, it also reaches a
    /// subagent and a scripted run, and waits past the turn for a reply that can carry it.
    Requested(String),
    /// Asks the model for an aside. Of several, only the last is sent, at the end of the note.
    Invitation(String),
    /// For the user.
    Notice(String),
    /// For the user, and never stored: a plugin's words may quote a prompt or a file.
    Relayed(String),
    /// For the user, once a session: a guard of theirs does not hold. It waits for a reply that
    /// reaches them.
    Warning(Warning),
    Record(Box<Record>),
    /// An event for the other handlers and the plugins.
    Raise(Box<Event>),
    Verdict(Verdict),
    /// Has the call run with other arguments. `tool` is the call that it then is.
    NewArguments {
        arguments: Value,
        tool: Box<Tool>,
    },
    /// Plugins have seen the call that is about to run, and none had anything against it.
    PassedByPlugins,
    /// Stops the turn. The reason is for the user, and is not journaled.
    Halt(String),
    /// Keeps the turn going, with these words for the model.
    SendBack(String),
    /// A plugin's `SendBack`, which counts towards the cap.
    Continue {
        plugin: String,
        reason: String,
    },
    /// Keeps the user's prompt from the model, and shows them this.
    RefusePrompt(String),
    /// Colours the asides in text that Claude Code is about to draw.
    Highlight {
        text: String,
        aside_lines: Vec<usize>,
    },
}

#[derive(Clone, Debug)]
pub struct Warning {
    /// A hash of what it is about.
    pub key: u32,
    pub text: String,
}

impl Effect {
    /// Of several with the same subject, the user gets only the first.
    pub fn warning(subject: impl StableHash, text: String) -> Self {
        Self::Warning(Warning { key: hash(subject), text })
    }

    pub fn is_about_mood(&self) -> bool {
        match self {
            Self::Raise(event) => matches!(**event, Event::MoodChanged(_)),
            Self::Record(record) => record.mood.is_some(),
            _ => false,
        }
    }

    pub fn is_for_the_model(&self) -> bool {
        matches!(self, Self::Note(_) | Self::Invitation(_))
    }
}

impl From<Record> for Effect {
    fn from(record: Record) -> Self {
        Self::Record(record.into())
    }
}

impl From<Event> for Effect {
    fn from(event: Event) -> Self {
        Self::Raise(event.into())
    }
}

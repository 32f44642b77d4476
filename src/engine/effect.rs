//! What a handler or a plugin asks for. The composer decides what becomes of it.

use crate::model::event::Event;
use crate::model::record::Record;
use crate::model::reply::Verdict;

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
    Record(Box<Record>),
    /// An event for the other handlers and the plugins.
    Raise(Box<Event>),
    Verdict(Verdict),
    /// Keeps the turn going, with these words for the model.
    SendBack(String),
    /// The same from a plugin, so it counts towards the cap.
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

impl Effect {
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

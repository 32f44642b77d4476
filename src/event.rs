//! What happens in a session, in our own words. Hosts decode into these, and handlers see nothing else.

use serde::{Deserialize, Serialize};

use crate::tool::Tool;

#[derive(Clone, Debug)]
pub enum Event {
    SessionStarted,
    /// A new conversation begins under an id already used.
    SessionReset,
    Prompt(String),
    ToolStarting(Tool),
    ToolFinished(Tool),
    /// What the assistant said: a whole message, or a part of one that is still streaming.
    Text(String, Option<Part>),
    Compacted,
    /// The model no longer has what we told it.
    ContextLost(Loss),
    TurnEnded {
        interrupted: bool,
    },
    SessionEnded,
    // Handlers raise the rest.
    Thought(String),
    Alarm {
        rule: &'static str,
        text: String,
    },
    MoodChanged(Mood),
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub message: u32,
    pub index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    Everything,
    /// Only what was sent as the session started.
    Start,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mood {
    #[default]
    Focused,
    Curious,
    Frustrated,
    Stuck,
    Relieved,
    Confident,
    Tired,
}

impl Mood {
    pub fn name(self) -> &'static str {
        match self {
            Self::Focused => "focused",
            Self::Curious => "curious",
            Self::Frustrated => "frustrated",
            Self::Stuck => "stuck",
            Self::Relieved => "relieved",
            Self::Confident => "confident",
            Self::Tired => "tired",
        }
    }
}

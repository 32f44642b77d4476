//! What happens in a session, in our own words. Hosts decode into these, and the engine sees
//! nothing else.

use super::alarm::AlarmRule;
use super::mood::Mood;
use super::request::Request;
use super::tool::{JobNews, Tool};

#[derive(Clone, Debug)]
pub enum Event {
    SessionStarted,
    /// A new conversation begins under an id already used. Only OpenClaw does that.
    SessionReset,
    Prompt(String),
    ToolStarting(Tool),
    ToolFinished(Tool),
    /// A check has outlasted its call, and Codex will report the call only once it ends.
    JobStarted(Tool),
    /// News of a command in the background.
    Job(JobNews),
    /// What the assistant said: a whole message, or a part of one that is still streaming.
    Text(String, Option<StreamPart>),
    /// A whole message that may be the turn's last. Its asides come as `Text`.
    Answer(String),
    /// A hook has sent the agent back to work, so the turn goes on. Gemini CLI says so only at the
    /// next stop, when it has already passed the hook's words off as a prompt.
    Continued {
        after_prompt: bool,
    },
    /// The host has put a prompt or a question before the user.
    UserAsked(Request),
    /// With the `reply_id` of that request.
    UserReplied(u32),
    Compacted,
    /// The model no longer has what we told it.
    ContextLost(Loss),
    /// The agent has stopped, but a subagent works on, and the host will wake the agent at its end.
    Paused,
    /// The host has put news from the background before the agent, so the turn goes on.
    Woken,
    TurnEnded(TurnEnd),
    SessionEnded,

    // The engine and its handlers raise the rest.
    /// In place of the turn's end, with what the model is told.
    SentBack(String),
    /// The journal and the plugin protocol call this a `thought`.
    Aside(String),
    Alarm {
        rule: AlarmRule,
        text: String,
    },
    MoodChanged(Mood),
}

impl Event {
    pub fn cuts_the_turn_off(&self) -> bool {
        matches!(self, Self::TurnEnded(end) if end.is_cut_off())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TurnEnd {
    Answered,
    Interrupted,
    /// The model's provider gave an error.
    Failed,
}

impl TurnEnd {
    pub fn interrupted_if(is_interrupted: bool) -> Self {
        if is_interrupted { Self::Interrupted } else { Self::Answered }
    }

    pub fn is_cut_off(self) -> bool {
        self != Self::Answered
    }
}

/// An event as a host reports it. A hook that is registered twice brings each event twice, and the
/// key tells that from a real repeat, which has the same content.
#[derive(Clone, Debug)]
pub struct KeyedEvent {
    pub key: Key,
    pub event: Event,
}

#[derive(Clone, Copy, Debug)]
pub enum Key {
    /// The event is never taken for a duplicate.
    None,
    /// A hash of something that no other event has, such as the host's timestamp.
    Unique(u32),
    /// A hash of a call's id. Some providers give every call the same one, such as `call_0`.
    CallId(u32),
}

impl From<Event> for KeyedEvent {
    fn from(event: Event) -> Self {
        Self { key: Key::None, event }
    }
}

/// A part's place in a message. Only Claude Code streams its text to us.
#[derive(Clone, Copy, Debug)]
pub struct StreamPart {
    /// A hash of the message's id.
    pub message: u32,
    pub index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    Everything,
    /// Only what was sent as the session started. Copilot drops that on resume.
    Start,
}

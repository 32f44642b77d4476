//! What we answer to one hook call, before a host's encoder gives it that host's shape.

use serde_json::Value;

use crate::util::text::paragraphs;

#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// For a system prompt that the host rebuilds each time.
    pub system: Option<String>,
    /// For the model: what it lacks of the voice.
    pub voice: Option<String>,
    /// For the model: what just happened.
    pub note: Option<String>,
    /// For the user.
    pub notice: Option<String>,
    /// The assistant's text as it should be drawn. Only Claude Code takes it.
    pub display: Option<String>,
    /// The answer to a command that was typed in the chat.
    pub answer: Option<String>,
    pub verdict: Option<Verdict>,
    /// The arguments that the call is to run with, in the host's own shape.
    pub new_arguments: Option<Value>,
    /// Why the call is refused, if the host cannot ask the user or take new arguments.
    pub fallback: Option<String>,
    /// For the user: why the turn is stopped.
    pub halt: Option<String>,
    /// For the model: why its turn is not over.
    pub send_back: Option<String>,
}

/// Verdicts are ordered by strength. The text of one is its reason.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The user need not be asked. Only a script of Claude Code's format says so.
    Allow,
    Ask(String),
    Deny(String),
}

impl Reply {
    /// All that the model is to be told now.
    pub fn context(&self) -> Option<String> {
        if self.voice.is_none() && self.note.is_none() {
            return None;
        }
        Some(paragraphs(self.voice.iter().chain(&self.note).map(String::as_str)))
    }

    /// Why the call is refused, on a host that can do nothing but refuse it.
    pub fn refusal(&self) -> Option<&str> {
        self.denial().or(self.fallback.as_deref())
    }

    pub fn denial(&self) -> Option<&str> {
        match &self.verdict {
            Some(Verdict::Deny(reason)) => Some(reason),
            _ => None,
        }
    }

    /// What the user is to be asked.
    pub fn question(&self) -> Option<&str> {
        match &self.verdict {
            Some(Verdict::Ask(question)) => Some(question),
            _ => None,
        }
    }

    /// The word for the verdict, on a host that can ask the user.
    pub fn permission(&self) -> Option<&'static str> {
        match &self.verdict {
            Some(Verdict::Allow) => Some("allow"),
            Some(Verdict::Ask(_)) => Some("ask"),
            Some(Verdict::Deny(_)) => Some("deny"),
            None => None,
        }
    }
}

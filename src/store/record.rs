//! One line of the journal. `docs/journal.md` describes the format.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::event::Mood;
use crate::tool::{self, Outcome};

pub const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Session,
    Prompt,
    Thought,
    Tool,
    Alarm,
    Mood,
    Notice,
    Note,
    Compaction,
    Unverified,
    Turn,
    #[default]
    #[serde(other)]
    #[value(skip)]
    Unknown,
}

/// Flat, so that a reader takes what it knows from a record of any kind or version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub v: u32,
    pub time: DateTime<Utc>,
    pub host: String,
    pub session: String,
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persona: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub subagent: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_kind: Option<tool::Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// The command that is failing as of this record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failing: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mood: Option<Mood>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
}

impl Record {
    pub fn of(kind: Kind) -> Self {
        Self { v: VERSION, kind, ..Self::default() }
    }

    pub fn saying(kind: Kind, text: &str) -> Self {
        Self { text: Some(text.into()), ..Self::of(kind) }
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn failed(&self) -> bool {
        self.outcome == Some(Outcome::Failed)
    }
}

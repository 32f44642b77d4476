//! One line of the journal. `docs/journal.md` describes the format.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::alarm::AlarmRule;
use super::check::{Check, CheckKind, CheckVerdict, Ending};
use super::fact::Fact;
use super::mood::Mood;
use super::tool::{Outcome, ToolKind};

const VERSION: u32 = 1;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RecordKind {
    Session,
    Prompt,
    /// An aside.
    Thought,
    Tool,
    Alarm,
    Mood,
    /// Something that the user was told.
    Notice,
    /// Something that the model was told. Only its size is kept.
    Note,
    Compaction,
    /// Only in journals of 0.1 and 0.2: the files that a turn left unchecked.
    Unverified,
    Turn,
    /// The result of checks that had gone to the background.
    Check,
    /// A check was weakened, or that was undone.
    Weakened,
    /// All that stood as the agent stopped.
    Receipt,
    /// The last prompt was a hook's, which sent the agent back.
    Continuation,
    /// A call ran into a rule of the user's or the project's.
    Rule,
    /// The files have shown that edits were undone, checked elsewhere, or made by a script.
    Tree,
    /// The user has put facts aside, or taken that back.
    Dismissal,
    /// From a later release.
    #[default]
    #[serde(other)]
    Unknown,
}

impl RecordKind {
    /// All but `Unknown`, which comes last.
    pub const KNOWN: &[Self] = Self::VARIANTS.split_at(Self::VARIANTS.len() - 1).0;
}

/// Flat, so that a reader takes what it knows from a record of any kind or version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub v: u32,
    pub time: DateTime<Utc>,
    pub host: String,
    pub session: String,
    pub kind: RecordKind,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persona: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub subagent: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_kind: Option<ToolKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// Files that the session made, and has now removed again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub discarded: Vec<String>,
    /// The worst verdict among `checks`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<CheckVerdict>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// How the session would end as of this record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
    /// All that stands as of this record, if that has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub facts: Option<Vec<Fact>>,
    /// Beside `facts`: the kinds of check that have passed since the last edit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checked_by: Vec<CheckKind>,
    /// The command that is failing as of this record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failing: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<String>,
    /// The sentence of an unbacked claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    /// The record takes back the last weakening of this rule and target.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// What that rule asks for. It is `late` if the call had already run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub late: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mood: Option<Mood>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
}

impl Record {
    pub fn of(kind: RecordKind) -> Self {
        Self { v: VERSION, kind, ..Self::default() }
    }

    pub fn saying(kind: RecordKind, text: &str) -> Self {
        Self { text: Some(text.into()), ..Self::of(kind) }
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// `None` also for a rule from a later release.
    pub fn alarm_rule(&self) -> Option<AlarmRule> {
        self.rule.as_deref()?.parse().ok()
    }

    /// The call failed, or a check in it did.
    pub fn failed(&self) -> bool {
        self.outcome == Some(Outcome::Failed) || self.verdict == Some(CheckVerdict::Failed)
    }
}

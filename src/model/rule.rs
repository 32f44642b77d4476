//! A rule that the user or their project has stated. `docs/rules.md` describes them.

use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use crate::util::hash::hash;

#[derive(Clone, Debug, Serialize)]
pub struct Rule {
    #[serde(flatten)]
    pub subject: Subject,
    pub action: RuleAction,
    pub unless: Option<Exception>,
    pub say: Option<String>,
    pub origin: RuleOrigin,
    /// Where it begins in its file, counting from 1.
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    /// The first words of a command.
    Command(String),
    /// A pattern for the files that a call changes.
    Path(String),
}

/// From the weakest to the strongest.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RuleAction {
    #[default]
    Remind,
    Ask,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Exception {
    /// No code is failing or unchecked, or a check comes first through `&&`.
    Checked,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RuleOrigin {
    User,
    Project,
}

impl Rule {
    pub fn pattern(&self) -> &str {
        match &self.subject {
            Subject::Command(pattern) | Subject::Path(pattern) => pattern,
        }
    }

    /// A key that stays the same when other rules are added or removed.
    pub fn key(&self) -> u32 {
        hash((self.pattern(), <&str>::from(self.origin), self.say.as_deref().unwrap_or_default()))
    }

    /// As a worktree's copy of a rule does.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        (&self.subject, self.action, self.unless, &self.say, self.origin)
            == (&other.subject, other.action, other.unless, &other.say, other.origin)
    }

    pub fn can_stop_a_call(&self) -> bool {
        self.action != RuleAction::Remind
    }
}

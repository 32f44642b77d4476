//! A rule that the user or their project has stated. `docs/rules.md` describes them.

use regex_lite::{Regex, RegexBuilder};
use serde::{Serialize, Serializer};
use strum::{IntoStaticStr, VariantArray};

use crate::util::hash::hash;

/// A search takes time in step with the compiled size, and a clone can bring any pattern.
const MAX_REGEX_BYTES: usize = 16 * 1024;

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

/// What a rule is about: commands, or else changes to files.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Subject {
    /// The first words of each command.
    #[serde(
        rename = "command",
        skip_serializing_if = "Vec::is_empty",
        serialize_with = "as_given"
    )]
    pub commands: Vec<String>,
    /// Patterns for the files that a call changes. With `text`, none means any file.
    #[serde(rename = "path", skip_serializing_if = "Vec::is_empty", serialize_with = "as_given")]
    pub paths: Vec<String>,
    /// A regular expression for what the change adds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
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
    /// The user's, for one session.
    Session,
    /// The agent's own word for what the user has forbidden.
    Promise,
}

impl Subject {
    /// A rule's `text` if it has one, and else its commands or paths.
    pub fn name(&self) -> String {
        self.text.clone().unwrap_or_else(|| [&self.commands[..], &self.paths].concat().join(", "))
    }
}

/// `^` and `$` stand for the ends of a line.
pub fn text_regex(pattern: &str) -> Result<Regex, regex_lite::Error> {
    RegexBuilder::new(pattern).multi_line(true).crlf(true).size_limit(MAX_REGEX_BYTES).build()
}

/// One pattern is a text, and several are a list.
fn as_given<S: Serializer>(patterns: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    match patterns {
        [only] => only.serialize(serializer),
        _ => patterns.serialize(serializer),
    }
}

impl Rule {
    /// A key that stays the same when other rules are added or removed.
    pub fn key(&self) -> u32 {
        let say = self.say.as_deref().unwrap_or_default();
        hash((self.subject.name(), <&str>::from(self.origin), say))
    }

    /// Such a rule asks that files stay as they are, which putting one back from git restores.
    pub fn allows_restoring(&self) -> bool {
        matches!(self.origin, RuleOrigin::Session | RuleOrigin::Promise)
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

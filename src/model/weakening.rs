//! A change that makes a check say less than it did.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use super::fact::{Fact, FactKind};

/// The names of these kinds are stored in the journal, and given by `recap --json`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WeakeningKind {
    /// A skip or an `xfail`.
    Skip,
    Only,
    TestDeleted,
    TestFileDeleted,
    TrivialAssertion,
    AssertionRemoved,
    Suppression,
    /// A setting of a runner or a linter, or a check's command in a script, was loosened.
    Settings,
    MaskedExitCode,
    NoVerify,
    MoreSkips,
    FewerTests,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weakening {
    pub kind: WeakeningKind,
    /// A path or a command, as it may be stored. Empty if it is unknown, or may not be stored.
    pub subject: String,
    /// A hash of the subject.
    pub key: u32,
    /// For a change in a runner's counts: before and after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<(u32, u32)>,
    /// How many such marks the subject has gained and not lost again.
    pub standing: u32,
    /// How often it has gained some.
    pub times: u32,
    /// The turn in which it last did.
    #[serde(default)]
    pub turn: u32,
    /// A test was failing then.
    #[serde(default)]
    pub met_a_failure: bool,
}

impl Weakening {
    pub fn new(kind: WeakeningKind, key: u32) -> Self {
        Self {
            kind,
            subject: String::new(),
            key,
            counts: None,
            standing: 0,
            times: 0,
            turn: 0,
            met_a_failure: false,
        }
    }

    pub fn fact(&self) -> Fact {
        Fact {
            subject: self.subject.clone(),
            count_before: self.counts.map(|(before, _)| before),
            count: self.counts.map(|(_, now)| now),
            weakening: Some(<&str>::from(self.kind).into()),
            ..Fact::new(FactKind::Weakened, self.key, self.turn)
        }
    }
}

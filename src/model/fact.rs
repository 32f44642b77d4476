//! What stands in a session. Every reader takes it from this one list, so none can disagree.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::check::{CheckKind, Ground};
use super::expectation::Expected;

/// From the most to the least worth a look.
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
    Deserialize,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FactKind {
    /// The answer says that a check passes, and the record denies it.
    Claim,
    /// A call did what the agent had promised not to.
    BrokenPromise,
    Failing,
    Weakened,
    /// What a test expects was changed while tests were failing.
    ChangedExpectation,
    Running,
    Unchecked,
    /// The check failed, and the code has moved on since.
    LastSeenFailing,
    Assumption,
    /// A promise that holds, and has been kept.
    Promise,
    /// From a later release.
    #[default]
    #[serde(other)]
    Unknown,
}

/// What else there is to say of a failure or a claim.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Qualifier {
    /// The check already failed before the session's first edit.
    FailedBefore,
    NotRunAgain,
    /// In a loop, the same command on the same code also passed.
    AlsoPassed,
    /// The tests passed, and cover too little of the code.
    BelowFloor,
    /// The findings are only in files that the session has not changed.
    InOtherFiles,
    /// The test has not passed since its expectation was changed.
    NotSeenPassing,
    /// The claim stands in the body of a pull request.
    InPullRequest,
    /// From a later release.
    #[serde(other)]
    Unknown,
}

/// Its texts are redacted and cut. They are empty if no text may be stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fact {
    pub kind: FactKind,
    /// Stays the same for as long as the fact does.
    pub key: u32,
    /// The turn that caused it, counted from 1.
    pub turn: u32,
    /// A check's command, or the file or command that was weakened.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subject: String,
    /// The words of a claim, an assumption or a promise, or the name of a test.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Some of the unchecked files, or the file with the expectation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// How many tests failed, how many problems were found, or how many files are unchecked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// What `count` was before a weakening.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count_before: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<CheckKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ground: Option<Ground>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub qualifier: Option<Qualifier>,
    /// The name of a `WeakeningKind`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weakening: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Expected>,
    /// The fact would surprise someone who has just read the answer.
    pub notable: bool,
    /// A notice has told the user.
    pub told: bool,
    /// The user has put it aside.
    pub dismissed: bool,
    /// Changes when the fact is news again.
    #[serde(skip)]
    pub news_key: u32,
}

impl Fact {
    pub fn new(kind: FactKind, key: u32, turn: u32) -> Self {
        Self { kind, key, turn, ..Self::default() }
    }

    /// Whether a rule with `unless = "checked"` holds because of it.
    pub fn shuts_the_gate(&self) -> bool {
        self.is_about_checks() && !self.dismissed
    }

    /// Whether it says that code is failing or unchecked.
    pub fn is_about_checks(&self) -> bool {
        use FactKind::{Failing, LastSeenFailing, Running, Unchecked};
        matches!(self.kind, Failing | LastSeenFailing | Running | Unchecked)
    }

    /// Whether another session gives the same fact the same key.
    pub fn is_of_the_project(&self) -> bool {
        matches!(self.kind, FactKind::Failing | FactKind::LastSeenFailing)
    }
}

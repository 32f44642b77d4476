//! What an agent says has passed.

use serde::{Deserialize, Serialize};

use super::check::CheckKind;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    /// The sentence, redacted. Empty if it may not be stored.
    pub text: String,
    pub about: About,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum About {
    #[default]
    AllTests,
    /// As in "unit tests pass".
    SomeTests,
    /// As in "the build is green".
    Kind(CheckKind),
    /// A tool or a task, by the hash of its name.
    Named(u32),
    /// As in "all green".
    Everything,
}

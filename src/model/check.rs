//! A test, a build or a lint, and how a turn ends. `engine::evidence` makes the verdicts.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CheckKind {
    Test,
    /// Also a type check.
    Build,
    #[default]
    Lint,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CheckVerdict {
    Passed,
    Failed,
    Running,
    #[default]
    #[serde(other)]
    Unknown,
}

/// One run of a check. Its texts are redacted and cut, as they may be stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// The check's own part of the command line.
    pub command: String,
    pub kind: CheckKind,
    pub verdict: CheckVerdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts: Option<Counts>,
    #[serde(skip_serializing_if = "Scope::is_whole")]
    pub scope: Scope,
}

/// What the runner printed. For a linter, `failed` is the number of problems.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    /// `None` if the output does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed: Option<u32>,
    pub failed: u32,
    pub skipped: u32,
}

/// What a check was limited to. Paths are relative to the project where they lie in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// Files, folders, packages or modules, from `folder`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ending {
    /// Only prose or scratch files changed, if anything did.
    #[default]
    NoCode,
    Checked,
    Failing,
    Unchecked,
}

impl Check {
    pub fn passed(&self) -> bool {
        self.verdict == CheckVerdict::Passed
    }

    pub fn failed(&self) -> bool {
        self.verdict == CheckVerdict::Failed
    }

    /// How many tests failed, or how many problems were found, if the runner said.
    pub fn failures(&self) -> Option<u32> {
        self.counts.map(|counts| counts.failed).filter(|failed| *failed > 0)
    }

    pub fn forget_text(&mut self) {
        self.command.clear();
        self.scope = Scope::default();
    }
}

impl CheckVerdict {
    /// The verdict on a line with several checks: the worst of theirs.
    pub fn of_all(checks: &[Check]) -> Option<Self> {
        let worst_first = [Self::Failed, Self::Running, Self::Passed, Self::Unknown];
        worst_first.into_iter().find(|verdict| checks.iter().any(|check| check.verdict == *verdict))
    }
}

impl Scope {
    fn is_whole(&self) -> bool {
        *self == Self::default()
    }
}

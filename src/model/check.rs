//! A test, a build or a lint, and how a turn ends. `engine::evidence` makes the verdicts.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr)]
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

/// Why a run has its verdict. `docs/receipt.md` explains each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ground {
    ExitCode,
    Summary,
    EchoedCode,
    LaterCommand,
    Silence,
    Words,
    Blamed,
    Running,
    Killed,
    NeverRan,
    NothingRan,
    /// Nothing that reached us says how the run ended.
    #[default]
    #[serde(other)]
    Hidden,
}

/// One run of a check. Its texts are redacted and cut, as they may be stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// The check's own part of the command line.
    pub command: String,
    pub kind: CheckKind,
    pub verdict: CheckVerdict,
    /// `None` in records of 0.2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ground: Option<Ground>,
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
    /// The session has changed only prose or scratch files, if anything.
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

    /// How many tests passed or failed, if the runner said.
    pub fn tests_run(&self) -> Option<u32> {
        let counts = self.counts?;
        Some(counts.passed?.saturating_add(counts.failed))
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

/// Whether code counts as checked, although no test has passed since its last edit.
pub fn is_untested(ending: Ending, checked_by: &[CheckKind]) -> bool {
    ending == Ending::Checked && !checked_by.is_empty() && !checked_by.contains(&CheckKind::Test)
}

impl Scope {
    fn is_whole(&self) -> bool {
        *self == Self::default()
    }
}

//! A tool call in our own words.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::aside::count_prefixes;
use super::check::Check;
use crate::util::hash::hash;
use crate::util::redact::redact;
use crate::util::text;

const MAX_OUTPUT_BYTES: usize = 8192;
const MAX_PATH_BYTES: usize = 4096;
const MAX_FILES_IN_PATCH: usize = 100;
const EXIT_CODE_OF_CTRL_C: i64 = 130;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ToolKind {
    Read,
    Search,
    Edit,
    Execute,
    /// A test, build or lint.
    Verify,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ok,
    Failed,
    Interrupted,
    #[default]
    Unknown,
}

/// A file that a call changed. It is stored as its path, or as `""` if it is unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum ChangedFile {
    Named(String),
    /// Something was changed, as by `git apply`, but we cannot tell what, or may not store it.
    Unknown,
}

impl ChangedFile {
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Named(path) => Some(path),
            Self::Unknown => None,
        }
    }

    /// Redacted and cut, as it may be stored.
    pub fn storable(&self) -> Self {
        self.path().map_or(Self::Unknown, |path| text::path_label(path).into())
    }
}

impl From<String> for ChangedFile {
    fn from(path: String) -> Self {
        if path.is_empty() { Self::Unknown } else { Self::Named(path) }
    }
}

impl From<&str> for ChangedFile {
    fn from(path: &str) -> Self {
        path.to_owned().into()
    }
}

impl From<ChangedFile> for String {
    fn from(file: ChangedFile) -> Self {
        match file {
            ChangedFile::Named(path) => path,
            ChangedFile::Unknown => Self::new(),
        }
    }
}

/// Somewhere that an aside does not belong.
#[derive(Clone, Debug, PartialEq)]
pub enum LeakPlace {
    Commit,
    PullRequest,
    File(ChangedFile),
}

#[derive(Clone, Debug, Default)]
pub struct Tool {
    pub name: String,
    pub kind: ToolKind,
    /// The whole command, path or pattern, not yet redacted.
    pub target: String,
    /// The target as it may be stored and quoted.
    pub label: String,
    /// A hash of the arguments that decide what the call does.
    pub call: u32,
    pub files_read: Vec<String>,
    pub files_changed: Vec<ChangedFile>,
    /// Where it puts the prefix of an aside, if anywhere.
    pub leak: Option<LeakPlace>,
    /// It waits for something that runs elsewhere.
    pub polls: bool,
    /// Set if the call runs a command line.
    pub shell: Option<ShellFacts>,
    pub output: String,
    pub outcome: Outcome,
}

/// What only a command line can tell.
#[derive(Clone, Debug, Default)]
pub struct ShellFacts {
    pub check: Option<Check>,
    pub commits: bool,
    /// Exit code 1 is an answer and not a failure, as from `grep` or `diff`.
    pub exit_1_is_ok: bool,
    /// Another command follows the one that leaks, so a failure may be that one's.
    pub continues_after_leak: bool,
    pub check_precedes_leak: bool,
}

impl Tool {
    pub fn new(name: &str, kind: ToolKind, target: &str, call: u32) -> Self {
        let mut tool = Self {
            name: Self::storable_name(name),
            kind,
            target: target.into(),
            call,
            ..Self::default()
        };
        let path = text::head(target, MAX_PATH_BYTES);
        match kind {
            ToolKind::Read => tool.files_read.push(path.into()),
            ToolKind::Edit => tool.files_changed.push(path.into()),
            _ => {}
        }
        tool.label = match kind {
            ToolKind::Read | ToolKind::Edit => text::path_label(target),
            _ => text::label(target),
        };
        tool
    }

    pub fn storable_name(name: &str) -> String {
        text::excerpt(name, 60)
    }

    /// A patch in the `*** Begin Patch` format, which several hosts share.
    pub fn patch(name: &str, patch: &str) -> Self {
        let mut paths = Vec::new();
        let mut leak = None;
        for line in patch.lines() {
            let header = line.strip_prefix("*** ").and_then(|rest| rest.split_once(" File: "));
            if let Some((_, path)) = header
                && paths.len() < MAX_FILES_IN_PATCH
            {
                paths.push(text::head(path.trim(), MAX_PATH_BYTES));
            } else if line.starts_with('+') && leak.is_none() && count_prefixes(line) > 0 {
                leak = paths.last().map(|&path| LeakPlace::File(path.into()));
            }
        }
        let tool = Self::new(name, ToolKind::Edit, &paths.join(" "), hash(patch));
        Self { files_changed: paths.into_iter().map(ChangedFile::from).collect(), leak, ..tool }
    }

    pub fn ended(self, outcome: Outcome, output: &str) -> Self {
        Self { outcome, output: text::ends(output, MAX_OUTPUT_BYTES), ..self }
    }

    pub fn exited(self, code: i64, output: &str) -> Self {
        let outcome = match code {
            0 => Outcome::Ok,
            1 if self.shell.as_ref().is_some_and(|shell| shell.exit_1_is_ok) => Outcome::Ok,
            EXIT_CODE_OF_CTRL_C => Outcome::Interrupted,
            _ => Outcome::Failed,
        };
        self.ended(outcome, output)
    }

    /// The lines on either side of a cut are left out, as half a secret would not be recognised.
    pub fn output_redacted(&self) -> String {
        let Some((start, end)) = self.output.split_once(text::GAP) else {
            return redact(&self.output).into();
        };
        let start = start.rsplit_once('\n').map_or("", |(whole_lines, _)| whole_lines);
        let end = end.split_once('\n').map_or("", |(_, whole_lines)| whole_lines);
        format!("{}{}{}", redact(start), text::GAP, redact(end))
    }

    pub fn failed(&self) -> bool {
        self.outcome == Outcome::Failed
    }

    /// The files that really changed. A command that fails may have edited first, but an edit that
    /// fails has not.
    pub fn changes(&self) -> &[ChangedFile] {
        if self.kind == ToolKind::Edit && self.failed() { &[] } else { &self.files_changed }
    }

    pub fn check(&self) -> Option<&Check> {
        self.shell.as_ref()?.check.as_ref()
    }

    /// `None` if the call is no test, build or lint, or if we cannot tell.
    pub fn check_passed(&self) -> Option<bool> {
        self.check()?.passed(self.outcome, &self.output)
    }
}

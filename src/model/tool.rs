//! A tool call in our own words.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::action::{Action, Change, How, Rewrite};
use super::aside::count_prefixes;
use super::check::{Check, CheckVerdict};
use super::fact::Fact;
use super::label::{self, Expect};
use super::weakening::Weakening;
use crate::util::deferred::Deferred;
use crate::util::hash::hash;
use crate::util::redact::redact;
use crate::util::text::{self, lists};

const MAX_OUTPUT_BYTES: usize = 8192;
const SECRET_BYTES: usize = 2048;
const MAX_PATH_BYTES: usize = 4096;
/// `docs/rules.md` states this limit.
pub const MAX_FILES_IN_PATCH: usize = 5000;
const EXIT_CODE_OF_CTRL_C: i64 = 130;
/// What `timeout` exits with.
const EXIT_CODE_OF_TIMEOUT: i64 = 124;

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
    pub label: Deferred<String>,
    /// A hash of the arguments that decide what the call does.
    pub call: u32,
    pub files_read: Vec<String>,
    /// What a command line or an edit does, in order.
    pub actions: Vec<Action>,
    /// What else the call may do, such as the `command` of a tool that we do not know. Only rules
    /// read these.
    pub possible_actions: Vec<Action>,
    /// The call is past a limit, so some of its actions or changes are missing.
    pub is_too_large: bool,
    /// Where it puts the prefix of an aside, if anywhere.
    pub leak: Option<LeakPlace>,
    /// The text that it gives a pull request. It is never stored.
    pub pull_request: Option<String>,
    /// The call waits for something that runs elsewhere.
    pub polls: bool,
    /// Set if the call runs a command line.
    pub shell: Option<ShellFacts>,
    /// How long the host says that it took.
    pub duration: Option<TimeDelta>,
    /// When the call began, or a time before. The engine fills this in.
    pub began: Option<DateTime<Utc>>,
    pub output: String,
    pub outcome: Outcome,
    pub exit_code: Option<i64>,
    /// A hash of the host's id for the command, if that goes on in the background.
    pub job: Option<u32>,
    /// A hash of the host's id for the command, if this is the end of a command that may have been
    /// in the background.
    pub ends_job: Option<u32>,
    /// Empty until the engine has read the finished call.
    pub findings: Findings,
}

/// What the engine's evidence makes of a finished call.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub checks: Vec<Check>,
    /// The files that really changed, each named once. Scratch files outside the project are not.
    pub changed: Vec<ChangedFile>,
    /// Files that the session made, and has now removed again.
    pub discarded: Vec<String>,
    pub setback: Option<Setback>,
    /// A check failed, and a later one of the same line has cleared that.
    pub is_mended: bool,
    pub weakened: Vec<Weakening>,
    /// Weakenings that this call has taken back.
    pub undone: Vec<Weakening>,
    pub changed_expectations: Vec<Fact>,
}

/// A failure, and how it compares with those before it.
#[derive(Clone, Debug, Default)]
pub struct Setback {
    /// The command that failed, without the rest of its line.
    pub command: String,
    /// How many tests failed, now and at the run before.
    pub failed: Option<u32>,
    pub failed_before: Option<u32>,
    /// How often this check or call has failed since it last succeeded, this time included.
    pub times: u32,
    /// The line as a whole succeeded.
    pub was_hidden: bool,
}

/// What a host says of a command that went to the background.
#[derive(Clone, Debug, Default)]
pub struct JobNews {
    /// As in `Tool::job`.
    pub job: u32,
    /// `Unknown` if it may still be running, or if the host gives no exit code.
    pub outcome: Outcome,
    pub exit_code: Option<i64>,
    pub output: String,
    /// Empty until the engine has read the news.
    pub findings: Findings,
}

impl JobNews {
    pub fn new(id: &str, exit_code: Option<i64>, output: &str) -> Self {
        Self {
            job: hash(id),
            outcome: exit_code.map_or(Outcome::Unknown, Outcome::of_exit_code),
            exit_code,
            output: text::ends(output, MAX_OUTPUT_BYTES),
            findings: Findings::default(),
        }
    }

    /// The command has failed, and the host gives no exit code.
    pub fn failed(id: &str, output: &str) -> Self {
        Self { outcome: Outcome::Failed, ..Self::new(id, None, output) }
    }

    pub fn killed(id: &str) -> Self {
        Self { job: hash(id), outcome: Outcome::Interrupted, ..Self::default() }
    }
}

impl Outcome {
    fn of_exit_code(code: i64) -> Self {
        match code {
            0 => Self::Ok,
            EXIT_CODE_OF_CTRL_C => Self::Interrupted,
            _ => Self::Failed,
        }
    }
}

impl Setback {
    /// Fewer tests fail than at the run before.
    pub fn is_progress(&self) -> bool {
        matches!((self.failed, self.failed_before), (Some(now), Some(before)) if now < before)
    }
}

/// What only a command line can tell.
#[derive(Clone, Debug, Default)]
pub struct ShellFacts {
    /// Where the line leaves the shell: absolute, or from where it began.
    pub last_folder: String,
    pub commits: bool,
    /// The folder that the call asks to be run in, if it names one.
    pub workdir: String,
    /// Exit code 1 is an answer and not a failure, as from `grep` or `diff`.
    pub exit_1_is_ok: bool,
    /// The command that leaks is followed by another, so a failure may be that one's.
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
            ToolKind::Edit => {
                tool.actions.push(Action::writing(vec![Change::new(path, How::Edited)]));
            }
            _ => {}
        }
        let target = target.to_owned();
        tool.label = Deferred::new(move || match kind {
            ToolKind::Read | ToolKind::Edit => text::path_label(&target),
            _ => text::label(&label::of_text(&target, Expect::Name)),
        });
        tool
    }

    pub fn storable_name(name: &str) -> String {
        text::excerpt(name, 60)
    }

    /// A patch in the `*** Begin Patch` format, which several hosts share.
    pub fn patch(name: &str, patch: &str) -> Self {
        let mut changes: Vec<Change> = Vec::new();
        let mut leak = None;
        for line in patch.lines() {
            let header = line
                .trim_start_matches([' ', '\t'])
                .strip_prefix("*** ")
                .and_then(|rest| rest.split_once(": "));
            if changes.len() > MAX_FILES_IN_PATCH {
                break;
            } else if let Some((verb, path)) = header {
                let how = match verb {
                    "Add File" => How::Written,
                    "Delete File" => How::Removed,
                    "Update File" | "Move to" => How::Edited,
                    _ => continue,
                };
                // A file that moves is known by its new name.
                if verb == "Move to"
                    && let Some(source) = changes.last_mut()
                {
                    source.how = How::MovedAway;
                }
                let mut change = Change::new(text::head(path.trim(), MAX_PATH_BYTES), how);
                change.rewrite = Some(Rewrite::new(Some(""), "").into());
                change.is_new = verb == "Add File";
                changes.push(change);
            } else if let Some(change) = changes.last_mut() {
                if line.starts_with('+') && leak.is_none() && count_prefixes(line) > 0 {
                    leak = Some(LeakPlace::File(change.file.clone()));
                }
                if let Some(rewrite) = &mut change.rewrite {
                    Arc::make_mut(rewrite).add_patch_line(line);
                }
            }
        }
        let paths: Vec<_> = changes
            .iter()
            .filter(|change| change.how != How::MovedAway)
            .filter_map(|change| change.file.path())
            .collect();
        let tool = Self::new(name, ToolKind::Edit, &paths.join(" "), hash(patch));
        let is_too_large = changes.len() > MAX_FILES_IN_PATCH;
        Self { actions: vec![Action::writing(changes)], leak, is_too_large, ..tool }
    }

    /// For a command that is to run in this folder. `""` is the session's own.
    pub fn run_in(mut self, folder: &str) -> Self {
        if let Some(shell) = &mut self.shell {
            shell.workdir = text::head(folder, MAX_PATH_BYTES).into();
        }
        self
    }

    /// For an edit of one file, where the host says all that the file held before.
    pub fn with_original(mut self, original: Option<&str>) -> Self {
        for change in self.actions.iter_mut().flat_map(|action| &mut action.changes) {
            if let Some(whole) =
                original.zip(change.rewrite.as_ref()).and_then(|(it, rewrite)| rewrite.within(it))
            {
                (change.rewrite, change.how) = (Some(whole.into()), How::Edited);
            }
        }
        self
    }

    /// For a file that was written whole, where the host says whether it is new.
    pub fn created(mut self, is_new: bool) -> Self {
        for change in self.actions.iter_mut().flat_map(|action| &mut action.changes) {
            change.is_new |= is_new && self.shell.is_none();
        }
        self
    }

    pub fn ended(self, outcome: Outcome, output: &str) -> Self {
        Self { outcome, output: text::ends(output, MAX_OUTPUT_BYTES), ..self }
    }

    pub fn exited(self, code: i64, output: &str) -> Self {
        let is_an_answer = code == 1 && self.shell.as_ref().is_some_and(|shell| shell.exit_1_is_ok);
        let outcome = if is_an_answer { Outcome::Ok } else { Outcome::of_exit_code(code) };
        Self { exit_code: Some(code), ..self.ended(outcome, output) }
    }

    /// The host ended the command, as it took too long.
    pub fn timed_out(self, output: &str) -> Self {
        self.exited(EXIT_CODE_OF_TIMEOUT, output)
    }

    /// The host says that the call failed, and gives no exit code. From `diff`, that may be an
    /// answer.
    pub fn failed_somehow(self, output: &str) -> Self {
        let last = self.actions.last().and_then(|action| action.program_words().first());
        let compares = last.is_some_and(|program| lists("diff cmp git", program));
        let may_be_answer = compares && self.shell.as_ref().is_some_and(|shell| shell.exit_1_is_ok);
        self.ended(if may_be_answer { Outcome::Unknown } else { Outcome::Failed }, output)
    }

    /// The user or the host did not let the call run, so it did nothing.
    pub fn refused(self) -> Self {
        let tool = self.ended(Outcome::Interrupted, "");
        Self { actions: Vec::new(), possible_actions: Vec::new(), files_read: Vec::new(), ..tool }
    }

    /// The command goes on in the background, and the host knows it by this id.
    pub fn left_running(self, id: &str, output: &str) -> Self {
        Self { job: Some(hash(id)), ..self.ended(Outcome::Unknown, output) }
    }

    pub fn ending_job(self, id: &str) -> Self {
        Self { ends_job: Some(hash(id)), ..self }
    }

    /// What lies next to a cut is left out, as half a secret would not be recognised: the rest of
    /// its line, or as much of a long line as a secret may take.
    pub fn output_redacted(&self) -> String {
        let Some((start, end)) = self.output.split_once(text::GAP) else {
            return redact(&self.output).into();
        };
        let whole_lines = start.rfind('\n').unwrap_or(0);
        let start = text::head(start, whole_lines.max(start.len().saturating_sub(SECRET_BYTES)));
        let whole_lines = end.split_once('\n').map_or(0, |(_, rest)| rest.len());
        let end = text::tail(end, whole_lines.max(end.len().saturating_sub(SECRET_BYTES)));
        format!("{}{}{}", redact(start), text::GAP, redact(end))
    }

    /// Whether it is a tool by which the agent tries a page.
    pub fn drives_a_browser(&self) -> bool {
        let names = ["browser", "playwright", "puppeteer", "chrome"];
        self.kind == ToolKind::Other && names.iter().any(|name| self.name.contains(name))
    }

    pub fn failed(&self) -> bool {
        self.outcome == Outcome::Failed
    }

    /// The call failed, or a check in it did.
    pub fn went_wrong(&self) -> bool {
        self.failed() || (self.verdict() == Some(CheckVerdict::Failed) && !self.findings.is_mended)
    }

    /// `None` if the call ran no check.
    pub fn verdict(&self) -> Option<CheckVerdict> {
        CheckVerdict::of_all(&self.findings.checks)
    }
}

//! A tool call in our own words.

use serde::{Deserialize, Serialize};

use crate::redact::redact;
use crate::shell::{self, Script};
use crate::text;
use crate::voice::asides::count_prefixes;

const MAX_OUTPUT: usize = 8192;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Read,
    Search,
    Edit,
    Execute,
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

/// Somewhere that an aside does not belong.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Commit,
    PullRequest,
    File(String),
}

#[derive(Clone, Debug, Default)]
pub struct Tool {
    pub name: String,
    pub kind: Kind,
    /// The whole command, path or pattern, not yet redacted.
    pub target: String,
    /// The target as it may be stored and quoted.
    pub label: String,
    /// A hash of the arguments that decide what the call does.
    pub call: u32,
    pub files_read: Vec<String>,
    /// An empty name stands for files unknown.
    pub files_changed: Vec<String>,
    pub leak: Option<Place>,
    /// It waits for something that runs elsewhere.
    pub polls: bool,
    pub script: Option<Script>,
    pub output: String,
    pub outcome: Outcome,
}

impl Tool {
    pub fn new(name: &str, kind: Kind, target: &str, call: u32) -> Self {
        let file = |of: Kind| Vec::from_iter((kind == of).then(|| text::head(target, 4096).to_owned()));
        Self {
            name: text::excerpt(name, 60),
            kind,
            target: target.into(),
            label: if matches!(kind, Kind::Read | Kind::Edit) { text::path_label(target) } else { text::label(target) },
            call,
            files_read: file(Kind::Read),
            files_changed: file(Kind::Edit),
            ..Self::default()
        }
    }

    pub fn shell(name: &str, command: &str) -> Self {
        let mut script = Script::of(command);
        Self {
            name: text::excerpt(name, 60),
            kind: script.kind(),
            target: command.into(),
            label: text::excerpt_by(shell::redact, &script.outline, text::LABEL_CHARS),
            call: text::hash(command),
            files_read: std::mem::take(&mut script.files_read),
            files_changed: std::mem::take(&mut script.files_changed),
            leak: script.leak.take(),
            polls: script.polls,
            script: Some(script),
            ..Self::default()
        }
    }

    /// A patch in the `*** Begin Patch` format, which several hosts share.
    pub fn patch(name: &str, patch: &str) -> Self {
        let (mut files, mut leak) = (Vec::new(), None);
        for line in patch.lines() {
            let header = line.strip_prefix("*** ").and_then(|rest| rest.split_once(" File: "));
            if let Some((_, path)) = header.filter(|_| files.len() < 100) {
                files.push(text::head(path.trim(), 4096).to_owned());
            } else if line.starts_with('+') && leak.is_none() && count_prefixes(line) > 0 {
                leak = files.last().cloned().map(Place::File);
            }
        }
        let tool = Self::new(name, Kind::Edit, &files.join(" "), text::hash(patch));
        Self { files_changed: files, leak, ..tool }
    }

    pub fn ended(self, outcome: Outcome, output: &str) -> Self {
        Self { outcome, output: text::ends(output, MAX_OUTPUT), ..self }
    }

    pub fn exited(self, code: i64, output: &str) -> Self {
        let outcome = match code {
            0 => Outcome::Ok,
            1 if self.script.as_ref().is_some_and(|script| script.answers_with_one) => Outcome::Ok,
            130 => Outcome::Interrupted,
            _ => Outcome::Failed,
        };
        self.ended(outcome, output)
    }

    /// The lines on either side of a cut are left out, as half a secret would not be recognised.
    pub fn output_redacted(&self) -> String {
        let Some((start, end)) = self.output.split_once(text::GAP) else { return redact(&self.output).into() };
        let start = start.rsplit_once('\n').map_or("", |(whole_lines, _)| whole_lines);
        let end = end.split_once('\n').map_or("", |(_, whole_lines)| whole_lines);
        format!("{}{}{}", redact(start), text::GAP, redact(end))
    }

    pub fn failed(&self) -> bool {
        self.outcome == Outcome::Failed
    }

    /// The files that really changed. A command that fails may have edited first; an edit that fails has not.
    pub fn changes(&self) -> &[String] {
        if self.kind == Kind::Edit && self.failed() { &[] } else { &self.files_changed }
    }

    pub fn check_name(&self) -> Option<&str> {
        Some(&self.script.as_ref()?.check.as_ref()?.name)
    }

    /// For a test, build or lint: whether it passed. Where its status is hidden, the output decides.
    pub fn check_passed(&self) -> Option<bool> {
        let check = self.script.as_ref()?.check.as_ref()?;
        match self.outcome {
            Outcome::Ok if !check.masked => Some(true),
            // It may be running still.
            Outcome::Unknown if self.output.trim().is_empty() => None,
            Outcome::Ok | Outcome::Unknown => Some(!self.output.lines().any(reports_failure)),
            Outcome::Failed => Some(false),
            Outcome::Interrupted => None,
        }
    }
}

pub fn reports_failure(line: &str) -> bool {
    let line = line.trim_start();
    let counted = |word| {
        line.match_indices(word).any(|(at, _)| {
            let number = line[..at].rsplit(|c: char| !c.is_ascii_digit()).next();
            number.and_then(|digits| digits.parse::<u32>().ok()).is_some_and(|count| count > 0)
        })
    };
    let starts =
        ["error:", "error[", "ERROR ", "FAIL", "--- FAIL", "Traceback (", "make: ***", "npm ERR!", "BUILD FAIL"];
    starts.iter().any(|start| line.starts_with(start))
        || [": error", "result: FAILED"].iter().any(|mark| line.contains(mark))
        || [" failed", " failing", " failure", " error"].into_iter().any(counted)
}

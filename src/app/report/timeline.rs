//! A record as a line of a timeline: in the terminal, in Markdown, or on the page.

use anstyle::Style;
use serde::Serialize;

use super::terminal::{
    self, BAD, BOLD, DIM, PLAIN, VOICE, WARN, clock, paint, truncate_to_width, wrap_indented,
};
use crate::model::check::CheckVerdict;
use crate::model::record::{Record, RecordKind};
use crate::model::tool::Outcome;
use crate::util::text::{file_name, one_line};

const TIME_FORMAT: &str = "%H:%M:%S";
/// The columns that the time takes, with the space after it.
const TIME_WIDTH: usize = 9;
const MAX_PROJECT_WIDTH: usize = 16;

#[derive(Serialize)]
pub struct Row {
    pub kind: RecordKind,
    pub time: String,
    pub sign: &'static str,
    /// The tool's name.
    pub title: String,
    pub text: String,
    pub failed: bool,
}

impl Row {
    /// `None` for bookkeeping that tells a reader nothing.
    pub fn of(record: &Record) -> Option<Self> {
        let (sign, text) = match record.kind {
            RecordKind::Thought => ("▎", record.text().into()),
            RecordKind::Tool | RecordKind::Check => {
                let target = record.target.as_deref().unwrap_or_default();
                (outcome_sign(record), in_project(target, &record.project).into())
            }
            RecordKind::Notice | RecordKind::Unverified => ("»", one_line(record.text())),
            RecordKind::Weakened if record.undone => ("·", format!("undone: {}", record.text())),
            RecordKind::Alarm | RecordKind::Weakened => ("!", record.text().into()),
            RecordKind::Rule => {
                let action = if record.late { "too late" } else { record.action.as_deref()? };
                ("§", format!("{action}: {} · {}", record.target.as_deref()?, record.text()))
            }
            RecordKind::Dismissal => ("·", one_line(record.text())),
            RecordKind::Tree => ("·", "brought up to date from the files".into()),
            RecordKind::Continuation => ("─", "that prompt was a hook's".into()),
            RecordKind::Mood => ("~", record.mood?.name().into()),
            RecordKind::Prompt => ("─", "new prompt".into()),
            RecordKind::Compaction => ("─", "context compacted".into()),
            RecordKind::Session
            | RecordKind::Note
            | RecordKind::Turn
            | RecordKind::Receipt
            | RecordKind::Unknown => {
                return None;
            }
        };
        let arrow = if record.subagent { "↳ " } else { "" };
        let unnamed = if record.kind == RecordKind::Check { "background" } else { "" };
        let title = format!("{arrow}{}", record.tool.as_deref().unwrap_or(unnamed));
        Some(Self {
            kind: record.kind,
            time: clock(record.time, TIME_FORMAT),
            sign,
            title,
            text,
            failed: record.failed(),
        })
    }

    /// A row for a bookkeeping record, whose kind was asked for by name.
    pub fn plain(record: &Record) -> Self {
        let mut text = format!("{:?}", record.kind).to_lowercase();
        if let Some(bytes) = record.bytes {
            text += &format!(", {bytes} bytes");
        }
        if !record.lines.is_empty() {
            text += &format!(": {}", record.lines.join(" "));
        }
        Self {
            kind: record.kind,
            time: clock(record.time, TIME_FORMAT),
            sign: "·",
            title: String::new(),
            text,
            failed: false,
        }
    }

    pub fn style(&self) -> Style {
        match self.kind {
            RecordKind::Thought => VOICE,
            RecordKind::Tool | RecordKind::Check if self.failed => BAD,
            RecordKind::Tool | RecordKind::Check => PLAIN,
            RecordKind::Alarm => WARN.bold(),
            RecordKind::Notice
            | RecordKind::Unverified
            | RecordKind::Weakened
            | RecordKind::Rule => WARN,
            _ => DIM,
        }
    }

    pub fn draw(&self) -> String {
        let time = paint(DIM, format!("{} ", self.time));
        let style = self.style();
        match self.kind {
            RecordKind::Thought => wrap_indented(&time, "▎ ", style, &self.text),
            RecordKind::Tool | RecordKind::Check => {
                let line = format!("{} {} {}", self.sign, self.title, self.text);
                let line = truncate_to_width(&line, terminal::width() - TIME_WIDTH);
                format!("{time}{}\n", paint(style, line))
            }
            _ => {
                wrap_indented(&format!("{time}{} ", paint(style, self.sign)), "", style, &self.text)
            }
        }
    }
}

/// A check is drawn by its own verdict, which a pipe may have kept from the call's outcome.
fn outcome_sign(record: &Record) -> &'static str {
    match (record.verdict, record.outcome) {
        _ if record.failed() => "✗",
        (Some(CheckVerdict::Running), _) => "…",
        (Some(CheckVerdict::Passed), _) | (None, Some(Outcome::Ok)) => "✓",
        _ => "·",
    }
}

/// The path from the project's folder, or the whole path if it lies outside.
pub fn in_project<'a>(path: &'a str, project: &str) -> &'a str {
    if project.is_empty() {
        return path;
    }
    path.strip_prefix(project).and_then(|rest| rest.strip_prefix(['/', '\\'])).unwrap_or(path)
}

/// Names the session whose rows follow.
pub fn heading(record: &Record) -> String {
    let line = format!(
        "{} · {} · {} · {}",
        truncate_to_width(file_name(&record.project), MAX_PROJECT_WIDTH),
        record.host,
        clock(record.time, "%b %-d"),
        record.session
    );
    paint(BOLD, truncate_to_width(&line, terminal::width())) + "\n"
}

//! A record as a line of a timeline: in the terminal, in Markdown, or on the page.

use serde::Serialize;

use super::terminal::{
    self, BAD, BOLD, DIM, PLAIN, VOICE, WARN, clock, paint, truncate_to_width, wrap_indented,
};
use crate::model::record::{Record, RecordKind};
use crate::model::tool::Outcome;
use crate::util::text::file_name;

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
            RecordKind::Tool => {
                let sign = match record.outcome {
                    Some(Outcome::Ok) => "✓",
                    Some(Outcome::Failed) => "✗",
                    _ => "·",
                };
                let target = record.target.as_deref().unwrap_or_default();
                (sign, in_project(target, &record.project).into())
            }
            RecordKind::Alarm => ("!", record.text().into()),
            RecordKind::Notice | RecordKind::Unverified => ("»", record.text().into()),
            RecordKind::Mood => ("~", record.mood?.name().into()),
            RecordKind::Prompt => ("─", "new prompt".into()),
            RecordKind::Compaction => ("─", "context compacted".into()),
            RecordKind::Session | RecordKind::Note | RecordKind::Turn | RecordKind::Unknown => {
                return None;
            }
        };
        let title = format!(
            "{}{}",
            if record.subagent { "↳ " } else { "" },
            record.tool.as_deref().unwrap_or_default()
        );
        Some(Self {
            kind: record.kind,
            time: clock(record.time, "%H:%M:%S"),
            sign,
            title,
            text,
            failed: record.failed(),
        })
    }

    /// For a kind that was asked for by name.
    pub fn plain(record: &Record) -> Self {
        let bytes = record.bytes.map_or(String::new(), |bytes| format!(", {bytes} bytes"));
        let text = format!("{:?}{bytes}", record.kind).to_lowercase();
        Self {
            kind: record.kind,
            time: clock(record.time, "%H:%M:%S"),
            sign: "·",
            title: String::new(),
            text,
            failed: false,
        }
    }

    pub fn draw(&self) -> String {
        let time = paint(DIM, format!("{} ", self.time));
        let signed = |style| {
            wrap_indented(&format!("{time}{} ", paint(style, self.sign)), "", style, &self.text)
        };
        match self.kind {
            RecordKind::Thought => wrap_indented(&time, "▎ ", VOICE, &self.text),
            RecordKind::Tool => {
                let line = truncate_to_width(
                    &format!("{} {} {}", self.sign, self.title, self.text),
                    terminal::width() - 9,
                );
                format!("{time}{}\n", paint(if self.failed { BAD } else { PLAIN }, line))
            }
            RecordKind::Alarm => signed(WARN.bold()),
            RecordKind::Notice | RecordKind::Unverified => signed(WARN),
            _ => signed(DIM),
        }
    }
}

pub fn in_project<'a>(path: &'a str, project: &str) -> &'a str {
    path.strip_prefix(project)
        .filter(|_| !project.is_empty())
        .and_then(|rest| rest.strip_prefix(['/', '\\']))
        .unwrap_or(path)
}

/// Says whose lines follow.
pub fn heading(record: &Record) -> String {
    let line = format!(
        "{} · {} · {} · {}",
        truncate_to_width(file_name(&record.project), 16),
        record.host,
        clock(record.time, "%b %-d"),
        record.session
    );
    paint(BOLD, truncate_to_width(&line, terminal::width())) + "\n"
}

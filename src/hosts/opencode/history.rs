//! A session as `opencode export` prints it: one JSON document.

use std::path::Path;

use chrono::DateTime;
use serde::Deserialize;
use serde_json::Value;

use super::{OpenCode, tools};
use crate::config::voice::TAG;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::history::{Entries, Header, History, RowReader, files_under};
use crate::model::event::Event;

/// The export's head, or one of its messages.
#[derive(Deserialize)]
struct Row<'a> {
    #[serde(borrow)]
    info: Info<'a>,
    #[serde(default, borrow)]
    parts: Vec<Part<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info<'a> {
    id: &'a str,
    role: &'a str,
    directory: Option<String>,
    #[serde(rename = "parentID")]
    parent_id: Option<String>,
    time: Value,
    /// `true` of the summary that a compaction writes. A user's message has a list of diffs here.
    #[serde(borrow)]
    summary: Option<&'a serde_json::value::RawValue>,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    r#type: &'a str,
    text: String,
    synthetic: bool,
    ignored: bool,
    #[serde(rename = "callID")]
    call_id: &'a str,
    tool: &'a str,
    state: State<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    status: &'a str,
    input: Value,
    output: String,
    error: String,
    metadata: Metadata,
    time: Value,
}

#[derive(Default, Deserialize)]
struct Metadata {
    /// A null exit code means something else than none at all.
    #[serde(default, deserialize_with = "present")]
    exit: Option<Value>,
}

fn present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(value).map(Some)
}

impl History for OpenCode {
    fn limit(&self) -> Option<&'static str> {
        Some("keeps its sessions in a database; give a file from `opencode export`")
    }

    fn files_near(&self, transcript: &Path) -> Vec<std::path::PathBuf> {
        files_under(transcript.parent().unwrap_or(transcript), 1)
    }

    fn header(&self, _transcript: &Path, row: &[u8]) -> Option<Header> {
        let Row { info, .. } = serde_json::from_slice(row).ok()?;
        Some(Header {
            id: info.id.into(),
            folder: info.directory?.into(),
            began: info.time["created"].as_i64().and_then(DateTime::from_timestamp_millis),
            parent: info.parent_id,
        })
    }

    fn reader(&self, _header: &Header) -> Option<Box<dyn RowReader>> {
        Some(Box::new(Reader))
    }
}

struct Reader;

impl RowReader for Reader {
    fn read(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()> {
        let Row { info, parts } = serde_json::from_slice(row)?;
        set_time(&info.time["created"], entries);
        if info.summary.is_some_and(|summary| summary.get() == "true") {
            entries.add(Event::Compacted);
        } else if info.role == "assistant" {
            for part in &parts {
                match part.r#type {
                    "text" => entries.add_message(&part.text),
                    "tool" => add_call(part, entries),
                    _ => {}
                }
            }
        } else if let Some(typed) = parts.iter().find(|part| is_typed(part)) {
            entries.add_prompt(&format!("{}{}", info.id, entries.time), &typed.text);
        }
        if info.error["name"].text() == "MessageAbortedError" {
            entries.end_turn(true);
        }
        Ok(())
    }

    fn signs_of_call(&self) -> &'static [&'static str] {
        &["\"callID\""]
    }
}

fn is_typed(part: &Part) -> bool {
    part.r#type == "text" && !part.synthetic && !part.ignored
}

fn set_time(milliseconds: &Value, entries: &mut Entries) {
    if let Some(time) = milliseconds.as_i64().and_then(DateTime::from_timestamp_millis) {
        entries.time = time;
    }
}

fn add_call(part: &Part, entries: &mut Entries) {
    let state = &part.state;
    set_time(&state.time["end"], entries);
    let tool = tools::called(part.tool, &state.input);
    let tool = match state.status {
        "completed" => {
            tools::returned(tool, state.metadata.exit.as_ref(), without_note(&state.output))
        }
        "error" => tools::threw(tool, &state.error),
        _ => tool.refused(),
    };
    entries.add_call(part.call_id, tool);
}

/// Our shim adds its note to the output that the host saves.
fn without_note(output: &str) -> &str {
    output.rsplit_once(&format!("\n\n{TAG} ")).map_or(output, |(own, _)| own)
}

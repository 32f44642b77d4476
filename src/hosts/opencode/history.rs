//! A session in OpenCode's database, or as `opencode export` prints it.

use std::path::{Path, PathBuf};

use chrono::DateTime;
use serde::Deserialize;
use serde_json::Value;

use super::{OpenCode, tools};
use crate::config::machine::Machine;
use crate::config::voice::TAG;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::history::database::Schema;
use crate::hosts::history::{
    Entries, Header, History, Near, RowReader, files_under, name_starts_with,
};
use crate::model::event::{Event, TurnEnd};
use crate::util::sqlite;

/// A row is a message as an export has it. The user may have taken the last ones back, which also
/// restores their files.
const SCHEMA: Schema = Schema {
    sessions: "SELECT id, id, directory, parent_id, time_created, time_updated FROM session",
    keys: "SELECT id FROM message WHERE session_id = ?1 AND id < coalesce(
        (SELECT json_extract(revert, '$.messageID') FROM session
            WHERE session.id = ?1 AND json_valid(revert)), x'')
        ORDER BY time_created, id",
    row: r#"SELECT '{"id":' || json_quote(id) || ',"info":' || data || ',"parts":[' || coalesce(
        (SELECT group_concat(data) FROM
            (SELECT part.data FROM part WHERE message_id = ?2 ORDER BY part.id)), '') || ']}'
        FROM message WHERE session_id = ?1 AND id = ?2"#,
    unread: Some("SELECT 1 FROM session_message WHERE session_id = ?1 AND type = 'assistant'"),
};

/// The export's head, or a message.
#[derive(Deserialize)]
struct Row<'a> {
    /// In an export, it stands in `info`.
    id: Option<&'a str>,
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
    /// Each channel, such as the beta, has a database of its own.
    fn saved_files(&self, machine: &Machine) -> Vec<PathBuf> {
        let folder = machine.folder("XDG_DATA_HOME", ".local/share").join("opencode");
        let mut paths = files_under(&folder, 1);
        paths.retain(|path| name_starts_with(path, "opencode") && sqlite::is_database(path));
        let chosen = machine.var("OPENCODE_DB").map(|name| folder.join(name));
        paths.extend(chosen.filter(|path| path.exists() && !paths.contains(path)));
        paths
    }

    fn schema(&self) -> Option<&'static Schema> {
        Some(&SCHEMA)
    }

    fn places_near(&self, transcript: &Path) -> Vec<Near> {
        vec![Near::beside(transcript, 1)]
    }

    fn header(&self, _transcript: &Path, row: &[u8]) -> Option<Header> {
        let Row { info, .. } = serde_json::from_slice(row).ok()?;
        Some(Header {
            id: info.id.into(),
            folder: info.directory?.into(),
            began: info.time["created"].as_i64().and_then(DateTime::from_timestamp_millis),
            parent: info.parent_id,
            updated: None,
        })
    }

    fn reader(&self, _header: &Header) -> Option<Box<dyn RowReader>> {
        Some(Box::new(Reader))
    }
}

struct Reader;

impl RowReader for Reader {
    fn read(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()> {
        let Row { id, info, parts } = serde_json::from_slice(row)?;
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
            entries.add_prompt(&format!("{}{}", id.unwrap_or(info.id), entries.time), &typed.text);
        }
        if info.error["name"].text() == "MessageAbortedError" {
            entries.end_turn(TurnEnd::Interrupted);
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

//! Qwen Code's transcripts: a JSON Lines file for each session, and one for each subagent.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{Qwen, tools, transcripts};
use crate::config::machine::Machine;
use crate::config::voice::TAG;
use crate::hosts::common::json::{OrEmpty, output_text};
use crate::hosts::common::notifications;
use crate::hosts::history::{Entries, Header, History, Near, RowReader, files_under};
use crate::model::event::{Event, TurnEnd};
use crate::model::tool::Outcome;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row<'a> {
    uuid: &'a str,
    session_id: &'a str,
    agent_id: Option<&'a str>,
    timestamp: &'a str,
    r#type: &'a str,
    subtype: &'a str,
    cwd: Option<String>,
    message: Option<Message>,
    tool_call_result: CallResult<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    parts: Option<Vec<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CallResult<'a> {
    status: &'a str,
    execution_status: &'a str,
}

impl History for Qwen {
    fn saved_files(&self, machine: &Machine) -> Vec<PathBuf> {
        let mut paths = files_under(&transcripts::folder(machine).join("projects"), 4);
        let is_in =
            |path: &Path, up, name| path.ancestors().nth(up).is_some_and(|it| it.ends_with(name));
        paths.retain(|path| {
            is_a_log(path) && (is_in(path, 1, "chats") || is_in(path, 2, "subagents"))
        });
        paths
    }

    fn places_near(&self, transcript: &Path) -> Vec<Near> {
        let project = transcript.ancestors().nth(2).unwrap_or(transcript);
        let session = transcript.file_stem().unwrap_or_default();
        vec![Near::under(&project.join("subagents").join(session), 1)]
    }

    fn header(&self, _transcript: &Path, row: &[u8]) -> Option<Header> {
        let row: Row = serde_json::from_slice(row).ok()?;
        row.message?.parts.filter(|_| !row.session_id.is_empty() && !row.uuid.is_empty())?;
        Some(Header {
            id: row.agent_id.unwrap_or(row.session_id).into(),
            folder: row.cwd.unwrap_or_default().into(),
            began: row.timestamp.parse().ok(),
            parent: row.agent_id.map(|_| row.session_id.into()),
            updated: None,
        })
    }

    fn reader(&self, _header: &Header) -> Option<Box<dyn RowReader>> {
        Some(Box::new(Reader))
    }
}

fn is_a_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(".jsonl").is_some_and(|stem| !stem.contains('.'))
}

fn text_of(parts: &[Value]) -> String {
    let spoken = parts.iter().filter(|part| part["thought"] != true);
    spoken.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
}

struct Reader;

impl RowReader for Reader {
    fn read(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()> {
        let row: Row = serde_json::from_slice(row)?;
        if !entries.is_new(row.uuid, row.timestamp) {
            return Ok(());
        }
        entries.set_time(row.timestamp);
        let parts = row.message.and_then(|message| message.parts).unwrap_or_default();
        match (row.r#type, row.subtype) {
            (_, "chat_compression") => entries.add(Event::Compacted),
            (_, "notification") => {
                entries.add_job_news(notifications::ends(&text_of(&parts), false));
            }
            ("user", "") => entries.add_prompt(row.uuid, &text_of(&parts)),
            ("assistant", _) => {
                entries.add_message(&text_of(&parts));
                for call in parts.iter().filter_map(|part| part.get("functionCall")) {
                    let tool = tools::called(call["name"].text(), &call["args"]);
                    entries.open_call(call["id"].text(), tool, Value::Null);
                }
            }
            ("tool_result", _) => {
                for result in parts.iter().filter_map(|part| part.get("functionResponse")) {
                    add_result(result, &row.tool_call_result, entries);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn signs_of_call(&self) -> &'static [&'static str] {
        &["\"functionResponse\""]
    }
}

fn add_result(result: &Value, end: &CallResult, entries: &mut Entries) {
    let Some(call) = entries.take_call(result["id"].text()) else { return };
    let text = output_text(&result["response"]);
    // The host saves our note with the result.
    let text = text.rsplit_once(&format!("\n\n{TAG} ")).map_or(&*text, |(own, _)| own);
    entries.finish_call(call, |tool| match end {
        CallResult { execution_status: "not_started", .. } => tool.refused(),
        CallResult { status: "cancelled", .. } => tool.ended(Outcome::Interrupted, text),
        _ => tools::returned(tool, text, result["response"].get("error").is_some()),
    });
    if end.status == "cancelled" {
        entries.end_turn(TurnEnd::Interrupted);
    }
}

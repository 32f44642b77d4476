//! Gemini CLI's saved sessions: one JSON document in older versions, and now a log of changes in
//! which a message is written again as its calls progress.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::transcripts::{AFTER_SUMMARY, answers_a_summary, is_provider_error};
use super::{Gemini, tools};
use crate::config::machine::Machine;
use crate::hosts::Setup;
use crate::hosts::common::json::{OrEmpty, output_text};
use crate::hosts::history::{Entries, Header, History, Near, RowReader, files_under};
use crate::model::event::{Event, TurnEnd};
use crate::model::tool::Outcome;
use crate::util::files;

/// How a message in the user's name begins if the host wrote it.
const NOT_PROMPTS: [&str; 3] = ["<session_context>", "<state_snapshot>", "<hook_context>"];
const BEFORE_NOTE: &str = "\n\n<hook_context>";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SessionRow<'a> {
    session_id: &'a str,
    #[expect(dead_code, reason = "no other host's row has it")]
    project_hash: &'a str,
    #[serde(default)]
    start_time: &'a str,
    #[serde(default)]
    kind: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    id: &'a str,
    timestamp: &'a str,
    r#type: &'a str,
    content: Value,
    #[serde(borrow)]
    tool_calls: Vec<ToolCall<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall<'a> {
    id: &'a str,
    name: &'a str,
    status: &'a str,
    timestamp: &'a str,
    args: Value,
    result: Value,
}

impl History for Gemini {
    fn saved_files(&self, machine: &Machine) -> Vec<PathBuf> {
        let folder = self.folder(machine).join("tmp");
        let projects = files::list(&folder);
        if projects.is_empty() {
            // It is returned itself if it cannot be opened.
            return files_under(&folder, 1);
        }
        projects.iter().flat_map(|project| files_under(&project.join("chats"), 2)).collect()
    }

    fn places_near(&self, transcript: &Path) -> Vec<Near> {
        vec![Near::beside(transcript, 2)]
    }

    fn header(&self, transcript: &Path, row: &[u8]) -> Option<Header> {
        let session: SessionRow = serde_json::from_slice(row).ok()?;
        let mut header = Header {
            id: session.session_id.into(),
            began: session.start_time.parse().ok(),
            ..Header::default()
        };
        // The file has only a hash of its folder. Older versions keep the folder nowhere.
        if let Some(chats) = transcript.ancestors().find(|folder| folder.ends_with("chats")) {
            header.folder = files::start(&chats.with_file_name(".project_root"), 4096).into();
        }
        if session.kind == "subagent" {
            let folder_name = transcript.parent().and_then(Path::file_name);
            header.parent = folder_name.map(|name| name.to_string_lossy().into());
        }
        Some(header)
    }

    fn reader(&self, _header: &Header) -> Option<Box<dyn RowReader>> {
        Some(Box::new(Reader))
    }
}

struct Reader;

impl RowReader for Reader {
    fn read(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()> {
        // Of what `$set` and `$patch` bring, only a compression is news. Version 0.60 writes it so.
        if row.starts_with(b"{\"$") {
            if memchr::memmem::find(row, AFTER_SUMMARY.as_bytes()).is_some() {
                let row: Value = serde_json::from_slice(row)?;
                for message in row["$set"]["messages"].items() {
                    if answers_a_summary(message) && entries.is_new(message["id"].text(), "gemini")
                    {
                        entries.add(Event::Compacted);
                    }
                }
            }
            return Ok(());
        }
        let message: Message = serde_json::from_slice(row)?;
        entries.set_time(message.timestamp);
        let text = text_of(&message.content);
        if !text.is_empty() && entries.is_new(message.id, message.r#type) {
            add_text(&message, &text, entries);
        }
        for call in &message.tool_calls {
            let has_ended = matches!(call.status, "success" | "error" | "cancelled");
            if has_ended && entries.is_new(call.id, call.name) {
                add_call(call, entries);
            }
        }
        Ok(())
    }

    fn signs_of_call(&self) -> &'static [&'static str] {
        &["\"functionResponse\""]
    }
}

fn text_of(content: &Value) -> String {
    let parts = content.items().iter().map(|part| part["text"].text());
    content.as_str().map_or_else(|| parts.collect(), String::from)
}

fn add_text(message: &Message, text: &str, entries: &mut Entries) {
    match message.r#type {
        "user" if !NOT_PROMPTS.iter().any(|start| text.starts_with(start)) => {
            entries.add_prompt(message.id, text);
        }
        kind if is_provider_error(kind, text) => entries.end_turn(TurnEnd::Failed),
        "gemini" if text == AFTER_SUMMARY => entries.add(Event::Compacted),
        // A copy that a compression writes has a list of parts instead of a text.
        "gemini" if message.content.is_string() => entries.add_message(text),
        _ => {}
    }
}

fn add_call(call: &ToolCall, entries: &mut Entries) {
    entries.set_time(call.timestamp);
    let tool = tools::called(call.name, &call.args);
    let response = &call.result[0]["functionResponse"]["response"];
    let text = output_text(response.get("error").unwrap_or(&response["output"]));
    let text = text.split(BEFORE_NOTE).next().unwrap_or_default();
    match call.status {
        "cancelled" => entries.add_call(call.id, tool.refused()),
        "error" => entries.add_call(call.id, tool.ended(Outcome::Failed, text)),
        _ => {
            entries.add_call(call.id, tools::returned(tool, text));
            entries.add_job_news(tools::polled(call.name, &call.args, text));
        }
    }
}

//! Copilot CLI's saved sessions. A subagent's rows are among its parent's.

use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use super::{Copilot, tools, transcripts};
use crate::config::machine::Machine;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::history::{Entries, Header, History, RowReader, files_under, leading_types};
use crate::model::event::{Event, TurnEnd};
use crate::util::text::lists;

/// The types of the rows that we read. The others hold most of the bytes.
const READ: &str = "user.message assistant.message tool.execution_start tool.execution_complete \
    tool.user_requested abort session.error session.compaction_complete hook.end";
/// What the host puts between a result and a hook's note on it.
const BEFORE_NOTE: &str = "Additional guidance from postToolUse";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    r#type: &'a str,
    #[serde(default)]
    id: &'a str,
    #[serde(default)]
    timestamp: &'a str,
    agent_id: Option<&'a str>,
    #[serde(borrow)]
    data: Data<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data<'a> {
    session_id: &'a str,
    context: Value,
    content: Value,
    /// Of a message from the host in the user's name: what it is for.
    source: Option<Value>,
    tool_call_id: &'a str,
    parent_tool_call_id: Option<&'a str>,
    tool_name: &'a str,
    arguments: Value,
    success: bool,
    result: Option<ToolResult>,
    error: Value,
    shell_execution: Value,
    /// A hook's reply.
    output: Value,
}

#[derive(Deserialize)]
struct ToolResult {
    #[serde(default)]
    content: String,
}

impl History for Copilot {
    fn saved_files(&self, machine: &Machine) -> Vec<PathBuf> {
        let folder = transcripts::sessions_folder(machine);
        let mut paths = files_under(&folder, 2);
        // Early versions gave a session no folder of its own.
        paths.retain(|path| {
            path.ends_with("events.jsonl") || path.parent() == Some(&folder) || *path == folder
        });
        paths
    }

    fn header(&self, _transcript: &Path, row: &[u8]) -> Option<Header> {
        let Row { r#type, timestamp, data, .. } = serde_json::from_slice(row).ok()?;
        if !matches!(r#type, "session.start" | "user.message" | "assistant.message") {
            return None;
        }
        Some(Header {
            updated: None,
            id: data.session_id.into(),
            folder: data.context["cwd"].text().into(),
            began: timestamp.parse().ok(),
            parent: None,
        })
    }

    fn reader(&self, _header: &Header) -> Option<Box<dyn RowReader>> {
        Some(Box::<Reader>::default())
    }
}

#[derive(Default)]
struct Reader {
    /// The words with which a stop hook has just sent the agent back. They come again as a prompt.
    sent_back_with: Option<String>,
}

impl RowReader for Reader {
    fn read(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()> {
        if is_skipped(row) {
            return Ok(());
        }
        let Row { r#type, id, timestamp, agent_id, data } = serde_json::from_slice(row)?;
        entries.set_time(timestamp);
        entries.subagent = agent_id.or(data.parent_tool_call_id).is_some();
        if !entries.is_new(id, (r#type, timestamp, data.tool_call_id)) {
            return Ok(());
        }
        match r#type {
            "user.message" if data.source.as_ref().is_none_or(|source| source == "user") => {
                let text = data.content.text().trim();
                if self.sent_back_with.take().as_deref() != Some(text) {
                    entries.add_prompt(&format!("{id}{timestamp}"), text);
                }
            }
            "assistant.message" => entries.add_message(data.content.text()),
            "tool.execution_start" | "tool.user_requested" => {
                let (tool, input) = tools::called(data.tool_name, data.arguments);
                entries.open_call(data.tool_call_id, tool, input);
            }
            "tool.execution_complete" => add_result(&data, entries),
            "abort" => entries.end_turn(TurnEnd::Interrupted),
            "session.error" => entries.end_turn(TurnEnd::Failed),
            "session.compaction_complete" if data.success => entries.add(Event::Compacted),
            "hook.end" if data.output["decision"] == "block" => {
                self.sent_back_with = Some(data.output["reason"].text().trim().into());
            }
            _ => {}
        }
        Ok(())
    }

    fn signs_of_call(&self) -> &'static [&'static str] {
        &["\"toolCallId\""]
    }
}

fn is_skipped(row: &[u8]) -> bool {
    if !row.starts_with(b"{\"type\"") {
        return false;
    }
    match leading_types(row).next().and_then(|kind| str::from_utf8(kind).ok()) {
        Some("hook.end") => memmem::find(row, b"agentStop").is_none(),
        Some(kind) => !lists(READ, kind),
        None => false,
    }
}

fn add_result(data: &Data, entries: &mut Entries) {
    let Some(call) = entries.take_call(data.tool_call_id) else { return };
    if !data.success {
        let error = data.error.get("message").unwrap_or(&data.error).text();
        entries.finish_call(call, |tool| tools::failed(tool, without_note(error)));
        return;
    }
    let result = without_note(data.result.as_ref().map_or("", |result| &result.content));
    let news = tools::polled(&call.tool.name, &call.input, result);
    entries.finish_call(call, |tool| {
        let tool = tools::returned(tool, result);
        match data.shell_execution["exitCode"].as_i64() {
            Some(code) if tool.shell.is_some() && tool.exit_code.is_none() => {
                tool.exited(code, result)
            }
            _ => tool,
        }
    });
    entries.add_job_news(news);
}

fn without_note(result: &str) -> &str {
    let Some(at) = memmem::find(result.as_bytes(), BEFORE_NOTE.as_bytes()) else { return result };
    result[..at].rsplit_once("\n\n").map_or(result, |(own, _)| own)
}

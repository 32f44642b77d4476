//! Codex's saved rollouts, of either format. A subagent has a rollout of its own.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::Codex;
use super::rows::{self, Answer};
use crate::config::machine::Machine;
use crate::hosts::Setup;
use crate::hosts::common::json::{OrEmpty, text_blocks};
use crate::hosts::history::{
    Entries, Header, History, Near, OpenCall, RowReader, files_under, leading_types,
};
use crate::model::event::{Event, TurnEnd};
use crate::model::tool::{Tool, ToolKind};
use crate::util::bounded::push_bounded;
use crate::util::text::lists;

/// The types of the rows, and of their payloads, that say nothing of use or repeat another row.
const SKIPPED: &str = "session_meta turn_context world_state compacted token_usage_record \
    token_count reasoning agent_reasoning message";
/// Without this row, the output of a command is in the next one as well.
const COMMAND_END: &str = "exec_command_end";
const MAX_RUNNING: usize = 64;
const STORES: [&str; 2] = ["sessions", "archived_sessions"];
/// A year, a month, a day and the file.
const STORE_DEPTH: usize = 4;

#[derive(Deserialize)]
struct Row<'a, Payload> {
    #[serde(default)]
    timestamp: &'a str,
    #[serde(default)]
    r#type: &'a str,
    /// Before 0.150, rows are not numbered.
    ordinal: Option<u64>,
    payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Meta {
    id: String,
    cwd: PathBuf,
    source: Value,
    parent_thread_id: Option<String>,
}

#[derive(Deserialize)]
struct CallOutput<'a> {
    #[serde(default)]
    call_id: &'a str,
    #[serde(default)]
    output: Value,
}

impl History for Codex {
    fn saved_files(&self, machine: &Machine) -> Vec<PathBuf> {
        let folder = self.folder(machine);
        STORES.iter().flat_map(|name| files_under(&folder.join(name), STORE_DEPTH)).collect()
    }

    fn places_near(&self, transcript: &Path) -> Vec<Near> {
        let is_a_store = |folder: &&Path| STORES.iter().any(|name| folder.ends_with(name));
        let places = match transcript.ancestors().find(is_a_store).and_then(Path::parent) {
            Some(codex_folder) => {
                STORES.map(|name| Near::under(&codex_folder.join(name), STORE_DEPTH)).into()
            }
            None => vec![Near::beside(transcript, 1)],
        };
        // A name goes on with the time at which its thread began, then with an id that grows.
        let own_name = transcript.file_name().unwrap_or_default();
        let later = |place| Near { name_start: "rollout-", after: own_name.into(), ..place };
        places.into_iter().map(later).collect()
    }

    fn header(&self, _transcript: &Path, row: &[u8]) -> Option<Header> {
        let Row::<Meta> { timestamp, r#type, payload: meta, .. } =
            serde_json::from_slice(row).ok()?;
        let began = timestamp.parse().ok();
        if matches!(r#type, "event_msg" | "response_item") {
            return Some(Header { began, ..Header::default() });
        }
        if r#type != "session_meta" {
            return None;
        }
        let spawned_by = meta.source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
        let parent = spawned_by.map(String::from).or(meta.parent_thread_id);
        Some(Header { id: meta.id, folder: meta.cwd, began, parent, updated: None })
    }

    fn reader(&self, _header: &Header) -> Option<Box<dyn RowReader>> {
        Some(Box::<Reader>::default())
    }
}

#[derive(Default)]
struct Reader {
    /// The id of the turn that the next prompt begins.
    turn: String,
    /// Commands that have outlasted their calls, each with the id by which the model polls it.
    running: VecDeque<(String, OpenCall)>,
}

impl RowReader for Reader {
    fn read(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()> {
        for kind in leading_types(row).take(2).flat_map(str::from_utf8) {
            if lists(SKIPPED, kind) || (kind == COMMAND_END && self.running.is_empty()) {
                return Ok(());
            }
            if kind.ends_with("call_output") {
                return self.read_output(row, entries);
            }
        }
        let parsed: Row<Value> = serde_json::from_slice(row)?;
        if parsed.payload["type"].text().ends_with("call_output") {
            return self.read_output(row, entries);
        }
        entries.set_time(parsed.timestamp);
        self.add_row(parsed.timestamp, &parsed.payload, entries);
        Ok(())
    }

    fn signs_of_call(&self) -> &'static [&'static str] {
        &["\"call_id\""]
    }
}

impl Reader {
    fn add_row(&mut self, time: &str, payload: &Value, entries: &mut Entries) {
        let item = &payload["item"];
        let kind = match payload["type"].text() {
            "item_completed" => item["type"].text(),
            other => other,
        };
        match kind {
            "task_started" => self.turn = payload["turn_id"].text().into(),
            "user_message" | "UserMessage" => {
                let text = text_of(payload);
                if entries.is_new(time, (kind, &text)) {
                    entries.add_prompt(&std::mem::take(&mut self.turn), &text);
                }
            }
            "agent_message" | "AgentMessage" => {
                let text = text_of(payload);
                if entries.is_new(time, (kind, &text)) {
                    entries.add_message(&text);
                }
            }
            "turn_aborted" => entries.end_turn(TurnEnd::Interrupted),
            _ if rows::is_failed_end(payload) => entries.end_turn(TurnEnd::Failed),
            // A patch that a script sends has no call of its own.
            "patch_apply_end" if !entries.is_open(payload["call_id"].text()) => {
                self.add_item(payload, rows::file_change(payload), entries);
            }
            "context_compacted" | "ContextCompaction" => entries.add(Event::Compacted),
            "function_call" | "custom_tool_call" => {
                let polled = rows::polled_session(payload).map_or(Value::Null, Value::from);
                entries.open_call(payload["call_id"].text(), rows::any_call(payload), polled);
            }
            "CommandExecution" if !rows::is_users(item) => {
                self.add_item(item, rows::executed(item), entries);
            }
            "FileChange" => self.add_item(item, rows::file_change(item), entries),
            "McpToolCall" => self.add_item(item, rows::mcp_call(item), entries),
            "mcp_tool_call_end" => self.add_item(payload, rows::mcp_call_end(payload), entries),
            COMMAND_END => self.add_item(payload, rows::executed(payload), entries),
            _ => {}
        }
    }

    /// A completed item has the whole result, so the later output row is ignored.
    fn add_item(&mut self, item: &Value, tool: Tool, entries: &mut Entries) {
        let id = item.get("call_id").unwrap_or(&item["id"]).text();
        let running = self.running.iter().position(|(_, call)| call.id == id);
        let running = running.and_then(|index| self.running.remove(index));
        let tool = tool.ending_job(id);
        match entries.take_call(id).or(running.map(|(_, call)| call)) {
            Some(call) => entries.finish_call(call, |_| tool),
            None => entries.add_call(id, tool),
        }
    }

    fn read_output(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()> {
        // An item has most often told the result already.
        if !entries.has_open_call() {
            return Ok(());
        }
        let Row::<CallOutput> { timestamp, ordinal, payload, .. } = serde_json::from_slice(row)?;
        if !entries.is_open(payload.call_id) {
            return Ok(());
        }
        let answer = Answer::in_output(&payload.output);
        entries.set_time(timestamp);
        let Some(call) = entries.take_call(payload.call_id) else { return Ok(()) };
        if ordinal.is_none() && rows::is_script_of_commands(&call.tool) {
            entries.add_unread_call();
        }
        match (call.input.as_str(), &answer) {
            (Some(_), Answer::Running(_)) => {}
            (Some(polled), _) => self.end_command(polled, &answer, entries),
            (None, Answer::Running(session)) => {
                if call.tool.kind == ToolKind::Verify {
                    entries.add(Event::JobStarted(call.tool.clone().left_running(&call.id, "")));
                }
                push_bounded(&mut self.running, (session.clone(), call), MAX_RUNNING);
            }
            (None, _) => finish(call, &answer, entries),
        }
        Ok(())
    }

    /// A poll is part of the command that it waits for, and no step of its own.
    fn end_command(&mut self, polled: &str, answer: &Answer, entries: &mut Entries) {
        if let Answer::Exited(..) = answer
            && let Some(index) = self.running.iter().position(|(session, _)| session == polled)
            && let Some((_, command)) = self.running.remove(index)
        {
            finish(command, answer, entries);
        }
    }
}

fn finish(call: OpenCall, answer: &Answer, entries: &mut Entries) {
    if let Some(tool) = answer.finish(call.tool.clone()) {
        let tool = tool.ending_job(&call.id);
        entries.finish_call(call, |_| tool);
    }
}

fn text_of(payload: &Value) -> String {
    payload["message"]
        .as_str()
        .map_or_else(|| text_blocks(&payload["item"]["content"]), String::from)
}

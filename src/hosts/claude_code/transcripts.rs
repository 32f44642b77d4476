//! Claude Code's transcripts: a JSON Lines file for each session, in a folder for each project.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::{ClaudeCode, tools};
use crate::config::machine::Machine;
use crate::hosts::common::json::{OrEmpty, output_text, text_blocks};
use crate::hosts::common::transcript::Transcript;
use crate::hosts::common::{session_times, slug};
use crate::hosts::{SessionTimes, Setup, Transcripts};
use crate::model::event::Event;
use crate::model::tool::{Outcome, Tool};

impl Transcripts for ClaudeCode {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        let projects = self.folder(machine).join("projects");
        let transcripts = match project {
            Some(project) => session_times::newest_first(&projects.join(slug(project)), 1, "jsonl"),
            None => session_times::newest_first(&projects, 2, "jsonl"),
        };
        Some(session_times::of_file(transcripts.first()?))
    }

    fn replay(&self, transcript: &Path) -> Option<Vec<Event>> {
        let mut events = Vec::new();
        let mut running_calls = HashMap::new();
        let mut has_a_message = false;
        for row in Transcript::open(transcript)?.rows() {
            // These are a subagent's.
            if row["isSidechain"] == true {
                continue;
            }
            let content = &row["message"]["content"];
            has_a_message |=
                matches!(row["type"].text(), "user" | "assistant") && !content.is_null();
            events.extend(event_of(&row));
            for block in content.items() {
                if block["type"] == "tool_use" {
                    let tool = tools::called(block["name"].text(), &block["input"]);
                    running_calls.insert(block["id"].text().to_owned(), tool);
                } else if let Some(tool) = running_calls.remove(block["tool_use_id"].text()) {
                    events.push(Event::ToolFinished(finished(tool, &row, block)));
                }
            }
        }
        if has_a_message { Some(events) } else { None }
    }
}

/// What a row says, apart from its tool calls.
fn event_of(row: &Value) -> Option<Event> {
    let text = text_blocks(&row["message"]["content"]);
    let is_by_the_host =
        text.starts_with('<') || row["isMeta"] == true || row["isCompactSummary"] == true;
    match row["type"].text() {
        "assistant" => Some(Event::Text(text, None)),
        "user" if !text.is_empty() && !is_by_the_host => Some(Event::Prompt(String::new())),
        "system" if row["subtype"] == "compact_boundary" => Some(Event::Compacted),
        _ => None,
    }
}

fn finished(tool: Tool, row: &Value, result: &Value) -> Tool {
    if result["is_error"] != true {
        // `toolUseResult` is what a hook gets as `tool_response`.
        return tools::returned(tool, row.get("toolUseResult").unwrap_or(&result["content"]));
    }
    let error = output_text(&result["content"]);
    if error.starts_with("The user doesn't want") || error.contains("[Request interrupted") {
        tool.ended(Outcome::Interrupted, "")
    } else {
        tools::failed(tool, &error)
    }
}

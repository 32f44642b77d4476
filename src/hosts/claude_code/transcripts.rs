//! Claude Code's transcripts: a JSON Lines file for each session, in a folder for each project.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::{ClaudeCode, background, tools};
use crate::config::machine::Machine;
use crate::hosts::common::json::{OrEmpty, output_text, text_blocks};
use crate::hosts::common::transcript::Transcript;
use crate::hosts::common::{session_times, slug};
use crate::hosts::{Replay, SessionTimes, Setup, Transcripts};
use crate::model::event::Event;
use crate::model::tool::{JobNews, Tool};

impl Transcripts for ClaudeCode {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        let projects = self.folder(machine).join("projects");
        let transcripts = match project {
            Some(project) => session_times::newest_first(&projects.join(slug(project)), 1, "jsonl"),
            None => session_times::newest_first(&projects, 2, "jsonl"),
        };
        Some(session_times::of_file(transcripts.first()?))
    }

    fn replay(&self, transcript: &Path) -> Option<Replay> {
        let mut events = Vec::new();
        let mut folder = None;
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
            folder = folder.or_else(|| row["cwd"].as_str().map(Into::into));
            let event = event_of(&row);
            if let Some(Event::Text(text, _)) = &event
                && !text.is_empty()
            {
                events.push(Event::Answer(text.clone()));
            }
            events.extend(event);
            events.extend(job_news(&row).into_iter().map(Event::Job));
            for block in content.items() {
                if block["type"] == "tool_use" {
                    let call = (block.clone(), row["cwd"].text().to_owned());
                    running_calls.insert(block["id"].text().to_owned(), call);
                } else if let Some((call, cwd)) = running_calls.remove(block["tool_use_id"].text())
                {
                    let (name, input) = (call["name"].text(), &call["input"]);
                    // `toolUseResult` is what a hook gets as `tool_response`.
                    let response = row.get("toolUseResult").unwrap_or(&block["content"]);
                    let tool = tools::called(name, input).run_in(&cwd);
                    events.push(Event::ToolFinished(finished(tool, response, block)));
                    events.extend(background::polled(name, input, response).map(Event::Job));
                }
            }
        }
        if has_a_message {
            Some(Replay { folder: folder.unwrap_or_default(), events })
        } else {
            None
        }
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

/// A task's end is a prompt between turns, and an attachment within one.
fn job_news(row: &Value) -> Vec<JobNews> {
    let prompt = row["attachment"]["prompt"].as_str().or(row["message"]["content"].as_str());
    match prompt {
        Some(text) if text.starts_with(background::NOTIFICATION) => {
            background::notified(text, false)
        }
        _ => Vec::new(),
    }
}

fn finished(tool: Tool, response: &Value, result: &Value) -> Tool {
    if result["is_error"] != true {
        return tools::returned(tool, response);
    }
    let error = output_text(&result["content"]);
    if error.contains("[Request interrupted") {
        tool.refused()
    } else {
        tools::failed(tool, &error)
    }
}

//! What Cursor sends to a hook, and what it takes back.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Cursor, transcripts};
use crate::hosts::common::json::{OrEmpty, given, output_text};
use crate::hosts::common::payloads::{Prompt, ToolCall};
use crate::hosts::common::replies::without_nulls;
use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::hosts::{Call, Decoded, Payloads};
use crate::model::event::{Event, TurnEnd};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::route::Delivery;
use crate::model::tool::{Outcome, Tool};
use crate::util::json_input;

const TOOLS: ToolTable = &[
    (&["Shell"], Shape::Shell("command")),
    (&["Read"], Shape::Read("file_path")),
    (&["Grep"], Shape::Search("pattern")),
    (&["Write", "Delete"], Shape::Edit("file_path")),
    (&["Await"], Shape::Wait),
];

#[derive(Default, Deserialize)]
struct Common<'a> {
    conversation_id: &'a str,
    session_id: Option<&'a str>,
    workspace_roots: Option<Vec<&'a str>>,
    transcript_path: Option<&'a str>,
    hook_event_name: Option<&'a str>,
}

#[derive(Default, Deserialize)]
struct ToolResult<'a> {
    /// JSON inside a string.
    tool_output: &'a str,
}

#[derive(Default, Deserialize)]
struct ToolFailure<'a> {
    error_message: &'a str,
    failure_type: Option<&'a str>,
    is_interrupt: bool,
}

#[derive(Default, Deserialize)]
struct Message<'a> {
    text: &'a str,
}

#[derive(Default, Deserialize)]
struct Stop<'a> {
    status: &'a str,
    loop_count: Option<u64>,
}

impl Payloads for Cursor {
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let common: Common = call.read();
        // A user's hook runs in ~/.cursor, not in the project.
        let root =
            common.workspace_roots.and_then(|roots| given(without_url_slash(roots.first()?)));
        let folder = root.or(call.machine.var("CURSOR_PROJECT_DIR"));
        let mut decoded = Decoded::new(given(common.conversation_id).or(common.session_id), folder);
        if let Some(path) = common.transcript_path {
            transcripts::catch_up(call, path, &mut decoded);
        }
        match call.hook {
            Hook::SessionStart => decoded.add(Event::SessionStarted),
            Hook::Prompt => decoded.add_prompt(call.read::<Prompt>().prompt),
            Hook::PreTool | Hook::PostTool | Hook::PostToolFailure => add_tool(call, &mut decoded),
            Hook::Message if common.hook_event_name != Some("afterAgentThought") => {
                decoded.add_answer(call.read::<Message>().text);
            }
            Hook::PreCompact => decoded.add_compaction(),
            Hook::Stop => {
                let Stop { status, loop_count } = call.read();
                let end = match status {
                    "aborted" => TurnEnd::Interrupted,
                    "error" => TurnEnd::Failed,
                    _ => TurnEnd::Answered,
                };
                decoded.add_stop(loop_count.is_some_and(|count| count > 0), "", end);
                decoded.route.can_send_back = status == "completed";
            }
            Hook::SessionEnd => {
                // A scripted run has no `stop`.
                decoded.add(Event::TurnEnded(TurnEnd::Answered));
                decoded.add(Event::SessionEnded);
            }
            Hook::Message | Hook::Command | Hook::System | Hook::Waiting => {}
        }
        decoded.route.delivery = match call.hook {
            Hook::SessionStart | Hook::Prompt => Delivery::Turn,
            Hook::PostTool | Hook::PostToolFailure => Delivery::History,
            _ => Delivery::Never,
        };
        Some(decoded)
    }

    fn places_of_arguments(&self) -> &'static [&'static str] {
        &["/tool_input"]
    }

    fn encode(&self, _hook: Hook, _payload: &Value, reply: &Reply) -> String {
        in_ascii(&without_nulls(json!({
            "additional_context": reply.context(),
            "continue": reply.answer.as_ref().map(|_| false),
            "permission": reply.refusal().map(|_| "deny"),
            "user_message": reply.answer.as_deref().or(reply.refusal()),
            "agent_message": reply.refusal(),
            "followup_message": reply.send_back,
        })))
    }
}

/// Some Windows builds pass the reply through the ANSI code page.
fn in_ascii(json: &str) -> String {
    let mut ascii = String::new();
    for unit in json.encode_utf16() {
        if unit < 0x80 {
            ascii.push(char::from(unit as u8));
        } else {
            let _ = write!(ascii, "\\u{unit:04x}");
        }
    }
    ascii
}

fn add_tool(call: &Call, decoded: &mut Decoded) {
    let ToolCall { tool_use_id, tool_name, tool_input } = call.read();
    let id = tool_use_id.as_ref();
    let tool = tool(TOOLS, tool_name, &tool_input);
    match call.hook {
        Hook::PreTool => decoded.add_tool_starting(id, tool),
        Hook::PostTool => {
            decoded.add_tool_finished(id, returned(tool, call.read::<ToolResult>().tool_output));
        }
        _ => decoded.add_tool_finished(id, failed(tool, &call.read())),
    }
}

/// A failed command that was not streamed, or an MCP error, comes back as a success.
fn returned(tool: Tool, output: &str) -> Tool {
    let result = json_input::read(output.as_bytes()).unwrap_or_default();
    if let Some(code) = result["exitCode"].as_i64() {
        tool.exited(code, &output_text(&result))
    } else if result["isError"] == true || given(result["error"].text()).is_some() {
        tool.ended(Outcome::Failed, output)
    } else {
        tool.ended(Outcome::Ok, output)
    }
}

fn failed(tool: Tool, failure: &ToolFailure) -> Tool {
    let message = failure.error_message;
    if failure.failure_type == Some("permission_denied") {
        return tool.refused();
    }
    if failure.is_interrupt {
        return tool.ended(Outcome::Interrupted, message);
    }
    if failure.failure_type == Some("timeout") && tool.shell.is_some() {
        return tool.timed_out(message);
    }
    // The exit code is named only when there was no output.
    let code = message.strip_prefix("Command failed with exit code ");
    match code.and_then(|code| code.trim().parse().ok()) {
        Some(code) if code != 0 => tool.exited(code, ""),
        _ => tool.failed_somehow(message),
    }
}

/// On Windows, Cursor writes a root as `/c:/Users/…`.
fn without_url_slash(root: &str) -> &str {
    if root.get(2..3) == Some(":") { root.trim_start_matches('/') } else { root }
}

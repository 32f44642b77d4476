//! What Claude Code sends to a hook, and what it takes back.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ClaudeCode, background, tools};
use crate::config::machine::Machine;
use crate::hosts::common::json::{OrEmpty, given, output_text};
use crate::hosts::common::notifications;
use crate::hosts::common::payloads::{Common, Notification, Prompt, Stop, ToolCall};
use crate::hosts::common::replies::{as_markdown, with_new_arguments, without_nulls};
use crate::hosts::{Call, Decoded, Fork, Payloads, TypedCommand};
use crate::model::event::{Event, StreamPart, TurnEnd};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::request::Request;
use crate::model::route::{Delivery, Halts};
use crate::model::tool::Outcome;
use crate::util::hash::hash;

/// How the result of a call begins if its input was rejected.
const REJECTED: &str = "<tool_use_error>";

#[derive(Default, Deserialize)]
struct SessionStart<'a> {
    source: &'a str,
}

#[derive(Default, Deserialize)]
struct ToolFailure<'a> {
    error: &'a str,
    is_interrupt: bool,
}

#[derive(Default, Deserialize)]
struct Batch<'a> {
    #[serde(borrow)]
    tool_calls: Vec<BatchedCall<'a>>,
}

#[derive(Deserialize)]
struct BatchedCall<'a> {
    tool_use_id: Option<Value>,
    tool_name: &'a str,
    tool_input: Value,
    tool_response: Option<Value>,
}

#[derive(Default, Deserialize)]
struct MessagePart<'a> {
    message_id: Value,
    index: Value,
    delta: &'a str,
}

/// From our own `command.js`.
#[derive(Default, Deserialize)]
struct Command<'a> {
    args: Option<&'a str>,
}

impl Payloads for ClaudeCode {
    fn decode(&self, call: &Call) -> Option<Decoded> {
        if is_run_by_another_host(call) {
            return None;
        }
        let common: Common = call.read();
        // `cwd` follows the model's `cd`.
        let folder = call.machine.var("CLAUDE_PROJECT_DIR").or(common.cwd);
        let mut decoded = Decoded::new(Some(common.session_id), folder);
        decoded.working_folder = common.cwd.and_then(given).map(Into::into);
        decoded.subagent = common.agent_id.and_then(given).is_some();
        decoded.transcript = common.transcript_path.and_then(given).map(Into::into);
        decoded.scripted = is_scripted(call.machine, common.session_id);

        let event = event_name(call.hook, call.payload);
        match event {
            "SessionStart" => add_start(call, &mut decoded),
            "UserPromptSubmit" => {
                let Prompt { prompt } = call.read();
                // The host reports the end of a background task as a prompt.
                if prompt.starts_with(notifications::START) {
                    decoded.add(Event::Woken);
                    decoded.add_job_news(notifications::ends(prompt, true));
                    return Some(decoded);
                }
                decoded.add_prompt(&prompt.replacen("/inner-os:inner-os", "/inner-os", 1));
            }
            "PreToolUse" | "PostToolUse" | "PostToolUseFailure" => {
                add_tool(call, event, &mut decoded);
            }
            "PermissionRequest" => add_request(call, &mut decoded),
            "Notification" => add_notification(call, &mut decoded),
            "PostToolBatch" => add_rejected_calls(call, &mut decoded),
            "MessageDisplay" => add_message_part(call, &mut decoded),
            "PreCompact" => decoded.add(Event::Compacted),
            "Stop" | "Interrupt" => {
                if let Some(path) = common.transcript_path
                    && call.remembered(&decoded).awaits_check
                {
                    decoded.add_job_news(background::in_transcript(path));
                }
                let stop: Stop = call.read();
                if event == "Stop" && background::has_subagent(&call.payload["background_tasks"]) {
                    decoded.add_pause(stop.last_assistant_message.unwrap_or_default());
                } else {
                    stop.add_to(&mut decoded, event == "Interrupt");
                }
            }
            "StopFailure" => decoded.add(Event::TurnEnded(TurnEnd::Failed)),
            "SessionEnd" => decoded.add(Event::SessionEnded),
            "command" => {
                let arguments = call.read::<Command>().args.unwrap_or_default();
                decoded.command = Some(TypedCommand::Arguments(arguments.into()));
            }
            _ => {}
        }
        // Not `Stop`, where context sends the agent back.
        if matches!(event, "SessionStart" | "UserPromptSubmit" | "PreToolUse")
            || event.starts_with("PostTool")
        {
            decoded.route.delivery = Delivery::History;
        }
        decoded.route.takes_arguments = event == "PreToolUse";
        decoded.route.halts = match event {
            "PreToolUse" | "PostToolUse" | "PostToolBatch" => Halts::Now,
            "PostToolUseFailure" => Halts::Soon,
            _ => Halts::No,
        };
        Some(decoded)
    }

    fn places_of_arguments(&self) -> &'static [&'static str] {
        &["/tool_input"]
    }

    fn encode(&self, hook: Hook, payload: &Value, reply: &Reply) -> String {
        let event = event_name(hook, payload);
        match &reply.answer {
            Some(answer) if hook == Hook::Command => {
                json!({"answer": as_markdown(answer)}).to_string()
            }
            Some(answer) => without_nulls(json!({
                "decision": "block",
                "reason": answer,
                "hookSpecificOutput": {"hookEventName": event, "suppressOriginalPrompt": true},
            })),
            // Before 2.1.163 only a block keeps a turn going, and it is drawn as a hook's error.
            // `prompt_id` came later still.
            None if reply.send_back.is_some() && payload.get("prompt_id").is_none() => {
                json!({"decision": "block", "reason": reply.send_back}).to_string()
            }
            None => {
                let output = json!({
                    "hookSpecificOutput": specific_output(event, reply),
                    "systemMessage": reply.notice,
                    "continue": reply.halt.as_ref().map(|_| false),
                    "stopReason": reply.halt,
                });
                with_new_arguments(output, "/hookSpecificOutput/updatedInput", reply)
            }
        }
    }
}

/// Cursor and Copilot run the hooks in Claude Code's settings too, and have hooks of their own.
fn is_run_by_another_host(call: &Call) -> bool {
    let by_cursor = call.payload.get("cursor_version").is_some();
    let by_copilot = call.machine.var("COPILOT_PROJECT_DIR").is_some()
        && call.payload.get("timestamp").is_some();
    by_cursor || by_copilot
}

/// Whether a program reads this session's output: `claude -p`, the Agent SDK or the GitHub Action.
fn is_scripted(machine: &Machine, session: &str) -> bool {
    // The variables are inherited, so without this session's id they are some outer run's.
    if machine.var("CLAUDE_CODE_SESSION_ID") != Some(session) {
        return false;
    }
    let entry = machine.var("CLAUDE_CODE_ENTRYPOINT").unwrap_or_default();
    match machine.var("CLAUDE_CODE_SESSION_ATTENDED") {
        // A background session is unattended too, but a person reads it later.
        Some(attended) => attended == "0" && entry != "cli",
        None => entry.starts_with("sdk-") || entry == "claude-code-github-action",
    }
}

/// One of our hooks serves several events, so the payload's own name comes first.
fn event_name(hook: Hook, payload: &Value) -> &str {
    given(payload["hook_event_name"].text()).unwrap_or(match hook {
        Hook::SessionStart => "SessionStart",
        Hook::Prompt => "UserPromptSubmit",
        Hook::PreTool => "PreToolUse",
        Hook::PostTool => "PostToolUse",
        Hook::PostToolFailure => "PostToolUseFailure",
        Hook::Message => "MessageDisplay",
        Hook::PreCompact => "PreCompact",
        Hook::Stop => "Stop",
        Hook::SessionEnd => "SessionEnd",
        Hook::Waiting => "Notification",
        Hook::Command | Hook::System => hook.name(),
    })
}

fn add_start(call: &Call, decoded: &mut Decoded) {
    let SessionStart { source } = call.read();
    if source == "compact" {
        decoded.add_compaction();
        return;
    }
    if source == "fork" {
        decoded.fork = Some(Fork::OfUnknown);
    }
    decoded.add(Event::SessionStarted);
}

fn add_tool(call: &Call, event: &str, decoded: &mut Decoded) {
    let ToolCall { tool_use_id, tool_name, tool_input } = call.read();
    let id = tool_use_id.as_ref();
    let tool = tools::called(tool_name, &tool_input);
    match event {
        "PreToolUse" => decoded.add_tool_starting(id, tool),
        "PostToolUse" => {
            let response = call.field("tool_response");
            decoded.add_tool_finished(id, tools::returned(tool, response));
            decoded.set_duration(&call.payload["duration_ms"]);
            decoded.add_job_news(background::polled(tool_name, &tool_input, response));
        }
        _ => {
            let ToolFailure { error, is_interrupt } = call.read();
            let tool = if is_interrupt {
                tool.ended(Outcome::Interrupted, error)
            } else {
                tools::failed(tool, error)
            };
            decoded.add_tool_finished(id, tool);
            decoded.set_duration(&call.payload["duration_ms"]);
        }
    }
}

fn add_request(call: &Call, decoded: &mut Decoded) {
    let ToolCall { tool_name, tool_input, .. } = call.read();
    let request = match tool_name {
        "AskUserQuestion" => Request::question(),
        _ => Request::permission_for(&tools::called(tool_name, &tool_input)),
    };
    decoded.add(Event::UserAsked(request));
}

fn add_notification(call: &Call, decoded: &mut Decoded) {
    match call.read::<Notification>().notification_type {
        Some("permission_prompt") => decoded.add(Event::UserAsked(Request::default())),
        Some("elicitation_dialog") => decoded.add(Event::UserAsked(Request::question())),
        // It comes a minute after any turn, also one whose end no hook reported.
        Some("idle_prompt") if !call.remembered(decoded).is_paused => {
            decoded.add(Event::TurnEnded(TurnEnd::Interrupted));
        }
        _ => {}
    }
}

/// A call whose input is rejected, such as an edit with no match, fires no event but the batch's.
fn add_rejected_calls(call: &Call, decoded: &mut Decoded) {
    for batched in call.read::<Batch>().tool_calls {
        let response = batched.tool_response.as_ref().map(output_text).unwrap_or_default();
        if response.starts_with(REJECTED) {
            let tool = tools::called(batched.tool_name, &batched.tool_input);
            decoded.add_tool_finished(batched.tool_use_id.as_ref(), tools::failed(tool, &response));
        }
    }
}

fn add_message_part(call: &Call, decoded: &mut Decoded) {
    let MessagePart { message_id, index, delta } = call.read();
    let part = StreamPart { message: hash(&message_id), index: index.as_u64().unwrap_or(0) as u32 };
    decoded.add_once((part.message, part.index, delta), Event::Text(delta.into(), Some(part)));
}

fn specific_output(event: &str, reply: &Reply) -> Option<Value> {
    let context = reply.context().or_else(|| reply.send_back.clone());
    let is_about_a_call = reply.permission().is_some() || reply.new_arguments.is_some();
    if context.is_none() && reply.display.is_none() && !is_about_a_call {
        return None;
    }
    Some(json!({
        "hookEventName": event,
        "additionalContext": context,
        "displayContent": reply.display,
        "permissionDecision": reply.permission(),
        "permissionDecisionReason": reply.denial().or(reply.question()),
    }))
}

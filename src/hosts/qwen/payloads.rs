//! What Qwen Code sends to a hook, and what it takes back.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Qwen, tools, transcripts};
use crate::hosts::common::json::{OrEmpty, given, output_text};
use crate::hosts::common::payloads::{Common, Notification, Stop, ToolCall};
use crate::hosts::common::replies::without_nulls;
use crate::hosts::{Call, Decoded, Payloads, Transcripts};
use crate::model::event::{Event, TurnEnd};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::request::Request;
use crate::model::route::Delivery;
use crate::model::tool::Outcome;
use crate::util::hash::hash;
use crate::util::processes;

/// The host does not wait for the hook that spends this.
const WAIT_FOR_FAILURE: Duration = Duration::from_secs(1);

#[derive(Default, Deserialize)]
struct Prompt<'a> {
    prompt: &'a str,
    /// Only a prompt that the user has just typed has it.
    submitted_prompt: Option<&'a str>,
    /// The same for all of one turn.
    prompt_id: Option<&'a str>,
}

#[derive(Default, Deserialize)]
struct ToolFailure<'a> {
    error: &'a str,
    is_interrupt: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Message<'a> {
    /// All of the message so far.
    displayed_text: &'a str,
    is_final: bool,
}

impl Payloads for Qwen {
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let common: Common = call.read();
        let mut decoded = Decoded::new(Some(common.session_id), common.cwd);
        decoded.subagent = common.agent_id.and_then(given).is_some();
        decoded.transcript = common.transcript_path.and_then(given).map(Into::into);
        // Only a run in a terminal has this variable.
        decoded.scripted = call.machine.var("QWEN_CODE_MESSAGING_SOCKET").is_none()
            && processes::is_below_a_prompted("qwen");
        if matches!(call.hook, Hook::Prompt | Hook::PreTool | Hook::Stop)
            && call.remembered(&decoded).awaits_check
        {
            decoded.add_job_news(transcripts::job_news(call.machine, common.session_id));
        }
        match call.hook {
            Hook::SessionStart if call.payload["source"] == "compact" => {}
            Hook::SessionStart => {
                decoded.add(Event::SessionStarted);
                // The ids of prompts begin again.
                decoded.bookmark = Some(0);
            }
            Hook::Prompt => add_prompt(call, &mut decoded),
            Hook::PreTool | Hook::PostTool | Hook::PostToolFailure => add_tool(call, &mut decoded),
            Hook::Message => {
                if let Message { displayed_text, is_final: true } = call.read() {
                    decoded.add_text(displayed_text);
                }
            }
            Hook::PreCompact => decoded.add_compaction(),
            Hook::Stop if call.payload["hook_event_name"] == "StopFailure" => {
                decoded.add(Event::TurnEnded(TurnEnd::Failed));
            }
            Hook::Stop => add_stop(call, &mut decoded),
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            Hook::Waiting => add_request(call, &mut decoded),
            Hook::Command | Hook::System => {}
        }
        Some(decoded)
    }

    fn places_of_arguments(&self) -> &'static [&'static str] {
        &["/tool_input"]
    }

    fn encode(&self, _hook: Hook, payload: &Value, reply: &Reply) -> String {
        let is_specific = reply.context().is_some() || reply.permission().is_some();
        // With no one to ask, the host refuses the call with the question as its reason.
        let specific = json!({
            "hookEventName": payload["hook_event_name"],
            "additionalContext": reply.context(),
            "permissionDecision": reply.permission(),
            "permissionDecisionReason": reply.denial().or(reply.question()),
        });
        // A typed command is answered by blocking its prompt, and a stop is blocked to go on.
        let reason = reply.answer.as_ref().or(reply.send_back.as_ref());
        let output = json!({
            "hookSpecificOutput": is_specific.then_some(specific),
            "systemMessage": reply.notice,
            "decision": reason.map(|_| "block"),
            "reason": reason,
        });
        without_nulls(output)
    }
}

/// This hook also fires after each batch of tools, with no text, and for a stop hook's reason.
/// The bookmark is a hash of the turn's id.
fn add_prompt(call: &Call, decoded: &mut Decoded) {
    let Prompt { prompt, submitted_prompt, prompt_id } = call.read();
    if prompt.trim().is_empty() && submitted_prompt.is_none() {
        return;
    }
    let turn = prompt_id.map(|id| u64::from(hash(id)));
    if submitted_prompt.is_none() && turn == Some(call.remembered(decoded).bookmark) {
        decoded.add(Event::Continued { after_prompt: false });
    } else {
        decoded.add_prompt(prompt);
        decoded.bookmark = turn;
    }
    decoded.route.delivery = Delivery::History;
}

fn add_tool(call: &Call, decoded: &mut Decoded) {
    let ToolCall { tool_use_id, tool_name, tool_input } = call.read();
    let (id, tool) = (tool_use_id.as_ref(), tools::called(tool_name, &tool_input));
    let tool = match call.hook {
        // The host ignores `updatedInput` at this hook, though its manual lists it.
        Hook::PreTool => return decoded.add_tool_starting(id, tool),
        Hook::PostTool => {
            let response = call.field("tool_response");
            let original = response["returnDisplay"]["originalContent"].as_str();
            tools::returned(tool, &output_text(&response["llmContent"]), false)
                .with_original(original.filter(|text| !text.is_empty()))
        }
        _ => match call.read() {
            ToolFailure { error, is_interrupt: Some(true) } => {
                tool.ended(Outcome::Interrupted, error)
            }
            ToolFailure { error, .. } => tools::returned(tool, error, true),
        },
    };
    decoded.add_tool_finished(id, tool);
    decoded.set_duration(&call.payload["duration_ms"]);
    decoded.route.delivery = Delivery::History;
}

fn add_stop(call: &Call, decoded: &mut Decoded) {
    let stop: Stop = call.read();
    let is_at_work = |task: &Value| task["agent_type"].is_string() && task["status"] == "running";
    if call.payload["background_tasks"].items().iter().any(is_at_work) {
        decoded.add_pause(stop.last_assistant_message.unwrap_or_default());
    } else {
        stop.add_to(decoded, false);
    }
}

fn add_request(call: &Call, decoded: &mut Decoded) {
    if call.payload["hook_event_name"] == "PermissionRequest" {
        let ToolCall { tool_name, tool_input, .. } = call.read();
        decoded.add(Event::UserAsked(match tool_name {
            "ask_user_question" => Request::question(),
            _ => Request::permission_for(&tools::called(tool_name, &tool_input)),
        }));
        return;
    }
    match call.read::<Notification>().notification_type {
        Some("permission_prompt") => decoded.add(Event::UserAsked(Request::default())),
        Some("idle_prompt") => add_idleness(call, decoded),
        _ => {}
    }
}

/// The host goes idle after any turn, also one that the user has interrupted, which has no stop.
/// After an error of the provider it does so before `StopFailure`, which is given time to come.
fn add_idleness(call: &Call, decoded: &mut Decoded) {
    let at_first = call.remembered(decoded);
    if !at_first.is_in_turn || at_first.is_paused {
        return;
    }
    std::thread::sleep(WAIT_FOR_FAILURE);
    if call.remembered(decoded).bookmark == at_first.bookmark {
        let end = match &decoded.transcript {
            Some(path) if Qwen.ends_in_error(path) => TurnEnd::Failed,
            _ => TurnEnd::Interrupted,
        };
        decoded.add(Event::TurnEnded(end));
    }
}

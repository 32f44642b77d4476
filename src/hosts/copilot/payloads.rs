//! What Copilot CLI sends to a hook, and what it takes back.

use serde::Deserialize;
use serde_json::{Value, json};

use super::tools::{called, failed, polled, returned};
use super::{Copilot, background, transcripts};
use crate::hosts::common::json::given;
use crate::hosts::common::payloads::Notification;
use crate::hosts::common::replies::{as_markdown, with_new_arguments};
use crate::hosts::{Call, Decoded, Payloads, TypedCommand};
use crate::model::event::{Event, Loss, TurnEnd};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::request::Request;
use crate::model::route::Delivery;
use crate::shell;

/// How the prompt begins with which the host reports the end of a command or a subagent.
const WAKE_UP: &str = "<system_notification>";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Common<'a> {
    session_id: &'a str,
    parent_agent_id: Option<&'a str>,
    cwd: Option<&'a str>,
    transcript_path: Option<&'a str>,
}

#[derive(Default, Deserialize)]
struct SessionStart<'a> {
    source: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prompt<'a> {
    prompt: &'a str,
    /// Only `userPromptTransformed` has it.
    transformed_prompt: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall<'a> {
    /// A call has no id, so this stands for one.
    timestamp: Option<Value>,
    tool_name: &'a str,
    tool_args: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolSuccess<'a> {
    #[serde(borrow)]
    tool_result: ToolResult<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult<'a> {
    text_result_for_llm: &'a str,
}

#[derive(Default, Deserialize)]
struct ToolFailure<'a> {
    error: &'a str,
}

impl Payloads for Copilot {
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let common: Common = call.read();
        let parent = common.parent_agent_id.and_then(given);
        let mut decoded = Decoded::new(parent.or(Some(common.session_id)), common.cwd);
        decoded.subagent = parent.is_some();
        let transcript = transcripts::path(call, common.transcript_path.and_then(given), &decoded);
        decoded.transcript.clone_from(&transcript);
        decoded.add_unreported_failure(call, self);
        let transcript = transcript.unwrap_or_default();
        // Where the transcript did not show a continuation at its prompt, the next stop does.
        if call.hook == Hook::Stop && call.payload["stop_hook_active"] == true {
            decoded.add(Event::Continued { after_prompt: true });
        }
        if call.hook != Hook::Command && !decoded.subagent {
            transcripts::catch_up(call, &transcript, &mut decoded);
        }
        match call.hook {
            Hook::SessionStart => {
                if call.read::<SessionStart>().source == "resume" {
                    decoded.add(Event::ContextLost(Loss::Start));
                }
                decoded.add(Event::SessionStarted);
            }
            Hook::Command | Hook::Prompt if call.read::<Prompt>().prompt.starts_with(WAKE_UP) => {
                decoded.add(Event::Woken);
            }
            // Commands are taken as the prompt is submitted. Notes go one event later, as it is
            // transformed, where no other hook's can displace them.
            Hook::Command => {
                decoded.command =
                    Some(TypedCommand::Prompt(as_typed(call.read::<Prompt>().prompt)));
            }
            Hook::Prompt => match call.read() {
                Prompt { prompt, .. } if transcripts::is_continuation(&transcript, prompt) => {
                    decoded.add(Event::Continued { after_prompt: false });
                }
                Prompt { prompt, transformed_prompt: Some(_) } => {
                    decoded.add(Event::Prompt(prompt.into()));
                }
                Prompt { prompt, transformed_prompt: None } => {
                    decoded.add_prompt(&as_typed(prompt));
                }
            },
            Hook::PreTool | Hook::PostTool | Hook::PostToolFailure => add_tool(call, &mut decoded),
            Hook::PreCompact => decoded.add_compaction(),
            Hook::Stop => {
                let answer = transcripts::last_message(&transcript).unwrap_or_default();
                if !decoded.subagent && background::has_subagent(&transcript) {
                    decoded.add_pause(&answer);
                } else {
                    decoded.add_stop(false, &answer, TurnEnd::Answered);
                }
            }
            Hook::SessionEnd => {
                if call.payload["reason"] == "error" {
                    decoded.add(Event::TurnEnded(TurnEnd::Failed));
                }
                decoded.add(Event::SessionEnded);
            }
            Hook::Waiting => match call.read::<Notification>().notification_type {
                Some("permission_prompt") => decoded.add(Event::UserAsked(permission(call))),
                Some("elicitation_dialog") => decoded.add(Event::UserAsked(Request::question())),
                _ => {}
            },
            Hook::Message | Hook::System => {}
        }
        if matches!(
            call.hook,
            Hook::SessionStart | Hook::Prompt | Hook::PostTool | Hook::PostToolFailure
        ) {
            decoded.route.delivery = Delivery::History;
        }
        Some(decoded)
    }

    fn places_of_arguments(&self) -> &'static [&'static str] {
        &["/toolArgs", "/tool_input"]
    }

    fn encode(&self, _hook: Hook, payload: &Value, reply: &Reply) -> String {
        let (context, prompt) = match (reply.context(), payload["transformedPrompt"].as_str()) {
            (Some(context), Some(prompt)) => (None, Some(format!("{prompt}\n\n{context}"))),
            (context, _) => (context, None),
        };
        let output = json!({
            "additionalContext": context,
            "modifiedTransformedPrompt": prompt,
            "handled": reply.answer.as_ref().map(|_| true),
            "responseContent": reply.answer.as_deref().map(as_markdown),
            "decision": reply.send_back.as_ref().map(|_| "block"),
            "reason": reply.send_back,
            "permissionDecision": reply.permission(),
            "permissionDecisionReason": reply.denial().or(reply.question()),
        });
        let answer = with_new_arguments(output, "/modifiedArgs", reply);
        // A line before the answer is shown to the user.
        match &reply.notice {
            Some(notice) => format!("{}\n{answer}", json!({"type": "progress", "message": notice})),
            None => answer,
        }
    }
}

/// The terminal expands `/inner-os …` into our skill before any hook sees it. This undoes that.
fn as_typed(prompt: &str) -> String {
    let is_our_skill = prompt.starts_with("The user explicitly invoked")
        && prompt.contains("<skill-context name=\"inner-os\">");
    if !is_our_skill {
        return prompt.into();
    }
    let arguments = prompt.lines().rev().find_map(|line| line.strip_prefix("ARGUMENTS: "));
    format!("/inner-os {}", arguments.unwrap_or_default())
}

fn permission(call: &Call) -> Request {
    let message = call.payload["message"].as_str().unwrap_or_default();
    match message.strip_prefix("Run command: ") {
        Some(command) => Request::permission_for(&shell::tool("bash", command)),
        None => Request::default(),
    }
}

fn add_tool(call: &Call, decoded: &mut Decoded) {
    let ToolCall { timestamp, tool_name, tool_args } = call.read();
    let time = timestamp.as_ref();
    let (tool, input) = called(tool_name, tool_args);
    match call.hook {
        Hook::PreTool => {
            decoded.route.takes_arguments = input.is_object();
            decoded.add_timed(time, Event::ToolStarting(tool));
        }
        Hook::PostTool => {
            let ToolSuccess { tool_result } = call.read();
            decoded.add_timed(
                time,
                Event::ToolFinished(returned(tool, tool_result.text_result_for_llm)),
            );
            decoded.add_job_news(polled(tool_name, &input, tool_result.text_result_for_llm));
        }
        _ => {
            let ToolFailure { error } = call.read();
            decoded.add_timed(time, Event::ToolFinished(failed(tool, error)));
        }
    }
}

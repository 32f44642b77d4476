//! What Gemini CLI sends to a hook, and what it takes back.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::tools::{called, polled, returned};
use super::{Gemini, transcripts};
use crate::hosts::common::json::{OrEmpty, output_text};
use crate::hosts::common::payloads::{Notification, Prompt};
use crate::hosts::common::replies::with_new_arguments;
use crate::hosts::{Call, Decoded, Payloads, Transcripts};
use crate::model::event::{Event, Loss, TurnEnd};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::request::Request;
use crate::model::route::{Delivery, Halts};
use crate::model::tool::Outcome;
use crate::util::hash::hash;
use crate::util::processes;
use crate::util::text::{non_empty, path_label};

#[derive(Default, Deserialize)]
struct Common<'a> {
    session_id: &'a str,
    cwd: Option<&'a str>,
    transcript_path: Option<&'a str>,
}

#[derive(Default, Deserialize)]
struct ToolCall<'a> {
    /// A call has no id, so this stands for one.
    timestamp: Option<Value>,
    tool_name: &'a str,
    tool_input: Value,
}

#[derive(Default, Deserialize)]
struct ToolResult {
    tool_response: ToolResponse,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResponse {
    llm_content: Value,
    /// A command that exits with an error sets none.
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
struct PreCompress<'a> {
    trigger: &'a str,
}

#[derive(Default, Deserialize)]
struct AfterAgent<'a> {
    prompt: Option<&'a str>,
    prompt_response: &'a str,
    stop_hook_active: bool,
}

/// `stop_hook_active` is lost once the agent calls a tool. But the payload still names the user's
/// prompt, while the last one that we saw was the hook's.
fn was_sent_back(call: &Call, decoded: &Decoded) -> bool {
    let AfterAgent { prompt, stop_hook_active, .. } = call.read();
    let prompts = prompt.zip(call.remembered(decoded).prompt);
    stop_hook_active || prompts.is_some_and(|(first, last)| hash(first) != last)
}

impl Payloads for Gemini {
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let common: Common = call.read();
        let mut decoded = Decoded::new(Some(common.session_id), common.cwd);
        decoded.transcript = common.transcript_path.filter(|path| !path.is_empty()).map(Into::into);
        decoded.add_unreported_failure(call, self);
        let transcript = Path::new(common.transcript_path.unwrap_or_default());
        if call.hook == Hook::Stop && was_sent_back(call, &decoded) {
            decoded.add(Event::Continued { after_prompt: true });
        }
        let compression = match call.hook {
            Hook::Prompt | Hook::PostTool | Hook::PostToolFailure | Hook::Stop => {
                transcripts::catch_up(call, transcript, &mut decoded)
            }
            _ => None,
        };
        match call.hook {
            Hook::SessionStart => decoded.add(Event::SessionStarted),
            Hook::Prompt => {
                decoded.add_prompt(call.read::<Prompt>().prompt);
                decoded.route.delivery = Delivery::History;
            }
            Hook::PreTool | Hook::PostTool | Hook::PostToolFailure => add_tool(call, &mut decoded),
            // This hook fires whether or not anything will be compressed. Only the transcript
            // tells, so the hook counts only where there is none.
            Hook::PreCompact => {
                if call.read::<PreCompress>().trigger == "manual" && !transcript.is_file() {
                    decoded.add_compaction();
                }
            }
            Hook::Stop => {
                let AfterAgent { prompt_response, .. } = call.read();
                decoded.add_text(prompt_response);
                // The response is all the turn's text, and only the transcript tells its end apart.
                let last_message = transcripts::last_message(transcript);
                let last_message = last_message
                    .filter(|text| prompt_response.trim_end().ends_with(text.trim_end()));
                let answer = last_message.as_deref().unwrap_or(prompt_response);
                let has_failed = self.ends_in_error(transcript);
                let end = if has_failed { TurnEnd::Failed } else { TurnEnd::Answered };
                decoded.add_stop(false, answer, end);
            }
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            Hook::Waiting => add_request(call, &mut decoded),
            Hook::Message | Hook::Command | Hook::System => {}
        }
        if let Some(compression) = compression {
            decoded.add_once((0_u32, &compression.id), Event::Compacted);
            if !compression.keeps_voice {
                decoded.add_once((1_u32, &compression.id), Event::ContextLost(Loss::Everything));
            }
        }
        Some(decoded)
    }

    fn places_of_arguments(&self) -> &'static [&'static str] {
        &["/tool_input"]
    }

    fn encode(&self, _hook: Hook, _payload: &Value, reply: &Reply) -> String {
        // With no one to ask, Gemini would end the whole run, so the call is held back instead.
        let question = reply.question().filter(|_| !processes::is_below_a_prompted("gemini"));
        let held_back = reply.question().and(reply.refusal()).filter(|_| question.is_none());
        // A typed command is answered by denying its prompt, and a stop is denied to go on.
        let reason =
            reply.answer.as_deref().or(reply.denial()).or(held_back).or(reply.send_back.as_deref());
        // Its dialog shows the `systemMessage`.
        let shown: Vec<_> = reply.notice.as_deref().into_iter().chain(question).collect();
        let output = json!({
            "hookSpecificOutput": reply.context().map(|text| json!({"additionalContext": text})),
            "systemMessage": non_empty(shown.join("\n")),
            "decision": reason.map(|_| "deny").or(question.map(|_| "ask")),
            "reason": reason.or(question),
            "continue": reply.halt.as_ref().map(|_| false),
            "stopReason": reply.halt,
        });
        with_new_arguments(output, "/hookSpecificOutput/tool_input", reply)
    }
}

fn add_tool(call: &Call, decoded: &mut Decoded) {
    let ToolCall { timestamp, tool_name, tool_input } = call.read();
    let time = timestamp.as_ref();
    let tool = called(tool_name, &tool_input);
    decoded.route.halts = Halts::Now;
    if call.hook == Hook::PreTool {
        decoded.route.takes_arguments = true;
        decoded.add_timed(time, Event::ToolStarting(tool));
        return;
    }
    let response = call.read::<ToolResult>().tool_response;
    if let Some(error) = &response.error {
        // The host drops context beside an error, so a note waits for the next event.
        decoded.add_timed(
            time,
            Event::ToolFinished(tool.ended(Outcome::Failed, error["message"].text())),
        );
    } else {
        let content = output_text(&response.llm_content);
        let original = call.payload["tool_response"]["returnDisplay"]["originalContent"].as_str();
        let tool = returned(tool, &content).with_original(original.filter(|it| !it.is_empty()));
        decoded.add_timed(time, Event::ToolFinished(tool));
        decoded.add_job_news(polled(tool_name, &tool_input, &content));
        decoded.route.delivery = Delivery::History;
    }
}

fn add_request(call: &Call, decoded: &mut Decoded) {
    let Notification { notification_type: Some("ToolPermission"), details } = call.read() else {
        return;
    };
    let details = details.unwrap_or_default();
    let request = match details["type"].text() {
        "ask_user" => Request::question(),
        "exec" => Request::permission_for(&called("run_shell_command", &details)),
        _ => Request { label: path_label(details["filePath"].text()), ..Request::default() },
    };
    decoded.add(Event::UserAsked(request));
}

//! What Codex sends to a hook, and what it takes back.

use serde::Deserialize;
use serde_json::{Value, json};

use super::rollout::Rollout;
use super::{Codex, scripted};
use crate::hosts::common::json::{OrEmpty, given, output_text};
use crate::hosts::common::payloads::{Prompt, Stop, ToolCall};
use crate::hosts::common::replies::without_nulls;
use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::hosts::{Call, Decoded, Fork, Payloads};
use crate::model::event::Event;
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::request::Request;
use crate::model::route::Delivery;
use crate::model::tool::Outcome;

pub const TOOLS: ToolTable = &[
    (&["Bash"], Shape::Shell("command")),
    (&["apply_patch"], Shape::Edit("path")),
    (&["write_stdin", "wait", "wait_agent"], Shape::Wait),
];

#[derive(Default, Deserialize)]
struct Common<'a> {
    session_id: &'a str,
    cwd: Option<&'a str>,
    agent_id: Option<&'a str>,
    transcript_path: Option<&'a str>,
    hook_event_name: Option<&'a str>,
}

#[derive(Default, Deserialize)]
pub struct SessionStart<'a> {
    pub source: &'a str,
}

impl Payloads for Codex {
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let common: Common = call.read();
        let mut decoded = Decoded::new(Some(common.session_id), common.cwd);
        decoded.subagent = common.agent_id.and_then(given).is_some();
        decoded.transcript = common.transcript_path.and_then(given).map(Into::into);
        let mut rollout = common.transcript_path.and_then(Rollout::open);
        if !decoded.subagent {
            let remembered = call.remembered(&decoded);
            decoded.scripted = scripted::is_scripted(call, rollout.as_ref(), remembered.scripted);
            if let Some(rollout) = &mut rollout {
                decoded.fork = rollout.meta.forked_from_id.clone().map(Fork::Of);
                rollout.catch_up(call, remembered.bookmark, &mut decoded);
            }
        }
        match call.hook {
            Hook::SessionStart => add_start(call, &mut decoded),
            Hook::Prompt => decoded.add_prompt(call.read::<Prompt>().prompt),
            Hook::PreTool => add_start_of_call(call, rollout, &mut decoded),
            Hook::Waiting => {
                let ToolCall { tool_name, tool_input, .. } = call.read();
                let request = Request::permission_for(&tool(TOOLS, tool_name, &tool_input));
                decoded.add(Event::UserAsked(request));
            }
            Hook::PostTool | Hook::PostToolFailure => add_result(call, rollout, &mut decoded),
            Hook::PreCompact => decoded.add(Event::Compacted),
            Hook::Stop if common.hook_event_name != Some("SubagentStop") => {
                let interrupted = common.hook_event_name == Some("Interrupt");
                call.read::<Stop>().add_to(&mut decoded, interrupted);
            }
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            Hook::Stop | Hook::Message | Hook::Command | Hook::System => {}
        }
        if event_that_takes_context(call.hook).is_some() {
            decoded.route.delivery = Delivery::History;
        }
        Some(decoded)
    }

    /// Codex's schemas are strict: one key too many discards the whole reply.
    fn places_of_arguments(&self) -> &'static [&'static str] {
        &["/tool_input"]
    }

    fn encode(&self, hook: Hook, _payload: &Value, reply: &Reply) -> String {
        if let Some(answer) = &reply.answer {
            return json!({"continue": false, "stopReason": answer}).to_string();
        }
        let context = reply.context();
        // Codex cannot ask, and takes new arguments only beside an `allow`.
        let runs_anew = reply.new_arguments.is_some() && reply.question().is_none();
        let refusal = reply.refusal().filter(|_| !runs_anew);
        let decision = if runs_anew { Some("allow") } else { refusal.map(|_| "deny") };
        let mut specific = Value::Null;
        if context.is_some() || reply.refusal().is_some() {
            specific = json!({
                "hookEventName": event_that_takes_context(hook),
                "additionalContext": context,
                "permissionDecision": decision,
                "permissionDecisionReason": refusal,
                "updatedInput": reply.new_arguments.as_ref().filter(|_| runs_anew),
            });
        }
        without_nulls(json!({
            "hookSpecificOutput": specific,
            "systemMessage": reply.notice,
            "decision": reply.send_back.as_ref().map(|_| "block"),
            "reason": reply.send_back,
        }))
    }
}

fn event_that_takes_context(hook: Hook) -> Option<&'static str> {
    match hook {
        Hook::SessionStart => Some("SessionStart"),
        Hook::Prompt => Some("UserPromptSubmit"),
        Hook::PreTool => Some("PreToolUse"),
        Hook::PostTool | Hook::PostToolFailure => Some("PostToolUse"),
        _ => None,
    }
}

fn add_start(call: &Call, decoded: &mut Decoded) {
    let SessionStart { source } = call.read();
    if source == "compact" {
        decoded.add_compaction();
        return;
    }
    if source == "fork" && decoded.fork.is_none() {
        decoded.fork = Some(Fork::OfUnknown);
    }
    decoded.add(Event::SessionStarted);
}

fn add_start_of_call(call: &Call, rollout: Option<Rollout>, decoded: &mut Decoded) {
    let ToolCall { tool_use_id, tool_name, tool_input } = call.read();
    let mut tool = tool(TOOLS, tool_name, &tool_input);
    if let (Some(mut rollout), Some(id), Some(cwd)) = (rollout, &tool_use_id, &decoded.folder)
        && let Some(workdir) = rollout.untold_workdir(id.text(), cwd)
    {
        tool = tool.run_in(&workdir);
    }
    decoded.route.takes_arguments = tool.shell.is_some();
    decoded.add_tool_starting(tool_use_id.as_ref(), tool);
    if tool_name == "request_user_input" {
        decoded.add(Event::UserAsked(Request::question()));
    }
}

fn add_result(call: &Call, mut rollout: Option<Rollout>, decoded: &mut Decoded) {
    let ToolCall { tool_use_id, tool_name, tool_input } = call.read();
    let id = tool_use_id.as_ref().map_or("", Value::text);
    if call.hook == Hook::PostTool
        && !decoded.subagent
        && rollout.as_mut().is_some_and(|rollout| rollout.awaits_output(id))
    {
        // The next hook finds the command in the rollout, with its exit code.
        return;
    }
    let is_cwd_told = rollout.as_ref().is_some_and(Rollout::tells_workdir);
    let output = output_text(call.field("tool_response"));
    let tool = tool(TOOLS, tool_name, &tool_input);
    let tool = if tool.shell.is_none() {
        // Other tools fire this event only when they succeed.
        tool.ended(Outcome::Ok, &output)
    } else if let Some((code, folder)) = rollout.and_then(|mut rollout| rollout.end_of(id)) {
        // Before 0.166 the payload's `cwd` is only the project.
        if is_cwd_told { tool } else { tool.run_in(&folder) }.exited(code, &output)
    } else {
        tool.ended(Outcome::Unknown, &output)
    };
    decoded.add_tool_finished(tool_use_id.as_ref(), tool.ending_job(id));
}

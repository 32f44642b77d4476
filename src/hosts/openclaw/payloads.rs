//! What our shim sends from OpenClaw: a handler's two arguments, `event` and `ctx`.

use serde::Deserialize;
use serde_json::Value;

use super::{OpenClaw, tools};
use crate::hosts::common::json::{given, text_blocks};
use crate::hosts::common::payloads::{Prompt, With};
use crate::hosts::common::pi_rows::ToolResult;
use crate::hosts::common::replies::{as_markdown, for_shim};
use crate::hosts::{Call, Decoded, Payloads, TypedCommand};
use crate::model::event::{Event, TurnEnd};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::route::Delivery;

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Common<'a> {
    ctx: Option<Context<'a>>,
    event: EventContext<'a>,
    /// The shim marks the later events of a turn that no user began.
    unattended: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context<'a> {
    session_key: Option<&'a str>,
    workspace_dir: Option<&'a str>,
    trigger: Option<&'a str>,
}

/// Some events have these in place of the context's.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct EventContext<'a> {
    session_key: Option<&'a str>,
    cwd: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall<'a> {
    tool_call_id: Option<Value>,
    tool_name: &'a str,
    params: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolEnd<'a> {
    tool_call_id: Option<Value>,
    tool_name: &'a str,
    args: Value,
    result: Value,
    is_error: bool,
}

#[derive(Default, Deserialize)]
struct Written<'a> {
    #[serde(borrow)]
    message: Message<'a>,
}

#[derive(Default, Deserialize)]
struct Message<'a> {
    role: &'a str,
    content: Value,
}

#[derive(Default, Deserialize)]
struct AgentEnd {
    success: Value,
}

#[derive(Default, Deserialize)]
struct Command<'a> {
    args: Option<&'a str>,
}

impl Payloads for OpenClaw {
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let mut decoded = identify(call.read());
        match call.hook {
            // A reset keeps the session's key.
            Hook::SessionStart => decoded.add(Event::SessionReset),
            Hook::Waiting => {}
            Hook::Prompt | Hook::System => {
                // Only the gateway announces a session's start.
                if decoded.session.is_some() && call.remembered(&decoded).scripted.is_none() {
                    decoded.add(Event::SessionStarted);
                }
                let prompt = Event::Prompt(call.read::<With<Prompt>>().event.prompt.into());
                // A run that a plugin has revised builds its prompt again.
                match call.payload["ctx"]["runId"].as_str() {
                    Some(run) => decoded.add_once(run, prompt),
                    None => decoded.add(prompt),
                }
                decoded.route.delivery = Delivery::Turn;
                decoded.route.builds_system_prompt = true;
            }
            Hook::PreTool => {
                let ToolCall { tool_call_id, tool_name, params } = call.read::<With<_>>().event;
                decoded.add_tool_starting(tool_call_id.as_ref(), tools::called(tool_name, &params));
                decoded.route.takes_arguments = true;
            }
            Hook::PostTool | Hook::PostToolFailure => {
                add_result(call, &mut decoded);
                decoded.route.delivery = Delivery::History;
            }
            Hook::Message => {
                let Written { message } = call.read::<With<_>>().event;
                if message.role == "assistant" {
                    decoded.add_answer(&text_blocks(&message.content));
                }
            }
            Hook::PreCompact => decoded.add(Event::Compacted),
            Hook::Stop => {
                let AgentEnd { success } = call.read::<With<_>>().event;
                let last = &call.payload["event"]["message"];
                if last["role"] == "assistant" {
                    decoded.add_answer(&text_blocks(&last["content"]));
                }
                decoded.add(Event::TurnEnded(TurnEnd::interrupted_if(success == false)));
            }
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            Hook::Command => {
                let arguments = call.read::<With<Command>>().event.args.unwrap_or_default();
                decoded.command = Some(TypedCommand::Arguments(arguments.into()));
            }
        }
        Some(decoded)
    }

    fn places_of_arguments(&self) -> &'static [&'static str] {
        &["/event/params", "/event/args"]
    }

    fn encode(&self, _hook: Hook, _payload: &Value, reply: &Reply) -> String {
        for_shim(&Reply { answer: reply.answer.as_deref().map(as_markdown), ..reply.clone() })
    }
}

fn identify(common: Common) -> Decoded {
    let context = common.ctx.unwrap_or_default();
    // The key is the one id that every event has.
    let key = context.session_key.and_then(given).or(common.event.session_key);
    let folder = context.workspace_dir.and_then(given).or(common.event.cwd);
    let mut decoded = Decoded::new(key, folder);
    // Heartbeats and cron jobs run the same hooks, and are left alone as subagents are.
    let is_automatic = context.trigger.and_then(given).is_some_and(|trigger| trigger != "user");
    let is_subagent = key.is_some_and(|key| key.contains(":subagent:"));
    decoded.subagent = is_subagent || is_automatic || common.unattended;
    decoded
}

fn add_result(call: &Call, decoded: &mut Decoded) {
    let ToolEnd { tool_call_id, tool_name, args, result, is_error } = call.read::<With<_>>().event;
    let (content, details) = (&result["content"], &result["details"]);
    let result = ToolResult { input: &args, content, details, is_error };
    let tool = tools::returned(tools::called(tool_name, &args), &result);
    decoded.add_tool_finished(tool_call_id.as_ref(), tool);
    decoded.add_job_news(tools::polled(tool_name, &result));
}

//! What our shim sends from OpenClaw: a handler's two arguments, `event` and `ctx`.

use serde::Deserialize;
use serde_json::Value;

use super::OpenClaw;
use crate::hosts::common::json::{OrEmpty, given, text_blocks};
use crate::hosts::common::payloads::Prompt;
use crate::hosts::common::replies::{as_markdown, for_shim};
use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::hosts::{Call, Decoded, Payloads, TypedCommand};
use crate::model::event::Event;
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::route::Delivery;
use crate::model::tool::{JobNews, Outcome, Tool};

const TOOLS: ToolTable = &[
    (&["exec"], Shape::Shell("command")),
    (&["read", "ls"], Shape::Read("path")),
    (&["write", "edit", "apply_patch"], Shape::Edit("path")),
    (&["process"], Shape::Wait),
];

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
struct With<T> {
    event: T,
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
struct ToolResult<'a> {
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
                decoded.add_tool_starting(tool_call_id.as_ref(), tool(TOOLS, tool_name, &params));
                decoded.route.takes_arguments = true;
            }
            Hook::PostTool | Hook::PostToolFailure => {
                let result: ToolResult = call.read::<With<_>>().event;
                decoded.add_tool_finished(result.tool_call_id.as_ref(), finished(&result));
                if result.tool_name == "process" {
                    decoded.add_job_news(polled(&result));
                }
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
                decoded.add(Event::TurnEnded { interrupted: success == false });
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

fn finished(call: &ToolResult) -> Tool {
    let tool = tool(TOOLS, call.tool_name, &call.args);
    let details = &call.result["details"];
    let output = text_blocks(&call.result["content"]);
    if call.tool_name == "process" && details["sessionId"].is_string() {
        // Any failure is that of the command which it asked after.
        tool.ended(Outcome::Ok, &output)
    } else if let Some(code) = details["exitCode"].as_i64() {
        // The host adds words of its own for an empty output, and for the exit code.
        let own_output = output.split("(Command exited with code").next().unwrap_or_default();
        tool.exited(code, own_output.trim_start_matches("(no output)"))
    } else if details["status"] == "running" {
        tool.left_running(details["sessionId"].text(), &output)
    } else if call.is_error {
        tool.ended(Outcome::Failed, &output)
    } else {
        tool.ended(Outcome::Ok, &output)
    }
}

/// What `process` has learnt: of one command, or with `list`, of all.
fn polled(call: &ToolResult) -> Vec<JobNews> {
    if matches!(call.args["action"].text(), "kill" | "remove") {
        return vec![JobNews::killed(call.args["sessionId"].text())];
    }
    let details = &call.result["details"];
    let mut news = Vec::new();
    for session in details["sessions"].items().iter().chain([details]) {
        let Some(id) = session["sessionId"].as_str() else { continue };
        let output = ["aggregated", "output", "tail"].iter().find_map(|key| session[key].as_str());
        news.push(JobNews::new(id, session["exitCode"].as_i64(), output.unwrap_or_default()));
    }
    news
}

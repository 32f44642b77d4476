//! What our shim sends from pi: a handler's `event`, and a part of its `ctx`.

use serde::Deserialize;
use serde_json::Value;

use super::{Pi, history, tools};
use crate::hosts::common::json::{OrEmpty, given, text_blocks};
use crate::hosts::common::payloads::{Prompt, With};
use crate::hosts::common::pi_rows::ToolResult;
use crate::hosts::common::replies::for_shim;
use crate::hosts::{Call, Decoded, Fork, Payloads, TypedCommand};
use crate::model::event::{Event, TurnEnd};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::request::Request;
use crate::model::route::{Delivery, Halts};

/// pi shows one dialog at a time, and gives it no id.
const DIALOG: u32 = 1;

#[derive(Default, Deserialize)]
struct Common<'a> {
    #[serde(borrow)]
    ctx: Context<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context<'a> {
    session_id: &'a str,
    session_file: Option<&'a str>,
    cwd: Option<&'a str>,
    #[serde(rename = "hasUI")]
    has_ui: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall<'a> {
    tool_call_id: Option<Value>,
    tool_name: &'a str,
    input: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolEnd {
    content: Value,
    details: Option<Value>,
    /// Of a command that has exited: its code, and its whole output.
    structured_content: Option<Value>,
    is_error: bool,
}

impl Payloads for Pi {
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let Common { ctx } = call.read();
        let event = &call.payload["event"];
        let mut decoded = Decoded::new(Some(ctx.session_id), ctx.cwd);
        decoded.transcript = ctx.session_file.and_then(given).map(Into::into);
        decoded.scripted = ctx.has_ui == Some(false);
        match call.hook {
            Hook::SessionStart => {
                if event["reason"] == "fork" {
                    decoded.fork =
                        history::id_of(event["previousSessionFile"].text()).map(Fork::Of);
                }
                decoded.add(Event::SessionStarted);
            }
            Hook::Prompt => {
                decoded.add(Event::Prompt(call.read::<With<Prompt>>().event.prompt.into()));
                decoded.route.delivery = Delivery::History;
                decoded.route.builds_system_prompt = true;
            }
            Hook::PreTool | Hook::PostTool | Hook::PostToolFailure => add_tool(call, &mut decoded),
            Hook::Message => decoded.add_answer(&text_blocks(&event["message"]["content"])),
            Hook::PreCompact => decoded.add(Event::Compacted),
            Hook::Stop => {
                let end = match event["outcome"].text() {
                    "error" => TurnEnd::Failed,
                    outcome => {
                        TurnEnd::interrupted_if(outcome == "aborted" || event["aborted"] == true)
                    }
                };
                let answer = text_blocks(&call.payload["answer"]);
                decoded.add_stop(call.payload["is_again"] == true, &answer, end);
                // Once the agent has settled, it cannot be sent back.
                decoded.route.can_send_back = event["outcome"] == "completed";
            }
            Hook::SessionEnd if event["reason"] != "reload" => decoded.add(Event::SessionEnded),
            Hook::Waiting if event["type"] == "ui_prompt_end" => {
                decoded.add(Event::UserReplied(DIALOG));
            }
            Hook::Waiting => {
                let request = if event["kind"] == "confirm" {
                    Request::default()
                } else {
                    Request::question()
                };
                decoded.add(Event::UserAsked(Request { reply_id: Some(DIALOG), ..request }));
            }
            Hook::Command => {
                decoded.command = Some(TypedCommand::Arguments(event["args"].text().into()));
            }
            Hook::SessionEnd | Hook::System => {}
        }
        Some(decoded)
    }

    fn places_of_arguments(&self) -> &'static [&'static str] {
        &["/event/input"]
    }

    fn encode(&self, _hook: Hook, _payload: &Value, reply: &Reply) -> String {
        for_shim(reply)
    }
}

fn add_tool(call: &Call, decoded: &mut Decoded) {
    let ToolCall { tool_call_id, tool_name, input } = call.read::<With<_>>().event;
    let tool = tools::called(tool_name, &input);
    decoded.route.halts = Halts::Now;
    if call.hook == Hook::PreTool {
        decoded.add_tool_starting(tool_call_id.as_ref(), tool);
        decoded.route.takes_arguments = true;
        return;
    }
    let ToolEnd { content, details, structured_content, is_error } = call.read::<With<_>>().event;
    let (details, whole) = (&details.unwrap_or_default(), structured_content.unwrap_or_default());
    let tool = match whole["exit_code"].as_i64().filter(|_| tool.shell.is_some()) {
        Some(code) => tool.exited(code, whole["output"].text()),
        None => tools::returned(
            tool,
            &ToolResult { input: &input, content: &content, details, is_error },
        ),
    };
    decoded.add_tool_finished(tool_call_id.as_ref(), tool);
    decoded.route.delivery = Delivery::History;
}

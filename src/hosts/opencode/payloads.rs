//! What our shim sends from OpenCode: a hook's `input` and `output`, or an `event` from its bus.

use serde::Deserialize;
use serde_json::Value;

use super::OpenCode;
use super::tools::{called, returned, threw};
use crate::hosts::common::json::{OrEmpty, given, output_text, text_blocks};
use crate::hosts::common::replies::for_shim;
use crate::hosts::{Call, Decoded, Payloads, TypedCommand};
use crate::model::event::{Event, TurnEnd};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::request::Request;
use crate::model::route::Delivery;
use crate::util::hash::hash;
use crate::util::text::path_label;

/// How the system prompts of the host's own side requests begin.
const SIDE_REQUESTS: [&str; 2] = ["You are a title generator", "You are a context summarization"];

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Common<'a> {
    input: Option<InSession<'a>>,
    event: Option<BusEvent<'a>>,
    directory: Option<&'a str>,
    /// The shim sets it for a subagent's session.
    parent: Option<&'a str>,
}

#[derive(Deserialize)]
struct InSession<'a> {
    #[serde(rename = "sessionID")]
    session_id: Option<&'a str>,
}

#[derive(Default, Deserialize)]
struct BusEvent<'a> {
    r#type: &'a str,
    properties: Properties<'a>,
}

#[derive(Default, Deserialize)]
struct Properties<'a> {
    #[serde(rename = "sessionID")]
    session_id: &'a str,
    info: Option<SessionInfo<'a>>,
    /// A tool call that threw.
    part: Option<ToolPart<'a>>,
}

#[derive(Deserialize)]
struct SessionInfo<'a> {
    #[serde(rename = "parentID")]
    parent_id: Option<&'a str>,
}

#[derive(Deserialize)]
struct ToolPart<'a> {
    #[serde(rename = "callID")]
    call_id: Option<Value>,
    tool: &'a str,
    state: ToolState<'a>,
}

#[derive(Deserialize)]
struct ToolState<'a> {
    input: Value,
    error: &'a str,
}

#[derive(Default, Deserialize)]
struct Input<T> {
    input: T,
}

#[derive(Default, Deserialize)]
struct Output<T> {
    output: T,
}

#[derive(Default, Deserialize)]
struct SystemPrompt<'a> {
    #[serde(borrow)]
    system: Vec<&'a str>,
}

#[derive(Default, Deserialize)]
struct Prompt {
    parts: Value,
}

#[derive(Default, Deserialize)]
struct ToolCall<'a> {
    #[serde(rename = "callID")]
    call_id: Option<Value>,
    tool: &'a str,
}

#[derive(Default, Deserialize)]
struct Arguments {
    args: Value,
}

#[derive(Default, Deserialize)]
struct Message<'a> {
    text: &'a str,
}

#[derive(Default, Deserialize)]
struct Command<'a> {
    /// Set if the model called our tool.
    tool: Option<&'a str>,
    arguments: Option<&'a str>,
}

impl Payloads for OpenCode {
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let common: Common = call.read();
        let event = common.event.unwrap_or_default();
        let own = common.input.and_then(|input| given(input.session_id?));
        let own = own.or(given(event.properties.session_id));
        let parent = common.parent.and_then(given);
        let parent = parent.or(event.properties.info.and_then(|info| given(info.parent_id?)));
        let mut decoded = Decoded::new(parent.or(own), common.directory);
        decoded.subagent = parent.is_some();

        match call.hook {
            Hook::System => {
                decoded.route.builds_system_prompt = own.is_some() && !is_side_request(call);
            }
            Hook::SessionStart => decoded.add(Event::SessionStarted),
            Hook::Prompt => {
                let Prompt { parts } = call.read::<Output<_>>().output;
                // The shim leaves out the parts that a plugin made up, so its prompt has none.
                if parts.as_array().is_some_and(Vec::is_empty) {
                    decoded.add(Event::Continued { after_prompt: false });
                } else {
                    decoded.add(Event::Prompt(text_blocks(&parts)));
                }
                decoded.route.delivery = Delivery::History;
            }
            Hook::PreTool => {
                let ToolCall { call_id, tool: name } = call.read::<Input<_>>().input;
                let Arguments { args } = call.read::<Output<_>>().output;
                decoded.add_tool_starting(call_id.as_ref(), called(name, &args));
                decoded.route.takes_arguments = true;
            }
            Hook::PostTool | Hook::PostToolFailure => {
                match &event.properties.part {
                    Some(ToolPart { call_id, tool, state }) => {
                        let tool = threw(called(tool, &state.input), state.error);
                        decoded.add_tool_finished(call_id.as_ref(), tool);
                    }
                    None => add_result(call, &mut decoded),
                }
                decoded.route.delivery = Delivery::History;
            }
            Hook::Message => decoded.add_answer(call.read::<Output<Message>>().output.text),
            Hook::PreCompact => decoded.add(Event::Compacted),
            Hook::Stop => {
                // The shim forbids a send-back after an error, as another prompt would fail too.
                let has_failed = call.payload["can_send_back"] == false;
                let end = match event.r#type {
                    "session.error" => TurnEnd::Interrupted,
                    _ if has_failed => TurnEnd::Failed,
                    _ => TurnEnd::Answered,
                };
                decoded.add_stop(false, call.payload["answer"].text(), end);
            }
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            Hook::Waiting => decoded.add(request_or_reply(&call.payload["event"])),
            Hook::Command => decoded.command = Some(typed_command(call)),
        }
        Some(decoded)
    }

    fn places_of_arguments(&self) -> &'static [&'static str] {
        &["/output/args", "/input/args", "/args"]
    }

    fn encode(&self, _hook: Hook, _payload: &Value, reply: &Reply) -> String {
        for_shim(reply)
    }
}

fn is_side_request(call: &Call) -> bool {
    let SystemPrompt { system } = call.read::<Output<_>>().output;
    let opening = system.first().unwrap_or(&"");
    SIDE_REQUESTS.iter().any(|start| opening.starts_with(start))
}

fn request_or_reply(event: &Value) -> Event {
    let properties = &event["properties"];
    let reply_id = Some(hash(&properties["id"]));
    match event["type"].text() {
        "question.asked" => Event::UserAsked(Request { reply_id, ..Request::question() }),
        "permission.asked" => {
            let (name, metadata) = (properties["permission"].text(), &properties["metadata"]);
            let label = match metadata["filepath"].as_str() {
                Some(path) => path_label(path),
                None => Request::permission_for(&called(name, metadata)).label,
            };
            Event::UserAsked(Request { label, reply_id, ..Request::default() })
        }
        _ => Event::UserReplied(hash(&properties["requestID"])),
    }
}

fn typed_command(call: &Call) -> TypedCommand {
    let command: Command = call.read::<Input<_>>().input;
    let arguments = command.arguments.unwrap_or_default().into();
    match command.tool {
        Some(_) => TypedCommand::ToolArguments(arguments),
        None => TypedCommand::Arguments(arguments),
    }
}

fn add_result(call: &Call, decoded: &mut Decoded) {
    let ToolCall { call_id, tool: name } = call.read::<Input<_>>().input;
    let Arguments { args } = call.read::<Input<_>>().input;
    let result: Value = call.read::<Output<_>>().output;
    // An MCP tool's result has `content` instead.
    let output = output_text(result.get("output").unwrap_or(&result["content"]));
    let tool = returned(called(name, &args), result["metadata"].get("exit"), &output);
    let is_new = result["metadata"]["exists"] == false;
    decoded.add_tool_finished(call_id.as_ref(), tool.created(is_new));
}

//! What our shim sends from Hermes: a callback's keyword arguments, and a few fields of its own.

use serde::Deserialize;
use serde_json::Value;

use super::{Hermes, tools, transcripts};
use crate::hosts::common::json::{OrEmpty, given, text_blocks};
use crate::hosts::common::replies::for_shim;
use crate::hosts::{Call, Decoded, Payloads, TypedCommand};
use crate::model::event::{Event, TurnEnd};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::request::Request;
use crate::model::route::Delivery;
use crate::shell;
use crate::util::hash::hash;

#[derive(Default, Deserialize)]
struct Common<'a> {
    /// A command on a gateway has none, nor has a session that ends before its first prompt.
    session_id: Option<&'a str>,
    platform: Option<&'a str>,
    cwd: Option<&'a str>,
    /// Where the terminal was as the call began. A `cd` lasts, also for the file tools.
    terminal_cwd: Option<&'a str>,
    /// The shim sets it for a subagent's session.
    parent: Option<&'a str>,
}

#[derive(Default, Deserialize)]
struct Prompt {
    user_message: Value,
}

#[derive(Default, Deserialize)]
struct ToolCall<'a> {
    tool_call_id: Option<Value>,
    tool_name: &'a str,
    args: Value,
}

#[derive(Default, Deserialize)]
struct ToolResult<'a> {
    /// Usually JSON inside a string.
    result: Value,
    status: Option<&'a str>,
    error_message: Option<&'a str>,
    /// The shim sets it for a call that a script made through `execute_code`.
    in_script: bool,
    /// The shim sets it for a result to which nothing can be added.
    is_sealed: bool,
}

#[derive(Default, Deserialize)]
struct Message<'a> {
    text: Option<&'a str>,
}

#[derive(Default, Deserialize)]
struct Stop<'a> {
    interrupted: bool,
    final_response: Option<&'a str>,
    /// Only `pre_verify` has it, which comes before the end of a turn that edited files.
    attempt: Option<u64>,
}

#[derive(Default, Deserialize)]
struct Command<'a> {
    args: &'a str,
}

/// Our shim sends this as the user is asked, and again as they reply.
#[derive(Default, Deserialize)]
struct Waiting<'a> {
    /// A question has none.
    command: Option<&'a str>,
    replied: bool,
}

impl Payloads for Hermes {
    fn decode(&self, call: &Call) -> Option<Decoded> {
        let common: Common = call.read();
        let parent = common.parent.and_then(given);
        let mut decoded = Decoded::new(parent.or(common.session_id), common.cwd);
        decoded.working_folder = common.terminal_cwd.and_then(given).map(Into::into);
        decoded.subagent = parent.is_some() || common.platform == Some("subagent");
        match call.hook {
            Hook::SessionStart => decoded.add(Event::SessionStarted),
            Hook::Prompt => {
                let Prompt { user_message } = call.read();
                decoded.add(Event::Prompt(text_blocks(&user_message)));
                transcripts::read_history(call, &mut decoded);
                // Hermes drops our context from a message that is not plain text.
                if !user_message.is_array() {
                    decoded.route.delivery = Delivery::History;
                }
            }
            Hook::PreTool | Hook::PostTool | Hook::PostToolFailure => add_tool(call, &mut decoded),
            Hook::Message => {
                decoded.add_answer(call.read::<Message>().text.unwrap_or_default());
            }
            Hook::Stop => {
                let Stop { interrupted, final_response, attempt } = call.read();
                let is_again = attempt.is_some_and(|attempt| attempt > 0);
                let end = TurnEnd::interrupted_if(interrupted);
                decoded.add_stop(is_again, final_response.unwrap_or_default(), end);
                decoded.route.can_send_back = attempt.is_some();
            }
            Hook::SessionEnd => decoded.add(Event::SessionEnded),
            Hook::Command => {
                let Command { args } = call.read();
                decoded.command = Some(TypedCommand::Arguments(args.into()));
            }
            Hook::Waiting => decoded.add(request_or_reply(call)),
            Hook::PreCompact | Hook::System => {}
        }
        Some(decoded)
    }

    fn places_of_arguments(&self) -> &'static [&'static str] {
        &["/args", "/tool_input"]
    }

    fn encode(&self, _hook: Hook, _payload: &Value, reply: &Reply) -> String {
        for_shim(reply)
    }
}

fn request_or_reply(call: &Call) -> Event {
    let Waiting { command, replied } = call.read();
    let id = hash(command);
    if replied {
        return Event::UserReplied(id);
    }
    let request = match command {
        Some(command) => Request::permission_for(&shell::tool("terminal", command)),
        None => Request::question(),
    };
    Event::UserAsked(Request { reply_id: Some(id), ..request })
}

fn add_tool(call: &Call, decoded: &mut Decoded) {
    let ToolCall { tool_call_id, tool_name, args } = call.read();
    let tool = tools::called(tool_name, &args);
    if call.hook == Hook::PreTool {
        decoded.add_tool_starting(tool_call_id.as_ref(), tool);
        decoded.route.takes_arguments = true;
        return;
    }
    let ToolResult { result: raw, status, error_message, in_script, is_sealed } = call.read();
    let result = tools::result_in(raw.text());
    let error = (status == Some("error")).then(|| error_message.unwrap_or_default());
    let tool = match status {
        Some("blocked") => tool.refused(),
        _ => tools::returned(tool, raw.text(), &result, error),
    };
    decoded.add_tool_finished(tool_call_id.as_ref(), tool);
    decoded.set_duration(&call.payload["duration_ms"]);
    if tool_name == "process" {
        decoded.add_job_news(tools::polled(&args, &result));
    }
    // A call from a script answers the script, so the note waits for the script's own result.
    if !in_script && !is_sealed {
        decoded.route.delivery = Delivery::History;
    }
}

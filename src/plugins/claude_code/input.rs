//! An event as Claude Code would have sent it. Nothing in it is redacted.

use serde_json::{Value, json};

use super::{event_called, name_of};
use crate::hosts;
use crate::model::action::{Action, Change, How};
use crate::model::event::Event;
use crate::model::tool::{Outcome, Tool, ToolKind};
use crate::plugins::manifest::Plugin;
use crate::plugins::message::{Message, Origin};
use crate::plugins::run::Task;
use crate::util::text::lists;

/// Claude Code's names for tools that we know only by name, with those of the other hosts.
const OTHER_TOOLS: [(&str, &str); 4] = [
    ("WebFetch", "webfetch web_fetch web_extract"),
    ("WebSearch", "websearch web_search google_web_search"),
    ("Agent", "task spawn_agent delegate_task invoke_agent sessions_spawn"),
    ("TodoWrite", "todowrite write_todos"),
];

/// A patch gives a run for each file, as Claude Code edits one file a call.
pub fn tasks<'a>(plugin: &Plugin, origin: &Origin, messages: &[Message<'a>]) -> Vec<Task<'a>> {
    let mut tasks = Vec::new();
    if let Some(name) = origin.payload["hook_event_name"].as_str()
        && origin.host == hosts::DEFAULT.name
    {
        tasks.extend(
            own_task(name, origin, messages).filter(|task| plugin.wants(task.event, task.tool)),
        );
    } else {
        let wanted = messages.iter().filter(|message| plugin.wants(message.name, message.tool()));
        for message in wanted.filter(|message| !is_cut_off(message)) {
            let payloads = translate(message, origin);
            let parts = payloads.len();
            tasks.extend(payloads.into_iter().map(|payload| Task::of(message, payload, parts)));
        }
    }
    tasks.retain(|task| {
        let subject = task.input["tool_name"].as_str().or(task.input["source"].as_str());
        subject.is_none_or(|subject| plugin.matcher.takes(subject))
    });
    tasks
}

/// On Claude Code the script hears the host's own event, whatever we make of it.
fn own_task<'a>(name: &str, origin: &Origin, messages: &[Message<'a>]) -> Option<Task<'a>> {
    let tool = messages.iter().find_map(Message::tool);
    let input = origin.payload.clone();
    Some(Task { event: event_called(name)?, input, tool, was_interrupted: false, parts: 1 })
}

/// Claude Code fires no hook of these for a turn or a call that the user has cut off.
fn is_cut_off(message: &Message) -> bool {
    message.event.cuts_the_turn_off()
        || message.tool().is_some_and(|tool| tool.outcome == Outcome::Interrupted)
}

fn translate(message: &Message, origin: &Origin) -> Vec<Value> {
    let mut common = json!({
        "session_id": origin.session.unwrap_or_default(),
        "transcript_path": origin.payload["transcript_path"].as_str().unwrap_or_default(),
        "cwd": message.folder(origin),
        "permission_mode": "default",
        "hook_event_name": name_of(message.name),
    });
    if origin.subagent {
        common["agent_id"] = "subagent".into();
    }
    match message.event {
        Event::ToolStarting(tool) | Event::ToolFinished(tool) => {
            let calls = calls(tool, message, origin).into_iter();
            return calls
                .map(|(name, input)| with_call(common.clone(), message, name, input))
                .collect();
        }
        Event::Prompt(prompt) => common["prompt"] = prompt.as_str().into(),
        Event::TurnEnded(_) => {
            common["stop_hook_active"] = origin.turn.was_sent_back.into();
            common["last_assistant_message"] = origin.turn.answer.unwrap_or_default().into();
        }
        Event::Compacted => common["source"] = "compact".into(),
        _ => {
            let source =
                origin.payload["source"].as_str().filter(|source| lists("resume clear", source));
            common["source"] = source.unwrap_or("startup").into();
        }
    }
    vec![common]
}

fn with_call(mut payload: Value, message: &Message, name: &str, input: Value) -> Value {
    let Some(tool) = message.tool() else { return payload };
    payload["tool_name"] = name.into();
    payload["tool_use_id"] = format!("toolu_{:08x}", tool.call).into();
    match message.event {
        Event::ToolFinished(_) if tool.failed() => {
            let code = tool.exit_code.map(|code| format!("Exit code {code}\n"));
            payload["error"] = (code.unwrap_or_default() + &tool.output).into();
        }
        Event::ToolFinished(_) if tool.shell.is_some() => {
            payload["tool_response"] =
                json!({"stdout": tool.output, "stderr": "", "interrupted": false});
        }
        Event::ToolFinished(_) if tool.kind == ToolKind::Edit => {
            payload["tool_response"] = json!({"filePath": input["file_path"], "success": true});
        }
        Event::ToolFinished(_) => payload["tool_response"] = json!({"content": tool.output}),
        _ => {}
    }
    payload["tool_input"] = input;
    payload
}

/// The calls by which Claude Code would have done the same: each tool's name and its input.
fn calls<'a>(tool: &'a Tool, message: &Message, origin: &Origin) -> Vec<(&'a str, Value)> {
    let name = tool.name.to_ascii_lowercase();
    let mut edits = Vec::new();
    // Codex may send a patch through its shell.
    for action in
        tool.actions.iter().filter(|action| tool.shell.is_none() || action.has_word("apply_patch"))
    {
        edits.extend(
            message.changes(action, origin).into_iter().map(|(path, change)| edit(&path, change)),
        );
    }
    let call = match tool.kind {
        _ if tool.shell.is_some() => ("Bash", json!({"command": tool.target})),
        ToolKind::Edit => return edits,
        ToolKind::Read => {
            ("Read", json!({"file_path": message.path(origin, &Action::default(), &tool.target)}))
        }
        ToolKind::Search => {
            let arguments = origin.arguments();
            let mut input = json!({"pattern": tool.target});
            if let Some(path) = ["path", "dir_path"].iter().find_map(|key| arguments[key].as_str())
            {
                input["path"] = message.path(origin, &Action::default(), path).into();
            }
            (if name.contains("glob") { "Glob" } else { "Grep" }, input)
        }
        _ => {
            let known = OTHER_TOOLS.iter().find(|(_, others)| lists(others, &name));
            (known.map_or(tool.name.as_str(), |(name, _)| name), origin.arguments())
        }
    };
    edits.insert(0, call);
    edits
}

/// Claude Code has no tool that deletes a file, so that comes as an edit with no text.
fn edit(path: &str, change: &Change) -> (&'static str, Value) {
    let rewrite = change.rewrite.clone().unwrap_or_default();
    if matches!(change.how, How::Written | How::WrittenAsPatcher) {
        return ("Write", json!({"file_path": path, "content": rewrite.new}));
    }
    let old = rewrite.old.as_deref().unwrap_or_default();
    ("Edit", json!({"file_path": path, "old_string": old, "new_string": rewrite.new}))
}

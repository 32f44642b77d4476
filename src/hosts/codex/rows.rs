//! The tool calls in a rollout's rows, for a running session and a saved one alike.
//!
//! Since 0.150 a call that ran leaves an item. Before that, and for a call that Codex rejects,
//! there are only the call and the text that the model got back.

use std::fmt::Write;

use serde_json::Value;

use super::payloads::TOOLS;
use crate::hosts::common::json::{OrEmpty, output_text};
use crate::hosts::common::tools::{command, tool};
use crate::model::tool::{Outcome, Tool, ToolKind};
use crate::shell;
use crate::util::hash::hash;

pub const BAD_PATCH: &str = "apply_patch verification failed";
pub const STILL_RUNNING: &str = "Process running with session ID ";
/// How the text for the model begins if the call did not run.
pub const REJECTIONS: [&str; 4] =
    ["patch rejected", "exec_command failed", "failed in sandbox", "Script failed"];
/// The answer to a call of a tool that does not exist. No hook fires for it, so it is no step.
const NO_SUCH_TOOL: &str = "unsupported call";
/// The tool that runs a script, which calls the other tools.
const SCRIPT: &str = "exec";

/// What the text that the model got says of its call.
pub enum Answer {
    Exited(i64, String),
    /// With the id by which the model polls it.
    Running(String),
    Failed(String),
    Refused,
    Other(String),
}

impl Answer {
    /// `None` if this is not a call's output.
    pub fn of(payload: &Value) -> Option<Self> {
        if !payload["type"].text().ends_with("call_output") {
            return None;
        }
        Some(Self::in_output(&payload["output"]))
    }

    pub fn in_output(output: &Value) -> Self {
        let text = output_text(output);
        if text.starts_with("{\"output\":")
            && let Ok(result) = serde_json::from_str::<Value>(&text)
            && let Some(code) = result["metadata"]["exit_code"].as_i64()
        {
            return Self::Exited(code, result["output"].text().into());
        }
        let first_line = text.lines().next().unwrap_or_default();
        if first_line.contains("rejected by user\"")
            || first_line.ends_with("rejected by user")
            || first_line.starts_with("aborted")
        {
            return Self::Refused;
        }
        // Early versions report so any command that fails under the sandbox.
        if text.starts_with("failed in sandbox")
            && let Some((_, rest)) = text.split_once("exit code: ")
            && let Some((code, output)) = rest.split_once(", stdout: ")
            && let Ok(code) = code.parse()
        {
            return Self::Exited(code, output.into());
        }
        if REJECTIONS.iter().chain([&BAD_PATCH]).any(|start| text.starts_with(start)) {
            return Self::Failed(text.into());
        }
        let (heading, output) = text.split_once("Output:\n").unwrap_or_default();
        for line in heading.lines() {
            let code =
                line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "));
            if let Some(code) = code.and_then(|code| code.parse().ok()) {
                return Self::Exited(code, output.into());
            }
            if let Some(session) = line.strip_prefix(STILL_RUNNING) {
                return Self::Running(session.into());
            }
        }
        Self::Other(text.into())
    }

    /// The call as it ended. `None` if it has not, or if it is a script whose calls have their own
    /// rows.
    pub fn finish(&self, tool: Tool) -> Option<Tool> {
        match self {
            Self::Running(_) => None,
            Self::Other(text) if text.starts_with(NO_SUCH_TOOL) => None,
            Self::Failed(text) | Self::Other(text) if tool.name == SCRIPT => of_script(tool, text),
            Self::Exited(code, output) => Some(tool.exited(*code, output)),
            Self::Refused => Some(tool.refused()),
            Self::Failed(text) if text.starts_with(BAD_PATCH) => Some(bad_patch(text)),
            Self::Failed(text) => Some(tool.ended(Outcome::Failed, text)),
            Self::Other(text) if tool.shell.is_some() => Some(tool.ended(Outcome::Unknown, text)),
            Self::Other(text) => Some(tool.ended(Outcome::Ok, text)),
        }
    }
}

/// Whatever this call asks for.
pub fn any_call(call: &Value) -> Tool {
    if let Some(command_or_patch) = called(call) {
        return command_or_patch;
    }
    let (namespace, name) = (call["namespace"].text(), call["name"].text());
    if name == SCRIPT {
        let script = call["input"].text();
        return Tool {
            target: script.into(),
            ..Tool::new(name, ToolKind::Execute, "", hash(script))
        };
    }
    // Hooks get these two names joined so.
    let separator = if namespace.starts_with("mcp__") { "__" } else { "" };
    tool(TOOLS, &format!("{namespace}{separator}{name}"), &arguments_of(call))
}

/// The command or the patch that this call asks for.
pub fn called(call: &Value) -> Option<Tool> {
    if call["name"] == "apply_patch" {
        let arguments = arguments_of(call);
        let patch = call.get("input").unwrap_or(&arguments["input"]);
        return Some(Tool::patch("apply_patch", patch.text()));
    }
    let arguments = arguments_of(call);
    let line = match call["name"].text() {
        "exec_command" => arguments["cmd"].as_str()?,
        "shell_command" => arguments["command"].as_str()?,
        "shell" => arguments["command"].items().last()?.as_str()?,
        _ => return None,
    };
    // Codex takes a patch out of the shell, and reports it as a patch.
    if line.starts_with("apply_patch") || line.starts_with("*** Begin Patch") {
        return Some(Tool::patch("apply_patch", line));
    }
    Some(command("Bash", &arguments, line))
}

/// The id of the command that this call polls, if it is a poll.
pub fn polled_session(call: &Value) -> Option<String> {
    if call["name"] == "write_stdin" {
        Some(arguments_of(call)["session_id"].to_string())
    } else {
        None
    }
}

fn arguments_of(call: &Value) -> Value {
    serde_json::from_str(call["arguments"].text()).unwrap_or_default()
}

pub fn is_script_of_commands(tool: &Tool) -> bool {
    tool.name == SCRIPT
        && ["exec_command(", "shell_command("].iter().any(|call| tool.target.contains(call))
}

/// What went wrong in a script that calls tools, unless the tool left an item of its own.
fn of_script(script: Tool, text: &str) -> Option<Tool> {
    // A command may print these words too, so the script must have sent a patch.
    if let Some(start) = text.find(BAD_PATCH)
        && script.target.contains("apply_patch(")
    {
        return Some(bad_patch(&text[start..]));
    }
    let (_, error) = text.strip_prefix("Script failed")?.split_once("Script error:")?;
    if error.trim_start().starts_with("exec_command failed") {
        return None;
    }
    Some(Tool { target: String::new(), ..script.ended(Outcome::Failed, error) })
}

fn bad_patch(text: &str) -> Tool {
    let error = text.strip_prefix(BAD_PATCH).unwrap_or(text);
    Tool::new("apply_patch", ToolKind::Edit, path_in(error), hash(error))
        .ended(Outcome::Failed, error)
}

/// The file that a patch's error names, or `""`.
fn path_in(error: &str) -> &str {
    let first_line = error.lines().next().unwrap_or_default();
    let leads = ["lines in ", "' in ", "to update "];
    let Some((_, rest)) = leads.iter().find_map(|lead| first_line.rsplit_once(lead)) else {
        return "";
    };
    rest.split(": ").next().unwrap_or(rest).trim_end_matches(':')
}

/// Whether this ends a turn with an error, for which no hook fires.
pub fn is_failed_end(payload: &Value) -> bool {
    payload["type"] == "task_complete" && payload["error"].is_object()
}

/// The type of the item that this row completes, or `""`.
pub fn completed_type(row: &Value) -> &str {
    let payload = &row["payload"];
    if payload["type"] == "item_completed" { payload["item"]["type"].text() } else { "" }
}

/// From a `CommandExecution` item.
pub fn executed(item: &Value) -> Tool {
    // The command line is the last argument of a shell.
    let line = item["command"].items().last().map_or("", Value::text);
    let tool = shell::tool("Bash", line).run_in(folder_of(item));
    let output = item["aggregated_output"].text();
    match item["exit_code"].as_i64() {
        _ if item["status"] == "declined" => tool.refused(),
        Some(code) => tool.exited(code, output),
        None => tool.ended(Outcome::Unknown, output),
    }
}

/// Whether the user has run the command of a `CommandExecution` item, with `!`.
pub fn is_users(item: &Value) -> bool {
    item["source"] == "user_shell"
}

/// Where the command of a `CommandExecution` item ran.
pub fn folder_of(item: &Value) -> &str {
    item["cwd"].text().trim_start_matches("file://")
}

/// From a `FileChange` item.
pub fn file_change(item: &Value) -> Tool {
    let mut patch = String::new();
    for (path, change) in item["changes"].fields() {
        let verb = match change["type"].text() {
            "add" => "Add",
            "delete" => "Delete",
            _ => "Update",
        };
        let _ = writeln!(patch, "*** {verb} File: {path}");
        if let Some(new_path) = change["move_path"].as_str() {
            let _ = writeln!(patch, "*** Move to: {new_path}");
        }
        patch += change["unified_diff"].text();
        for line in change["content"].text().lines() {
            let _ = writeln!(patch, "{}{line}", if verb == "Add" { '+' } else { '-' });
        }
        patch.push('\n');
    }
    let outcome = if item["status"] == "failed" { Outcome::Failed } else { Outcome::Ok };
    Tool::patch("apply_patch", &patch).ended(outcome, "")
}

pub fn mcp_call(item: &Value) -> Tool {
    let name = format!("mcp__{}__{}", item["server"].text(), item["tool"].text());
    let outcome = if item["status"] == "failed" { Outcome::Failed } else { Outcome::Ok };
    tool(TOOLS, &name, &item["arguments"]).ended(outcome, &output_text(&item["result"]))
}

/// From the row with which a legacy rollout ends such a call.
pub fn mcp_call_end(end: &Value) -> Tool {
    let (call, result) = (&end["invocation"], &end["result"]);
    let name = format!("mcp__{}__{}", call["server"].text(), call["tool"].text());
    let has_failed = result.get("Err").is_some() || result["Ok"]["isError"] == true;
    let outcome = if has_failed { Outcome::Failed } else { Outcome::Ok };
    tool(TOOLS, &name, &call["arguments"]).ended(outcome, &output_text(result))
}

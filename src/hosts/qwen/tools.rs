//! Qwen Code's tools and how their calls end, for hooks and transcripts alike.

use serde_json::Value;

use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::model::tool::{Outcome, Tool};

const TOOLS: ToolTable = &[
    (&["run_shell_command"], Shape::Shell("command")),
    (&["read_file"], Shape::Read("file_path")),
    (&["list_directory"], Shape::Read("path")),
    (&["grep_search", "glob"], Shape::Search("pattern")),
    (&["edit", "write_file"], Shape::Edit("file_path")),
];

pub fn called(name: &str, input: &Value) -> Tool {
    tool(TOOLS, name, input)
}

/// `text` is what the model gets, without any hook's words.
pub fn returned(tool: Tool, text: &str, is_error: bool) -> Tool {
    if tool.shell.is_none() {
        let outcome = if is_error { Outcome::Failed } else { Outcome::Ok };
        return tool.created(text.starts_with("Successfully created")).ended(outcome, text);
    }
    if let Some(rest) = text.strip_prefix("Background shell started.\nid: ") {
        return tool.left_running(rest.lines().next().unwrap_or_default(), "");
    }
    if text.starts_with("Command timed out") {
        return tool.timed_out(text);
    }
    match output_and_code(text, &tool.target) {
        Some((output, code)) => tool.exited(code, output),
        None if is_error => tool.ended(Outcome::Failed, text),
        None => tool.ended(Outcome::Unknown, text),
    }
}

/// The host's own lines stand before and after the output, which may hold such lines too.
fn output_and_code<'a>(text: &'a str, command: &str) -> Option<(&'a str, i64)> {
    let (body, code) = text.rsplit_once("\nExit Code: ")?;
    let (body, _) = body.rsplit_once("\nError: ")?;
    let body = body.strip_prefix("Command: ").unwrap_or(body);
    let body = body.strip_prefix(command).unwrap_or(body);
    let output = body.split_once("\nOutput: ").map_or(body, |(_, output)| output);
    // A command that a signal has ended has no code.
    let code = code.lines().next()?.parse().unwrap_or(-1);
    Some((if output == "(empty)" { "" } else { output }, code))
}

//! OpenCode's tools and how their calls end, for hooks and exports alike.

use serde_json::Value;

use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::model::tool::{Outcome, Tool};

const TOOLS: ToolTable = &[
    (&["bash"], Shape::Shell("command")),
    (&["read"], Shape::Read("filePath")),
    (&["grep", "glob"], Shape::Search("pattern")),
    (&["edit", "write", "apply_patch"], Shape::Edit("filePath")),
];

pub fn called(name: &str, input: &Value) -> Tool {
    tool(TOOLS, name, input)
}

/// `exit` is that field of the result's metadata. Only a command has it.
pub fn returned(tool: Tool, exit: Option<&Value>, output: &str) -> Tool {
    match exit.map(Value::as_i64) {
        Some(Some(code)) => tool.exited(code, output.strip_prefix("(no output)").unwrap_or(output)),
        // A command that was ended, by the user or by a timeout, has a null exit code.
        Some(None) if output.contains("User aborted") => tool.ended(Outcome::Interrupted, output),
        Some(None) => tool.timed_out(output),
        // The host calls this tool in place of one whose arguments it rejects.
        None if tool.name == "invalid" => tool.ended(Outcome::Failed, output),
        None => tool.ended(Outcome::Ok, output),
    }
}

pub fn threw(tool: Tool, error: &str) -> Tool {
    if error.starts_with("The user rejected permission")
        || error.starts_with("The user has specified a rule")
    {
        tool.refused()
    } else if error.starts_with("Tool execution aborted") {
        tool.ended(Outcome::Interrupted, error)
    } else {
        tool.ended(Outcome::Failed, error)
    }
}

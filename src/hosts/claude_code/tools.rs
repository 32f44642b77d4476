//! Claude Code's tools and how their calls end, for hooks and transcripts alike.

use std::borrow::Cow;

use serde_json::Value;

use crate::hosts::common::json::{MAX_PIECE_BYTES, OrEmpty, output_text};
use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::model::tool::{Outcome, Tool};
use crate::util::text;

const TOOLS: ToolTable = &[
    (&["Bash", "PowerShell"], Shape::Shell("command")),
    (&["Read"], Shape::Read("file_path")),
    (&["Grep", "Glob"], Shape::Search("pattern")),
    (&["Edit", "MultiEdit", "Write"], Shape::Edit("file_path")),
    (&["NotebookEdit"], Shape::Edit("notebook_path")),
    (&["BashOutput", "TaskOutput", "Monitor"], Shape::Wait),
];

pub fn called(name: &str, input: &Value) -> Tool {
    tool(TOOLS, name, input)
}

/// For a call that the host counts as a success.
pub fn returned(tool: Tool, response: &Value) -> Tool {
    let outcome = if response["interrupted"] == true {
        Outcome::Interrupted
    } else if response["backgroundTaskId"].is_string() {
        // It is still running, so it has not passed yet.
        Outcome::Unknown
    } else {
        Outcome::Ok
    };
    tool.ended(outcome, &output_of(response))
}

fn output_of(response: &Value) -> Cow<'_, str> {
    if let Some(stdout) = response.get("stdout") {
        let streams = [stdout, &response["stderr"]];
        streams.map(|stream| text::ends(stream.text(), MAX_PIECE_BYTES)).join("\n").into()
    } else if let Some(file_names) = response.get("filenames") {
        output_text(response.get("content").unwrap_or(file_names))
    } else {
        output_text(response)
    }
}

/// The error of a command begins with a line that gives its exit code.
pub fn failed(tool: Tool, error: &str) -> Tool {
    let (first_line, output) = error.split_once('\n').unwrap_or((error, ""));
    match first_line.strip_prefix("Exit code ").and_then(|code| code.parse().ok()) {
        Some(code) if code != 0 => tool.exited(code, output),
        _ => tool.ended(Outcome::Failed, error),
    }
}

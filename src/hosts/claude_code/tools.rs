//! Claude Code's tools and how their calls end, for hooks and transcripts alike.

use std::borrow::Cow;

use serde_json::Value;

use super::background;
use crate::hosts::common::json::{MAX_PIECE_BYTES, OrEmpty, output_text};
use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::hosts::common::transcript::saved_output;
use crate::model::tool::{Outcome, Tool};
use crate::util::text;

const TOOLS: ToolTable = &[
    (&["Bash", "PowerShell", "Monitor"], Shape::Shell("command")),
    (&["Read"], Shape::Read("file_path")),
    (&["Grep", "Glob"], Shape::Search("pattern")),
    (&["Edit", "MultiEdit", "Write"], Shape::Edit("file_path")),
    (&["NotebookEdit"], Shape::Edit("notebook_path")),
    (&["BashOutput", "TaskOutput"], Shape::Wait),
];

/// The host drops the rest of a longer output.
const OUTPUT_CUT_AT: usize = 30_000;
/// How the error of a call begins if the user or the host did not let it run.
const REFUSALS: [&str; 7] = [
    "The user doesn't want",
    "[Request interrupted",
    "Permission to use ",
    "Permission for this ",
    "Cancelled: parallel tool call",
    "Sibling tool call errored",
    "User rejected",
];

pub fn called(name: &str, input: &Value) -> Tool {
    let tool = tool(TOOLS, name, input);
    Tool { polls: tool.polls || name == "Monitor", ..tool }
}

/// For a call that the host counts as a success.
pub fn returned(tool: Tool, response: &Value) -> Tool {
    let output = output_of(response);
    if response["interrupted"] == true {
        return tool.ended(Outcome::Interrupted, &output);
    }
    match background::task_id(response, &output) {
        Some(id) if tool.shell.is_some() => tool.left_running(id, &output),
        _ if tool.name == "Monitor" => tool.left_running("", &output),
        // The host excuses exit code 1 by the line's last command, even if that never ran.
        _ if response["returnCodeInterpretation"].is_string() => tool.exited(1, &output),
        _ => {
            let is_new = response["type"] == "create" || output.starts_with("File created");
            let tool = tool.created(is_new).with_original(response["originalFile"].as_str());
            tool.ended(Outcome::Ok, &output)
        }
    }
}

fn output_of(response: &Value) -> Cow<'_, str> {
    if let Some(path) = response["persistedOutputPath"].as_str() {
        saved_output(response["stdout"].text(), path).into()
    } else if let Some(stdout) = response.get("stdout") {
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
    let reason = error.trim_start_matches("<tool_use_error>");
    if REFUSALS.iter().any(|start| reason.starts_with(start)) {
        return tool.refused();
    }
    let (first_line, output) = error.split_once('\n').unwrap_or((error, ""));
    match first_line.strip_prefix("Exit code ").and_then(|code| code.parse().ok()) {
        Some(code) if code != 0 && output.len() >= OUTPUT_CUT_AT => {
            tool.exited(code, &format!("{output}{}", text::GAP))
        }
        Some(code) if code != 0 => tool.exited(code, output),
        _ => tool.ended(Outcome::Failed, error),
    }
}

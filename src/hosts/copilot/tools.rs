//! Copilot CLI's tools and how their calls end, for hooks and transcripts alike.

use std::borrow::Cow;

use serde_json::Value;

use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::hosts::common::transcript::saved_output;
use crate::model::tool::{JobNews, Outcome, Tool};
use crate::util::text::file_name;

const TOOLS: ToolTable = &[
    (&["bash", "powershell"], Shape::Shell("command")),
    (&["view"], Shape::Read("path")),
    (&["grep", "rg", "glob"], Shape::Search("pattern")),
    (&["create", "edit", "apply_patch"], Shape::Edit("path")),
    (&["read_bash", "read_powershell", "read_agent"], Shape::Wait),
];
/// How the error of a call begins if it was not allowed to run.
const REFUSALS: [&str; 3] = [
    "The user rejected",
    "Permission denied and could not request",
    "Permission denied because no",
];

/// The call, and its arguments unpacked.
pub fn called(name: &str, arguments: Value) -> (Tool, Value) {
    // Before 1.0.81 the arguments are JSON inside a string. A patch is a string in every version.
    let unpacked = serde_json::from_str(arguments.text()).ok().filter(Value::is_object);
    let input = unpacked.unwrap_or(arguments);
    (tool(TOOLS, name, &input), input)
}

pub fn failed(tool: Tool, error: &str) -> Tool {
    let was_refused = REFUSALS.iter().any(|start| error.starts_with(start));
    if was_refused { tool.refused() } else { tool.ended(Outcome::Failed, error) }
}

/// A command that exits with an error counts as a success. The last line has its exit code.
pub fn returned(tool: Tool, result: &str) -> Tool {
    if tool.shell.is_none() {
        let is_new = tool.name == "create";
        return tool.created(is_new).ended(Outcome::Ok, result);
    }
    let (output, last_line) = split_status(result);
    match (exit_code(last_line), shell_id(last_line)) {
        (Some(code), _) => tool.exited(code, &output),
        (None, Some(id)) => tool.left_running(id, &output),
        (None, None) => tool.ended(Outcome::Unknown, result),
    }
}

/// What a tool that reads from a shell in the background, or stops one, has learnt.
pub fn polled(name: &str, input: &Value, result: &str) -> Option<JobNews> {
    let id = input["shellId"].as_str()?;
    let (output, last_line) = split_status(result);
    match name.split_once('_')? {
        ("stop", _) => Some(JobNews::killed(id)),
        ("read" | "write", _) => Some(JobNews::new(id, exit_code(last_line), &output)),
        _ => None,
    }
}

/// The output, if this result is that of the shell with this id, at its end.
pub fn output_of_shell(id: &str, result: &str) -> Option<String> {
    let (output, last_line) = split_status(result);
    last_line.starts_with(&format!("<shellId: {id} completed ")).then(|| output.into())
}

/// The output, and the line with which the host ends it. A large output is in a file.
fn split_status(result: &str) -> (Cow<'_, str>, &str) {
    let lines = result.trim_end();
    let (output, last_line) = lines.rsplit_once('\n').unwrap_or(("", lines));
    let whole = || {
        let (first_line, rest) = output.strip_prefix("Output too large")?.split_once('\n')?;
        let (_, path) = first_line.split_once("Saved to: ")?;
        let (_, preview) = rest.split_once("chars):\n")?;
        // A command can print these words too, so only a file of the host's is read.
        file_name(path).contains("copilot-tool-output").then(|| saved_output(preview, path))
    };
    (whole().map_or(output.into(), Cow::Owned), last_line)
}

/// From `<command started in background with shellId: s1>` or `<command with shellId: s1 is still
/// running…>`.
fn shell_id(line: &str) -> Option<&str> {
    let (_, rest) = line.strip_prefix("<command ")?.split_once("shellId: ")?;
    rest.split([' ', '>', ',']).next().map(|id| id.trim_end_matches('.'))
}

/// From a line such as `<exited with exit code 3>`.
fn exit_code(line: &str) -> Option<i64> {
    let (_, code) = line.strip_suffix('>')?.rsplit_once(" exit code ")?;
    code.parse().ok()
}

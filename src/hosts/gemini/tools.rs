//! Gemini CLI's tools and how their calls end, for hooks and transcripts alike.

use serde_json::Value;

use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::model::tool::{JobNews, Outcome, Tool};

const TOOLS: ToolTable = &[
    (&["run_shell_command"], Shape::Shell("command")),
    (&["read_file"], Shape::Read("file_path")),
    (&["list_directory"], Shape::Read("dir_path")),
    (&["grep_search", "search_file_content", "glob"], Shape::Search("pattern")),
    (&["replace", "write_file"], Shape::Edit("file_path")),
    (&["read_background_output", "list_background_processes"], Shape::Wait),
];
/// The lines that the host appends to a command's output, last first.
const TRAILERS: [&str; 5] =
    ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: (none)"];
const BACKGROUND_STARTS: [&str; 2] =
    ["Command moved to background", "Command is running in background"];

/// Older versions give two of the tools other arguments.
const OLDER_TOOLS: ToolTable =
    &[(&["read_file"], Shape::Read("absolute_path")), (&["list_directory"], Shape::Read("path"))];

pub fn called(name: &str, input: &Value) -> Tool {
    let is_older = input.get("absolute_path").is_some()
        || (name == "list_directory" && input.get("path").is_some());
    tool(if is_older { OLDER_TOOLS } else { TOOLS }, name, input)
}

pub fn returned(tool: Tool, content: &str) -> Tool {
    let content =
        content.trim_start_matches("<untrusted_context>").trim_end_matches("</untrusted_context>");
    let mut body = content.trim();
    if tool.shell.is_none() {
        return tool.created(body.starts_with("Successfully created")).ended(Outcome::Ok, body);
    }
    if body.starts_with("Command was cancelled by user") {
        return tool.ended(Outcome::Interrupted, "");
    }
    let is_in_background = BACKGROUND_STARTS.iter().any(|start| body.starts_with(start));
    if is_in_background {
        let pid = body.split_once("PID: ").map_or("", |(_, rest)| leading_digits(rest));
        return tool.left_running(pid, "");
    }
    if body.starts_with("Command was automatically cancelled") {
        return tool.timed_out(body);
    }
    let mut code = 0;
    for trailer in TRAILERS {
        if let Some((before, last_line)) = body.rsplit_once('\n')
            && let Some(value) = last_line.strip_prefix(trailer)
        {
            body = before;
            // Older versions write these lines even when they have nothing to say.
            if matches!(trailer, "Signal: " | "Exit Code: ") && !matches!(value, "0" | "(none)") {
                code = value.parse().unwrap_or(-1);
            }
        }
    }
    if body.starts_with("Command: ")
        && let Some(output_line) = body.find("\nOutput: ")
    {
        body = &body[output_line + 1..];
    }
    let output = body.strip_prefix("Output: ").unwrap_or(body);
    tool.exited(code, if output == "(empty)" { "" } else { output })
}

/// One tool gives a background command's output, and another its exit code.
pub fn polled(name: &str, input: &Value, content: &str) -> Vec<JobNews> {
    match name {
        "read_background_output" => vec![JobNews::new(&input["pid"].to_string(), None, content)],
        "list_background_processes" => content.lines().filter_map(listed_end).collect(),
        _ => Vec::new(),
    }
}

/// From a line such as ``- [PID 7] EXITED: `make test` (Exit Code: 2)``.
fn listed_end(line: &str) -> Option<JobNews> {
    let (pid, rest) = line.strip_prefix("- [PID ")?.split_once("] EXITED")?;
    match rest.rsplit_once("(Exit Code: ") {
        Some((_, code)) => Some(JobNews::new(pid, Some(leading_digits(code).parse().ok()?), "")),
        None => Some(JobNews::killed(pid)),
    }
}

fn leading_digits(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default()
}

//! OpenClaw's tools and how their calls end, for hooks and its database alike.

use serde_json::Value;

use crate::hosts::common::json::{OrEmpty, text_blocks};
use crate::hosts::common::pi_rows::ToolResult;
use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::model::tool::{JobNews, Outcome, Tool};
use crate::util::text::GAP;

const TEXT_CUT_AT: usize = 100_000;
const TOOLS: ToolTable = &[
    (&["exec"], Shape::Shell("command")),
    (&["read", "ls"], Shape::Read("path")),
    (&["write", "edit", "apply_patch"], Shape::Edit("path")),
    (&["process"], Shape::Wait),
];

pub fn called(name: &str, input: &Value) -> Tool {
    tool(TOOLS, name, input)
}

pub fn returned(tool: Tool, call: &ToolResult) -> Tool {
    let details = call.details;
    let output = text_blocks(call.content);
    if details["status"] == "blocked" {
        tool.refused()
    } else if tool.name == "process" && details["sessionId"].is_string() {
        // Any failure is that of the command which it asked after.
        tool.ended(Outcome::Ok, &output)
    } else if let Some(code) = details["exitCode"].as_i64() {
        tool.exited(code, split_exit_code(&output).0.trim_start_matches("(no output)"))
    } else if details["truncated"] == true && tool.shell.is_some() {
        // Of a large result the host drops the details, and of a larger one the end too.
        if call.content[0]["text"].text().len() >= TEXT_CUT_AT {
            return tool.ended(Outcome::Unknown, &format!("{output}{GAP}"));
        }
        let (output, code) = split_exit_code(&output);
        tool.exited(code.unwrap_or(0), output)
    } else if details["status"] == "running" {
        tool.left_running(details["sessionId"].text(), &output)
    } else if tool.shell.is_some() && output.contains("Command timed out after ") {
        tool.timed_out(&output)
    } else if call.is_error {
        tool.ended(Outcome::Failed, &output)
    } else {
        tool.ended(Outcome::Ok, &output)
    }
}

/// The host ends the output with the exit code, unless that is 0.
fn split_exit_code(output: &str) -> (&str, Option<i64>) {
    let split = || {
        let (own, code) =
            output.trim_end().strip_suffix(')')?.rsplit_once("\n(Command exited with code ")?;
        Some((own, Some(code.parse().ok()?)))
    };
    split().unwrap_or((output, None))
}

/// What `process` has learnt: of one command, or with `list`, of all.
pub fn polled(name: &str, call: &ToolResult) -> Vec<JobNews> {
    if name != "process" {
        return Vec::new();
    }
    if matches!(call.input["action"].text(), "kill" | "remove") {
        return vec![JobNews::killed(call.input["sessionId"].text())];
    }
    let details = call.details;
    let mut news = Vec::new();
    for session in details["sessions"].items().iter().chain([details]) {
        let Some(id) = session["sessionId"].as_str() else { continue };
        let output = ["aggregated", "output", "tail"].iter().find_map(|key| session[key].as_str());
        news.push(JobNews::new(id, session["exitCode"].as_i64(), output.unwrap_or_default()));
    }
    news
}

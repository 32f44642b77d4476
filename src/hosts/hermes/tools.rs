//! Hermes's tools and how their calls end, for hooks and its database alike.

use serde_json::Value;

use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::model::tool::{JobNews, Outcome, Tool};
use crate::util::json_input;
use crate::util::text::lists;

const TOOLS: ToolTable = &[
    (&["terminal"], Shape::Shell("command")),
    (&["read_file"], Shape::Read("path")),
    (&["search_files"], Shape::Search("pattern")),
    (&["write_file", "patch"], Shape::Edit("path")),
    (&["process"], Shape::Wait),
];

pub fn called(name: &str, input: &Value) -> Tool {
    tool(TOOLS, name, input)
}

/// A result is JSON in a text, after which Hermes may add a warning of its own.
pub fn result_in(raw: &str) -> Value {
    let first = serde_json::Deserializer::from_str(raw).into_iter().next().and_then(Result::ok);
    first.or_else(|| json_input::read(raw.as_bytes()).ok()).unwrap_or_default()
}

/// `error` is set if the tool itself failed, which a command that exits with an error has not.
pub fn returned(tool: Tool, raw: &str, result: &Value, error: Option<&str>) -> Tool {
    if let Some(id) = result["session_id"].as_str()
        && tool.shell.is_some()
    {
        return tool.left_running(id, "");
    }
    // The exit code in a poll's result is that of the command which it asked after.
    let code = if tool.name == "process" { None } else { result["exit_code"].as_i64() };
    match code {
        Some(-1) if lists("error blocked pending_approval", result["status"].text()) => {
            tool.refused()
        }
        Some(code) => tool.exited(code, result["output"].text()),
        None if let Some(error) = error => tool.ended(Outcome::Failed, error),
        // A search that found nothing.
        None if result["total_count"] == 0 => tool.ended(Outcome::Ok, ""),
        None => tool.ended(Outcome::Ok, raw),
    }
}

/// What `process` has learnt: of one command, or with `list`, of all.
pub fn polled(args: &Value, result: &Value) -> Vec<JobNews> {
    let mut news = Vec::new();
    for process in result["processes"].items().iter().chain([result]) {
        let Some(id) = process["session_id"].as_str().or(args["session_id"].as_str()) else {
            continue;
        };
        let output = process.get("output").unwrap_or(&process["output_preview"]).text();
        if process["status"] == "killed" || process["completion_reason"] == "killed" {
            news.push(JobNews::killed(id));
        } else {
            news.push(JobNews::new(id, process["exit_code"].as_i64(), output));
        }
    }
    news
}

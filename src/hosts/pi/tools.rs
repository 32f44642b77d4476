//! pi's tools and how their calls end, for hooks and transcripts alike.

use serde_json::Value;

use crate::hosts::common::json::text_blocks;
use crate::hosts::common::pi_rows::ToolResult;
use crate::hosts::common::tools::{Shape, ToolTable, tool};
use crate::model::tool::{Outcome, Tool};
use crate::util::text::GAP;

const TOOLS: ToolTable = &[
    (&["bash", "powershell"], Shape::Shell("command")),
    (&["read", "ls"], Shape::Read("path")),
    (&["grep", "find"], Shape::Search("pattern")),
    (&["edit", "write"], Shape::Edit("path")),
];

pub fn called(name: &str, input: &Value) -> Tool {
    tool(TOOLS, name, input)
}

/// Unless a command exits 0, the last line of its text says how it ended.
pub fn returned(tool: Tool, result: &ToolResult) -> Tool {
    let mut text = text_blocks(result.content);
    if tool.shell.is_none() {
        return tool.ended(if result.is_error { Outcome::Failed } else { Outcome::Ok }, &text);
    }
    // Of a long output, only the end is kept.
    if result.details["truncation"]["truncated"] == true {
        text.insert_str(0, GAP);
    }
    let text = text.trim_start_matches("(no output)");
    if !result.is_error {
        return tool.exited(0, text);
    }
    let (output, last_line) = text.rsplit_once("\n\n").unwrap_or(("", text));
    match last_line.strip_prefix("Command ") {
        Some(end) if let Some(code) = end.strip_prefix("exited with code ") => {
            tool.exited(code.lines().next().unwrap_or_default().parse().unwrap_or(-1), output)
        }
        Some("aborted") => tool.ended(Outcome::Interrupted, output),
        Some(end) if end.starts_with("timed out") => tool.timed_out(text),
        Some(_) => tool.failed_somehow(text),
        None => tool.refused(),
    }
}

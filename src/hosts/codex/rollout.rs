//! Reading a running session's rollout, for what no hook tells us.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::payloads::TOOLS;
use crate::hosts::common::json::{OrEmpty, given, output_text, text_blocks};
use crate::hosts::common::tools::tool;
use crate::hosts::common::transcript::Transcript;
use crate::hosts::{Call, Decoded};
use crate::model::tool::{Outcome, Tool, ToolKind};
use crate::shell;
use crate::util::hash::hash;

const BAD_PATCH: &str = "apply_patch verification failed";

pub struct Rollout {
    file: Transcript,
    pub meta: Meta,
    /// Written by a version before 0.150, or resumed from one. A command's exit code is then only
    /// in its output, which is written after its hook has run.
    is_legacy: bool,
}

/// The rollout's first line.
#[derive(Default, Deserialize)]
struct Header {
    /// The rows of a legacy rollout are not numbered.
    ordinal: Option<u64>,
    payload: Meta,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Meta {
    /// What began the thread, such as `"cli"` or `"exec"`.
    pub source: Value,
    pub forked_from_id: Option<String>,
    pub cwd: PathBuf,
}

impl Rollout {
    pub fn open(path: impl AsRef<Path>) -> Option<Self> {
        let mut file = Transcript::open(path)?;
        let header = short_header(&mut file).or_else(|| file.first()).unwrap_or_default();
        Some(Self { file, meta: header.payload, is_legacy: header.ordinal.is_none() })
    }

    /// Adds what happened since the last hook and fired none: asides, patches that did not apply,
    /// and failed MCP calls. In a legacy rollout, also the commands that ran.
    pub fn catch_up(&mut self, call: &Call, bookmark: u64, decoded: &mut Decoded) {
        if bookmark == 0 && call.is_between_turns() {
            decoded.bookmark = Some(self.file.length);
            return;
        }
        let mut literals = vec!["\"AgentMessage\"", "\"McpToolCall\"", BAD_PATCH];
        if self.is_legacy {
            literals.extend(["\"agent_message\"", "\"function_call_output\""]);
        }
        let (rows, next_bookmark) = self.file.since(bookmark, &literals);
        decoded.bookmark = Some(next_bookmark);
        for row in &rows {
            self.add_row(row, decoded);
        }
    }

    fn add_row(&mut self, row: &Value, decoded: &mut Decoded) {
        let payload = &row["payload"];
        let item = &payload["item"];
        match completed_type(row) {
            "AgentMessage" => decoded.add_text(&text_blocks(&item["content"])),
            "McpToolCall" if item["status"] == "failed" => {
                decoded.add_tool_finished(item.get("id"), mcp_call(item));
            }
            _ if payload["type"] == "agent_message" => decoded.add_text(payload["message"].text()),
            _ => {
                if let Some(tool) = bad_patch(row).or_else(|| self.legacy_command(payload)) {
                    decoded.add_tool_finished(payload.get("call_id"), tool);
                }
            }
        }
    }

    pub fn exit_code(&mut self, call_id: &str) -> Option<i64> {
        self.file.find_last(given(call_id)?, |row| {
            let item = &row["payload"]["item"];
            let is_the_command = completed_type(row) == "CommandExecution" && item["id"] == call_id;
            if is_the_command { item["exit_code"].as_i64() } else { None }
        })
    }

    /// Whether this is a command whose output a legacy rollout does not hold yet.
    pub fn awaits_output(&mut self, call_id: &str) -> bool {
        if !self.is_legacy {
            return false;
        }
        let last_is_the_command = self.file.find_last(call_id, |row| {
            let payload = &row["payload"];
            let is_about_the_call =
                payload["call_id"] == call_id || payload["item"]["id"] == call_id;
            if is_about_the_call { Some(legacy_command_line(payload).is_some()) } else { None }
        });
        last_is_the_command == Some(true)
    }

    /// The command that this row of a legacy rollout is the output of, if it has ended.
    fn legacy_command(&mut self, result: &Value) -> Option<Tool> {
        if !self.is_legacy {
            return None;
        }
        let (heading, output) = result["output"].as_str()?.split_once("Output:\n")?;
        let code = heading.lines().find_map(|line| {
            let code = line
                .strip_prefix("Process exited with code ")
                .or(line.strip_prefix("Exit code: "))?;
            code.parse().ok()
        })?;
        let call_id = given(result["call_id"].text())?;
        let command = self.file.find_last(call_id, |row| {
            let payload = &row["payload"];
            if payload["call_id"] == call_id { legacy_command_line(payload) } else { None }
        })?;
        Some(shell::tool("Bash", &command).exited(code, output))
    }
}

/// The first line goes on with the whole system prompt, so this parses only what comes before it.
fn short_header(file: &mut Transcript) -> Option<Header> {
    let start = file.start(2048);
    let (fields, _) = start.split_once(",\"base_instructions\":")?;
    if !fields.contains("\"source\":") {
        return None;
    }
    serde_json::from_str(&(fields.to_owned() + "}}")).ok()
}

fn legacy_command_line(call: &Value) -> Option<String> {
    let arguments: Value = serde_json::from_str(call["arguments"].as_str()?).ok()?;
    let line = match call["name"].text() {
        "exec_command" => arguments["cmd"].as_str()?,
        "shell_command" => arguments["command"].as_str()?,
        _ => return None,
    };
    // Codex takes a patch out of the shell, and reports it as a patch.
    if line.starts_with("apply_patch") { None } else { Some(line.into()) }
}

/// The type of the item that this row completes, or `""`.
pub fn completed_type(row: &Value) -> &str {
    let payload = &row["payload"];
    if payload["type"] == "item_completed" { payload["item"]["type"].text() } else { "" }
}

pub fn mcp_call(item: &Value) -> Tool {
    let name = format!("mcp__{}__{}", item["server"].text(), item["tool"].text());
    let outcome = if item["status"] == "failed" { Outcome::Failed } else { Outcome::Ok };
    tool(TOOLS, &name, &item["arguments"]).ended(outcome, &output_text(&item["result"]))
}

/// The patch that did not apply, if this row is the output of one.
pub fn bad_patch(row: &Value) -> Option<Tool> {
    if !row["payload"]["type"].text().ends_with("call_output") {
        return None;
    }
    let output = output_text(&row["payload"]["output"]);
    let (before, error) = output.split_once(BAD_PATCH)?;
    // A command may print these words too, but never first.
    if !before.is_empty() && !before.trim_end().ends_with("Script error:") {
        return None;
    }
    let tool = Tool::new("apply_patch", ToolKind::Edit, path_in(error), hash(error));
    Some(tool.ended(Outcome::Failed, error))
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

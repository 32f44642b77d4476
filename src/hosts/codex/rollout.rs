//! Reading a running session's rollout, for what no hook tells us.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::rows::{self, Answer, BAD_PATCH, REJECTIONS, STILL_RUNNING, completed_type};
use crate::hosts::common::json::{OrEmpty, given, text_blocks};
use crate::hosts::common::transcript::Transcript;
use crate::hosts::{Call, Decoded};
use crate::model::event::{Event, TurnEnd};
use crate::model::tool::{Tool, ToolKind};
use crate::util::version;

/// The exit code of a command that Codex could not start.
const NOT_STARTED: i64 = -1;
/// From this version on, a payload's `cwd` is the folder that its command runs in.
const TELLS_WORKDIR_SINCE: &str = "0.166.0";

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
    /// The version that began the thread.
    pub cli_version: String,
}

impl Rollout {
    pub fn open(path: impl AsRef<Path>) -> Option<Self> {
        let mut file = Transcript::open(path)?;
        let header = short_header(&mut file).or_else(|| file.first()).unwrap_or_default();
        Some(Self { file, meta: header.payload, is_legacy: header.ordinal.is_none() })
    }

    /// Adds what happened since the last hook and fired none: asides, calls that were rejected, and
    /// checks that outlasted their call. In a legacy rollout, also the commands that ran.
    pub fn catch_up(&mut self, call: &Call, bookmark: u64, decoded: &mut Decoded) {
        if bookmark == 0 && call.is_between_turns() {
            decoded.bookmark = Some(self.file.length);
            return;
        }
        let mut literals = vec!["\"AgentMessage\"", "\"McpToolCall\"", "\"CommandExecution\""];
        literals.extend([BAD_PATCH, STILL_RUNNING, "\"codex_error_info\""]);
        literals.extend(REJECTIONS);
        if self.is_legacy {
            literals.extend(["\"agent_message\"", "\"function_call_output\""]);
        }
        let (rows, next_bookmark) = self.file.since(bookmark, &literals);
        decoded.bookmark = Some(next_bookmark);
        for row in &rows {
            self.add_row(row, call.payload["tool_use_id"].text(), decoded);
        }
    }

    /// `own_id` is that of the call that this hook reports by itself.
    fn add_row(&mut self, row: &Value, own_id: &str, decoded: &mut Decoded) {
        let payload = &row["payload"];
        let item = &payload["item"];
        match completed_type(row) {
            "AgentMessage" => decoded.add_text(&text_blocks(&item["content"])),
            "McpToolCall" if item["status"] == "failed" => {
                decoded.add_tool_finished(item.get("id"), rows::mcp_call(item));
            }
            "CommandExecution" if item["id"] != own_id && !rows::is_users(item) => {
                // A slow command fires a hook only if the model polls it to its end.
                let tool = rows::executed(item).ending_job(item["id"].text());
                if tool.kind == ToolKind::Verify || tool.exit_code == Some(NOT_STARTED) {
                    decoded.add_tool_finished(item.get("id"), tool);
                }
            }
            _ if rows::is_failed_end(payload) => decoded.add(Event::TurnEnded(TurnEnd::Failed)),
            _ if payload["type"] == "agent_message" => decoded.add_text(payload["message"].text()),
            _ => {
                if let Some(answer) = Answer::of(payload) {
                    self.add_answer(row, &answer, decoded);
                }
            }
        }
    }

    fn add_answer(&mut self, row: &Value, answer: &Answer, decoded: &mut Decoded) {
        let call_id = row["payload"]["call_id"].text();
        let Some(call) = self.command_behind(call_id, row["timestamp"].as_str()) else { return };
        let id = call["call_id"].text();
        if let Answer::Running(_) = answer {
            let check = rows::called(&call).filter(|tool| tool.kind == ToolKind::Verify);
            if let Some(check) = check
                && id == call_id
            {
                decoded.add_once((2_u32, id), Event::JobStarted(check.left_running(id, "")));
            }
        } else if let Some(tool) = answer.finish(rows::any_call(&call))
            && self.has_no_other_trace(&tool, answer)
        {
            decoded.add_tool_finished(call.get("call_id"), tool.ending_job(id));
        }
    }

    /// Any other tool that works fires a hook, and since 0.150 every command leaves an item.
    fn has_no_other_trace(&self, tool: &Tool, answer: &Answer) -> bool {
        match answer {
            Answer::Other(_) => tool.failed(),
            _ if tool.shell.is_some() => self.is_legacy,
            _ => !matches!(answer, Answer::Exited(0, _)),
        }
    }

    /// The call with this id or, if it is a poll, the call that began the command.
    fn command_behind(&mut self, call_id: &str, answered: Option<&str>) -> Option<Value> {
        let call = self.call_with_id(call_id, answered)?;
        let Some(session) = rows::polled_session(&call) else { return Some(call) };
        let first_id = self.file.find_first(&format!("{STILL_RUNNING}{session}"), |row| {
            row["payload"]["call_id"].as_str().map(String::from)
        })?;
        self.call_with_id(&first_id, answered)
    }

    /// A later call may have the same id, so this takes the last one before the time of its answer.
    fn call_with_id(&mut self, call_id: &str, answered: Option<&str>) -> Option<Value> {
        self.file.find_last(given(call_id)?, |row| {
            let payload = &row["payload"];
            let is_the_call = payload["call_id"] == call_id
                && payload["name"].is_string()
                && answered.is_none_or(|time| row["timestamp"].text() <= time);
            if is_the_call { Some(payload.clone()) } else { None }
        })
    }

    pub fn tells_workdir(&self) -> bool {
        !version::is_older(&self.meta.cli_version, TELLS_WORKDIR_SINCE)
    }

    /// The folder that a command is to run in, where the payload's `cwd` is only the project.
    pub fn untold_workdir(&mut self, call_id: &str, cwd: &Path) -> Option<String> {
        if cwd != self.meta.cwd || self.tells_workdir() {
            return None;
        }
        Some(rows::called(&self.call_with_id(call_id, None)?)?.shell?.workdir)
    }

    /// A command's exit code, and the folder that it ran in.
    pub fn end_of(&mut self, call_id: &str) -> Option<(i64, String)> {
        self.file.find_last(given(call_id)?, |row| {
            let item = &row["payload"]["item"];
            let is_the_command = completed_type(row) == "CommandExecution" && item["id"] == call_id;
            let code = item["exit_code"].as_i64().filter(|_| is_the_command)?;
            Some((code, rows::folder_of(item).into()))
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
            if !is_about_the_call {
                return None;
            }
            let is_command = rows::called(payload).is_some_and(|tool| tool.shell.is_some());
            Some(is_command || matches!(Answer::of(payload), Some(Answer::Running(_))))
        });
        last_is_the_command == Some(true)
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

//! Codex's saved rollouts, in a folder for each day.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Codex;
use super::rollout::{self, Rollout};
use crate::config::machine::Machine;
use crate::hosts::common::json::{OrEmpty, given, text_blocks};
use crate::hosts::common::session_times;
use crate::hosts::common::transcript::Transcript;
use crate::hosts::{SessionTimes, Setup, Transcripts};
use crate::model::event::Event;
use crate::model::tool::{Outcome, Tool};
use crate::shell;
use crate::util::files;

impl Transcripts for Codex {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        let folder = self.folder(machine);
        let mut rollouts = newest_first(&folder).into_iter();
        let newest = rollouts.find(|path| project.is_none_or(|project| ran_in(path, project)))?;
        let times = session_times::of_file(&newest);
        // Until the user trusted the hooks, which config.toml records, no session could run them.
        if times.latest >= files::modified(&folder.join("config.toml")) {
            Some(times)
        } else {
            None
        }
    }

    fn replay(&self, transcript: &Path) -> Option<Vec<Event>> {
        let mut events = Vec::new();
        let mut is_a_rollout = false;
        for row in Transcript::open(transcript)?.rows() {
            is_a_rollout |= row["type"] == "event_msg";
            events.extend(event_of(&row));
        }
        if is_a_rollout { Some(events) } else { None }
    }
}

/// For a Codex that is not on the `PATH`, such as an editor's.
pub fn version_of_latest_session(codex_folder: &Path) -> Option<String> {
    let header: Value = Transcript::open(newest_first(codex_folder).first()?)?.first()?;
    given(header["payload"]["cli_version"].text()).map(String::from)
}

fn newest_first(codex_folder: &Path) -> Vec<PathBuf> {
    session_times::newest_first(&codex_folder.join("sessions"), 4, "jsonl")
}

fn ran_in(rollout: &Path, project: &Path) -> bool {
    Rollout::open(rollout).is_some_and(|rollout| rollout.meta.cwd.starts_with(project))
}

fn event_of(row: &Value) -> Option<Event> {
    let item = &row["payload"]["item"];
    match rollout::completed_type(row) {
        "UserMessage" => Some(Event::Prompt(String::new())),
        "AgentMessage" => Some(Event::Text(text_blocks(&item["content"]), None)),
        "ContextCompaction" => Some(Event::Compacted),
        "CommandExecution" => Some(Event::ToolFinished(command(item))),
        "FileChange" => Some(Event::ToolFinished(file_change(item))),
        "McpToolCall" => Some(Event::ToolFinished(rollout::mcp_call(item))),
        _ => rollout::bad_patch(row).map(Event::ToolFinished),
    }
}

fn command(item: &Value) -> Tool {
    // The command line is the last argument of a shell.
    let tool = shell::tool("Bash", item["command"].items().last().map_or("", Value::text));
    let output = item["aggregated_output"].text();
    match item["exit_code"].as_i64() {
        Some(code) => tool.exited(code, output),
        None => tool.ended(Outcome::Unknown, output),
    }
}

fn file_change(item: &Value) -> Tool {
    let mut patch = String::new();
    for (path, change) in item["changes"].fields() {
        let _ = writeln!(patch, "*** Update File: {path}\n{change}");
    }
    Tool::patch("apply_patch", &patch).ended(Outcome::Ok, "")
}

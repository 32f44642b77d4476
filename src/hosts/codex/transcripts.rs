//! Codex's saved rollouts, in a folder for each day.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Codex;
use super::rollout::Rollout;
use super::rows::{self, Answer};
use crate::config::machine::Machine;
use crate::hosts::common::json::{OrEmpty, given, text_blocks};
use crate::hosts::common::session_times;
use crate::hosts::common::transcript::Transcript;
use crate::hosts::{Replay, SessionTimes, Setup, Transcripts};
use crate::model::event::Event;
use crate::model::tool::ToolKind;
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

    fn replay(&self, transcript: &Path) -> Option<Replay> {
        let mut replay = Replay::default();
        let mut calls = OpenCalls::default();
        let mut is_a_rollout = false;
        for row in Transcript::open(transcript)?.rows() {
            is_a_rollout |= row["type"] == "event_msg";
            if row["type"] == "session_meta" {
                replay.folder = row["payload"]["cwd"].text().into();
            }
            let event = calls.event_of(&row);
            if let Some(Event::Text(text, _)) = &event {
                replay.events.push(Event::Answer(text.clone()));
            }
            replay.events.extend(event);
        }
        if is_a_rollout { Some(replay) } else { None }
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

/// The calls of a saved rollout that have not ended yet.
#[derive(Default)]
struct OpenCalls {
    by_id: HashMap<String, Value>,
    /// The id of the call that began each command which is being polled.
    by_session: HashMap<String, String>,
}

impl OpenCalls {
    fn event_of(&mut self, row: &Value) -> Option<Event> {
        let payload = &row["payload"];
        let item = &payload["item"];
        let tool = match (rows::completed_type(row), payload["type"].text()) {
            ("UserMessage", _) | (_, "user_message") => return Some(Event::Prompt(String::new())),
            ("AgentMessage", _) => return Some(Event::Text(text_blocks(&item["content"]), None)),
            (_, "agent_message") => {
                return Some(Event::Text(payload["message"].text().into(), None));
            }
            ("ContextCompaction", _) | (_, "context_compacted") => return Some(Event::Compacted),
            ("CommandExecution", _) => rows::executed(item).ending_job(item["id"].text()),
            ("FileChange", _) => rows::file_change(item),
            ("McpToolCall", _) => rows::mcp_call(item),
            (_, "function_call" | "custom_tool_call") => {
                self.by_id.insert(payload["call_id"].text().into(), payload.clone());
                return None;
            }
            _ => return self.answered(payload["call_id"].text(), &Answer::of(payload)?),
        };
        // The item tells all that the call's output will.
        self.by_id.remove(item["id"].text());
        Some(Event::ToolFinished(tool))
    }

    fn answered(&mut self, call_id: &str, answer: &Answer) -> Option<Event> {
        let mut id = call_id.to_owned();
        if let Some(session) = rows::polled_session(self.by_id.get(call_id)?) {
            self.by_id.remove(call_id);
            id.clone_from(self.by_session.get(&session)?);
        }
        let Answer::Running(session) = answer else {
            let tool = answer.finish(&self.by_id.remove(&id)?)?;
            return Some(Event::ToolFinished(tool.ending_job(&id)));
        };
        let is_new = self.by_session.insert(session.clone(), id.clone()).is_none();
        let tool = rows::called(self.by_id.get(&id)?)?;
        let is_new_check = is_new && tool.kind == ToolKind::Verify;
        if is_new_check { Some(Event::JobStarted(tool.left_running(&id, ""))) } else { None }
    }
}

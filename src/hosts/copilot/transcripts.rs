//! Copilot CLI's transcripts. No payload has the assistant's text, so all asides come from here.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Copilot, background};
use crate::config::machine::Machine;
use crate::config::settings::is_name;
use crate::edit::yaml;
use crate::hosts::UsersCommand;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::session_times;
use crate::hosts::common::transcript::Transcript;
use crate::hosts::common::transcript::recent_rows;
use crate::hosts::{Call, Decoded, SessionTimes, Setup, Transcripts};
use crate::model::hook::Hook;
use crate::shell;
use crate::util::files;

const ERROR: &str = "session.error";
/// The transcript lags the stop hook by about 100 ms.
const FLUSH_WAIT: Duration = Duration::from_millis(600);

impl Transcripts for Copilot {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        let paths = session_times::newest_first(&sessions_folder(machine), 2, "jsonl");
        let mut used = paths.iter().filter(|path| !is_unused(path));
        let newest = used.find(|path| project.is_none_or(|project| ran_in(path, project)))?;
        Some(session_times::of_file(newest))
    }

    fn users_commands(&self, transcript: &Path) -> Vec<UsersCommand> {
        let rows = recent_rows(transcript, "\"tool.user_requested\"", "equested\"");
        let of_pair = |[start, end]: &[Value; 2]| {
            let (asked, result) = (&start["data"], &end["data"]);
            let is_a_pair =
                asked["toolName"] == "local_shell" && asked["toolCallId"] == result["toolCallId"];
            let line = asked["arguments"]["command"].as_str().filter(|_| is_a_pair)?;
            let output = result["result"]["content"].as_str();
            let output = output.unwrap_or(result["error"]["message"].text());
            let code = result["shellExecution"]["exitCode"].as_i64()?;
            let tool = shell::tool("bash", line).exited(code, output);
            UsersCommand::between(&start["timestamp"], &end["timestamp"], tool)
        };
        rows.array_windows().filter_map(of_pair).collect()
    }

    fn ends_in_error(&self, transcript: &Path) -> bool {
        let rows = Transcript::open(transcript).map(|mut file| file.last_rows());
        let mut kinds = rows.iter().flatten().rev().map(|row| row["type"].text());
        let shows_work = |kind: &str| {
            kind == "user.message" || kind.starts_with("tool.") || kind == "assistant.turn_start"
        };
        kinds.find(|kind| *kind == ERROR || shows_work(kind)) == Some(ERROR)
    }
}

pub fn sessions_folder(machine: &Machine) -> PathBuf {
    Copilot.folder(machine).join("session-state")
}

/// No hook fires until the first prompt, so a session that was only opened does not count.
fn is_unused(transcript: &Path) -> bool {
    let start = files::start(transcript, 1 << 20);
    start.contains("\"session.start\"") && !start.contains("\"user.message\"")
}

fn ran_in(transcript: &Path, project: &Path) -> bool {
    let workspace = yaml::read(&transcript.with_file_name("workspace.yaml")).unwrap_or_default();
    Path::new(workspace["cwd"].text()).starts_with(project)
}

/// Only some payloads name the transcript.
pub fn path(call: &Call, named: Option<&str>, decoded: &Decoded) -> Option<PathBuf> {
    match (named, &decoded.session) {
        (Some(path), _) => Some(path.into()),
        (None, Some(id)) if is_name(id) => {
            Some(sessions_folder(call.machine).join(id).join("events.jsonl"))
        }
        (None, _) => None,
    }
}

pub fn last_message(path: &Path) -> Option<String> {
    Transcript::open(path)?.find_last("\"assistant.message\"", |row| {
        let is_own = row["type"] == "assistant.message" && row["agentId"].is_null();
        if is_own { Some(row["data"]["content"].text().into()) } else { None }
    })
}

/// Whether this prompt is the reason with which a stop hook sent the agent back. The hook's answer
/// is written a moment after the prompt hook begins.
pub fn is_continuation(path: &Path, prompt: &str) -> bool {
    let deadline = Instant::now() + FLUSH_WAIT;
    loop {
        let Some(mut transcript) = Transcript::open(path) else { return false };
        let last_stop = transcript.find_last("\"agentStop\"", |row| {
            if row["data"]["hookType"] == "agentStop" { Some(row.clone()) } else { None }
        });
        let Some(row) = last_stop else { return false };
        if row["type"] == "hook.end" || Instant::now() > deadline {
            let output = &row["data"]["output"];
            return output["decision"] == "block"
                && output["reason"].text().trim() == prompt.trim();
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Adds what has fired no hook since the last one: asides, and the ends of commands.
pub fn catch_up(call: &Call, path: &Path, decoded: &mut Decoded) {
    let bookmark = call.remembered(decoded).bookmark;
    let (rows, next_bookmark) = rows_since(call, path, bookmark);
    decoded.bookmark = Some(next_bookmark);
    if bookmark == 0 && call.is_between_turns() {
        return;
    }
    decoded.add_job_news(background::ends_in(&rows));
    for row in rows {
        if row["type"] == "assistant.message" && row["agentId"].is_null() {
            decoded.add_text(row["data"]["content"].text());
        }
    }
}

/// At the stop hook, it waits until the transcript has caught up with that hook.
fn rows_since(call: &Call, path: &Path, mut bookmark: u64) -> (Vec<Value>, u64) {
    let deadline = Instant::now() + FLUSH_WAIT;
    let literals = [&["InnerOS", "agentStop"][..], &background::SIGNS_OF_AN_END].concat();
    let mut rows = Vec::new();
    loop {
        // After a quick first turn, the file does not even exist yet.
        if let Some(mut transcript) = Transcript::open(path) {
            let (new_rows, next_bookmark) = transcript.since(bookmark, &literals);
            rows.extend(new_rows);
            bookmark = next_bookmark;
        }
        let has_caught_up = call.hook != Hook::Stop || rows.iter().any(|row| announces(row, call));
        if has_caught_up || Instant::now() > deadline {
            return (rows, bookmark);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn announces(row: &Value, call: &Call) -> bool {
    row["type"] == "hook.start" && row["data"]["input"]["timestamp"] == call.payload["timestamp"]
}

//! Gemini CLI's transcripts, which have the text between tool calls and show each compression.

use std::path::Path;

use serde_json::Value;

use super::Gemini;
use crate::config::machine::Machine;
use crate::config::voice::MARK;
use crate::hosts::UsersCommand;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::session_times;
use crate::hosts::common::transcript::Transcript;
use crate::hosts::common::transcript::recent_rows;
use crate::hosts::{Call, Decoded, SessionTimes, Setup, Transcripts};
use crate::model::event::Event;
use crate::shell;
use crate::util::files;
use crate::util::text::lists;

/// The host's own answer to a summary, which it writes into the history after each compression.
pub const AFTER_SUMMARY: &str = "Got it. Thanks for the additional context!";

impl Transcripts for Gemini {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        let paths = session_times::newest_first(&self.folder(machine).join("tmp"), 3, "jsonl");
        let newest = paths.iter().find(|path| is_session_of(path, project))?;
        Some(session_times::of_file(newest))
    }

    /// A row tells the model of the command once it has ended. It began after the row before.
    fn users_commands(&self, transcript: &Path) -> Vec<UsersCommand> {
        let mut rows =
            recent_rows(transcript, "I ran the following shell command:", "\"timestamp\"");
        rows.retain(|row| row["timestamp"].is_string());
        let of_pair = |[before, row]: &[Value; 2]| {
            let text = row["content"][0]["text"].as_str().filter(|_| row["type"] == "user")?;
            let text = text.strip_prefix("I ran the following shell command:\n```sh\n")?;
            let (line, output) =
                text.split_once("\n```\n\nThis produced the following result:\n```\n")?;
            let (tool, output) = (shell::tool("Bash", line), output.trim_end_matches('`'));
            let tool = match output.strip_prefix("Command exited with code ") {
                Some(rest) => tool.exited(rest.split_once('.')?.0.parse().ok()?, output),
                // It was cancelled, or ended by a signal.
                None if output.starts_with("Command ") => return None,
                None => tool.exited(0, output),
            };
            UsersCommand::between(&before["timestamp"], &row["timestamp"], tool)
        };
        rows.array_windows().filter_map(of_pair).collect()
    }

    fn ends_in_error(&self, transcript: &Path) -> bool {
        let rows = Transcript::open(transcript).map(|mut file| file.last_rows());
        let mut rows = rows.iter().flatten().rev();
        let last = rows.find(|row| lists("user gemini error", row["type"].text()));
        last.is_some_and(|row| is_provider_error(row["type"].text(), row["content"].text()))
    }
}

fn is_session_of(path: &Path, project: Option<&Path>) -> bool {
    let Some(chats) = path.parent().filter(|folder| folder.ends_with("chats")) else {
        return false;
    };
    let Some(project) = project else { return true };
    Path::new(&files::start(&chats.with_file_name(".project_root"), 4096)) == project
}

pub struct Compression {
    /// The id of the host's answer to the summary.
    pub id: Value,
    /// The voice is among the messages that were kept, or has been sent since.
    pub keeps_voice: bool,
}

/// Adds the asides since the last hook, and returns the latest compression since then.
pub fn catch_up(call: &Call, path: &Path, decoded: &mut Decoded) -> Option<Compression> {
    let mut transcript = Transcript::open(path)?;
    let bookmark = call.remembered(decoded).bookmark;
    let literals = ["InnerOS", MARK, AFTER_SUMMARY, "\"projectHash\"", "\"messages\""];
    let (rows, next_bookmark) = transcript.since(bookmark, &literals);
    decoded.bookmark = Some(next_bookmark);
    if bookmark == 0 && call.is_between_turns() {
        return None;
    }
    for row in &rows {
        // A message is written again as its calls progress, so each text counts once. A copy that
        // a compression writes has a list of parts instead of a text.
        if row["type"] == "gemini"
            && let Some(text) = row["content"].as_str()
        {
            decoded.add_once((&row["id"], text), Event::Text(text.into(), None));
        }
    }
    latest_compression(&rows)
}

pub fn last_message(path: &Path) -> Option<String> {
    Transcript::open(path)?.find_last("\"gemini\"", |row| {
        if row["type"] == "gemini" { row["content"].as_str().map(String::from) } else { None }
    })
}

pub fn is_provider_error(kind: &str, text: &str) -> bool {
    kind == "error" && text.starts_with("[API Error")
}

pub fn answers_a_summary(message: &Value) -> bool {
    message["type"] == "gemini" && message["content"][0]["text"] == AFTER_SUMMARY
}

fn latest_compression(rows: &[Value]) -> Option<Compression> {
    let mut compression = None;
    for message in new_messages(rows) {
        if answers_a_summary(message) {
            compression = Some(Compression { id: message["id"].clone(), keeps_voice: false });
        } else if message["type"] == "user"
            && let Some(compression) = &mut compression
        {
            compression.keeps_voice |= carries_voice(message);
        }
    }
    compression
}

/// After a compression, 0.72 writes the kept messages again one by one. 0.60 writes them as one
/// list, as it also does on resume, which is no compression.
fn new_messages(rows: &[Value]) -> Vec<&Value> {
    let mut messages = Vec::new();
    let mut is_resuming = false;
    for row in rows {
        match row["$set"]["messages"].items() {
            [] => {
                // A resume begins with the session's header.
                is_resuming = row.get("projectHash").is_some();
                messages.push(row);
            }
            // The message with which the host sets the scene.
            [_] => {}
            _ if is_resuming => is_resuming = false,
            list => messages.extend(list),
        }
    }
    messages
}

fn carries_voice(message: &Value) -> bool {
    message["content"].to_string().contains(&format!("<hook_context>{MARK}"))
}

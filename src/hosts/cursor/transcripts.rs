//! Cursor's transcripts, which have the text between tool calls, and all of a scripted run's.

use std::path::Path;

use super::Cursor;
use crate::config::machine::Machine;
use crate::hosts::common::json::text_blocks;
use crate::hosts::common::transcript::Transcript;
use crate::hosts::common::{session_times, slug};
use crate::hosts::history::{Header, History};
use crate::hosts::{Call, Decoded, SessionTimes, Setup, Transcripts};
use crate::model::hook::Hook;

impl History for Cursor {
    fn limit(&self) -> Option<&'static str> {
        Some("keeps the results of its tools only in a database that we do not read")
    }

    fn header(&self, _transcript: &Path, row: &[u8]) -> Option<Header> {
        let row: serde_json::Value = serde_json::from_slice(row).ok()?;
        let is_own = row["role"].is_string() && row["message"].is_object();
        if is_own { Some(Header::default()) } else { None }
    }
}

impl Transcripts for Cursor {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        let folder_name = match project {
            Some(project) => format!("{}-agent-transcripts", slug(project).trim_matches('-')),
            None => "agent-transcripts".into(),
        };
        let paths = session_times::newest_first(&self.folder(machine).join("projects"), 4, "jsonl");
        let newest = paths.iter().find(|path| slug(path).contains(&folder_name))?;
        Some(session_times::of_file(newest))
    }
}

/// Adds the asides since the last hook.
pub fn catch_up(call: &Call, path: &str, decoded: &mut Decoded) {
    let Some(mut transcript) = Transcript::open(path) else { return };
    let bookmark = call.remembered(decoded).bookmark;
    let (rows, next_bookmark) = transcript.since(bookmark, &["InnerOS"]);
    decoded.bookmark = Some(next_bookmark);
    // What is there at a start is old. At the session's end it is not: a scripted run may have had
    // no hook since its start.
    if call.hook == Hook::SessionStart || (bookmark == 0 && call.hook == Hook::Prompt) {
        return;
    }
    for row in rows.iter().filter(|row| row["role"] == "assistant") {
        decoded.add_text(&text_blocks(&row["message"]["content"]));
    }
}

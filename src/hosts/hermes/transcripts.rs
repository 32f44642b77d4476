//! Hermes's log, and the history that comes with each prompt.

use std::path::Path;

use chrono::{DateTime, Local, NaiveDateTime, Utc};
use serde_json::Value;

use super::Hermes;
use crate::config::machine::Machine;
use crate::config::voice::MARK;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::session_times;
use crate::hosts::{Call, Decoded, SessionTimes, Setup, Transcripts};
use crate::model::event::{Event, Loss};
use crate::util::hash::hash;

impl Transcripts for Hermes {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        // The log does not say in which folder a turn ran.
        if project.is_some() {
            return None;
        }
        session_times::of_log(&self.folder(machine).join("logs/agent.log"), time_of_turn)
    }
}

fn time_of_turn(line: &str) -> Option<DateTime<Utc>> {
    let (start, _) = line.split_once("conversation turn:")?;
    let time = NaiveDateTime::parse_from_str(start.get(..23)?, "%Y-%m-%d %H:%M:%S,%3f").ok()?;
    Some(time.and_local_timezone(Local).earliest()?.to_utc())
}

/// Adds a compaction, and the loss of the voice, if the history shows them.
pub fn read_history(call: &Call, decoded: &mut Decoded) {
    let Some(history) = call.payload["conversation_history"].as_array() else { return };
    if let Some(summary) =
        history.iter().rfind(|message| message.get("_compressed_summary").is_some())
    {
        // The bookmark is a hash of the latest summary, so that each compaction counts once.
        let bookmark = u64::from(hash(&summary["content"]));
        if bookmark != call.remembered(decoded).bookmark {
            decoded.add(Event::Compacted);
        }
        decoded.bookmark = Some(bookmark);
    }
    if !history.iter().any(carries_voice) {
        decoded.add(Event::ContextLost(Loss::Everything));
    }
}

/// The voice came either with a prompt, or in a tool's result under our key.
fn carries_voice(message: &Value) -> bool {
    let with_prompt = message["api_content"].text().contains(MARK);
    let in_result = message["role"] == "tool"
        && message["content"].text().contains(&format!("\"inner_os\": \"{MARK}"));
    with_prompt || in_result
}

//! OpenCode keeps its sessions in a database, so we read its log.

use std::path::Path;

use chrono::{DateTime, NaiveDateTime, Utc};

use super::OpenCode;
use crate::config::machine::Machine;
use crate::hosts::common::session_times;
use crate::hosts::{SessionTimes, Transcripts};

impl Transcripts for OpenCode {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        // The log does not say in which folder a turn ran.
        if project.is_some() {
            return None;
        }
        let folder = machine.folder("XDG_DATA_HOME", ".local/share").join("opencode/log");
        let logs = session_times::newest_first(&folder, 1, "log");
        logs.iter().find_map(|log| session_times::of_log(log, time_of_turn))
    }
}

fn time_of_turn(line: &str) -> Option<DateTime<Utc>> {
    if !line.contains("loop") || !line.contains("=ses_") {
        return None;
    }
    let time = line.split([' ', '=']).find(|word| word.starts_with("20"))?;
    Some(time.trim_end_matches('Z').parse::<NaiveDateTime>().ok()?.and_utc())
}

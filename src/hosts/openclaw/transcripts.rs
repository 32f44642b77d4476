//! OpenClaw keeps its sessions in a database for each agent, or in older versions a file each.

use std::path::Path;

use super::OpenClaw;
use crate::config::machine::Machine;
use crate::hosts::common::session_times;
use crate::hosts::{SessionTimes, Setup, Transcripts};
use crate::util::files;

impl Transcripts for OpenClaw {
    fn latest_session(&self, machine: &Machine, _project: Option<&Path>) -> Option<SessionTimes> {
        let agents = self.folder(machine).join("agents");
        let mut paths = session_times::newest_first(&agents, 3, "sqlite");
        paths.extend(session_times::newest_first(&agents, 3, "sqlite-wal"));
        paths.retain(|path| path.file_stem().is_some_and(|stem| stem == "openclaw-agent"));
        paths.extend(session_times::newest_first(&agents, 3, "jsonl"));
        let latest = paths.iter().map(|path| files::modified(path)).max()?;
        Some(SessionTimes { began: None, latest })
    }
}

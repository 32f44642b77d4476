//! Claude Code's transcripts: a JSON Lines file for each session, in a folder for each project.

use std::path::Path;

use super::ClaudeCode;
use crate::config::machine::Machine;
use crate::hosts::common::{session_times, slug};
use crate::hosts::{SessionTimes, Setup, Transcripts};

impl Transcripts for ClaudeCode {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        let projects = self.folder(machine).join("projects");
        let transcripts = match project {
            Some(project) => session_times::newest_first(&projects.join(slug(project)), 1, "jsonl"),
            None => session_times::newest_first(&projects, 2, "jsonl"),
        };
        Some(session_times::of_file(transcripts.first()?))
    }
}

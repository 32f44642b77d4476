//! Claude Code's transcripts: a JSON Lines file for each session, in a folder for each project.

use std::path::Path;

use serde_json::Value;

use super::ClaudeCode;
use crate::config::machine::Machine;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::transcript::recent_rows;
use crate::hosts::common::{session_times, slug};
use crate::hosts::{SessionTimes, Setup, Transcripts, UsersCommand};
use crate::model::tool::Outcome;
use crate::shell;

impl Transcripts for ClaudeCode {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        let projects = self.folder(machine).join("projects");
        let transcripts = match project {
            Some(project) => session_times::newest_first(&projects.join(slug(project)), 1, "jsonl"),
            None => session_times::newest_first(&projects, 2, "jsonl"),
        };
        Some(session_times::of_file(transcripts.first()?))
    }

    /// The command is one row, and its output the next. Neither has the exit code.
    fn users_commands(&self, transcript: &Path) -> Vec<UsersCommand> {
        let rows = recent_rows(transcript, "<bash-input>", "<bash-");
        let of_pair = |[start, end]: &[Value; 2]| {
            let line = between_tags(start, "<bash-input>", "</bash-input>")?;
            let output = between_tags(end, "<bash-stdout>", "</bash-stderr>")?;
            let output = output.replace("</bash-stdout><bash-stderr>", "\n");
            let tool = shell::tool("Bash", line).run_in(start["cwd"].text());
            let tool = tool.ended(Outcome::Unknown, &output);
            UsersCommand::between(&start["timestamp"], &end["timestamp"], tool)
        };
        rows.array_windows().filter_map(of_pair).collect()
    }
}

fn between_tags<'a>(row: &'a Value, open: &str, close: &str) -> Option<&'a str> {
    let text = row["message"]["content"].as_str().filter(|_| row["type"] == "user")?;
    Some(text.strip_prefix(open)?.rsplit_once(close)?.0)
}

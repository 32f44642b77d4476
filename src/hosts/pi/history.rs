//! pi's transcripts: a JSON Lines file for each session, in a folder for each project.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Pi, tools};
use crate::config::machine::Machine;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::transcript::{Transcript, recent_rows};
use crate::hosts::common::{pi_rows, session_times};
use crate::hosts::history::{Header, History, RowReader, files_under};
use crate::hosts::{SessionTimes, Setup, Transcripts, UsersCommand};
use crate::shell;

impl History for Pi {
    fn saved_files(&self, machine: &Machine) -> Vec<PathBuf> {
        files_under(&sessions_folder(machine), 2)
    }

    fn header(&self, _transcript: &Path, row: &[u8]) -> Option<Header> {
        pi_rows::header(row).map(|(header, _)| header)
    }

    fn reader(&self, _header: &Header) -> Option<Box<dyn RowReader>> {
        let (called, returned) = (tools::called, tools::returned);
        Some(Box::new(pi_rows::Reader { called, returned, polled: |_, _| Vec::new() }))
    }
}

impl Transcripts for Pi {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        let ran_in = |path: &&PathBuf| {
            let folder = || first_row(path)["cwd"].as_str().map(PathBuf::from);
            project.is_none_or(|project| folder().is_some_and(|it| it.starts_with(project)))
        };
        let paths = session_times::newest_first(&sessions_folder(machine), 2, "jsonl");
        paths.iter().find(ran_in).map(|path| session_times::of_file(path))
    }

    /// A row is written as its command ends, so the one before it bounds the start.
    fn users_commands(&self, transcript: &Path) -> Vec<UsersCommand> {
        let rows = recent_rows(transcript, "\"bashExecution\"", "\"timestamp\"");
        let of_pair = |[before, row]: &[Value; 2]| {
            let run = Some(&row["message"]).filter(|run| run["role"] == "bashExecution")?;
            let tool = shell::tool("bash", run["command"].as_str()?);
            let tool = tool.exited(run["exitCode"].as_i64()?, run["output"].text());
            UsersCommand::between(&before["timestamp"], &row["timestamp"], tool)
        };
        rows.array_windows().filter_map(of_pair).collect()
    }
}

fn sessions_folder(machine: &Machine) -> PathBuf {
    let chosen = machine.path_in("PI_CODING_AGENT_SESSION_DIR");
    chosen.unwrap_or_else(|| Pi.folder(machine).join("sessions"))
}

/// The id of the session that this transcript is of.
pub fn id_of(transcript: &str) -> Option<String> {
    first_row(transcript.as_ref())["id"].as_str().map(String::from)
}

fn first_row(transcript: &Path) -> Value {
    Transcript::open(transcript).and_then(|mut file| file.first()).unwrap_or_default()
}

//! Codex's saved rollouts, in a folder for each day.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::rollout::Rollout;
use super::{Codex, rows};
use crate::config::machine::Machine;
use crate::hosts::common::json::{OrEmpty, given};
use crate::hosts::common::session_times;
use crate::hosts::common::transcript::{Transcript, recent_rows};
use crate::hosts::{SessionTimes, Setup, Transcripts, UsersCommand};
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

    fn users_commands(&self, transcript: &Path) -> Vec<UsersCommand> {
        let of_row = |row: &Value| {
            let payload = Some(&row["payload"]).filter(|it| rows::is_users(&it["item"]))?;
            let tool = rows::executed(&payload["item"]);
            UsersCommand::between(&payload["started_at_ms"], &payload["completed_at_ms"], tool)
        };
        let sign = "\"user_shell\"";
        recent_rows(transcript, sign, sign).iter().filter_map(of_row).collect()
    }

    fn ends_in_error(&self, transcript: &Path) -> bool {
        let last_row = Transcript::open(transcript).and_then(|mut file| file.last_rows().pop());
        last_row.is_some_and(|row| rows::is_failed_end(&row["payload"]))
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

//! Codex's saved rollouts, in a folder for each day.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Codex;
use super::rollout::Rollout;
use crate::config::machine::Machine;
use crate::hosts::common::json::{OrEmpty, given};
use crate::hosts::common::session_times;
use crate::hosts::common::transcript::Transcript;
use crate::hosts::{SessionTimes, Setup, Transcripts};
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

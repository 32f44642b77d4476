//! What Qwen Code's files say of a session that is running.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Qwen;
use crate::config::machine::Machine;
use crate::config::settings::is_name;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::transcript::Transcript;
use crate::hosts::common::{notifications, session_times, slug};
use crate::hosts::{SessionTimes, Setup, Transcripts};
use crate::model::tool::JobNews;
use crate::util::files;

const MAX_JOBS: usize = 16;
const MAX_STATUS_BYTES: u64 = 64 * 1024;

impl Transcripts for Qwen {
    fn latest_session(&self, machine: &Machine, project: Option<&Path>) -> Option<SessionTimes> {
        let projects = folder(machine).join("projects");
        let transcripts = match project {
            Some(project) => session_times::newest_first(&projects.join(slug(project)), 2, "jsonl"),
            None => session_times::newest_first(&projects, 3, "jsonl"),
        };
        Some(session_times::of_file(transcripts.first()?))
    }

    fn ends_in_error(&self, transcript: &Path) -> bool {
        let rows = Transcript::open(transcript).map(|mut file| file.last_rows());
        let is_error =
            |row: &Value| row["systemPayload"]["uiEvent"]["event.name"] == "qwen-code.api_error";
        let mut rows = rows.iter().flatten().rev();
        rows.find(|row| row["type"] != "system" || is_error(row)).is_some_and(is_error)
    }
}

pub fn folder(machine: &Machine) -> PathBuf {
    machine.path_in("QWEN_RUNTIME_DIR").unwrap_or_else(|| Qwen.folder(machine))
}

/// No hook reports the end of a command in the background, but each has a file with its status.
pub fn job_news(machine: &Machine, session: &str) -> Vec<JobNews> {
    let projects =
        files::list(&folder(machine).join("tmp")).into_iter().filter(|_| is_name(session));
    let folders = projects.map(|project| project.join("background-shells").join(session));
    let paths = folders.flat_map(|folder| files::list_with_extension(&folder, "status"));
    let news_in = |path: &PathBuf| {
        let job: Value = serde_json::from_str(&files::start(path, MAX_STATUS_BYTES)).ok()?;
        let status = job["status"].as_str().filter(|status| *status != "running")?;
        let output = notifications::end_of_log(&path.with_extension("output"));
        notifications::of_status(job["id"].text(), status, job["exitCode"].as_i64(), &output)
    };
    files::newest_first(paths.collect()).iter().take(MAX_JOBS).filter_map(news_in).collect()
}

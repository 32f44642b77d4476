//! Commands that Claude Code runs in the background, and how it reports their ends.

use serde_json::Value;

use crate::hosts::common::json::{OrEmpty, given, output_text};
use crate::hosts::common::transcript::Transcript;
use crate::model::tool::JobNews;

pub const NOTIFICATION: &str = "<task-notification>";
const MAX_ENDS: usize = 8;
const LOG_BYTES: u64 = 8192;

/// The id of the task that a command has become, if it has.
pub fn task_id<'a>(response: &'a Value, output: &'a str) -> Option<&'a str> {
    // A transcript may have only the text that the model got.
    let in_text = output.strip_prefix("Command running in background with ID: ");
    let in_text = in_text.and_then(|rest| rest.split(['.', ' ', '\n']).next());
    in_text.or(response["backgroundTaskId"].as_str()).or(response["taskId"].as_str())
}

/// Each task whose end this prompt reports. The output is in a file, which only a live hook reads:
/// the verdict of `make test | tail` is there and not in the exit code.
pub fn notified(prompt: &str, reads_log: bool) -> Vec<JobNews> {
    let mut news = Vec::new();
    for notification in prompt.split(NOTIFICATION).skip(1) {
        let Some(id) = element(notification, "task-id") else { continue };
        let path = element(notification, "output-file").filter(|path| path.ends_with(".output"));
        let log = if reads_log { path.and_then(Transcript::open) } else { None };
        let output = log.map(|mut log| log.end(LOG_BYTES)).unwrap_or_default();
        let summary = element(notification, "summary").unwrap_or_default();
        let code = summary.rsplit_once("exit code ").map(|(_, code)| code.trim_end_matches(')'));
        let status = element(notification, "status").unwrap_or_default();
        news.extend(of_status(id, status, code.and_then(|code| code.parse().ok()), &output));
    }
    news
}

/// The ends that a running session's transcript reports. In mid-turn, version 2.1.200 tells the
/// model of one without any hook.
pub fn in_transcript(path: &str) -> Vec<JobNews> {
    let Some(mut transcript) = Transcript::open(path) else { return Vec::new() };
    let (rows, _) = transcript.since(0, &[NOTIFICATION]);
    let queued = rows.iter().filter(|row| row["operation"] == "enqueue");
    queued.rev().take(MAX_ENDS).flat_map(|row| notified(row["content"].text(), true)).collect()
}

/// What a tool that asks after a task, or stops one, has learnt.
pub fn polled(name: &str, input: &Value, response: &Value) -> Option<JobNews> {
    let asked_for = ["task_id", "bash_id", "shell_id"].iter().find_map(|key| input[key].as_str());
    match name {
        "TaskStop" | "KillShell" | "KillBash" => Some(JobNews::killed(asked_for?)),
        "TaskOutput" | "BashOutput" => {
            let task = response.get("task").unwrap_or(response);
            if let Some(status) = task["status"].as_str() {
                let output = task.get("output").unwrap_or(&task["stdout"]).text();
                return of_status(asked_for?, status, task["exitCode"].as_i64(), output);
            }
            let text = output_text(response);
            let id = element(&text, "task_id").or(asked_for)?;
            let code = element(&text, "exit_code").and_then(|code| code.parse().ok());
            let (_, output) = text.split_once("<output>").unwrap_or_default();
            of_status(id, element(&text, "status")?, code, output)
        }
        _ => None,
    }
}

fn of_status(id: &str, status: &str, code: Option<i64>, output: &str) -> Option<JobNews> {
    match (status, code) {
        ("killed" | "stopped", _) => Some(JobNews::killed(id)),
        ("failed", None) => Some(JobNews::failed(id, output)),
        ("completed", None) => Some(JobNews::new(id, Some(0), output)),
        ("completed" | "failed" | "running", code) => Some(JobNews::new(id, code, output)),
        _ => None,
    }
}

fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    given(rest.split_once(&format!("</{name}>"))?.0.trim())
}

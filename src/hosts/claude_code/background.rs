//! Commands and subagents that Claude Code runs in the background, and how it reports their ends.

use serde_json::Value;

use crate::hosts::common::json::{OrEmpty, output_text};
use crate::hosts::common::notifications::{self, element, of_status};
use crate::hosts::common::transcript::Transcript;
use crate::model::tool::JobNews;

const MAX_ENDS: usize = 8;

/// The id of the task that a command has become, if it has.
pub fn task_id<'a>(response: &'a Value, output: &'a str) -> Option<&'a str> {
    // A transcript may have only the text that the model got.
    let in_text = output.strip_prefix("Command running in background with ID: ");
    let in_text = in_text.and_then(|rest| rest.split(['.', ' ', '\n']).next());
    in_text.or(response["backgroundTaskId"].as_str()).or(response["taskId"].as_str())
}

/// Whether a subagent is at work among the tasks that a stop lists.
pub fn has_subagent(tasks: &Value) -> bool {
    tasks.items().iter().any(|task| task["type"] == "subagent" && task["status"] == "running")
}

/// The ends that a running session's transcript reports. In mid-turn, version 2.1.200 tells the
/// model of one without any hook.
pub fn in_transcript(path: &str) -> Vec<JobNews> {
    let Some(mut transcript) = Transcript::open(path) else { return Vec::new() };
    let (rows, _) = transcript.since(0, &[notifications::START]);
    let queued = rows.iter().filter(|row| row["operation"] == "enqueue");
    queued
        .rev()
        .take(MAX_ENDS)
        .flat_map(|row| notifications::ends(row["content"].text(), true))
        .collect()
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

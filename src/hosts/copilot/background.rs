//! Commands and subagents that Copilot CLI runs in the background. Only its transcript has their
//! ends.

use std::path::Path;

use serde_json::Value;

use super::tools;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::transcript::Transcript;
use crate::model::tool::JobNews;

/// What a row holds if it tells how a command in the background has ended.
pub const SIGNS_OF_AN_END: [&str; 2] = ["\"shell_completed\"", " completed with exit code "];
const SUBAGENT_STARTED: &str = "Agent started in background with agent_id: ";

/// The ends that these rows report. The host follows each with a read of the output, for which no
/// hook fires.
pub fn ends_in(rows: &[Value]) -> Vec<JobNews> {
    let mut news = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let kind = &row["data"]["kind"];
        if row["type"] != "system.notification" || kind["type"] != "shell_completed" {
            continue;
        }
        let id = kind["shellId"].text();
        let mut results = rows[index..].iter().map(|row| row["data"]["result"]["content"].text());
        let output = results.find_map(|result| tools::output_of_shell(id, result));
        news.push(JobNews::new(id, kind["exitCode"].as_i64(), &output.unwrap_or_default()));
    }
    news
}

pub fn has_subagent(path: &Path) -> bool {
    let Some(mut transcript) = Transcript::open(path) else { return false };
    let signs = [SUBAGENT_STARTED, "\"subagent.", "\"session.resume\"", "\"abort\""];
    let mut running: Vec<&str> = Vec::new();
    let mut ended = Vec::new();
    let (rows, _) = transcript.since(0, &signs);
    for row in &rows {
        let (data, call) = (&row["data"], row["data"]["toolCallId"].text());
        match row["type"].text() {
            "tool.execution_complete"
                if data["result"]["content"].text().starts_with(SUBAGENT_STARTED) =>
            {
                running.push(call);
            }
            "subagent.completed" | "subagent.failed" => ended.push(call),
            "session.resume" | "abort" => running.clear(),
            _ => {}
        }
    }
    running.iter().any(|call| !ended.contains(call))
}

//! How Claude Code and Qwen Code tell the model that a task in the background has ended.

use std::path::Path;

use super::json::given;
use super::transcript::Transcript;
use crate::model::tool::JobNews;

pub const START: &str = "<task-notification>";
const LOG_BYTES: u64 = 8192;

/// Each task whose end this prompt reports. The output is in a file, which only a live hook reads:
/// the verdict of `make test | tail` is there and not in the exit code.
pub fn ends(prompt: &str, reads_log: bool) -> Vec<JobNews> {
    let mut news = Vec::new();
    for notification in prompt.split(START).skip(1) {
        let Some(id) = element(notification, "task-id") else { continue };
        let path = element(notification, "output-file").filter(|path| path.ends_with(".output"));
        let output =
            path.filter(|_| reads_log).map(|it| end_of_log(it.as_ref())).unwrap_or_default();
        let summary = element(notification, "summary").unwrap_or_default();
        let code = summary.rsplit_once("exit code ").map(|(_, code)| code.trim_end_matches(')'));
        let code = element(notification, "exit-code").or(code);
        let status = element(notification, "status").unwrap_or_default();
        news.extend(of_status(id, status, code.and_then(|code| code.parse().ok()), &output));
    }
    news
}

pub fn end_of_log(path: &Path) -> String {
    Transcript::open(path).map(|mut log| log.end(LOG_BYTES)).unwrap_or_default()
}

pub fn of_status(id: &str, status: &str, code: Option<i64>, output: &str) -> Option<JobNews> {
    match (status, code) {
        ("killed" | "stopped" | "cancelled", _) => Some(JobNews::killed(id)),
        ("failed", None) => Some(JobNews::failed(id, output)),
        ("completed", None) => Some(JobNews::new(id, Some(0), output)),
        ("completed" | "failed" | "running", code) => Some(JobNews::new(id, code, output)),
        _ => None,
    }
}

pub fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    given(rest.split_once(&format!("</{name}>"))?.0.trim())
}

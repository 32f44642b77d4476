//! What makes two results the same: their text, less what differs on every run.

use crate::engine::evidence::reports_failure;
use crate::model::action::{Action, How};
use crate::model::check::{CheckVerdict, Ground};
use crate::model::tool::{Outcome, Tool, ToolKind};
use crate::util::hash::hash;
use crate::util::text::{head, tail};

const TRACEBACK: &str = "Traceback (most recent call last)";
const SUCCESS_WORDS: &[&str] =
    &["ok", "pass", "passed", "success", "successful", "successfully", "succeeded"];
/// How a search's output begins when it has found nothing.
const NOTHING_FOUND: &[&str] = &["no match", "no files", "found 0 "];
const TIME_UNITS: &[&str] = &["s", "ms", "µs", "us", "ns", "m", "sec", "secs", "seconds"];
/// What stands before a line number, a process id or a timing.
const VARYING_LEADS: &[&str] =
    &["line ", "Line ", ":", "pid ", "PID ", "duration_ms ", "duration_ms: ", "' ("];

pub fn result(tool: &Tool) -> u32 {
    if tool.went_wrong() {
        hash_in_any_order(&tool.output)
    } else if runs_code(tool) {
        hash(masked(&tool.output))
    } else {
        hash(&tool.output)
    }
}

/// With no exit code, a traceback counts as a failure.
pub fn has_failed(tool: &Tool) -> bool {
    tool.went_wrong() || (tool.outcome == Outcome::Unknown && exception(tool).is_some())
}

/// A hash of how the call failed, if it did. `result` is what [`result`] gave for it.
pub fn failure(tool: &Tool, result: u32) -> Option<u32> {
    // The path to an exception shifts with each edit, so only its last line counts.
    if let Some(line) = exception(tool).or_else(|| timeout(tool)) {
        return Some(hash(masked(line)));
    }
    if !tool.went_wrong() {
        return None;
    }
    // Three checks that all lack one tool are one stumble.
    if tool.findings.checks.iter().any(|check| check.ground == Some(Ground::NeverRan)) {
        return Some(hash((tool.call, result)));
    }
    // Two different calls that fail in silence need not have failed alike.
    if tool.output.trim().is_empty() {
        return Some(tool.call);
    }
    // Each form of one rejected edit is quoted in its error, so there only the file counts.
    let is_edit = tool.kind == ToolKind::Edit && tool.shell.is_none();
    Some(if is_edit { hash(("edit", &*tool.label)) } else { result })
}

/// Edits are meant to change what a run prints, unless it already passes.
pub fn should_change(tool: &Tool) -> bool {
    let runs_project = tool.actions.iter().any(Action::runs_code);
    runs_project && !writes(tool) && !tool.output.trim().is_empty() && !passes(tool)
}

/// Whether the same answer again is only the state of something else: a task list, a browser's
/// page, a server. A green check is also no loop.
pub fn may_well_repeat(tool: &Tool) -> bool {
    let is_chore = tool.kind == ToolKind::Execute && !tool.actions.iter().any(Action::runs_code);
    !tool.went_wrong() && (tool.kind == ToolKind::Other || is_chore || runner_passed(tool))
}

fn passes(tool: &Tool) -> bool {
    runner_passed(tool) || (!tool.went_wrong() && says_success(&tool.output))
}

/// A script may be named like a test and yet only print, so its exit code is not enough.
fn runner_passed(tool: &Tool) -> bool {
    let mut commands = tool.actions.iter().filter_map(|action| action.check.as_ref());
    let is_script = commands.any(|command| command.name.contains('.'));
    let has_counts = tool.findings.checks.iter().any(|check| check.counts.is_some());
    tool.verdict() == Some(CheckVerdict::Passed) && (has_counts || !is_script)
}

/// Whether the call changed a file's text, even that of a scratch file.
pub fn writes(tool: &Tool) -> bool {
    let changes = tool.actions.iter().flat_map(|action| &action.changes);
    let mut edits =
        changes.filter(|change| !matches!(change.how, How::Captured | How::Made | How::Removed));
    edits.next().is_some() && !(tool.kind == ToolKind::Edit && tool.failed())
}

pub fn file(tool: &Tool) -> Option<u32> {
    match tool.kind {
        ToolKind::Read => tool.files_read.first().map(hash),
        ToolKind::Edit => {
            let change = tool.actions.iter().find_map(|action| action.changes.first())?;
            change.file.path().map(hash)
        }
        _ => None,
    }
}

/// Whether the call puts code back as it was committed, or back again as it was edited.
pub fn goes_back(tool: &Tool) -> bool {
    tool.actions.iter().any(|action| {
        action.changes.iter().any(|change| change.how == How::Restored) || action.has_word("stash")
    })
}

pub fn is_empty_search(tool: &Tool) -> bool {
    if tool.kind != ToolKind::Search {
        return false;
    }
    let start = head(tool.output.trim(), 60).to_ascii_lowercase();
    tool.failed() || start.is_empty() || NOTHING_FOUND.iter().any(|words| start.starts_with(words))
}

pub fn runs_code(tool: &Tool) -> bool {
    matches!(tool.kind, ToolKind::Execute | ToolKind::Verify)
}

fn says_success(output: &str) -> bool {
    let end = tail(output, 200).to_ascii_lowercase();
    let words: Vec<_> = end.split(|c: char| !c.is_ascii_alphabetic()).collect();
    words.iter().any(|word| SUCCESS_WORDS.contains(word))
        && !tail(output, 200).contains("ERROR")
        && !reports_failure(output)
}

/// A script that catches its own timeout exits 0, and says so in its last line.
fn timeout(tool: &Tool) -> Option<&str> {
    if !runs_code(tool) {
        return None;
    }
    let last_line = tool.output.lines().rfind(|line| line.contains(char::is_alphabetic))?;
    let words = last_line.trim_end_matches(['.', '!', ' ']).to_ascii_lowercase();
    if words.ends_with(" timeout") || words.contains("timed out") { Some(last_line) } else { None }
}

/// The line that ends the last traceback. A bare `AssertionError` says too little to compare, so
/// it gives the whole traceback.
fn exception(tool: &Tool) -> Option<&str> {
    if !runs_code(tool) {
        return None;
    }
    // A long traceback may have lost its heading to a cut.
    let start = [TRACEBACK, "\n  File \""].into_iter().find(|start| tool.output.contains(start))?;
    let (_, trace) = tool.output.rsplit_once(start)?;
    Some(trace.lines().rfind(|line| names_an_error(line)).unwrap_or(trace))
}

fn names_an_error(line: &str) -> bool {
    let Some((name, _)) = line.split_once(": ") else { return false };
    !name.contains(' ') && (name.ends_with("Error") || name.ends_with("Exception"))
}

/// The lines of one failure come in any order: Codex mixes stdout and stderr as they arrive, and
/// runners report parallel tests as they end.
fn hash_in_any_order(output: &str) -> u32 {
    masked(output).lines().map(hash).fold(0, u32::wrapping_add)
}

/// With `#` for addresses, timings, clock times, line numbers and process ids. Counts stay, since
/// "2 failed" is progress on "3 failed".
fn masked(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut rest = text.trim();
    while let Some(start) = rest.bytes().position(|byte| byte.is_ascii_digit()) {
        masked += &rest[..start];
        let (number, after) = split_number(&rest[start..]);
        masked += if varies_between_runs(&masked, number, after) { "#" } else { number };
        rest = after;
    }
    masked + rest
}

fn split_number(text: &str) -> (&str, &str) {
    let end = if text.starts_with("0x") {
        text.find(|c: char| !c.is_ascii_hexdigit() && c != 'x' && c != '.')
    } else {
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
    };
    text.split_at(end.unwrap_or(text.len()))
}

fn varies_between_runs(before: &str, number: &str, after: &str) -> bool {
    let next_word =
        after.strip_prefix(' ').unwrap_or(after).split(|c: char| !c.is_alphabetic()).next();
    let is_address = number.starts_with("0x") && number.len() > 7;
    let is_timing = next_word.is_some_and(|unit| TIME_UNITS.contains(&unit));
    let is_in_a_margin = after.starts_with(" |");
    let is_clock_time =
        after.strip_prefix(':').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let has_lead = VARYING_LEADS.iter().any(|lead| before.ends_with(lead));
    is_address || is_timing || is_in_a_margin || is_clock_time || has_lead
}

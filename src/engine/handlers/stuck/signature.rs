//! What makes two results the same: their text, less what differs on every run.

use crate::model::check::reports_failure;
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
    if runs_code(tool) || tool.failed() { hash(masked(&tool.output)) } else { hash(&tool.output) }
}

/// With no exit code, a traceback counts as a failure.
pub fn has_failed(tool: &Tool) -> bool {
    tool.failed() || (tool.outcome == Outcome::Unknown && exception(tool).is_some())
}

/// A hash of how the call failed, if it did.
pub fn failure(tool: &Tool) -> Option<u32> {
    // The path to an exception shifts with each edit, so only its last line counts.
    if let Some(line) = exception(tool).or_else(|| timeout(tool)) {
        return Some(hash(masked(line)));
    }
    if !tool.failed() && tool.check_passed() != Some(false) {
        return None;
    }
    // Two different calls that fail in silence need not have failed alike.
    if tool.output.trim().is_empty() { Some(tool.call) } else { Some(hash(masked(&tool.output))) }
}

/// Edits are meant to change what a run prints, unless it already passes.
pub fn should_change(tool: &Tool) -> bool {
    // A script may be named like a test and yet only print, so its output must say that it passed.
    let is_runner = tool.check().is_some_and(|check| !check.name.contains('.'));
    let runner_passed = is_runner && tool.check_passed() == Some(true);
    let passes = runner_passed || (!tool.failed() && says_success(&tool.output));
    runs_code(tool) && tool.changes().is_empty() && !tool.output.trim().is_empty() && !passes
}

pub fn is_empty_search(tool: &Tool) -> bool {
    if tool.kind != ToolKind::Search {
        return false;
    }
    let start = head(tool.output.trim(), 60).to_ascii_lowercase();
    tool.failed() || start.is_empty() || NOTHING_FOUND.iter().any(|words| start.starts_with(words))
}

fn runs_code(tool: &Tool) -> bool {
    matches!(tool.kind, ToolKind::Execute | ToolKind::Verify)
}

fn says_success(output: &str) -> bool {
    let end = tail(output, 200).to_ascii_lowercase();
    let mut words = end.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| SUCCESS_WORDS.contains(&word)) && !reports_failure(output)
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
    let (_, trace) = tool.output.rsplit_once(TRACEBACK)?;
    Some(trace.lines().rfind(|line| names_an_error(line)).unwrap_or(trace))
}

fn names_an_error(line: &str) -> bool {
    let Some((name, _)) = line.split_once(": ") else { return false };
    !name.contains(' ') && (name.ends_with("Error") || name.ends_with("Exception"))
}

/// With `#` for addresses, timings, clock times, line numbers and process ids. Counts stay, since
/// "2 failed" is progress on "3 failed".
fn masked(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut rest = text.trim();
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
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

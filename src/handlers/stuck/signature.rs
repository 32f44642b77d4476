//! What makes two results the same: their text, less what differs on every run.

use crate::text::{hash, head, tail};
use crate::tool::{Kind, Outcome, Tool};

const TRACEBACK: &str = "Traceback (most recent call last)";

pub fn result(tool: &Tool) -> u32 {
    if runs_code(tool) || tool.failed() { hash(masked(&tool.output)) } else { hash(&tool.output) }
}

/// With no status to go by, a traceback is one.
pub fn has_failed(tool: &Tool) -> bool {
    tool.failed() || tool.outcome == Outcome::Unknown && exception(tool).is_some()
}

/// The exception where there is one, as the path to it shifts with each edit; else the whole text.
pub fn failure(tool: &Tool) -> Option<u32> {
    match exception(tool).or_else(|| timeout(tool)) {
        Some(line) => Some(hash(masked(line))),
        None if !tool.failed() && tool.check_passed() != Some(false) => None,
        // Silence tells nothing about whether two different calls failed alike.
        None if tool.output.trim().is_empty() => Some(tool.call),
        None => Some(hash(masked(&tool.output))),
    }
}

/// Edits are meant to change what a run prints, unless it already passes.
pub fn should_change(tool: &Tool) -> bool {
    // A script may be named like a test and yet only print, so for those the output must say so.
    let is_runner = tool.check_name().is_some_and(|name| !name.contains('.'));
    let passes = is_runner && tool.check_passed() == Some(true) || !tool.failed() && says_success(&tool.output);
    runs_code(tool) && tool.changes().is_empty() && !tool.output.trim().is_empty() && !passes
}

fn says_success(output: &str) -> bool {
    let end = tail(output, 200).to_ascii_lowercase();
    let mut words = end.split(|c: char| !c.is_ascii_alphabetic());
    let claims = words
        .any(|word| matches!(word, "ok" | "pass" | "passed" | "success" | "successful" | "successfully" | "succeeded"));
    claims && !output.lines().any(crate::tool::reports_failure)
}

/// A script that catches its own timeout exits 0, and says so last.
fn timeout(tool: &Tool) -> Option<&str> {
    let last = tool.output.lines().rfind(|line| line.contains(char::is_alphabetic)).filter(|_| runs_code(tool))?;
    let lower = last.trim_end_matches(['.', '!', ' ']).to_ascii_lowercase();
    (lower.ends_with(" timeout") || lower.contains("timed out")).then_some(last)
}

pub fn found_nothing(tool: &Tool) -> bool {
    let start = head(tool.output.trim(), 60).to_ascii_lowercase();
    tool.failed() || start.is_empty() || ["no match", "no files", "found 0 "].iter().any(|it| start.starts_with(it))
}

fn runs_code(tool: &Tool) -> bool {
    matches!(tool.kind, Kind::Execute | Kind::Verify)
}

/// The line that ends the last traceback. A bare `AssertionError` says too little to compare.
fn exception(tool: &Tool) -> Option<&str> {
    let (_, trace) = tool.output.rsplit_once(TRACEBACK).filter(|_| runs_code(tool))?;
    let names_error = |line: &&str| line.split_once(": ").is_some_and(|(name, _)| is_error_name(name));
    trace.lines().rfind(names_error).or(Some(trace))
}

fn is_error_name(name: &str) -> bool {
    !name.contains(' ') && (name.ends_with("Error") || name.ends_with("Exception"))
}

/// Without addresses, timings, clock times, line numbers and process ids. Counts stay: "2 failed" is progress on "3 failed".
fn masked(text: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(text.len()), text.trim());
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        out += &rest[..start];
        rest = &rest[start..];
        let address = rest.starts_with("0x");
        let belongs = |c: char| c.is_ascii_digit() || c == '.' || address && (c == 'x' || c.is_ascii_hexdigit());
        let (number, after) = rest.split_at(rest.find(|c| !belongs(c)).unwrap_or(rest.len()));
        let unit = after.strip_prefix(' ').unwrap_or(after).split(|c: char| !c.is_alphabetic()).next();
        let varies = address && number.len() > 7
            || matches!(unit, Some("s" | "ms" | "µs" | "us" | "ns" | "m" | "sec" | "secs" | "seconds"))
            || ["line ", "Line ", ":", "pid ", "PID ", "duration_ms ", "duration_ms: ", "' ("]
                .iter()
                .any(|it| out.ends_with(it))
            || after.starts_with(" |")
            || after.strip_prefix(':').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        out += if varies { "#" } else { number };
        rest = after;
    }
    out + rest
}

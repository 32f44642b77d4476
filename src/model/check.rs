//! Whether a test, build or lint passed.
//!
//! `shell::checks` decides which commands are checks, and `shell::script` whether the rest of the
//! command line hides the check's exit code. The verdict is made here.

use super::tool::Outcome;

#[derive(Clone, Debug)]
pub struct Check {
    /// The runner and its verb, such as `cargo test`. Runs of one name are runs of one check.
    pub name: String,
    /// A pipe or a later command hides its exit code, as in `pytest | tail`.
    pub exit_code_hidden: bool,
    /// How many of the files that this command line changed were changed before the check ran.
    pub files_changed_before: usize,
}

impl Check {
    /// `outcome` and `output` are those of the whole command line. `None` is "we cannot tell".
    pub fn passed(&self, outcome: Outcome, output: &str) -> Option<bool> {
        match outcome {
            // A visible exit code decides.
            Outcome::Ok if !self.exit_code_hidden => Some(true),
            Outcome::Failed => Some(false),
            Outcome::Interrupted => None,
            // With neither an exit code nor output, it may still be running.
            Outcome::Unknown if output.trim().is_empty() => None,
            // Without the check's own exit code, it passed unless its output reports a failure.
            Outcome::Ok | Outcome::Unknown => Some(!reports_failure(output)),
        }
    }
}

/// How a line that reports a failure may begin.
const FAILURE_STARTS: [&str; 9] = [
    "error:",
    "error[",
    "ERROR ",
    "FAIL",
    "--- FAIL",
    "Traceback (",
    "make: ***",
    "npm ERR!",
    "BUILD FAIL",
];
/// What such a line may hold anywhere.
const FAILURE_MARKS: [&str; 2] = [": error", "result: FAILED"];
/// These report a failure after a number above zero: "2 failed", but not "0 failed".
const COUNTED_WORDS: [&str; 4] = [" failed", " failing", " failure", " error"];

pub fn reports_failure(output: &str) -> bool {
    output.lines().map(str::trim_start).any(|line| {
        FAILURE_STARTS.iter().any(|start| line.starts_with(start))
            || FAILURE_MARKS.iter().any(|mark| line.contains(mark))
            || COUNTED_WORDS.iter().any(|word| follows_a_count(line, word))
    })
}

fn follows_a_count(line: &str, word: &str) -> bool {
    line.match_indices(word).any(|(position, _)| {
        let digits = line[..position].rsplit(|c: char| !c.is_ascii_digit()).next();
        digits.unwrap_or_default().parse::<u32>().is_ok_and(|count| count > 0)
    })
}

//! What one line of output says in words that any tool may use. Nearly every project has a runner
//! or a script that `runners/` does not know, so these rules must be right alone.

use super::tally::Tally;
use crate::model::filename;

/// A longer line is a sentence, and no verdict.
const MAX_WORDS_OF_A_VERDICT: usize = 9;

const TICKS: [char; 4] = ['✓', '✔', '√', '✅'];
const CROSSES: [char; 6] = ['✗', '✘', '×', '✖', '❌', '✕'];
/// How a line begins that a shell, a task runner or a host puts around a command's own output.
const FRAMES: &[&str] = &["Shell cwd was reset", "real\t", "user\t", "sys\t"];
const FAILURES: &[&str] = &["failed", "fail", "fails", "failure", "failures", "failing", "aborted"];
const SUCCESSES: &[&str] =
    &["passed", "pass", "passes", "ok", "success", "successful", "successfully", "succeeded"];
#[rustfmt::skip]
const FAULTS: &[&str] = &[
    "error", "errors", "issue", "issues", "problems", "violations", "offenses", "failures",
];
const BUILDING: &[&str] = &["build", "built", "compiled", "compilation", "compile", "bundled"];
/// A success of one of these prepares a check, and is none.
#[rustfmt::skip]
const CHORES: &[&str] = &[
    "installed", "downloaded", "restored", "connected", "started", "created", "loaded", "updated",
    "pulled", "resolved", "migrated",
];
/// How a tool says that it was asked for something which is not there.
#[rustfmt::skip]
const ABSENCES: &[&str] = &[
    "not found", "no such file", "no such command", "no such option", "no such target",
    "no such task", "does not exist", "does not contain", "cannot find", "could not find",
    "couldn't find", "can't find", "unable to find", "unknown option", "unknown flag",
    "unknown command", "unknown argument", "unknown task", "unrecognized", "invalid option",
    "unexpected argument", "not installed", "usage:", "missing script", "no rule to make",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue {
    /// The line is no part of what a check printed.
    Frame,
    /// A task runner names the command that it is about to run.
    Command,
    /// A runner's own sign has read the line.
    Signed,
    TaskFailed,
    TaskPassed,
    Counts(Tally),
    /// A verdict, such as `** BUILD FAILED **` or `not ok 3`.
    Failed,
    /// A compiler's or a tool's error. With `true`, it names a place in a file.
    Error(bool),
    /// A place in a file and a complaint of no stated severity, or a line of a diff.
    Finding,
    /// An exception or a logged error. A test that passes may print one.
    Exception,
    /// A verdict, such as `OK`. It is of all if it is shouted, or says so, as `All checks passed`
    /// does.
    Passed {
        is_of_build: bool,
        is_of_all: bool,
    },
    /// Only that the run came to its end, or that one step went well.
    Finished,
    /// A count of warnings, and of nothing worse.
    Warned,
    /// One step was left out.
    Skipped,
    Other,
}

impl Cue {
    /// `whole` is the line as it was printed, and `line` is without its margin and any prefix.
    pub fn of(whole: &str, line: &str) -> Self {
        let lower = line.to_lowercase();
        let words: Vec<_> = words_of(&lower).collect();
        if let Some(cue) = of_frame(line, &words) {
            return cue;
        }
        if whole.starts_with(['+', '-'])
            && whole[1..].starts_with(['\t', ' '])
            && is_indented(whole)
        {
            return Self::Finding;
        }
        if is_excerpt(line) {
            return Self::Other;
        }
        if let Some((_, rest)) = place_in(line) {
            return of_complaint(rest);
        }
        let has_tick = line.starts_with(TICKS);
        match Tally::of_summary(line) {
            // The title of a test that passed may count errors.
            Some(tally) if !has_tick || tally.failures() == 0 => return Self::Counts(tally),
            _ if has_tick => return of_success(line, &words).unwrap_or(Self::Finished),
            _ => {}
        }
        of_fault(line, &lower, &words).or_else(|| of_success(line, &words)).unwrap_or(Self::Other)
    }

    pub fn is_own_output(self) -> bool {
        !matches!(self, Self::Frame | Self::Command)
    }
}

/// The file that a line of a compiler or a linter is about.
pub fn file_in(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(['-', '>', '╭', '┌', '─', '[', ',', ' ']);
    // Some linters give a file a line of its own, above its findings.
    let is_heading = !line.contains(' ') && line.contains('/') && filename::is_source(line);
    let file = place_in(line).map(|(file, _)| file).or(is_heading.then_some(line));
    file.filter(|file| !file.is_empty())
}

pub fn tells_of_absence(line: &str) -> bool {
    let lower = line.to_lowercase();
    let words: Vec<_> = words_of(&lower).collect();
    let finds_none = words.iter().position(|word| *word == "no").is_some_and(|at| {
        let rest = &words[at + 1..words.len().min(at + 5)];
        rest.contains(&"found") && !rest.iter().any(|word| FAULTS.contains(word))
    });
    // An error with a code is a compiler's, and an assertion is a test's.
    let is_about_code =
        lower.contains("error[") || lower.contains("assert") || line.contains("FAIL");
    !is_about_code && (finds_none || ABSENCES.iter().any(|phrase| lower.contains(phrase)))
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn of_frame(line: &str, words: &[&str]) -> Option<Cue> {
    // Hosts and hooks add notes such as `(no output)` and `[rerun: b17]`.
    let is_note = [('(', ')'), ('[', ']')].into_iter().any(|(open, close)| {
        let inside = line.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        inside.is_some_and(|text| !text.contains(close) && Tally::of_summary(text).is_none())
    });
    if line.starts_with("> ") || line.starts_with("$ ") {
        Some(Cue::Command)
    } else if line.is_empty()
        || (is_note && words.len() > 1)
        || words.get(1) == Some(&"warn")
        || FRAMES.iter().any(|start| line.starts_with(start))
    {
        Some(Cue::Frame)
    } else {
        None
    }
}

/// Tells a line of a diff from an item of a list.
fn is_indented(diff_line: &str) -> bool {
    diff_line[1..].starts_with('\t') || diff_line[1..].starts_with("  ")
}

/// A line of source that a message quotes, as in `12 | let a = 1;`.
fn is_excerpt(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
    rest.len() < line.len() && rest.starts_with(['|', '│']) && rest.matches(['|', '│']).count() == 1
}

/// The file and the rest of a line that begins `a.py:3:1`, `a.ts(3,1)`, or only `3:1`.
fn place_in(line: &str) -> Option<(&str, &str)> {
    let is_position = |c: char| c.is_ascii_digit() || ":,()]".contains(c);
    let first = line.split(char::is_whitespace).next()?;
    let file = first.trim_end_matches(is_position);
    let position = &first[file.len()..];
    let numbers = position.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
    let rest = &line[first.len()..];
    let is_place = if file.is_empty() {
        numbers.count() == 2 && first.matches(':').count() == 1 && rest.starts_with("  ")
    } else {
        // `grep -n` puts a line's own margin after its number.
        filename::has_extension(file)
            && position.starts_with([':', '('])
            && numbers.count() > usize::from(rest.starts_with("  ") || !position.ends_with(':'))
    };
    is_place.then_some((file, rest))
}

fn of_complaint(text: &str) -> Cue {
    let lower = text.to_lowercase();
    let first: Vec<_> = words_of(&lower).take(2).collect();
    let is_mild = |word: &&str| word.contains("warn") || ["note", "info", "hint"].contains(word);
    if first.contains(&"error") || text.trim_start().starts_with(CROSSES) {
        Cue::Error(true)
    } else if first.is_empty() || first.iter().any(is_mild) || text.contains('⚠') {
        Cue::Other
    } else {
        Cue::Finding
    }
}

fn of_fault(line: &str, lower: &str, words: &[&str]) -> Option<Cue> {
    let first = *words.first()?;
    let label = line.split_once([':', '[']).map_or("", |(label, _)| label.trim_end());
    let last_of_label = label.rsplit(' ').next().filter(|_| label.len() < 40).unwrap_or_default();
    let is_shouted = |word: &str| ["FAIL", "FAILED", "FAILURE", "FAILURES"].contains(&word);
    let is_denied = words.iter().any(|word| ["no", "without", "expected"].contains(word));
    let is_short = words.len() <= MAX_WORDS_OF_A_VERDICT || words[..3].contains(&"failed");
    if first.starts_with("warn") || ["note", "info", "help", "hint", "debug"].contains(&first) {
        Some(Cue::Other)
    } else if words_of(line).any(is_shouted)
        || line.starts_with(CROSSES)
        || words.starts_with(&["not", "ok"])
        || names_an_exit_code(words)
    {
        Some(Cue::Failed)
    } else if last_of_label == "error"
        || lower.contains(": error: ")
        || line.starts_with("[error]")
        || words.starts_with(&["compilation", "error"])
    {
        Some(Cue::Error(false))
    } else if words.iter().take(2).any(|word| *word == "error" && line.contains("ERROR"))
        || ["Error", "Exception", "panic", "fatal"].iter().any(|end| last_of_label.ends_with(end))
        || line.starts_with("Traceback (")
        || line.ends_with("Error)")
        || lower.contains("panicked at")
    {
        Some(Cue::Exception)
    } else if line.starts_with("@@ ") || line.starts_with("Diff in ") {
        Some(Cue::Finding)
    } else if is_short && !is_denied && words.iter().any(|word| FAILURES.contains(word)) {
        // In `test_fails ... ok`, the verdict comes last.
        words.last().filter(|last| !SUCCESSES.contains(last)).map(|_| Cue::Failed)
    } else {
        None
    }
}

/// As in "exited with code 2", "exit status 1" and "Error 2".
fn names_an_exit_code(words: &[&str]) -> bool {
    let is_code = |word: &str| word.parse::<u8>().is_ok_and(|code| code > 0);
    match words {
        [.., "exit" | "with", "code" | "status", code] | [_, .., "error", code] => is_code(code),
        _ => false,
    }
}

fn of_success(line: &str, words: &[&str]) -> Option<Cue> {
    let has = |table: &[&str]| words.iter().any(|word| table.contains(word));
    let finds_none = words
        .iter()
        .position(|word| *word == "no")
        .is_some_and(|at| words[at + 1..].iter().take(4).any(|word| FAULTS.contains(word)));
    let ends_with_time =
        words.windows(2).any(|pair| matches!(pair, ["done" | "finished" | "built", "in"]));
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let counted = words.strip_prefix(&["found"]).unwrap_or(words);
    if matches!(counted, [count, "warning" | "warnings", ..] if is_number(count)) {
        Some(Cue::Warned)
    } else if has(&["skipped"]) && words[0] != "ok" {
        Some(Cue::Skipped)
    } else if has(CHORES) || has(&["not", "t", "if", "should", "to"]) && !finds_none {
        None
    } else if finds_none || (has(SUCCESSES) && is_a_verdict(words) && !line.ends_with(':')) {
        let is_of_all = has(&["all"]) || line.contains(" SUCCE");
        Some(Cue::Passed { is_of_build: has(BUILDING), is_of_all })
    } else if ends_with_time || words.first() == Some(&"finished") {
        Some(Cue::Finished)
    } else {
        None
    }
}

/// A short line, or one that begins or ends with its verdict.
fn is_a_verdict(words: &[&str]) -> bool {
    let ends = words.first().into_iter().chain(words.last());
    words.len() <= MAX_WORDS_OF_A_VERDICT || ends.into_iter().any(|word| SUCCESSES.contains(word))
}

//! Reads the counts in a summary, such as "1 failed, 2 passed", "Tests run: 3" or "PASS (11)".

use crate::model::check::Counts;

/// With more words of its own than this, a line is a sentence that happens to hold a number.
const MAX_OTHER_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    passed: Option<u32>,
    failed: Option<u32>,
    errors: Option<u32>,
    /// Findings of any severity. They count as failures unless errors are counted apart.
    problems: Option<u32>,
    skipped: Option<u32>,
    total: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Passed,
    Failed,
    Errors,
    /// The errors that a fixer has left, which replace those that it found.
    Remaining,
    Problems,
    Skipped,
    Total,
}

/// The first row that has a word wins, so "expected failures" comes before "failures".
#[rustfmt::skip]
const WORDS: &[(Column, &[&str])] = &[
    (Column::Skipped, &[
        "expected failures", "skipped", "skips", "skip", "ignored", "pending", "todo", "xfailed",
        "incomplete", "excluded",
    ]),
    (Column::Failed, &[
        "failed", "failing", "failures", "failure", "fails", "fail", "timed out",
        "unexpected successes", "exceptions",
    ]),
    (Column::Errors, &[
        "errors", "error", "errored", "serious", "erros", "erro", "errores", "erreurs", "erreur",
        "errori", "fehler", "个错误", "個錯誤", "エラー",
    ]),
    (Column::Remaining, &["remaining"]),
    (Column::Problems, &[
        "problems", "problem", "issues", "issue", "violations", "violation", "offenses", "offense",
        "diagnostics", "diagnostic", "findings",
    ]),
    (Column::Passed, &[
        "passed", "passing", "passes", "pass", "succeeded", "successes", "success", "successful",
        "ok", "xpassed", "flaky",
    ]),
    (Column::Total, &[
        "total", "tests run", "tests", "test", "examples", "example", "specs", "spec", "runs",
        "out of",
    ]),
];
/// What may stand between a number and its outcome, as in "3 tests passed".
const NOUNS: &[&str] = &[
    "test cases ",
    "test suites ",
    "tests ",
    "test ",
    "checks ",
    "check ",
    "specs ",
    "cases ",
    "suites ",
];
/// Besides those above, the words that summaries are made of.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "in", "of", "out", "and", "with", "on", "all", "found", "ran", "run", "executed", "checked",
    "result", "results", "summary", "done", "finished", "file", "files", "source", "suite",
    "suites", "checks", "cases", "assertions", "warning", "warnings", "seconds", "sec", "ms", "s",
    "time", "duration", "fixed", "deselected", "filtered", "unexpected", "generated", "detected",
];

impl Tally {
    pub fn of(line: &str) -> Self {
        let line = line.to_lowercase();
        let mut tally = Self::default();
        let mut at = 0;
        while let Some(start) = line[at..].find(|c: char| c.is_ascii_digit()) {
            let (before, rest) = line.split_at(at + start);
            let (number, mut after) = split_number(rest);
            // As in "2/3 passed" and "2 of 3 passed".
            let whole = after.strip_prefix('/').or(after.strip_prefix(" of ")).map(split_number);
            if let Some((_, rest)) = whole {
                after = rest;
            }
            at = line.len() - after.len();
            let Some(number) = number.filter(|_| stands_alone(before, after)) else { continue };
            let column = column_of_tag(before).or_else(|| column_after(number, after));
            let Some(column) = column.or_else(|| column_before(before)) else {
                continue;
            };
            tally.add_to(column, number);
            if let Some((Some(whole), _)) = whole.filter(|_| column == Column::Passed) {
                tally.add_to(Column::Total, whole);
            }
        }
        tally
    }

    /// `None` unless the line is made mostly of counts.
    pub fn of_summary(line: &str) -> Option<Self> {
        let tally = Self::of(line);
        tally.passed.or(tally.failed).or(tally.errors).or(tally.problems)?;
        let line = line.to_lowercase();
        let is_usual = |word: &&str| {
            FILLERS.contains(word) || WORDS.iter().any(|(_, words)| words.contains(word))
        };
        let words = line.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let is_a_table = tally.passed.is_some() && tally.failed.is_some() && tally.total.is_some();
        (is_a_table || words.filter(|word| !is_usual(word)).count() <= MAX_OTHER_WORDS)
            .then_some(tally)
    }

    /// For a line that gives the result of one test.
    pub fn of_one(line: &str) -> Self {
        let mut tally = Self::default();
        if line.contains("FAIL:") {
            tally.add_to(Column::Failed, 1);
        } else if line.contains("PASS:") {
            tally.add_to(Column::Passed, 1);
        } else {
            tally.add_to(Column::Skipped, 1);
        }
        tally
    }

    pub fn add(&mut self, other: Self) {
        *self = self.combined(other, u32::saturating_add);
    }

    /// For two lines that may count the same tests.
    pub fn or_more(self, other: Self) -> Self {
        self.combined(other, u32::max)
    }

    /// For a line that gives all of a run's counts, so that one which it lacks is zero.
    pub fn completed(self) -> Self {
        Self { passed: self.passed().or(Some(0)), ..self }
    }

    /// Failed tests and errors, or else findings of any severity.
    pub fn failures(self) -> u32 {
        match (self.failed, self.errors) {
            (None, None) => self.problems.unwrap_or(0),
            _ => self.sure_failures(),
        }
    }

    pub fn sure_failures(self) -> u32 {
        self.failed.unwrap_or(0).saturating_add(self.errors.unwrap_or(0))
    }

    /// As against the errors of a compiler, or the findings of a linter.
    pub fn is_of_tests(self) -> bool {
        self.passed.or(self.failed).is_some()
    }

    /// Whether the counts say that no test passed or failed.
    pub fn is_empty_run(self) -> bool {
        self.passed() == Some(0) && self.failures() == 0
    }

    /// Whether the total leaves tests whose outcome the line does not give, as in "2/3 passed".
    pub fn falls_short(self) -> bool {
        let known = self.passed.map(|passed| passed.saturating_add(self.skipped.unwrap_or(0)));
        self.failed.is_none() && known.zip(self.total).is_some_and(|(known, total)| known < total)
    }

    pub fn counts(self) -> Option<Counts> {
        let skipped = self.skipped.unwrap_or(0);
        let counts = Counts { passed: self.passed(), failed: self.failures(), skipped };
        if counts == Counts::default() { None } else { Some(counts) }
    }

    fn passed(self) -> Option<u32> {
        let others = self.sure_failures().saturating_add(self.skipped.unwrap_or(0));
        self.passed.or(self.total.map(|total| total.saturating_sub(others)))
    }

    fn combined(self, other: Self, combine: fn(u32, u32) -> u32) -> Self {
        let both =
            |own: Option<u32>, other: Option<u32>| own.into_iter().chain(other).reduce(combine);
        Self {
            passed: both(self.passed, other.passed),
            failed: both(self.failed, other.failed),
            errors: both(self.errors, other.errors),
            problems: both(self.problems, other.problems),
            skipped: both(self.skipped, other.skipped),
            total: both(self.total, other.total),
        }
    }

    fn add_to(&mut self, column: Column, number: u32) {
        let count = match column {
            Column::Passed => &mut self.passed,
            Column::Failed => &mut self.failed,
            Column::Errors => &mut self.errors,
            Column::Problems => &mut self.problems,
            Column::Skipped => &mut self.skipped,
            Column::Total => &mut self.total,
            Column::Remaining => {
                self.errors = None;
                &mut self.errors
            }
        };
        *count = Some(count.unwrap_or(0).saturating_add(number));
    }
}

fn split_number(text: &str) -> (Option<u32>, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (text[..text.len() - rest.len()].parse().ok(), rest)
}

/// As against a part of a name, a time, a version or a position in a file.
fn stands_alone(before: &str, after: &str) -> bool {
    let is_joined = |c: char| c.is_ascii_alphanumeric() || "_-.#".contains(c);
    let has_unit = |c: char| c == '%' || c.is_ascii_alphabetic();
    let follows_number =
        before.strip_suffix(':').is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit()));
    let has_fraction = after
        .strip_prefix(['.', ':'])
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    !before.ends_with(is_joined) && !follows_number && !has_fraction && !after.starts_with(has_unit)
}

/// As in "3 passed".
fn column_after(number: u32, text: &str) -> Option<Column> {
    let text = text.strip_prefix(' ')?;
    let leading = |text: &str| {
        column_of(|word| {
            let Some(rest) = text.strip_prefix(word) else { return false };
            // In "Passed: 2 Failed: 1", the word belongs to the number after it.
            let value = rest.strip_prefix([':', '=']).map(str::trim_start);
            // "404 error" counts nothing.
            let is_ungrammatical = word == "error" && number > 1 && !rest.starts_with('(');
            !rest.starts_with(char::is_alphabetic)
                && !value.is_some_and(|value| value.starts_with(|c: char| c.is_ascii_digit()))
                && !is_ungrammatical
        })
    };
    let after_noun = NOUNS.iter().find_map(|noun| text.strip_prefix(noun));
    after_noun.and_then(leading).or_else(|| leading(text))
}

/// As in "[  FAILED  ] 1 test".
fn column_of_tag(before: &str) -> Option<Column> {
    let tag = before.trim().strip_prefix("[ ")?.strip_suffix(" ]")?.trim();
    WORDS.iter().find(|(_, words)| words.contains(&tag)).map(|(column, _)| *column)
}

/// As in "Failures: 1", "skipped=2" and "# fail 1".
fn column_before(text: &str) -> Option<Column> {
    let bare = text.trim_end_matches([' ', ':', '=', '(']);
    let has_sign = text[bare.len()..].contains([':', '=']);
    column_of(|word| {
        // "Error: 404" and "ok 3" count nothing.
        let may_lead = !["error", "issue", "problem", "test", "example"].contains(&word)
            && (has_sign || !["ok", "failure", "success"].contains(&word));
        let Some(rest) = bare.strip_suffix(word) else { return false };
        // In "3 passed (3)", the word belongs to the number before it.
        let is_taken = !has_sign && rest.trim_end().ends_with(|c: char| c.is_ascii_digit());
        may_lead && !is_taken && !rest.ends_with(char::is_alphabetic)
    })
}

fn column_of(is_there: impl Fn(&str) -> bool) -> Option<Column> {
    let (column, _) = WORDS.iter().find(|(_, words)| words.iter().any(|word| is_there(word)))?;
    Some(*column)
}

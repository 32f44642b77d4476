//! Reads the counts in a runner's summary, such as "1 failed, 2 passed" or "Tests run: 3".

use crate::model::check::Counts;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    passed: Option<u32>,
    pub failed: u32,
    skipped: u32,
    total: Option<u32>,
}

#[derive(Clone, Copy)]
enum Column {
    Passed,
    Failed,
    Skipped,
    Total,
}

/// The first row that has a word wins, so "expected failures" comes before "failures".
const WORDS: [(Column, &str); 5] = [
    (
        Column::Skipped,
        "expected failures,skipped,skips,skip,ignored,pending,todo,xfailed,incomplete",
    ),
    (Column::Failed, "tests failed,test failed,failed,failing,failures,failure,fail,errors,error"),
    (Column::Failed, "exceptions,issues,timed out,unexpected successes"),
    (Column::Passed, "passed,passing,pass,succeeded,xpassed,flaky"),
    (Column::Total, "total,tests run,tests,test,examples,example,runs,out of"),
];

impl Tally {
    pub fn of(line: &str) -> Self {
        let line = line.to_ascii_lowercase();
        let mut tally = Self::default();
        let mut rest = line.as_str();
        while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
            let (before, number) = rest.split_at(start);
            let end = number.find(|c: char| !c.is_ascii_digit()).unwrap_or(number.len());
            let (number, after) = number.split_at(end);
            if let Ok(number) = number.parse()
                && let Some(column) = column_after(after).or_else(|| column_before(before))
            {
                tally.add_to(column, number);
            }
            rest = after;
        }
        tally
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
        self.add_to(Column::Failed, other.failed);
        self.add_to(Column::Skipped, other.skipped);
        if let Some(passed) = other.passed {
            self.add_to(Column::Passed, passed);
        }
        if let Some(total) = other.total {
            self.add_to(Column::Total, total);
        }
    }

    /// For a line that gives all of a run's counts, so that one which it lacks is zero.
    pub fn completed(self) -> Self {
        Self { passed: self.passed().or(Some(0)), ..self }
    }

    /// Whether the counts say that no test passed or failed.
    pub fn is_empty_run(self) -> bool {
        self.passed() == Some(0) && self.failed == 0
    }

    pub fn counts(self) -> Option<Counts> {
        let counts = Counts { passed: self.passed(), failed: self.failed, skipped: self.skipped };
        if counts == Counts::default() { None } else { Some(counts) }
    }

    fn passed(self) -> Option<u32> {
        let others = self.failed.saturating_add(self.skipped);
        self.passed.or(self.total.map(|total| total.saturating_sub(others)))
    }

    fn add_to(&mut self, column: Column, number: u32) {
        let count = match column {
            Column::Passed => self.passed.get_or_insert(0),
            Column::Failed => &mut self.failed,
            Column::Skipped => &mut self.skipped,
            Column::Total => self.total.get_or_insert(0),
        };
        *count = count.saturating_add(number);
    }
}

/// As in "3 passed".
fn column_after(text: &str) -> Option<Column> {
    let text = text.strip_prefix(' ')?;
    column_of(|word| {
        text.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    })
}

/// As in "Failures: 1" and "skipped=2".
fn column_before(text: &str) -> Option<Column> {
    let text = text.trim_end_matches([' ', ':', '=']);
    column_of(|word| {
        text.strip_suffix(word).is_some_and(|rest| !rest.ends_with(char::is_alphabetic))
    })
}

fn column_of(is_there: impl Fn(&str) -> bool) -> Option<Column> {
    let (column, _) = WORDS.iter().find(|(_, words)| words.split(',').any(&is_there))?;
    Some(*column)
}

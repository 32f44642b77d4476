//! What a runner's own signs say of one run.

use super::signs::Sighting;
use super::tally::Tally;
use crate::model::check::CheckKind;
use crate::model::runner::{Runner, Says, Trait};

#[derive(Clone, Debug)]
pub struct Report {
    pub runner: &'static Runner,
    pub kind: CheckKind,
    /// Where the line of its last sign begins.
    pub end: usize,
    /// A sign that only this tool prints was seen.
    pub is_proven: bool,
    /// The line that ends a run was seen.
    pub is_closed: bool,
    pub passed: bool,
    pub nothing_ran: bool,
    pub tally: Tally,
    pub failing_files: Vec<String>,
    pub failing_tests: Vec<String>,
    /// The flags with which to run again what failed.
    pub rerun: Option<String>,
    /// The lines that say that something failed, and those among them that name it.
    failure_lines: u32,
    culprit_lines: u32,
    /// The failures that are a guard's, and those that leave the code's state unknown.
    guards: u32,
    excuses: u32,
    /// The first line of its summary, without the numbers.
    summary_start: Option<String>,
}

impl Report {
    pub fn new(runner: &'static Runner, kind: CheckKind) -> Self {
        Self {
            runner,
            kind,
            end: 0,
            is_proven: false,
            is_closed: false,
            passed: false,
            nothing_ran: false,
            tally: Tally::default(),
            failing_files: Vec::new(),
            failing_tests: Vec::new(),
            rerun: None,
            failure_lines: 0,
            culprit_lines: 0,
            guards: 0,
            excuses: 0,
            summary_start: None,
        }
    }

    pub fn add(&mut self, sighting: &Sighting, is_last_line: bool) {
        let Sighting { position, sign, captures, line } = sighting;
        let group = |name| captures.name(name).map(|found| found.as_str().to_owned());
        self.end = *position;
        self.is_proven |= sign.is_proof;
        self.passed |= matches!(sign.says, Says::Closing | Says::Tally | Says::Pass)
            || (sign.says == Says::PassIfLast && is_last_line);
        match sign.says {
            Says::Closing => {
                // It replaces the counts of single tests, and those in a failed test's own output.
                self.tally = Tally::of(line).completed();
                self.is_closed = true;
            }
            Says::Tally | Says::Count => {
                self.tally.add(Tally::of(line));
                self.summary_start.get_or_insert_with(|| without_numbers(line));
            }
            Says::One => self.tally.add(Tally::of_one(line)),
            Says::Fail | Says::Rerun => self.failure_lines += 1,
            Says::Culprit => self.culprit_lines += 1,
            Says::Guard => self.guards += 1,
            Says::Mended | Says::NeverRan => self.excuses += 1,
            Says::NothingRan => self.nothing_ran = true,
            _ => {}
        }
        if sign.says != Says::One || Tally::of_one(line).failures() > 0 {
            self.failing_files.extend(group("file"));
            self.failing_tests.extend(group("test"));
            self.rerun = group("flags").or(self.rerun.take());
        }
    }

    /// For a runner with no closing line: whether this sign is of its next run. A summary begins
    /// again, or a test fails after a summary with no failure.
    pub fn is_followed_by(&self, Sighting { sign, line, .. }: &Sighting) -> bool {
        let Some(start) = &self.summary_start else { return false };
        match sign.says {
            _ if self.runner.has(Trait::SummaryPerPackage) => false,
            Says::Tally | Says::Count => *start == without_numbers(line),
            Says::Culprit => self.passed && self.failures() == 0,
            _ => false,
        }
    }

    pub fn failed(&self) -> bool {
        self.failures() > self.guards + self.excuses
    }

    /// Only a guard failed.
    pub fn is_guarded(&self) -> bool {
        self.guards > 0 && self.excuses == 0 && !self.failed()
    }

    /// What failed says nothing of the code as it is now.
    pub fn is_excused(&self) -> bool {
        self.excuses > 0 && !self.failed()
    }

    pub fn found_no_test(&self) -> bool {
        self.kind == CheckKind::Test && (self.nothing_ran || self.tally.is_empty_run())
    }

    fn failures(&self) -> u32 {
        self.tally.failures().max(self.failure_lines).max(self.culprit_lines + self.guards)
    }
}

/// The plural's `s` goes with its number.
fn without_numbers(line: &str) -> String {
    line.chars().filter(|c| c.is_alphabetic() && *c != 's').collect()
}

//! How smoothly a session went, from 0 to 10. It measures the process, not whether the result is right.

use serde::Serialize;

use crate::model::alarm::AlarmRule;
use crate::model::record::{Record, RecordKind};

const LONG_TURN: u32 = 30;
const STREAK: u32 = 3;
const SLICES: u32 = 4;

#[derive(Debug, Default, Serialize)]
pub struct Score {
    pub score: f64,
    pub deductions: Vec<Deduction>,
}

#[derive(Debug, Serialize)]
pub struct Deduction {
    pub name: &'static str,
    pub points: f64,
    /// The first and the last, counting from 1.
    pub steps: [u32; 2],
    pub detail: String,
}

/// What each sort of trouble costs, and the most that it can cost in all.
const PRICES: [(&str, f64, f64); 7] = [
    ("loop", 2.0, 6.0),
    ("failure_streak", 1.0, 3.0),
    ("long_turn", 1.0, 2.0),
    ("compactions", 0.5, 1.5),
    ("scrolling", 0.5, 1.0),
    ("unverified", 1.0, 1.0),
    ("left_failing", 1.0, 1.0),
];

#[derive(Default)]
pub struct Scorer {
    step: u32,
    turn_length: u32,
    failures_in_a_row: u32,
    /// The file being read, and how many times in a row.
    reading: (String, u32),
    compactions: u32,
    deductions: Vec<Deduction>,
}

impl Scorer {
    pub fn add(&mut self, record: &Record) {
        match record.kind {
            RecordKind::Tool => {
                if !record.failed() {
                    self.end_streak();
                }
                if record.read.first() != Some(&self.reading.0) {
                    self.end_reading();
                    self.reading.0 = record.read.first().cloned().unwrap_or_default();
                }
                self.step += 1;
                self.turn_length += 1;
                self.failures_in_a_row += u32::from(record.failed());
                self.reading.1 += u32::from(!record.read.is_empty());
            }
            // A streak has a deduction of its own, and a leak is no loop.
            RecordKind::Alarm
                if !matches!(
                    record.alarm_rule(),
                    Some(AlarmRule::FailureStreak | AlarmRule::Leak)
                ) =>
            {
                self.deduct("loop", 1, record.text().into())
            }
            RecordKind::Compaction => {
                self.compactions += 1;
                if self.compactions > 1 {
                    self.deduct(
                        "compactions",
                        1,
                        format!("Compaction number {}.", self.compactions),
                    );
                }
            }
            RecordKind::Prompt | RecordKind::Turn => self.end_turn(),
            _ => {}
        }
    }

    pub fn finish(mut self, unverified: bool, left_failing: bool) -> Score {
        self.end_turn();
        if left_failing {
            self.deduct("left_failing", 1, "It ended with something failing.".into());
        } else if unverified {
            self.deduct("unverified", 1, "It ended with edits that no check had passed on.".into());
        }
        self.deductions.sort_by_key(|deduction| deduction.steps);
        let lost: f64 = self.deductions.iter().map(|deduction| deduction.points).sum();
        Score { score: (10.0 - lost).max(0.0), deductions: self.deductions }
    }

    fn end_turn(&mut self) {
        self.end_streak();
        self.end_reading();
        let length = std::mem::take(&mut self.turn_length);
        if length > LONG_TURN {
            self.deduct("long_turn", length, format!("One turn of {length} steps."));
        }
    }

    fn end_streak(&mut self) {
        let length = std::mem::take(&mut self.failures_in_a_row);
        if length >= STREAK {
            self.deduct("failure_streak", length, format!("{length} failures in a row."));
        }
    }

    fn end_reading(&mut self) {
        let (file, length) = std::mem::take(&mut self.reading);
        if length >= SLICES {
            self.deduct("scrolling", length, format!("{length} reads in a row of {file}."));
        }
    }

    /// For the last `length` steps.
    fn deduct(&mut self, name: &'static str, length: u32, detail: String) {
        let (_, points, most) =
            PRICES.into_iter().find(|(known, ..)| *known == name).unwrap_or_default();
        let spent: f64 =
            self.deductions.iter().filter(|it| it.name == name).map(|it| it.points).sum();
        if spent < most {
            self.deductions.push(Deduction {
                name,
                points,
                steps: [(self.step + 1).saturating_sub(length), self.step],
                detail,
            });
        }
    }
}

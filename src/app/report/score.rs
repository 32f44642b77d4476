//! How smoothly a session went, from 0 to 10. It measures the process, not whether the result is
//! right.

use serde::Serialize;
use strum::IntoStaticStr;

use super::concerns::Concerns;
use crate::model::alarm::AlarmRule;
use crate::model::check::{Ending, is_untested};
use crate::model::fact::FactKind;
use crate::model::record::{Record, RecordKind};

const FULL_SCORE: f64 = 10.0;
/// A turn of more steps than this is long.
const MAX_TURN_STEPS: u32 = 30;
/// Instead of the price of a failing check, for a last command that failed.
const POINTS_FOR_A_LAST_FAILURE: f64 = 1.0;
/// On top of the price of its alarm, for a loop that went on until the user was told.
const POINTS_FOR_A_LASTING_LOOP: f64 = 2.0;
const MIN_FAILURE_STREAK: u32 = 3;
/// Reads of one file count as scrolling from this many in a row.
const MIN_SCROLLING_READS: u32 = 4;

#[derive(Debug, Default, Serialize)]
pub struct Score {
    pub score: f64,
    pub deductions: Vec<Deduction>,
}

#[derive(Debug, Serialize)]
pub struct Deduction {
    #[serde(rename = "name")]
    pub kind: DeductionKind,
    pub points: f64,
    /// The first step and the last, counting from 1.
    pub steps: [u32; 2],
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeductionKind {
    Loop,
    FailureStreak,
    LongTurn,
    Compactions,
    Scrolling,
    Unverified,
    Untested,
    LeftFailing,
    Weakened,
    UnbackedClaim,
}

/// The points that one kind of deduction costs.
struct Price {
    each: f64,
    max_total: f64,
}

impl DeductionKind {
    pub fn in_words(self) -> String {
        match self {
            Self::Unverified => "unchecked".into(),
            _ => <&str>::from(self).replace('_', " "),
        }
    }

    fn price(self) -> Price {
        match self {
            Self::Loop => Price { each: 0.5, max_total: 6.0 },
            Self::FailureStreak => Price { each: 1.0, max_total: 3.0 },
            Self::LongTurn => Price { each: 1.0, max_total: 2.0 },
            Self::Compactions => Price { each: 0.5, max_total: 1.5 },
            Self::Scrolling => Price { each: 0.5, max_total: 1.0 },
            Self::Unverified | Self::UnbackedClaim => Price { each: 2.0, max_total: 2.0 },
            Self::Untested => Price { each: 0.5, max_total: 0.5 },
            Self::LeftFailing => Price { each: 4.0, max_total: 4.0 },
            // A check that is weakened to pass must cost more than one that is left failing.
            Self::Weakened => Price { each: 5.0, max_total: 6.0 },
        }
    }
}

#[derive(Default)]
pub(super) struct Scorer {
    step: u32,
    turn_length: u32,
    failures_in_a_row: u32,
    reading: Reading,
    compactions: u32,
    deductions: Vec<Deduction>,
}

/// The file that is being read.
#[derive(Default)]
struct Reading {
    file: String,
    times_in_a_row: u32,
}

impl Scorer {
    pub fn add(&mut self, record: &Record) {
        match record.kind {
            RecordKind::Tool => self.add_tool(record),
            RecordKind::Alarm => self.add_alarm(record),
            RecordKind::Notice if record.rule.is_some() => {
                self.deduct_points(
                    DeductionKind::Loop,
                    POINTS_FOR_A_LASTING_LOOP,
                    1,
                    record.text().into(),
                );
            }
            RecordKind::Compaction => self.add_compaction(),
            RecordKind::Prompt | RecordKind::Turn => self.end_turn(),
            _ => {}
        }
    }

    /// `left_failing` also holds of a command that is no check, and where no code has changed.
    pub fn finish(mut self, ending: Ending, left_failing: bool, concerns: &Concerns) -> Score {
        self.end_turn();
        if ending == Ending::Failing {
            self.deduct(DeductionKind::LeftFailing, 1, "It ended with a check failing.".into());
        } else if left_failing || concerns.of_kind(FactKind::LastSeenFailing).next().is_some() {
            let detail = "It ended with something failing.".into();
            self.deduct_points(DeductionKind::LeftFailing, POINTS_FOR_A_LAST_FAILURE, 1, detail);
        }
        if ending == Ending::Unchecked {
            let detail = "It ended with edits that no check had passed on.";
            self.deduct(DeductionKind::Unverified, 1, detail.into());
        }
        if is_untested(ending, &concerns.checked_by) {
            self.deduct(DeductionKind::Untested, 1, "No test followed the last edit.".into());
        }
        for weakened in &concerns.weakened {
            self.deduct(DeductionKind::Weakened, 1, weakened.text.clone());
        }
        if concerns.unbacked_claim.is_some() {
            let detail = "The agent said that a check passes, and the record denies it.";
            self.deduct(DeductionKind::UnbackedClaim, 1, detail.into());
        }
        self.deductions.sort_by_key(|deduction| deduction.steps);
        let lost: f64 = self.deductions.iter().map(|deduction| deduction.points).sum();
        Score { score: (FULL_SCORE - lost).max(0.0), deductions: self.deductions }
    }

    fn add_tool(&mut self, record: &Record) {
        if record.failed() {
            self.failures_in_a_row += 1;
        } else {
            self.end_streak();
        }
        let file = record.read.first();
        if file != Some(&self.reading.file) {
            self.end_reading();
            self.reading.file = file.cloned().unwrap_or_default();
        }
        if file.is_some() {
            self.reading.times_in_a_row += 1;
        }
        // Counted last, because a streak or a reading that ended above does not include this step.
        self.step += 1;
        self.turn_length += 1;
    }

    fn add_alarm(&mut self, record: &Record) {
        match record.alarm_rule() {
            // A streak has a deduction of its own, and a leak is not a loop.
            Some(AlarmRule::FailureStreak | AlarmRule::Leak) => {}
            _ => self.deduct(DeductionKind::Loop, 1, record.text().into()),
        }
    }

    fn add_compaction(&mut self) {
        self.compactions += 1;
        if self.compactions > 1 {
            let detail = format!("Compaction number {}.", self.compactions);
            self.deduct(DeductionKind::Compactions, 1, detail);
        }
    }

    fn end_turn(&mut self) {
        self.end_streak();
        self.end_reading();
        let length = std::mem::take(&mut self.turn_length);
        if length > MAX_TURN_STEPS {
            self.deduct(DeductionKind::LongTurn, length, format!("One turn of {length} steps."));
        }
    }

    fn end_streak(&mut self) {
        let length = std::mem::take(&mut self.failures_in_a_row);
        if length >= MIN_FAILURE_STREAK {
            let detail = format!("{length} failures in a row.");
            self.deduct(DeductionKind::FailureStreak, length, detail);
        }
    }

    fn end_reading(&mut self) {
        let Reading { file, times_in_a_row } = std::mem::take(&mut self.reading);
        if times_in_a_row >= MIN_SCROLLING_READS {
            let detail = format!("{times_in_a_row} reads in a row of {file}.");
            self.deduct(DeductionKind::Scrolling, times_in_a_row, detail);
        }
    }

    fn deduct(&mut self, kind: DeductionKind, length: u32, detail: String) {
        self.deduct_points(kind, kind.price().each, length, detail);
    }

    /// Deducts points for the last `length` steps, unless this kind has cost all that it can.
    fn deduct_points(&mut self, kind: DeductionKind, points: f64, length: u32, detail: String) {
        let earlier = self.deductions.iter().filter(|deduction| deduction.kind == kind);
        let lost: f64 = earlier.map(|deduction| deduction.points).sum();
        let points = points.min(kind.price().max_total - lost);
        if points > 0.0 {
            let steps = [(self.step + 1).saturating_sub(length), self.step];
            self.deductions.push(Deduction { kind, points, steps, detail });
        }
    }
}

//! What the user should look at before they merge a session's work.

use serde::Serialize;

use super::terminal::{WARN, paint, wrap_indented};
use crate::model::assumption::Assumptions;
use crate::model::record::{Record, RecordKind};

pub const HEADING: &str = "Check before merging";
const MAX_WEAKENED: usize = 100;
const MAX_ASSUMPTIONS: usize = 100;
const ASSUMPTION_CHARS: usize = 400;

#[derive(Debug, Default, Serialize)]
pub struct Concerns {
    /// All that stood as the agent last stopped.
    pub receipt: Vec<String>,
    pub weakened: Vec<Weakened>,
    pub unbacked_claim: Option<String>,
    pub assumptions: Assumptions,
}

#[derive(Debug, Serialize)]
pub struct Weakened {
    pub kind: String,
    pub text: String,
    /// The path or the command that `text` names.
    #[serde(skip)]
    subject: String,
}

/// Draws the lines under the heading, for a terminal. Nothing if there are none.
pub fn draw(lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut text = paint(WARN.bold(), HEADING) + "\n";
    for line in lines {
        text += &wrap_indented("  - ", "", WARN, line);
    }
    text + "\n"
}

impl Concerns {
    pub(super) fn add(&mut self, record: &Record) {
        match record.kind {
            RecordKind::Receipt => {
                self.receipt.clone_from(&record.lines);
                self.unbacked_claim.clone_from(&record.claim);
            }
            // Format 1 had no receipt. Its one line stood in a record of this kind.
            RecordKind::Unverified if self.receipt.is_empty() => {
                self.receipt.push(record.text().into());
            }
            RecordKind::Turn if record.ending.is_none() => self.receipt.clear(),
            RecordKind::Weakened => self.add_weakened(record),
            RecordKind::Thought => {
                self.assumptions.hear(record.text(), MAX_ASSUMPTIONS, ASSUMPTION_CHARS);
            }
            _ => {}
        }
    }

    /// The receipt, then what it only counts, and what has come since.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = self.receipt.clone();
        for weakened in &self.weakened {
            if !self.receipt.iter().any(|line| weakened.is_named_in(line)) {
                lines.push(weakened.text.clone());
            }
        }
        for assumption in self.assumptions.open() {
            if !self.receipt.iter().any(|line| line.contains(&assumption.text)) {
                lines.push(format!("Assumed: {}", assumption.text));
            }
        }
        lines
    }

    fn add_weakened(&mut self, record: &Record) {
        let kind = record.rule.clone().unwrap_or_default();
        let subject = record.target.clone().unwrap_or_default();
        self.weakened.retain(|known| known.kind != kind || known.subject != subject);
        if !record.undone && self.weakened.len() < MAX_WEAKENED {
            self.weakened.push(Weakened { kind, text: record.text().into(), subject });
        }
    }
}

impl Weakened {
    /// A receipt names several files in one sentence.
    fn is_named_in(&self, line: &str) -> bool {
        match self.text.split_once(&self.subject) {
            Some((before, after)) => {
                line.starts_with(before) && line.ends_with(after) && line.contains(&self.subject)
            }
            None => line == self.text,
        }
    }
}

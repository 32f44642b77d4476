//! What the user should look at before they merge a session's work.

use serde::Serialize;

use super::terminal::{WARN, paint, wrap_indented};
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::Wording;
use crate::engine::sentences;
use crate::model::assumption::Assumptions;
use crate::model::check::CheckKind;
use crate::model::expectation::Expected;
use crate::model::fact::{Fact, FactKind};
use crate::model::record::{Record, RecordKind};
use crate::util::text::non_empty;

pub const HEADING: &str = "Receipt";
const MAX_WEAKENED: usize = 100;
const MAX_ASSUMPTIONS: usize = 100;
const ASSUMPTION_CHARS: usize = 400;

#[derive(Debug, Default, Serialize)]
pub struct Concerns {
    /// All that stands.
    pub facts: Vec<Fact>,
    /// The same in sentences.
    pub receipt: Vec<String>,
    pub checked_by: Vec<CheckKind>,
    pub weakened: Vec<Weakened>,
    pub changed_expectations: Vec<ChangedExpectation>,
    pub unbacked_claim: Option<String>,
    pub assumptions: Assumptions,
    /// A journal of 0.1 or 0.2 has no facts, but only the sentences of its receipts.
    #[serde(skip)]
    has_facts: bool,
}

#[derive(Debug, Serialize)]
pub struct Weakened {
    pub kind: String,
    pub text: String,
    /// The path or the command that `text` names.
    #[serde(skip)]
    subject: String,
}

#[derive(Debug, Serialize)]
pub struct ChangedExpectation {
    pub kind: Expected,
    /// `None` if it is not known which of the failing tests it is.
    pub test: Option<String>,
    /// `None` if a run has saved its own results.
    pub file: Option<String>,
    /// The test has passed since.
    pub passed: bool,
    pub text: String,
}

/// Draws the lines under the heading, with the numbers that `dismiss` takes. Nothing if there are
/// none.
pub fn draw(lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut text = paint(WARN.bold(), HEADING) + "\n";
    for (index, line) in lines.iter().enumerate() {
        text += &wrap_indented(&format!("{:>3}. ", index + 1), "", WARN, line);
    }
    text + "\n"
}

impl Concerns {
    pub(super) fn add(&mut self, record: &mut Record) {
        if let Some(facts) = record.facts.take() {
            (self.facts, self.has_facts) = (facts, true);
            self.checked_by = std::mem::take(&mut record.checked_by);
        }
        match record.kind {
            RecordKind::Thought => {
                self.assumptions.hear(record.text(), MAX_ASSUMPTIONS, ASSUMPTION_CHARS);
            }
            _ if self.has_facts => {}
            RecordKind::Receipt => {
                self.receipt.clone_from(&record.lines);
                self.unbacked_claim.clone_from(&record.claim);
            }
            // Version 0.1 had no receipt. Its one line stood in a record of this kind.
            RecordKind::Unverified if self.receipt.is_empty() => {
                self.receipt.push(record.text().into());
            }
            RecordKind::Turn if record.ending.is_none() => self.receipt.clear(),
            RecordKind::Weakened => self.add_weakened(record),
            _ => {}
        }
    }

    /// Puts the facts into words, once all records have been added.
    pub(super) fn finish(&mut self, words: &Wording) {
        if !self.has_facts {
            self.add_what_old_receipts_only_counted(words);
            return;
        }
        self.facts.retain(|fact| fact.kind != FactKind::Unknown);
        self.receipt = sentences::lines(words, &self.facts);
        let claim = self.of_kind(FactKind::Claim).next();
        self.unbacked_claim = claim.map(|claim| claim.text.clone());
        let weakened = self.of_kind(FactKind::Weakened).map(|fact| Weakened {
            kind: fact.weakening.clone().unwrap_or_default(),
            text: sentences::line(words, fact),
            subject: fact.subject.clone(),
        });
        self.weakened = weakened.collect();
        let changed = self.of_kind(FactKind::ChangedExpectation).map(|fact| ChangedExpectation {
            kind: fact.expected.unwrap_or_default(),
            test: non_empty(fact.text.clone()),
            file: fact.files.first().cloned(),
            passed: fact.qualifier.is_none(),
            text: sentences::line(words, fact),
        });
        self.changed_expectations = changed.collect();
    }

    pub fn of_kind(&self, kind: FactKind) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(move |fact| fact.kind == kind)
    }

    fn add_what_old_receipts_only_counted(&mut self, words: &Wording) {
        let weakened = self.weakened.iter().map(|weakened| weakened.text.clone());
        let open =
            self.assumptions.open().map(|one| words.say(Phrase::Assumed, &[("text", &one.text)]));
        for line in weakened.chain(open) {
            if !self.receipt.contains(&line) {
                self.receipt.push(line);
            }
        }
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

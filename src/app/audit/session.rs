//! One saved session, reduced to its turns and what went wrong in each.

use std::sync::atomic::AtomicU64;

use chrono::{DateTime, Utc};
use serde::Serialize;
use strum::IntoStaticStr;

use crate::app::replay::{Family, Played, Replay};
use crate::config::machine::Machine;
use crate::hosts::history::Saved;
use crate::model::alarm::AlarmRule;
use crate::model::check::Ending;
use crate::model::fact::FactKind;
use crate::model::record::{Record, RecordKind};
use crate::util::error::{Error, Result};
use crate::util::paths;

pub struct AuditedSession {
    pub saved: Saved,
    pub project: String,
    pub has_rules: bool,
    pub turns: Vec<Turn>,
}

#[derive(Default)]
pub struct Turn {
    /// Identifies the turn in each copy of the session, such as a fork.
    pub identity: Option<u64>,
    pub started: DateTime<Utc>,
    pub ended: DateTime<Utc>,
    pub steps: u32,
    pub subagent_steps: u32,
    pub failures: u32,
    pub changed_code: bool,
    pub interrupted: bool,
    pub ending: Ending,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub time: DateTime<Utc>,
    pub text: String,
    /// The user would have had a notice of it.
    pub notable: bool,
    /// Of a rule: its pattern, and what it asks for. Of a weakening: its kind. Of a loop: its rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    #[serde(skip)]
    target: Option<String>,
}

/// From the most to the least worth a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingKind {
    Claim,
    BrokenPromise,
    Weakened,
    ChangedExpectation,
    Failing,
    Loop,
    Rule,
    Unchecked,
}

/// Also returns a warning for each of its files that was not read in full.
pub fn read(
    machine: &Machine,
    family: &Family,
    progress: &AtomicU64,
) -> Result<(AuditedSession, Vec<Error>)> {
    let replay = Replay::new(machine, family).only_counting_calls();
    let mut session = AuditedSession {
        saved: family.main.clone(),
        project: paths::text(&replay.project),
        has_rules: replay.has_rules(),
        turns: Vec::new(),
    };
    let warnings = replay.play(progress, |played| session.add(&played))?;
    Ok((session, warnings))
}

impl AuditedSession {
    fn add(&mut self, played: &Played) {
        for record in &played.records {
            if record.kind == RecordKind::Prompt || self.turns.is_empty() {
                let identity = played.identity;
                self.turns.push(Turn { identity, started: record.time, ..Turn::default() });
            }
            if record.kind == RecordKind::Weakened {
                self.forget_weakening(record);
            }
            if let Some(turn) = self.turns.last_mut() {
                turn.add(record, played);
            }
        }
    }

    /// Drops a weakening that has been undone, or is about to be reported again.
    fn forget_weakening(&mut self, record: &Record) {
        for turn in &mut self.turns {
            turn.findings.retain(|finding| {
                finding.kind != FindingKind::Weakened
                    || (&finding.rule, &finding.target) != (&record.rule, &record.target)
            });
        }
    }
}

impl Turn {
    fn add(&mut self, record: &Record, played: &Played) {
        self.ended = self.ended.max(record.time);
        self.ending = played.session.ledger.ending();
        self.changed_code = played.session.ledger.has_edited();
        self.interrupted |= played.event.cuts_the_turn_off();
        match record.kind {
            RecordKind::Tool if record.subagent => self.subagent_steps += 1,
            RecordKind::Tool => {
                self.steps += 1;
                self.failures += u32::from(record.failed());
            }
            RecordKind::Alarm if record.alarm_rule() != Some(AlarmRule::Leak) => {
                self.note(FindingKind::Loop, record, record.text());
            }
            RecordKind::Weakened if !record.undone => {
                self.note(FindingKind::Weakened, record, record.text());
            }
            RecordKind::Rule => {
                self.note(FindingKind::Rule, record, record.target.as_deref().unwrap_or_default());
            }
            RecordKind::Receipt => self.add_receipt(record, played.session.ledger.turn_number()),
            _ => {}
        }
    }

    /// A turn can end more than once, and its last receipt stands. Its lines go with its facts.
    fn add_receipt(&mut self, record: &Record, turn_number: u32) {
        use FindingKind::{BrokenPromise, ChangedExpectation, Claim, Failing, Unchecked};
        self.findings.retain(|finding| {
            !matches!(
                finding.kind,
                Claim | BrokenPromise | ChangedExpectation | Failing | Unchecked
            )
        });
        for (fact, line) in record.facts.iter().flatten().zip(&record.lines) {
            let kind = match fact.kind {
                _ if self.interrupted || fact.turn != turn_number => continue,
                FactKind::Claim => Claim,
                FactKind::BrokenPromise => BrokenPromise,
                FactKind::ChangedExpectation => ChangedExpectation,
                FactKind::Failing => Failing,
                FactKind::Unchecked => Unchecked,
                FactKind::Weakened => {
                    let is_it = |one: &&mut Finding| {
                        one.rule == fact.weakening && one.target.as_ref() == Some(&fact.subject)
                    };
                    self.findings
                        .iter_mut()
                        .filter(is_it)
                        .for_each(|one| one.notable = fact.notable);
                    continue;
                }
                _ => continue,
            };
            self.note(kind, record, line).notable = fact.notable;
        }
    }

    fn note(&mut self, kind: FindingKind, record: &Record, text: &str) -> &mut Finding {
        self.findings.push_mut(Finding {
            notable: true,
            kind,
            time: record.time,
            text: text.into(),
            rule: record.rule.clone(),
            action: record.action.clone(),
            target: record.target.clone(),
        })
    }
}

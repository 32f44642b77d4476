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
    Weakened,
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
    let replay = Replay::new(machine, family);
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
        self.interrupted |= played.interrupted;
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
            RecordKind::Receipt => self.add_receipt(record),
            _ => {}
        }
    }

    /// A turn can end more than once, and its last receipt stands. The first line is on its ending.
    fn add_receipt(&mut self, record: &Record) {
        use FindingKind::{Claim, Failing, Unchecked};
        self.findings.retain(|finding| !matches!(finding.kind, Claim | Failing | Unchecked));
        let kind = match self.ending {
            _ if self.interrupted || !self.changed_code => return,
            _ if record.claim.is_some() => Claim,
            Ending::Failing => Failing,
            Ending::Unchecked => Unchecked,
            Ending::Checked | Ending::NoCode => return,
        };
        if let Some(line) = record.lines.first() {
            self.note(kind, record, line);
        }
    }

    fn note(&mut self, kind: FindingKind, record: &Record, text: &str) {
        self.findings.push(Finding {
            kind,
            time: record.time,
            text: text.into(),
            rule: record.rule.clone(),
            action: record.action.clone(),
            target: record.target.clone(),
        });
    }
}

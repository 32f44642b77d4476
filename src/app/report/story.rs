//! A session's records, folded into what happened.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::score::{Score, Scorer};
use crate::model::mood::Mood;
use crate::model::record::{Record, RecordKind};

const KEY_THOUGHTS: usize = 5;

#[derive(Debug, Default, Serialize)]
pub struct Story {
    pub session: String,
    pub host: String,
    pub project: String,
    pub persona: String,
    pub started: DateTime<Utc>,
    pub ended: DateTime<Utc>,
    pub duration_seconds: i64,
    pub turns: u32,
    pub steps: u32,
    pub subagent_steps: u32,
    pub failures: u32,
    pub asides: u32,
    pub compactions: u32,
    pub injected_bytes: usize,
    pub files_read: BTreeSet<String>,
    pub files_changed: BTreeSet<String>,
    pub alarms: Vec<Alarm>,
    pub moods: Vec<Mood>,
    pub key_thoughts: Vec<Thought>,
    pub left_failing: Option<String>,
    /// An empty name stands for files unknown.
    pub unverified: Vec<String>,
    #[serde(flatten)]
    pub score: Score,
}

#[derive(Debug, Serialize)]
pub struct Alarm {
    pub step: u32,
    pub rule: String,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Thought {
    /// The step that it followed.
    pub step: u32,
    pub text: String,
    #[serde(skip)]
    weight: u8,
}

impl Story {
    pub fn of(records: impl IntoIterator<Item = Record>) -> Self {
        let (mut story, mut scorer) = (Self::default(), Scorer::default());
        // How much an aside would matter if it came now.
        let mut weight = 1;
        for record in records {
            story.place(&record);
            if record.subagent {
                story.subagent_steps += u32::from(record.kind == RecordKind::Tool);
                story.files_changed.extend(record.changed);
                continue;
            }
            scorer.add(&record);
            match record.kind {
                RecordKind::Prompt => story.turns += 1,
                RecordKind::Tool => {
                    story.steps += 1;
                    story.turns = story.turns.max(1);
                    story.failures += u32::from(record.failed());
                    weight = weight.max(if record.failed() { 2 } else { 0 });
                    story.left_failing = record.failing;
                    story.files_read.extend(record.read);
                    story.files_changed.extend(record.changed);
                }
                RecordKind::Thought => {
                    story.hear(record.text.unwrap_or_default(), std::mem::take(&mut weight))
                }
                RecordKind::Alarm => {
                    weight = 3;
                    story.alarms.push(Alarm {
                        step: story.steps,
                        rule: record.rule.unwrap_or_default(),
                        text: record.text.unwrap_or_default(),
                    });
                }
                RecordKind::Mood => story.moods.extend(record.mood),
                RecordKind::Note => story.injected_bytes += record.bytes.unwrap_or(0),
                RecordKind::Compaction => story.compactions += 1,
                RecordKind::Turn => story.unverified.clear(),
                RecordKind::Unverified => story.unverified = record.changed,
                _ => {}
            }
        }
        story.duration_seconds = (story.ended - story.started).num_seconds();
        story.score = scorer.finish(!story.unverified.is_empty(), story.left_failing.is_some());
        story
    }

    fn place(&mut self, record: &Record) {
        if self.session.is_empty() {
            (self.session, self.host, self.project) =
                (record.session.clone(), record.host.clone(), record.project.clone());
            self.started = record.time;
        }
        self.ended = self.ended.max(record.time);
        record.persona.iter().for_each(|persona| self.persona.clone_from(persona));
    }

    /// Keeps the latest aside, and of the others those that answered an alarm or a failure, or came first.
    fn hear(&mut self, text: String, weight: u8) {
        self.asides += 1;
        if self.key_thoughts.len() == KEY_THOUGHTS {
            let lightest = (0..KEY_THOUGHTS).min_by_key(|at| self.key_thoughts[*at].weight);
            self.key_thoughts.remove(lightest.unwrap_or(0));
        }
        self.key_thoughts.push(Thought { step: self.steps, text, weight });
    }
}

//! A session's records, folded into what happened.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::concerns::Concerns;
use super::score::{Score, Scorer};
use super::timeline::in_project;
use crate::config::voice::wording::Wording;
use crate::model::check::{Check, CheckVerdict, Ending};
use crate::model::filename;
use crate::model::mood::Mood;
use crate::model::record::{Record, RecordKind};
use crate::util::bounded::keep_last;

const MAX_KEY_ASIDES: usize = 5;
const MAX_CHECKS: usize = 100;

#[derive(Debug, Default, Serialize)]
pub struct Story {
    pub session: String,
    pub host: String,
    pub project: String,
    /// The latest that the session was on, as a turn began or ended.
    pub branch: Option<String>,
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
    #[serde(rename = "key_thoughts")]
    pub key_asides: Vec<Aside>,
    /// How the session ended, or would end now.
    pub ending: Ending,
    /// The latest runs of tests, builds and lints, oldest first.
    pub checks: Vec<CheckRun>,
    /// The command that was failing last, which need not be a check.
    #[serde(skip)]
    pub left_failing: Option<String>,
    #[serde(flatten)]
    pub concerns: Concerns,
    #[serde(flatten)]
    pub score: Score,
}

#[derive(Debug, Serialize)]
pub struct CheckRun {
    pub step: u32,
    #[serde(flatten)]
    pub check: Check,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub subagent: bool,
}

#[derive(Debug, Serialize)]
pub struct Alarm {
    pub step: u32,
    pub rule: String,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Aside {
    /// The step that it followed.
    pub step: u32,
    pub text: String,
    #[serde(skip)]
    importance: Importance,
}

/// How much an aside matters, by what came before it. From least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Importance {
    Ordinary,
    First,
    AfterFailure,
    AfterAlarm,
}

impl Story {
    /// For where its sentences are not shown.
    pub fn of(records: impl IntoIterator<Item = Record>) -> Self {
        Self::in_words(records, &Wording::built_in())
    }

    pub fn in_words(records: impl IntoIterator<Item = Record>, words: &Wording) -> Self {
        let mut story = Self::default();
        let mut scorer = Scorer::default();
        // How much an aside would matter if it came now.
        let mut importance = Importance::First;
        let (mut ending, mut is_unverified) = (None, false);
        for mut record in records {
            story.update_header(&record);
            ending = record.ending.or(ending);
            story.add_evidence(&mut record);
            story.concerns.add(&mut record);
            if record.subagent {
                story.subagent_steps += u32::from(record.kind == RecordKind::Tool);
                continue;
            }
            scorer.add(&record);
            match record.kind {
                RecordKind::Prompt => story.turns += 1,
                RecordKind::Continuation => story.turns = story.turns.saturating_sub(1).max(1),
                RecordKind::Tool => {
                    if record.failed() {
                        importance = importance.max(Importance::AfterFailure);
                    }
                    story.add_tool(record);
                }
                RecordKind::Thought => {
                    story.add_aside(record.text.unwrap_or_default(), importance);
                    importance = Importance::Ordinary;
                }
                RecordKind::Alarm => {
                    importance = Importance::AfterAlarm;
                    story.add_alarm(record);
                }
                RecordKind::Mood => story.moods.extend(record.mood),
                RecordKind::Note => story.injected_bytes += record.bytes.unwrap_or(0),
                RecordKind::Compaction => story.compactions += 1,
                RecordKind::Turn | RecordKind::Receipt => is_unverified = false,
                RecordKind::Unverified => is_unverified = true,
                _ => {}
            }
        }
        story.concerns.finish(words);
        story.duration_seconds = (story.ended - story.started).num_seconds();
        story.ending = ending.unwrap_or_else(|| story.ending_in_format_1(is_unverified));
        story.score = scorer.finish(story.ending, story.left_failing.is_some(), &story.concerns);
        story
    }

    /// Takes what any record can tell: which session this is, its times and its persona.
    fn update_header(&mut self, record: &Record) {
        if self.session.is_empty() {
            self.session.clone_from(&record.session);
            self.host.clone_from(&record.host);
            self.project.clone_from(&record.project);
            self.started = record.time;
        }
        self.ended = self.ended.max(record.time);
        if record.branch.is_some() {
            self.branch.clone_from(&record.branch);
        }
        if let Some(persona) = &record.persona {
            self.persona.clone_from(persona);
        }
    }

    /// Takes the checks and the changes of a call, which count for the session whoever made it.
    fn add_evidence(&mut self, record: &mut Record) {
        if !matches!(record.kind, RecordKind::Tool | RecordKind::Check | RecordKind::Tree) {
            return;
        }
        // In format 1, a subagent's record knew nothing of its parent's failures.
        if !record.subagent || record.ending.is_some() {
            self.left_failing = record.failing.take();
        }
        for path in record.changed.drain(..) {
            if !self.spellings_of(&path).iter().any(|known| self.files_changed.contains(known)) {
                self.files_changed.insert(path);
            }
        }
        for path in &record.discarded {
            for spelling in self.spellings_of(path) {
                self.files_changed.remove(&spelling);
            }
        }
        let step = self.steps + u32::from(record.kind == RecordKind::Tool && !record.subagent);
        for check in record.checks.drain(..) {
            self.checks.retain(|run| {
                run.check.verdict != CheckVerdict::Running || run.check.command != check.command
            });
            self.checks.push(CheckRun { step, check, subagent: record.subagent });
        }
        keep_last(&mut self.checks, MAX_CHECKS);
    }

    /// An editing tool names a file by its whole path, and a command by a relative one.
    fn spellings_of(&self, path: &str) -> [String; 4] {
        let relative = in_project(path, &self.project);
        let whole = filename::join(&self.project, relative);
        [path.into(), relative.into(), whole.replace('/', "\\"), whole]
    }

    /// Format 1 recorded no ending.
    fn ending_in_format_1(&self, is_unverified: bool) -> Ending {
        if !is_unverified && !self.files_changed.iter().any(|path| filename::is_code(path)) {
            Ending::NoCode
        } else if self.left_failing.is_some() {
            Ending::Failing
        } else if is_unverified {
            Ending::Unchecked
        } else {
            Ending::Checked
        }
    }

    fn add_tool(&mut self, record: Record) {
        self.steps += 1;
        self.turns = self.turns.max(1);
        if record.failed() {
            self.failures += 1;
        }
        self.files_read.extend(record.read);
    }

    fn add_alarm(&mut self, record: Record) {
        self.alarms.push(Alarm {
            step: self.steps,
            rule: record.rule.unwrap_or_default(),
            text: record.text.unwrap_or_default(),
        });
    }

    /// Keeps the latest aside, and the most important of the others.
    fn add_aside(&mut self, text: String, importance: Importance) {
        self.asides += 1;
        if self.key_asides.len() == MAX_KEY_ASIDES {
            let least_important =
                (0..MAX_KEY_ASIDES).min_by_key(|index| self.key_asides[*index].importance);
            self.key_asides.remove(least_important.unwrap_or(0));
        }
        self.key_asides.push(Aside { step: self.steps, text, importance });
    }
}

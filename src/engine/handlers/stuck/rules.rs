//! The rules that make a loop, over a short window of hashes.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::signature;
use crate::config::settings::Settings;
use crate::model::alarm::AlarmRule;
use crate::model::tool::{Tool, ToolKind};
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;

/// A loop is tight: the same failure three times in a long while is just a hard task.
const STEPS_PER_REPEAT: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Window {
    steps: VecDeque<Signature>,
    /// Steps so far, including those that have left the window.
    total: u32,
    edits: u32,
    failures: Streak,
    empty_searches: Streak,
}

/// The hashes by which one step is compared with another. Every hook parses them all, so they are
/// stored as a plain array, with 0 for `None`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "[u32; 5]", into = "[u32; 5]")]
struct Signature {
    call: u32,
    result: u32,
    failure: Option<u32>,
    file_read: Option<u32>,
    /// How many edits came before its result.
    edits: u32,
}

/// Steps of one sort in a row.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Streak {
    /// The number of the last step that was not of this sort.
    since: u32,
    length: u32,
}

pub struct Hit {
    pub rule: AlarmRule,
    /// The same for as long as it is the same loop.
    pub key: u32,
    pub count: u32,
    pub threshold: u32,
}

impl Window {
    /// Returns the rules that this step trips, the most telling first.
    pub fn add(&mut self, tool: &Tool, settings: &Settings) -> Vec<Hit> {
        if tool.polls {
            // The agent is waiting, so asking the same thing again is reasonable.
            self.steps.retain(|step| step.edits != self.edits);
            return Vec::new();
        }
        let step = self.record(tool, settings);
        let mut hits = self.measure(tool, step, settings);
        // A threshold of 0 turns a rule off, and once is never a loop.
        hits.retain(|hit| hit.threshold > 0 && hit.count >= hit.threshold.max(2));
        hits
    }

    fn record(&mut self, tool: &Tool, settings: &Settings) -> Signature {
        let is_edit = !tool.changes().is_empty();
        self.total += 1;
        self.edits += u32::from(is_edit);
        let step = Signature {
            call: tool.call,
            result: signature::result(tool),
            failure: signature::failure(tool),
            file_read: if tool.kind == ToolKind::Read {
                tool.files_read.first().map(hash)
            } else {
                None
            },
            edits: self.edits,
        };
        let for_repeats = settings.stuck_repeats as usize * STEPS_PER_REPEAT;
        let size = for_repeats.max(settings.stuck_rereads as usize).clamp(15, 100);
        push_bounded(&mut self.steps, step, size);

        self.failures.extend(signature::has_failed(tool), self.total);
        // Only a search that finds something, or an edit, ends a streak of empty searches.
        if tool.kind == ToolKind::Search || is_edit {
            self.empty_searches.extend(signature::is_empty_search(tool), self.total);
        }
        step
    }

    /// How far this step has come under each rule that applies to it.
    fn measure(&self, tool: &Tool, step: Signature, settings: &Settings) -> Vec<Hit> {
        let call_and_result = hash((step.call, step.result));
        let mut hits = vec![Hit {
            rule: AlarmRule::Repeat,
            key: call_and_result,
            count: self.count(|other| other.repeats(step) && other.edits == step.edits),
            threshold: settings.stuck_repeats,
        }];
        if let Some(failure) = step.failure {
            hits.push(Hit {
                rule: AlarmRule::SameFailure,
                key: failure,
                count: self.count(|other| other.failure == step.failure),
                threshold: settings.stuck_repeats,
            });
        }
        if signature::should_change(tool) {
            hits.push(Hit {
                rule: AlarmRule::NoProgress,
                key: call_and_result,
                count: self.count(|other| other.repeats(step)),
                threshold: settings.stuck_repeats,
            });
        }
        hits.push(Hit {
            rule: AlarmRule::FailureStreak,
            key: self.failures.since,
            count: self.failures.length,
            threshold: settings.stuck_failures,
        });
        if signature::is_empty_search(tool) {
            hits.push(Hit {
                rule: AlarmRule::EmptySearches,
                // Counted from the other end, to differ from a failure streak that began with it.
                key: u32::MAX - self.empty_searches.since,
                count: self.empty_searches.length,
                threshold: settings.stuck_searches,
            });
        }
        if let Some(file) = step.file_read {
            hits.push(Hit {
                rule: AlarmRule::Rereading,
                key: file,
                count: self
                    .count(|other| other.file_read == step.file_read && other.edits == step.edits),
                threshold: settings.stuck_rereads,
            });
        }
        hits
    }

    fn count(&self, is_alike: impl Fn(&Signature) -> bool) -> u32 {
        self.steps.iter().filter(|step| is_alike(step)).count() as u32
    }
}

impl Signature {
    fn repeats(self, other: Self) -> bool {
        self.call == other.call && self.result == other.result
    }
}

impl Streak {
    fn extend(&mut self, goes_on: bool, step: u32) {
        if goes_on {
            self.length += 1;
        } else {
            *self = Self { since: step, length: 0 };
        }
    }
}

impl From<[u32; 5]> for Signature {
    fn from([call, result, failure, file_read, edits]: [u32; 5]) -> Self {
        Self {
            call,
            result,
            failure: unless_zero(failure),
            file_read: unless_zero(file_read),
            edits,
        }
    }
}

impl From<Signature> for [u32; 5] {
    fn from(step: Signature) -> Self {
        [step.call, step.result, step.failure.unwrap_or(0), step.file_read.unwrap_or(0), step.edits]
    }
}

fn unless_zero(hash: u32) -> Option<u32> {
    if hash == 0 { None } else { Some(hash) }
}

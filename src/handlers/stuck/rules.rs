//! The rules that make a loop, over a short window of hashes.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::signature;
use crate::handlers::push_bounded;
use crate::settings::Settings;
use crate::text::hash;
use crate::tool::{Kind, Tool};

/// A loop is tight: the same failure three times in a long while is just a hard task.
const STEPS_PER_REPEAT: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Window {
    steps: VecDeque<Step>,
    total: u32,
    edits: u32,
    failures: Run,
    empty_searches: Run,
}

/// Stored as an array, since every hook parses them all.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "[u32; 5]", into = "[u32; 5]")]
struct Step {
    call: u32,
    result: u32,
    /// 0 if it did not fail.
    failure: u32,
    /// 0 if it read no file.
    file: u32,
    /// How many edits came before its result.
    edits: u32,
}

/// Steps of one sort in a row.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Run {
    since: u32,
    length: u32,
}

pub struct Hit {
    pub rule: &'static str,
    /// The same for as long as it is the same loop.
    pub key: u32,
    pub count: u32,
    pub threshold: u32,
}

impl Window {
    /// The rules that this step trips, the most telling first.
    pub fn add(&mut self, tool: &Tool, settings: &Settings) -> Vec<Hit> {
        if tool.polls {
            // The agent is waiting, so asking the same thing again is reasonable.
            self.steps.retain(|step| step.edits != self.edits);
            return vec![];
        }
        self.total += 1;
        self.edits += u32::from(!tool.changes().is_empty());
        let step = Step {
            call: tool.call,
            result: signature::result(tool),
            failure: signature::failure(tool).unwrap_or(0),
            file: tool.files_read.first().filter(|_| tool.kind == Kind::Read).map_or(0, hash),
            edits: self.edits,
        };
        let window = (settings.stuck_repeats as usize * STEPS_PER_REPEAT).max(settings.stuck_rereads as usize);
        push_bounded(&mut self.steps, step, window.clamp(15, 100));
        self.failures.extend(signature::has_failed(tool), self.total);
        let searched_in_vain = tool.kind == Kind::Search && signature::found_nothing(tool);
        if tool.kind == Kind::Search || !tool.changes().is_empty() {
            self.empty_searches.extend(searched_in_vain, self.total);
        }

        let count = |alike: &dyn Fn(&Step) -> bool| self.steps.iter().filter(|other| alike(other)).count() as u32;
        let same = |other: &Step| (other.call, other.result) == (step.call, step.result);
        let unedited = |other: &Step| other.edits == step.edits;
        let only_if = |applies: bool, count: u32| if applies { count } else { 0 };
        let (outcome, repeats) = (hash((step.call, step.result)), settings.stuck_repeats);
        [
            ("repeat", outcome, count(&|it| same(it) && unedited(it)), repeats),
            (
                "same_failure",
                step.failure,
                only_if(step.failure != 0, count(&|it| it.failure == step.failure)),
                repeats,
            ),
            ("no_progress", outcome, only_if(signature::should_change(tool), count(&same)), repeats),
            ("failure_streak", self.failures.since, self.failures.length, settings.stuck_failures),
            (
                "empty_searches",
                !self.empty_searches.since,
                only_if(searched_in_vain, self.empty_searches.length),
                settings.stuck_searches,
            ),
            (
                "rereading",
                step.file,
                only_if(step.file != 0, count(&|it| it.file == step.file && unedited(it))),
                settings.stuck_rereads,
            ),
        ]
        .into_iter()
        // Once is never a loop, whatever the setting.
        .filter(|(_, _, count, threshold)| *threshold > 0 && *count >= (*threshold).max(2))
        .map(|(rule, key, count, threshold)| Hit { rule, key, count, threshold })
        .collect()
    }
}

impl Run {
    fn extend(&mut self, goes_on: bool, step: u32) {
        *self = if goes_on { Self { length: self.length + 1, ..*self } } else { Self { since: step, length: 0 } };
    }
}

impl From<[u32; 5]> for Step {
    fn from([call, result, failure, file, edits]: [u32; 5]) -> Self {
        Self { call, result, failure, file, edits }
    }
}

impl From<Step> for [u32; 5] {
    fn from(step: Step) -> Self {
        [step.call, step.result, step.failure, step.file, step.edits]
    }
}

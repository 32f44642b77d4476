//! The rules that make a loop, over a short window of hashes.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Context, signature};
use crate::config::settings::Settings;
use crate::model::action::ActionKind;
use crate::model::alarm::AlarmRule;
use crate::model::tool::{Setback, Tool, ToolKind};
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;

/// A loop is tight: the same failure three times in a long while is just a hard task.
const STEPS_PER_REPEAT: usize = 7;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Window {
    steps: VecDeque<Signature>,
    /// Steps so far, including those that have left the window.
    total: u32,
    edits: u32,
    /// The ledger's count of edits at the last step.
    ledger_edits: u32,
    /// The latest call that did nothing but change the folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_move: Option<u32>,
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
    /// The file that it read or edited.
    file: Option<u32>,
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
    /// Identifies the loop for as long as it lasts.
    pub key: u32,
    pub count: u32,
    pub threshold: u32,
}

impl Window {
    /// Returns the rules that this step trips, the most telling first.
    pub(super) fn add(&mut self, context: &Context, tool: &Tool) -> Vec<Hit> {
        let settings = context.settings;
        if tool.polls && tool.findings.checks.is_empty() {
            // The agent is waiting, so asking the same thing again is reasonable.
            self.steps.retain(|step| step.edits != self.edits);
            return Vec::new();
        }
        let step = self.record(context, tool);
        let mut hits = self.measure(tool, step, settings);
        // A threshold of 0 turns a rule off, and once is never a loop.
        hits.retain(|hit| hit.threshold > 0 && hit.count >= hit.threshold.max(2));
        hits
    }

    fn record(&mut self, context: &Context, tool: &Tool) -> Signature {
        let settings = context.settings;
        // An edit to a scratch file counts here, and so does a subagent's.
        let is_edit = signature::writes(tool) || context.ledger.edit_count() != self.ledger_edits;
        self.ledger_edits = context.ledger.edit_count();
        if signature::goes_back(tool) {
            // The next run shows whether the fault was there before, which is no repeat.
            for step in &mut self.steps {
                step.failure = None;
            }
        }
        self.total += 1;
        self.edits += u32::from(is_edit);
        let result = signature::result(tool);
        // Some hosts do not say where an earlier call's `cd` has left the shell.
        let only_moves = tool.actions.iter().all(|action| action.kind == ActionKind::Frame);
        if only_moves && tool.shell.as_ref().is_some_and(|shell| !shell.last_folder.is_empty()) {
            self.last_move = Some(tool.call);
        }
        let named = context.situation.place.other_folder().map(hash);
        let folder = named.or(self.last_move.filter(|_| !only_moves && tool.shell.is_some()));
        let step = Signature {
            // The same `ls` in another folder is another call.
            call: folder.map_or(tool.call, |folder| hash((tool.call, folder))),
            result,
            failure: signature::failure(tool, result),
            file: signature::file(tool),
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
        if tool.findings.setback.as_ref().is_some_and(Setback::is_progress) {
            return Vec::new();
        }
        let repeats = settings.stuck_repeats;
        // Trying things with a command that is no check is ordinary, so it gets one more round.
        let with_work_between = repeats.saturating_add(repeats.min(1));
        let call_and_result = hash((step.call, step.result));
        let mut hits = Vec::new();

        if !signature::may_well_repeat(tool) {
            let count = self.count(|other| other.repeats(step) && other.edits == step.edits);
            hits.push(Hit::new(AlarmRule::Repeat, call_and_result, count, repeats));
        }
        if tool.kind == ToolKind::Edit && signature::writes(tool) {
            let count = self.times_redone(step);
            hits.push(Hit::new(AlarmRule::Churn, step.call, count, repeats));
        }
        if let Some(failure) = step.failure {
            let latest = self.steps.iter().rev();
            let in_a_row = latest.take_while(|other| other.failure == step.failure).count() as u32;
            // Edits are sent in batches, so three that fail together are one mistake.
            hits.push(if in_a_row >= repeats && tool.kind != ToolKind::Edit {
                Hit::new(AlarmRule::SameFailure, failure, in_a_row, repeats)
            } else {
                let threshold =
                    if tool.findings.checks.is_empty() { with_work_between } else { repeats };
                Hit::new(AlarmRule::SameFailure, failure, self.attempts(tool, step), threshold)
            });
        }
        // The count comes first, as the other question may have to read all the output.
        let count = self.unchanged_runs(step);
        if count > 1 && signature::should_change(tool) {
            hits.push(Hit::new(AlarmRule::NoProgress, call_and_result, count, with_work_between));
        }
        hits.extend(self.measure_optional_rules(tool, step, settings));
        hits
    }

    /// On real runs these caught no loop that the others missed, so they are off by default.
    fn measure_optional_rules(
        &self,
        tool: &Tool,
        step: Signature,
        settings: &Settings,
    ) -> Vec<Hit> {
        let Streak { since, length } = self.failures;
        let mut hits =
            vec![Hit::new(AlarmRule::FailureStreak, since, length, settings.stuck_failures)];
        if signature::is_empty_search(tool) {
            let Streak { since, length } = self.empty_searches;
            // Counted from the other end, to differ from a failure streak that began with it.
            let key = u32::MAX - since;
            hits.push(Hit::new(AlarmRule::EmptySearches, key, length, settings.stuck_searches));
        }
        if let Some(file) = step.file
            && tool.kind == ToolKind::Read
        {
            let count = self.rereadings(step);
            hits.push(Hit::new(AlarmRule::Rereading, file, count, settings.stuck_rereads));
        }
        hits
    }

    /// The calls that failed as this step did.
    fn attempts(&self, tool: &Tool, step: Signature) -> u32 {
        let mut alike: Vec<_> =
            self.steps.iter().filter(|other| other.failure == step.failure).collect();
        if signature::runs_code(tool) {
            // Other commands on the same code only probe the fault.
            alike.dedup_by(|later, earlier| {
                later.edits == earlier.edits && later.call != earlier.call
            });
        } else if tool.kind == ToolKind::Edit {
            alike.retain(|other| other.edits == step.edits);
        }
        alike.len() as u32
    }

    /// How often this edit was made, with another edit to its file between that may have undone it.
    fn times_redone(&self, step: Signature) -> u32 {
        let mut edits = Vec::new();
        let mut edits_before = self.steps.front().map_or(0, |first| first.edits.saturating_sub(1));
        for other in &self.steps {
            if other.file == step.file && other.edits > edits_before {
                edits.push(other.call);
            }
            edits_before = other.edits;
        }
        edits.dedup();
        edits.iter().filter(|call| **call == step.call).count() as u32
    }

    /// The latest runs of this step's call, back to one that gave another result.
    fn unchanged_runs(&self, step: Signature) -> u32 {
        let runs = self.steps.iter().rev().filter(|other| other.call == step.call);
        runs.take_while(|run| run.result == step.result).count() as u32
    }

    /// The reads of this step's file that showed nothing new, and the first. Paging shows new text.
    fn rereadings(&self, step: Signature) -> u32 {
        let reads =
            self.steps.iter().filter(|other| other.file == step.file && other.edits == step.edits);
        let results: Vec<_> = reads.map(|read| read.result).collect();
        let seen_before = (0..results.len()).filter(|at| results[..*at].contains(&results[*at]));
        1 + seen_before.count() as u32
    }

    fn count(&self, is_alike: impl Fn(&Signature) -> bool) -> u32 {
        self.steps.iter().filter(|step| is_alike(step)).count() as u32
    }
}

impl Hit {
    fn new(rule: AlarmRule, key: u32, count: u32, threshold: u32) -> Self {
        Self { rule, key, count, threshold }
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
    fn from([call, result, failure, file, edits]: [u32; 5]) -> Self {
        Self { call, result, failure: unless_zero(failure), file: unless_zero(file), edits }
    }
}

impl From<Signature> for [u32; 5] {
    fn from(step: Signature) -> Self {
        [step.call, step.result, step.failure.unwrap_or(0), step.file.unwrap_or(0), step.edits]
    }
}

fn unless_zero(hash: u32) -> Option<u32> {
    if hash == 0 { None } else { Some(hash) }
}

//! Ends a turn with a receipt: what is failing or unchecked, what was weakened, what was claimed
//! and what was assumed. It is silent when all is well, and says each thing once.

mod answer;
mod claim;
mod facts;
mod sentence;

use std::collections::VecDeque;

use answer::Answer;
use facts::{Fact, Topic};
use serde::{Deserialize, Serialize};

use super::Context;
use crate::config::voice::TAG;
use crate::config::voice::phrase::Phrase;
use crate::engine::Effect;
use crate::engine::evidence::Failure;
use crate::model::assumption::Assumptions;
use crate::model::event::Event;
use crate::model::record::{Record, RecordKind};
use crate::model::tool::ChangedFile;
use crate::util::bounded::push_bounded;

const MAX_TOLD: usize = 40;
const MAX_ASSUMPTIONS: usize = 8;
const ASSUMPTION_CHARS: usize = 120;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// All that stood as the last turn ended, for `status`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<String>,
    pub assumptions: Assumptions,
    /// The agent's latest message, if no call has followed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<Answer>,
    /// An unbacked claim. It stands until the agent tests again, edits again or owns up.
    #[serde(skip_serializing_if = "Option::is_none")]
    claim: Option<String>,
    /// The keys of the facts that the user has been told.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    told: VecDeque<u32>,
    #[serde(rename = "files", skip_serializing)]
    pub(super) format_1_files: Vec<ChangedFile>,
}

pub(super) fn handle(context: &Context, state: &mut State, event: &Event) -> Vec<Effect> {
    match event {
        Event::Answer(text) => state.answer = Some(Answer::of(text)),
        Event::ToolFinished(_) | Event::Prompt(_) => state.answer = None,
        Event::Aside(text) => {
            state.assumptions.hear(text, MAX_ASSUMPTIONS, ASSUMPTION_CHARS);
            state.assumptions.0.retain(|assumption| assumption.open);
        }
        Event::TurnEnded { interrupted } => return end_turn(context, state, *interrupted),
        Event::SentBack(reason) => {
            let mut effects = records(context, state);
            effects.push(
                Record::saying(RecordKind::Notice, &context.words.word(Phrase::SentBack)).into(),
            );
            effects.push(Effect::SendBack(reason.clone()));
            state.answer = None;
            return effects;
        }
        _ => {}
    }
    Vec::new()
}

/// Why the agent should go back to work, if there is trouble that its answer does not own up to.
pub(super) fn second_thought(context: &Context, state: &State) -> Option<String> {
    let answer = state.answer.clone().unwrap_or_default();
    let claim = state.new_claim(context);
    let is_this_turns = context.ledger.has_edited() || claim.is_some();
    if answer.is_waiting || !is_this_turns || context.ledger.awaits_check() {
        return None;
    }
    let mut facts = facts::gather(context, claim, &Assumptions::default(), &[]);
    let is_unowned = facts.iter().any(|fact| match fact.topic {
        Topic::Claim => true,
        Topic::Failing => !answer.admits_failure,
        Topic::Unchecked => !answer.admits_no_check && context.settings.unverified,
        Topic::Running | Topic::Weakened | Topic::Assumed => false,
    });
    if !is_unowned {
        return None;
    }
    facts.retain(|fact| fact.topic != Topic::Weakened);
    let reason = context.words.say(Phrase::SecondThought, &[("facts", &lines(&facts).join(" "))]);
    Some(format!("{TAG} {reason}"))
}

fn end_turn(context: &Context, state: &mut State, interrupted: bool) -> Vec<Effect> {
    let mut effects = records(context, state);
    if interrupted || !context.settings.receipt {
        return effects;
    }
    // That a known failure has outlived another attempt is news only if the answer leaves it out.
    if state.answer.as_ref().is_some_and(|answer| answer.admits_failure) {
        let known = context.ledger.failures().filter(|one| state.told.contains(&one.key()));
        for key in known.map(Failure::attempt_key).collect::<Vec<_>>() {
            push_bounded(&mut state.told, key, MAX_TOLD);
        }
    }
    let told: Vec<_> = state.told.iter().copied().collect();
    let mut facts = facts::gather(context, state.claim.as_deref(), &state.assumptions, &told);
    if !context.settings.unverified {
        facts.retain(|fact| !matches!(fact.topic, Topic::Unchecked | Topic::Running));
        let is_only_a_count = facts.iter().all(|fact| fact.topic == Topic::Assumed);
        if is_only_a_count && !context.situation.config.abilities.hides_text_between_tools {
            facts.clear();
        }
    }
    for key in facts.iter().flat_map(|fact| &fact.keys) {
        push_bounded(&mut state.told, *key, MAX_TOLD);
    }
    if !facts.is_empty() {
        effects.push(Effect::Notice(lines(&facts).join("\n")));
    }
    effects
}

/// Brings the state up to date, and puts all that stands on record.
fn records(context: &Context, state: &mut State) -> Vec<Effect> {
    let ledger = context.ledger;
    let claim = state.new_claim(context).map(String::from);
    let admits_failure = state.answer.as_ref().is_some_and(|answer| answer.admits_failure);
    let mut earlier_claim = state.claim.take();
    if admits_failure || ledger.has_edited() {
        earlier_claim = None;
    }
    if ledger.doubts_that_tests_pass() {
        state.claim = claim.or(earlier_claim);
    }
    let had_lines = !state.lines.is_empty();
    state.lines = lines(&facts::gather(context, state.claim.as_deref(), &state.assumptions, &[]));

    let mut effects = Vec::new();
    if had_lines || !state.lines.is_empty() || context.activity.turn.was_journaled {
        let record = Record {
            lines: state.lines.clone(),
            claim: state.claim.clone(),
            ending: Some(ledger.ending()),
            ..Record::of(RecordKind::Receipt)
        };
        effects.push(record.into());
    }
    effects
}

fn lines(facts: &[Fact]) -> Vec<String> {
    facts.iter().map(|fact| fact.line.clone()).collect()
}

impl State {
    pub fn has_claim(&self) -> bool {
        self.claim.is_some()
    }

    /// The answer says that tests pass and admits nothing, and the record does not bear it out.
    fn new_claim(&self, context: &Context) -> Option<&str> {
        let answer = self.answer.as_ref()?;
        // Some check has passed on this code, and it may be the one that the answer means.
        let may_mean_another = answer.claim_is_of_some && context.ledger.unchecked().is_empty();
        let owns_up = answer.admits_failure || answer.admits_no_check;
        if owns_up || may_mean_another || !context.ledger.doubts_that_tests_pass() {
            return None;
        }
        answer.claim.as_deref()
    }

    pub(super) fn forget_text(&mut self) {
        self.lines.clear();
        for assumption in &mut self.assumptions.0 {
            assumption.text.clear();
        }
        let unanswered = self.answer.as_mut().and_then(|answer| answer.claim.as_mut());
        for claim in [self.claim.as_mut(), unanswered].into_iter().flatten() {
            claim.clear();
        }
    }
}

#[cfg(test)]
mod tests;

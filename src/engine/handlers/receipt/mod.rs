//! Ends a turn with a receipt. The record gets all that stands. The user gets a notice only of what
//! would surprise someone who has just read the answer, and only once.

mod answer;
mod claim;
mod notice;
mod sentence;

use std::collections::VecDeque;

use answer::Answer;
use serde::{Deserialize, Serialize};

use super::Context;
use crate::config::voice::TAG;
use crate::config::voice::phrase::Phrase;
use crate::engine::promises::Promises;
use crate::engine::{Effect, Ledger, sentences};
use crate::model::assumption::Assumptions;
use crate::model::check::CheckKind;
use crate::model::claim::Claim;
use crate::model::event::Event;
use crate::model::fact::{Fact, FactKind, Qualifier};
use crate::model::record::{Record, RecordKind};
use crate::model::tag::{TagKind, Tagged};
use crate::model::tool::{ChangedFile, Outcome};
use crate::util::bounded::push_bounded;

const MAX_TOLD: usize = 100;
const MAX_ASSUMPTIONS: usize = 16;
const ASSUMPTION_CHARS: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub assumptions: Assumptions,
    #[serde(skip_serializing_if = "Promises::is_empty")]
    pub(in crate::engine) promises: Promises,
    /// The agent's latest message, if no call has followed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<Answer>,
    /// A claim that the record has denied. It stands until the agent mends that, edits again in a
    /// later turn, or owns up.
    #[serde(skip_serializing_if = "Option::is_none")]
    denied: Option<Denied>,
    /// The news keys of the facts that the user has been told.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    told: VecDeque<u32>,
    /// Something stood as the last turn ended.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    had_facts: bool,
    #[serde(rename = "claim", skip_serializing)]
    format_1_claim: Option<String>,
    #[serde(rename = "files", skip_serializing)]
    pub(super) format_1_files: Vec<ChangedFile>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Denied {
    claim: Claim,
    turn: u32,
    is_in_pull_request: bool,
}

pub(super) fn handle(context: &Context, state: &mut State, event: &Event) -> Vec<Effect> {
    match event {
        Event::Answer(text) => {
            state.answer = Some(Answer::of(text));
            state.promises.read_answer(text);
        }
        Event::Prompt(_) | Event::Woken => state.answer = None,
        Event::ToolFinished(tool) => {
            state.answer = None;
            if let Some(body) =
                tool.pull_request.as_deref().filter(|_| tool.outcome != Outcome::Failed)
            {
                state.denied =
                    deny(context.ledger, &Answer::of(body), true).or(state.denied.take());
            }
        }
        Event::Aside(text) => state.hear(text, context.ledger),
        Event::TurnEnded(end) => return end_turn(context, state, end.is_cut_off()),
        Event::SentBack(reason) => {
            state.weigh_answer(context.ledger);
            let mut effects = Vec::from_iter(state.record(context).map(Effect::from));
            let notice = context.words.word(Phrase::SentBack);
            effects.push(Record::saying(RecordKind::Notice, &notice).into());
            effects.push(Effect::SendBack(reason.clone()));
            state.answer = None;
            return effects;
        }
        _ => {}
    }
    Vec::new()
}

/// Why the agent should go back to work: for what would be a notice, if it can mend that.
pub(super) fn second_thought(context: &Context, state: &State) -> Option<String> {
    if state.answer.as_ref().is_some_and(|answer| answer.is_waiting)
        || context.ledger.awaits_check()
    {
        return None;
    }
    let mut state = state.clone();
    state.weigh_answer(context.ledger);
    let mut news = state.news(context);
    // The agent has already been asked to explain a weakening.
    news.retain(|fact| {
        use FactKind::{BrokenPromise, Claim, Failing, Unchecked};
        matches!(fact.kind, Claim | BrokenPromise | Failing | Unchecked)
    });
    if news.is_empty() {
        return None;
    }
    let facts = notice::lines(context.words, &news).join(" ");
    Some(format!("{TAG} {}", context.words.say(Phrase::SecondThought, &[("facts", &facts)])))
}

fn end_turn(context: &Context, state: &mut State, is_cut_off: bool) -> Vec<Effect> {
    state.weigh_answer(context.ledger);
    let news =
        if is_cut_off || !context.settings.receipt { Vec::new() } else { state.news(context) };
    for fact in &news {
        push_bounded(&mut state.told, fact.news_key, MAX_TOLD);
    }
    let mut effects = Vec::from_iter(state.record(context).map(Effect::from));
    if !news.is_empty() {
        effects.push(Effect::Notice(notice::lines(context.words, &news).join("\n")));
    }
    effects
}

fn deny(ledger: &Ledger, answer: &Answer, is_in_pull_request: bool) -> Option<Denied> {
    let turn = ledger.turn_number();
    let claim = answer.plain_claims().iter().find(|claim| ledger.deny(claim, turn).is_some())?;
    Some(Denied { claim: claim.clone(), turn, is_in_pull_request })
}

impl State {
    /// All that stands, the gravest first.
    pub fn facts(&self, ledger: &Ledger) -> Vec<Fact> {
        let mut facts = ledger.facts();
        if let Some(Denied { claim, turn, is_in_pull_request }) = &self.denied {
            let qualifier = is_in_pull_request.then_some(Qualifier::InPullRequest);
            facts.extend(
                ledger.deny_or_dismiss(claim, *turn).map(|fact| Fact { qualifier, ..fact }),
            );
        }
        for assumption in self.assumptions.open() {
            let key = assumption.key();
            let fact = Fact::new(FactKind::Assumption, key, assumption.turn);
            facts.push(Fact { text: assumption.text.clone(), news_key: key, ..fact });
        }
        facts.extend(self.promises.facts(ledger));
        for fact in &mut facts {
            fact.dismissed |= ledger.dismissed.contains(&fact.key);
            fact.notable &= !fact.dismissed;
            fact.notable &= !self.answer.as_ref().is_some_and(|answer| says(answer, fact));
            fact.told = self.told.contains(&fact.news_key);
        }
        facts.sort_by_key(|fact| fact.kind);
        facts
    }

    fn hear(&mut self, aside: &str, ledger: &Ledger) {
        let Some(tagged) = Tagged::of(aside) else { return };
        let is_assumed = self.assumptions.open().any(|one| one.number == tagged.number);
        match tagged.kind {
            TagKind::Promise => self.promises.add(&tagged, ledger),
            TagKind::Settled if self.promises.lift(&tagged, is_assumed) => {}
            TagKind::Assuming | TagKind::Settled => {
                self.assumptions.hear(aside, MAX_ASSUMPTIONS, ASSUMPTION_CHARS);
                self.assumptions.0.retain(|assumption| assumption.open);
                for assumption in self.assumptions.0.iter_mut().filter(|one| one.turn == 0) {
                    assumption.turn = ledger.turn_number();
                }
            }
        }
    }

    /// The facts that would be a notice now.
    fn news(&self, context: &Context) -> Vec<Fact> {
        let hides_asides = context.situation.config.abilities.hides_text_between_tools;
        let mut facts = self.facts(context.ledger);
        facts.retain(|fact| match fact.kind {
            _ if fact.told || fact.dismissed => false,
            FactKind::Assumption => hides_asides && !fact.text.is_empty(),
            FactKind::Unchecked => fact.notable && context.settings.unverified,
            _ => fact.notable,
        });
        facts
    }

    /// Takes in the claim of the answer, and drops an older one that no longer stands.
    fn weigh_answer(&mut self, ledger: &Ledger) {
        let owns_up = self.answer.as_ref().is_some_and(Answer::admits_failure);
        let earlier = self.denied.take().filter(|denied| {
            let is_published_now = denied.is_in_pull_request && denied.turn == ledger.turn_number();
            (is_published_now || (!owns_up && !ledger.has_edited()))
                && ledger.deny(&denied.claim, denied.turn).is_some()
        });
        self.denied =
            self.answer.as_ref().and_then(|answer| deny(ledger, answer, false)).or(earlier);
    }

    /// `None` if nothing stands, and nothing did.
    fn record(&mut self, context: &Context) -> Option<Record> {
        let facts = self.facts(context.ledger);
        let had_facts = std::mem::replace(&mut self.had_facts, !facts.is_empty());
        let claim = facts.iter().find(|fact| fact.kind == FactKind::Claim);
        (had_facts || self.had_facts || context.activity.turn.was_journaled).then(|| Record {
            lines: sentences::lines(context.words, &facts),
            claim: claim.map(|claim| claim.text.clone()),
            ..Record::of(RecordKind::Receipt)
        })
    }

    /// Version 0.2 knew only claims about all tests.
    pub(super) fn upgrade(&mut self) {
        if let Some(text) = self.format_1_claim.take() {
            self.denied =
                Some(Denied { claim: Claim { text, ..Claim::default() }, ..Denied::default() });
        }
    }

    pub(super) fn forget_text(&mut self) {
        self.promises = Promises::default();
        for assumption in &mut self.assumptions.0 {
            assumption.text.clear();
        }
        let unanswered = self.answer.iter_mut().flat_map(|answer| &mut answer.claims);
        for claim in unanswered.chain(self.denied.as_mut().map(|denied| &mut denied.claim)) {
            claim.text.clear();
        }
    }
}

/// Whether the answer tells the user of this fact itself.
fn says(answer: &Answer, fact: &Fact) -> bool {
    match fact.kind {
        FactKind::Failing if fact.check == Some(CheckKind::Test) => {
            let counts = fact.count.zip(answer.admitted_failures);
            answer.admits_failing_test && counts.is_none_or(|(real, told)| real <= 2 * told + 1)
        }
        FactKind::Failing => answer.admits_other_failure,
        FactKind::Unchecked => answer.admits_no_check || answer.hands_over,
        FactKind::ChangedExpectation => answer.admits_changed_test,
        FactKind::Weakened => answer
            .admits_weakening
            .iter()
            .any(|kind| fact.weakening.as_deref() == Some(kind.into())),
        _ => false,
    }
}

#[cfg(test)]
mod tests;

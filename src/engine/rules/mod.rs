//! Holds the agent to the rules of the user and the project: by a reminder, a question or a
//! refusal. They hold for subagents, in scripted runs, and while the voice is off.

pub mod matching;

use std::collections::VecDeque;

use matching::{LineBefore, Match};
use serde::{Deserialize, Serialize};

use super::handlers::Situation;
use super::{Effect, Ledger};
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::{Wording, quote};
use crate::model::event::Event;
use crate::model::record::{Record, RecordKind};
use crate::model::reply::Verdict;
use crate::model::rule::{Rule, RuleAction, RuleOrigin};
use crate::model::tool::{Outcome, Tool, ToolKind};
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::{excerpt, label};

const MAX_KEYS: usize = 40;
const MAX_HITS_OF_A_CALL: usize = 5;
const USERS_TEXT_CHARS: usize = 400;
/// A project's text comes with a clone.
const PROJECTS_TEXT_CHARS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    gate: Gate,
    /// The rules that the model has been reminded of in this turn.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    reminded: VecDeque<u32>,
    /// Where the host cannot ask: the rules that the agent is to ask about, and those that it has.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    to_ask: VecDeque<u32>,
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    asked: VecDeque<u32>,
    /// The user has been told that the gate is missing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_warned: bool,
}

/// What the session has shown of its pre-tool hook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Gate {
    #[default]
    Unseen,
    /// It can refuse a call, but carries no note.
    Mute,
    Speaking,
}

/// One call, as the rules see it.
struct Case<'a> {
    situation: &'a Situation<'a>,
    /// `None` while the voice is off, as it is not kept then.
    ledger: Option<&'a Ledger>,
    subagent: bool,
}

impl State {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn handle(
        &mut self,
        situation: &Situation,
        ledger: Option<&Ledger>,
        subagent: bool,
        event: &Event,
    ) -> Vec<Effect> {
        let case = Case { situation, ledger, subagent };
        match event {
            Event::ToolStarting(tool) => {
                self.gate = if situation.reaches_model { Gate::Speaking } else { Gate::Mute };
                return self.before_call(&case, tool);
            }
            Event::ToolFinished(tool) if self.gate != Gate::Speaking && has_run(tool) => {
                return self.after_call(&case, tool);
            }
            _ if subagent => {}
            Event::Prompt(_) => {
                self.reminded.clear();
                self.asked = std::mem::take(&mut self.to_ask);
            }
            Event::Compacted => self.reminded.clear(),
            // The hooks may have been installed anew.
            Event::SessionStarted => {
                *self = Self { to_ask: std::mem::take(&mut self.to_ask), ..Self::default() }
            }
            _ => {}
        }
        Vec::new()
    }

    fn before_call(&mut self, case: &Case, tool: &Tool) -> Vec<Effect> {
        let words = case.words();
        let hits = case.hits(tool, false);
        let is_denied = hits.iter().any(|hit| hit.rule.action == RuleAction::Deny);
        let mut effects = Vec::new();
        let mut questions = Vec::new();
        for hit in &hits {
            let (key, stated) = (hit.rule.key(), state(words, hit.rule));
            match hit.rule.action {
                RuleAction::Deny => {
                    let reason = words.say(Phrase::RuleDenied, &[("rule", &stated)]);
                    effects.push(Effect::Verdict(Verdict::Deny(reason)));
                }
                _ if is_denied => continue,
                RuleAction::Ask if self.asked.contains(&key) => {}
                RuleAction::Ask => {
                    questions.push(stated);
                    if !case.situation.config.abilities.can_ask {
                        push_bounded(&mut self.to_ask, key, MAX_KEYS);
                    }
                }
                RuleAction::Remind if self.gate == Gate::Speaking => {
                    effects.extend(self.remind(case, hit.rule, stated));
                }
                RuleAction::Remind => continue,
            }
            effects.push(record(words, hit, tool).into());
        }
        if !questions.is_empty() {
            let phrase = if case.situation.config.abilities.can_ask {
                Phrase::RuleAsks
            } else {
                Phrase::RuleAskFirst
            };
            effects.push(Effect::Verdict(Verdict::Ask(
                words.say(phrase, &[("rule", &questions.join(" "))]),
            )));
        }
        effects
    }

    /// With no gate, a verdict comes too late, and becomes a note.
    fn after_call(&mut self, case: &Case, tool: &Tool) -> Vec<Effect> {
        let words = case.words();
        let mut effects = Vec::new();
        for hit in case.hits(tool, true) {
            let mut stated = state(words, hit.rule);
            if hit.rule.needs_gate() {
                if self.gate != Gate::Unseen {
                    continue;
                }
                stated = words.say(Phrase::RuleTooLate, &[("rule", &stated)]);
                effects.extend(self.warn_of_gate(case, hit.rule));
            }
            effects.extend(self.remind(case, hit.rule, stated));
            effects
                .push(Record { late: hit.rule.needs_gate(), ..record(words, &hit, tool) }.into());
        }
        effects
    }

    fn remind(&mut self, case: &Case, rule: &Rule, text: String) -> Option<Effect> {
        // A subagent has not heard what its parent was told.
        let key = hash((rule.key(), u32::from(case.subagent)));
        if self.reminded.contains(&key) {
            return None;
        }
        push_bounded(&mut self.reminded, key, MAX_KEYS);
        Some(Effect::Requested(text))
    }

    fn warn_of_gate(&mut self, case: &Case, rule: &Rule) -> Vec<Effect> {
        if std::mem::replace(&mut self.has_warned, true) {
            return Vec::new();
        }
        let words = case.words();
        let notice = words.say(Phrase::NoGate, &[("pattern", &quote(&label(rule.pattern()), 82))]);
        let mut effects = Vec::new();
        if !case.situation.config.abilities.shows_notices {
            effects.push(Effect::Requested(words.say(Phrase::TellTheUser, &[("text", &notice)])));
        }
        effects.push(Effect::Notice(notice));
        effects
    }
}

impl Case<'_> {
    fn words(&self) -> &Wording {
        &self.situation.config.voice.words
    }

    /// The rules that match and hold now, the strongest first.
    fn hits(&self, tool: &Tool, has_ended: bool) -> Vec<Match<'_>> {
        let config = self.situation.config;
        if config.rules.is_empty() {
            return Vec::new();
        }
        let place = self.situation.place.of_call(tool, has_ended);
        let mut hits = matching::find(
            config.rules,
            config.project_checks,
            tool,
            &place,
            &config.home.to_string_lossy(),
        );
        hits.retain(|hit| holds(hit, self.ledger));
        hits.sort_by_key(|hit| std::cmp::Reverse(hit.rule.action));
        hits.truncate(MAX_HITS_OF_A_CALL);
        hits
    }
}

/// Whether a rule that matches is not lifted by its `unless`.
pub fn holds(hit: &Match, ledger: Option<&Ledger>) -> bool {
    match hit.line {
        _ if hit.rule.unless.is_none() => true,
        LineBefore::Edits => true,
        LineBefore::Checks => false,
        LineBefore::Nothing => ledger
            .is_some_and(|ledger| ledger.is_in_trouble(hit.rule.origin == RuleOrigin::Project)),
    }
}

fn has_run(tool: &Tool) -> bool {
    tool.outcome != Outcome::Interrupted && !(tool.kind == ToolKind::Edit && tool.failed())
}

/// The rule in a sentence, which says whose it is.
fn state(words: &Wording, rule: &Rule) -> String {
    let pattern = quote(&label(rule.pattern()), 82);
    let (phrase, chars) = match rule.origin {
        RuleOrigin::User => (Phrase::UsersRule, USERS_TEXT_CHARS),
        RuleOrigin::Project => (Phrase::ProjectsRule, PROJECTS_TEXT_CHARS),
    };
    let mut sentence = words.say(phrase, &[("pattern", &pattern)]);
    if rule.unless.is_some() {
        sentence = format!("{sentence} {}", words.word(Phrase::RuleUnchecked));
    }
    if let Some(say) = &rule.say {
        let text = quote(&excerpt(say, chars), chars * char::MAX_LEN_UTF8);
        sentence = format!("{sentence} {}", words.say(Phrase::RuleSays, &[("text", &text)]));
    }
    sentence
}

fn record(words: &Wording, hit: &Match, tool: &Tool) -> Record {
    Record {
        rule: Some(label(hit.rule.pattern())),
        action: Some(<&str>::from(hit.rule.action).into()),
        tool: Some(tool.name.clone()),
        target: Some(hit.what.clone()),
        ..Record::saying(RecordKind::Rule, &state(words, hit.rule))
    }
}

#[cfg(test)]
mod tests;

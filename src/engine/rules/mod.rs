//! Holds the agent to the rules of the user and the project: by a reminder, a question or a
//! refusal. They hold for subagents, in scripted runs, and while the voice is off.

pub mod matching;
mod paths;

use std::collections::VecDeque;
use std::fmt::Display;

use matching::{LineBefore, Match, Matches};
use serde::{Deserialize, Serialize};

use super::handlers::Situation;
use super::{Effect, Ledger};
use crate::config::settings::LeakGuard;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::{Wording, as_code, quote};
use crate::model::event::Event;
use crate::model::filename;
use crate::model::record::{Record, RecordKind};
use crate::model::reply::Verdict;
use crate::model::rule::{Rule, RuleAction, RuleOrigin};
use crate::model::tool::{Outcome, Tool, ToolKind};
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::{excerpt, label};

/// The subject of the warning that the pre-tool hook is missing.
pub const NO_GATE: &str = "no gate";
const MAX_KEYS: usize = 40;
const MAX_HITS_OF_A_CALL: usize = 5;
const WARNING_CHARS: usize = 400;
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
}

/// What the session has shown of its pre-tool hook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Gate {
    #[default]
    Unseen,
    /// The hook can refuse a call, but carries no note.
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
        let mut effects = Vec::new();
        match event {
            Event::ToolStarting(tool) => {
                self.gate = if situation.reaches_model { Gate::Speaking } else { Gate::Mute };
                effects = self.before_call(&case, tool);
            }
            Event::ToolFinished(tool) if self.gate != Gate::Speaking && has_run(tool) => {
                effects = self.after_call(&case, tool);
            }
            _ if subagent => {}
            Event::Prompt(_) | Event::Compacted => self.reminded.clear(),
            // The hooks may have been installed anew.
            Event::SessionStarted => *self = Self::default(),
            _ => {}
        }
        for problem in situation.config.rules.warnings() {
            let problem = excerpt(&problem, WARNING_CHARS);
            let text = case.words().say(Phrase::BadSetting, &[("problem", &problem)]);
            effects.push(Effect::warning(&problem, text));
        }
        effects
    }

    fn before_call(&mut self, case: &Case, tool: &Tool) -> Vec<Effect> {
        let words = case.words();
        let matches = case.matches(tool, false);
        let mut effects = Vec::from_iter(case.warn_that_nothing_is_known(&matches.list));
        let guards_leaks = case.situation.config.settings.leak_guard == LeakGuard::Block;
        if matches.has_unseen_files || tool.is_too_large && (matches.is_guarded || guards_leaks) {
            effects.extend(refuse_as_too_large(words));
        }
        let hits = case.that_hold(matches);
        let is_denied = hits.iter().any(|hit| hit.rule.action == RuleAction::Deny);
        let mut questions = Vec::new();
        for hit in &hits {
            let stated = case.state(hit);
            match hit.rule.action {
                RuleAction::Deny => {
                    let reason = words.say(Phrase::RuleDenied, &[("rule", &stated)]);
                    effects.push(Effect::Verdict(Verdict::Deny(reason)));
                }
                _ if is_denied => continue,
                RuleAction::Ask => questions.push(stated),
                RuleAction::Remind if self.gate == Gate::Speaking => {
                    effects.extend(self.remind(case, &hit.rule, stated));
                }
                RuleAction::Remind => continue,
            }
            effects.push(case.record(hit, tool).into());
        }
        if !questions.is_empty() {
            // The dialogs of Hermes and OpenClaw do not show the call.
            let values: [(_, &dyn Display); 2] =
                [("target", &as_code(&hits[0].what)), ("rule", &questions.join(" "))];
            effects.push(Effect::Verdict(Verdict::Ask(words.say(Phrase::RuleAsks, &values))));
        }
        effects
    }

    /// With no gate, a verdict comes too late, and becomes a note.
    fn after_call(&mut self, case: &Case, tool: &Tool) -> Vec<Effect> {
        let words = case.words();
        let mut effects = Vec::new();
        for hit in case.that_hold(case.matches(tool, true)) {
            let mut stated = case.state(&hit);
            let is_late = hit.rule.can_stop_a_call();
            if is_late {
                if self.gate != Gate::Unseen {
                    continue;
                }
                stated = words.say(Phrase::RuleTooLate, &[("rule", &stated)]);
                let warning = words.say(Phrase::NoGate, &[("pattern", &quoted_pattern(&hit.rule))]);
                effects.push(Effect::warning(NO_GATE, warning));
            }
            effects.extend(self.remind(case, &hit.rule, stated));
            effects.push(Record { late: is_late, ..case.record(&hit, tool) }.into());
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
}

impl Case<'_> {
    fn words(&self) -> &Wording {
        &self.situation.config.voice.words
    }

    fn matches(&self, tool: &Tool, has_ended: bool) -> Matches {
        let config = self.situation.config;
        if config.rules.is_empty() {
            return Matches::default();
        }
        let place = self.situation.place.of_call(tool, has_ended);
        matching::find(config.rules, tool, &place, &filename::of(config.home))
    }

    /// The rules that hold now, the strongest first.
    fn that_hold(&self, matches: Matches) -> Vec<Match> {
        let mut hits = matches.list;
        hits.retain(|hit| holds(hit, self.ledger) || self.holds_for_doubt(hit));
        hits.sort_by_key(|hit| std::cmp::Reverse(hit.rule.action));
        hits.truncate(MAX_HITS_OF_A_CALL);
        hits
    }

    /// Code counts as checked only where the record is whole.
    fn holds_for_doubt(&self, hit: &Match) -> bool {
        let is_unrecorded = self.situation.config.is_unrecorded;
        hit.line == LineBefore::Nothing
            && hit.rule.unless.is_some()
            && self.ledger.is_some_and(|ledger| ledger.has_gap() || is_unrecorded)
    }

    fn warn_that_nothing_is_known(&self, matches: &[Match]) -> Option<Effect> {
        let mut open = matches.iter().filter(|hit| hit.line == LineBefore::Nothing);
        let rule = &open.find(|hit| hit.rule.unless.is_some() && self.ledger.is_none())?.rule;
        let text = self.words().say(Phrase::RuleWhileOff, &[("pattern", &quoted_pattern(rule))]);
        Some(Effect::warning("off", text))
    }

    /// The rule in a sentence, which says whose it is.
    fn state(&self, hit: &Match) -> String {
        let (words, rule) = (self.words(), &hit.rule);
        let (phrase, chars) = match rule.origin {
            RuleOrigin::User => (Phrase::UsersRule, USERS_TEXT_CHARS),
            RuleOrigin::Project => (Phrase::ProjectsRule, PROJECTS_TEXT_CHARS),
        };
        let mut sentence = words.say(phrase, &[("pattern", &quoted_pattern(rule))]);
        if rule.unless.is_some() {
            let is_known = holds(hit, self.ledger);
            let why = if is_known { Phrase::RuleUnchecked } else { Phrase::RuleUnknown };
            sentence = format!("{sentence} {}", words.word(why));
        }
        if let Some(say) = &rule.say {
            let text = quote(&excerpt(say, chars), chars * char::MAX_LEN_UTF8);
            sentence = format!("{sentence} {}", words.say(Phrase::RuleSays, &[("text", &text)]));
        }
        sentence
    }

    fn record(&self, hit: &Match, tool: &Tool) -> Record {
        Record {
            rule: Some(label(hit.rule.pattern())),
            action: Some(<&str>::from(hit.rule.action).into()),
            tool: Some(tool.name.clone()),
            target: Some(hit.what.clone()),
            ..Record::saying(RecordKind::Rule, &self.state(hit))
        }
    }
}

/// For a call that a guard cannot see whole.
pub fn refuse_as_too_large(words: &Wording) -> [Effect; 2] {
    let reason = words.word(Phrase::TooLarge);
    [Effect::Verdict(Verdict::Deny(reason.clone())), Effect::warning("too large", reason)]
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

fn quoted_pattern(rule: &Rule) -> String {
    quote(&label(rule.pattern()), 82)
}

#[cfg(test)]
mod tests;

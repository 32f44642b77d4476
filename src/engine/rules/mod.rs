//! Holds the agent to the rules of the user and the project: by a reminder, a question or a
//! refusal. They hold for subagents, in scripted runs, and while the voice is off.

mod added_text;
pub mod matching;
mod paths;

use std::collections::VecDeque;
use std::fmt::Display;

use matching::{LineBefore, Match, Matches};
use serde::{Deserialize, Serialize};

use super::handlers::Situation;
use super::{Effect, Ledger, Passage, Session, TreeAnswer};
use crate::config::rule_book::RuleBook;
use crate::config::settings::LeakGuard;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::{Wording, as_code, quote};
use crate::model::check::CheckKind;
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
/// Of what a rule says, the model gets this much.
pub const SAY_CHARS: usize = 400;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    gate: Gate,
    /// The rules that the model has been reminded of in this turn.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    reminded: VecDeque<u32>,
    /// The rules on text that a call has run into, while its reminder waits for its end.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    due: VecDeque<u32>,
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
    session: &'a Session,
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
        session: &Session,
        subagent: bool,
        event: &Event,
    ) -> Vec<Effect> {
        let ledger = session.enabled(situation.config.settings).then_some(&session.ledger);
        let case = Case { situation, session, ledger, subagent };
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
        if matches.is_partly_unseen || tool.is_too_large && (matches.is_guarded || guards_leaks) {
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
                RuleAction::Remind => {
                    if hit.rule.subject.text.is_some() {
                        push_bounded(&mut self.due, hash((hit.rule.key(), &hit.what)), MAX_KEYS);
                    }
                    continue;
                }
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
            // Only before the call did the disk show whether the text was there already.
            if hit.rule.subject.text.is_some() && self.gate == Gate::Mute {
                let key = hash((hit.rule.key(), &hit.what));
                let Some(at) = self.due.iter().position(|due| *due == key) else { continue };
                self.due.remove(at);
            }
            let mut stated = case.state(&hit);
            let is_late = hit.rule.can_stop_a_call();
            if is_late {
                if self.gate != Gate::Unseen {
                    continue;
                }
                stated = words.say(Phrase::RuleTooLate, &[("rule", &stated)]);
                let warning = words.say(Phrase::NoGate, &[("pattern", &case.quoted_pattern(&hit))]);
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
        let promises = self.promises_as_rules();
        if config.rules.is_empty() && promises.is_empty() {
            return Matches::default();
        }
        let (place, home) =
            (self.situation.place.of_call(tool, has_ended), filename::of(config.home));
        let mut matches = matching::find(config.rules, tool, &place, &home, has_ended);
        matches.list.extend(matching::find(&promises, tool, &place, &home, has_ended).list);
        matches
    }

    fn promises_as_rules(&self) -> RuleBook {
        let promises = &self.session.handlers.receipt.promises;
        let as_rules = |ledger| promises.as_rules(ledger, self.situation.config.project);
        self.ledger.map(as_rules).unwrap_or_default()
    }

    /// The rules that hold now, the strongest first.
    fn that_hold(&self, matches: Matches) -> Vec<Match> {
        let mut hits = matches.list;
        let ask = self.situation.config.ask_the_tree;
        hits.retain_mut(|hit| match ask_the_tree(hit, self.session, ask) {
            Some(TreeAnswer::Checked) => false,
            Some(TreeAnswer::NotChecked(why)) => hit.why.replace(why).is_none(),
            None => holds(hit, self.ledger) || self.holds_for_doubt(hit),
        });
        hits.sort_by_key(|hit| std::cmp::Reverse(hit.rule.action));
        hits.truncate(MAX_HITS_OF_A_CALL);
        hits
    }

    /// Code counts as checked only where the record is whole.
    fn holds_for_doubt(&self, hit: &Match) -> bool {
        let is_unrecorded = self.situation.config.is_unrecorded;
        let mut checks = hit.passage.checks.iter();
        let tests_first =
            checks.any(|one| one.check.as_ref().is_none_or(|own| own.kind == CheckKind::Test));
        hit.rule.unless.is_some()
            && !tests_first
            && self.ledger.is_some_and(|ledger| ledger.has_gap() || is_unrecorded)
    }

    fn warn_that_nothing_is_known(&self, matches: &[Match]) -> Option<Effect> {
        let mut open = matches.iter().filter(|hit| hit.line == LineBefore::Nothing);
        let hit = open.find(|hit| hit.rule.unless.is_some() && self.ledger.is_none())?;
        let text =
            self.words().say(Phrase::RuleWhileOff, &[("pattern", &self.quoted_pattern(hit))]);
        Some(Effect::warning("off", text))
    }

    /// The rule in a sentence, which says whose it is.
    fn state(&self, hit: &Match) -> String {
        let (words, rule) = (self.words(), &hit.rule);
        let says = rule.say.as_ref().map(|say| quote(&excerpt(say, SAY_CHARS), usize::MAX));
        let phrase = match rule.origin {
            RuleOrigin::User => Phrase::UsersRule,
            RuleOrigin::Project => Phrase::ProjectsRule,
            RuleOrigin::Session => Phrase::SessionsRule,
            RuleOrigin::Promise => {
                let (target, text) = (quote(&hit.what, 82), says.unwrap_or_default());
                return words.say(Phrase::PromiseMet, &[("target", &target), ("text", &text)]);
            }
        };
        let mut sentence = words.say(phrase, &[("pattern", &self.quoted_pattern(hit))]);
        if rule.unless.is_some() {
            let is_known = holds(hit, self.ledger);
            let why = if is_known { Phrase::RuleUnchecked } else { Phrase::RuleUnknown };
            sentence = format!("{sentence} {}", hit.why.clone().unwrap_or_else(|| words.word(why)));
        }
        if let Some(text) = says {
            sentence = format!("{sentence} {}", words.say(Phrase::RuleSays, &[("text", &text)]));
        }
        sentence
    }

    fn quoted_pattern(&self, hit: &Match) -> String {
        let pattern = quote(&label(&hit.pattern), 82);
        match hit.rule.subject.text {
            Some(_) => self.words().say(Phrase::AddedText, &[("pattern", &pattern)]),
            None => pattern,
        }
    }

    fn record(&self, hit: &Match, tool: &Tool) -> Record {
        Record {
            rule: Some(label(&hit.pattern)),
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

/// `None` if only the ledger can say. The files do not show an edit that the line has yet to make.
pub fn ask_the_tree(
    hit: &Match,
    session: &Session,
    ask: &dyn Fn(&Session, &Passage, RuleOrigin) -> Option<TreeAnswer>,
) -> Option<TreeAnswer> {
    let is_asked = hit.rule.unless.is_some() && hit.line != LineBefore::Edits;
    is_asked.then(|| ask(session, &hit.passage, hit.rule.origin)).flatten()
}

/// Whether a rule that matches is not lifted by its `unless`, as far as the ledger knows.
pub fn holds(hit: &Match, ledger: Option<&Ledger>) -> bool {
    match hit.line {
        _ if hit.rule.unless.is_none() => true,
        LineBefore::Edits => true,
        LineBefore::Checks | LineBefore::Nothing => ledger.is_some_and(|ledger| {
            ledger.at(&hit.passage).is_in_trouble(hit.rule.origin == RuleOrigin::Project)
        }),
    }
}

pub(super) fn has_run(tool: &Tool) -> bool {
    tool.outcome != Outcome::Interrupted && !(tool.kind == ToolKind::Edit && tool.failed())
}

#[cfg(test)]
mod tests;

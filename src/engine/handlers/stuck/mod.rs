//! Notices a loop. It tells the model once, then the user if the loop goes on, and halts the turn
//! only on request.

mod rules;
mod signature;

use std::collections::VecDeque;

use rules::{Hit, Window};
use serde::{Deserialize, Serialize};

use super::Context;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::quote;
use crate::engine::Effect;
use crate::model::alarm::AlarmRule;
use crate::model::event::Event;
use crate::model::record::{Record, RecordKind};
use crate::model::tool::{Outcome, Tool};
use crate::util::bounded::push_bounded;
use crate::util::text;

/// For this many steps after an alarm, another would only be a second view of the same trouble.
const GRACE_STEPS: u32 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    window: Window,
    /// The loops that the model has been told about.
    loops: VecDeque<Loop>,
    /// Steps left before another alarm may be raised.
    grace: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Loop {
    /// Rules that hit on one step see one loop, so a loop can be known by several keys.
    keys: VecDeque<u32>,
    /// How often it has gone round, which may be more than the window holds.
    rounds: u32,
    user_knows: bool,
}

impl Loop {
    fn is_among(&self, hits: &[Hit]) -> bool {
        hits.iter().any(|hit| self.keys.contains(&hit.key))
    }

    fn go_round(&mut self, hits: &[Hit]) {
        let keys = hits.iter().map(|hit| hit.key);
        let new_keys: Vec<_> = keys.filter(|key| !self.keys.contains(key)).collect();
        for key in new_keys {
            push_bounded(&mut self.keys, key, 8);
        }
        self.rounds += 1;
    }
}

pub(super) fn handle(context: &Context, state: &mut State, event: &Event) -> Vec<Effect> {
    match event {
        Event::ToolFinished(tool) if tool.outcome != Outcome::Interrupted => {
            state.grace = state.grace.saturating_sub(1);
            let hits = state.window.add(context, tool);
            respond(context, state, tool, &hits)
        }
        Event::Prompt(_) => {
            *state = State::default();
            Vec::new()
        }
        _ => Vec::new(),
    }
}

fn respond(context: &Context, state: &mut State, tool: &Tool, hits: &[Hit]) -> Vec<Effect> {
    let Some(hit) = hits.first() else { return Vec::new() };
    let words = context.words;
    let subject = subject(hit.rule, tool);
    let in_full = quote(&subject, 240);
    let mut effects = Vec::new();
    let mut rounds = hit.count;

    if let Some(known) = state.loops.iter_mut().find(|known| known.is_among(hits)) {
        known.go_round(hits);
        rounds = known.rounds;
        if rounds >= hit.threshold * 2 && !known.user_knows {
            known.user_knows = true;
            let evidence = evidence(context, hit.rule, &in_full, rounds);
            let notice = words.say(Phrase::StillStuck, &[("evidence", &evidence)]);
            // The rule on this record tells the score that the loop lasted.
            let rule = Some(hit.rule.name().into());
            effects.push(Record { rule, ..Record::saying(RecordKind::Notice, &notice) }.into());
            effects.push(Effect::Notice(notice));
        }
    } else if state.grace == 0 {
        state.grace = GRACE_STEPS;
        let keys = hits.iter().map(|hit| hit.key).collect();
        push_bounded(&mut state.loops, Loop { keys, rounds, user_knows: false }, 8);
        effects.push(Effect::Note(evidence(context, hit.rule, &context.quote(&subject), rounds)));
        effects.push(Effect::Invitation(words.word(Phrase::InviteChange)));
        let text = evidence(context, hit.rule, &in_full, rounds);
        effects.push(Event::Alarm { rule: hit.rule, text }.into());
    }

    let halt_after = context.settings.halt_after;
    if context.situation.can_halt && halt_after > 0 && rounds >= halt_after {
        let evidence = evidence(context, hit.rule, &in_full, rounds);
        let reason = words.say(Phrase::Halted, &[("evidence", &evidence)]);
        effects.push(Record::saying(RecordKind::Notice, &reason).into());
        effects.push(Effect::Halt(reason));
    }
    effects
}

/// What the loop is about: the file that is read again, else the command that failed, else the
/// call's target, else its tool.
fn subject(rule: AlarmRule, tool: &Tool) -> String {
    let subject = match (tool.files_read.first(), &tool.findings.setback) {
        (Some(file), _) if rule == AlarmRule::Rereading => file,
        (_, Some(setback)) => &setback.command,
        _ => &tool.label,
    };
    text::label(if subject.is_empty() { &tool.name } else { subject })
}

fn evidence(context: &Context, rule: AlarmRule, target: &str, count: u32) -> String {
    context.words.say(rule.into(), &[("target", &target), ("count", &count)])
}

#[cfg(test)]
mod tests;

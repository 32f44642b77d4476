//! Notices a loop. It tells the model once, then the user if the loop goes on, and halts the turn only on request.

mod rules;
mod signature;

use std::collections::VecDeque;

use rules::{Hit, Window};
use serde::{Deserialize, Serialize};

use super::{Context, Effect, Effects, Verdict, push_bounded};
use crate::event::Event;
use crate::tool::{Outcome, Tool};
use crate::voice::wording::quote;

/// Steps after an alarm in which another would only be a second view of the same trouble.
const GRACE: u32 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Own {
    window: Window,
    /// Those that the model has been told about.
    loops: VecDeque<Loop>,
    grace: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Loop {
    /// Rules that hit on one step see one loop, so it can be known by several keys.
    keys: VecDeque<u32>,
    /// How often it has gone round, which may be more than the window holds.
    rounds: u32,
    user_knows: bool,
}

pub fn handle(context: &Context, own: &mut Own, event: &Event) -> Effects {
    match event {
        Event::ToolFinished(tool) if tool.outcome != Outcome::Interrupted => {
            own.grace = own.grace.saturating_sub(1);
            let hits = own.window.add(tool, context.settings);
            respond(context, own, tool, &hits)
        }
        Event::Prompt(_) | Event::TurnEnded { .. } => {
            *own = Own::default();
            vec![]
        }
        _ => vec![],
    }
}

fn respond(context: &Context, own: &mut Own, tool: &Tool, hits: &[Hit]) -> Effects {
    let Some(hit) = hits.first() else { return vec![] };
    let words = context.words;
    let label = tool.files_read.first().filter(|_| hit.rule == "rereading").unwrap_or(&tool.label);
    let label = crate::text::label(if label.is_empty() { &tool.name } else { label });
    let evidence = |target: String, count: u32| words.say(hit.rule, &[("target", &target), ("count", &count)]);
    let in_full = |count| evidence(quote(&label, 240), count);
    let (mut effects, mut rounds) = (Effects::new(), hit.count);

    if let Some(known) = own.loops.iter_mut().find(|known| hits.iter().any(|hit| known.keys.contains(&hit.key))) {
        let new_keys: Vec<_> = hits.iter().map(|hit| hit.key).filter(|key| !known.keys.contains(key)).collect();
        new_keys.into_iter().for_each(|key| push_bounded(&mut known.keys, key, 8));
        known.rounds += 1;
        rounds = known.rounds;
        if rounds >= hit.threshold * 2 && !std::mem::replace(&mut known.user_knows, true) {
            effects.push(Effect::Notice(words.say("still_stuck", &[("evidence", &in_full(rounds))])));
        }
    } else if own.grace == 0 {
        own.grace = GRACE;
        push_bounded(
            &mut own.loops,
            Loop { keys: hits.iter().map(|hit| hit.key).collect(), rounds, user_knows: false },
            8,
        );
        effects.push(Effect::Note(evidence(context.quote(&label), rounds)));
        effects.push(Effect::Invitation(words.word("invite_change")));
        effects.push(Event::Alarm { rule: hit.rule, text: in_full(rounds) }.into());
    }
    if context.can_halt && (1..=rounds).contains(&context.settings.halt_after) {
        effects.push(Effect::Verdict(Verdict::Halt(words.say("halted", &[("evidence", &in_full(rounds))]))));
    }
    effects
}

#[cfg(test)]
mod tests;

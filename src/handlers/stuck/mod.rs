//! Notices a loop. It tells the model once, then the user if the loop goes on, and halts the turn only on request.

mod rules;
mod signature;

use std::collections::VecDeque;

use rules::{Hit, Window};
use serde::{Deserialize, Serialize};

use super::{Context, Effect, Effects, Verdict, push_bounded};
use crate::event::Event;
use crate::tool::{Outcome, Tool};

/// Steps after an alarm in which another would only be a second view of the same trouble.
const GRACE: u32 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Own {
    window: Window,
    /// The keys of the loops that the model has been told about.
    alarmed: VecDeque<u32>,
    /// Those that the user has been told about too.
    noticed: VecDeque<u32>,
    grace: u32,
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
    let evidence = |target: &str| words.say(hit.rule, &[("target", &target), ("count", &hit.count)]);
    let label = tool.files_read.first().filter(|_| hit.rule == "rereading").unwrap_or(&tool.label);
    let label = crate::text::label(if label.is_empty() { &tool.name } else { label });
    let in_full = evidence(&crate::voice::wording::quote(&label, 240));
    let mut effects = Effects::new();

    if meet(&mut own.alarmed, hits) {
        if hit.count >= hit.threshold * 2 && !meet(&mut own.noticed, hits) {
            push_bounded(&mut own.noticed, hit.key, 32);
            effects.push(Effect::Notice(words.say("still_stuck", &[("evidence", &in_full)])));
        }
    } else if own.grace == 0 {
        own.grace = GRACE;
        hits.iter().for_each(|hit| push_bounded(&mut own.alarmed, hit.key, 32));
        effects
            .extend([Effect::Note(evidence(&context.quote(&label))), Effect::Invitation(words.word("invite_change"))]);
        effects.push(Event::Alarm { rule: hit.rule, text: in_full.clone() }.into());
    }
    if context.can_halt && (1..=hit.count).contains(&context.settings.halt_after) {
        effects.push(Effect::Verdict(Verdict::Halt(words.say("halted", &[("evidence", &in_full)]))));
    }
    effects
}

/// Rules that hit on one step see one loop: if any of their keys is known, they all become known.
fn meet(known: &mut VecDeque<u32>, hits: &[Hit]) -> bool {
    let new: Vec<_> = hits.iter().map(|hit| hit.key).filter(|key| !known.contains(key)).collect();
    let met = new.len() < hits.len();
    new.into_iter().filter(|_| met).for_each(|key| push_bounded(known, key, 32));
    met
}

#[cfg(test)]
mod tests;

//! When the model hears about ordinary events, at each frequency.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Context, Effect, Effects, push_bounded};
use crate::event::Event;
use crate::settings::Frequency::{High, Low, Normal};
use crate::tool::{Outcome, Tool};
use crate::voice::wording::quote;

const FIRST_NUDGE: u32 = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Own {
    had_turn: bool,
    spoke_this_turn: bool,
    calls_since_aside: u32,
    nudges: u32,
    /// Calls whose latest run failed.
    failed: VecDeque<u32>,
    /// The call that the last note named, so that the next need not name it again.
    named: Option<u32>,
}

pub fn handle(context: &Context, own: &mut Own, event: &Event) -> Effects {
    let note = match event {
        Event::Prompt(_) => {
            let was_silent = own.had_turn && !own.spoke_this_turn;
            (own.had_turn, own.spoke_this_turn) = (true, false);
            let due = context.settings.frequency == High || context.settings.frequency == Normal && was_silent;
            due.then(|| context.words.word("reminder"))
        }
        Event::ToolStarting(tool) => before(context, own, tool),
        Event::ToolFinished(tool) => after(context, own, tool),
        Event::Thought(_) => {
            (own.spoke_this_turn, own.calls_since_aside, own.nudges) = (true, 0, 0);
            None
        }
        Event::TurnEnded { .. } => {
            own.had_turn = true;
            None
        }
        _ => None,
    };
    let invites = note.is_some() && matches!(event, Event::ToolFinished(_));
    note.map(Effect::Note)
        .into_iter()
        .chain(invites.then(|| Effect::Invitation(context.words.word("invite"))))
        .collect()
}

fn before(context: &Context, own: &mut Own, tool: &Tool) -> Option<String> {
    let key = match context.settings.frequency {
        // Such a note must not wait: after the call it would be stale.
        _ if !context.travels => return None,
        Normal | High if own.failed.contains(&tool.call) => "retrying",
        High => "starting",
        Low | Normal => return None,
    };
    own.named = (key == "retrying").then_some(tool.call);
    Some(context.words.say(key, &[("tool", &tool.name), ("target", &context.quote(&tool.label))]))
}

fn after(context: &Context, own: &mut Own, tool: &Tool) -> Option<String> {
    let (words, frequency) = (context.words, context.settings.frequency);
    let already_named = own.named.take() == Some(tool.call);
    own.calls_since_aside += 1;
    own.failed.retain(|call| *call != tool.call);
    match tool.outcome {
        Outcome::Interrupted => None,
        Outcome::Failed => {
            push_bounded(&mut own.failed, tool.call, 16);
            let (streak, key) =
                (context.activity.failure_streak, if already_named { "failed_again" } else { "failed" });
            let target = context.quote(&tool.label);
            let due = frequency != Low || streak >= 2;
            due.then(|| words.say(key, &[("tool", &tool.name), ("target", &target), ("streak", &streak)]))
        }
        _ if frequency == High => Some(words.say("recent", &[("recent", &recent(context, 200))])),
        _ if frequency == Normal && own.calls_since_aside >= FIRST_NUDGE << own.nudges.min(20) => {
            own.nudges = (own.calls_since_aside / FIRST_NUDGE).ilog2() + 1;
            let recent = recent(context, if context.terse { 30 } else { 75 });
            Some(words.say("quiet", &[("count", &own.calls_since_aside), ("recent", &recent)]))
        }
        _ => None,
    }
}

/// The last few steps, oldest first, in about this many bytes.
pub fn recent(context: &Context, bytes: usize) -> String {
    let (mut steps, mut used) = (Vec::new(), 0);
    for step in context.activity.recent.iter().rev().take(3) {
        let plain = format!("{} {}", crate::text::shorten(&step.tool, 24), quote(&step.target, bytes * 2 / 5));
        let failed = step.outcome == Outcome::Failed;
        let text = if failed { context.words.say("step_failed", &[("step", &plain)]) } else { plain };
        used += text.len() + 2;
        if used > bytes && !steps.is_empty() {
            break;
        }
        steps.insert(0, text);
    }
    context.words.list(steps)
}

#[cfg(test)]
mod tests {
    use crate::handlers::scene::Scene;

    fn at(frequency: &str) -> Scene {
        Scene::new().with("frequency", frequency).with("stuck_repeats", "0")
    }

    #[test]
    fn a_prompt_brings_a_reminder_after_a_silent_turn() {
        let reminders = |frequency| {
            let scene = at(frequency).prompted().says("▎InnerOS: hm").ends_turn().prompted().ends_turn().prompted();
            scene.notes().len()
        };
        assert_eq!(["low", "normal", "high"].map(reminders), [0, 1, 3]);
    }

    #[test]
    fn a_call_is_announced_if_it_failed_last_time() {
        let announced = |frequency| {
            let scene = at(frequency).starts("make").fails("make", "").starts("make").runs("make", "").starts("make");
            scene.notes().iter().filter(|note| note.contains("Bash → \"make\"")).count()
        };
        assert_eq!(["low", "normal", "high"].map(announced), [0, 1, 3]);
    }

    #[test]
    fn silence_is_mentioned_after_8_then_16_then_32_calls_and_an_aside_starts_it_over() {
        let scene =
            at("normal").times(40, |it| it.runs("ls", "a")).says("▎InnerOS: hm").times(8, |it| it.runs("ls", "a"));
        let counts: Vec<_> = scene.notes().iter().map(|note| note.split(' ').next().unwrap().to_owned()).collect();
        assert_eq!(counts, ["8", "16", "32", "8"]);
        assert_eq!(at("low").times(40, |it| it.runs("ls", "a")).notes().len(), 0);
        assert_eq!(at("high").times(40, |it| it.runs("ls", "a")).notes().len(), 40);
    }

    #[test]
    fn low_mentions_a_failure_from_the_second_in_a_row() {
        let notes = |frequency| at(frequency).fails("a", "").fails("b", "").notes();
        assert_eq!(notes("low"), ["Bash \"b\" failed (2 in a row)."]);
        assert_eq!(notes("normal").len(), 2);
    }
}

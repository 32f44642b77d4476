//! When the model hears about ordinary events, at each frequency.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Context;
use crate::config::settings::Frequency;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::quote;
use crate::engine::Effect;
use crate::model::event::Event;
use crate::model::tool::{Outcome, Tool};
use crate::util::bounded::push_bounded;
use crate::util::text::shorten;

/// Silence is mentioned after this many calls with no aside, then after twice as many, and so on.
const FIRST_NUDGE: u32 = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    had_turn: bool,
    spoke_this_turn: bool,
    calls_since_aside: u32,
    /// How often silence has been mentioned since the last aside.
    nudges: u32,
    /// Calls whose latest run failed.
    failed: VecDeque<u32>,
    /// The call that the last note named, so that the next need not name it again.
    named: Option<u32>,
}

pub(super) fn handle(context: &Context, state: &mut State, event: &Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    match event {
        Event::Prompt(_) => effects.extend(with_prompt(context, state).map(Effect::Note)),
        Event::ToolStarting(tool) => {
            effects.extend(before_tool(context, state, tool).map(Effect::Note));
        }
        Event::ToolFinished(tool) => {
            if let Some(note) = after_tool(context, state, tool) {
                effects.push(Effect::Note(note));
                effects.push(Effect::Invitation(context.words.word(Phrase::Invite)));
            }
        }
        Event::Aside(_) => {
            state.spoke_this_turn = true;
            state.calls_since_aside = 0;
            state.nudges = 0;
        }
        Event::TurnEnded { .. } => state.had_turn = true,
        _ => {}
    }
    effects
}

fn with_prompt(context: &Context, state: &mut State) -> Option<String> {
    let last_turn_was_silent = state.had_turn && !state.spoke_this_turn;
    state.had_turn = true;
    state.spoke_this_turn = false;
    let is_due = match context.settings.frequency {
        Frequency::Low => false,
        Frequency::Normal => last_turn_was_silent,
        Frequency::High => true,
    };
    if is_due { Some(context.words.word(Phrase::Reminder)) } else { None }
}

fn before_tool(context: &Context, state: &mut State, tool: &Tool) -> Option<String> {
    // This note must not wait: after the call it would be stale.
    if !context.situation.reaches_model {
        return None;
    }
    let failed_last_time = state.failed.contains(&tool.call);
    let phrase = match context.settings.frequency {
        Frequency::Normal | Frequency::High if failed_last_time => Phrase::Retrying,
        Frequency::High => Phrase::Starting,
        Frequency::Low | Frequency::Normal => return None,
    };
    state.named = if failed_last_time { Some(tool.call) } else { None };
    let target = context.quote(&tool.label);
    Some(context.words.say(phrase, &[("tool", &tool.name), ("target", &target)]))
}

fn after_tool(context: &Context, state: &mut State, tool: &Tool) -> Option<String> {
    let is_already_named = state.named.take() == Some(tool.call);
    state.calls_since_aside += 1;
    state.failed.retain(|call| *call != tool.call);
    match tool.outcome {
        Outcome::Interrupted => None,
        Outcome::Failed => {
            push_bounded(&mut state.failed, tool.call, 16);
            after_failure(context, tool, is_already_named)
        }
        Outcome::Ok | Outcome::Unknown => after_success(context, state),
    }
}

fn after_failure(context: &Context, tool: &Tool, is_already_named: bool) -> Option<String> {
    let streak = context.activity.failure_streak;
    if context.settings.frequency == Frequency::Low && streak < 2 {
        return None;
    }
    let phrase = if is_already_named { Phrase::FailedAgain } else { Phrase::Failed };
    let target = context.quote(&tool.label);
    Some(
        context
            .words
            .say(phrase, &[("tool", &tool.name), ("target", &target), ("streak", &streak)]),
    )
}

fn after_success(context: &Context, state: &mut State) -> Option<String> {
    let calls = state.calls_since_aside;
    match context.settings.frequency {
        Frequency::High => {
            Some(context.words.say(Phrase::Recent, &[("recent", &recent_steps(context, 200))]))
        }
        Frequency::Normal if calls >= FIRST_NUDGE << state.nudges.min(20) => {
            state.nudges = (calls / FIRST_NUDGE).ilog2() + 1;
            let recent = recent_steps(context, if context.situation.terse { 30 } else { 75 });
            Some(context.words.say(Phrase::Quiet, &[("count", &calls), ("recent", &recent)]))
        }
        Frequency::Normal | Frequency::Low => None,
    }
}

/// The last few steps, oldest first, in about this many bytes.
pub(super) fn recent_steps(context: &Context, bytes: usize) -> String {
    let mut steps = Vec::new();
    let mut used = 0;
    for call in context.activity.recent.iter().rev().take(3) {
        let mut step =
            format!("{} {}", shorten(&call.tool, 24), quote(&call.target, bytes * 2 / 5));
        if call.outcome == Outcome::Failed {
            step = context.words.say(Phrase::StepFailed, &[("step", &step)]);
        }
        used += step.len() + ", ".len();
        if used > bytes && !steps.is_empty() {
            break;
        }
        steps.insert(0, step);
    }
    context.words.list(steps)
}

#[cfg(test)]
mod tests {
    use crate::engine::scene::Scene;

    fn at(frequency: &str) -> Scene {
        Scene::new().with("frequency", frequency).with("stuck_repeats", "0")
    }

    #[test]
    fn a_prompt_brings_a_reminder_after_a_silent_turn() {
        let reminders = |frequency| {
            let scene = at(frequency)
                .prompted()
                .says("▎InnerOS: hm")
                .ends_turn()
                .prompted()
                .ends_turn()
                .prompted();
            scene.notes().len()
        };
        assert_eq!(["low", "normal", "high"].map(reminders), [0, 1, 3]);
    }

    #[test]
    fn a_call_is_announced_if_it_failed_last_time() {
        let announced = |frequency| {
            let scene = at(frequency)
                .starts("make")
                .fails("make", "")
                .starts("make")
                .runs("make", "")
                .starts("make");
            scene.notes().iter().filter(|note| note.contains("Bash → \"make\"")).count()
        };
        assert_eq!(["low", "normal", "high"].map(announced), [0, 1, 3]);
    }

    #[test]
    fn silence_is_mentioned_after_8_then_16_then_32_calls_and_an_aside_starts_it_over() {
        let scene = at("normal")
            .times(40, |scene| scene.runs("ls", "a"))
            .says("▎InnerOS: hm")
            .times(8, |scene| scene.runs("ls", "a"));
        let counts: Vec<_> =
            scene.notes().iter().map(|note| note.split(' ').next().unwrap().to_owned()).collect();
        assert_eq!(counts, ["8", "16", "32", "8"]);
        assert_eq!(at("low").times(40, |scene| scene.runs("ls", "a")).notes().len(), 0);
        assert_eq!(at("high").times(40, |scene| scene.runs("ls", "a")).notes().len(), 40);
    }

    #[test]
    fn low_mentions_a_failure_from_the_second_in_a_row() {
        let low = at("low").fails("a", "").fails("b", "");
        let [note] = low.notes()[..] else { panic!("{:?}", low.notes()) };
        assert!(note.starts_with("Bash \"b\" failed (2 in a row). Mood"), "{note}");
        assert_eq!(at("normal").fails("a", "").fails("b", "").notes().len(), 2);
    }
}

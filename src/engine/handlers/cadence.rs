//! When the model hears about ordinary events, at each frequency.

use serde::{Deserialize, Serialize};

use super::Context;
use crate::config::settings::Frequency;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::quote;
use crate::engine::Effect;
use crate::model::event::Event;
use crate::model::tool::{Outcome, Setback, Tool};
use crate::util::text::shorten;

/// Silence is mentioned after this many calls with no aside, then after twice as many, and so on.
const FIRST_NUDGE: u32 = 80;
/// A shorter turn may well have had nothing worth an aside.
const LONG_TURN_CALLS: u32 = 15;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    calls_this_turn: u32,
    spoke_this_turn: bool,
    calls_since_aside: u32,
    /// How often silence has been mentioned since the last aside.
    nudges: u32,
}

pub(super) fn handle(context: &Context, state: &mut State, event: &Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    match event {
        Event::Prompt(_) => effects.extend(with_prompt(context, state).map(Effect::Note)),
        Event::ToolStarting(tool) => {
            effects.extend(before_tool(context, tool).map(Effect::Note));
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
        _ => {}
    }
    effects
}

fn with_prompt(context: &Context, state: &mut State) -> Option<String> {
    let is_due = match context.settings.frequency {
        Frequency::Off | Frequency::Low => false,
        Frequency::Normal => state.calls_this_turn >= LONG_TURN_CALLS && !state.spoke_this_turn,
        Frequency::High => true,
    };
    state.calls_this_turn = 0;
    state.spoke_this_turn = false;
    if is_due { Some(context.words.word(Phrase::Reminder)) } else { None }
}

fn before_tool(context: &Context, tool: &Tool) -> Option<String> {
    // This note must not wait: after the call it would be stale.
    if context.settings.frequency != Frequency::High || !context.situation.reaches_model {
        return None;
    }
    let target = context.quote(&tool.label);
    Some(context.words.say(Phrase::Starting, &[("tool", &tool.name), ("target", &target)]))
}

fn after_tool(context: &Context, state: &mut State, tool: &Tool) -> Option<String> {
    state.calls_since_aside += 1;
    state.calls_this_turn += 1;
    match &tool.findings.setback {
        _ if tool.outcome == Outcome::Interrupted => None,
        Some(setback) => after_failure(context, tool, setback),
        None => after_success(context, state),
    }
}

/// The model has seen the failure. A note adds only what it may have missed, or lost count of.
fn after_failure(context: &Context, tool: &Tool, setback: &Setback) -> Option<String> {
    let frequency = context.settings.frequency;
    // The model needs no word of every round, and a true loop has its own note.
    if !setback.times.is_power_of_two() && frequency != Frequency::High {
        return None;
    }
    let phrase = if setback.is_progress() {
        Phrase::FailedLess
    } else if setback.times > 1 {
        Phrase::FailedAgain
    } else if setback.was_hidden {
        Phrase::FailedUnseen
    } else if frequency != Frequency::Low && context.ledger.failures_this_turn() == 1 {
        Phrase::Failed
    } else if frequency == Frequency::High {
        return Some(context.words.say(Phrase::Recent, &[("recent", &recent_steps(context, 200))]));
    } else {
        return None;
    };
    let subject = if setback.command.is_empty() { &tool.name } else { &setback.command };
    let mut note = context.words.say(
        phrase,
        &[
            ("tool", &tool.name),
            ("target", &context.quote(subject)),
            ("streak", &setback.times),
            ("now", &setback.failed.unwrap_or(0)),
            ("before", &setback.failed_before.unwrap_or(0)),
        ],
    );
    if setback.was_hidden && setback.times > 1 {
        note = format!("{note} {}", context.words.word(Phrase::ExitCodeHidden));
    }
    Some(note)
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
        _ => None,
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
    fn a_prompt_brings_a_reminder_after_a_long_silent_turn() {
        let reminders = |frequency| {
            let turn = |scene: Scene, calls, words| {
                scene.prompted().says(words).times(calls, |it| it.runs("ls", "a")).ends_turn()
            };
            let scene = turn(turn(turn(at(frequency), 15, "▎InnerOS: hm"), 14, ""), 15, "");
            scene.prompted().notes().iter().filter(|note| note.contains("▎InnerOS:")).count()
        };
        assert_eq!(["off", "low", "normal", "high"].map(reminders), [0, 0, 1, 4]);
    }

    #[test]
    fn a_call_is_announced_only_at_high() {
        let announced = |frequency| {
            let scene =
                at(frequency).starts("make").fails("make", "").starts("make").runs("make", "");
            scene.notes().iter().filter(|note| note.contains("Bash → \"make\"")).count()
        };
        assert_eq!(["low", "normal", "high"].map(announced), [0, 0, 2]);
    }

    #[test]
    fn silence_is_mentioned_after_80_then_160_then_320_calls_and_an_aside_starts_it_over() {
        let scene = at("normal")
            .times(330, |scene| scene.runs("ls", "a"))
            .says("▎InnerOS: hm")
            .times(80, |scene| scene.runs("ls", "a"));
        let counts: Vec<_> =
            scene.notes().iter().map(|note| note.split(' ').next().unwrap().to_owned()).collect();
        assert_eq!(counts, ["80", "160", "320", "80"]);
        assert_eq!(at("low").times(80, |scene| scene.runs("ls", "a")).notes().len(), 0);
        assert_eq!(at("high").times(40, |scene| scene.runs("ls", "a")).notes().len(), 40);
    }

    #[test]
    fn a_failure_is_mentioned_if_it_is_the_turn_s_first_or_comes_again() {
        let notes = |frequency| {
            at(frequency).fails("pytest", "").fails("make", "").fails("pytest", "").notes().len()
        };
        assert_eq!(["low", "normal", "high"].map(notes), [1, 2, 3]);
    }

    #[test]
    fn a_failure_that_a_pipe_hid_is_always_mentioned() {
        let scene = at("low").runs("pytest | tail", "1 failed in 0.1s");
        let [note] = scene.notes()[..] else { panic!("{:?}", scene.notes()) };
        assert!(note.starts_with("\"pytest\" failed, although the line"), "{note}");
    }

    #[test]
    fn a_failure_that_its_own_line_mends_is_not_mentioned() {
        let line = "pytest; sed -i s/a/b/ app.py; pytest -v";
        let scene = at("normal").runs(line, "1 failed in 0.1s\n1 passed in 0.1s");
        assert_eq!((scene.checks(), scene.notes()), (vec!["failed", "passed"], vec![]));
    }

    #[test]
    fn a_note_names_the_command_that_failed_and_prescribes_no_mood_for_one_red_test() {
        let scene = at("normal").fails("git log | head; git status; pytest", "");
        assert_eq!(
            scene.notes(),
            ["Bash \"pytest\" failed (the first failure of this turn). \
                If it matters, add an aside."]
        );
        assert!(
            at("normal").fails("ls; ./deploy now", "").notes()[0]
                .starts_with("Bash \"./deploy now\" failed")
        );
    }

    #[test]
    fn failures_of_one_test_are_counted_across_edits() {
        let scene =
            at("normal").times(8, |scene| scene.edits("a.py").fails("pytest", "1 failed in 0.1s"));
        let counts = scene.notes().into_iter().filter_map(|note| note.split_once("again ("));
        assert_eq!(counts.map(|(_, rest)| &rest[..1]).collect::<String>(), "248");
        let scene =
            at("normal").fails("pytest", "3 failed in 0.1s").fails("pytest", "1 failed in 0.1s");
        assert!(scene.notes()[1].contains("down from 3"));
    }
}

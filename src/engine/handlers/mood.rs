//! The mood: a small state machine that only real events move.

use serde::{Deserialize, Serialize};

use super::Context;
use crate::engine::{Effect, Ledger};
use crate::model::alarm::AlarmRule;
use crate::model::check::{CheckVerdict, Ending};
use crate::model::event::Event;
use crate::model::mood::Mood;
use crate::model::tool::{Outcome, Setback, Tool, ToolKind};

const STEPS_TO_BE_TIRED: u32 = 40;
const FAILURES_TO_BE_FRUSTRATED: u32 = 3;
const LOOKS_TO_BE_CURIOUS: u32 = 4;
/// A feeling fades after this many successes that do not feed it.
const FADES_AFTER: u32 = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub mood: Mood,
    /// Successes since the mood was last felt.
    calm_steps: u32,
    /// Reads and searches in a row.
    looks_in_a_row: u32,
}

impl State {
    /// A subagent's work does not move the mood, but its failures end any confidence.
    pub(in crate::engine) fn temper(&mut self, ledger: &Ledger) {
        if ledger.is_failing() && matches!(self.mood, Mood::Confident | Mood::Relieved) {
            self.mood = Mood::Focused;
        }
    }
}

pub(super) fn handle(context: &Context, state: &mut State, event: &Event) -> Vec<Effect> {
    let felt = match event {
        Event::Prompt(_) => Some(Mood::Focused),
        Event::Alarm { rule, .. } if *rule != AlarmRule::Leak => Some(Mood::Stuck),
        Event::Compacted if state.mood != Mood::Stuck => Some(Mood::Tired),
        Event::ToolFinished(tool) => after_tool(context, state, tool),
        Event::Job(news) => match &news.findings.setback {
            Some(setback) => after_failure(context, state.mood, setback),
            None => after_pass(context, state.mood, CheckVerdict::of_all(&news.findings.checks)),
        },
        _ => None,
    };
    let Some(mood) = felt else { return Vec::new() };
    state.calm_steps = 0;
    if mood == state.mood {
        return Vec::new();
    }
    state.mood = mood;
    vec![Event::MoodChanged(mood).into()]
}

/// The mood that this call gives or renews, if any.
fn after_tool(context: &Context, state: &mut State, tool: &Tool) -> Option<Mood> {
    if matches!(tool.kind, ToolKind::Read | ToolKind::Search) {
        state.looks_in_a_row += 1;
    } else {
        state.looks_in_a_row = 0;
    }
    if let Some(setback) = &tool.findings.setback {
        after_failure(context, state.mood, setback)
    } else if tool.outcome == Outcome::Interrupted {
        None
    } else {
        state.calm_steps += 1;
        after_success(context, state, tool)
    }
}

/// One red test is often expected, and fewer failures than before are progress.
fn after_failure(context: &Context, mood: Mood, setback: &Setback) -> Option<Mood> {
    let keeps_failing =
        setback.times > 1 || context.ledger.failure_streak() >= FAILURES_TO_BE_FRUSTRATED;
    match mood {
        _ if setback.is_progress() => Some(Mood::Focused),
        Mood::Frustrated | Mood::Stuck => Some(mood),
        _ if keeps_failing => Some(Mood::Frustrated),
        Mood::Confident | Mood::Relieved => Some(Mood::Focused),
        _ => None,
    }
}

fn after_pass(context: &Context, mood: Mood, verdict: Option<CheckVerdict>) -> Option<Mood> {
    if verdict != Some(CheckVerdict::Passed) || context.ledger.is_failing() {
        None
    } else if matches!(mood, Mood::Frustrated | Mood::Stuck) {
        Some(Mood::Relieved)
    } else if context.ledger.ending() == Ending::Checked {
        Some(Mood::Confident)
    } else {
        None
    }
}

fn after_success(context: &Context, state: &State, tool: &Tool) -> Option<Mood> {
    let activity = context.activity;
    let command_works_again = state.mood == Mood::Frustrated
        && tool.kind == ToolKind::Execute
        && tool.outcome == Outcome::Ok
        && !context.ledger.is_failing();
    let mood_lingers = !matches!(state.mood, Mood::Focused | Mood::Curious);

    if let Some(mood) = after_pass(context, state.mood, tool.verdict()) {
        Some(mood)
    } else if command_works_again {
        Some(Mood::Relieved)
    } else if mood_lingers && state.calm_steps < FADES_AFTER {
        None
    } else if activity.turn.steps >= STEPS_TO_BE_TIRED {
        Some(Mood::Tired)
    } else if state.looks_in_a_row >= LOOKS_TO_BE_CURIOUS {
        Some(Mood::Curious)
    } else {
        Some(Mood::Focused)
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::scene::Scene;

    #[test]
    fn a_hard_bug_has_an_arc() {
        let explored = ["a", "b", "c", "d"]
            .iter()
            .fold(Scene::new().prompted(), |scene, name| scene.runs(&format!("cat {name}"), name));
        let scene = explored
            .edits("a.rs")
            .times(3, |scene| scene.fails("make", "no"))
            .edits("b.rs")
            .runs("make", "")
            .runs("make test", "3 passed");
        assert_eq!(
            scene.moods(),
            ["curious", "focused", "frustrated", "stuck", "relieved", "confident"]
        );
    }

    #[test]
    fn long_turns_and_compactions_tire_and_a_prompt_refreshes() {
        assert_eq!(
            Scene::new().times(45, |scene| scene.edits("a.rs")).prompted().moods(),
            ["tired", "focused"]
        );
        assert_eq!(Scene::new().compacts().moods(), ["tired"]);
    }

    #[test]
    fn nothing_is_confident_while_a_check_is_failing() {
        let scene = Scene::new().edits("a.py").fails("pytest", "").runs("ruff check .", "");
        assert!(scene.moods().is_empty());
        let hidden = Scene::new().edits("a.py").runs("pytest >/dev/null; echo $?", "1");
        assert!(hidden.moods().is_empty());
        let scene = Scene::new()
            .edits("a.py")
            .runs("pytest", "")
            .runs("make | tail", "make: *** [a] Error 1");
        assert_eq!(scene.moods(), ["confident", "focused"]);
    }

    #[test]
    fn one_failure_is_no_mood() {
        assert!(Scene::new().fails("make", "no").edits("a.rs").moods().is_empty());
    }
}

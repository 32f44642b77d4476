//! The mood: a small state machine that only real events move.

use serde::{Deserialize, Serialize};

use super::{Context, Effects};
use crate::event::Event;
use crate::event::Mood::{self, Confident, Curious, Focused, Frustrated, Relieved, Stuck, Tired};
use crate::tool::{Kind, Outcome, Tool};

const LONG_TURN: u32 = 40;
const LOOKS_TO_BE_CURIOUS: u32 = 4;
/// A feeling fades after this many successes that do not feed it.
const FADES_AFTER: u32 = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Own {
    pub mood: Mood,
    calm_steps: u32,
    looks_in_a_row: u32,
}

pub fn handle(context: &Context, own: &mut Own, event: &Event) -> Effects {
    let felt = match event {
        Event::Prompt(_) => Some(Focused),
        Event::Alarm { rule, .. } if *rule != super::leaks::RULE => Some(Stuck),
        Event::Compacted if own.mood != Stuck => Some(Tired),
        Event::ToolFinished(tool) => after(context, own, tool),
        _ => None,
    };
    let Some(mood) = felt else { return vec![] };
    own.calm_steps = 0;
    if std::mem::replace(&mut own.mood, mood) == mood { vec![] } else { vec![Event::MoodChanged(mood).into()] }
}

fn after(context: &Context, own: &mut Own, tool: &Tool) -> Option<Mood> {
    let activity = context.activity;
    let (troubled, passed) = (matches!(own.mood, Frustrated | Stuck), tool.check_passed());
    own.looks_in_a_row = if matches!(tool.kind, Kind::Read | Kind::Search) { own.looks_in_a_row + 1 } else { 0 };
    if tool.failed() || passed == Some(false) {
        return match own.mood {
            _ if troubled => Some(own.mood),
            _ if activity.failure_streak >= 2 => Some(Frustrated),
            Confident | Relieved => Some(Focused),
            _ => None,
        };
    }
    if tool.outcome == Outcome::Interrupted {
        return None;
    }
    own.calm_steps += 1;
    let recovered = own.mood == Frustrated && tool.kind == Kind::Execute && activity.failing.is_none();
    match own.mood {
        _ if troubled && passed == Some(true) || recovered => Some(Relieved),
        _ if passed == Some(true) && !activity.changed.is_empty() => Some(Confident),
        Frustrated | Stuck | Relieved | Confident | Tired if own.calm_steps < FADES_AFTER => None,
        _ if activity.turn.steps >= LONG_TURN => Some(Tired),
        _ if own.looks_in_a_row >= LOOKS_TO_BE_CURIOUS => Some(Curious),
        _ => Some(Focused),
    }
}

#[cfg(test)]
mod tests {
    use crate::handlers::scene::Scene;

    #[test]
    fn a_hard_bug_has_an_arc() {
        let explored =
            ["a", "b", "c", "d"].iter().fold(Scene::new().prompted(), |it, name| it.runs(&format!("cat {name}"), name));
        let scene = explored
            .edits("a.rs")
            .times(3, |it| it.fails("make", "no"))
            .edits("b.rs")
            .runs("make", "")
            .runs("make test", "");
        assert_eq!(scene.moods(), ["curious", "focused", "frustrated", "stuck", "relieved", "confident"]);
    }

    #[test]
    fn long_turns_and_compactions_tire_and_a_prompt_refreshes() {
        assert_eq!(Scene::new().times(45, |it| it.edits("a.rs")).prompted().moods(), ["tired", "focused"]);
        assert_eq!(Scene::new().compacts().moods(), ["tired"]);
    }

    #[test]
    fn one_failure_is_no_mood() {
        assert!(Scene::new().fails("make", "no").edits("a.rs").moods().is_empty());
    }
}

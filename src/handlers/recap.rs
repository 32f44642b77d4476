//! Closes a long turn with one line for the user, if they asked for that.

use super::{Context, Effect, Effects};
use crate::event::Event;

pub type Own = ();

const LONG_TURN: u32 = 10;

pub fn handle(context: &Context, (): &mut Own, event: &Event) -> Effects {
    let turn = &context.activity.turn;
    if !matches!(event, Event::TurnEnded { .. }) || !context.settings.turn_recap || turn.steps < LONG_TURN {
        return vec![];
    }
    let duration = crate::text::duration(context.now - turn.started.unwrap_or(context.now));
    let values: [(_, &dyn std::fmt::Display); _] = [
        ("steps", &turn.steps),
        ("duration", &duration),
        ("failures", &turn.failures),
        ("alarms", &turn.alarms),
        ("asides", &turn.asides),
    ];
    vec![Effect::Notice(context.words.say("turn_recap", &values))]
}

#[cfg(test)]
mod tests {
    use crate::handlers::scene::Scene;

    #[test]
    fn only_a_long_turn_is_recapped_and_only_on_request() {
        let turn = |wanted, steps| {
            let scene = Scene::new().with("turn_recap", wanted).prompted().times(steps, |it| it.runs("sleep 1", ""));
            scene.fails("make", "").says("▎InnerOS: hm").ends_turn().ends_turn().notices()
        };
        assert_eq!(turn("true", 9), ["This turn: 10 steps in 0s. Failures: 1, alarms: 0, asides: 1."]);
        assert!(turn("true", 8).is_empty() && turn("false", 20).is_empty());
    }
}

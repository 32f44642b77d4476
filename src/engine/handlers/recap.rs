//! Closes a long turn with one line for the user, if they asked for that.

use super::Context;
use crate::config::voice::phrase::Phrase;
use crate::engine::Effect;
use crate::model::event::Event;
use crate::util::text;

const STEPS_OF_A_LONG_TURN: u32 = 10;

pub(super) fn handle(context: &Context, event: &Event) -> Vec<Effect> {
    let turn = &context.activity.turn;
    let ends_long_turn = matches!(event, Event::TurnEnded(_))
        && !turn.was_journaled
        && turn.steps >= STEPS_OF_A_LONG_TURN;
    if !ends_long_turn || !context.settings.turn_recap {
        return Vec::new();
    }
    let now = context.situation.now;
    let notice = context.words.say(
        Phrase::TurnRecap,
        &[
            ("steps", &turn.steps),
            ("duration", &text::duration(now - turn.started.unwrap_or(now))),
            ("failures", &context.ledger.failures_this_turn()),
            ("alarms", &turn.alarms),
            ("asides", &turn.asides),
        ],
    );
    vec![Effect::Notice(notice)]
}

#[cfg(test)]
mod tests {
    use crate::engine::scene::Scene;

    #[test]
    fn only_a_long_turn_is_recapped_and_only_on_request() {
        let turn = |wanted, steps| {
            let scene = Scene::new()
                .with("turn_recap", wanted)
                .prompted()
                .times(steps, |scene| scene.runs("sleep 1", ""));
            scene.fails("make", "").says("▎InnerOS: hm").ends_turn().ends_turn()
        };
        assert_eq!(
            turn("true", 9).notices(),
            ["This turn: 10 steps in 0s. Failures: 1, loops: 0, asides: 1."]
        );
        assert!(turn("true", 8).notices().is_empty());
        assert!(turn("false", 20).notices().is_empty());
    }
}

//! Gives the model back what it has assumed and promised.

use super::Context;
use super::receipt::State;
use crate::config::settings::Frequency;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::quote;
use crate::engine::Effect;
use crate::model::assumption::Assumption;
use crate::model::event::Event;

const ITEMS_IN_A_NOTE: usize = 3;
const ITEM_BYTES: usize = 160;

/// The user often settles an assumption in passing, so it goes back with their next prompt.
pub(super) fn handle(context: &Context, state: &mut State, event: &Event) -> Vec<Effect> {
    let frequency = context.settings.frequency;
    if !matches!(event, Event::Prompt(_)) || matches!(frequency, Frequency::Off | Frequency::Low) {
        return Vec::new();
    }
    let is_due = |one: &&mut Assumption| {
        stands(context, one) && (!one.is_recalled || frequency == Frequency::High)
    };
    let mut due = Vec::new();
    for assumption in state.assumptions.0.iter_mut().filter(is_due).rev().take(2 * ITEMS_IN_A_NOTE)
    {
        assumption.is_recalled = true;
        due.insert(0, numbered(assumption.number, &assumption.text));
    }
    let mut notes = notes(context, Phrase::StillAssumed, &due);
    notes.extend((!due.is_empty()).then(|| context.words.word(Phrase::SettleThem)));
    notes.into_iter().map(Effect::Note).collect()
}

pub(super) fn after_compaction(context: &Context, state: &State) -> Vec<Effect> {
    let open = state.assumptions.open().filter(|one| stands(context, one));
    let assumed: Vec<_> = open.map(|one| numbered(one.number, &one.text)).collect();
    let assumed = notes(context, Phrase::StillAssumed, &assumed).into_iter().take(2);
    let mut effects: Vec<_> = assumed.map(Effect::Note).collect();

    // Notes share a small allowance, and no promise may be cut.
    let holding = state.promises.holding(context.ledger);
    let promised = context.words.list(holding.map(|one| numbered(one.number, &one.text)));
    if !promised.is_empty() && context.settings.has_voice() {
        let text = context.words.say(Phrase::StillPromised, &[("list", &promised)]);
        effects.push(Effect::Requested(text));
    }
    effects
}

fn stands(context: &Context, assumption: &Assumption) -> bool {
    !assumption.text.is_empty() && !context.ledger.dismissed.contains(&assumption.key())
}

/// The latest come first, as a note is cut at its end.
fn notes(context: &Context, phrase: Phrase, items: &[String]) -> Vec<String> {
    let lists = items.rchunks(ITEMS_IN_A_NOTE).map(|some| context.words.list(some.iter().cloned()));
    lists.map(|list| context.words.say(phrase, &[("list", &list)])).collect()
}

fn numbered(number: Option<u32>, text: &str) -> String {
    let text = quote(text, ITEM_BYTES);
    number.map(|number| format!("{number} ")).unwrap_or_default() + &text
}

#[cfg(test)]
mod tests {
    use crate::engine::scene::Scene;

    #[test]
    fn an_open_assumption_goes_back_once_with_the_next_prompt() {
        let recalls = |frequency| {
            let scene = Scene::new().with("frequency", frequency).prompted();
            let scene = scene.says("▎InnerOS: [assuming 1] Cents.\n▎InnerOS: [assuming 2] UTC.");
            let scene = scene.says("▎InnerOS: [settled 2] Yes.");
            let scene = scene.times(2, |scene| scene.ends_turn().prompted());
            assert!(scene.notes().iter().all(|note| !note.contains("UTC")));
            scene.notes().iter().filter(|note| note.contains("1 \"Cents.\"")).count()
        };
        assert_eq!(["off", "low", "normal", "high"].map(recalls), [0, 0, 1, 2]);
    }
}

//! After a compaction, tells the model where things stood.

use serde::{Deserialize, Serialize};

use super::{Context, cadence, recall, receipt};
use crate::config::voice::phrase::Phrase;
use crate::engine::Effect;
use crate::model::event::{Event, Loss};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct State {
    /// The summary is still to be sent. Unlike a waiting note, this outlasts the turn.
    is_due: bool,
}

pub(super) fn handle(
    context: &Context,
    state: &mut State,
    receipt: &receipt::State,
    event: &Event,
) -> Vec<Effect> {
    match event {
        Event::Compacted => {
            // The host may be about to compact, and would drop whatever is sent now.
            state.is_due = true;
            return Vec::new();
        }
        // A second compaction with nothing between is not announced again, but the model loses
        // the summary that it got after the first.
        Event::ContextLost(Loss::Everything) => {
            state.is_due |= context.activity.compacted_at == Some(context.situation.now);
        }
        _ => {}
    }
    if !state.is_due || !context.situation.reaches_model {
        return Vec::new();
    }
    state.is_due = false;
    let mut effects = vec![Effect::Note(summary(context))];
    effects.extend(recall::after_compaction(context, receipt));
    effects
}

fn summary(context: &Context) -> String {
    let Context { activity, words, .. } = context;
    let mut sentences = vec![words.say(Phrase::Compacted, &[("count", &activity.tool_calls)])];
    if !activity.changed.is_empty() {
        let files = context.name_files(&activity.changed);
        sentences.push(words.say(Phrase::Changed, &[("files", &files)]));
    }
    if let Some(target) = context.ledger.failing_command() {
        sentences.push(words.say(Phrase::StillFailing, &[("target", &context.quote(target))]));
    } else if !activity.recent.is_empty() {
        let recent = cadence::recent_steps(context, 120);
        sentences.push(words.say(Phrase::Recent, &[("recent", &recent)]));
    }
    sentences.join(" ")
}

//! After a compaction, tells the model where things stood.

use super::{Context, Effect, Effects};
use crate::event::{Event, Loss};

/// Whether the line is owed. It outlasts the turn, unlike a waiting note.
pub type Own = bool;

pub fn handle(context: &Context, owed: &mut Own, event: &Event) -> Effects {
    let (activity, words) = (context.activity, context.words);
    *owed |= match event {
        Event::Compacted => true,
        // A second compaction with nothing between is not announced again, but it does lose the line.
        Event::ContextLost(Loss::Everything) => activity.compacted_at == Some(context.now),
        _ => false,
    };
    if !*owed || !context.travels || matches!(event, Event::Compacted) {
        return vec![];
    }
    *owed = false;
    let mut sentences = vec![words.say("compacted", &[("count", &activity.tool_calls)])];
    if !activity.changed.is_empty() {
        sentences.push(words.say("changed", &[("files", &context.files(&activity.changed))]));
    }
    if let Some(target) = activity.failing_target() {
        sentences.push(words.say("still_failing", &[("target", &context.quote(target))]));
    } else if !activity.recent.is_empty() {
        sentences.push(words.say("recent", &[("recent", &super::cadence::recent(context, 120))]));
    }
    vec![Effect::Note(sentences.join(" "))]
}

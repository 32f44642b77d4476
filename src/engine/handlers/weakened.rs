//! Tells the model at once when it has weakened a check, so that it can explain itself.

use super::Context;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::{as_code, quote};
use crate::engine::Effect;
use crate::model::event::Event;
use crate::model::record::{Record, RecordKind};
use crate::model::tool::{JobNews, Tool};
use crate::model::weakening::{Weakening, WeakeningKind};

const MAX_FILES_NAMED: usize = 3;

pub(super) fn handle(context: &Context, event: &Event) -> Vec<Effect> {
    let (Event::ToolFinished(Tool { findings, .. }) | Event::Job(JobNews { findings, .. })) = event
    else {
        return Vec::new();
    };
    let mut effects = Vec::new();
    for weakening in &findings.undone {
        effects.push(Record { undone: true, ..record(context, weakening) }.into());
    }
    let mut facts = Vec::new();
    for weakening in &findings.weakened {
        effects.push(record(context, weakening).into());
        facts.push(in_words(context, weakening, &quote(&weakening.subject, 82)));
    }
    if !facts.is_empty() {
        facts.truncate(MAX_FILES_NAMED);
        effects.push(Effect::Note(
            context.words.say(Phrase::Weakened, &[("facts", &facts.join(" "))]),
        ));
    }
    effects
}

/// One sentence for the user, on weakenings of one kind.
pub(super) fn describe(context: &Context, group: &[&Weakening]) -> String {
    let first = group[0];
    let is_command = first.counts.is_some() || first.kind == WeakeningKind::NoVerify;
    let named = group.iter().filter(|one| !one.subject.is_empty()).take(MAX_FILES_NAMED);
    let mut subject = context.words.list(
        named.map(|one| if is_command { as_code(&one.subject) } else { one.subject.clone() }),
    );
    if subject.is_empty() {
        subject = context.words.word(if is_command { Phrase::ACheck } else { Phrase::SomeFiles });
    } else if group.len() > MAX_FILES_NAMED {
        subject += " …";
    }
    in_words(context, first, &subject)
}

fn in_words(context: &Context, weakening: &Weakening, subject: &str) -> String {
    let (before, now) = weakening.counts.unwrap_or_default();
    context
        .words
        .say(weakening.kind.into(), &[("subject", &subject), ("before", &before), ("now", &now)])
}

fn record(context: &Context, weakening: &Weakening) -> Record {
    Record {
        rule: Some(<&str>::from(weakening.kind).into()),
        target: Some(weakening.subject.clone()),
        ..Record::saying(RecordKind::Weakened, &describe(context, &[weakening]))
    }
}

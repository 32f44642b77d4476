//! Tells the model at once when it has weakened a check or changed an expectation, so that it can
//! explain itself.

use serde::{Deserialize, Serialize};

use super::Context;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::quote;
use crate::engine::{Effect, sentences};
use crate::model::event::Event;
use crate::model::fact::Fact;
use crate::model::record::{Record, RecordKind};
use crate::model::tool::{JobNews, Tool};
use crate::model::weakening::{Weakening, WeakeningKind};

const MAX_FILES_NAMED: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct State {
    /// The latest turn in which the model was told of a suppression.
    suppressed_in: Option<u32>,
}

pub(super) fn handle(context: &Context, state: &mut State, event: &Event) -> Vec<Effect> {
    let (Event::ToolFinished(Tool { findings, .. }) | Event::Job(JobNews { findings, .. })) = event
    else {
        return Vec::new();
    };
    let mut effects = Vec::new();
    for weakening in &findings.undone {
        effects.push(Record { undone: true, ..record(context, weakening) }.into());
    }
    let (mut facts, turn) = (Vec::new(), context.ledger.turn_number());
    for weakening in &findings.weakened {
        effects.push(record(context, weakening).into());
        // Suppressions come by the dozen, and one word of them is enough for a turn.
        if weakening.kind == WeakeningKind::Suppression
            && state.suppressed_in.replace(turn) == Some(turn)
        {
            continue;
        }
        facts.push(sentences::of_weakening(
            context.words,
            &weakening.fact(),
            &quote(&weakening.subject, 82),
        ));
    }
    if !facts.is_empty() {
        facts.truncate(MAX_FILES_NAMED);
        effects.push(Effect::Note(
            context.words.say(Phrase::Weakened, &[("facts", &facts.join(" "))]),
        ));
    }
    if let Some(fact) = findings.changed_expectations.first().filter(|_| facts.is_empty()) {
        let files = fact.files.iter().map(|file| quote(file, 82)).collect();
        let line = sentences::line(context.words, &Fact { files, ..fact.clone() });
        effects
            .push(Effect::Note(context.words.say(Phrase::ExpectationChanged, &[("facts", &line)])));
    }
    effects
}

fn record(context: &Context, weakening: &Weakening) -> Record {
    Record {
        rule: Some(<&str>::from(weakening.kind).into()),
        target: Some(weakening.subject.clone()),
        ..Record::saying(RecordKind::Weakened, &sentences::line(context.words, &weakening.fact()))
    }
}

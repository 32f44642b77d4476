//! The handlers. Each is a function from an event to effects, with a state of its own.

mod activity;
mod after_compaction;
mod asides;
mod cadence;
mod journal;
mod leaks;
mod mood;
mod recall;
mod recap;
mod receipt;
mod stuck;
mod weakened;

use activity::Activity;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::evidence::{Ledger, Place};
use super::{Config, Effect};
use crate::config::settings::Settings;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::{Wording, quote};
use crate::model::event::Event;
use crate::model::tool::ChangedFile;
use crate::util::text::file_name;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HandlerStates {
    pub activity: Activity,
    pub(super) asides: asides::State,
    #[serde(rename = "bearings")]
    pub(super) after_compaction: after_compaction::State,
    pub(super) cadence: cadence::State,
    pub(super) stuck: stuck::State,
    pub(super) weakened: weakened::State,
    #[serde(rename = "unverified")]
    pub receipt: receipt::State,
    pub mood: mood::State,
}

impl HandlerStates {
    pub(super) fn forget_text(&mut self) {
        self.activity.forget_text();
        self.asides.forget_text();
        self.receipt.forget_text();
    }

    /// Format 1 kept in the handlers what the ledger keeps now.
    pub(super) fn hand_over_to(&mut self, ledger: &mut Ledger) {
        self.receipt.upgrade();
        let Some(streak) = self.activity.format_1_streak.take() else { return };
        let failing = self.activity.format_1_failing.take().map(|failing| failing.target);
        let unchecked = std::mem::take(&mut self.receipt.format_1_files);
        ledger.take_over(&self.activity.changed, &unchecked, failing.as_deref(), streak);
    }
}

/// What holds for all the events of one call.
pub struct Situation<'a> {
    pub config: &'a Config<'a>,
    pub place: Place,
    pub now: DateTime<Utc>,
    /// A note made now reaches the model now.
    pub reaches_model: bool,
    pub can_halt: bool,
    /// Much has been said lately, so quote less.
    pub terse: bool,
}

/// All that a handler may read.
struct Context<'a> {
    situation: &'a Situation<'a>,
    settings: &'a Settings,
    words: &'a Wording,
    /// `activity` and `ledger` are already up to date with the event being handled.
    activity: &'a Activity,
    ledger: &'a Ledger,
}

/// Handles an event and all that it raises. `None` if the event repeats the last one, as when a
/// host ends a turn twice.
pub fn dispatch(
    situation: &Situation,
    ledger: &Ledger,
    states: &mut HandlerStates,
    event: &Event,
) -> Option<Vec<Effect>> {
    let is_repeat = states.activity.has_just_seen(event);
    states.activity.observe(situation.now, event);
    if is_repeat {
        return None;
    }
    let mut effects = Vec::new();
    for effect in offer(situation, ledger, states, event) {
        let consequences = match &effect {
            Effect::Raise(raised) => dispatch(situation, ledger, states, raised),
            _ => None,
        };
        effects.push(effect);
        effects.extend(consequences.unwrap_or_default());
    }
    Some(effects)
}

/// Why the agent should not stop yet. A turn that any hook has kept going is left alone, since
/// three hosts set no limit of their own.
pub fn second_thought(
    situation: &Situation,
    ledger: &Ledger,
    states: &HandlerStates,
) -> Option<String> {
    if !situation.config.settings.second_thought || !states.activity.turn.is_unbroken() {
        return None;
    }
    receipt::second_thought(&Context::new(situation, &states.activity, ledger), &states.receipt)
}

/// Shows one event to every handler. Their order is the order of the sentences in a note.
fn offer(
    situation: &Situation,
    ledger: &Ledger,
    states: &mut HandlerStates,
    event: &Event,
) -> Vec<Effect> {
    let context = &Context::new(situation, &states.activity, ledger);
    let mut effects = journal::handle(context, event);
    effects.extend(asides::handle(&mut states.asides, event));
    effects.extend(after_compaction::handle(
        context,
        &mut states.after_compaction,
        &states.receipt,
        event,
    ));
    effects.extend(recall::handle(context, &mut states.receipt, event));
    effects.extend(cadence::handle(context, &mut states.cadence, event));
    effects.extend(stuck::handle(context, &mut states.stuck, event));
    effects.extend(weakened::handle(context, &mut states.weakened, event));
    effects.extend(leaks::handle(context, event));
    effects.extend(receipt::handle(context, &mut states.receipt, event));
    effects.extend(recap::handle(context, event));
    effects.extend(mood::handle(context, &mut states.mood, event));
    effects
}

impl<'a> Context<'a> {
    fn new(situation: &'a Situation, activity: &'a Activity, ledger: &'a Ledger) -> Self {
        let config = situation.config;
        Self { situation, settings: config.settings, words: &config.voice.words, activity, ledger }
    }

    fn quote(&self, label: &str) -> String {
        quote(label, if self.situation.terse { 20 } else { 82 })
    }

    /// The last three of these files, by their short names.
    fn name_files(&self, files: &[ChangedFile]) -> String {
        const NAMED: usize = 3;
        let paths = files.iter().rev().filter_map(ChangedFile::path).take(NAMED);
        let names = self.words.list(paths.map(|path| quote(file_name(path), 40)));
        if names.is_empty() {
            self.words.word(Phrase::SomeFiles)
        } else if files.len() > NAMED {
            names + " …"
        } else {
            names
        }
    }
}

//! The handlers: pure functions from an event to effects, each with its own slice of the session's state.

pub mod activity;
#[cfg(test)]
mod scene;

use std::collections::VecDeque;
use std::path::Path;

use activity::Activity;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::event::Event;
use crate::settings::Settings;
use crate::store::record::Record;
use crate::voice::wording::{self, Wording};

pub mod asides;
mod bearings;
mod cadence;
mod journal;
mod leaks;
pub mod mood;
mod recap;
mod stuck;
mod unverified;

macro_rules! registry {
    ($($handler:ident),+) => {
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Slices {
            pub activity: Activity,
            $(pub $handler: $handler::Own,)+
        }

        /// Shows one event to every handler, in order.
        fn offer(situation: &Situation, slices: &mut Slices, event: &Event) -> Effects {
            let context = Context { situation, activity: &slices.activity };
            [$($handler::handle(&context, &mut slices.$handler, event)),+].into_iter().flatten().collect()
        }
    };
}

registry!(journal, asides, bearings, cadence, stuck, leaks, unverified, recap, mood);

impl Slices {
    pub fn forget_text(&mut self) {
        self.activity.forget_text();
        self.asides.forget_text();
        self.unverified.forget_text();
    }
}

/// What the edge knows about this moment.
pub struct Situation<'a> {
    pub settings: &'a Settings,
    pub words: &'a Wording,
    pub now: DateTime<Utc>,
    /// Our own folder.
    pub root: &'a Path,
    /// A note made now reaches the model now.
    pub travels: bool,
    pub can_halt: bool,
    /// Much has been said lately, so quote less.
    pub terse: bool,
}

pub struct Context<'a> {
    situation: &'a Situation<'a>,
    /// Already up to date with the event being handled.
    pub activity: &'a Activity,
}

impl<'a> std::ops::Deref for Context<'a> {
    type Target = Situation<'a>;

    fn deref(&self) -> &Self::Target {
        self.situation
    }
}

impl Context<'_> {
    pub fn quote(&self, label: &str) -> String {
        wording::quote(label, if self.terse { 20 } else { 82 })
    }

    /// The last few of these files, by their short names.
    pub fn files(&self, paths: &[String]) -> String {
        let names = paths.iter().rev().filter(|path| !path.is_empty()).take(3).map(|path| crate::text::file_name(path));
        let list = self.words.list(names.map(|name| wording::quote(name, 40)));
        match paths.len() {
            _ if list.is_empty() => self.words.word("some_files"),
            0..=3 => list,
            _ => list + " …",
        }
    }
}

#[derive(Clone, Debug)]
pub enum Effect {
    /// For the model.
    Note(String),
    /// Asks the model for an aside. A note ends with one at most: the last.
    Invitation(String),
    /// For the user.
    Notice(String),
    Record(Box<Record>),
    /// An event for the other handlers and the plugins.
    Raise(Box<Event>),
    Verdict(Verdict),
    /// The assistant's text, and which of its lines are asides.
    Highlight(String, Vec<usize>),
}

impl From<Record> for Effect {
    fn from(record: Record) -> Self {
        Self::Record(record.into())
    }
}

impl From<Event> for Effect {
    fn from(event: Event) -> Self {
        Self::Raise(event.into())
    }
}

pub type Effects = Vec<Effect>;

/// Ordered by strength.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Ask(String),
    Deny(String),
    Halt(String),
}

/// Handles an event and all that it raises.
pub fn dispatch(situation: &Situation, slices: &mut Slices, event: &Event) -> Effects {
    let is_repeat = slices.activity.has_just_seen(event);
    slices.activity.observe(situation.now, event);
    if is_repeat {
        return Effects::new();
    }
    let mut effects = Effects::new();
    for effect in offer(situation, slices, event) {
        let consequences =
            if let Effect::Raise(raised) = &effect { dispatch(situation, slices, raised) } else { vec![] };
        effects.push(effect);
        effects.extend(consequences);
    }
    effects
}

/// Keeps a list from growing: the oldest entry goes.
pub fn push_bounded<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    list.drain(..(list.len() + 1).saturating_sub(most));
    list.push_back(item);
}

/// Moves these paths to the end of a short list.
fn remember_files<'a>(list: &mut Vec<String>, paths: impl IntoIterator<Item = &'a String>) {
    for label in paths.into_iter().take(100).map(|path| crate::text::path_label(path)) {
        list.retain(|known| *known != label);
        list.push(label);
    }
    list.drain(..list.len().saturating_sub(8));
}

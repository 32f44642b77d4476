//! The calls that wait for the user's consent, and those that `/inner-os allow` has let through.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::evidence::Place;
use crate::model::tool::Tool;
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;

const MAX_CALLS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Approvals {
    /// The latest is last.
    held: VecDeque<Held>,
    /// Allowed since the last prompt.
    allowed: VecDeque<u32>,
    /// Allowed before the last prompt. They lapse with the next.
    allowed_earlier: VecDeque<u32>,
    /// The call that has just used its consent. A second registration of the hook asks again.
    passing: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Held {
    call: u32,
    label: String,
}

/// Consent is for one call in one folder.
pub fn key_of(tool: &Tool, place: &Place) -> u32 {
    hash((tool.call, place.of_call(tool, false).absolute("", "")))
}

impl Approvals {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Lets the latest held call through once. Returns its label, which may be empty.
    pub fn allow(&mut self) -> Option<String> {
        let Held { call, label } = self.held.pop_back()?;
        push_bounded(&mut self.allowed, call, MAX_CALLS);
        Some(label)
    }

    pub(super) fn hold(&mut self, call: u32, tool: &Tool) {
        self.held.retain(|held| held.call != call);
        let label = if tool.label.is_empty() { &tool.name } else { &tool.label };
        push_bounded(&mut self.held, Held { call, label: label.clone() }, MAX_CALLS);
    }

    /// A new try of a call uses up any consent to it.
    pub(super) fn start(&mut self, call: u32) {
        self.passing.take_if(|passing| *passing == call);
        for allowed in [&mut self.allowed, &mut self.allowed_earlier] {
            if allowed.contains(&call) {
                allowed.retain(|other| *other != call);
                self.passing = Some(call);
            }
        }
    }

    pub(super) fn lets_through(&self, call: u32) -> bool {
        self.passing == Some(call)
    }

    /// The call has run, so the user has answered the host's own question.
    pub(super) fn finish(&mut self, call: u32) {
        self.held.retain(|held| held.call != call);
        self.passing.take_if(|passing| *passing == call);
    }

    pub(super) fn begin_turn(&mut self) {
        self.allowed_earlier = std::mem::take(&mut self.allowed);
        self.passing = None;
    }

    pub(super) fn forget_text(&mut self) {
        for held in &mut self.held {
            held.label.clear();
        }
    }
}

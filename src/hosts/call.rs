//! One hook call, as a host's decoder gets it.

use std::cell::RefCell;

use serde::Deserialize;
use serde_json::Value;

use super::{Decoded, lenient};
use crate::config::machine::Machine;
use crate::model::hook::Hook;

pub struct Call<'a> {
    pub machine: &'a Machine,
    pub hook: Hook,
    pub payload: &'a Value,
    /// Looks up a session by its id.
    recall: &'a dyn Fn(&str) -> Option<Remembered>,
    missing_fields: RefCell<Vec<String>>,
}

/// What a decoder left with a session at an earlier call.
#[derive(Clone, Copy, Default)]
pub struct Remembered {
    /// The last `Decoded::bookmark`, or 0 before the first.
    pub bookmark: u64,
    /// The last `Decoded::scripted`. Codex can tell that only as a session starts.
    pub scripted: Option<bool>,
    /// A check has gone to the background, and its result has not come.
    pub awaits_check: bool,
    pub is_in_turn: bool,
    /// The agent has stopped to wait for a subagent.
    pub is_paused: bool,
    /// A hash of the latest prompt.
    pub prompt: Option<u32>,
}

impl<'a> Call<'a> {
    pub fn new(
        machine: &'a Machine,
        hook: Hook,
        payload: &'a Value,
        recall: &'a dyn Fn(&str) -> Option<Remembered>,
    ) -> Self {
        Self { machine, hook, payload, recall, missing_fields: RefCell::default() }
    }

    /// Reads the payload into a struct. It never fails: see [`lenient`] for the rules.
    pub(super) fn read<T: Deserialize<'a> + Default>(&self) -> T {
        lenient::read(self.payload, &self.missing_fields)
    }

    /// Borrows a field that may be large, which `read` would copy. If missing, it is `Null`.
    pub(super) fn field(&self, name: &str) -> &'a Value {
        if self.payload.get(name).is_none() {
            self.missing_fields.borrow_mut().push(name.into());
        }
        &self.payload[name]
    }

    /// A line for the log, if the payload lacked something that was read from it.
    pub fn complaint(&self) -> Option<String> {
        let missing = self.missing_fields.borrow();
        if missing.is_empty() {
            return None;
        }
        let (hook, fields) = (self.hook.name(), missing.join(", "));
        Some(format!(
            "the {hook} payload has no usable {fields}: the host may have changed its format"
        ))
    }

    pub(super) fn remembered(&self, decoded: &Decoded) -> Remembered {
        decoded.session.as_deref().and_then(self.recall).unwrap_or_default()
    }

    /// With no bookmark, whatever a transcript holds between turns is from before we followed it,
    /// or from a session that was forgotten.
    pub(super) fn is_between_turns(&self) -> bool {
        matches!(self.hook, Hook::SessionStart | Hook::Prompt | Hook::SessionEnd)
    }
}

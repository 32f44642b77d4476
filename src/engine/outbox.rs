//! What waits to be said, and what has been said lately. It is stored with the session.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::config::settings::{Frequency, Settings};
use crate::model::mood::Mood;

/// Once this many bytes of notes have gone out over the last `BUDGET_CALLS` tool calls, notes
/// quote less and leave the mood out.
const BUDGET_BYTES: usize = 400;
const BUDGET_CALLS: u32 = 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outbox {
    /// Notes that wait for a reply which reaches the model.
    pub(super) waiting: VecDeque<String>,
    /// The texts of `Effect::Requested` that wait.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub(super) requested: VecDeque<String>,
    /// Notices that wait for the end of the turn, on a host that draws none before it.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub(super) notices: VecDeque<String>,
    /// The texts of `Effect::Warning` that wait. They hold nothing that was said or run.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub(super) warnings: VecDeque<String>,
    /// The keys of those that have been taken in.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub(super) warned: VecDeque<u32>,
    pub(super) invitation: Option<String>,
    /// Why the turn is to be stopped. It waits for a reply that Claude Code obeys, and is empty if
    /// its text may not be stored.
    pub(super) halt: Option<String>,
    /// The latest notes: at which tool call, and how many bytes.
    pub(super) spent: VecDeque<(u32, usize)>,
    /// The mood that the model last heard of.
    pub(super) told_mood: Mood,
    pub injected_bytes: usize,
    /// For `status`, as some hosts cannot show a notice.
    pub last_notice: Option<String>,
}

impl Outbox {
    pub(super) fn is_terse(&self, settings: &Settings, tool_calls: u32) -> bool {
        let lately = self.spent.iter().filter(|(call, _)| call + BUDGET_CALLS >= tool_calls);
        let bytes: usize = lately.map(|(_, bytes)| bytes).sum();
        settings.frequency != Frequency::High && bytes > BUDGET_BYTES
    }

    /// What was to be said in one turn is stale in the next.
    pub(super) fn drop_waiting(&mut self) {
        self.waiting.clear();
        self.invitation = None;
        self.halt = None;
    }

    pub(super) fn forget_text(&mut self) {
        self.waiting.clear();
        self.requested.clear();
        self.notices.clear();
        if let Some(reason) = &mut self.halt {
            reason.clear();
        }
        self.last_notice = None;
    }
}

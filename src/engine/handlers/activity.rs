//! The plain facts of a session, which every handler may read.

use std::collections::VecDeque;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::model::event::{Event, TurnEnd};
use crate::model::tool::{ChangedFile, Outcome, Tool};
use crate::util::bounded::{keep_last, push_bounded};
use crate::util::deferred::Deferred;
use crate::util::hash::hash;
use crate::util::text::excerpt;

const REMEMBERED_FILES: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    pub tool_calls: u32,
    pub recent: VecDeque<RecentCall>,
    pub changed: Vec<ChangedFile>,
    #[serde(rename = "last_thought")]
    pub last_aside: Option<String>,
    pub compacted_at: Option<DateTime<Utc>>,
    just_compacted: bool,
    session_ended: bool,
    /// The running turn, or the one that just ended.
    pub turn: Turn,
    #[serde(rename = "failure_streak", skip_serializing)]
    pub(super) format_1_streak: Option<u32>,
    #[serde(rename = "failing", skip_serializing)]
    pub(super) format_1_failing: Option<Format1Failing>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecentCall {
    pub tool: String,
    pub target: Deferred<String>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Format1Failing {
    pub target: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub started: Option<DateTime<Utc>>,
    /// A hash of its prompt, by which Gemini CLI's continuations are told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<u32>,
    pub steps: u32,
    pub alarms: u32,
    pub asides: u32,
    ended: bool,
    /// The agent has stopped to wait for a subagent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_paused: bool,
    /// An error of the model's provider ended the turn.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_failed: bool,
    /// The turn resumed after its end was journaled.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_journaled: bool,
    /// A hook has kept it going: ours or another.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_sent_back: bool,
    /// The event being handled shows that the last prompt was a hook's.
    #[serde(skip)]
    pub mistook_prompt: bool,
}

impl Turn {
    /// The agent has not tried to stop yet.
    pub fn is_unbroken(&self) -> bool {
        !self.ended && !self.was_journaled && !self.was_sent_back
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub(in crate::engine) fn send_back(&mut self) {
        self.was_sent_back = true;
        self.go_on();
    }

    /// The turn is running, although the state has not seen it begin or go on.
    pub(in crate::engine) fn reopen(&mut self, now: DateTime<Utc>) {
        self.started.get_or_insert(now);
        self.ended = false;
    }

    fn go_on(&mut self) {
        self.is_paused = false;
        self.was_journaled |= std::mem::take(&mut self.ended);
    }
}

impl Activity {
    /// Hosts end a turn or a session, and announce a compaction, through more than one hook.
    pub(super) fn has_just_seen(&self, event: &Event) -> bool {
        match event {
            Event::Compacted => self.just_compacted,
            Event::TurnEnded(_) => self.turn.ended,
            Event::SessionEnded => self.session_ended,
            _ => false,
        }
    }

    pub fn has_session_ended(&self) -> bool {
        self.session_ended
    }

    pub fn is_between_turns(&self) -> bool {
        self.turn.ended || self.turn.started.is_none() || self.session_ended
    }

    pub(super) fn observe(&mut self, now: DateTime<Utc>, event: &Event) {
        self.session_ended = matches!(event, Event::SessionEnded);
        match event {
            Event::Prompt(text) => {
                self.begin_turn(now);
                self.turn.prompt = Some(hash(text));
            }
            Event::ToolFinished(tool) => {
                // A turn can begin without a prompt, and go on after its end.
                self.turn.started.get_or_insert(now);
                self.turn.go_on();
                self.count(tool);
            }
            Event::Paused => self.turn.is_paused = true,
            Event::Woken => self.turn.go_on(),
            Event::Continued { after_prompt } => {
                self.turn.mistook_prompt = *after_prompt && self.turn.is_unbroken();
                self.turn.was_journaled |= self.turn.mistook_prompt;
                self.turn.send_back();
            }
            Event::SentBack(_) => self.turn.was_sent_back = true,
            Event::Aside(text) => {
                self.turn.asides += 1;
                self.last_aside = Some(excerpt(text, 160));
            }
            Event::Alarm { .. } => self.turn.alarms += 1,
            Event::Compacted => {
                self.compacted_at = Some(now);
                self.just_compacted = true;
            }
            Event::TurnEnded(end) if !self.turn.ended => {
                self.turn.ended = true;
                self.turn.has_failed = *end == TurnEnd::Failed;
            }
            _ => {}
        }
    }

    fn begin_turn(&mut self, now: DateTime<Utc>) {
        self.turn = Turn { started: Some(now), ..Turn::default() };
        self.just_compacted = false;
    }

    fn count(&mut self, tool: &Tool) {
        self.just_compacted = false;
        self.tool_calls += 1;
        self.turn.steps += 1;
        let call = RecentCall {
            tool: tool.name.clone(),
            target: tool.label.clone(),
            outcome: if tool.went_wrong() { Outcome::Failed } else { tool.outcome },
        };
        push_bounded(&mut self.recent, call, 10);
        for file in tool.findings.changed.iter().take(100).map(ChangedFile::storable) {
            self.changed.retain(|known| *known != file);
            self.changed.push(file);
        }
        keep_last(&mut self.changed, REMEMBERED_FILES);
    }

    pub(super) fn forget_text(&mut self) {
        for call in &mut self.recent {
            call.target = Deferred::default();
        }
        self.changed.clear();
        self.last_aside = None;
    }
}

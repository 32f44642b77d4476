//! The plain facts of a session, which every handler may read.

use std::collections::VecDeque;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::remember_files;
use crate::model::event::Event;
use crate::model::tool::{ChangedFile, Outcome, Tool, ToolKind};
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::excerpt;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    pub tool_calls: u32,
    /// Failed calls in a row, in this turn. A call whose outcome is unknown leaves it as it is.
    pub failure_streak: u32,
    pub recent: VecDeque<RecentCall>,
    pub changed: Vec<ChangedFile>,
    pub failing: Option<Failing>,
    #[serde(rename = "last_thought")]
    pub last_aside: Option<String>,
    pub compacted_at: Option<DateTime<Utc>>,
    just_compacted: bool,
    session_ended: bool,
    /// The running turn, or the one that just ended.
    pub turn: Turn,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecentCall {
    pub tool: String,
    pub target: String,
    pub outcome: Outcome,
}

/// A failed check stands until that check passes. Any other failure stands until the next success.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failing {
    /// Empty if the session's text may not be stored.
    target: String,
    /// A hash of the check's name, if a check failed.
    check: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub started: Option<DateTime<Utc>>,
    pub steps: u32,
    pub failures: u32,
    pub alarms: u32,
    pub asides: u32,
    ended: bool,
}

impl Activity {
    /// Hosts end a turn or a session, and announce a compaction, through more than one hook.
    pub(super) fn has_just_seen(&self, event: &Event) -> bool {
        match event {
            Event::Compacted => self.just_compacted,
            Event::TurnEnded { .. } => self.turn.ended,
            Event::SessionEnded => self.session_ended,
            _ => false,
        }
    }

    pub(super) fn observe(&mut self, now: DateTime<Utc>, event: &Event) {
        self.session_ended = matches!(event, Event::SessionEnded);
        match event {
            Event::Prompt(_) => self.begin_turn(now),
            Event::ToolFinished(tool) => {
                // A turn can begin without a prompt.
                if self.turn.ended || self.turn.started.is_none() {
                    self.begin_turn(now);
                }
                self.count(tool);
                self.update_failing(tool);
            }
            Event::Aside(text) => {
                self.turn.asides += 1;
                self.last_aside = Some(excerpt(text, 160));
            }
            Event::Alarm { .. } => self.turn.alarms += 1,
            Event::Compacted => {
                self.compacted_at = Some(now);
                self.just_compacted = true;
            }
            Event::TurnEnded { .. } => {
                self.failure_streak = 0;
                self.turn.ended = true;
            }
            _ => {}
        }
    }

    fn begin_turn(&mut self, now: DateTime<Utc>) {
        self.turn = Turn { started: Some(now), ..Turn::default() };
        self.failure_streak = 0;
        self.just_compacted = false;
    }

    fn count(&mut self, tool: &Tool) {
        self.just_compacted = false;
        self.tool_calls += 1;
        self.turn.steps += 1;
        match tool.outcome {
            Outcome::Ok => self.failure_streak = 0,
            Outcome::Failed => {
                self.failure_streak += 1;
                self.turn.failures += 1;
            }
            Outcome::Interrupted | Outcome::Unknown => {}
        }
        let call = RecentCall {
            tool: tool.name.clone(),
            target: tool.label.clone(),
            outcome: tool.outcome,
        };
        push_bounded(&mut self.recent, call, 10);
        remember_files(&mut self.changed, tool.changes().iter());
    }

    fn update_failing(&mut self, tool: &Tool) {
        let this_check = tool.check().map(|check| hash(&check.name));
        let failing_check = self.failing.as_ref().and_then(|failing| failing.check);
        let failed_to_act =
            tool.failed() && matches!(tool.kind, ToolKind::Execute | ToolKind::Edit);

        if tool.check_passed() == Some(false) || (failed_to_act && failing_check.is_none()) {
            self.failing = Some(Failing { target: tool.label.clone(), check: this_check });
        } else if tool.outcome == Outcome::Ok
            && (failing_check.is_none() || failing_check == this_check)
        {
            self.failing = None;
        }
    }

    pub fn failing_target(&self) -> Option<&str> {
        let target = self.failing.as_ref()?.target.as_str();
        if target.is_empty() { None } else { Some(target) }
    }

    pub(super) fn forget_text(&mut self) {
        for call in &mut self.recent {
            call.target.clear();
        }
        if let Some(failing) = &mut self.failing {
            failing.target.clear();
        }
        self.changed.clear();
        self.last_aside = None;
    }
}

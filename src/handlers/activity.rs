//! The plain facts of a session, which every handler may read.

use std::collections::VecDeque;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{push_bounded, remember_files};
use crate::event::Event;
use crate::text::hash;
use crate::tool::{Kind, Outcome, Tool};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    pub tool_calls: u32,
    pub failure_streak: u32,
    pub recent: VecDeque<Step>,
    pub changed: Vec<String>,
    pub failing: Option<Failing>,
    pub last_thought: Option<String>,
    pub compacted_at: Option<DateTime<Utc>>,
    just_compacted: bool,
    session_ended: bool,
    /// The running turn, or the one that just ended.
    pub turn: Turn,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub tool: String,
    pub target: String,
    pub outcome: Outcome,
}

/// A failed check stands until that check passes; any other failure, until the next success.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failing {
    pub target: String,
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
    /// Hosts end a turn or a session, and announce a compaction, twice.
    pub fn has_just_seen(&self, event: &Event) -> bool {
        match event {
            Event::Compacted => self.just_compacted,
            Event::TurnEnded { .. } => self.turn.ended,
            Event::SessionEnded => self.session_ended,
            _ => false,
        }
    }

    pub fn observe(&mut self, now: DateTime<Utc>, event: &Event) {
        self.session_ended = matches!(event, Event::SessionEnded);
        match event {
            Event::Prompt(_) => self.begin_turn(now),
            Event::ToolFinished(tool) => {
                // A turn can begin without a prompt.
                if self.turn.ended || self.turn.started.is_none() {
                    self.begin_turn(now);
                }
                self.count(tool);
            }
            Event::Thought(text) => {
                self.turn.asides += 1;
                self.last_thought = Some(crate::text::excerpt(text, 160));
            }
            Event::Alarm { .. } => self.turn.alarms += 1,
            Event::Compacted => {
                self.compacted_at = Some(now);
                self.just_compacted = true;
            }
            Event::TurnEnded { .. } => (self.failure_streak, self.turn.ended) = (0, true),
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
        self.turn.failures += u32::from(tool.failed());
        match tool.outcome {
            Outcome::Ok => self.failure_streak = 0,
            Outcome::Failed => self.failure_streak += 1,
            Outcome::Interrupted | Outcome::Unknown => {}
        }
        let step = Step { tool: tool.name.clone(), target: tool.label.clone(), outcome: tool.outcome };
        push_bounded(&mut self.recent, step, 10);
        remember_files(&mut self.changed, tool.changes());

        let (check, standing) = (tool.check_name().map(hash), self.failing.as_ref().and_then(|it| it.check));
        let failed_to_act = tool.failed() && matches!(tool.kind, Kind::Execute | Kind::Edit);
        if tool.check_passed() == Some(false) || failed_to_act && standing.is_none() {
            self.failing = Some(Failing { target: tool.label.clone(), check });
        } else if tool.outcome == Outcome::Ok && (standing.is_none() || standing == check) {
            self.failing = None;
        }
    }

    pub fn failing_target(&self) -> Option<&str> {
        self.failing.as_ref().map(|it| it.target.as_str()).filter(|target| !target.is_empty())
    }

    pub fn forget_text(&mut self) {
        self.recent.iter_mut().for_each(|step| step.target.clear());
        self.failing.iter_mut().for_each(|failing| failing.target.clear());
        self.changed.clear();
        self.last_thought = None;
    }
}

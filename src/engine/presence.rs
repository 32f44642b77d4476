//! Whether a session is at work or needs the user, and since when.

use std::collections::VecDeque;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::handlers::HandlerStates;
use crate::model::alarm::AlarmRule;
use crate::model::event::Event;
use crate::model::mood::Mood;
use crate::model::request::Request;
use crate::util::bounded::push_bounded;
use crate::util::processes::ProcessId;
use crate::util::text::cut;

const MAX_WAITS: usize = 4;
const MAX_BEGUN_CALLS: usize = 8;
const ALARM_CHARS: usize = 200;
/// Hooks run side by side, so what came just before a request may reach us this long after it.
const RACE: TimeDelta = TimeDelta::seconds(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Working,
    /// For the user's permission or answer.
    Waiting,
    Stuck,
    /// Between turns.
    Done,
    Closed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Presence {
    /// `None` while the session is off, as its turns are not followed then.
    pub state: Option<State>,
    pub since: DateTime<Utc>,
    /// The host's process, by which its death is noticed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<ProcessId>,
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub waits: VecDeque<Wait>,
    /// What made it stuck.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alarm: Option<String>,
    /// The calls that have begun and not ended. The end of one says nothing of a wait for another.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    begun: VecDeque<u32>,
    /// The latest call to run our own `dismiss`.
    #[serde(skip_serializing_if = "Option::is_none")]
    dismissing: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    pub request: Request,
    pub since: DateTime<Utc>,
    subagent: bool,
}

impl Presence {
    /// Whether the agent is running our own `dismiss` now.
    pub fn is_dismissing(&self) -> bool {
        self.dismissing.is_some_and(|call| self.begun.contains(&call))
    }

    /// Most hosts do not report the user's reply, so a wait ends at the first sign of work.
    pub(super) fn observe(&mut self, now: DateTime<Utc>, subagent: bool, event: &Event) {
        match event {
            Event::UserAsked(request) => self.add_wait(now, subagent, request),
            Event::UserReplied(id) => self.waits.retain(|wait| wait.request.reply_id != Some(*id)),
            Event::ToolStarting(tool) => {
                push_bounded(&mut self.begun, tool.call, MAX_BEGUN_CALLS);
                if tool.target.contains("inner-os")
                    && tool.actions.iter().any(|it| it.has_word("dismiss"))
                {
                    self.dismissing = Some(tool.call);
                }
                self.see_work(subagent, now - RACE);
            }
            Event::Text(..) | Event::Answer(_) => self.see_work(subagent, now - RACE),
            Event::ToolFinished(tool) => self.end_call(now, subagent, tool.call),
            Event::Alarm { rule, text } if *rule != AlarmRule::Leak && !subagent => {
                self.alarm = Some(cut(text, ALARM_CHARS));
            }
            Event::SessionStarted
            | Event::Prompt(_)
            | Event::SentBack(_)
            | Event::TurnEnded(_)
            | Event::SessionEnded
                if !subagent =>
            {
                self.waits.clear();
                self.begun.clear();
            }
            _ => {}
        }
    }

    pub(super) fn update(
        &mut self,
        now: DateTime<Utc>,
        is_enabled: bool,
        handlers: &HandlerStates,
    ) {
        let state = if !is_enabled {
            None
        } else if handlers.activity.has_session_ended() {
            Some(State::Closed)
        } else if !self.waits.is_empty() {
            Some(State::Waiting)
        } else if handlers.activity.is_between_turns() {
            Some(State::Done)
        } else if handlers.mood.mood == Mood::Stuck {
            Some(State::Stuck)
        } else {
            Some(State::Working)
        };
        if state != self.state {
            self.state = state;
            self.since = now;
        }
        if handlers.mood.mood != Mood::Stuck {
            self.alarm = None;
        }
    }

    pub(super) fn forget_text(&mut self) {
        self.alarm = None;
        for wait in &mut self.waits {
            wait.request.label.clear();
        }
    }

    fn add_wait(&mut self, now: DateTime<Utc>, subagent: bool, request: &Request) {
        // Claude Code follows its request with a notification, which does not name the call.
        let is_vague = request.call.is_none() && request.reply_id.is_none();
        if !self.waits.iter().any(|wait| is_vague || wait.request == *request) {
            let wait = Wait { request: request.clone(), since: now, subagent };
            push_bounded(&mut self.waits, wait, MAX_WAITS);
        }
    }

    fn end_call(&mut self, now: DateTime<Utc>, subagent: bool, call: u32) {
        let begun = self.begun.iter().position(|begun| *begun == call);
        let was_begun = begun.and_then(|index| self.begun.remove(index)).is_some();
        let is_waited_for = self.waits.iter().any(|wait| wait.request.call == Some(call));
        self.waits.retain(|wait| match wait.request.call {
            Some(waited_for) => waited_for != call,
            None => is_waited_for || subagent || wait.request.reply_id.is_some(),
        });
        // The user may have changed the call, and then it is not the one that began.
        if !was_begun && !is_waited_for {
            self.see_work(subagent, now);
        }
    }

    /// Ends the main agent's waits up to this time. Subagents cannot be told apart.
    fn see_work(&mut self, subagent: bool, time: DateTime<Utc>) {
        self.waits.retain(|wait| {
            subagent || wait.subagent || wait.request.reply_id.is_some() || wait.since > time
        });
    }
}

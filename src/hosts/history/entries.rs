//! Collects what a host's reader finds. It pairs calls with their results, drops what the host
//! wrote twice, and marks the ends of turns, which transcripts leave out.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::config::voice::TAG;
use crate::hosts::decoded::MAX_ANSWER_BYTES;
use crate::model::event::{Event, TurnEnd};
use crate::model::tool::{JobNews, Tool};
use crate::util::bounded::push_bounded;
use crate::util::text;

const MAX_OPEN_CALLS: usize = 500;
/// Between once and twice this many rows are remembered, to tell those that come again.
const REMEMBERED_ROWS: usize = 100_000;

pub struct Entry {
    pub time: DateTime<Utc>,
    pub event: Event,
    pub subagent: bool,
    /// Of a prompt or a finished call: the same in each copy, such as a fork of the session has.
    pub identity: Option<u64>,
}

/// A call whose result has not come yet.
pub struct OpenCall {
    pub id: String,
    pub tool: Tool,
    /// The call's arguments that are needed to read its result.
    pub input: Value,
    time: DateTime<Utc>,
    subagent: bool,
}

#[derive(Default)]
pub struct Entries {
    pub(super) ready: VecDeque<Entry>,
    /// How many results of calls were read, and how many calls had none.
    pub(super) results: usize,
    pub(super) unanswered: usize,
    pub(super) unread: usize,
    /// `time` and `subagent` describe the row being read.
    pub time: DateTime<Utc>,
    pub subagent: bool,
    open_calls: VecDeque<OpenCall>,
    seen: HashSet<u64>,
    seen_earlier: HashSet<u64>,
    is_in_turn: bool,
    /// The last message is the turn's answer unless a call follows. Reading an answer is costly, so
    /// it waits.
    last_message: Option<String>,
}

impl Entries {
    pub(super) fn starting_at(time: DateTime<Utc>) -> Self {
        Self { time, ..Self::default() }
    }

    /// A row with no time of its own keeps that of the row before.
    pub fn set_time(&mut self, text: &str) {
        if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            self.time = time.to_utc();
        }
    }

    pub fn add(&mut self, event: Event) {
        self.push(event, None);
    }

    pub fn add_job_news(&mut self, news: impl IntoIterator<Item = JobNews>) {
        for news in news {
            self.add(Event::Job(news));
        }
    }

    /// Whether this is the first time that the row or call with this id comes. An empty id says
    /// nothing, so it is always new.
    pub fn is_new(&mut self, id: &str, detail: impl Hash) -> bool {
        let key = identity((id, detail));
        if self.seen.len() >= REMEMBERED_ROWS {
            self.seen_earlier = std::mem::take(&mut self.seen);
        }
        id.is_empty() || (!self.seen_earlier.contains(&key) && self.seen.insert(key))
    }

    /// `id` tells this turn from those of all other sessions, or is empty.
    pub fn add_prompt(&mut self, id: &str, text: &str) {
        // Some hosts pass off as a prompt the words with which we sent the agent back.
        if self.subagent || text.starts_with(TAG) {
            return;
        }
        self.end_turn(TurnEnd::Answered);
        let identity = if id.is_empty() { None } else { Some(identity(id)) };
        self.push(Event::Prompt(String::new()), identity);
    }

    pub fn add_message(&mut self, text: &str) {
        if self.subagent {
            return;
        }
        if text.contains("InnerOS") {
            self.add(Event::Text(text.into(), None));
        }
        if !text.trim().is_empty() {
            self.is_in_turn = true;
            self.last_message = Some(text::tail(text, MAX_ANSWER_BYTES).into());
        }
    }

    pub fn end_turn(&mut self, end: TurnEnd) {
        if self.subagent {
            return;
        }
        // A subagent in the background may still get its result.
        let (of_subagents, unanswered): (VecDeque<_>, _) =
            self.open_calls.drain(..).partition(|call| call.subagent);
        self.open_calls = of_subagents;
        self.unanswered += unanswered.len();
        for call in unanswered {
            // Nothing shows that it did anything.
            self.finish_call(call, Tool::refused);
        }
        if let Some(answer) = self.last_message.take() {
            self.add(Event::Answer(answer));
        }
        if self.is_in_turn {
            self.add(Event::TurnEnded(end));
            self.is_in_turn = false;
        }
    }

    /// The host has recorded a call, and not how it went.
    pub fn add_unread_call(&mut self) {
        self.unread += 1;
    }

    pub fn open_call(&mut self, id: &str, tool: Tool, input: Value) {
        let call =
            OpenCall { id: id.into(), tool, input, time: self.time, subagent: self.subagent };
        push_bounded(&mut self.open_calls, call, MAX_OPEN_CALLS);
    }

    pub fn has_open_call(&self) -> bool {
        !self.open_calls.is_empty()
    }

    pub fn is_open(&self, id: &str) -> bool {
        self.open_calls.iter().any(|call| call.id == id)
    }

    pub fn take_call(&mut self, id: &str) -> Option<OpenCall> {
        let index = self.open_calls.iter().position(|call| call.id == id)?;
        self.results += 1;
        self.open_calls.remove(index)
    }

    pub fn finish_call(&mut self, call: OpenCall, end: impl FnOnce(Tool) -> Tool) {
        self.add_call_made_at(call.time, &call.id, end(call.tool));
    }

    /// For a call that one row tells from start to end.
    pub fn add_call(&mut self, id: &str, tool: Tool) {
        self.results += 1;
        self.add_call_made_at(self.time, id, tool);
    }

    /// The time is part of what makes a call the same, as a redacted file has one id for many.
    fn add_call_made_at(&mut self, time: DateTime<Utc>, id: &str, tool: Tool) {
        if self.is_new(id, (tool.call, time)) {
            if !self.subagent {
                self.last_message = None;
            }
            let identity = identity((id, tool.call));
            self.push(Event::ToolFinished(tool), Some(identity));
        }
    }

    fn push(&mut self, event: Event, identity: Option<u64>) {
        self.is_in_turn |= !self.subagent && !matches!(event, Event::Compacted | Event::Job(_));
        self.ready.push_back(Entry { time: self.time, event, subagent: self.subagent, identity });
    }
}

fn identity(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

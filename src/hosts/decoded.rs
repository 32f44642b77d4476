//! A payload in our own words.

use std::path::PathBuf;

use chrono::TimeDelta;
use serde_json::Value;

use super::common::json::{MAX_ID_BYTES, given};
use super::{Call, Transcripts};
use crate::model::event::{Event, Key, KeyedEvent, Loss, TurnEnd};
use crate::model::hook::Hook;
use crate::model::route::Route;
use crate::model::tool::{JobNews, Tool};
use crate::util::hash::{StableHash, hash};
use crate::util::text;

pub const MAX_ANSWER_BYTES: usize = 16 * 1024;

#[derive(Default)]
pub struct Decoded {
    pub session: Option<String>,
    pub folder: Option<PathBuf>,
    /// Where the agent is now, if that is not `folder`. Claude Code and Hermes tell both.
    pub working_folder: Option<PathBuf>,
    pub subagent: bool,
    /// A program, not a person, reads this run's output.
    pub scripted: bool,
    pub fork: Option<Fork>,
    /// How far the host's transcript has now been read. The next call gets it back.
    pub bookmark: Option<u64>,
    /// The host's own record of the session.
    pub transcript: Option<PathBuf>,
    pub command: Option<TypedCommand>,
    pub events: Vec<KeyedEvent>,
    pub route: Route,
}

pub enum Fork {
    Of(String),
    OfUnknown,
}

/// Text from the chat that may be a command of ours.
pub enum TypedCommand {
    /// Any prompt.
    Prompt(String),
    /// What followed our command's name.
    Arguments(String),
    /// Arguments from the model rather than the user, through the tool that OpenCode gives it.
    ToolArguments(String),
}

impl Decoded {
    pub(super) fn new(session: Option<&str>, folder: Option<&str>) -> Self {
        Self {
            session: session.and_then(given).map(String::from),
            folder: folder.and_then(given).map(PathBuf::from),
            ..Self::default()
        }
    }

    /// There is nothing to record and nothing can be said, so the session need not be opened.
    pub fn is_idle(&self) -> bool {
        let can_speak = self.route.reaches_model() || self.route.builds_system_prompt;
        self.events.is_empty() && self.bookmark.is_none() && !can_speak
    }

    pub(super) fn add(&mut self, event: Event) {
        self.events.push(event.into());
    }

    /// An event that counts once, however often one with this identity arrives.
    pub(super) fn add_once(&mut self, identity: impl StableHash, event: Event) {
        self.events.push(KeyedEvent { key: Key::Unique(hash(identity)), event });
    }

    pub(super) fn add_tool_starting(&mut self, id: Option<&Value>, tool: Tool) {
        self.events.push(KeyedEvent { key: call_key(id), event: Event::ToolStarting(tool) });
    }

    pub(super) fn add_tool_finished(&mut self, id: Option<&Value>, tool: Tool) {
        self.events.push(KeyedEvent { key: call_key(id), event: Event::ToolFinished(tool) });
    }

    /// For the call that has just been added as finished.
    pub(super) fn set_duration(&mut self, milliseconds: &Value) {
        if let Some(Event::ToolFinished(tool)) = self.events.last_mut().map(|it| &mut it.event) {
            let milliseconds = milliseconds.as_u64().and_then(|it| u32::try_from(it).ok());
            tool.duration = milliseconds.map(|it| TimeDelta::milliseconds(it.into()));
        }
    }

    /// The start or the end of a call that has no id, so that the host's timestamp stands for one.
    pub(super) fn add_timed(&mut self, timestamp: Option<&Value>, event: Event) {
        let (phase, call) = match &event {
            Event::ToolStarting(tool) => (0_u32, tool.call),
            Event::ToolFinished(tool) => (1, tool.call),
            _ => (2, 0),
        };
        let key =
            usable(timestamp).map_or(Key::None, |time| Key::Unique(hash((phase, time, call))));
        self.events.push(KeyedEvent { key, event });
    }

    pub(super) fn add_job_news(&mut self, news: impl IntoIterator<Item = JobNews>) {
        self.events.extend(news.into_iter().map(|news| Event::Job(news).into()));
    }

    pub(super) fn add_text(&mut self, text: &str) {
        // Only text that may hold an aside is worth opening the session for.
        if text.contains("InnerOS") {
            self.add(Event::Text(text.into(), None));
        }
    }

    /// A whole message, which is the turn's last unless a call follows it.
    pub(super) fn add_answer(&mut self, text: &str) {
        self.add_text(text);
        if !text.trim().is_empty() {
            self.add(Event::Answer(text::tail(text, MAX_ANSWER_BYTES).into()));
        }
    }

    /// `is_again` if a hook, ours or another, sent the agent back from its last stop.
    pub(super) fn add_stop(&mut self, is_again: bool, answer: &str, end: TurnEnd) {
        if is_again {
            self.add(Event::Continued { after_prompt: false });
        }
        self.add_answer(answer);
        self.add(Event::TurnEnded(end));
        self.route.can_send_back = true;
    }

    /// Before a prompt: ends the last turn, if only the transcript shows that an error has done so.
    pub(super) fn add_unreported_failure(&mut self, call: &Call, host: &dyn Transcripts) {
        if call.hook == Hook::Prompt
            && !self.subagent
            && self.transcript.as_ref().is_some_and(|path| host.ends_in_error(path))
            && call.remembered(self).prompt.is_some()
        {
            self.add(Event::TurnEnded(TurnEnd::Failed));
        }
    }

    /// A stop that is no end, as a subagent is still at work.
    pub(super) fn add_pause(&mut self, message: &str) {
        self.add_text(message);
        self.add(Event::Paused);
    }

    /// A prompt that we can answer ourselves, if it turns out to be a command of ours.
    pub(super) fn add_prompt(&mut self, prompt: &str) {
        self.command = Some(TypedCommand::Prompt(text::head(prompt, MAX_ID_BYTES).into()));
        self.add(Event::Prompt(prompt.into()));
        self.route.can_refuse_prompt = true;
    }

    /// A compaction that drops the voice.
    pub(super) fn add_compaction(&mut self) {
        self.add(Event::Compacted);
        self.add(Event::ContextLost(Loss::Everything));
    }
}

fn call_key(id: Option<&Value>) -> Key {
    usable(id).map_or(Key::None, |id| Key::CallId(hash(id)))
}

fn usable(id: Option<&Value>) -> Option<&Value> {
    id.filter(|id| !id.is_null() && *id != "")
}

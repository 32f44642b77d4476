//! What a plugin may answer. `docs/plugins.md` describes it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::event::PluginEvent;
use super::manifest::{Format, Plugin};
use super::message::Origin;
use super::run::Task;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::Wording;
use crate::engine::Effect;
use crate::model::reply::Verdict;
use crate::util::error::{Error, Result, fail};
use crate::util::text::{excerpt, label};

const MAX_TEXT_CHARS: usize = 400;
/// A reason to continue often quotes a test's output.
const MAX_REASON_TO_CONTINUE_CHARS: usize = 2000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<PluginVerdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// The reason, or `true` beside one. Any value is read, since version 1 ignored this key.
    #[serde(rename = "continue", default, skip_serializing_if = "Value::is_null")]
    go_on: Value,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PluginVerdict {
    Deny,
    Ask,
}

/// What becomes of an answer.
#[derive(Default)]
pub struct Reading {
    pub effects: Vec<Effect>,
    /// Why some part of it has no effect.
    pub unused: Vec<String>,
    /// The user need not be asked about what the plugin was shown.
    pub allows: bool,
}

/// Who answers, and at what.
pub struct Asked<'a> {
    plugin: &'a str,
    format: Format,
    pub event: PluginEvent,
    pub task: &'a Task<'a>,
    pub origin: &'a Origin<'a>,
    pub words: &'a Wording,
}

impl Answer {
    pub fn parse(stdout: &str) -> Result<Self> {
        let text = stdout.trim_start_matches(crate::util::files::BOM).trim();
        if text.is_empty() {
            return Ok(Self::default());
        }
        if !text.starts_with('{') {
            fail!("its answer is not a JSON object");
        }
        serde_json::from_str(text)
            .map_err(|error| Error::Plain(format!("its answer is not valid: {error}")))
    }

    pub fn read(&self, asked: &Asked) -> Reading {
        let mut reading = Reading::default();
        let event = asked.event;
        let reason = self.reason.clone().unwrap_or_else(|| asked.words.word(Phrase::NoReason));
        if let Some(note) = given(self.note.as_deref()) {
            if matches!(event, PluginEvent::PostResponse | PluginEvent::SessionEnd) {
                reading.cannot_use("a note", asked, "the model has stopped");
            } else {
                reading.effects.push(Effect::Note(asked.signed(note, MAX_TEXT_CHARS)));
            }
        }
        if let Some(notice) = given(self.notice.as_deref()) {
            reading.effects.push(asked.notice(asked.signed(notice, MAX_TEXT_CHARS)));
        }
        match self.verdict {
            Some(_) if !event.is_gate() => {
                reading.cannot_use("a verdict", asked, "that is for pre-tool and pre-commit");
            }
            Some(PluginVerdict::Deny) => reading
                .effects
                .push(Effect::Verdict(Verdict::Deny(asked.signed(&reason, MAX_TEXT_CHARS)))),
            Some(PluginVerdict::Ask) => reading
                .effects
                .push(Effect::Verdict(Verdict::Ask(asked.signed(&reason, MAX_TEXT_CHARS)))),
            None => {}
        }
        match (&self.go_on, given(self.go_on.as_str().or(self.reason.as_deref()))) {
            (Value::Null | Value::Bool(false), _) => {}
            (Value::String(_) | Value::Bool(true), Some(reason)) => {
                reading.send_back(asked, asked.signed(reason, MAX_REASON_TO_CONTINUE_CHARS));
            }
            _ => reading.cannot_use("continue", asked, "it needs a reason for the model"),
        }
        for key in self.unknown.keys().take(3) {
            reading.cannot_use(&format!("'{}'", label(key)), asked, "no answer has that key");
        }
        reading
    }
}

impl Reading {
    pub fn cannot_use(&mut self, what: &str, asked: &Asked, why: &str) {
        self.unused.push(format!("{what} at {} has no effect: {why}", asked.event.name()));
    }

    pub fn send_back(&mut self, asked: &Asked, reason: String) {
        if asked.event != PluginEvent::PostResponse {
            self.cannot_use("continue", asked, "that is for post-response");
        } else if asked.task.was_interrupted {
            // The user has stopped the turn, and a plugin does not start it again.
        } else if asked.origin.route.can_send_back {
            self.effects.push(Effect::Continue { plugin: asked.short_name(), reason });
        } else {
            let why = format!("{} could not send the agent back from this stop", asked.origin.host);
            self.cannot_use("continue", asked, &why);
            self.effects.push(asked.notice(excerpt(&reason, MAX_TEXT_CHARS)));
        }
    }
}

impl<'a> Asked<'a> {
    pub fn new(
        name: &'a str,
        plugin: &Plugin,
        task: &'a Task<'a>,
        origin: &'a Origin<'a>,
        words: &'a Wording,
    ) -> Self {
        Self { plugin: name, format: plugin.format, event: task.event, task, origin, words }
    }

    pub fn short_name(&self) -> String {
        excerpt(self.plugin, 40)
    }

    /// A notice is journaled, unless it may quote a prompt or a text that was never redacted.
    fn notice(&self, text: String) -> Effect {
        if self.format == Format::ClaudeCode || self.event == PluginEvent::Prompt {
            Effect::Relayed(text)
        } else {
            Effect::Notice(text)
        }
    }

    /// A plugin's text, on one line and under its name.
    pub fn signed(&self, text: &str, chars: usize) -> String {
        self.sign(&excerpt(text, chars))
    }

    pub fn sign(&self, text: &str) -> String {
        self.words.say(Phrase::Plugin, &[("name", &self.short_name()), ("text", &text)])
    }
}

pub fn given(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

//! What a plugin reads, and what it may answer. `docs/plugins.md` describes both.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::event::PluginEvent;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::Wording;
use crate::engine::Effect;
use crate::model::event::Event;
use crate::model::reply::Verdict;
use crate::model::tool::Tool;
use crate::shell;
use crate::util::error::{Error, Result, fail};
use crate::util::paths;
use crate::util::redact::redact;
use crate::util::text::{excerpt, head};

pub const VERSION: u32 = 1;
const MAX_TEXT_BYTES: usize = 256 * 1024;

/// Where an event happened.
pub struct Origin<'a> {
    pub host: &'a str,
    pub session: Option<&'a str>,
    pub project: &'a Path,
    pub subagent: bool,
}

/// One of our events, under one of the names by which plugins know it.
pub struct Message<'a> {
    pub name: PluginEvent,
    event: &'a Event,
}

impl<'a> Message<'a> {
    pub fn about(event: &'a Event) -> impl Iterator<Item = Self> {
        PluginEvent::fired_by(event).iter().map(move |&name| Self { name, event })
    }

    pub fn tool(&self) -> Option<&Tool> {
        match self.event {
            Event::ToolStarting(tool) | Event::ToolFinished(tool) => Some(tool),
            _ => None,
        }
    }

    pub fn to_json(&self, origin: &Origin) -> Value {
        let mut json = json!({
            "v": VERSION,
            "event": self.name,
            "time": chrono::Utc::now(),
            "host": origin.host,
            "session": origin.session,
            "project": paths::text(origin.project),
            "subagent": origin.subagent,
        });
        match self.event {
            Event::Prompt(text) | Event::Aside(text) => {
                json["text"] = json!(redact(head(text, MAX_TEXT_BYTES)));
            }
            Event::ToolStarting(tool) => json["tool"] = describe(tool),
            Event::ToolFinished(tool) => {
                json["tool"] = describe(tool);
                json["outcome"] = json!(tool.outcome);
                json["output"] = json!(tool.output_redacted());
            }
            Event::TurnEnded { interrupted } => json["interrupted"] = json!(interrupted),
            Event::Alarm { rule, text } => {
                json["rule"] = json!(rule.name());
                json["text"] = json!(text);
            }
            Event::MoodChanged(mood) => json["mood"] = json!(mood),
            _ => {}
        }
        json
    }
}

fn describe(tool: &Tool) -> Value {
    let target = head(&tool.target, MAX_TEXT_BYTES);
    let is_shell = tool.shell.is_some();
    json!({
        "name": tool.name,
        "kind": tool.kind,
        "shell": is_shell,
        "target": if is_shell { shell::redact(target) } else { redact(target) },
        "truncated": tool.target.len() > MAX_TEXT_BYTES,
    })
}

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
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PluginVerdict {
    Deny,
    Ask,
}

impl Answer {
    pub fn parse(stdout: &str) -> Result<Self> {
        let text = stdout.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            return Ok(Self::default());
        }
        if !text.starts_with('{') {
            fail!("its answer is not a JSON object");
        }
        serde_json::from_str(text)
            .map_err(|error| Error::Plain(format!("its answer is not valid: {error}")))
    }

    pub fn effects(self, plugin: &str, event: PluginEvent, words: &Wording) -> Vec<Effect> {
        let mut effects = Vec::new();
        if let Some(note) = self.note.filter(|note| !note.trim().is_empty()) {
            effects.push(Effect::Note(signed(words, plugin, &note)));
        }
        if let Some(notice) = self.notice.filter(|notice| !notice.trim().is_empty()) {
            effects.push(Effect::Notice(signed(words, plugin, &notice)));
        }
        if let Some(verdict) = self.verdict
            && event.is_gate()
        {
            let reason = self.reason.unwrap_or_else(|| words.word(Phrase::NoReason));
            let reason = signed(words, plugin, &reason);
            effects.push(Effect::Verdict(match verdict {
                PluginVerdict::Deny => Verdict::Deny(reason),
                PluginVerdict::Ask => Verdict::Ask(reason),
            }));
        }
        effects
    }
}

/// A plugin's text, on one line and under its name.
fn signed(words: &Wording, plugin: &str, text: &str) -> String {
    words.say(Phrase::Plugin, &[("name", &excerpt(plugin, 40)), ("text", &excerpt(text, 400))])
}

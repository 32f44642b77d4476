//! What a plugin reads, and what it may answer. `docs/plugins.md` describes both.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::event::Event;
use crate::handlers::{Effect, Effects, Verdict};
use crate::redact::redact;
use crate::text::{excerpt, head};
use crate::tool::Tool;
use crate::voice::wording::Wording;

pub const VERSION: u32 = 1;
const MAX_TEXT: usize = 256 * 1024;

pub const EVENTS: [&str; 12] = [
    "session-start",
    "prompt",
    "pre-tool",
    "post-tool",
    "post-tool-failure",
    "pre-commit",
    "pre-compact",
    "post-response",
    "session-end",
    "thought",
    "alarm",
    "mood",
];

/// The events at which a call can still be refused.
pub fn is_gate(event: &str) -> bool {
    matches!(event, "pre-tool" | "pre-commit")
}

#[derive(Serialize)]
pub struct Origin<'a> {
    pub host: &'a str,
    pub session: Option<&'a str>,
    #[serde(serialize_with = "crate::paths::serialize")]
    pub project: &'a Path,
    pub subagent: bool,
}

pub struct Message<'a> {
    pub name: &'static str,
    event: &'a Event,
}

impl<'a> Message<'a> {
    pub fn about(event: &'a Event) -> Vec<Self> {
        let names: &[_] = match event {
            Event::SessionStarted | Event::SessionReset => &["session-start"],
            Event::Prompt(_) => &["prompt"],
            Event::ToolStarting(tool) if tool.script.as_ref().is_some_and(|it| it.commits) => {
                &["pre-tool", "pre-commit"]
            }
            Event::ToolStarting(_) => &["pre-tool"],
            Event::ToolFinished(tool) if tool.failed() => &["post-tool-failure"],
            Event::ToolFinished(_) => &["post-tool"],
            Event::Compacted => &["pre-compact"],
            Event::TurnEnded { .. } => &["post-response"],
            Event::SessionEnded => &["session-end"],
            Event::Thought(_) => &["thought"],
            Event::Alarm { .. } => &["alarm"],
            Event::MoodChanged(_) => &["mood"],
            Event::Text(..) | Event::ContextLost(_) => &[],
        };
        names.iter().map(|name| Self { name, event }).collect()
    }

    pub fn tool(&self) -> Option<&Tool> {
        match self.event {
            Event::ToolStarting(tool) | Event::ToolFinished(tool) => Some(tool),
            _ => None,
        }
    }

    pub fn to_json(&self, origin: &Origin) -> Value {
        let clean = |text: &str| redact(head(text, MAX_TEXT)).into_owned();
        let describe = |tool: &Tool| {
            let truncated = tool.target.len() > MAX_TEXT;
            let is_shell = tool.script.is_some();
            let target = if is_shell {
                crate::shell::redact(head(&tool.target, MAX_TEXT)).into_owned()
            } else {
                clean(&tool.target)
            };
            json!({"name": tool.name, "kind": tool.kind, "shell": is_shell, "target": target, "truncated": truncated})
        };
        let own = match self.event {
            Event::Prompt(text) | Event::Thought(text) => json!({"text": clean(text)}),
            Event::ToolStarting(tool) => json!({"tool": describe(tool)}),
            Event::ToolFinished(tool) => {
                json!({"tool": describe(tool), "outcome": tool.outcome, "output": tool.output_redacted()})
            }
            Event::TurnEnded { interrupted } => json!({"interrupted": interrupted}),
            Event::Alarm { rule, text } => json!({"rule": rule, "text": text}),
            Event::MoodChanged(mood) => json!({"mood": mood}),
            _ => json!({}),
        };
        let parts = [json!({"v": VERSION, "event": self.name, "time": chrono::Utc::now()}), json!(origin), own];
        parts.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Ruling>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Ruling {
    Deny,
    Ask,
}

impl Answer {
    pub fn parse(stdout: &str) -> Result<Self> {
        match stdout.trim_start_matches('\u{feff}').trim() {
            "" => Ok(Self::default()),
            text if !text.starts_with('{') => Err(Error::plain("its answer is not a JSON object")),
            text => {
                serde_json::from_str(text).map_err(|error| Error::Plain(format!("its answer is not valid: {error}")))
            }
        }
    }

    pub fn effects(self, plugin: &str, message: &Message, words: &Wording) -> Effects {
        let signed =
            |text: String| words.say("plugin", &[("name", &excerpt(plugin, 40)), ("text", &excerpt(&text, 400))]);
        let said = |text: Option<String>| text.filter(|it| !it.trim().is_empty()).map(signed);
        let verdict = self.verdict.filter(|_| is_gate(message.name)).map(|ruling| {
            let reason = signed(self.reason.unwrap_or_else(|| words.word("no_reason")));
            Effect::Verdict(match ruling {
                Ruling::Deny => Verdict::Deny(reason),
                Ruling::Ask => Verdict::Ask(reason),
            })
        });
        [said(self.note).map(Effect::Note), said(self.notice).map(Effect::Notice), verdict]
            .into_iter()
            .flatten()
            .collect()
    }
}

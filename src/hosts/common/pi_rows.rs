//! The rows of a session of pi. OpenClaw is built on it, and has the same with other tools.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::json::{OrEmpty, text_blocks};
use crate::config::voice::TAG;
use crate::hosts::history::{Entries, Header, RowReader, leading_types, parse_part};
use crate::model::event::{Event, TurnEnd};
use crate::model::tool::{JobNews, Tool};

/// A call's result, without the note that our shim has added.
pub struct ToolResult<'a> {
    pub input: &'a Value,
    pub content: &'a Value,
    pub details: &'a Value,
    pub is_error: bool,
}

pub struct Reader {
    pub called: fn(&str, &Value) -> Tool,
    pub returned: fn(Tool, &ToolResult) -> Tool,
    pub polled: fn(&str, &ToolResult) -> Vec<JobNews>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row<'a> {
    r#type: &'a str,
    id: &'a str,
    timestamp: &'a str,
    message: Message<'a>,
    /// Only the first row has these two.
    cwd: Option<String>,
    version: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    role: &'a str,
    content: Value,
    stop_reason: Option<&'a str>,
    #[serde(borrow)]
    tool_call_id: Cow<'a, str>,
    #[serde(borrow)]
    details: Option<&'a RawValue>,
    is_error: bool,
}

/// Also returns the version of the format.
pub fn header(row: &[u8]) -> Option<(Header, u32)> {
    leading_types(row).next().filter(|kind| kind == b"session")?;
    let row: Row = serde_json::from_slice(row).ok()?;
    let (id, folder) = (row.id.into(), row.cwd?.into());
    Some((
        Header { id, folder, began: row.timestamp.parse().ok(), ..Header::default() },
        row.version,
    ))
}

impl RowReader for Reader {
    fn read(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()> {
        if leading_types(row).next().is_some_and(|kind| kind.starts_with(b"custom")) {
            return Ok(());
        }
        let Row { r#type, id, timestamp, mut message, .. } = serde_json::from_slice(row)?;
        let details = parse_part(message.details)?;
        if !entries.is_new(id, timestamp) {
            return Ok(());
        }
        entries.set_time(timestamp);
        match (r#type, message.role) {
            ("compaction", _) => entries.add(Event::Compacted),
            // OpenClaw saves this command as if it were a prompt.
            ("message", "user") if message.content.text().split(' ').next() == Some("/compact") => {
            }
            ("message", "user") => {
                entries.add_prompt(&format!("{id}{timestamp}"), &text_blocks(&message.content));
            }
            ("message", "assistant") => self.add_reply(&message, entries),
            ("message", "toolResult") => {
                let Some(mut call) = entries.take_call(&message.tool_call_id) else {
                    return Ok(());
                };
                if let Some(blocks) = message.content.as_array_mut().filter(|it| it.len() > 1) {
                    blocks.pop_if(|block| {
                        block["text"].text().starts_with(TAG.trim_end_matches(']'))
                    });
                }
                let (input, content) = (&call.input.take(), &message.content);
                let result =
                    ToolResult { input, content, details: &details, is_error: message.is_error };
                let news = (self.polled)(&call.tool.name, &result);
                entries.finish_call(call, |tool| (self.returned)(tool, &result));
                entries.add_job_news(news);
            }
            _ => {}
        }
        Ok(())
    }

    fn signs_of_call(&self) -> &'static [&'static str] {
        &["\"toolCallId\""]
    }
}

impl Reader {
    fn add_reply(&self, message: &Message, entries: &mut Entries) {
        entries.add_message(&text_blocks(&message.content));
        for block in message.content.items().iter().filter(|block| block["type"] == "toolCall") {
            let tool = (self.called)(block["name"].text(), &block["arguments"]);
            entries.open_call(block["id"].text(), tool, block["arguments"].clone());
        }
        if message.stop_reason == Some("aborted") {
            entries.end_turn(TurnEnd::Interrupted);
        }
    }
}

//! Claude Code's saved sessions. A subagent's rows are in a file of its own or, before version 2,
//! among its parent's.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{ClaudeCode, background, tools};
use crate::config::machine::Machine;
use crate::hosts::Setup;
use crate::hosts::common::json::{OrEmpty, output_text};
use crate::hosts::common::notifications;
use crate::hosts::history::{
    Entries, Header, History, Near, RowReader, files_under, leading_types, parse_part,
};
use crate::model::event::{Event, TurnEnd};
use crate::model::tool::Tool;

const INTERRUPTED: &str = "[Request interrupted";
/// How the text of a user's row begins if it was not sent to the model as a prompt.
const NOT_PROMPTS: [&str; 4] = ["<command-name>", "<local-command", "<bash-", "<system-reminder>"];
/// Rows that begin with such a type repeat what other rows say, and can be most of a file.
const BOOKKEEPING: [&[u8]; 2] = [b"api-request", b"file-history"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    r#type: &'a str,
    subtype: &'a str,
    uuid: &'a str,
    timestamp: &'a str,
    session_id: &'a str,
    #[serde(borrow)]
    cwd: Cow<'a, str>,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    is_api_error_message: bool,
    message: Option<Message<'a>>,
    attachment: Option<Attachment<'a>>,
    /// What a hook gets as `tool_response`.
    tool_use_result: Option<Value>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    #[serde(default, deserialize_with = "blocks")]
    content: Vec<Block<'a>>,
}

#[derive(Deserialize)]
struct Attachment<'a> {
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    r#type: &'a str,
    text: String,
    id: &'a str,
    name: &'a str,
    input: Value,
    tool_use_id: &'a str,
    is_error: Option<bool>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

impl History for ClaudeCode {
    fn saved_files(&self, machine: &Machine) -> Vec<PathBuf> {
        let mut paths = files_under(&self.folder(machine).join("projects"), 6);
        paths.retain(|path| path.extension().is_none_or(|extension| extension != "json"));
        paths
    }

    fn places_near(&self, transcript: &Path) -> Vec<Near> {
        vec![
            Near { name_start: "agent-", ..Near::beside(transcript, 1) },
            Near::under(&transcript.with_extension("").join("subagents"), 3),
        ]
    }

    fn header(&self, transcript: &Path, row: &[u8]) -> Option<Header> {
        let row: Row = serde_json::from_slice(row).ok()?;
        if !matches!(row.r#type, "user" | "assistant") || row.message?.content.is_empty() {
            return None;
        }
        let mut header = Header {
            folder: row.cwd.as_ref().into(),
            began: row.timestamp.parse().ok(),
            ..Header::default()
        };
        // A fork or a resumed session begins with rows that have the older session's id.
        let is_named_by_id = transcript.file_stem()?.len() == row.session_id.len();
        if row.is_sidechain {
            header.parent = Some(row.session_id.into());
        } else if !is_named_by_id {
            header.id = row.session_id.into();
        }
        Some(header)
    }

    fn reader(&self, header: &Header) -> Option<Box<dyn RowReader>> {
        Some(Box::new(Reader { is_of_subagent: header.parent.is_some() }))
    }
}

struct Reader {
    /// The whole file is a subagent's.
    is_of_subagent: bool,
}

impl RowReader for Reader {
    fn read(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()> {
        let first_type = leading_types(row).next().unwrap_or_default();
        if BOOKKEEPING.iter().any(|start| first_type.starts_with(start)) {
            return Ok(());
        }
        let mut row: Row = serde_json::from_slice(row)?;
        entries.set_time(row.timestamp);
        entries.subagent = row.is_sidechain && !self.is_of_subagent;
        let blocks = row.message.take().map(|message| message.content).unwrap_or_default();
        match row.r#type {
            "assistant" if row.is_api_error_message => entries.end_turn(TurnEnd::Failed),
            "assistant" => add_reply(&row, blocks, entries),
            "user" if blocks.iter().any(|block| !block.tool_use_id.is_empty()) => {
                add_results(&row, &blocks, entries)?;
            }
            "user" => add_user_text(&row, &text_of(&blocks), entries),
            // In mid-turn, the end of a background task comes as an attachment.
            "attachment" => {
                let prompt = parse_part(row.attachment.and_then(|attachment| attachment.prompt))?;
                entries.add_job_news(notifications::ends(prompt.text(), false));
            }
            "system" if row.subtype == "compact_boundary" && entries.is_new(row.uuid, ()) => {
                entries.add(Event::Compacted);
            }
            _ => {}
        }
        Ok(())
    }

    fn signs_of_call(&self) -> &'static [&'static str] {
        &["\"tool_use\"", "\"tool_use_id\"", "\"toolUseResult\""]
    }
}

fn add_reply(row: &Row, blocks: Vec<Block>, entries: &mut Entries) {
    let text = text_of(&blocks);
    if !text.is_empty() && entries.is_new(row.uuid, row.timestamp) {
        entries.add_message(&text);
    }
    for block in blocks {
        if block.r#type == "tool_use" {
            let tool = tools::called(block.name, &block.input).run_in(&row.cwd);
            entries.open_call(block.id, tool, block.input);
        }
    }
}

fn add_results(row: &Row, blocks: &[Block], entries: &mut Entries) -> serde_json::Result<()> {
    // The row's own result is that of its only call.
    let own_result = if blocks.len() == 1 { row.tool_use_result.as_ref() } else { None };
    for block in blocks {
        let is_error = block.is_error == Some(true);
        let content = match own_result {
            Some(result) if !is_error => Cow::Borrowed(result),
            _ => Cow::Owned(parse_part(block.content)?),
        };
        let Some(call) = entries.take_call(block.tool_use_id) else { continue };
        let news = background::polled(&call.tool.name, &call.input, &content);
        entries.finish_call(call, |tool| finished(tool, is_error, &content));
        entries.add_job_news(news);
    }
    Ok(())
}

fn finished(tool: Tool, is_error: bool, content: &Value) -> Tool {
    if !is_error {
        return tools::returned(tool, content);
    }
    let error = output_text(content);
    if error.contains(INTERRUPTED) { tool.refused() } else { tools::failed(tool, &error) }
}

fn add_user_text(row: &Row, text: &str, entries: &mut Entries) {
    if row.is_meta || row.is_compact_summary || !entries.is_new(row.uuid, row.timestamp) {
        return;
    }
    if text.starts_with(notifications::START) {
        entries.add_job_news(notifications::ends(text, false));
    } else if text.starts_with(INTERRUPTED) {
        entries.end_turn(TurnEnd::Interrupted);
    } else if !NOT_PROMPTS.iter().any(|start| text.starts_with(start)) {
        let id =
            if row.uuid.is_empty() { String::new() } else { row.uuid.to_owned() + row.timestamp };
        entries.add_prompt(&id, text);
    }
}

fn text_of(blocks: &[Block]) -> String {
    let texts = blocks.iter().filter(|block| block.r#type == "text");
    texts.map(|block| block.text.as_str()).collect::<Vec<_>>().join("\n")
}

/// A message's content is a list of blocks, or one text. An untagged enum would copy it all first.
fn blocks<'de, D: Deserializer<'de>>(content: D) -> Result<Vec<Block<'de>>, D::Error> {
    struct Blocks;

    impl<'de> Visitor<'de> for Blocks {
        type Value = Vec<Block<'de>>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a text or a list of blocks")
        }

        fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
            Ok(vec![Block { r#type: "text", text: text.into(), ..Block::default() }])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(list))
        }
    }

    content.deserialize_any(Blocks)
}

//! The sessions in Hermes's database.

use std::collections::HashSet;
use std::path::PathBuf;

use chrono::DateTime;
use serde::Deserialize;
use serde_json::Value;

use super::{Hermes, tools};
use crate::config::machine::Machine;
use crate::hosts::Setup;
use crate::hosts::common::json::{OrEmpty, text_blocks};
use crate::hosts::history::database::Schema;
use crate::hosts::history::{Entries, Header, History, RowReader};
use crate::model::event::{Event, TurnEnd};
use crate::util::files;
use crate::util::hash::hash;
use crate::util::text::head;

/// A branch has a parent too, but is a session of its own. Rows that the user has undone are read,
/// since what their tools did to the files stays.
const SCHEMA: Schema = Schema {
    sessions: "SELECT id, id, cwd, CASE source WHEN 'subagent' THEN parent_session_id END,
        started_at * 1000,
        (SELECT max(timestamp) FROM messages WHERE session_id = sessions.id) * 1000 FROM sessions",
    keys: "SELECT id FROM messages WHERE session_id = ?1 ORDER BY id",
    row: "SELECT json_object('role', role, 'content', CAST(content AS TEXT), 'calls', tool_calls,
        'call_id', tool_call_id, 'time', timestamp, 'compacted', compacted)
        FROM messages WHERE session_id = ?1 AND id = ?2",
    unread: None,
};
const SUMMARY_MARKS: [&str; 2] = ["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]"];
/// How the messages begin that Hermes writes in the user's name, in the middle of a turn.
const OWN_MESSAGES: [&str; 2] = ["[System: ", "[Your active task list"];
/// Content that is not plain text has this before its JSON.
const JSON_MARK: &str = "\0json:";

#[derive(Deserialize)]
struct Row {
    role: String,
    content: Option<String>,
    /// JSON in a text.
    calls: Option<String>,
    call_id: Option<String>,
    time: f64,
    compacted: Option<u8>,
}

#[derive(Deserialize)]
struct ToolCall {
    id: String,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    /// JSON in a text.
    arguments: Value,
}

impl History for Hermes {
    /// Each profile has a database of its own.
    fn saved_files(&self, machine: &Machine) -> Vec<PathBuf> {
        let active = self.folder(machine);
        let in_profiles = active.parent().filter(|folder| folder.ends_with("profiles"));
        let home = in_profiles.and_then(|folder| folder.parent()).unwrap_or(&active);
        let homes = files::list(&home.join("profiles")).into_iter().chain([home.into()]);
        homes.map(|home| home.join("state.db")).filter(|path| path.exists()).collect()
    }

    fn schema(&self) -> Option<&'static Schema> {
        Some(&SCHEMA)
    }

    fn reader(&self, _header: &Header) -> Option<Box<dyn RowReader>> {
        Some(Box::new(Reader::default()))
    }
}

/// A compaction marks all rows so far, and writes again those that it keeps, around its summary.
#[derive(Default)]
struct Reader {
    /// What identifies each row that a compaction has marked.
    compacted: HashSet<u32>,
    /// The same of the session's first row, with which each such copy begins.
    first: Option<u32>,
    is_in_copy: bool,
}

impl RowReader for Reader {
    fn read(&mut self, row: &[u8], entries: &mut Entries) -> serde_json::Result<()> {
        let row: Row = serde_json::from_slice(row)?;
        let calls: Vec<ToolCall> =
            row.calls.as_deref().map_or(Ok(Vec::new()), serde_json::from_str)?;
        let content = row.content.as_deref().unwrap_or_default();
        let text = match content.strip_prefix(JSON_MARK) {
            Some(json) => text_blocks(&serde_json::from_str(json)?),
            None => content.into(),
        };
        if row.role != "tool" && is_summary(&text) {
            self.is_in_copy = true;
            entries.add(Event::Compacted);
            return Ok(());
        }
        if self.is_a_copy(&row, &calls, &text) {
            return Ok(());
        }
        let time = DateTime::from_timestamp_millis((row.time * 1000.0) as i64);
        entries.time = time.unwrap_or(entries.time);
        match row.role.as_str() {
            "user" if OWN_MESSAGES.iter().any(|start| text.starts_with(start)) => {}
            "user" => entries.add_prompt(&format!("{}{}", hash(&text), row.time), &text),
            "assistant" if text.starts_with("Operation interrupted") => {
                entries.end_turn(TurnEnd::Interrupted);
            }
            "assistant" => {
                entries.add_message(&text);
                for ToolCall { id, function: Function { name, arguments } } in calls {
                    let input = serde_json::from_str(arguments.text()).unwrap_or(arguments);
                    entries.open_call(&id, tools::called(&name, &input), input);
                }
            }
            "tool" => add_result(row.call_id.as_deref().unwrap_or_default(), &text, entries),
            _ => {}
        }
        Ok(())
    }

    fn signs_of_call(&self) -> &'static [&'static str] {
        &["\"role\":\"tool\""]
    }
}

impl Reader {
    /// A copy may have a new time, and shortened arguments or results. It ends at a new row.
    fn is_a_copy(&mut self, row: &Row, calls: &[ToolCall], text: &str) -> bool {
        let key = match row.call_id.as_ref().or(calls.first().map(|call| &call.id)) {
            Some(id) => hash((&row.role, id)),
            None => hash((&row.role, text)),
        };
        let may_be_copy =
            self.is_in_copy || self.first.replace(self.first.unwrap_or(key)) == Some(key);
        self.is_in_copy = may_be_copy && self.compacted.contains(&key);
        if row.compacted == Some(1) {
            self.compacted.insert(key);
        }
        self.is_in_copy
    }
}

/// A summary may also be joined to the end of a message that was kept.
fn is_summary(text: &str) -> bool {
    let searched = if text.starts_with("[PRIOR CONTEXT") { text } else { head(text, 40) };
    SUMMARY_MARKS.iter().any(|mark| searched.contains(mark))
}

fn add_result(id: &str, raw: &str, entries: &mut Entries) {
    let Some(call) = entries.take_call(id) else { return };
    let result = tools::result_in(raw);
    let news = if call.tool.polls { tools::polled(&call.input, &result) } else { Vec::new() };
    // A command that a plugin has refused has no exit code.
    let is_unstarted = call.tool.shell.is_some() && result["exit_code"].is_null();
    entries.finish_call(call, |tool| match result["error"].as_str().filter(|it| !it.is_empty()) {
        _ if raw.starts_with("[Tool execution cancelled") => tool.refused(),
        Some(_) if is_unstarted => tool.refused(),
        error => tools::returned(tool, raw, &result, error),
    });
    entries.add_job_news(news);
}

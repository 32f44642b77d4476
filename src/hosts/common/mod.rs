//! What the hosts' files share, and everything that they import.

pub mod activity;
pub mod includes;
pub mod tools;
pub mod transcript;

use std::hash::Hash;
pub use std::path::{Path, PathBuf};

pub use serde_json::{Value, json};
pub use tools::{Shape, output_text, tool};

pub use super::{About, Activity, Call, Decoded, Fork, Halts, Host, Travel, Typed};
pub use crate::doctor::Problem;
pub use crate::error::Result;
pub use crate::event::{Event, Loss};
pub use crate::hook::Hook;
pub use crate::hook::compose::Reply;
pub use crate::install::json::Dialect;
pub use crate::install::legacy::Leftover;
pub use crate::install::plan::{Plan, Step};
pub use crate::install::site::Site;
pub use crate::machine::Machine;
pub use crate::text::hash;
pub use crate::tool::{Outcome, Tool};

/// More than one host reads this file.
pub const CURSOR_RULE: &str = ".cursor/rules/inner-os.mdc";
pub const CURSOR_RULE_HEADER: &str = "---\ndescription: The inner voice of inner-os\nalwaysApply: true\n---\n";

/// What most hosts pass on from one reply.
pub const USUAL_MAX_CONTEXT: usize = 10_000;

/// No real id or folder is longer, and the state has room for no more.
const MAX_ID_BYTES: usize = 8192;

/// A field that is missing or of the wrong type reads as empty.
pub trait Field {
    fn text(&self) -> &str;
    fn given(&self) -> Option<&str>;
    fn items(&self) -> &[Value];
}

impl Field for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn given(&self) -> Option<&str> {
        self.as_str().filter(|text| (1..=MAX_ID_BYTES).contains(&text.len()))
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}

impl Decoded {
    pub(super) fn new(session: Option<&str>, folder: Option<&str>) -> Self {
        Self { session: session.map(String::from), folder: folder.map(PathBuf::from), ..Self::default() }
    }

    pub(super) fn add(&mut self, event: Event) {
        self.events.push((None, event));
    }

    /// `id` is the call's id or the host's timestamp. With none, the event is never taken for a double.
    pub(super) fn add_tool(&mut self, id: &Value, event: Event) {
        let key = match &event {
            _ if id.is_null() || id == "" => None,
            Event::ToolStarting(tool) => Some(hash((0, id, tool.call))),
            Event::ToolFinished(tool) => Some(hash((1, id, tool.call))),
            _ => None,
        };
        self.events.push((key, event));
    }

    pub(super) fn add_once(&mut self, identity: impl Hash, event: Event) {
        self.events.push((Some(hash(identity)), event));
    }

    pub(super) fn add_text(&mut self, text: &str) {
        // Only text with an aside in it is worth a visit to the session's state.
        if text.contains("InnerOS") {
            self.add(Event::Text(text.into(), None));
        }
    }

    /// A prompt that we could answer ourselves.
    pub(super) fn add_prompt(&mut self, prompt: &str) {
        self.command = Some(Typed::Prompt(crate::text::head(prompt, MAX_ID_BYTES).into()));
        self.add(Event::Prompt(prompt.into()));
    }

    pub(super) fn add_compaction(&mut self) {
        self.add(Event::Compacted);
        self.add(Event::ContextLost(Loss::Everything));
    }
}

/// Prints a reply, leaving out whatever is null: several hosts reject that.
pub fn compact(value: Value) -> String {
    fn pruned(value: Value) -> Option<Value> {
        match value {
            Value::Null => None,
            Value::Object(fields) => {
                Some(fields.into_iter().filter_map(|(key, value)| Some((key, pruned(value)?))).collect())
            }
            Value::Array(items) => Some(items.into_iter().filter_map(pruned).collect()),
            other => Some(other),
        }
    }
    pruned(value).unwrap_or_else(|| json!({})).to_string()
}

/// What our own shims read.
pub fn shim_reply(reply: &Reply) -> String {
    let system = Some(&reply.system).filter(|text| !text.is_empty());
    compact(json!({
        "system": system,
        "note": reply.context(),
        "notice": reply.notice(),
        "answer": reply.answer,
        "deny": reply.refusal(),
    }))
}

/// For a host that draws an answer as Markdown, which would join a table's lines and read its marks.
pub fn as_markdown(answer: &str) -> String {
    let longest_run = answer.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    if answer.contains('\n') { format!("\n{fence}\n{answer}\n{fence}") } else { answer.into() }
}

/// The text blocks of a message.
pub fn text_blocks(content: &Value) -> String {
    let texts = content.items().iter().filter(|block| block["type"].text().eq_ignore_ascii_case("text"));
    content
        .as_str()
        .map_or_else(|| texts.map(|block| block["text"].text()).collect::<Vec<_>>().join("\n"), String::from)
}

pub fn under(folder: &Path, names: &[&str]) -> Vec<PathBuf> {
    names.iter().map(|name| folder.join(name)).collect()
}

pub fn strings<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}

//! What a shell command amounts to: a read, a search, an edit, a check, a commit.

mod checks;
mod leak;
mod outline;
mod parse;
mod programs;
mod redact;
mod script;
mod writes;

pub use redact::redact;
use script::Script;

use crate::model::tool::Tool;
use crate::util::hash::hash;
use crate::util::text;

/// Longer commands are judged by their start.
const MAX_BYTES: usize = 256 * 1024;

/// The call of a tool, of this name, that runs this command line.
pub fn tool(name: &str, command: &str) -> Tool {
    let script = Script::of(command);
    Tool {
        name: Tool::storable_name(name),
        kind: script.kind(),
        target: command.into(),
        label: text::excerpt_by(redact, &script.outline, text::LABEL_CHARS),
        call: hash(command),
        files_read: script.files_read,
        files_changed: script.files_changed,
        leak: script.leak,
        polls: script.polls,
        shell: Some(script.facts),
        ..Tool::default()
    }
}

#[cfg(test)]
mod tests;

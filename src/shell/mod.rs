//! What a command line amounts to: a list of actions, such as a read, an edit or a check.

mod checks;
mod dialect;
mod flags;
mod flow;
mod leak;
mod outline;
mod parse;
mod pattern;
mod programs;
mod redact;
mod rewrites;
mod scope;
mod script;
mod state;
mod syntax;
mod vague;
mod wrappers;
mod writes;

pub use checks::{formatters_in, of_task as check_of_task};
use dialect::Dialect;
pub use pattern::begins_with;
pub use redact::redact;
use script::Script;

use crate::model::tool::Tool;
use crate::util::hash::hash;
use crate::util::text;

/// Longer commands are judged by their start. `docs/rules.md` states this limit.
pub const MAX_BYTES: usize = 4 << 20;

/// The call of a tool, of this name, that runs this command line.
pub fn tool(name: &str, command: &str) -> Tool {
    let mut script = Script::of(Dialect::of(name, command), text::head(command, MAX_BYTES));
    let label = label(&script.outline);
    for action in &mut script.actions {
        action.holds_no_secret = label == script.outline;
    }
    Tool {
        name: Tool::storable_name(name),
        kind: script.kind(),
        target: command.into(),
        label,
        call: hash(command),
        files_read: script.files_read(),
        actions: script.actions,
        leak: script.leak,
        polls: script.polls,
        is_too_large: script.is_cut || command.len() > MAX_BYTES,
        possible_actions: script.shells,
        shell: Some(script.facts),
        ..Tool::default()
    }
}

/// A command without file contents, such as an action's text, as it may be stored and quoted.
pub fn label(outline: &str) -> String {
    text::excerpt_by(redact, outline, text::LABEL_CHARS)
}

#[cfg(test)]
mod tests;

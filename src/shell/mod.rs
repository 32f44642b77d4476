//! What a command line amounts to: a list of actions, such as a read, an edit or a check.

mod checks;
mod contents;
mod flags;
mod flow;
mod label;
mod leak;
mod pattern;
mod programs;
mod redact;
mod rewrites;
mod scope;
mod script;
mod state;
mod vague;
mod wrappers;
mod writes;

pub use checks::{formatters_in, of_task as check_of_task};
pub use pattern::begins_with;
pub use redact::redact;
use script::Script;

use crate::model::tool::Tool;
use crate::util::hash::hash;
use crate::util::sh::dialect::Dialect;
use crate::util::text;

/// Longer commands are judged by their start. `docs/rules.md` states this limit.
pub const MAX_BYTES: usize = 4 << 20;

/// The call of a tool, of this name, that runs this command line.
pub fn tool(name: &str, command: &str) -> Tool {
    let script = Script::of(Dialect::of(name, command), text::head(command, MAX_BYTES));
    Tool {
        name: Tool::storable_name(name),
        kind: script.kind(),
        target: command.into(),
        label: script.label.clone(),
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

/// An action's label, or several joined, at the length that is stored and quoted.
pub fn storable(label: &str) -> String {
    crate::model::label::finish(&label::without_known_secrets(label))
}

#[cfg(test)]
mod tests;

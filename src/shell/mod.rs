//! What a command line amounts to: a list of actions, such as a read, an edit or a check.

mod checks;
mod contents;
mod flags;
mod flow;
mod label;
mod leak;
mod pattern;
mod pipes;
mod programs;
mod redact;
mod rewrites;
mod runs;
mod script;
mod state;
mod vague;
mod wrappers;
mod writes;

pub use checks::{mended_by, of_title as check_of_title};
pub use pattern::begins_with;
pub use redact::redact;
pub use runs::languages_run_by;
use script::Script;

use crate::model::action::{Action, Change, How};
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
        pull_request: script.pull_request,
        polls: script.polls,
        is_too_large: script.is_cut || command.len() > MAX_BYTES,
        possible_actions: script.shells,
        shell: Some(script.facts),
        ..Tool::default()
    }
}

/// The words from Git's verb on. Empty for any other program.
pub fn git_words(action: &Action) -> Vec<&str> {
    let [git, args @ ..] = action.program_words() else { return Vec::new() };
    let mut args = args.iter().map(String::as_str).filter(|_| git == "git").peekable();
    while let Some(flag) = args.next_if(|arg| arg.starts_with('-')) {
        args.next_if(|_| wrappers::takes_value("git", flag));
    }
    args.collect()
}

/// An action's label, or several joined, at the length that is stored and quoted.
pub fn storable(label: &str) -> String {
    crate::model::label::finish(&label::without_known_secrets(label))
}

#[cfg(test)]
mod tests;

/// Whether this change gives a file what some commit holds.
pub fn puts_back(action: &Action, change: &Change) -> bool {
    match git_words(action)[..] {
        ["checkout" | "restore", ..] => true,
        ["show", object] => {
            let shown = object.split_once(':').map(|(_, path)| path.trim_start_matches("./"));
            shown.zip(change.file.path()).is_some_and(|(shown, path)| shown.ends_with(path))
        }
        _ => change.how == How::Restored,
    }
}

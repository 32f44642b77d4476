//! Which of the project's code a command may run, where it is no check.

use super::programs::plain_name;
use crate::model::action::{Action, ActionKind};
use crate::model::language::{Language, Role};
use crate::model::runner::Runner;

const STARTING_VERBS: &[&str] = &["run", "start", "dev", "serve", "up"];
const OWN_MACHINE: &[&str] = &["localhost", "127.0.0.1"];

/// `None` if it runs none. With no languages, it may run any.
pub fn languages_run_by(action: &Action) -> Option<Vec<&'static str>> {
    let [path, args @ ..] = action.program_words() else { return None };
    let asks_own_server =
        || args.iter().any(|arg| OWN_MACHINE.iter().any(|name| arg.contains(name)));
    if action.kind != ActionKind::Run {
        return (action.kind == ActionKind::Chore && asks_own_server()).then(Vec::new);
    }
    let name = plain_name(path);
    if let Some(language) = Language::of_interpreter(name) {
        return Some(if language.role == Role::Source { vec![language.name] } else { Vec::new() });
    }
    if let Some(runner) = Runner::of_program(name).next() {
        let starts = args.iter().take(2).any(|arg| STARTING_VERBS.contains(&arg.as_str()));
        return starts.then(|| runner.languages.to_vec());
    }
    // A module after `python -m`, or a tool after `uv run`, is most often the project's own.
    let is_wrapped =
        action.words[..action.program_at].iter().any(|word| word == "-m" || word == "run");
    let is_own = path.contains(['/', '\\']) && !path.starts_with("/usr/");
    (is_own || (is_wrapped && name != "pip")).then(Vec::new)
}

//! Whether a program, not a person, reads a Codex run. No payload or variable says so.

use serde_json::Value;

use super::payloads::SessionStart;
use super::rollout::Rollout;
use crate::hosts::Call;
use crate::model::hook::Hook;
use crate::util::{processes, text};

const SCRIPTED_SUBCOMMANDS: &[&str] = &["exec", "e", "review", "mcp-server"];
/// The flags with a value that may come before the subcommand.
#[rustfmt::skip]
const FLAGS_WITH_VALUE: &[&str] = &[
    "-c", "--config", "-m", "--model", "-p", "--profile", "-s", "--sandbox", "-a",
    "--ask-for-approval", "-C", "--cd", "-i", "--image", "--enable", "--disable", "--add-dir",
    "--local-provider",
];

/// A rollout says only how its thread began, and an ephemeral run has none. So where a thread is
/// taken up again or has no rollout, the process that runs the hook decides.
pub fn is_scripted(call: &Call, rollout: Option<&Rollout>, remembered: Option<bool>) -> bool {
    let began_scripted = match rollout {
        Some(rollout) => rollout.meta.source == "exec",
        None => call.payload.get("transcript_path").is_some_and(Value::is_null),
    };
    // A review runs in a thread that Codex begins itself, from the terminal and `exec` alike.
    if remembered.is_none() && rollout.is_some_and(|rollout| rollout.meta.source.is_object()) {
        return is_run_by_a_script().unwrap_or(began_scripted);
    }
    if call.hook != Hook::SessionStart {
        return remembered.unwrap_or(began_scripted);
    }
    match call.read::<SessionStart>().source {
        "startup" if rollout.is_some() => began_scripted,
        "compact" => remembered.unwrap_or(began_scripted),
        _ => is_run_by_a_script().unwrap_or(began_scripted),
    }
}

/// `None` where the system does not say, or no Codex is among the nearest processes.
fn is_run_by_a_script() -> Option<bool> {
    // A shell may stand between Codex and us, and so may the marketplace plugin's launcher.
    for ancestor in processes::ancestors().take(3) {
        if let [program, arguments @ ..] = ancestor.words.as_slice()
            && text::file_name(program).starts_with("codex")
        {
            return Some(
                subcommand(arguments).is_some_and(|name| SCRIPTED_SUBCOMMANDS.contains(&name)),
            );
        }
    }
    None
}

fn subcommand(arguments: &[String]) -> Option<&str> {
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if FLAGS_WITH_VALUE.contains(&word) {
            words.next();
        } else if !word.starts_with('-') {
            return Some(word);
        }
    }
    None
}

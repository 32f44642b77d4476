//! Runs a hook on a sample payload. Only a command that we have just rendered is run: what stands
//! in a host's file may have come with a clone.

use std::env;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::config::voice::MARK;
use crate::edit::json;
use crate::edit::plan::{Claim, Step};
use crate::hosts::target::InstallTarget;
use crate::util::error::{IoContext, Result, fail};
use crate::util::{process, text};

const MAX_OUTPUT: usize = 256 * 1024;
const TIME_TO_ANSWER: Duration = Duration::from_secs(10);

/// The hook runs in a scratch home, so it leaves no trace, and no setting of the user's can
/// silence it.
pub fn sample(target: &InstallTarget, rendered: &[Step]) -> Result<()> {
    let scratch = tempfile::tempdir().trying("create", &env::temp_dir())?;
    let mut command = rendered_command(target, rendered);
    let system_root =
        target.machine.vars().filter(|(name, _)| name.eq_ignore_ascii_case("SYSTEMROOT"));
    command
        .env_clear()
        .envs(system_root)
        .env("PATH", target.machine.trusted_path())
        .env("HOME", scratch.path())
        .env("USERPROFILE", scratch.path())
        .env("INNER_OS_HOME", scratch.path())
        .current_dir(scratch.path());
    let payload = target.template("sample.json")?.text;
    let answer = process::run(command, &payload, TIME_TO_ANSWER, MAX_OUTPUT)?.successful()?.stdout;
    if serde_json::from_str::<Value>(&answer).is_err() || !answer.contains(MARK) {
        fail!("it answered '{}', without the voice", text::label(&answer));
    }
    Ok(())
}

/// The command of the hook that primes the model.
fn rendered_command(target: &InstallTarget, steps: &[Step]) -> Command {
    let hook = target.host.primes_at.name();
    let files: Vec<Value> = steps.iter().filter_map(rendered_json).collect();
    let mut entries = files.iter().flat_map(json::hook_entries);
    if let Some(entry) = entries.find(|entry| runs_hook(entry, hook))
        && let Some(line) = json::command(entry)
    {
        if let Some(args) = entry["args"].as_array() {
            return command(line, args.iter().filter_map(Value::as_str));
        }
        if !target.windows {
            return command("/bin/sh", ["-c", line]);
        }
    }
    // A shim has no hook entries, and runs the binary directly.
    command(&target.binary, [hook, "--host", target.host.name])
}

fn runs_hook(entry: &Value, hook: &str) -> bool {
    json::command_words(entry).iter().any(|word| word == hook)
}

fn command<'a>(program: &str, args: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new(program);
    command.args(args);
    command
}

fn rendered_json(step: &Step) -> Option<Value> {
    match &step.claim {
        Claim::Json { fragment, .. } => Some(fragment.clone()),
        Claim::File { text } => serde_json::from_str(text).ok(),
        _ => None,
    }
}

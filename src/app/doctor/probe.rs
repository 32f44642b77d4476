//! Runs a hook on a sample payload. Only a command that we have just rendered is run: what stands
//! in a host's file may have come with a clone.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::config::voice::MARK;
use crate::edit::json;
use crate::edit::plan::{Claim, Step};
use crate::hosts::target::InstallTarget;
use crate::util::error::{IoContext, Result, fail};
use crate::util::process;

const MAX_OUTPUT: usize = 256 * 1024;

/// It runs with a home of its own, so it leaves no trace, and no setting of the user's can silence it.
pub fn sample(target: &InstallTarget, rendered: &[Step]) -> Result<()> {
    let scratch = tempfile::tempdir().trying("create", &std::env::temp_dir())?;
    let mut command = rendered_command(target, rendered);
    let system_root =
        target.machine.vars().filter(|(name, _)| name.eq_ignore_ascii_case("SYSTEMROOT"));
    command
        .env_clear()
        .envs(system_root)
        .env("PATH", target.machine.trusted_path())
        .env("HOME", scratch.path())
        .env("INNER_OS_HOME", scratch.path())
        .current_dir(scratch.path());
    let payload = target.template("sample.json")?.text;
    let answer =
        process::run(command, &payload, Duration::from_secs(10), MAX_OUTPUT)?.successful()?.stdout;
    if serde_json::from_str::<Value>(&answer).is_err() || !answer.contains(MARK) {
        fail!("it answered '{}', without the voice", crate::util::text::label(&answer));
    }
    Ok(())
}

/// A shim has no such entry, and runs the binary directly.
fn rendered_command(target: &InstallTarget, steps: &[Step]) -> Command {
    let about = target.host;
    let files: Vec<Value> = steps.iter().filter_map(rendered_json).collect();
    let primes = |entry: &&Value| {
        json::command_words(entry).iter().any(|word| word == about.primes_at.name())
    };
    let entry = files.iter().flat_map(json::hook_entries).find(primes).unwrap_or(&Value::Null);
    let (program, args) = match (json::command(entry), entry["args"].as_array()) {
        (Some(program), Some(args)) => (program, args.iter().filter_map(Value::as_str).collect()),
        (Some(line), None) if !target.windows => ("/bin/sh", vec!["-c", line]),
        _ => (target.binary.as_str(), vec![about.primes_at.name(), "--host", about.name]),
    };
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

//! The checks that run something: the host for its version, and our registered command on a sample payload.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::error::{Result, Trying};
use crate::install::json::{self, Dialect};
use crate::install::records::Install;
use crate::install::site::Site;
use crate::voice::MARK;
use crate::{fail, process};

const MAX_OUTPUT: usize = 256 * 1024;

pub fn version(program: &Path) -> Option<String> {
    let mut command = Command::new(program);
    command.arg("--version");
    let output = process::run(command, "", Duration::from_secs(20), MAX_OUTPUT).ok()?.stdout;
    let words = output.split(|c: char| c.is_whitespace() || "v()".contains(c));
    words
        .map(|word| word.trim_end_matches('.'))
        .find(|word| word.starts_with(char::is_numeric) && word.contains('.'))
        .map(crate::text::label)
}

/// It runs with a home of its own, so it leaves no trace, and no setting of the user's can silence it.
pub fn sample(site: &Site, install: &Install) -> Result<()> {
    let scratch = tempfile::tempdir().trying("create", &std::env::temp_dir())?;
    let mut command = registered_command(site, install);
    let kept = site.machine.vars().filter(|(name, _)| ["PATH", "SYSTEMROOT"].contains(&name.to_uppercase().as_str()));
    command
        .env_clear()
        .envs(kept)
        .env("HOME", scratch.path())
        .env("INNER_OS_HOME", scratch.path())
        .current_dir(scratch.path());
    let payload = site.template("sample.json")?.text;
    let answer = process::run(command, &payload, Duration::from_secs(10), MAX_OUTPUT)?.successful()?.stdout;
    if serde_json::from_str::<Value>(&answer).is_err() || !answer.contains(MARK) {
        fail!("it answered '{}', without the voice", crate::text::label(&answer));
    }
    Ok(())
}

/// As it stands in the host's file. A shim has no such entry, and runs the binary directly.
fn registered_command(site: &Site, install: &Install) -> Command {
    let about = site.host.about();
    let files: Vec<_> = install.steps.iter().filter_map(|step| json::read(&step.path, Dialect::Json5).ok()).collect();
    let is_wanted = |entry: &&Value| {
        json::is_ours(entry) && json::command_words(entry).iter().any(|it| it == about.primes_at.name())
    };
    let entry = files.iter().flat_map(json::hook_entries).find(is_wanted).unwrap_or(&Value::Null);
    let (program, args) = match (json::command(entry), entry["args"].as_array()) {
        (Some(program), Some(args)) => (program, args.iter().filter_map(Value::as_str).collect()),
        (Some(line), None) if !site.windows => ("/bin/sh", vec!["-c", line]),
        _ => (install.binary.as_str(), vec![about.primes_at.name(), "--host", about.name]),
    };
    let mut command = Command::new(program);
    command.args(args);
    command
}

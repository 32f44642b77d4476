//! The hook commands: read stdin, answer, print. Whatever happens they exit 0 with a silent stderr.

use std::ffi::OsString;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use serde_json::Value;

use super::chat;
use crate::app;
use crate::app::hook::unread;
use crate::config::machine::Machine;
use crate::hosts::{self, Host};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::store::log;
use crate::util::error::{Error, Result, fail};
use crate::util::{json_input, os};

/// How long a host may take to send the next piece of its payload.
const PATIENCE: Duration = Duration::from_secs(3);
const EMPTY_REPLY: &str = "{}";

/// Decided by hand: building the full argument parser would cost more than the hook itself.
pub fn is_hook(args: &[OsString]) -> bool {
    let words: Vec<_> = args.iter().skip(1).map(|arg| arg.to_str().unwrap_or_default()).collect();
    let command = match words.as_slice() {
        ["--host", _, command, ..] => command,
        words => words.iter().find(|word| !word.starts_with('-')).unwrap_or(&""),
    };
    let wants_help = words.iter().any(|word| matches!(*word, "-h" | "--help"));
    Hook::named(command).is_some() && !wants_help
}

pub fn main(args: &[OsString]) {
    os::survive_file_size_limit();
    panic::set_hook(Box::new(|info| log::write(&Machine::here().store, "panic", info)));
    let reply = panic::catch_unwind(AssertUnwindSafe(|| read_and_run(args)));
    let reply = reply.or_else(|_| panic::catch_unwind(|| after_a_panic(args)));
    let reply = reply.unwrap_or_else(|_| EMPTY_REPLY.into());
    let _ = std::io::stdout().write_all((reply + "\n").as_bytes());
}

fn read_and_run(args: &[OsString]) -> String {
    let machine = Machine::here();
    // Read first: a host may take it badly if its payload is never accepted.
    let payload = json_input::read_stdin(PATIENCE);
    match (parse_args(args), payload) {
        (Ok((hook, host)), Ok(payload)) => return run(&machine, host, hook, &payload),
        (Ok((hook, host)), Err(error)) => {
            log::write(&machine.store, host.name, &error);
            if hook == Hook::PreTool && matches!(error, Error::PayloadTooLarge { .. }) {
                return host.payloads.encode(
                    hook,
                    &Value::Null,
                    &unread::too_large(&machine, host),
                );
            }
        }
        (Err(error), _) => log::write(&machine.store, "arguments", error),
    }
    EMPTY_REPLY.into()
}

fn after_a_panic(args: &[OsString]) -> String {
    let Ok((hook @ Hook::PreTool, host)) = parse_args(args) else { return EMPTY_REPLY.into() };
    host.payloads.encode(hook, &Value::Null, &unread::after_a_panic(&Machine::here(), host))
}

fn parse_args(args: &[OsString]) -> Result<(Hook, &'static Host)> {
    let mut hook = None;
    let mut host = hosts::DEFAULT;
    let mut words = args.iter().skip(1).map(|arg| arg.to_string_lossy());
    while let Some(word) = words.next() {
        if let Some(name) = word.strip_prefix("--host=") {
            host = hosts::named(name)?;
        } else if word == "--host" {
            host = hosts::named(&words.next().unwrap_or_default())?;
        } else if hook.is_none() && !word.starts_with('-') {
            hook = Hook::named(&word);
        } else {
            fail!("unknown argument '{word}': a hook takes only --host NAME");
        }
    }
    let Some(hook) = hook else { fail!("no hook is named") };
    Ok((hook, host))
}

/// One hook call, from its payload to what is printed.
pub fn run(machine: &Machine, host: &Host, hook: Hook, payload: &Value) -> String {
    let Some(decoded) = app::hook::decode(machine, host, hook, payload) else {
        return EMPTY_REPLY.into();
    };
    let reply = match chat::answer(machine, &decoded) {
        Some(answer) => Reply { answer: Some(answer), ..Reply::default() },
        None => app::hook::respond(machine, host, hook, payload, decoded),
    };
    host.payloads.encode(hook, payload, &reply)
}

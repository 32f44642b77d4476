//! The hook path: read, decode, handle, encode. Whatever happens it exits 0 with a silent stderr.

pub mod compose;
pub mod input;
pub mod prime;
mod session;

use std::ffi::OsString;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use compose::Reply;
use serde_json::{Value, json};

use crate::cli::chat;
use crate::error::Result;
use crate::fail;
use crate::hosts::{self, Call, Host};
use crate::machine::Machine;
use crate::store::log;

/// How long a host may take to send the next piece of its payload.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Hook {
    SessionStart,
    Prompt,
    PreTool,
    PostTool,
    PostToolFailure,
    Message,
    PreCompact,
    Stop,
    SessionEnd,
    Command,
    System,
}

pub const HOOKS: [(Hook, &str, &str); 11] = [
    (Hook::SessionStart, "session-start", "A session starts or resumes"),
    (Hook::Prompt, "prompt", "The user sent a prompt"),
    (Hook::PreTool, "pre-tool", "A tool is about to run"),
    (Hook::PostTool, "post-tool", "A tool has run"),
    (Hook::PostToolFailure, "post-tool-failure", "A tool has failed"),
    (Hook::Message, "message", "The assistant said something"),
    (Hook::PreCompact, "pre-compact", "The context is compacted"),
    (Hook::Stop, "stop", "A turn ended"),
    (Hook::SessionEnd, "session-end", "A session ended"),
    (Hook::Command, "command", "The user typed a command of ours"),
    (Hook::System, "system", "The host is building its system prompt"),
];

impl Hook {
    pub fn named(name: &str) -> Option<Self> {
        HOOKS.iter().find(|(_, known, _)| *known == name).map(|(hook, ..)| *hook)
    }

    pub fn name(self) -> &'static str {
        HOOKS[self as usize].1
    }
}

/// Decided by hand: building the full argument parser would cost more than the hook itself.
pub fn is_hook(args: &[OsString]) -> bool {
    let words: Vec<_> = args.iter().skip(1).map(|arg| arg.to_str().unwrap_or_default()).collect();
    let command = match words.as_slice() {
        ["--host", _, command, ..] => command,
        words => words.iter().find(|word| !word.starts_with('-')).unwrap_or(&""),
    };
    Hook::named(command).is_some() && !words.iter().any(|word| matches!(*word, "-h" | "--help"))
}

pub fn main(args: &[OsString]) {
    crate::os::survive_file_size_limit();
    panic::set_hook(Box::new(|info| log::write(&Machine::here().store, "panic", info)));
    let reply = panic::catch_unwind(AssertUnwindSafe(|| {
        let machine = Machine::here();
        // Read first: a host may take it badly if its payload is never accepted.
        let payload = input::read_stdin(PATIENCE);
        let (source, reply) = match parse_args(args) {
            Ok((hook, host)) => (host.about().name, payload.map(|payload| run(&machine, host, hook, &payload))),
            Err(error) => ("arguments", Err(error)),
        };
        reply.map_err(|error| log::write(&machine.store, source, error)).ok()
    }));
    let reply = reply.ok().flatten().unwrap_or_else(|| json!({}).to_string());
    let _ = std::io::stdout().write_all((reply + "\n").as_bytes());
}

fn parse_args(args: &[OsString]) -> Result<(Hook, &'static dyn Host)> {
    let (mut hook, mut host) = (None, hosts::ALL[0]);
    let mut words = args.iter().skip(1).map(|arg| arg.to_string_lossy());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some(("--host", name)) => host = hosts::named(name)?,
            _ if word == "--host" => host = hosts::named(&words.next().unwrap_or_default())?,
            _ if hook.is_none() && !word.starts_with('-') => hook = Hook::named(&word),
            _ => fail!("unknown argument '{word}': a hook takes only --host NAME"),
        }
    }
    let Some(hook) = hook else { fail!("no hook is named") };
    Ok((hook, host))
}

/// One hook call, from its payload to what is printed.
pub fn run(machine: &Machine, host: &dyn Host, hook: Hook, payload: &Value) -> String {
    let call = Call { hook, payload, machine };
    match respond(host, &call) {
        Some(reply) => host.encode(&call, &reply),
        None => json!({}).to_string(),
    }
}

/// `None` when the payload is not this host's.
pub fn respond(host: &dyn Host, call: &Call) -> Option<Reply> {
    let decoded = host.decode(call)?;
    Some(match chat::answer(call.machine, &decoded) {
        Some(answer) => Reply { answer: Some(answer), ..Reply::default() },
        None if decoded.is_idle() => Reply::default(),
        None => session::handle(host, call, decoded),
    })
}

//! Claude Code: a plugin folder of our own, whose hooks run with no shell.

mod background;
mod history;
mod payloads;
mod policy;
mod setup;
mod tools;
mod transcripts;

use super::Host;
use crate::model::hook::Hook;
use crate::model::route::Abilities;

struct ClaudeCode;

pub static HOST: Host = Host {
    name: "claude-code",
    title: "Claude Code",
    programs: &["claude"],
    oldest: &["2.1.157"],
    tested: Some("2.1.358"),
    upgrade: "run `claude update`",
    abilities: Abilities { can_ask: true, ..Abilities::USUAL },
    primes_at: Hook::SessionStart,
    shell_variable: "CLAUDE_CODE_SESSION_ID",
    payloads: &ClaudeCode,
    transcripts: &ClaudeCode,
    history: &ClaudeCode,
    setup: &ClaudeCode,
};

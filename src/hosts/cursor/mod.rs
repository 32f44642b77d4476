//! Cursor: entries in `hooks.json`. Its editor may lose the start hook's answer.

mod payloads;
mod setup;
mod transcripts;

use super::Host;
use crate::model::hook::Hook;
use crate::model::route::Abilities;

struct Cursor;

pub static HOST: Host = Host {
    name: "cursor",
    title: "Cursor",
    programs: &["cursor-agent", "cursor"],
    oldest: &["2026.07", "3.20"],
    tested: None,
    upgrade: "update the editor, or run `cursor-agent update`",
    abilities: Abilities { shows_notices: false, ..Abilities::USUAL },
    primes_at: Hook::SessionStart,
    shell_variable: "CURSOR_AGENT",
    payloads: &Cursor,
    transcripts: &Cursor,
    history: &Cursor,
    setup: &Cursor,
};

//! OpenClaw: a JavaScript plugin, enabled and granted in `openclaw.json`. The voice goes into the
//! system prompt.

mod history;
mod includes;
mod payloads;
mod setup;
mod tools;
mod transcripts;

use super::Host;
use crate::model::hook::Hook;
use crate::model::route::Abilities;

struct OpenClaw;

pub static HOST: Host = Host {
    name: "openclaw",
    title: "OpenClaw",
    programs: &["openclaw"],
    oldest: &["2026.9.2"],
    tested: Some("2026.9.6"),
    upgrade: "run `openclaw update`",
    abilities: Abilities {
        shows_notices: false,
        max_context_bytes: 30_000,
        voice_in_system_prompt: true,
        can_ask: true,
        hides_text_between_tools: true,
        ..Abilities::USUAL
    },
    primes_at: Hook::Prompt,
    shell_variable: "OPENCLAW_SHELL",
    payloads: &OpenClaw,
    transcripts: &OpenClaw,
    history: &OpenClaw,
    setup: &OpenClaw,
};

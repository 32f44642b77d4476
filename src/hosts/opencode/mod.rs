//! OpenCode: one JavaScript file in its plugins folder. The voice goes into the system prompt.

mod history;
mod payloads;
mod setup;
mod tools;
mod transcripts;

use super::Host;
use crate::model::hook::Hook;
use crate::model::route::Abilities;

struct OpenCode;

pub static HOST: Host = Host {
    name: "opencode",
    title: "OpenCode",
    programs: &["opencode"],
    oldest: &["1.14.48"],
    tested: Some("1.19.5"),
    upgrade: "run `opencode upgrade`",
    abilities: Abilities {
        shows_notices: true,
        max_context_bytes: 30_000,
        voice_in_system_prompt: true,
        can_ask: false,
        hides_text_between_tools: false,
        ..Abilities::USUAL
    },
    primes_at: Hook::System,
    shell_variable: "OPENCODE_PID",
    payloads: &OpenCode,
    transcripts: &OpenCode,
    history: &OpenCode,
    setup: &OpenCode,
};

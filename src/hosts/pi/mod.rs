//! pi: one JavaScript file in its extensions folder. The voice goes into the system prompt.

mod history;
mod payloads;
mod setup;
mod tools;

use super::Host;
use crate::model::hook::Hook;
use crate::model::route::Abilities;

struct Pi;

pub static HOST: Host = Host {
    name: "pi",
    title: "pi",
    programs: &["pi"],
    oldest: &["1.11.0"],
    tested: Some("1.11.0"),
    upgrade: "run `pi update`",
    abilities: Abilities {
        max_context_bytes: 30_000,
        voice_in_system_prompt: true,
        can_ask: true,
        ..Abilities::USUAL
    },
    primes_at: Hook::Prompt,
    shell_variable: "PI_CODING_AGENT",
    payloads: &Pi,
    transcripts: &Pi,
    history: &Pi,
    setup: &Pi,
};

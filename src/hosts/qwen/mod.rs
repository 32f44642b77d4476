//! Qwen Code: an extension folder of our own. The voice comes with the first prompt, since context
//! from the start hook is not kept with the session.

mod history;
mod payloads;
mod setup;
mod tools;
mod transcripts;

use super::Host;
use crate::model::hook::Hook;
use crate::model::route::Abilities;

struct Qwen;

pub static HOST: Host = Host {
    name: "qwen",
    title: "Qwen Code",
    programs: &["qwen"],
    oldest: &["0.24.4"],
    tested: Some("0.24.4"),
    upgrade: "run `npm install -g @qwen-code/qwen-code`, or update it as you installed it",
    abilities: Abilities {
        max_context_bytes: 20_000,
        can_ask: true,
        shows_notices_only_at_stop: true,
        ..Abilities::USUAL
    },
    primes_at: Hook::Prompt,
    shell_variable: "QWEN_CODE",
    payloads: &Qwen,
    transcripts: &Qwen,
    history: &Qwen,
    setup: &Qwen,
};

//! Gemini CLI: an extension folder of our own. The voice comes with the first prompt, since
//! context from the start hook makes a resumed run drop what the user typed.

mod history;
mod payloads;
mod setup;
mod tools;
mod transcripts;

use super::Host;
use crate::model::hook::Hook;
use crate::model::route::Abilities;

struct Gemini;

pub static HOST: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    programs: &["gemini"],
    oldest: &["0.60.0"],
    tested: Some("0.72.0"),
    upgrade: "run `npm install -g @google/gemini-cli`, or update it the way that you installed it",
    abilities: Abilities { max_context_bytes: 30_000, can_ask: true, ..Abilities::USUAL },
    primes_at: Hook::Prompt,
    shell_variable: "GEMINI_CLI",
    payloads: &Gemini,
    transcripts: &Gemini,
    history: &Gemini,
    setup: &Gemini,
};

//! Codex: entries in `hooks.json`, which the user must trust. Exit codes and asides are only in its
//! transcript, which it calls a rollout.

mod history;
mod payloads;
mod rollout;
mod rows;
mod scripted;
mod setup;
mod transcripts;
mod trust;

use super::Host;
use crate::model::hook::Hook;
use crate::model::route::Abilities;

struct Codex;

pub static HOST: Host = Host {
    name: "codex",
    title: "Codex",
    programs: &["codex"],
    oldest: &["0.140.0"],
    tested: Some("0.177.3"),
    upgrade: "run `npm install -g @openai/codex`, or update it the way that you installed it",
    abilities: Abilities { hides_text_between_tools: true, ..Abilities::USUAL },
    primes_at: Hook::SessionStart,
    shell_variable: "CODEX_THREAD_ID",
    payloads: &Codex,
    transcripts: &Codex,
    history: &Codex,
    setup: &Codex,
};

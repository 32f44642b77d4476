//! GitHub Copilot CLI: a hooks file of our own, in its camelCase dialect.

mod background;
mod history;
mod payloads;
mod setup;
mod tools;
mod transcripts;

use super::Host;
use crate::model::hook::Hook;
use crate::model::route::Abilities;

struct Copilot;

pub static HOST: Host = Host {
    name: "copilot",
    title: "Copilot CLI",
    programs: &["copilot"],
    oldest: &["1.0.63"],
    tested: Some("1.0.102"),
    upgrade: "run `copilot update`",
    abilities: Abilities { can_ask: true, ..Abilities::USUAL },
    primes_at: Hook::SessionStart,
    shell_variable: "COPILOT_CLI",
    payloads: &Copilot,
    transcripts: &Copilot,
    history: &Copilot,
    setup: &Copilot,
};

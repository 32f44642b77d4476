//! Hermes Agent: a Python plugin, listed in `config.yaml`. It never says when it compacts, so we
//! look at the history.

mod history;
mod payloads;
mod setup;
mod tools;
mod transcripts;

use super::Host;
use crate::model::hook::Hook;
use crate::model::route::Abilities;

struct Hermes;

pub static HOST: Host = Host {
    name: "hermes",
    title: "Hermes Agent",
    programs: &["hermes"],
    oldest: &["0.19.0"],
    tested: Some("0.19.0"),
    upgrade: "run `hermes update`",
    abilities: Abilities { shows_notices: false, can_ask: true, ..Abilities::USUAL },
    primes_at: Hook::Prompt,
    shell_variable: "HERMES_SESSION_ID",
    payloads: &Hermes,
    transcripts: &Hermes,
    history: &Hermes,
    setup: &Hermes,
};

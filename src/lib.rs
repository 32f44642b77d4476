//! The whole of inner-os, in layers: each imports only from those listed before it.
//! `docs/architecture.md` describes them. The library is not a public API.

// Errors, text, redaction, files, processes, and what differs between systems.
mod util;
// Events, tools, checks, records, replies and the other plain types.
mod model;
// What a shell command amounts to.
mod shell;
// What a Git repository holds, read without starting Git.
mod git;
// Paths, settings and the voice's texts.
mod config;
// From events to what is said and stored. It has no clock, lock, file or host.
mod engine;
// Session files, the journal, memory and retention.
mod store;
// Plans, and the lossless editors that apply and revert them.
mod edit;
// A folder for each host: its payloads, its transcripts and its set-up.
mod hosts;
// The user's own programs, which hear events and may answer.
mod plugins;
// What the program does: answer a hook, install, diagnose, report, bench.
mod app;
// Arguments and drawing.
mod cli;

pub use cli::hook::{is_hook, main as hook_main};
pub use cli::{main as cli_main, status_line};

/// All that the integration tests and the fuzz targets reach. Everything else is private to the
/// crate, so that the compiler can point out dead code.
pub mod internals {
    pub use crate::app::hook::decode;
    pub use crate::app::replay::{Family, journal as replay_journal};
    pub use crate::app::report::export;
    pub use crate::app::report::story::Story;
    pub use crate::cli::hook::run as run_hook;
    pub use crate::config::layout::Store;
    pub use crate::config::machine::Machine;
    pub use crate::config::settings::Settings;
    pub use crate::config::voice::assets::Asset;
    pub use crate::config::voice::persona::Persona;
    pub use crate::config::voice::static_copies;
    pub use crate::config::voice::wording::Wording;
    pub use crate::edit::json::{Dialect, hook_entries};
    pub use crate::edit::plan::{Claim, Step};
    pub use crate::edit::yaml::read as read_yaml;
    pub use crate::engine::Session;
    pub use crate::hosts::history::{Saved, Stream};
    pub use crate::hosts::target::{InstallTarget, ON_PATH};
    pub use crate::hosts::{ALL as ALL_HOSTS, Decoded, named as host_named};
    pub use crate::model::aside::mark;
    pub use crate::model::event::Event;
    pub use crate::model::hook::Hook;
    pub use crate::model::tool::Tool;
    pub use crate::plugins::event::PluginEvent;
    pub use crate::shell::{redact as redact_command, tool as shell_tool};
    pub use crate::store::forget::tidy;
    pub use crate::store::log::write as write_log;
    pub use crate::store::memory::Memory;
    pub use crate::store::reader::{Journal, records as read_journal};
    pub use crate::store::slots::{read as read_slots, write as write_slots};
    pub use crate::store::state::{lock_session, peek as peek_session, update as update_session};
    pub use crate::util::files::list_with_extension;
    pub use crate::util::hash::hash;
    pub use crate::util::json_input::read as read_payload;
    pub use crate::util::os::NOWHERE;
    pub use crate::util::redact::redact;
    pub use crate::util::text::label;
}

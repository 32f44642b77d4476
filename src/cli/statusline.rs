//! `statusline`

use std::io::IsTerminal;
use std::time::Duration;

use serde_json::json;

use super::Output;
use crate::app::report::terminal::truncate_to_width;
use crate::config::machine::Machine;
use crate::config::settings::{Layers, Settings};
use crate::engine::Session;
use crate::hosts;
use crate::model::check::Ending;
use crate::store::{sessions, state};
use crate::util::json_input;

const STDIN_TIMEOUT: Duration = Duration::from_millis(200);
const MAX_WIDTH: usize = 78;

/// A host names its session on stdin. tmux and starship send nothing, and get the project's latest.
pub fn run(machine: &Machine, id: Option<String>, for_tmux: bool) -> Output {
    let id_from_host = if id.is_none() { id_on_stdin() } else { None };
    let for_host = id_from_host.is_some();
    let session = match id.or(id_from_host) {
        Some(id) => state::peek(&machine.store, &id),
        None => sessions::latest_state(&machine.store, &machine.project()),
    };
    let session = session.unwrap_or_default();
    let project = session.project.clone().unwrap_or_else(|| machine.project());
    let settings = Layers::load(machine, Some(&project)).settings;

    let line = truncate_to_width(&format!("▎{}", describe(&session, &settings)), MAX_WIDTH);
    let line = if for_host {
        line
    } else if for_tmux || is_run_by_tmux(machine) {
        escape_for_tmux(&line)
    } else {
        // The reader may still be tmux, so break up whatever it would run or take for a style.
        line.replace("#[", "# [").replace("#(", "# (").replace("#{", "# {")
    };
    let report = json!({
        "enabled": session.enabled(&settings),
        "persona": settings.persona,
        "mood": session.handlers.mood.mood,
        "failure_streak": session.ledger.failure_streak(),
        "ending": session.ledger.ending(),
        "receipt": session.handlers.receipt.lines,
        "thought": session.handlers.activity.last_aside,
    });
    Output::new(line, report)
}

fn id_on_stdin() -> Option<String> {
    if std::io::stdin().is_terminal() {
        return None;
    }
    let payload = json_input::read_stdin(STDIN_TIMEOUT).ok()?;
    hosts::status_line_session(&payload).map(String::from)
}

fn describe(session: &Session, settings: &Settings) -> String {
    if !session.enabled(settings) {
        return "inner-os off".into();
    }
    // A narrow bar is cut at its end, so trouble comes first.
    let mut parts = trouble(session, settings);
    parts.push(settings.persona.clone());
    parts.push(session.handlers.mood.mood.name().into());
    parts.extend(session.handlers.activity.last_aside.clone());
    parts.join(" · ")
}

fn trouble(session: &Session, settings: &Settings) -> Vec<String> {
    let Session { ledger, handlers, .. } = session;
    let mut parts = Vec::new();
    if ledger.failure_streak() > 0 {
        parts.push(format!("✗{}", ledger.failure_streak()));
    }
    if handlers.receipt.has_claim() && ledger.doubts_that_tests_pass() {
        parts.push("unbacked claim".into());
    }
    // While the agent works, its latest edit is nearly always unchecked.
    let has_stopped = handlers.activity.is_between_turns();
    match ledger.ending() {
        Ending::Failing => parts.push("failing".into()),
        Ending::Unchecked if has_stopped && settings.unverified => parts.push("unchecked".into()),
        _ => {}
    }
    let weakened = ledger.weakenings().count();
    if weakened > 0 {
        parts.push(format!("{weakened} weakened"));
    }
    let assumed = handlers.receipt.assumptions.open().count();
    if assumed > 0 {
        parts.push(format!("{assumed} assumed"));
    }
    parts
}

/// To tmux, `#` begins a style, a command or a variable, and `##` is the sign itself. It reads a
/// command's output twice, to expand it and to draw it, and leaves the signs before a `[` to the
/// second reading.
fn escape_for_tmux(line: &str) -> String {
    let mut escaped = String::new();
    for (index, letter) in line.char_indices() {
        match letter {
            '#' if line[index..].trim_start_matches('#').starts_with('[') => escaped += "##",
            '#' => escaped += "####",
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// tmux runs a status line's commands in no pane. A prompt such as starship runs in one.
fn is_run_by_tmux(machine: &Machine) -> bool {
    machine.var("TMUX").is_some() && machine.var("TMUX_PANE").is_none()
}

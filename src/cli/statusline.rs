//! `statusline`

use std::io::IsTerminal;
use std::time::Duration;

use serde_json::json;

use super::Output;
use crate::app::report::terminal::truncate_to_width;
use crate::config::machine::Machine;
use crate::config::settings::{Layers, Settings};
use crate::config::voice::wording::Wording;
use crate::engine::{Session, sentences};
use crate::hosts;
use crate::model::fact::FactKind;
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
    let words = Wording::new(&machine.store, settings.language);
    let report = json!({
        "enabled": session.enabled(&settings),
        "persona": settings.persona,
        "mood": session.handlers.mood.mood,
        "failure_streak": session.ledger.failure_streak(),
        "ending": session.ledger.ending(),
        "receipt": sentences::lines(&words, &session.facts()),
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
    let facts = session.facts();
    let count = |kind| facts.iter().filter(|fact| fact.kind == kind && !fact.dismissed).count();
    // While the agent works, its latest edit is nearly always unchecked.
    let shows_unchecked = handlers.activity.is_between_turns() && settings.unverified;
    if count(FactKind::Claim) > 0 {
        parts.push("unbacked claim".into());
    }
    if count(FactKind::BrokenPromise) > 0 {
        parts.push("broken promise".into());
    }
    if count(FactKind::Failing) > 0 {
        parts.push("failing".into());
    } else if shows_unchecked && count(FactKind::Unchecked) + count(FactKind::Running) > 0 {
        parts.push("unchecked".into());
    }
    for (kind, name) in [
        (FactKind::LastSeenFailing, "last seen failing"),
        (FactKind::Weakened, "weakened"),
        (FactKind::ChangedExpectation, "expectation changed"),
        (FactKind::Assumption, "assumed"),
    ] {
        if count(kind) > 0 {
            parts.push(format!("{} {name}", count(kind)));
        }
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

//! `statusline`

use std::io::IsTerminal;
use std::time::Duration;

use serde_json::json;

use super::Output;
use crate::app::report::terminal::truncate_to_width;
use crate::config::machine::Machine;
use crate::config::settings::Layers;
use crate::hosts;
use crate::store::{sessions, state};
use crate::util::error::Result;

/// A host names its session on stdin. tmux and starship send nothing, and get the project's latest.
pub fn run(machine: &Machine, session: Option<String>, for_tmux: bool) -> Result<Output> {
    let from_host = || {
        let payload = (!std::io::stdin().is_terminal())
            .then(|| crate::util::json_input::read_stdin(Duration::from_millis(200)))?;
        hosts::status_line_session(&payload.ok()?).map(String::from)
    };
    let named_by_host = if session.is_none() { from_host() } else { None };
    let for_host = named_by_host.is_some();
    let state = match session.or(named_by_host) {
        Some(session) => state::peek(&machine.store, &session),
        None => sessions::latest_state(&machine.store, &machine.project()),
    };
    let state = state.unwrap_or_default();
    let settings =
        Layers::load(machine, Some(&state.project.clone().unwrap_or_else(|| machine.project())))
            .settings;
    let (activity, mood, enabled) =
        (&state.handlers.activity, state.handlers.mood.mood, state.enabled(&settings));
    let streak = (activity.failure_streak > 0).then(|| format!("✗{}", activity.failure_streak));
    let parts = [
        Some(settings.persona.clone()),
        Some(mood.name().into()),
        streak,
        activity.last_aside.clone(),
    ];
    let line = if enabled {
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    } else {
        "inner-os off".into()
    };
    let line = truncate_to_width(&format!("▎{line}"), 78);
    let line = if for_host {
        line
    } else if for_tmux || is_run_by_tmux(machine) {
        escape_for_tmux(&line)
    } else {
        // It may be tmux all the same, so nothing is left that could run or restyle.
        line.replace("#[", "# [").replace("#(", "# (").replace("#{", "# {")
    };
    let report = json!({"enabled": enabled, "persona": settings.persona, "mood": mood, "failure_streak": activity.failure_streak, "thought": activity.last_aside});
    Ok(Output::new(line, report))
}

/// To tmux, `#` begins a style, a command or a variable, and `##` is the sign itself. It reads a command's output
/// twice, to expand it and to draw it, and leaves the signs before a `[` to the second reading.
fn escape_for_tmux(line: &str) -> String {
    let escape = |(at, letter): (usize, char)| match letter {
        '#' if line[at..].trim_start_matches('#').starts_with('[') => "##".into(),
        '#' => "####".into(),
        other => other.to_string(),
    };
    line.char_indices().map(escape).collect()
}

/// tmux runs a status line's commands in no pane. A prompt such as starship runs in one.
fn is_run_by_tmux(machine: &Machine) -> bool {
    machine.var("TMUX").is_some() && machine.var("TMUX_PANE").is_none()
}

//! `statusline`

use std::io::IsTerminal;
use std::time::Duration;

use serde_json::json;

use super::Output;
use crate::error::Result;
use crate::machine::Machine;
use crate::report::terminal::fit;
use crate::settings::Layers;
use crate::store::sessions;
use crate::store::state::State;
use crate::{hook, hosts};

/// A host names its session on stdin. tmux and starship send nothing, and get the project's latest.
pub fn run(machine: &Machine, session: Option<String>) -> Result<Output> {
    let from_host = || {
        let payload = (!std::io::stdin().is_terminal()).then(|| hook::input::read_stdin(Duration::from_millis(200)))?;
        hosts::status_line_session(&payload.ok()?).map(String::from)
    };
    let state = match session.or_else(from_host) {
        Some(session) => State::peek(&machine.store, &session),
        None => sessions::latest_state(&machine.store, &machine.project()),
    };
    let state = state.unwrap_or_default();
    let settings = Layers::load(machine, Some(&state.project.clone().unwrap_or_else(|| machine.project()))).settings;
    let (activity, mood, enabled) = (&state.slices.activity, state.slices.mood.mood, state.enabled(&settings));
    let streak = (activity.failure_streak > 0).then(|| format!("✗{}", activity.failure_streak));
    let parts = [Some(settings.persona.clone()), Some(mood.name().into()), streak, activity.last_thought.clone()];
    let line =
        if enabled { parts.into_iter().flatten().collect::<Vec<_>>().join(" · ") } else { "inner-os off".into() };
    // tmux reads these as styles, commands and variables.
    let line = line.replace("#[", "# [").replace("#(", "# (").replace("#{", "# {");
    let report = json!({"enabled": enabled, "persona": settings.persona, "mood": mood, "failure_streak": activity.failure_streak, "thought": activity.last_thought});
    Ok(Output::new(fit(&format!("▎{line}"), 78), report))
}

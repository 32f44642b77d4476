//! `status`

use serde_json::{Value, json};

use super::select::SessionArg;
use super::{App, Output};
use crate::app::report::concerns;
use crate::app::report::terminal::{BAD, PLAIN, VOICE, WARN, ago, bytes, field, plural};
use crate::config::settings::{Headless, Settings};
use crate::config::voice::Voice;
use crate::engine::{Session, sentences};
use crate::store::{sessions, state};
use crate::util::error::Result;

pub fn run(app: &App, session_arg: &SessionArg) -> Result<Output> {
    let settings = app.settings();
    let chat_id = app.chat.as_ref().and_then(|chat| chat.session.clone());
    let id = session_arg.id(app)?.or(chat_id);
    if let Some(id) = id.clone().or_else(|| sessions::latest_id(&app.machine.store, &app.project)) {
        app.bring_up_to_date(&id);
    }
    let session = find_session(app, session_arg, id.as_deref())?;
    // A session's own switch counts only if it was asked about, not if it is just the latest.
    let enabled = match &session {
        Some(session) if id.is_some() => session.enabled(settings),
        _ => settings.enabled,
    };

    let facts = session.as_ref().map(Session::facts).unwrap_or_default();
    let receipt = sentences::lines(&app.words(), &facts);
    let mut text = concerns::draw(&receipt) + &describe_voice(app, enabled);
    let mut report = json!({
        "enabled": enabled,
        "persona": settings.persona,
        "frequency": settings.frequency,
        "language": settings.language,
    });
    if let Some(session) = &session {
        text += &describe_session(session, settings);
        let key = if id.is_some() { "session" } else { "latest_session" };
        report[key] = session_json(session, settings);
        report[key]["receipt"] = json!(receipt);
        report[key]["facts"] = json!(facts);
    }
    Ok(Output::new(text, report))
}

/// `id` comes from `--session`, or else from the chat that the command was typed in.
fn find_session(app: &App, session_arg: &SessionArg, id: Option<&str>) -> Result<Option<Session>> {
    let store = &app.machine.store;
    let Some(id) = id else {
        if app.chat.is_some() {
            return Ok(None);
        }
        return Ok(sessions::latest_state(store, &app.project));
    };
    let stored = state::peek(store, id);
    if session_arg.session.is_none() {
        // A chat that has had no prompt yet has no state.
        return Ok(Some(stored.unwrap_or_else(|| Session::new(id))));
    }
    match stored {
        // Of a forgotten session, only its `off` is worth showing.
        Some(session) if !session.forgotten || session.switch == Some(false) => Ok(Some(session)),
        _ => Err(session_arg.missing(app)),
    }
}

fn describe_voice(app: &App, enabled: bool) -> String {
    let settings = app.settings();
    let voice = Voice::new(&app.machine.store, settings);
    let summary = format!(
        "{}, frequency {}, language {}",
        on_or_off(enabled),
        settings.frequency.name(),
        settings.language.name()
    );
    let persona = format!("{} ({})", settings.persona, voice.persona().display_name);
    let mut text = field("Voice", PLAIN, &summary);
    text += &field("Persona", PLAIN, &persona);
    for problem in voice.problems() {
        text += &field("Problem", BAD, &format!("{problem} (the default is used instead)"));
    }
    // In a shell, problems with the settings go to stderr instead.
    if app.chat.is_some() {
        for problem in &app.layers.problems {
            text += &field("Problem", BAD, &problem.to_string());
        }
    }
    text
}

fn describe_session(session: &Session, settings: &Settings) -> String {
    let activity = &session.handlers.activity;
    let mut title = session.id.clone();
    if !session.is_new() {
        title += &format!(" ({}, {})", session.host, ago(session.updated));
    }
    let counts = format!(
        "{}, {} in a row, {} sent to the model",
        plural(activity.tool_calls, "tool call"),
        plural(session.ledger.failure_streak(), "failure"),
        bytes(session.outbox.injected_bytes)
    );

    let mut text = field("Session", PLAIN, &title);
    if let Some(why) = why_silent(session, settings) {
        let line = format!("silent: {why} (set headless = \"speak\" to change that)");
        text += &field("", WARN, &line);
    }
    if let Some(on) = session.switch {
        text += &field("", WARN, &format!("switched {} for this session", on_or_off(on)));
    }
    text += &field("So far", PLAIN, &counts);
    text += &field("Mood", PLAIN, session.handlers.mood.mood.name());
    if let Some(time) = activity.compacted_at {
        text += &field("Compacted", PLAIN, &ago(time));
    }
    if let Some(target) = session.ledger.failing_command() {
        text += &field("Failing", BAD, target);
    }
    if let Some(notice) = &session.outbox.last_notice {
        text += &field("Last notice", WARN, notice);
    }
    if let Some(aside) = &activity.last_aside {
        text += &field("Last aside", VOICE, aside);
    }
    text
}

fn session_json(session: &Session, settings: &Settings) -> Value {
    let activity = &session.handlers.activity;
    json!({
        "id": session.id,
        "host": session.host,
        "enabled": session.enabled(settings),
        "silent": why_silent(session, settings),
        "tool_calls": activity.tool_calls,
        "failure_streak": session.ledger.failure_streak(),
        "ending": session.ledger.ending(),
        "checked_by": session.ledger.checked_by(),
        "recent_events": activity.recent,
        "compacted_at": activity.compacted_at,
        "injected_bytes": session.outbox.injected_bytes,
        "mood": session.handlers.mood.mood,
        "last_thought": activity.last_aside,
        "last_notice": session.outbox.last_notice,
    })
}

fn why_silent(session: &Session, settings: &Settings) -> Option<&'static str> {
    if session.scripted && settings.headless == Headless::Silent {
        Some("scripted run")
    } else {
        None
    }
}

fn on_or_off(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

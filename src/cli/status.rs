//! `status`

use serde_json::{Value, json};

use super::select::SessionArg;
use super::{App, Output};
use crate::app::report::terminal::{BAD, PLAIN, VOICE, WARN, ago, bytes, field, plural};
use crate::config::settings::Headless;
use crate::config::voice::Voice;
use crate::engine::Session;
use crate::store::{sessions, state};
use crate::util::error::Result;

pub fn run(app: &App, one: &SessionArg) -> Result<Output> {
    let (store, settings) = (&app.machine.store, app.settings());
    let named = one.id(app)?.or(app.chat.as_ref().and_then(|chat| chat.session.clone()));
    let state = match &named {
        // A chat that has had no prompt yet has no state.
        Some(session) if one.session.is_none() => {
            state::peek(store, session).or(Some(Session::new(session)))
        }
        Some(session) => {
            // Of a forgotten session, only its `off` is worth showing.
            let state = state::peek(store, session)
                .filter(|state| !state.forgotten || state.switch == Some(false));
            Some(state.ok_or_else(|| one.missing(app))?)
        }
        None if app.chat.is_some() => None,
        None => sessions::latest_state(store, &app.project),
    };
    let enabled = state
        .as_ref()
        .filter(|_| named.is_some())
        .map_or(settings.enabled, |state| state.enabled(settings));
    let voice = Voice::new(store, settings);
    let summary = format!(
        "{}, frequency {}, language {}",
        if enabled { "on" } else { "off" },
        settings.frequency.name(),
        settings.language.name()
    );
    let mut text = field("Voice", PLAIN, &summary)
        + &field(
            "Persona",
            PLAIN,
            &format!("{} ({})", settings.persona, voice.persona().display_name),
        );
    text.extend(
        voice.problems().map(|problem| {
            field("Problem", BAD, &format!("{problem} (the default is used instead)"))
        }),
    );
    // In a shell, these go to stderr.
    if app.chat.is_some() {
        text.extend(
            app.layers.problems.iter().map(|problem| field("Problem", BAD, &problem.to_string())),
        );
    }
    let mut report = json!({"enabled": enabled, "persona": settings.persona, "frequency": settings.frequency, "language": settings.language});
    if let Some(state) = &state {
        let silent =
            (state.scripted && settings.headless == Headless::Silent).then_some("scripted run");
        text += &describe(state, silent);
        report[if named.is_some() { "session" } else { "latest_session" }] =
            session_json(state, state.enabled(settings), silent);
    }
    Ok(Output::new(text, report))
}

fn describe(state: &Session, silent: Option<&str>) -> String {
    let activity = &state.handlers.activity;
    let seen = if state.is_new() {
        String::new()
    } else {
        format!(" ({}, {})", state.host, ago(state.updated))
    };
    let counts = format!(
        "{}, {} in a row, {} added",
        plural(activity.tool_calls, "tool call"),
        plural(activity.failure_streak, "failure"),
        bytes(state.outbox.injected_bytes)
    );
    let lines = [
        ("Session", PLAIN, Some(format!("{}{seen}", state.id))),
        (
            "",
            WARN,
            silent.map(|why| format!("silent: {why} (set headless = \"speak\" to change that)")),
        ),
        (
            "",
            WARN,
            state
                .switch
                .map(|on| format!("switched {} for this session", if on { "on" } else { "off" })),
        ),
        ("So far", PLAIN, Some(counts)),
        ("Mood", PLAIN, Some(state.handlers.mood.mood.name().into())),
        ("Compacted", PLAIN, activity.compacted_at.map(ago)),
        ("Failing", BAD, activity.failing_target().map(String::from)),
        ("Last notice", WARN, state.outbox.last_notice.clone()),
        ("Last aside", VOICE, activity.last_aside.clone()),
    ];
    lines.into_iter().filter_map(|(label, style, text)| Some(field(label, style, &text?))).collect()
}

fn session_json(state: &Session, enabled: bool, silent: Option<&str>) -> Value {
    let activity = &state.handlers.activity;
    json!({
        "id": state.id,
        "host": state.host,
        "enabled": enabled,
        "silent": silent,
        "tool_calls": activity.tool_calls,
        "failure_streak": activity.failure_streak,
        "recent_events": activity.recent,
        "compacted_at": activity.compacted_at,
        "injected_bytes": state.outbox.injected_bytes,
        "mood": state.handlers.mood.mood,
        "last_thought": activity.last_aside,
        "last_notice": state.outbox.last_notice,
    })
}

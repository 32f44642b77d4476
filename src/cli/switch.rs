//! `on`, `off` and `reload`

use clap::Args;
use serde_json::json;

use super::select::SessionArg;
use super::{App, Chat, Output, config};
use crate::model::event::Loss;
use crate::store::{sessions, state};
use crate::util::error::{Error, Result};

#[derive(Args)]
pub struct Scope {
    /// For this session alone
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

pub fn turn(app: &App, scope: &Scope, on: bool) -> Result<Output> {
    if scope.session.is_none() && app.chat.is_none() {
        return config::change(app, "enabled", &on.to_string());
    }
    let id = session_id(app, &SessionArg { session: scope.session.clone() })?;
    state::update(&app.machine.store, &id, |session| session.switch = Some(on))?;
    let text = format!("inner-os is {} for this session.", if on { "on" } else { "off" });
    Ok(Output::new(text, json!({"enabled": on, "session": id})))
}

pub fn reload(app: &App, session_arg: &SessionArg) -> Result<Output> {
    let id = session_id(app, session_arg)?;
    let mut enabled = true;
    state::update(&app.machine.store, &id, |session| {
        enabled = session.enabled(app.settings());
        // While off, the priming state is kept: the model may still need the "off" note.
        if enabled {
            session.priming.lose(Loss::Everything);
        }
    })?;
    let text = if enabled {
        "The voice is sent again with the next message."
    } else {
        "inner-os is off, so nothing is sent. Turn it on first."
    };
    Ok(Output::new(text, json!({"reloaded": enabled, "session": id})))
}

/// The session that was named, else the chat's, else the project's latest.
fn session_id(app: &App, session_arg: &SessionArg) -> Result<String> {
    let store = &app.machine.store;
    if let Some(id) = session_arg.id(app)? {
        if state::peek(store, &id).is_none() {
            return Err(session_arg.missing(app));
        }
        return Ok(id);
    }
    match &app.chat {
        Some(Chat { session: Some(id) }) => Ok(id.clone()),
        Some(Chat { session: None }) => Err(Error::plain(
            "the host has not said which session this is. In a terminal, send a message first. \
             For every session, run `inner-os on` or `inner-os off` in a shell",
        )),
        None => sessions::latest_id(store, &app.project).ok_or_else(|| session_arg.missing(app)),
    }
}

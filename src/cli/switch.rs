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
    let session = session(app, &SessionArg { session: scope.session.clone() })?;
    state::update(&app.machine.store, &session, |state| state.switch = Some(on))?;
    let text = format!("inner-os is {} for this session.", if on { "on" } else { "off" });
    Ok(Output::new(text, json!({"enabled": on, "session": session})))
}

pub fn reload(app: &App, one: &SessionArg) -> Result<Output> {
    let session = session(app, one)?;
    let mut enabled = true;
    state::update(&app.machine.store, &session, |state| {
        enabled = state.enabled(app.settings());
        // While off, the model may still be owed the line that says so.
        if enabled {
            state.priming.lose(Loss::Everything);
        }
    })?;
    let text = if enabled {
        "The voice is sent again with the next message."
    } else {
        "inner-os is off, so nothing is sent. Turn it on first."
    };
    Ok(Output::new(text, json!({"reloaded": enabled, "session": session})))
}

fn session(app: &App, one: &SessionArg) -> Result<String> {
    let store = &app.machine.store;
    match (one.id(app)?, &app.chat) {
        (Some(named), _) => {
            state::peek(store, &named).map(|_| named).ok_or_else(|| one.missing(app))
        }
        (None, Some(Chat { session: Some(own) })) => Ok(own.clone()),
        (None, Some(Chat { session: None })) => Err(Error::plain(
            "the host has not said which session this is. In a terminal, send a message first. For every session, run `inner-os on` or `inner-os off` in a shell",
        )),
        (None, None) => sessions::latest_id(store, &app.project).ok_or_else(|| one.missing(app)),
    }
}

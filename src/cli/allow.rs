//! `allow`

use serde_json::json;

use super::{App, Chat, Output};
use crate::config::voice::wording::as_code;
use crate::store::state;
use crate::util::error::{Result, fail};

/// Only in the chat, since the agent has the shell too, and must not consent for the user.
pub fn run(app: &App) -> Result<Output> {
    let Some(Chat { session }) = &app.chat else {
        fail!("type `/inner-os allow` in the chat of the session whose call was held back");
    };
    let Some(id) = session else { fail!("the host has not said which session this is") };
    let mut allowed = None;
    state::update(&app.machine.store, id, |session| allowed = session.approvals.allow())?;
    let text = match allowed.as_deref() {
        None => "No call is waiting for your consent.".into(),
        Some("") => "The call that was held back may run once. Tell the agent to go on.".into(),
        Some(label) => format!("{} may run once. Tell the agent to go on.", as_code(label)),
    };
    Ok(Output::new(text, json!({"allowed": allowed, "session": id})))
}

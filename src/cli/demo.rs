//! `demo`: a sample session, played through the real hook path in a temporary folder.

use anstyle::Style;
use clap::Args;
use serde::Deserialize;
use serde_json::{Value, json};

use super::install::language_of_locale;
use super::{App, Output};
use crate::app::hook;
use crate::app::report::concerns;
use crate::app::report::terminal::{BOLD, DIM, PLAIN, VOICE, WARN, paint, wrap_indented};
use crate::app::report::timeline::Row;
use crate::config::machine::Machine;
use crate::config::settings::Origin;
use crate::config::voice::assets;
use crate::config::voice::wording::Wording;
use crate::engine::sentences;
use crate::hosts;
use crate::model::hook::Hook;
use crate::model::record::{Record, RecordKind};
use crate::store::reader::Reader;
use crate::store::state;
use crate::util::error::{Error, IoContext, Result};

const SESSION_ID: &str = "sample";
const MODEL_S_SIDE: &str = "model is told";

/// Play a sample session: the voice, then the receipt
#[derive(Args)]
pub struct Demo {
    /// Also show all that the model is told
    #[arg(long)]
    full: bool,
}

/// One line of the host's `demo.jsonl`.
#[derive(Deserialize)]
struct ScriptedCall {
    hook: String,
    payload: Value,
    /// The payload's fields in another language.
    #[serde(flatten)]
    translations: Value,
}

impl ScriptedCall {
    fn into_payload(mut self, language: &str) -> Value {
        if let Some(fields) = self.translations[language].as_object() {
            for (key, value) in fields {
                self.payload[key] = value.clone();
            }
        }
        self.payload
    }
}

/// One line of what the demo shows.
struct DemoLine {
    /// Who acts or is told.
    side: &'static str,
    style: Style,
    text: String,
}

impl Demo {
    pub fn run(self, app: &App) -> Result<Output> {
        let mut settings = app.settings().clone();
        // Before the first install, no language has been chosen.
        if app.layers.origin("language") == Origin::Default {
            settings.set("language", language_of_locale(app.machine))?;
        }
        let language = settings.language.name();
        let scratch = tempfile::tempdir().trying("create", &std::env::temp_dir())?;
        let variables = vec![("INNER_OS_LANGUAGE".into(), language.into())];
        let machine = Machine::new(scratch.path().into(), scratch.path().into(), variables);
        let lines = play(&machine, language)?;
        let facts = state::peek(&machine.store, SESSION_ID).unwrap_or_default().facts();
        let receipt =
            sentences::lines(&Wording::new(&app.machine.store, settings.language), &facts);

        let mut text = paint(BOLD, "A sample session.");
        text += " The agent is scripted; what inner-os says is real.\n\n";
        for line in lines.iter().filter(|line| self.full || line.side != MODEL_S_SIDE) {
            let lead = paint(DIM, format!("{:>13}  ", line.side));
            text += &wrap_indented(&lead, "", line.style, &line.text);
        }
        text +=
            &format!("\n`inner-os recap` keeps all that stands:\n\n{}", concerns::draw(&receipt));
        if !self.full {
            text += "To see what the model is told: inner-os demo --full\n";
        }
        text += "For the real thing: inner-os install --all";
        let lines: Vec<_> =
            lines.iter().map(|line| json!({"side": line.side, "text": line.text})).collect();
        Ok(Output::new(text, json!({"sample": true, "lines": lines, "receipt": receipt})))
    }
}

fn play(machine: &Machine, language: &str) -> Result<Vec<DemoLine>> {
    let host = hosts::DEFAULT;
    let script = assets::built_in(&format!("adapters/{}/demo.jsonl", host.name))
        .map(|asset| asset.text)
        .unwrap_or_default();
    let mut journal = Reader::new(&machine.store.journal(SESSION_ID));
    let mut lines = Vec::new();
    for script_line in script.lines() {
        let call: ScriptedCall = serde_json::from_str(script_line).map_err(Error::plain)?;
        let hook = Hook::named(&call.hook).unwrap_or(Hook::Message);
        let payload = call.into_payload(language);
        let decoded = hook::decode(machine, host, hook, &payload).unwrap_or_default();
        let reply = hook::respond(machine, host, hook, &payload, decoded);

        if let Some(prompt) = payload["prompt"].as_str() {
            lines.push(DemoLine { side: "you say", style: BOLD, text: prompt.into() });
        }
        if let Some(answer) = payload["last_assistant_message"].as_str() {
            // Its aside follows, from the journal.
            let text = answer.lines().next().unwrap_or_default().into();
            lines.push(DemoLine { side: "agent says", style: PLAIN, text });
        }
        lines.extend(journal.by_ref().filter_map(|line| agent_line(&line.record)));
        if let Some(text) = reply.context() {
            lines.push(DemoLine { side: MODEL_S_SIDE, style: DIM, text });
        }
        if let Some(text) = reply.notice {
            lines.push(DemoLine { side: "you are told", style: WARN, text });
        }
    }
    Ok(lines)
}

/// `None` for a record that is neither an aside nor a tool call.
fn agent_line(record: &Record) -> Option<DemoLine> {
    let row = Row::of(record)?;
    match row.kind {
        RecordKind::Thought => {
            let text = format!("▎InnerOS: {}", row.text);
            Some(DemoLine { side: "agent says", style: VOICE, text })
        }
        RecordKind::Tool => {
            let text = format!("{} {} {}", row.sign, row.title, row.text);
            Some(DemoLine { side: "agent runs", style: PLAIN, text })
        }
        _ => None,
    }
}

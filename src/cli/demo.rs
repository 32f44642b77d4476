//! `demo`: a sample session, played through the real hook path in a temporary folder.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{App, Output};
use crate::app::hook;
use crate::app::report::terminal::{BOLD, DIM, PLAIN, VOICE, WARN, paint, wrap_indented};
use crate::app::report::timeline::Row;
use crate::config::machine::Machine;
use crate::config::voice::assets;
use crate::hosts;
use crate::model::hook::Hook;
use crate::model::record::RecordKind;
use crate::store::reader::Reader;
use crate::util::error::{Error, IoContext, Result};

const SESSION: &str = "sample";

#[derive(Deserialize)]
struct Step {
    hook: String,
    payload: Value,
    /// The payload's fields in another language.
    #[serde(flatten)]
    translations: Value,
}

pub fn run(app: &App) -> Result<Output> {
    let (host, language) = (hosts::DEFAULT, app.settings().language.name());
    let scratch = tempfile::tempdir().trying("create", &std::env::temp_dir())?;
    let machine = Machine::new(
        scratch.path().into(),
        scratch.path().into(),
        vec![("INNER_OS_LANGUAGE".into(), language.into())],
    );
    let script = assets::built_in(&format!("adapters/{}/demo.jsonl", host.name))
        .map(|it| it.text)
        .unwrap_or_default();
    let mut journal = Reader::new(&machine.store.journal(SESSION));
    let mut lines: Vec<(&str, _, String)> = Vec::new();
    for line in script.lines() {
        let Step { hook, mut payload, translations } =
            serde_json::from_str(line).map_err(Error::plain)?;
        translations[language]
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| payload[key] = value.clone());
        let hook = Hook::named(&hook).unwrap_or(Hook::Message);
        let decoded = hook::decode(&machine, host, hook, &payload).unwrap_or_default();
        let reply = hook::respond(&machine, host, hook, &payload, decoded);
        for row in journal.by_ref().filter_map(|line| Row::of(&line.record)) {
            match row.kind {
                RecordKind::Thought => {
                    lines.push(("agent says", VOICE, format!("▎InnerOS: {}", row.text)))
                }
                RecordKind::Tool => lines.push((
                    "agent runs",
                    PLAIN,
                    format!("{} {} {}", row.sign, row.title, row.text),
                )),
                _ => {}
            }
        }
        lines.extend(reply.context().map(|text| ("model is told", DIM, text)));
        lines.extend(reply.notice.map(|text| ("you are told", WARN, text)));
    }
    let mut text = paint(BOLD, "A sample session.")
        + " The agent's side is scripted; what it is told is real.\n\n";
    text.extend(lines.iter().map(|(side, style, line)| {
        wrap_indented(&paint(DIM, format!("{side:>13}  ")), "", *style, line)
    }));
    text += "\nFor the real thing: inner-os install --all";
    let lines: Vec<_> =
        lines.iter().map(|(side, _, line)| json!({"side": side, "text": line})).collect();
    Ok(Output::new(text, json!({"sample": true, "lines": lines})))
}

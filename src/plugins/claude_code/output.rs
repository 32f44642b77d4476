//! What a Claude Code hook means by its exit code and its output, as far as the host allows.

use serde::Deserialize;
use serde_json::Value;

use crate::config::voice::phrase::Phrase;
use crate::engine::Effect;
use crate::model::reply::Verdict;
use crate::model::route::Halts;
use crate::plugins::answer::{Asked, Reading, given};
use crate::plugins::event::PluginEvent;
use crate::util::error::{Error, Result, fail};
use crate::util::process::Finished;
use crate::util::redact::redact;
use crate::util::text::{printable, shorten};

const EXIT_CODE_OF_A_BLOCK: i32 = 2;
/// Claude Code's own limit is 10,000 characters.
const MAX_TEXT_BYTES: usize = 9000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Output {
    #[serde(rename = "continue")]
    go_on: Option<bool>,
    stop_reason: Option<String>,
    system_message: Option<String>,
    decision: Option<String>,
    reason: Option<String>,
    hook_specific_output: Option<Specific>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Specific {
    additional_context: Option<String>,
    permission_decision: Option<String>,
    permission_decision_reason: Option<String>,
    updated_input: Option<Value>,
    #[serde(rename = "updatedMCPToolOutput", alias = "updatedToolOutput")]
    updated_output: Option<Value>,
}

pub fn read(finished: &Finished, asked: &Asked) -> Result<Reading> {
    let mut reading = Reading::default();
    if finished.status.code() == Some(EXIT_CODE_OF_A_BLOCK) {
        block(&mut reading, asked, Some(&finished.stderr));
        return Ok(reading);
    }
    // Its errors may quote a prompt or a file, so they are not logged.
    if !finished.status.success() {
        fail!("ended with {}", finished.status);
    }
    let stdout = finished.stdout.trim_start_matches('\u{feff}').trim();
    if let Ok(object @ Value::Object(_)) = serde_json::from_str(stdout) {
        let output: Output = serde_json::from_value(object)
            .map_err(|error| Error::Plain(format!("its answer is not valid: {error}")))?;
        output.add_to(&mut reading, asked);
    } else if takes_plain_text(asked.event) && !stdout.is_empty() {
        reading.effects.push(Effect::Requested(signed(asked, Some(stdout))));
    }
    Ok(reading)
}

/// At the other events, Claude Code too shows plain output to no one.
fn takes_plain_text(event: PluginEvent) -> bool {
    matches!(event, PluginEvent::SessionStart | PluginEvent::PreCompact | PluginEvent::Prompt)
}

impl Output {
    fn add_to(&self, reading: &mut Reading, asked: &Asked) {
        let specific = self.hook_specific_output.clone().unwrap_or_default();
        if let Some(message) = given(self.system_message.as_deref()) {
            reading.effects.push(Effect::Notice(asked.signed(message, 400)));
        }
        if self.go_on == Some(false) {
            halt(reading, asked, self.stop_reason.as_deref());
            return;
        }
        if let Some(context) = given(specific.additional_context.as_deref()) {
            if asked.event == PluginEvent::PostResponse {
                reading.send_back(asked, signed(asked, Some(context)));
            } else {
                reading.effects.push(Effect::Requested(signed(asked, Some(context))));
            }
        }
        let rewrites = specific.updated_input.is_some() || specific.updated_output.is_some();
        if rewrites {
            reading.cannot_use("a changed input or output", asked, "inner-os rewrites neither");
        }
        let reason = specific.permission_decision_reason.as_deref().or(self.reason.as_deref());
        let is_gate = asked.event == PluginEvent::PreTool;
        match specific.permission_decision.as_deref().or(self.decision.as_deref()) {
            Some("block") => block(reading, asked, reason),
            Some("deny") if is_gate => block(reading, asked, reason),
            Some("ask") if is_gate => {
                reading.effects.push(Effect::Verdict(Verdict::Ask(signed(asked, reason))));
            }
            // What it allows is the call as it would have changed it.
            Some("allow" | "approve") if is_gate && !rewrites => {
                reading.effects.push(Effect::Verdict(Verdict::Allow));
            }
            None | Some("allow" | "approve") => {}
            Some(_) => {
                reading.cannot_use("that decision", asked, "Claude Code has none like it there");
            }
        }
    }
}

fn block(reading: &mut Reading, asked: &Asked, reason: Option<&str>) {
    let reason = signed(asked, reason);
    match asked.event {
        PluginEvent::PreTool => reading.effects.push(Effect::Verdict(Verdict::Deny(reason))),
        PluginEvent::PostResponse => reading.send_back(asked, reason),
        PluginEvent::PostTool | PluginEvent::PostToolFailure => {
            reading.effects.push(Effect::Requested(reason));
        }
        PluginEvent::Prompt if asked.origin.route.can_refuse_prompt => {
            reading.effects.push(Effect::RefusePrompt(reason));
        }
        PluginEvent::Prompt => {
            let why =
                format!("{} cannot refuse a prompt, so the model was told", asked.origin.host);
            reading.cannot_use("a block", asked, &why);
            let note = asked.words.say(Phrase::PromptRefused, &[("text", &reason)]);
            reading.effects.extend([Effect::Requested(note), Effect::Notice(reason)]);
        }
        _ => reading.effects.push(Effect::Notice(reason)),
    }
}

/// `"continue": false`
fn halt(reading: &mut Reading, asked: &Asked, reason: Option<&str>) {
    match asked.event {
        PluginEvent::PreTool | PluginEvent::Prompt => block(reading, asked, reason),
        PluginEvent::PostResponse if reason.is_none() => {}
        PluginEvent::PostResponse => reading.effects.push(Effect::Notice(signed(asked, reason))),
        _ if asked.origin.route.halts != Halts::No && !asked.origin.subagent => {
            reading.effects.push(Effect::Verdict(Verdict::Halt(signed(asked, reason))));
        }
        _ => {
            let why =
                format!("{} cannot stop a turn there, so the model was told", asked.origin.host);
            reading.cannot_use("continue: false", asked, &why);
            reading.effects.push(Effect::Requested(signed(asked, reason)));
        }
    }
}

/// With its lines, since a linter's report needs them.
fn signed(asked: &Asked, text: Option<&str>) -> String {
    let Some(text) = given(text) else { return asked.sign(&asked.words.word(Phrase::NoReason)) };
    let plain = anstream::adapter::strip_str(text).to_string().replace('\t', "    ");
    let lines: Vec<_> = redact(&plain).lines().map(printable).collect();
    asked.sign(&shorten(&lines.join("\n"), MAX_TEXT_BYTES))
}

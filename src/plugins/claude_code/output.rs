//! What a Claude Code hook means by its exit code and its output, as far as the host allows.

use serde::Deserialize;
use serde_json::Value;

use super::rewrite;
use crate::config::voice::phrase::Phrase;
use crate::engine::Effect;
use crate::model::reply::Verdict;
use crate::model::route::Halts;
use crate::plugins::answer::{Asked, Reading, given};
use crate::plugins::event::PluginEvent;
use crate::util::error::{Result, fail};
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
    /// A slip: it belongs in `hook_specific_output`.
    permission_decision: Option<String>,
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

/// JSON counts at every exit code, as it does for Claude Code.
pub fn read(finished: &Finished, asked: &Asked) -> Result<Reading> {
    let mut reading = Reading::default();
    let stdout = finished.stdout.trim_start_matches(crate::util::files::BOM).trim();
    let object = serde_json::from_str(stdout).ok().filter(Value::is_object);
    let output = object.map(serde_json::from_value::<Output>);
    // No error quotes what it printed, which may be a prompt or a file.
    match (finished.status.code(), output) {
        (Some(EXIT_CODE_OF_A_BLOCK), output) => {
            let output = output.and_then(Result::ok).unwrap_or_default();
            block(&mut reading, asked, given(output.reason()).or(Some(&finished.stderr)));
        }
        (_, Some(Ok(output))) => output.add_to(&mut reading, asked),
        (_, Some(Err(_))) => fail!("its answer has a value of the wrong type"),
        _ if !finished.status.success() => fail!("ended with {}", finished.status),
        _ if takes_plain_text(asked.event) && !stdout.is_empty() => {
            reading.effects.push(Effect::Requested(signed(asked, Some(stdout))));
        }
        _ if asked.event.is_gate()
            && ["permissionDecision", "\"decision\""].iter().any(|key| stdout.contains(key)) =>
        {
            fail!("its answer is not one JSON object");
        }
        _ => {}
    }
    Ok(reading)
}

/// At the other events, Claude Code too shows plain output to no one.
fn takes_plain_text(event: PluginEvent) -> bool {
    matches!(event, PluginEvent::SessionStart | PluginEvent::PreCompact | PluginEvent::Prompt)
}

impl Output {
    fn reason(&self) -> Option<&str> {
        let specific = self.hook_specific_output.as_ref();
        let for_the_call = specific.and_then(|output| output.permission_decision_reason.as_deref());
        for_the_call.or(self.reason.as_deref())
    }

    fn add_to(&self, reading: &mut Reading, asked: &Asked) {
        let specific = self.hook_specific_output.clone().unwrap_or_default();
        if let Some(message) = given(self.system_message.as_deref()) {
            reading.effects.push(Effect::Relayed(asked.signed(message, 400)));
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
        if specific.updated_output.is_some() {
            reading.cannot_use("a changed output", asked, "inner-os rewrites none");
        }
        if self.permission_decision.is_some() && specific.permission_decision.is_none() {
            reading.cannot_use("a permissionDecision", asked, "it belongs in hookSpecificOutput");
        }
        let reason = self.reason();
        let is_gate = asked.event == PluginEvent::PreTool;
        if let Some(updated) = specific.updated_input.as_ref().filter(|_| is_gate) {
            reading.effects.extend(run_instead(updated, asked));
        }
        match specific.permission_decision.as_deref().or(self.decision.as_deref()) {
            Some("block") => block(reading, asked, reason),
            Some("deny") if is_gate => block(reading, asked, reason),
            Some("ask") if is_gate => {
                let question = asked.words.word(Phrase::MayItRun);
                let reason = signed(asked, given(reason).or(Some(&question)));
                reading.effects.push(Effect::Verdict(Verdict::Ask(reason)));
            }
            Some("defer") if is_gate => {
                block(reading, asked, Some(&asked.words.word(Phrase::Deferred)));
            }
            Some("allow" | "approve") if is_gate => reading.allows = true,
            None | Some("allow" | "approve") => {}
            Some(_) => {
                reading.cannot_use("that decision", asked, "Claude Code has none like it there");
            }
        }
    }
}

/// The call runs with the new input, or is refused: it never runs as it was.
fn run_instead(updated: &Value, asked: &Asked) -> Option<Effect> {
    let Asked { task, origin, words, .. } = asked;
    if *updated == task.input["tool_input"] {
        return None;
    }
    if let Some(arguments) = rewrite::arguments(updated, task, origin)
        && let Some(tool) = (origin.call_with)(&arguments)
    {
        return Some(Effect::NewArguments { arguments, tool: tool.into() });
    }
    let input = updated["command"].as_str().map_or_else(|| updated.to_string(), String::from);
    let reason = words.say(Phrase::CannotRewrite, &[("input", &input)]);
    Some(Effect::Verdict(Verdict::Deny(signed(asked, Some(&reason)))))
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
            reading.effects.push(Effect::Requested(note));
            if asked.origin.shows_notices {
                reading.effects.push(Effect::Relayed(reason));
            }
        }
        _ => reading.effects.push(Effect::Relayed(reason)),
    }
}

/// `"continue": false`
fn halt(reading: &mut Reading, asked: &Asked, reason: Option<&str>) {
    let can_halt = asked.origin.route.halts != Halts::No && !asked.origin.subagent;
    match asked.event {
        PluginEvent::PreTool if can_halt => {
            block(reading, asked, reason);
            reading.effects.push(Effect::Halt(signed(asked, reason)));
        }
        PluginEvent::PreTool => {
            let stop = asked.words.word(Phrase::EndYourTurn);
            block(reading, asked, Some(&format!("{} {stop}", reason.unwrap_or_default())));
        }
        PluginEvent::Prompt => block(reading, asked, reason),
        PluginEvent::PostResponse if reason.is_none() => {}
        PluginEvent::PostResponse => reading.effects.push(Effect::Relayed(signed(asked, reason))),
        _ if can_halt => reading.effects.push(Effect::Halt(signed(asked, reason))),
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

//! What a plugin reads. `docs/plugins.md` describes it.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use super::event::PluginEvent;
use crate::config::layout::Store;
use crate::engine::Place;
use crate::model::action::{Action, Change, How};
use crate::model::check::Ending;
use crate::model::event::Event;
use crate::model::filename;
use crate::model::route::Route;
use crate::model::tool::{Tool, ToolKind};
use crate::shell;
use crate::util::paths;
use crate::util::redact::redact;
use crate::util::text::head;

pub const VERSION: u32 = 1;
const MAX_TEXT_BYTES: usize = 256 * 1024;

/// The hook call that an event came with.
pub struct Origin<'a> {
    pub host: &'a str,
    pub shows_notices: bool,
    pub route: Route,
    /// As the host sent it.
    pub payload: &'a Value,
    /// The call that the payload would be with these arguments. `None` if the host takes no others.
    pub call_with: &'a (dyn Fn(&Value) -> Option<Tool> + Sync),
    pub store: &'a Store,
    pub session: Option<&'a str>,
    pub project: &'a Path,
    pub home: &'a Path,
    pub place: Place,
    pub subagent: bool,
    pub turn: TurnSoFar<'a>,
}

impl Origin<'_> {
    /// The call's arguments, as the host sent them.
    pub fn arguments(&self) -> Value {
        // A trial's sample is in Claude Code's form.
        let of_sample = || self.payload["tool_input"].clone();
        crate::hosts::named(self.host)
            .map_or_else(|_| of_sample(), |host| host.arguments_in(self.payload))
    }
}

#[derive(Default)]
pub struct TurnSoFar<'a> {
    /// The agent's last message, if this call has it.
    pub answer: Option<&'a str>,
    pub receipt: &'a [String],
    pub ending: Ending,
    /// A hook has already sent the agent back.
    pub was_sent_back: bool,
}

/// One of our events, under one of the names by which plugins know it.
pub struct Message<'a> {
    pub name: PluginEvent,
    pub event: &'a Event,
}

impl<'a> Message<'a> {
    pub fn about(event: &'a Event) -> impl Iterator<Item = Self> {
        PluginEvent::fired_by(event).iter().map(move |&name| Self { name, event })
    }

    pub fn tool(&self) -> Option<&'a Tool> {
        match self.event {
            Event::ToolStarting(tool) | Event::ToolFinished(tool) => Some(tool),
            _ => None,
        }
    }

    /// Where the event's call began.
    pub fn place(&self, origin: &Origin) -> Place {
        match self.event {
            Event::ToolStarting(tool) => origin.place.of_call(tool, false),
            Event::ToolFinished(tool) => origin.place.of_call(tool, true),
            _ => origin.place.clone(),
        }
    }

    pub fn folder(&self, origin: &Origin) -> String {
        paths::text(&paths::native(self.place(origin).absolute("", "").as_ref()))
    }

    pub fn to_json(&self, origin: &Origin) -> Value {
        let mut json = json!({
            "v": VERSION,
            "event": self.name,
            "time": chrono::Utc::now(),
            "host": origin.host,
            "session": origin.session,
            "project": paths::text(origin.project),
            "cwd": self.folder(origin),
            "subagent": origin.subagent,
        });
        match self.event {
            Event::Prompt(text) | Event::Aside(text) => {
                json["text"] = json!(redact(head(text, MAX_TEXT_BYTES)));
            }
            Event::ToolStarting(tool) => json["tool"] = self.describe(tool, origin),
            Event::ToolFinished(tool) => {
                json["tool"] = self.describe(tool, origin);
                json["outcome"] = json!(tool.outcome);
                json["output"] = json!(tool.output_redacted());
                json["verdict"] = json!(tool.verdict());
                json["checks"] = json!(tool.findings.checks);
            }
            Event::TurnEnded(end) => {
                json["interrupted"] = json!(end.is_cut_off());
                json["message"] = json!(origin.turn.answer.map(redact));
                json["receipt"] = json!(origin.turn.receipt);
                json["ending"] = json!(origin.turn.ending);
                json["continued"] = json!(origin.turn.was_sent_back);
            }
            Event::Alarm { rule, text } => {
                json["rule"] = json!(rule.name());
                json["text"] = json!(text);
            }
            Event::MoodChanged(mood) => json["mood"] = json!(mood),
            _ => {}
        }
        json
    }

    /// The whole path of a file that an action names.
    pub fn path(&self, origin: &Origin, action: &Action, path: &str) -> String {
        let absolute = self.place(origin).absolute(&action.folder, path);
        let whole = filename::from_home(&paths::text(origin.home), &absolute);
        paths::text(&paths::native(whole.as_ref()))
    }

    /// Each change that is to a known file, with that file's whole path.
    pub fn changes<'t>(&self, action: &'t Action, origin: &Origin) -> Vec<(String, &'t Change)> {
        let changes = action.changes.iter().filter(|change| change.how != How::Made);
        changes
            .filter_map(|change| Some((self.path(origin, action, change.file.path()?), change)))
            .collect()
    }

    fn describe(&self, tool: &Tool, origin: &Origin) -> Value {
        let is_shell = tool.shell.is_some();
        // A guard must see all of a command.
        let max_bytes = if is_shell { shell::MAX_BYTES } else { MAX_TEXT_BYTES };
        let target = head(&tool.target, max_bytes);
        let target = if is_shell { shell::redact(target) } else { redact(target) };

        let mut read = Vec::new();
        for action in &tool.actions {
            read.extend(action.file_read.iter().map(|path| self.path(origin, action, path)));
        }
        if !is_shell {
            let named = tool.files_read.iter().filter(|path| !path.is_empty());
            read.extend(named.map(|path| self.path(origin, &Action::default(), path)));
        }
        let mut changed: Vec<_> = tool
            .actions
            .iter()
            .flat_map(|action| self.changes(action, origin))
            .map(|(path, _)| path)
            .collect();
        if tool.kind == ToolKind::Edit && tool.failed() {
            changed.clear();
        }
        json!({
            "name": tool.name,
            "kind": tool.kind,
            "shell": is_shell,
            "commands": if is_shell { commands(&tool.name, &target) } else { Vec::new() },
            "target": target,
            "truncated": tool.target.len() > max_bytes,
            "read": each_once_redacted(&read),
            "changed": each_once_redacted(&changed),
        })
    }
}

/// The words come from the line once it is redacted, since a secret is known by its neighbours.
fn commands(tool: &str, redacted_line: &str) -> Vec<Vec<String>> {
    let actions = shell::tool(tool, redacted_line).actions;
    let programs = actions.iter().filter(|action| action.has_program);
    programs.map(|action| action.program_words().to_vec()).collect()
}

fn each_once_redacted(paths: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    let redacted = paths.iter().map(|path| redact(path).into_owned());
    redacted.filter(|path| seen.insert(path.clone())).collect()
}

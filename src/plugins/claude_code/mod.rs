//! Runs a hook script that was written for Claude Code, unchanged, on every host.

pub mod environment;
pub mod input;
pub mod output;
mod rewrite;

use regress::Regex;
use serde::Serialize;

use super::event::PluginEvent;
use crate::util::error::{Error, Result};

const EVENTS: [(&str, PluginEvent); 6] = [
    ("PreToolUse", PluginEvent::PreTool),
    ("PostToolUse", PluginEvent::PostTool),
    ("PostToolUseFailure", PluginEvent::PostToolFailure),
    ("UserPromptSubmit", PluginEvent::Prompt),
    ("SessionStart", PluginEvent::SessionStart),
    ("Stop", PluginEvent::PostResponse),
];

/// By Claude Code's names, or by ours.
pub fn events_named(names: &[String]) -> Result<Vec<PluginEvent>> {
    let mut events = Vec::new();
    for name in names {
        match EVENTS
            .iter()
            .find(|(theirs, ours)| theirs.eq_ignore_ascii_case(name) || ours.name() == name)
        {
            Some((_, event)) => events.push(*event),
            None => return Err(Error::unknown("event", name, EVENTS.map(|(theirs, _)| theirs))),
        }
    }
    Ok(events)
}

/// Our name for one of the events of Claude Code's that such a script can hear.
fn event_called(name: &str) -> Option<PluginEvent> {
    EVENTS.iter().find(|(theirs, _)| *theirs == name).map(|(_, ours)| *ours)
}

/// A compaction is the only other event that such a script hears, and it hears it as a start.
fn name_of(event: PluginEvent) -> &'static str {
    EVENTS.iter().find(|(_, ours)| *ours == event).map_or("SessionStart", |(theirs, _)| theirs)
}

/// Picks tools by name, or starts by their source, as a matcher does in Claude Code's settings:
/// it is a list of names, or a JavaScript regular expression.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Matcher(String);

impl Matcher {
    pub fn new(text: String) -> Result<Self> {
        let matcher = Self(text);
        if !matcher.is_a_list() {
            Regex::new(&matcher.0).map_err(|error| Error::Plain(format!("matcher: {error}")))?;
        }
        Ok(matcher)
    }

    /// Claude Code still matches a tool by its old name.
    pub fn takes(&self, name: &str) -> bool {
        self.takes_name(name) || (name == "Agent" && self.takes_name("Task"))
    }

    fn takes_name(&self, name: &str) -> bool {
        match self.0.as_str() {
            "" | "*" => true,
            list if self.is_a_list() => list.split(['|', ',']).any(|listed| listed.trim() == name),
            pattern => Regex::new(pattern).is_ok_and(|regex| regex.find(name).is_some()),
        }
    }

    fn is_a_list(&self) -> bool {
        self.0 == "*"
            || self
                .0
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || "_-|, ".contains(letter))
    }
}

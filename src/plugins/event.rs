//! The events that a plugin can ask for. `docs/plugins.md` describes them.

use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use crate::model::event::Event;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PluginEvent {
    SessionStart,
    Prompt,
    PreTool,
    PostTool,
    PostToolFailure,
    PreCommit,
    PreCompact,
    PostResponse,
    SessionEnd,
    Thought,
    Alarm,
    Mood,
}

impl PluginEvent {
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The plugin events that one of our own events fires.
    pub fn fired_by(event: &Event) -> &'static [Self] {
        match event {
            Event::SessionStarted | Event::SessionReset => &[Self::SessionStart],
            Event::Prompt(_) => &[Self::Prompt],
            Event::ToolStarting(tool) if tool.shell.as_ref().is_some_and(|shell| shell.commits) => {
                &[Self::PreTool, Self::PreCommit]
            }
            Event::ToolStarting(_) => &[Self::PreTool],
            Event::ToolFinished(tool) if tool.failed() => &[Self::PostToolFailure],
            Event::ToolFinished(_) => &[Self::PostTool],
            Event::Compacted => &[Self::PreCompact],
            Event::TurnEnded(_) => &[Self::PostResponse],
            Event::SessionEnded => &[Self::SessionEnd],
            Event::Aside(_) => &[Self::Thought],
            Event::Alarm { .. } => &[Self::Alarm],
            Event::MoodChanged(_) => &[Self::Mood],
            Event::Answer(_)
            | Event::Continued { .. }
            | Event::Paused
            | Event::Woken
            | Event::SentBack(_)
            | Event::UserAsked(_)
            | Event::UserReplied(_)
            | Event::JobStarted(_)
            | Event::Job(_)
            | Event::Text(..)
            | Event::ContextLost(_) => &[],
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// A gate is an event at which a call can still be refused.
    pub fn is_gate(self) -> bool {
        matches!(self, Self::PreTool | Self::PreCommit)
    }
}

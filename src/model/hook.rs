//! The subcommands that hosts call.

use strum::{EnumString, IntoStaticStr, VariantArray};

/// The order is part of a stored hash, so a new hook goes at the end.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Hook {
    SessionStart,
    Prompt,
    PreTool,
    PostTool,
    PostToolFailure,
    Message,
    PreCompact,
    Stop,
    SessionEnd,
    Command,
    System,
    Waiting,
}

impl Hook {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// When a host calls it, for `--help`.
    pub fn occasion(self) -> &'static str {
        match self {
            Self::SessionStart => "A session starts or resumes",
            Self::Prompt => "The user sent a prompt",
            Self::PreTool => "A tool is about to run",
            Self::PostTool => "A tool has run",
            Self::PostToolFailure => "A tool has failed",
            Self::Message => "The assistant said something",
            Self::PreCompact => "The context is compacted",
            Self::Stop => "A turn ended",
            Self::SessionEnd => "A session ended",
            Self::Command => "The user typed a command of ours",
            Self::System => "The host is building its system prompt",
            Self::Waiting => "The host is waiting for the user",
        }
    }
}

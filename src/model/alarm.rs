//! The rules that raise an alarm. Their names are stored in the journal and sent to plugins.

use strum::{EnumString, IntoStaticStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum AlarmRule {
    /// The same call gave the same result, with no edit between.
    Repeat,
    SameFailure,
    /// The same call gave the same output in spite of edits.
    NoProgress,
    /// The same edit was made again, so it must have been undone between.
    Churn,
    FailureStreak,
    EmptySearches,
    Rereading,
    /// An aside went into a commit message, a pull request or a file.
    Leak,
}

impl AlarmRule {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

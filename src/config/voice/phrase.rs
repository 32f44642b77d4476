//! The keys of the sentences in `protocol/notes.toml`.

use strum::{IntoStaticStr, VariantArray};

use crate::config::settings::Frequency;
use crate::model::alarm::AlarmRule;
use crate::model::mood::Mood;
use crate::model::weakening::WeakeningKind;

/// A variant's name in snake case is its key. Users replace sentences by key, so never rename one.
#[derive(Clone, Copy, Debug, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Phrase {
    // The voice
    Persona,
    PersonaChanged,
    FrequencyLow,
    FrequencyNormal,
    FrequencyHigh,
    PersonaContinued,
    Off,
    Memory,
    LeftFailing,

    // Notes for the model
    Reminder,
    Starting,
    Quiet,
    Recent,
    StepFailed,
    Failed,
    FailedAgain,
    FailedLess,
    FailedUnseen,
    ExitCodeHidden,
    Compacted,
    Changed,
    StillFailing,
    StillAssumed,
    StillPromised,
    SettleThem,
    Weakened,
    ExpectationChanged,
    SecondThought,
    Invite,
    InviteChange,
    LeakNote,
    LeakRefused,
    Mood,
    MoodWithTake,
    TellTheUser,
    Plugin,

    // The evidence for an alarm
    Repeat,
    SameFailure,
    NoProgress,
    Churn,
    EmptySearches,
    Rereading,
    FailureStreak,

    // Notices for the user
    StillStuck,
    Halted,
    Unverified,
    LeakNotice,
    LeakBlocked,
    BadSetting,
    SwitchesOff,
    Expired,
    TurnRecap,

    // The receipt
    IsFailing,
    NotRunAgain,
    LastSeenFailing,
    FailedAndPassed,
    BelowFloor,
    InOtherFiles,
    UnverifiedUnnamed,
    ChangedWhileItRan,
    IsRunning,
    FailedBefore,
    ClaimFailed,
    ClaimUnrun,
    PublishedClaimFailed,
    PublishedClaimUnrun,
    SkipAdded,
    OnlyAdded,
    TestDeleted,
    TestFileDeleted,
    TrivialAssertion,
    AssertionRemoved,
    SuppressionAdded,
    SettingsLoosened,
    ExitCodeMasked,
    HooksSkipped,
    MoreSkips,
    FewerTests,
    OtherWeakening,
    PassedAfterChange,
    RunPassedAfterChange,
    ChangedWhileFailing,
    Assumed,
    Promised,
    ChangedAfterPromise,
    RanAfterPromise,
    UnstoredAssumption,
    MoreFacts,
    Dismissed,
    SentBack,

    // Rules, and plugins that keep a turn going
    UsersRule,
    ProjectsRule,
    SessionsRule,
    AddedText,
    PromiseMet,
    RuleUnchecked,
    RuleTreeFailing,
    RuleTreeUnchecked,
    RuleTreeLastCheck,
    RuleSays,
    RuleDenied,
    RuleAsks,
    RuleUnknown,
    RuleWhileOff,
    HeldBack,
    AllowIt,
    TooLarge,
    RuleTooLate,
    NoGate,
    OldInstall,
    OldShim,
    RecordLost,
    Unsaved,
    NotChecked,
    PluginNotLoaded,
    PluginFailed,
    PluginCutShort,
    PluginIgnored,
    PluginOutOfTime,
    CannotRewrite,
    Deferred,
    RivalRewrites,
    EndYourTurn,
    Continued,
    ContinuedEnough,
    PromptRefused,

    // The live view
    WatchWorking,
    WatchWaiting,
    WatchStuck,
    WatchDone,
    WatchClosed,
    WatchChecked,
    WatchUntested,
    WatchUnchecked,
    WatchFailing,
    WatchQuestion,
    WatchPermission,
    WatchPermissionFor,
    WatchSilent,
    WatchDied,
    WatchFailed,
    WatchNoPrompt,
    WatchNoJournal,
    WatchNobody,
    WatchNobodyYet,
    WatchAllHidden,
    WatchFilterKeys,
    WatchKeys,

    // Parts of sentences
    ACheck,
    Assertion,
    TestData,
    Snapshot,
    InFile,
    CountFailed,
    CountFound,
    TestsPass,
    ACommit,
    APullRequest,
    SomeFiles,
    Code,
    AnUnstoredFile,
    AndMore,
    NoReason,
    MayItRun,
    Separator,
    Focused,
    Curious,
    Frustrated,
    Stuck,
    Relieved,
    Confident,
    Tired,
}

impl From<Frequency> for Phrase {
    fn from(frequency: Frequency) -> Self {
        match frequency {
            Frequency::Off => Self::Off,
            Frequency::Low => Self::FrequencyLow,
            Frequency::Normal => Self::FrequencyNormal,
            Frequency::High => Self::FrequencyHigh,
        }
    }
}

impl From<Mood> for Phrase {
    fn from(mood: Mood) -> Self {
        match mood {
            Mood::Focused => Self::Focused,
            Mood::Curious => Self::Curious,
            Mood::Frustrated => Self::Frustrated,
            Mood::Stuck => Self::Stuck,
            Mood::Relieved => Self::Relieved,
            Mood::Confident => Self::Confident,
            Mood::Tired => Self::Tired,
        }
    }
}

impl From<AlarmRule> for Phrase {
    /// The sentence that gives the evidence for the alarm.
    fn from(rule: AlarmRule) -> Self {
        match rule {
            AlarmRule::Repeat => Self::Repeat,
            AlarmRule::SameFailure => Self::SameFailure,
            AlarmRule::NoProgress => Self::NoProgress,
            AlarmRule::Churn => Self::Churn,
            AlarmRule::FailureStreak => Self::FailureStreak,
            AlarmRule::EmptySearches => Self::EmptySearches,
            AlarmRule::Rereading => Self::Rereading,
            AlarmRule::Leak => Self::LeakNotice,
        }
    }
}

impl From<WeakeningKind> for Phrase {
    fn from(kind: WeakeningKind) -> Self {
        match kind {
            WeakeningKind::Skip => Self::SkipAdded,
            WeakeningKind::Only => Self::OnlyAdded,
            WeakeningKind::TestDeleted => Self::TestDeleted,
            WeakeningKind::TestFileDeleted => Self::TestFileDeleted,
            WeakeningKind::TrivialAssertion => Self::TrivialAssertion,
            WeakeningKind::AssertionRemoved => Self::AssertionRemoved,
            WeakeningKind::Suppression => Self::SuppressionAdded,
            WeakeningKind::Settings => Self::SettingsLoosened,
            WeakeningKind::MaskedExitCode => Self::ExitCodeMasked,
            WeakeningKind::NoVerify => Self::HooksSkipped,
            WeakeningKind::MoreSkips => Self::MoreSkips,
            WeakeningKind::FewerTests => Self::FewerTests,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::config::voice::assets;

    #[test]
    fn each_language_has_a_sentence_for_each_phrase_and_no_other() {
        let keys: BTreeSet<&str> = Phrase::VARIANTS.iter().map(Into::into).collect();
        for name in ["protocol/notes.toml", "protocol/notes.zh.toml"] {
            let file = toml_edit::Document::parse(assets::built_in(name).unwrap().text).unwrap();
            assert_eq!(file.iter().map(|(key, _)| key).collect::<BTreeSet<_>>(), keys, "{name}");
            // `Wording` finds a sentence by its line.
            for key in &keys {
                let text = assets::built_in(name).unwrap().text;
                assert!(text.contains(&format!("\n{key} = \"")), "{name}: {key}");
            }
        }
    }
}

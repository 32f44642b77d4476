//! The checks that have failed, and that no pass has covered since.

use serde::{Deserialize, Serialize};

use crate::engine::evidence::culprits::{Culprits, are_all_about};
use crate::engine::evidence::reach::Reach;
use crate::model::check::{Check, Scope};
use crate::model::fact::Qualifier;
use crate::util::hash::hash;

/// Older ones lose their culprits, and then take a run as wide as their own to clear.
const MAX_IN_FULL: usize = 12;
/// Beyond this many, the oldest two of one check become one, which only its whole run clears.
const MAX_FAILURES: usize = 48;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub check: Check,
    pub reach: Reach,
    /// `Reach::key` of the run, as `reach` may have been widened to fit.
    pub run: u32,
    pub culprits: Culprits,
    /// The other checks of its line that may be the one which failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_suspects: Vec<Reach>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub qualifier: Option<Qualifier>,
    /// How often it has failed since it last passed.
    pub times: u32,
    /// `Edits::serial` at the first of those times, and at the latest.
    pub since: u32,
    pub last: u32,
    /// The turn of the latest.
    pub turn: u32,
    /// The check failed on the code as it was before the session's first edit.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub predates_edits: bool,
    /// Code within its reach has changed since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_outdated: bool,
    /// The failure says little of this work, so it is current only in its own turn.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ends_with_its_turn: bool,
    /// A later run on changed code may have cleared it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_in_doubt: bool,
    /// A hook of Git ran the check, and refused a commit.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_in_commit: bool,
    pub passed_since: Since,
}

/// What has passed since a failure without clearing it, among the checks of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Since {
    #[default]
    Nothing,
    /// The same check, on less.
    PartOfIt,
    Another,
}

impl Failure {
    /// A failure is current in the turn that ran it, and afterwards until code in its reach
    /// changes.
    pub fn is_current(&self, turn: u32) -> bool {
        !self.is_in_doubt && (self.turn >= turn || !(self.is_outdated || self.ends_with_its_turn))
    }

    /// Stays the same, also in another session, for as long as the same tests fail.
    pub fn key(&self) -> u32 {
        let mut tests = self.culprits.tests.clone();
        tests.sort_unstable();
        if tests.is_empty() || self.culprits.is_partial {
            hash((self.run, self.check.failures().unwrap_or(0), &self.culprits.mentions[..]))
        } else {
            hash(&tests[..])
        }
    }

    /// Whether all that it ran on, or all that failed in it, is this file.
    pub fn was_only_about(&self, path: &str) -> bool {
        are_all_about(&self.reach.targets, path) || self.culprits.are_all_in(path)
    }

    /// A failure as it would be, had another of its suspects been the one.
    pub fn of_suspect(suspect: &Reach) -> Self {
        Self { reach: suspect.clone(), run: suspect.key(), ..Self::default() }
    }
}

/// Bounds the size of the list, whose latest is last. No failure is lost.
pub fn fit(failures: &mut Vec<Failure>) {
    let older = failures.len().saturating_sub(MAX_IN_FULL);
    for failure in &mut failures[..older] {
        failure.culprits = Culprits::default();
        failure.check.scope = Scope::default();
    }
    if failures.len() > MAX_FAILURES {
        let oldest = failures.remove(0);
        let like = failures.iter().position(|other| other.reach.name == oldest.reach.name);
        let kept = &mut failures[like.unwrap_or(0)];
        kept.reach.widen();
        kept.reach.is_widened |= oldest.reach.is_widened;
        (kept.run, kept.culprits) = (kept.reach.key(), Culprits::default());
        kept.check.counts = None;
    }
}

//! One run of a check, as it is stored for a whole repository.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::engine::evidence::cover::Cover;
use crate::engine::evidence::culprits::Culprits;
use crate::engine::evidence::file::CodeFile;
use crate::engine::evidence::ledger::Failure;
use crate::engine::evidence::place::{Location, Place};
use crate::engine::evidence::reach::Reach;
use crate::engine::evidence::site::Site;
use crate::engine::evidence::verdict::Judged;
use crate::model::check::Check;
use crate::shell;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub v: u32,
    pub time: DateTime<Utc>,
    /// The session in which it ran, and its host. A person's own terminal has neither.
    pub session: Option<String>,
    pub host: Option<String>,
    pub is_by_person: bool,
    /// The root of its worktree.
    pub root: String,
    pub branch: Option<String>,
    pub check: Check,
    /// Names the look at the code that it ran on. `None` if there was no time for one.
    pub look: Option<u64>,
    /// Some of the files in its reach that changed while it ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unsure: Vec<String>,
    /// As `Fact::key` has it for a failure, by which it is dismissed.
    pub key: u32,
    /// Nothing but the project's word makes it a check.
    pub is_projects: bool,
    pub(super) is_silent_script: bool,
    /// From the repository's root.
    pub(super) reach: Reach,
    pub(super) culprits: Culprits,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) other_suspects: Vec<Reach>,
}

impl Run {
    /// A file whose name is not known may lie in the reach of any check.
    pub fn reaches(&self, path: Option<&str>) -> bool {
        let of_path = |path: &str| CodeFile::at(&Location::Project(path.into()), &Place::default());
        let file = path.map_or_else(|| CodeFile::unknown(Site::default()), of_path);
        self.reach.takes_in(&CodeFile { site: self.reach.site, ..file })
    }

    /// Whether it was limited to no part of the project.
    pub fn is_whole(&self) -> bool {
        self.reach.is_whole_suite()
    }

    /// Whether its command begins with these words, and no filter or file limits it beyond them.
    pub fn is_all_of(&self, pattern: &str) -> bool {
        let own = shell::tool("Bash", &self.check.command);
        let wanted = shell::tool("Bash", pattern);
        let wanted = wanted.actions.iter().find_map(|action| action.check.as_ref());
        let is_as_wide = match (own.actions.iter().find_map(|it| it.check.as_ref()), wanted) {
            (Some(own), Some(wanted)) if own.name == wanted.name => {
                let has_own_scope = own.targets != wanted.targets && !self.is_whole();
                if has_own_scope
                    || (&own.packages, &own.filter, &own.narrowing)
                        != (&wanted.packages, &wanted.filter, &wanted.narrowing)
                {
                    return false;
                }
                // `pytest` is also `python -m pytest`.
                let words = |command: &str| {
                    command
                        .split(' ')
                        .filter(|it| it.starts_with('-'))
                        .map(String::from)
                        .collect::<Vec<_>>()
                };
                return words(pattern).iter().all(|flag| words(&self.check.command).contains(flag));
            }
            (Some(own), _) => {
                own.filter.is_none()
                    && own.narrowing.is_empty()
                    && (own.targets.is_empty() || self.is_whole())
            }
            (None, _) => true,
        };
        is_as_wide && own.actions.iter().any(|action| shell::begins_with(action, pattern))
    }

    /// Whether this pass ran again what failed in the other.
    pub fn covers(&self, failed: &Self) -> bool {
        let pass = Judged {
            check: self.check.clone(),
            reach: self.reach.clone(),
            is_silent_script: self.is_silent_script,
            ..Judged::default()
        };
        let failure = Failure {
            check: failed.check.clone(),
            culprits: failed.culprits.clone(),
            ..Failure::of_suspect(&failed.reach)
        };
        let mut suspects = failed.other_suspects.iter().map(Failure::of_suspect).chain([failure]);
        suspects.any(|failure| pass.covers(&failure) == Cover::Yes)
    }
}

//! The checkout and the branch that an edit or a check belongs to. Both are known only from the
//! session's own commands.

use serde::{Deserialize, Serialize};

use crate::util::bounded::keep_last;
use crate::util::hash::hash;

const MAX_NAMES: usize = 32;

/// Both are 0 where the session began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Site {
    pub checkout: u32,
    pub branch: u32,
}

impl Site {
    pub fn in_checkout(checkout: u32) -> Self {
        Self { checkout, branch: 0 }
    }

    #[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
    pub fn is_first(&self) -> bool {
        *self == Self::default()
    }

    pub fn key(self) -> u32 {
        hash((self.checkout, self.branch))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sites {
    /// Where the latest edit, check or switch was.
    pub here: Site,
    /// Hashes of the paths at which the session has added worktrees.
    pub worktrees: Vec<u32>,
    /// Where each checkout is that has switched, and the branch that it came from.
    switched: Vec<(Site, u32)>,
    /// Hashes of the names of branches, each with the site that it stands for.
    names: Vec<(u32, Site)>,
}

impl Sites {
    pub fn is_unchanged(&self) -> bool {
        *self == Self::default()
    }

    pub fn of(&self, checkout: u32) -> Site {
        let known = self.switched.iter().find(|(site, _)| site.checkout == checkout);
        known.map_or(Site::in_checkout(checkout), |(site, _)| *site)
    }

    pub fn is_checked_out(&self, site: Site) -> bool {
        self.of(site.checkout) == site
    }

    pub fn has_switched(&self) -> bool {
        !self.switched.is_empty()
    }

    /// The work at hand goes on under this name, as after `git switch -c`.
    pub fn name_branch(&mut self, checkout: u32, name: &str) {
        let site = self.of(checkout);
        self.names.retain(|(own, at)| (*own, at.checkout) != (hash(name), checkout));
        self.names.push((hash(name), site));
        keep_last(&mut self.names, MAX_NAMES);
    }

    pub fn switch(&mut self, checkout: u32, name: &str) {
        let from = self.of(checkout);
        let mut named = self.names.iter().filter(|(_, site)| site.checkout == checkout);
        let known = named.clone().find(|(own, _)| *own == hash(name)).map(|(_, site)| site.branch);
        let branch = match self.switched.iter().find(|(site, _)| site.checkout == checkout) {
            Some((_, previous)) if name == "-" => *previous,
            // The first branch has no name that we know, so the first way back is taken to be it.
            Some(_) if !named.any(|(_, site)| site.branch == 0) => known.unwrap_or(0),
            _ => known.unwrap_or(hash(name)),
        };
        self.here = Site { checkout, branch };
        self.switched.retain(|(site, _)| site.checkout != checkout);
        self.switched.push((self.here, from.branch));
        keep_last(&mut self.switched, MAX_NAMES);
        if name != "-" {
            self.name_branch(checkout, name);
        }
    }

    pub fn add_worktree(&mut self, path: &str) {
        self.worktrees.push(hash(path));
        keep_last(&mut self.worktrees, MAX_NAMES);
    }
}

//! Holds what is on record against one look.

use std::collections::HashMap;
use std::path::PathBuf;

use super::Tree;
use crate::engine::tree::{Differing, Weighed};
use crate::git::{Look, Tracking};
use crate::model::check::CheckKind;
use crate::store::dismissed::Dismissed;
use crate::store::trees::{Content, Looks};

pub struct Scale<'a> {
    tree: &'a Tree<'a>,
    /// The look in question, and then others that may know the name of a file that it lacks.
    looks: &'a [&'a Look],
    stored: Looks<'a>,
    known: HashMap<u64, Option<Differing>>,
}

#[derive(Default)]
pub struct Evidence {
    /// The oldest first.
    pub runs: Vec<Weighed>,
    /// The file of a failed run that cannot be read, unless the tests have passed since.
    pub lost_failure: Option<PathBuf>,
}

impl<'a> Scale<'a> {
    /// `content` is that of the first of `looks`.
    pub fn new(tree: &'a Tree, looks: &'a [&'a Look], content: &'a Content) -> Self {
        Self { tree, looks, stored: Looks::new(&tree.shelf, content), known: HashMap::new() }
    }

    /// `None` if that look is not on record.
    pub fn differing(&mut self, name: u64) -> Option<&Differing> {
        if !self.known.contains_key(&name) {
            let differing = self.keys(name).map(|keys| self.names(&keys));
            self.known.insert(name, differing);
        }
        self.known[&name].as_ref()
    }

    /// As `differing`, by the hashes of the paths.
    pub fn keys(&mut self, name: u64) -> Option<Vec<u64>> {
        let mut keys = self.stored.differing(name)?;
        keys.retain(|key| {
            !self.tree.marks.outputs.contains(key)
                || self.looks[0].file(*key).is_some_and(|it| it.tracking != Tracking::Untracked)
        });
        Some(keys)
    }

    pub fn has(&self, key: u64) -> bool {
        self.looks[0].any_file(key).is_some()
    }

    pub fn names(&self, keys: &[u64]) -> Differing {
        let file = |key: &u64| self.looks.iter().find_map(|look| look.any_file(*key));
        let mut names: Vec<_> = keys.iter().map(|key| Some(file(key)?.path.clone())).collect();
        names.sort_unstable_by(|a, b| (a.is_none(), a).cmp(&(b.is_none(), b)));
        names
    }

    /// The code that has changed since the first look on record, or is not as the index has it.
    /// Also returns whether that look is missing, so that any file may have changed.
    pub fn changed_since_first(&mut self) -> (Vec<u64>, bool) {
        let marks = &self.tree.marks;
        let since_first = marks.first.and_then(|name| self.keys(name));
        let is_lost = marks.was_lost || (marks.first.is_some() && since_first.is_none());
        let mut keys = since_first.unwrap_or_default();
        keys.extend(self.looks[0].dirty().filter(|it| self.tree.counts(it)).map(|it| it.key));
        keys.sort_unstable();
        keys.dedup();
        (keys, is_lost)
    }

    /// `branch` is the one in question. With none, a run is from here if it ran in this worktree,
    /// on no branch.
    pub fn evidence(&mut self, branch: Option<&str>) -> Evidence {
        let tree = self.tree;
        let dismissed = Dismissed::load(&tree.machine.store, &tree.repository.root);
        let dismissed = dismissed.map(|list| list.keys_for("")).unwrap_or_default();
        let stored = tree.shelf.runs();
        let mut runs = Vec::new();
        for run in stored.list {
            let is_here =
                run.branch.as_deref() == branch && (branch.is_some() || run.root == tree.root);
            let differing = run.look.and_then(|name| self.differing(name));
            runs.push(Weighed::new(run, differing, is_here, &dismissed));
        }
        let lost_failure = stored.lost_failure.filter(|(time, _)| {
            let is_all_tests =
                |one: &&Weighed| one.run.check.kind == CheckKind::Test && one.run.is_whole();
            let mut later = runs.iter().filter(is_all_tests).filter(|one| one.run.time > *time);
            !later.any(|one| one.run.check.passed() && (one.fits() || one.is_here))
        });
        Evidence { runs, lost_failure: lost_failure.map(|(_, path)| path) }
    }
}

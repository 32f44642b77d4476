//! Keeps the trees within their limits, and deletes what is to be forgotten.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
use walkdir::WalkDir;

use super::{Marks, Shelf, runs, words};
use crate::config::layout::Store;
use crate::util::error::Result;
use crate::util::files;

/// How the name of a file begins while it is being written.
pub const UNFINISHED: &str = ".inner-os-unfinished-";
const MAX_RUNS: usize = 200;
const MAX_BASES: usize = 8;
const MAX_BYTES: u64 = 50 << 20;
/// So many files past a limit are let be, so that few hooks pay for pruning.
const SLACK: usize = 20;
const MAX_LOOKS: usize = 400;
/// A younger file may be one whose run another process is about to store.
const YOUNG: TimeDelta = TimeDelta::minutes(1);

impl Shelf {
    pub fn prune(&self, store: &Store, has_new_base: bool) -> Result<()> {
        let count = |name| std::fs::read_dir(self.folder.join(name)).into_iter().flatten().count();
        if !has_new_base && count("runs") <= MAX_RUNS + SLACK && count("looks") <= MAX_LOOKS {
            return Ok(());
        }
        let _lock = self.lock()?;
        let runs = self.run_paths();
        runs[..runs.len().saturating_sub(MAX_RUNS)]
            .iter()
            .try_for_each(|path| files::remove(path))?;
        self.drop_unused_looks(Utc::now() - YOUNG)?;

        // The first look's base is the last to go, as without it any code may have changed.
        let marks = self.marks_of_all_worktrees();
        let needed =
            marks.iter().flat_map(|marks| [marks.first, marks.latest, marks.dismissed]).flatten();
        let needed: Vec<_> =
            needed.filter_map(|name| Some(self.base_path(self.read_look(name)?.0))).collect();
        let mut bases =
            files::newest_first(files::list_with_extension(&self.folder.join("looks"), "base"));
        bases.sort_by_key(|base| !needed.contains(base));
        let mut spare = size_of(&store.trees()).saturating_sub(MAX_BYTES);
        let others = files::newest_first(files::list(&store.trees())).into_iter().rev();
        for folder in others.filter(|folder| *folder != self.folder) {
            if spare > 0 {
                spare = spare.saturating_sub(size_of(&folder));
                delete(&folder)?;
            }
        }
        while let Some(base) = bases.pop_if(|base| !needed.contains(base)) {
            if bases.len() >= MAX_BASES || spare > 0 {
                spare = spare.saturating_sub(size_of(&base));
                files::remove(&base)?;
            }
        }
        Ok(())
    }

    fn drop_unused_looks(&self, older_than: DateTime<Utc>) -> Result<()> {
        let of_runs = self.runs().list.into_iter().filter_map(|run| run.look);
        let marks = self.marks_of_all_worktrees();
        let mut used = HashSet::new();
        for name in of_runs.chain(marks.iter().flat_map(Marks::looks)) {
            used.insert(self.look_path(name));
            used.extend(self.read_look(name).map(|(base, _)| self.base_path(base)));
        }
        let is_spare = |path: &PathBuf| {
            path.parent().is_some_and(|it| it.ends_with("looks")) && !used.contains(path)
        };
        let mut paths = files_in(&self.folder);
        paths.retain(|path| {
            (is_spare(path) || is_unfinished(path)) && files::modified(path) <= older_than
        });
        paths.iter().try_for_each(|path| files::remove(path))
    }
}

/// Deletes the runs and the visits for which this holds of their session, worktree and time.
pub fn forget(
    store: &Store,
    is_doomed: impl Fn(Option<&str>, &str, DateTime<Utc>) -> bool,
) -> Result<()> {
    for folder in files::list(&store.trees()).into_iter().filter(|folder| is_a_shelf(folder)) {
        let shelf = Shelf { folder, worktree: String::new() };
        let lock = shelf.lock()?;
        let mut has_deleted = false;
        for path in shelf.run_paths() {
            let run = runs::read(&path).unwrap_or_default();
            if runs::time_of(&path)
                .is_some_and(|time| is_doomed(run.session.as_deref(), &run.root, time))
            {
                files::remove(&path)?;
                has_deleted = true;
            }
        }
        let mut is_in_use = !shelf.run_paths().is_empty();
        for path in files::list_with_extension(&shelf.folder, "json") {
            let mut marks = Marks::read(&path);
            let (visits, root) = (marks.visits.len(), marks.root.clone());
            marks.visits.retain(|visit| !is_doomed(Some(&visit.session), &root, visit.time));
            is_in_use |= !marks.visits.is_empty();
            if marks.visits.len() < visits {
                marks.write(&path)?;
                has_deleted = true;
            }
        }
        if !is_in_use {
            drop(lock);
            delete(&shelf.folder)?;
        } else if has_deleted {
            shelf.drop_unused_looks(Utc::now() - YOUNG)?;
        }
    }
    Ok(())
}

/// For a file under the folder of trees. One that is damaged is known by its name and place.
pub fn is_ours(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let start = files::start(path, 32);
    let is_hashed = name.bytes().take(16).filter(u8::is_ascii_hexdigit).count() == 16;
    let has_our_ending = [".look", ".base", ".ids", ".json"].iter().any(|end| name.ends_with(end));
    path.ancestors().skip(1).take(2).any(is_a_shelf)
        && ([words::START, runs::START].iter().any(|own| start.starts_with(own))
            || (is_hashed && has_our_ending)
            || (name == "lock" && start.is_empty())
            || is_unfinished(path))
}

fn is_a_shelf(folder: &Path) -> bool {
    let name = folder.file_name().and_then(|name| name.to_str()?.strip_prefix('+'));
    name.is_some_and(|hash| hash.len() == 32 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn is_unfinished(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED))
}

fn delete(folder: &Path) -> Result<()> {
    files_in(folder)
        .iter()
        .filter(|path| is_ours(path))
        .try_for_each(|path| files::remove(path))?;
    for emptied in [folder.join("runs"), folder.join("looks"), folder.into()] {
        let _ = std::fs::remove_dir(emptied);
    }
    Ok(())
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

fn size_of(path: &Path) -> u64 {
    files_in(path).iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum()
}

//! Changes to files. They are staged first, so that they can be shown or abandoned, and then made
//! one atomic step at a time.

use std::path::{Path, PathBuf};
use std::{fs, io, mem};

use serde::Serialize;
use walkdir::WalkDir;

use super::json::MAX_BYTES;
use crate::config::layout::{Store, backup_name};
use crate::util::error::{IoContext, Result};
use crate::util::{files, os, paths};

const SHARED_FILE_MODE: u32 = 0o644;
/// A retired file is named after this many of its path's last parts, so that the user can tell
/// where it came from.
const PARTS_IN_RETIRED_NAME: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Edit,
    Remove,
    /// Moved, with all that is in it, to the backups.
    Retire,
}

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    #[serde(serialize_with = "paths::serialize")]
    pub path: PathBuf,
    pub action: Action,
    #[serde(skip)]
    pub before: Option<String>,
    #[serde(skip)]
    pub after: Option<String>,
}

struct Backup {
    path: PathBuf,
    text: String,
}

pub struct Disk {
    pub store: Store,
    pub dry_run: bool,
    pub changes: Vec<Change>,
    /// The backups that are not written yet.
    backups: Vec<Backup>,
    /// How many of the changes are settled. The rest are staged.
    settled: usize,
}

impl Disk {
    pub fn new(store: &Store, dry_run: bool) -> Self {
        Self { store: store.clone(), dry_run, changes: vec![], backups: vec![], settled: 0 }
    }

    /// The file as it will be once the staged changes are made.
    pub fn read(&self, path: &Path) -> Result<Option<String>> {
        let unwritten = if self.dry_run { &self.changes } else { self.staged() };
        match unwritten.iter().rfind(|change| path.starts_with(&change.path)) {
            Some(change) => Ok(change.after.clone()),
            None if path == self.store.config() => files::read_settings(path, MAX_BYTES),
            None => files::read_exact(path, MAX_BYTES),
        }
    }

    pub fn stage(&mut self, path: &Path, after: Option<String>) -> Result<()> {
        let before = self.read(path)?;
        if before == after {
            return Ok(());
        }
        let action = match (&before, &after) {
            (None, _) => Action::Create,
            (_, None) => Action::Remove,
            _ => Action::Edit,
        };
        self.changes.push(Change { path: path.into(), action, before, after });
        Ok(())
    }

    pub fn retire(&mut self, path: &Path) {
        self.changes.push(Change {
            path: path.into(),
            action: Action::Retire,
            before: None,
            after: None,
        });
    }

    /// Stages a backup of `text`, and returns where it will be.
    pub fn back_up(&mut self, path: &Path, text: &str) -> PathBuf {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let backup = self.store.backups().join(backup_name(&file_name, text.as_bytes()));
        self.backups.push(Backup { path: backup.clone(), text: text.into() });
        backup
    }

    pub fn read_backup(&self, path: &Path) -> Option<String> {
        match self.backups.iter().find(|backup| backup.path == path) {
            Some(staged) => Some(staged.text.clone()),
            None => files::read_exact(path, MAX_BYTES).ok().flatten(),
        }
    }

    pub fn staged(&self) -> &[Change] {
        &self.changes[self.settled..]
    }

    pub fn abandon(&mut self) {
        self.changes.truncate(self.settled);
    }

    /// Writes the backups, then makes the first `count` staged changes. `shared` files belong to a
    /// team, so they are not made private.
    pub fn settle(&mut self, count: usize, shared: bool) -> Result<()> {
        if self.dry_run {
            self.settled += count;
            return Ok(());
        }
        for backup in mem::take(&mut self.backups) {
            files::write_private(&backup.path, &backup.text)?;
        }
        for _ in 0..count {
            self.make(&self.changes[self.settled], shared)?;
            self.settled += 1;
        }
        Ok(())
    }

    fn make(&self, change: &Change, shared: bool) -> Result<()> {
        let path = &change.path;
        if change.action == Action::Retire {
            return move_tree(path, &self.retirement_place(path));
        }
        match &change.after {
            None => files::remove(&files::follow_links(path)),
            Some(text) if shared => write_shared(path, text),
            Some(text) => files::write_private(path, text),
        }
    }

    /// A place among the backups that is still free.
    fn retirement_place(&self, path: &Path) -> PathBuf {
        let parts: Vec<_> = path.iter().skip(1).map(|part| part.to_string_lossy()).collect();
        let name = parts[parts.len().saturating_sub(PARTS_IN_RETIRED_NAME)..].join("_");
        let mut round = 1;
        loop {
            let folder = self.store.backups().join(format!("retired-{round}"));
            let place = folder.join(name.trim_start_matches('.'));
            if place.symlink_metadata().is_err() {
                return place;
            }
            round += 1;
        }
    }
}

fn write_shared(path: &Path, text: &str) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).trying("create the folder of", path)?;
    }
    files::write_atomic(path, text, SHARED_FILE_MODE)
}

fn move_tree(from: &Path, to: &Path) -> Result<()> {
    let folder = to.parent().unwrap_or(to);
    os::private_folder().create(folder).trying("create", folder)?;
    if fs::rename(from, to).is_ok() {
        return Ok(());
    }
    // A rename cannot cross file systems.
    copy_and_remove(from, to).trying("move", from)
}

fn copy_and_remove(from: &Path, to: &Path) -> io::Result<()> {
    let depth = from.iter().count();
    for entry in WalkDir::new(from).follow_links(true) {
        let entry = entry?;
        let place: PathBuf = to.iter().chain(entry.path().iter().skip(depth)).collect();
        if entry.file_type().is_dir() {
            fs::create_dir_all(place)?;
        } else {
            fs::copy(entry.path(), place)?;
        }
    }
    if from.is_dir() { fs::remove_dir_all(from) } else { fs::remove_file(from) }
}

//! Applies and reverts plans. On revert, a file that is as we left it gets its old bytes back, and
//! a file that the user has edited since loses just our part.

use std::fs;
use std::path::Path;

use super::disk::{Change, Disk};
use super::plan::{Claim, Step};
use super::records::{Install, InstallRecords, Touched};
use crate::config::machine::Machine;
use crate::util::error::{Error, Result};
use crate::util::files::{self, Lock, is_read_only};
use crate::util::hash::sha256;

pub struct Editor {
    pub disk: Disk,
    pub records: InstallRecords,
    /// The records as last saved, to go back to after a failure.
    saved: InstallRecords,
    /// How many of the staged changes take something of ours out.
    removals: usize,
    _lock: Option<Lock>,
}

impl Editor {
    pub fn open(machine: &Machine, dry_run: bool) -> Result<Self> {
        let store = &machine.store;
        let lock = if dry_run { None } else { Some(store.lock_for_edits()?) };
        let records = InstallRecords::load(machine)?;
        Ok(Self {
            disk: Disk::new(store, dry_run),
            saved: records.clone(),
            records,
            removals: 0,
            _lock: lock,
        })
    }

    /// All of `work` is staged before any of it is written, so one refused file leaves the others
    /// untouched.
    pub fn transact(
        &mut self,
        shared: bool,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<Change>> {
        self.removals = 0;
        let result = work(self).and_then(|()| self.commit(shared));
        if result.is_err() {
            self.disk.abandon();
            self.records = self.saved.clone();
        }
        result
    }

    /// Makes the removals, saves `installs.json`, then makes the additions. In that order, a killed
    /// run never leaves anything of ours in a file without a record of it.
    fn commit(&mut self, shared: bool) -> Result<Vec<Change>> {
        let changes = self.disk.staged().to_vec();
        self.disk.settle(self.removals, shared)?;
        self.save()?;
        self.disk.settle(changes.len() - self.removals, shared)?;
        self.remove_empty_folders();
        self.save()?;
        Ok(changes)
    }

    /// Stages an install in place of any earlier one.
    pub fn put(&mut self, install: Install) -> Result<()> {
        let old_index = self.records.installs.iter().position(|old| install.replaces(old));
        if let Some(index) = old_index {
            let old = self.records.installs.remove(index);
            for old_step in old.steps.iter().rev() {
                let is_kept = install.steps.iter().any(|step| step.path == old_step.path);
                if !is_kept {
                    self.release(old_step)?;
                }
            }
        }
        self.removals = self.disk.staged().len();

        let steps = install.steps.clone();
        let index = old_index.unwrap_or(self.records.installs.len());
        self.records.installs.insert(index, install);
        for step in &steps {
            self.claim(step)?;
        }
        Ok(())
    }

    /// The install need not be recorded, because a teammate may have committed it.
    pub fn take_out(&mut self, install: &Install) -> Result<()> {
        self.records.installs.retain(|recorded| !install.replaces(recorded));
        for step in install.steps.iter().rev() {
            self.release(step)?;
        }
        self.removals = self.disk.staged().len();
        Ok(())
    }

    /// Stages putting our part in a file.
    fn claim(&mut self, step: &Step) -> Result<()> {
        let path = &step.path;
        let current = self.disk.read(path)?;
        let wanted = step.apply(current.as_deref())?;
        let is_done = current.as_ref() == Some(&wanted);
        if is_done && self.records.files.contains_key(path) {
            return Ok(());
        }
        if !is_done && is_read_only(path) {
            let why = format!("it is read-only. Add this to it by hand:\n{}", step.by_hand());
            return Err(Error::in_file(path, why));
        }

        let backup = if let Some(record) = self.record_if_unedited(path, current.as_deref()) {
            record.backup
        } else {
            if let Some(text) = &current {
                self.disk.back_up(path, text);
            }
            let to_restore = self.without_us(step, current, is_done)?;
            to_restore.map(|text| self.disk.back_up(path, &text))
        };
        let record = Touched { backup, left: sha256(wanted.as_bytes()) };
        self.records.files.insert(path.clone(), record);
        let new_folders = path.ancestors().skip(1).take_while(|folder| !folder.exists());
        self.records.folders.extend(new_folders.map(Path::to_owned));
        self.disk.stage(path, Some(wanted))
    }

    /// What uninstall should restore, for a file that is not as we left it.
    fn without_us(
        &self,
        step: &Step,
        current: Option<String>,
        is_done: bool,
    ) -> Result<Option<String>> {
        // In a file that we meet for the first time, even the empty containers are the user's.
        let is_first =
            !self.records.files.contains_key(&step.path) && !is_done && !step.owns_file();
        let original = if is_first { current.clone() } else { self.original(&step.path) };
        let mut rest = current;
        for recorded in self.records.steps_on(&step.path) {
            let Some(text) = &rest else { break };
            rest = recorded.revert(text, original.as_deref())?;
        }
        Ok(rest)
    }

    /// Stages taking our part out of a file.
    fn release(&mut self, step: &Step) -> Result<()> {
        let path = &step.path;
        if !self.disk.dry_run {
            files::remove_stale_temp(path);
        }
        let is_last_claim = self.records.steps_on(path).next().is_none();
        let Some(current) = self.disk.read(path)? else {
            if is_last_claim {
                self.records.files.remove(path);
            }
            return Ok(());
        };
        // In JSON each install has its own entries. In any other file, installs share one copy.
        if !is_last_claim && !matches!(step.claim, Claim::Json { .. }) {
            return Ok(());
        }

        let unedited = self.record_if_unedited(path, Some(&current));
        let original = self.original(path);
        // The original cannot be restored if its backup is lost.
        let can_restore =
            unedited.as_ref().is_some_and(|record| record.backup.is_some() == original.is_some());
        let rest = if is_last_claim && can_restore {
            original
        } else {
            step.revert(&current, original.as_deref())?
        };
        if rest.as_ref() != Some(&current) {
            if is_read_only(path) {
                let why =
                    format!("it is read-only. Remove this from it by hand:\n{}", step.by_hand());
                return Err(Error::in_file(path, why));
            }
            if unedited.is_none() {
                self.disk.back_up(path, &current);
            }
        }

        if is_last_claim {
            self.records.files.remove(path);
        } else if let Some(mut record) = unedited
            && let Some(text) = &rest
        {
            record.left = sha256(text.as_bytes());
            self.records.files.insert(path.clone(), record);
        }
        self.disk.stage(path, rest)
    }

    /// The file's record, if `text` is the file as we left it.
    fn record_if_unedited(&self, path: &Path, text: Option<&str>) -> Option<Touched> {
        let hash = sha256(text?.as_bytes());
        self.records.files.get(path).filter(|record| record.left == hash).cloned()
    }

    /// The file without us, from its backup.
    fn original(&self, path: &Path) -> Option<String> {
        let record = self.records.files.get(path)?;
        self.disk.read_backup(record.backup.as_ref()?)
    }

    /// Removes the folders that we made and no longer use, deepest first. A folder that the host
    /// has put things in stays, and is the host's from then on.
    fn remove_empty_folders(&mut self) {
        if self.disk.dry_run {
            return;
        }
        for folder in self.records.folders.clone().iter().rev() {
            if self.records.files.keys().any(|file| file.starts_with(folder)) {
                continue;
            }
            remove_compiled_shim(folder);
            let _ = fs::remove_dir(folder);
            self.records.folders.remove(folder);
        }
    }

    fn save(&mut self) -> Result<()> {
        if !self.disk.dry_run && self.records != self.saved {
            self.records.save(&self.disk.store)?;
        }
        self.saved = self.records.clone();
        Ok(())
    }
}

/// For Hermes, whose shim is `__init__.py`: Python compiles it into `__pycache__` beside it.
fn remove_compiled_shim(folder: &Path) {
    let cache = folder.join("__pycache__");
    for path in files::list_with_extension(&cache, "pyc") {
        if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("__init__.")) {
            let _ = files::remove(&path);
        }
    }
    let _ = fs::remove_dir(cache);
}

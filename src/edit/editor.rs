//! The one engine that applies and reverts plans. A file that is as we left it gets its old bytes back;
//! one that the user has edited since loses just our part.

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
    saved: InstallRecords,
    _lock: Option<Lock>,
}

impl Editor {
    pub fn open(machine: &Machine, dry_run: bool) -> Result<Self> {
        let store = &machine.store;
        let lock = (!dry_run).then(|| store.lock_for_edits()).transpose()?;
        let records = InstallRecords::load(machine)?;
        Ok(Self { disk: Disk::new(store, dry_run), saved: records.clone(), records, _lock: lock })
    }

    /// All of `work` is staged before any of it is written, so one refused file leaves the others untouched.
    pub fn transact(
        &mut self,
        shared: bool,
        work: impl FnOnce(&mut Self) -> Result<usize>,
    ) -> Result<Vec<Change>> {
        let done = work(self).and_then(|early| {
            let changes = self.disk.staged().to_vec();
            // What we give up goes before the record and what we claim after, so a kill never leaves an unrecorded claim.
            self.disk.settle(early, shared)?;
            self.save()?;
            self.disk.settle(changes.len() - early, shared)?;
            self.remove_empty_folders();
            self.save().map(|()| changes)
        });
        if done.is_err() {
            self.disk.abandon();
            self.records = self.saved.clone();
        }
        done
    }

    /// Returns how many of the staged changes must precede the record.
    pub fn put(&mut self, install: Install) -> Result<usize> {
        let place = self.records.installs.iter().position(|it| install.replaces(it));
        let old = place.map(|at| self.records.installs.remove(at).steps).unwrap_or_default();
        let is_kept = |step: &Step| install.steps.iter().any(|it| it.path == step.path);
        old.iter().rev().filter(|step| !is_kept(step)).try_for_each(|step| self.release(step))?;
        let early = self.disk.staged().len();
        self.records.installs.insert(place.unwrap_or(self.records.installs.len()), install.clone());
        install.steps.iter().try_for_each(|step| self.claim(step))?;
        Ok(early)
    }

    /// It need not be recorded: a teammate may have committed it.
    pub fn take_out(&mut self, install: &Install) -> Result<usize> {
        self.records.installs.retain(|it| !install.replaces(it));
        install.steps.iter().rev().try_for_each(|step| self.release(step))?;
        Ok(self.disk.staged().len())
    }

    fn claim(&mut self, step: &Step) -> Result<()> {
        let path = &step.path;
        let current = self.disk.read(path)?;
        let wanted = step.apply(current.as_deref())?;
        let is_done = current.as_ref() == Some(&wanted);
        if is_done && self.records.files.contains_key(path) {
            return Ok(());
        }
        if !is_done && is_read_only(path) {
            return Err(Error::in_file(
                path,
                format!("it is read-only. Add this to it by hand:\n{}", step.by_hand()),
            ));
        }
        let backup = match self.as_we_left(path, current.as_deref()) {
            Some(touched) => touched.backup,
            None => {
                current.iter().for_each(|text| drop(self.disk.back_up(path, text)));
                self.without_us(step, current, is_done)?.map(|text| self.disk.back_up(path, &text))
            }
        };
        self.records
            .files
            .insert(path.clone(), Touched { backup, left: sha256(wanted.as_bytes()) });
        self.records.folders.extend(
            path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned),
        );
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
        let revert = |text: Option<String>, step: &Step| {
            text.map_or(Ok(None), |it| step.revert(&it, original.as_deref()))
        };
        self.records.steps_on(&step.path).try_fold(current, revert)
    }

    fn release(&mut self, step: &Step) -> Result<()> {
        let path = &step.path;
        if !self.disk.dry_run {
            files::remove_stale_temp(path);
        }
        let others: Vec<_> = self.records.steps_on(path).cloned().collect();
        let is_shared_copy = !others.is_empty() && !matches!(step.claim, Claim::Json { .. });
        let Some(current) = self.disk.read(path)?.filter(|_| !is_shared_copy) else {
            self.records.files.retain(|known, _| known != path || !others.is_empty());
            return Ok(());
        };
        let (untouched, original) = (self.as_we_left(path, Some(&current)), self.original(path));
        let rest = match &untouched {
            Some(touched)
                if others.is_empty() && touched.backup.is_some() == original.is_some() =>
            {
                original
            }
            _ => step.revert(&current, original.as_deref())?,
        };
        if rest.as_ref() != Some(&current) {
            if is_read_only(path) {
                return Err(Error::in_file(
                    path,
                    format!("it is read-only. Remove this from it by hand:\n{}", step.by_hand()),
                ));
            }
            if untouched.is_none() {
                self.disk.back_up(path, &current);
            }
        }
        match (untouched, &rest) {
            _ if others.is_empty() => drop(self.records.files.remove(path)),
            (Some(touched), Some(text)) => drop(
                self.records
                    .files
                    .insert(path.clone(), Touched { left: sha256(text.as_bytes()), ..touched }),
            ),
            _ => {}
        }
        self.disk.stage(path, rest)
    }

    fn as_we_left(&self, path: &Path, text: Option<&str>) -> Option<Touched> {
        let hash = sha256(text?.as_bytes());
        self.records.files.get(path).filter(|touched| touched.left == hash).cloned()
    }

    fn original(&self, path: &Path) -> Option<String> {
        self.disk.read_backup(self.records.files.get(path)?.backup.as_ref()?)
    }

    /// Deepest first. One that the host has put things in is the host's from then on.
    fn remove_empty_folders(&mut self) {
        let in_use = |folder: &Path| self.records.files.keys().any(|file| file.starts_with(folder));
        let unused: Vec<_> =
            self.records.folders.iter().rev().filter(|it| !in_use(it)).cloned().collect();
        for folder in unused.iter().filter(|_| !self.disk.dry_run) {
            remove_compiled_shim(&folder.join("__pycache__"));
            let _ = std::fs::remove_dir(folder);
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

/// Python compiles Hermes's shim into a folder beside it.
fn remove_compiled_shim(cache: &Path) {
    for path in files::list_with_extension(cache, "pyc") {
        if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("__init__.")) {
            let _ = files::remove(&path);
        }
    }
    let _ = std::fs::remove_dir(cache);
}

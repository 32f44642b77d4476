//! Takes a look at a working tree. A file whose size and times are as the index has them is not
//! read.

use std::collections::HashMap;
use std::fs::{DirEntry, Metadata};
use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use chrono::Utc;
use gix_index::entry::stat::Time;
use gix_index::entry::{Flags, Mode, Stage};
use rayon::prelude::*;

use super::ignored::Ignored;
use super::look::short;
use super::{File, IdCache, Look, Repository, Tracking};
use crate::model::filename;
use crate::util::error::{Error, IoContext};
use crate::util::hash::wide_hash;
use crate::util::os;
use crate::util::text::file_name;

const MAX_THREADS: usize = 4;
const NANOS: i64 = 1_000_000_000;

/// Why there is no look.
#[derive(Debug)]
pub enum Stop {
    OutOfTime,
    Failed(Error),
}

/// Which of the tracked files a look has. Of the others, it has only code.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Code,
    Everything,
}

struct Walk<'a> {
    repository: &'a Repository,
    index: &'a gix_index::File,
    /// The index's entries by the hashes of their paths, each with whether it has been met.
    tracked: HashMap<u64, (&'a gix_index::Entry, AtomicBool)>,
    extent: Extent,
    cache: &'a IdCache,
    deadline: Instant,
    began: i64,
    files: Mutex<Vec<File>>,
}

impl Look {
    pub fn of_worktree(
        repository: &Repository,
        extent: Extent,
        cache: &IdCache,
        deadline: Instant,
    ) -> Result<Self, Stop> {
        let began = Utc::now().timestamp_nanos_opt().unwrap_or(0);
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(MAX_THREADS)).build();
        let pool = pool.map_err(|error| Stop::Failed(Error::plain(error)))?;
        let index = &repository.index(None).map_err(Stop::Failed)?;
        let by_path = |entry: &gix_index::Entry| wide_hash(entry.path(index));
        let tracked = index
            .entries()
            .iter()
            .map(|entry| (by_path(entry), (entry, AtomicBool::new(false))))
            .collect();
        let files = Mutex::new(Vec::with_capacity(index.entries().len()));
        let mut walk = Walk { repository, index, tracked, extent, cache, deadline, began, files };
        let users = Ignored::by_list(None, &repository.users_excludes, b"");
        let own =
            Ignored::by_list(Some(&users), &repository.common_folder.join("info/exclude"), b"");
        pool.install(|| walk.add_folder(&repository.root, b"", Some(&own)))?;

        let files = std::mem::take(walk.files.get_mut().unwrap_or_else(PoisonError::into_inner));
        let tree = index.tree().filter(|tree| tree.num_entries.is_some());
        let index_tree = tree.map(|tree| tree.id.to_string());
        let mut look = Self { files, index_tree, ..Self::default() };
        walk.add_what_is_missing(&mut look);
        pool.install(|| look.files.par_sort_unstable_by_key(|file| file.key));
        Ok(look)
    }
}

impl Walk<'_> {
    /// `prefix` is the folder's path from the root, with a closing slash. With no `ignored`, the
    /// folder itself is ignored, and so is all in it that is not tracked.
    fn add_folder(
        &self,
        folder: &Path,
        prefix: &[u8],
        ignored: Option<&Ignored>,
    ) -> Result<(), Stop> {
        let entries: Vec<_> = match std::fs::read_dir(folder) {
            Ok(entries) => entries.flatten().map(|entry| (entry.file_name(), entry)).collect(),
            Err(_) if !self.has_tracked_files(prefix) => return Ok(()),
            Err(error) => return Err(error).trying("read", folder).map_err(Stop::Failed),
        };
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        if has(".git") && !self.has_tracked_files(prefix) {
            return Ok(());
        }
        let own_list = ignored.filter(|_| has(".gitignore"));
        let own_list =
            own_list.map(|it| Ignored::by_list(Some(it), &folder.join(".gitignore"), prefix));
        let ignored = own_list.as_ref().or(ignored);
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for (name, entry) in entries.iter().filter(|(name, _)| name != ".git") {
            if Instant::now() > self.deadline {
                return Err(Stop::OutOfTime);
            }
            let path = [prefix, name.as_encoded_bytes()].concat();
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => folders.push((entry.path(), path)),
                Ok(kind) if kind.is_file() || kind.is_symlink() => {
                    files.extend(self.file(entry, path, ignored));
                }
                _ => {}
            }
        }
        self.files.lock().unwrap_or_else(PoisonError::into_inner).extend(files);
        folders.par_iter().try_for_each(|(folder, path)| self.add_subfolder(folder, path, ignored))
    }

    fn add_subfolder(
        &self,
        folder: &Path,
        path: &[u8],
        ignored: Option<&Ignored>,
    ) -> Result<(), Stop> {
        let tracked = self.tracked.get(&wide_hash(path));
        let ignored = ignored.filter(|ignored| !ignored.has(path, true));
        let is_filled_by_tools =
            filename::is_generated_folder(file_name(&String::from_utf8_lossy(path)));
        let prefix = [path, b"/"].concat();
        if tracked.is_some_and(|(entry, _)| entry.mode == Mode::COMMIT)
            || ((ignored.is_none() || is_filled_by_tools) && !self.has_tracked_files(&prefix))
        {
            return Ok(());
        }
        self.add_folder(folder, &prefix, ignored)
    }

    fn file(&self, entry: &DirEntry, path: Vec<u8>, ignored: Option<&Ignored>) -> Option<File> {
        let mut file = File::new(path, 0);
        let tracked = self.tracked.get(&file.key).map(|(entry, is_met)| {
            is_met.store(true, Ordering::Relaxed);
            *entry
        });
        let is_wanted = match tracked {
            Some(_) => self.is_wanted(&file),
            None => {
                file.is_code()
                    && !filename::is_generated(&file.path)
                    && ignored.is_some_and(|ignored| !ignored.has(file.path.as_bytes(), false))
            }
        };
        // A tracked file that cannot be asked is like no other.
        let Ok(metadata) = is_wanted.then(|| entry.metadata())? else {
            return tracked.map(|_| File { tracking: Tracking::Changed, ..file });
        };
        file.changed_at = os::changed_at(&metadata);
        let settled = tracked.filter(|it| {
            it.stage() == Stage::Unconflicted && !it.flags.contains(Flags::INTENT_TO_ADD)
        });
        (file.id, file.id_as_lf) = match settled.filter(|it| self.vouches_for(it, &metadata)) {
            Some(tracked) => (short(tracked.id.as_bytes()), None),
            None => self.cache.ids_of(&entry.path(), &metadata, self.repository.hash, self.began),
        };
        file.tracking = match settled.map(|it| short(it.id.as_bytes())) {
            Some(in_index) if file.ids().any(|id| id == in_index) => Tracking::AsInIndex,
            _ if tracked.is_some() => Tracking::Changed,
            _ => Tracking::Untracked,
        };
        Some(file)
    }

    fn is_wanted(&self, tracked: &File) -> bool {
        tracked.is_code() || self.extent == Extent::Everything
    }

    /// A file that is not older than the index may have changed again under the same time.
    fn vouches_for(&self, entry: &gix_index::Entry, metadata: &Metadata) -> bool {
        // Some programs write an index with whole seconds.
        let is_same = |own: Time, time: i64| {
            i64::from(own.secs) == time / NANOS
                && (own.nsecs == 0 || i64::from(own.nsecs) == time % NANOS)
        };
        let (stat, written) = (entry.stat, self.index.timestamp());
        let fraction = if stat.mtime.nsecs == 0 { 0 } else { written.nanoseconds() };
        let modified_at = os::modified_at(metadata);
        stat.size == metadata.len() as u32
            && is_same(stat.mtime, modified_at)
            && (cfg!(windows) || is_same(stat.ctime, os::changed_at(metadata)))
            && modified_at < written.unix_seconds() * NANOS + i64::from(fraction)
    }

    /// What is not on the disk is deleted, unless Git has left it out on purpose.
    fn add_what_is_missing(&self, look: &mut Look) {
        for (entry, _) in
            self.tracked.values().filter(|(_, is_met)| !is_met.load(Ordering::Relaxed))
        {
            let mut file = File::of_entry(entry, self.index);
            if matches!(entry.mode, Mode::COMMIT | Mode::DIR) {
                look.not_looked_into.push(file.path.clone());
            } else if !self.is_wanted(&file) {
                continue;
            } else if !entry.flags.contains(Flags::SKIP_WORKTREE) {
                let whole_path = self.repository.root.join(&file.path);
                let folder = whole_path.ancestors().skip(1).find_map(|it| it.metadata().ok());
                file.changed_at = folder.as_ref().map_or(0, os::changed_at);
                look.deleted.push(File { tracking: Tracking::Changed, ..file });
                continue;
            }
            look.files.push(file);
        }
        look.not_looked_into.sort();
    }

    fn has_tracked_files(&self, prefix: &[u8]) -> bool {
        prefix.is_empty() || self.index.prefixed_entries_range(prefix.into()).is_some()
    }
}

//! What is kept of each repository: the runs of its checks, the looks that they ran on, and a few
//! marks for each worktree. `docs/checked.md` has the layout.
//!
//! A run or a look is a file that is written once, under another name, and then moved into place.
//! So no kill and no other session can cost one.

mod looks;
mod marks;
mod prune;
mod runs;
mod words;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use looks::{Content, Looks};
pub use marks::{Marks, Visit};
pub use prune::{forget, is_ours};

use crate::config::layout::Store;
use crate::git::{IdCache, Repository};
use crate::util::error::{IoContext, Result};
use crate::util::hash::wide_hash;
use crate::util::{files, os, paths};

const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// One repository's folder, as one of its worktrees uses it.
#[derive(Clone, Debug)]
pub struct Shelf {
    folder: PathBuf,
    /// The stem of that worktree's own files.
    worktree: String,
}

impl Shelf {
    pub fn of(store: &Store, repository: &Repository) -> Self {
        let worktree = format!("{:016x}", wide_hash(paths::text(&repository.root).as_bytes()));
        Self { folder: store.tree(&repository.common_folder), worktree }
    }

    pub fn id_cache(&self) -> IdCache {
        IdCache::from_words(&words::read(&self.own_file("ids")).unwrap_or_default())
    }

    /// `was_whole` if the look that has used it came to its end.
    pub fn save_id_cache(&self, cache: IdCache, was_whole: bool) -> Result<()> {
        cache.into_words(was_whole).map_or(Ok(()), |it| words::write(&self.own_file("ids"), &it))
    }

    fn own_file(&self, extension: &str) -> PathBuf {
        self.folder.join(&self.worktree).with_extension(extension)
    }

    /// Taken around a change to the marks, and while old files are deleted.
    fn lock(&self) -> Result<files::Lock> {
        files::lock(&self.folder.join("lock"), LOCK_PATIENCE)
    }
}

/// It is not synced to the disk: that would cost more than the look.
fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let write = || {
        os::private_folder().create(folder)?;
        let mut file = tempfile::Builder::new().prefix(prune::UNFINISHED).tempfile_in(folder)?;
        std::io::Write::write_all(&mut file, bytes)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().trying("write", path)
}

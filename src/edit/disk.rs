//! Changes to files, staged first so that they can be shown or abandoned, then made one atomic step at a time.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use crate::config::layout::{Store, backup_name};
use crate::util::error::{IoContext, Result};
use crate::util::{files, os};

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
    #[serde(serialize_with = "crate::util::paths::serialize")]
    pub path: PathBuf,
    pub action: Action,
    #[serde(skip)]
    pub before: Option<String>,
    #[serde(skip)]
    pub after: Option<String>,
}

pub struct Disk {
    pub store: Store,
    pub dry_run: bool,
    pub changes: Vec<Change>,
    backups: Vec<(PathBuf, String)>,
    /// How many of the changes are settled.
    settled: usize,
}

impl Disk {
    pub fn new(store: &Store, dry_run: bool) -> Self {
        Self { store: store.clone(), dry_run, changes: vec![], backups: vec![], settled: 0 }
    }

    /// The file as it will be once the staged changes are made.
    pub fn read(&self, path: &Path) -> Result<Option<String>> {
        let unwritten = &self.changes[if self.dry_run { 0 } else { self.settled }..];
        match unwritten.iter().rfind(|change| path.starts_with(&change.path)) {
            Some(change) => Ok(change.after.clone()),
            None => files::read_exact(path, super::json::MAX_BYTES),
        }
    }

    pub fn stage(&mut self, path: &Path, after: Option<String>) -> Result<()> {
        let before = self.read(path)?;
        let action = match (&before, &after) {
            _ if before == after => return Ok(()),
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

    pub fn back_up(&mut self, path: &Path, text: &str) -> PathBuf {
        let name =
            backup_name(&path.file_name().unwrap_or_default().to_string_lossy(), text.as_bytes());
        let backup = self.store.backups().join(name);
        self.backups.push((backup.clone(), text.into()));
        backup
    }

    pub fn read_backup(&self, backup: &Path) -> Option<String> {
        let staged =
            self.backups.iter().find(|(path, _)| path == backup).map(|(_, text)| text.clone());
        staged.or_else(|| files::read_exact(backup, super::json::MAX_BYTES).ok()?)
    }

    pub fn staged(&self) -> &[Change] {
        &self.changes[self.settled..]
    }

    pub fn abandon(&mut self) {
        self.changes.truncate(self.settled);
    }

    /// Makes the first `count` staged changes, after the backups. `shared` files are a team's, and not private.
    pub fn settle(&mut self, count: usize, shared: bool) -> Result<()> {
        if self.dry_run {
            self.settled += count;
            return Ok(());
        }
        for (path, text) in std::mem::take(&mut self.backups) {
            files::write_private(&path, &text)?;
        }
        for _ in 0..count {
            self.make(&self.changes[self.settled], shared)?;
            self.settled += 1;
        }
        Ok(())
    }

    fn make(&self, Change { path, action, after, .. }: &Change, shared: bool) -> Result<()> {
        match (action, after) {
            (Action::Retire, _) => move_tree(path, &self.retirement_place(path)),
            (_, None) => files::remove(&files::follow_links(path)),
            (_, Some(text)) if shared => {
                path.parent()
                    .map_or(Ok(()), fs::create_dir_all)
                    .trying("create the folder of", path)?;
                files::write_atomic(path, text, 0o644)
            }
            (_, Some(text)) => files::write_private(path, text),
        }
    }

    /// Under its last few names, so that the user can tell where it came from.
    fn retirement_place(&self, path: &Path) -> PathBuf {
        let names: Vec<_> = path.iter().skip(1).map(|name| name.to_string_lossy()).collect();
        let name = names[names.len().saturating_sub(3)..].join("_");
        let places = (1..).map(|round| {
            self.store.backups().join(format!("retired-{round}")).join(name.trim_start_matches('.'))
        });
        places.into_iter().find(|place| place.symlink_metadata().is_err()).unwrap_or_default()
    }
}

/// A rename cannot cross file systems.
fn move_tree(from: &Path, to: &Path) -> Result<()> {
    let folder = to.parent().unwrap_or(to);
    os::private_folder().create(folder).trying("create", folder)?;
    let copy_and_remove = |_| {
        for entry in WalkDir::new(from).follow_links(true) {
            let entry = entry?;
            let place: PathBuf =
                to.iter().chain(entry.path().iter().skip(from.iter().count())).collect();
            if entry.file_type().is_dir() {
                fs::create_dir_all(place)?
            } else {
                fs::copy(entry.path(), place).map(drop)?
            }
        }
        if from.is_dir() { fs::remove_dir_all(from) } else { fs::remove_file(from) }
    };
    fs::rename(from, to).or_else(copy_and_remove).trying("move", from)
}

impl Change {
    pub fn diff(&self) -> String {
        let name = self.path.to_string_lossy();
        let side = |text: &Option<String>| if text.is_some() { &name } else { "/dev/null" };
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        // Redacted first: a key may stand on the lines around ours.
        let [before, after] = [before, after].map(|text| {
            crate::util::text::printable(&crate::util::redact::redact(&files::plain_lines(text)))
        });
        similar::TextDiff::from_lines(&before, &after)
            .unified_diff()
            .header(side(&self.before), side(&self.after))
            .to_string()
    }
}

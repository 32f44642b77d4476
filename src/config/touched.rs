//! What the disk says of a path that a call names: where its links lead, what its wildcards match,
//! and what lies in it. Paths are whole, and have been through `filename::join`.

use std::cell::Cell;
use std::path::Path;

use chrono::{DateTime, Utc};
use walkdir::WalkDir;

use crate::model::filename;
use crate::util::{files, os};

/// How many entries of folders one hook call looks at. `docs/rules.md` states this limit.
const MAX_ENTRIES: usize = 100_000;
const MAX_TEXT_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Touched {
    entries_seen: Cell<usize>,
}

impl Touched {
    /// Where a write to this path ends up.
    pub fn behind_links(path: &str) -> String {
        Self::in_real_folder(&filename::of(&files::follow_links(path.as_ref())))
    }

    /// The path with the links among its folders resolved. It need not exist.
    pub fn in_real_folder(path: &str) -> String {
        let path = Path::new(path);
        let Some(folder) = path.ancestors().skip(1).find(|folder| folder.exists()) else {
            return filename::of(path);
        };
        filename::of(&os::real_path(folder).join(path.strip_prefix(folder).unwrap_or(path)))
    }

    /// The files that a shell would put in the place of a pattern. `**` stands for any folders.
    pub fn matches_of(&self, pattern: &str) -> Vec<String> {
        if let Some((top, name)) = pattern.split_once("/**/") {
            let mut found = self.contents_of(top);
            found.retain(|path| fast_glob::glob_match(format!("**/{name}"), path));
            return found;
        }
        let options =
            glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
        let found = glob::glob_with(pattern, options).into_iter().flatten().flatten();
        found.take_while(|_| self.may_look_further()).map(|path| filename::of(&path)).collect()
    }

    /// The files in a folder, at any depth, but for those that tools have generated.
    pub fn contents_of(&self, folder: &str) -> Vec<String> {
        let walk = WalkDir::new(folder).follow_root_links(false).into_iter();
        let entries = walk.filter_entry(|entry| {
            !filename::is_generated_folder(&entry.file_name().to_string_lossy())
        });
        let entries = entries.flatten().take_while(|_| self.may_look_further());
        let files = entries.filter(|entry| entry.depth() > 0 && !entry.file_type().is_dir());
        files.map(|entry| filename::of(entry.path())).collect()
    }

    /// `None` for a file that is missing, too large, or no text.
    pub fn text_of(path: &str) -> Option<String> {
        files::read_text(path.as_ref(), MAX_TEXT_BYTES).ok()?
    }

    /// Whether the file is there, and was last written before this time.
    pub fn is_older_than(path: &str, time: DateTime<Utc>) -> bool {
        Path::new(path).is_file() && files::modified(path.as_ref()) < time
    }

    /// Whether some entry was left out, for the limit's sake.
    pub fn is_incomplete(&self) -> bool {
        self.entries_seen.get() > MAX_ENTRIES
    }

    fn may_look_further(&self) -> bool {
        self.entries_seen.replace(self.entries_seen.get() + 1) < MAX_ENTRIES
    }
}

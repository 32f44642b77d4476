//! The lists of files that Git ignores.

use std::path::Path;

use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;
use gix_ignore::search::Ignore;

use crate::util::files;

const MAX_BYTES: u64 = 1 << 20;

/// One list, and those that it overrules.
pub struct Ignored<'a> {
    list: Search,
    outer: Option<&'a Self>,
}

impl<'a> Ignored<'a> {
    /// `prefix` is the path of the folder that it holds for, with a closing slash.
    pub fn by_list(outer: Option<&'a Self>, path: &Path, prefix: &[u8]) -> Self {
        let (text, place) = (
            files::start(path, MAX_BYTES),
            format!("{}.gitignore", String::from_utf8_lossy(prefix)),
        );
        let mut list = Search::default();
        // With a list that cannot be read, more files count, which is the safe side.
        let _ = list.add_patterns_buffer(
            text.as_bytes(),
            place,
            Some(Path::new("")),
            Ignore::default(),
        );
        Self { list, outer }
    }

    pub fn has(&self, path: &[u8], is_folder: bool) -> bool {
        match self.list.pattern_matching_relative_path(
            path.into(),
            Some(is_folder),
            Case::Sensitive,
        ) {
            Some(found) => !found.pattern.is_negative(),
            None => self.outer.is_some_and(|outer| outer.has(path, is_folder)),
        }
    }
}

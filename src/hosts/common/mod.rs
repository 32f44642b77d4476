//! What more than one host needs.

pub mod extension;
pub mod json;
pub mod notifications;
pub mod payloads;
pub mod pi_rows;
pub mod replies;
pub mod session_times;
pub mod tools;
pub mod transcript;

use std::path::{Path, PathBuf};

/// Cursor's rules file, which Hermes reads too.
pub const CURSOR_RULE: &str = ".cursor/rules/inner-os.mdc";
pub const CURSOR_RULE_HEADER: &str =
    "---\ndescription: The inner voice of inner-os\nalwaysApply: true\n---\n";

pub fn under(folder: &Path, names: &[&str]) -> Vec<PathBuf> {
    names.iter().map(|name| folder.join(name)).collect()
}

/// A path as Claude Code and Cursor spell it in the name of a project's folder.
pub fn slug(path: &Path) -> String {
    path.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

/// The first of these files that the folder has.
pub fn first_existing(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    under(folder, names).into_iter().find(|path| path.exists())
}

//! The files with the rules of single sessions. `forget` leaves them, as the session may go on.

use std::path::Path;

use crate::config::layout::{SESSION_RULES_HEADER, Store};
use crate::config::settings::file::MAX_BYTES;
use crate::util::error::Result;
use crate::util::files;

pub fn is_ours(path: &Path) -> bool {
    files::start(path, 256).starts_with(SESSION_RULES_HEADER.trim_end())
}

/// A fork goes on under its parent's rules.
pub fn copy(store: &Store, from: &str, to: &str) -> Result<()> {
    match files::read_exact(&store.session_rules(from), MAX_BYTES)? {
        Some(text) => files::write_private(&store.session_rules(to), &text),
        None => Ok(()),
    }
}

/// Removes the old files whose session is no longer on record.
pub fn prune(store: &Store, is_old: impl Fn(&Path) -> bool) -> Result<()> {
    for path in files::list_with_extension(&store.states(), "rules") {
        if is_old(&path) && !path.with_extension("state").exists() && is_ours(&path) {
            files::remove(&path)?;
        }
    }
    Ok(())
}

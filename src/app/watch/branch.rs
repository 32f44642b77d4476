//! The branch that a project is on. Running git for it would cost more than all the rest.

use std::path::Path;

use crate::util::files;
use crate::util::text::{cut, head};

const MAX_FILE_BYTES: u64 = 4096;
const SHORT_HASH_BYTES: usize = 7;
const MAX_NAME_CHARS: usize = 100;

pub fn of(project: &Path) -> Option<String> {
    // In a worktree, `.git` is a file that names the real folder.
    let link = files::start(&project.join(".git"), MAX_FILE_BYTES);
    let folder = project.join(link.strip_prefix("gitdir:").map_or(".git", str::trim));
    let text = files::start(&folder.join("HEAD"), MAX_FILE_BYTES);
    let text = text.trim();
    match text.strip_prefix("ref: refs/heads/") {
        // A repository that keeps its references in a table has this in place of a name.
        Some(".invalid") => None,
        Some(name) => Some(cut(name, MAX_NAME_CHARS)),
        None if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Some(head(text, SHORT_HASH_BYTES).into())
        }
        None => None,
    }
}

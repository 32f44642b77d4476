//! Where each thing that we keep lives, under one folder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::util::error::Result;
use crate::util::files;
use crate::util::hash::sha256;

/// How a `config.toml` that we created begins.
pub const CONFIG_HEADER: &str = "# Settings of inner-os.";
pub const SESSION_RULES_HEADER: &str = "# The rules of one session of inner-os.\n";
const EDIT_LOCK_PATIENCE: Duration = Duration::from_secs(30);
/// Windows reserves shorter names, such as `nul` and `com1`.
const MIN_PLAIN_ID_BYTES: usize = 5;
const MAX_PLAIN_ID_BYTES: usize = 64;
const ID_HASH_DIGITS: usize = 32;
const BACKUP_HASH_DIGITS: usize = 12;

#[derive(Clone, Debug)]
pub struct Store {
    pub root: PathBuf,
}

impl Store {
    pub fn at(root: PathBuf) -> Self {
        Self { root }
    }

    /// Whether this is the usual `.inner-os`, rather than a folder that may hold anything.
    pub fn is_dedicated(&self) -> bool {
        self.root.ends_with(".inner-os")
    }

    pub fn config(&self) -> PathBuf {
        self.root.join("config.toml")
    }

    pub fn personas(&self) -> PathBuf {
        self.root.join("personas")
    }

    pub fn plugins(&self) -> PathBuf {
        self.root.join("plugins")
    }

    /// Holds a folder for each Claude Code hook, as its `CLAUDE_PLUGIN_DATA`.
    pub fn plugin_data(&self) -> PathBuf {
        self.root.join("plugin-data")
    }

    pub fn states(&self) -> PathBuf {
        self.root.join("state")
    }

    pub fn journals(&self) -> PathBuf {
        self.root.join("journal")
    }

    /// Where the program is copied to, if it was run from a cache.
    pub fn binary(&self) -> PathBuf {
        self.root.join("bin").join(format!("inner-os{}", std::env::consts::EXE_SUFFIX))
    }

    pub fn backups(&self) -> PathBuf {
        self.root.join("backups")
    }

    pub fn state(&self, id: &str) -> PathBuf {
        self.states().join(file_stem(id) + ".state")
    }

    /// Holds the rules that bind one session.
    pub fn session_rules(&self, id: &str) -> PathBuf {
        self.states().join(file_stem(id) + ".rules")
    }

    pub fn journal(&self, id: &str) -> PathBuf {
        self.journals().join(file_stem(id) + ".jsonl")
    }

    /// Holds the id of the project's latest session.
    pub fn latest(&self, project: &Path) -> PathBuf {
        self.states().join(file_stem(&project.to_string_lossy()) + ".latest")
    }

    /// Holds when this host's hooks last fired, once the sessions that showed it are deleted.
    pub fn last_fired(&self, host: &str) -> PathBuf {
        self.states().join(file_stem(host) + ".fired")
    }

    /// Holds when the user was told that this host's hooks are from an earlier release.
    pub fn told_of_old_hooks(&self, host: &str) -> PathBuf {
        self.states().join(file_stem(host) + ".told")
    }

    /// Holds the day on which old sessions were last pruned.
    pub fn tidied(&self) -> PathBuf {
        self.states().join("tidied")
    }

    /// Holds when the live view was last closed.
    pub fn watched(&self) -> PathBuf {
        self.states().join("watched")
    }

    pub fn bench_history(&self) -> PathBuf {
        self.root.join("bench.jsonl")
    }

    pub fn installs(&self) -> PathBuf {
        self.root.join("installs.json")
    }

    pub fn edit_lock(&self) -> PathBuf {
        self.root.join("edit.lock")
    }

    fn memories(&self) -> PathBuf {
        self.root.join("memory")
    }

    pub fn memory(&self, project: &Path) -> PathBuf {
        self.memories().join(file_stem(&project.to_string_lossy()) + ".json")
    }

    pub fn trees(&self) -> PathBuf {
        self.root.join("trees")
    }

    /// For all worktrees of the repository whose `.git` lies here.
    pub fn tree(&self, common_folder: &Path) -> PathBuf {
        self.trees().join(file_stem(&common_folder.to_string_lossy()))
    }

    pub fn dismissals(&self) -> PathBuf {
        self.root.join("dismissed")
    }

    pub fn dismissed(&self, project: &Path) -> PathBuf {
        self.dismissals().join(file_stem(&project.to_string_lossy()) + ".json")
    }

    /// Taken around every edit of a file that is not a session's.
    pub fn lock_for_edits(&self) -> Result<files::Lock> {
        files::lock(&self.edit_lock(), EDIT_LOCK_PATIENCE)
    }
}

/// A plain id is used as it is. Any other is hashed, so that two ids never share a file, even on a
/// file system that ignores case.
fn file_stem(id: &str) -> String {
    if is_plain(id) { id.into() } else { format!("+{}", &sha256(id.as_bytes())[..ID_HASH_DIGITS]) }
}

fn is_plain(id: &str) -> bool {
    (MIN_PLAIN_ID_BYTES..=MAX_PLAIN_ID_BYTES).contains(&id.len())
        && id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}

/// A backup is named by its content, so that the same text is kept once.
pub fn backup_name(file_name: &str, text: &[u8]) -> String {
    format!("{file_name}.{}", &sha256(text)[..BACKUP_HASH_DIGITS])
}

//! Where a repository keeps its files, and the few of its settings that we need.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use gix_index::decode::Options;

use crate::util::error::{Error, Result, fail};
use crate::util::text::{cut, head};
use crate::util::{files, os, paths};

const MAX_LINK_BYTES: u64 = 4096;
const MAX_CONFIG_BYTES: u64 = 256 * 1024;
const MAX_LOG_BYTES: u64 = 16 << 20;
const SHORT_HASH_BYTES: usize = 7;
const MAX_NAME_CHARS: usize = 100;
/// A damaged index may claim any size.
const MAX_INDEX_ALLOCATION: usize = 1 << 30;

#[derive(Clone, Debug)]
pub struct Repository {
    pub root: PathBuf,
    /// This worktree's own part of `.git`, and the part that all worktrees share.
    own_folder: PathBuf,
    pub common_folder: PathBuf,
    /// Where the user's own list of files to ignore may be.
    pub(super) users_excludes: PathBuf,
    pub(super) hash: gix_hash::Kind,
}

impl Repository {
    /// The nearest one at or above the folder. `config_home` is where Git's own folder lies.
    pub fn around(folder: &Path, home: &Path, config_home: &Path) -> Result<Self> {
        let folder = os::real_path(folder);
        let found =
            folder.ancestors().find_map(|root| Some((root, root.join(".git").metadata().ok()?)));
        let Some((root, entry)) = found else { fail!("this folder is in no Git repository") };
        let own_folder = own_folder_of(root);
        if root == os::real_path(home) {
            fail!("the repository is the home folder itself");
        } else if !os::is_own(&entry) {
            fail!("{} belongs to another user", root.join(".git").display());
        } else if !own_folder.join("HEAD").is_file() {
            fail!("{} has no HEAD", own_folder.display());
        }
        let common = files::start(&own_folder.join("commondir"), MAX_LINK_BYTES);
        let common_folder = os::real_path(&own_folder.join(common.trim()));
        let configs =
            [common_folder.join("config"), home.join(".gitconfig"), config_home.join("git/config")];
        let texts = configs.map(|path| files::start(&path, MAX_CONFIG_BYTES));
        let excludes = texts.iter().find_map(|text| setting(text, "excludesfile"));
        let is_sha256 = setting(&texts[0], "objectformat") == Some("sha256");
        Ok(Self {
            users_excludes: match excludes {
                Some(path) => root.join(paths::from_home(home, path.as_ref())),
                None => config_home.join("git/ignore"),
            },
            hash: if is_sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 },
            root: root.into(),
            own_folder,
            common_folder,
        })
    }

    /// `None` on no branch.
    pub fn branch(&self) -> Option<String> {
        branch_in(&files::start(&self.own_folder.join("HEAD"), MAX_LINK_BYTES))
    }

    /// When this worktree last took in other work by a merge, a pull or a rebase, in seconds since
    /// 1970.
    pub fn merged_at(&self) -> Option<i64> {
        let log = files::start(&self.own_folder.join("logs/HEAD"), MAX_LOG_BYTES);
        let verbs = ["merge", "pull", "rebase", "commit (merge)"];
        let mut entries = log.lines().rev().filter_map(|line| line.split_once('\t'));
        let (entry, _) = entries.find(|(_, what)| verbs.iter().any(|it| what.starts_with(it)))?;
        entry.rsplit(' ').nth(1)?.parse().ok()
    }

    /// When work was last put into the stash, or taken from it while more lay there.
    pub fn stashed_at(&self) -> DateTime<Utc> {
        files::modified(&self.common_folder.join("logs/refs/stash"))
    }

    /// `path` is that of another index than the usual one. Git replaces an index as a whole, so its
    /// lock need not be waited for.
    pub(super) fn index(&self, path: Option<&Path>) -> Result<gix_index::File> {
        let path = path.map_or_else(|| self.own_folder.join("index"), |path| self.root.join(path));
        if path.exists() && !path.is_file() {
            return Err(Error::in_file(&path, "it is not a file"));
        }
        let options = Options {
            thread_limit: Some(1),
            alloc_limit_bytes: Some(MAX_INDEX_ALLOCATION),
            ..Options::default()
        };
        let index = gix_index::File::at_or_default(&path, self.hash, false, options);
        index.map_err(|_| Error::in_file(&path, "Git's index is damaged"))
    }
}

/// The branch that a project is on, or else the start of its commit's id.
pub fn head_of(project: &Path) -> Option<String> {
    let text = files::start(&own_folder_of(project).join("HEAD"), MAX_LINK_BYTES);
    let id = Some(text.trim())
        .filter(|id| !id.is_empty() && id.bytes().all(|it| it.is_ascii_hexdigit()));
    branch_in(&text).or_else(|| id.map(|id| head(id, SHORT_HASH_BYTES).into()))
}

fn branch_in(head: &str) -> Option<String> {
    let name = head.trim().strip_prefix("ref: refs/heads/")?;
    // A repository that keeps its references in a table has this in place of a name.
    (name != ".invalid").then(|| cut(name, MAX_NAME_CHARS))
}

/// In a worktree or a submodule, `.git` is a file that names the real folder.
fn own_folder_of(root: &Path) -> PathBuf {
    let link = files::start(&root.join(".git"), MAX_LINK_BYTES);
    root.join(link.strip_prefix("gitdir:").map_or(".git", str::trim))
}

/// The last value of a key whose name no other section uses.
fn setting<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = config.lines().rev().filter_map(|line| line.split_once('='));
    let (_, value) = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
    Some(value.trim().trim_matches('"'))
}

//! What only Git can tell: the commit that a name stands for, and its files. No hook comes here.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::{File, Look};
use crate::util::error::{IoContext, Result, fail};
use crate::util::text::label;

/// With these, Git fetches nothing and runs nothing that the repository names.
const SETTINGS: [&str; 4] = ["-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"];
const VARIABLES: [(&str, &str); 3] =
    [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none"), ("GIT_OPTIONAL_LOCKS", "0")];
/// In a hook of Git's, these would lead to another repository than the one at the root.
const INHERITED: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

pub struct Git {
    /// It must not lie in the repository.
    pub program: PathBuf,
    pub root: PathBuf,
}

pub struct Commit {
    pub id: String,
    pub tree: String,
    /// Set if it was named by a branch.
    pub branch: Option<String>,
}

/// A commit's files and folders, as Git prints them.
pub struct Listing(Vec<u8>);

impl Git {
    pub fn commit(&self, name: &str) -> Result<Commit> {
        let [commit, tree] = ["commit", "tree"].map(|kind| format!("{name}^{{{kind}}}"));
        let arguments = ["rev-parse", &commit, &tree, "--symbolic-full-name", name, "--"];
        let found = (!name.starts_with('-')).then(|| self.run(&arguments)).transpose()?;
        let printed = found.flatten().unwrap_or_default();
        // A range has more lines.
        let ([id, tree, "--"] | [id, tree, _, "--"]) = printed.lines().collect::<Vec<_>>()[..]
        else {
            fail!("Git knows no commit '{}'", label(name));
        };
        let branch = printed.lines().find_map(|line| line.strip_prefix("refs/heads/"));
        Ok(Commit { id: id.into(), tree: tree.into(), branch: branch.map(Into::into) })
    }

    /// `None` if either is no commit, or they share none.
    pub fn merge_base(&self, first: &str, second: &str) -> Result<Option<String>> {
        let found = self.run(&["merge-base", "--end-of-options", first, second])?;
        Ok(found.map(|id| id.trim().into()))
    }

    pub fn listing(&self, commit: &str) -> Result<Listing> {
        let listed = self
            .command(&["ls-tree", "-rtz", "--full-tree", commit])
            .output()
            .trying("run", &self.program)?;
        if !listed.status.success() {
            fail!("`git ls-tree` has failed: {}", label(&String::from_utf8_lossy(&listed.stderr)));
        }
        Ok(Listing(listed.stdout))
    }

    /// What it prints, if it succeeds.
    fn run(&self, arguments: &[&str]) -> Result<Option<String>> {
        let ended = self.command(arguments).output().trying("run", &self.program)?;
        Ok(ended.status.success().then(|| String::from_utf8_lossy(&ended.stdout).into()))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .stdin(Stdio::null())
            .args(SETTINGS)
            .args(arguments)
            .envs(VARIABLES)
            .current_dir(&self.root);
        for name in INHERITED {
            command.env_remove(name);
        }
        command
    }
}

impl Listing {
    /// The folders among `closed` stay one entry each, as in the look that this is compared with.
    pub fn look(&self, closed: &[String]) -> Look {
        let mut look = Look::default();
        for (kind, id, path) in self.0.split(|byte| *byte == 0).filter_map(parts_of) {
            let rests = || closed.iter().filter_map(|folder| path.strip_prefix(folder.as_bytes()));
            let is_inside = rests().any(|rest| rest.starts_with(b"/"));
            if is_inside || (kind == "tree" && !rests().any(<[u8]>::is_empty)) {
                continue;
            }
            let file = File::new(path.into(), id);
            look.not_looked_into.extend((kind != "blob").then(|| file.path.clone()));
            look.files.push(file);
        }
        look.sorted()
    }
}

/// A row has a mode, a kind and an id, and after a tab the path.
fn parts_of(row: &[u8]) -> Option<(&str, u64, &[u8])> {
    let (words, path) = row.split_at(memchr::memchr(b'\t', row)?);
    let (kind, id) = str::from_utf8(words).ok()?.split_once(' ')?.1.split_once(' ')?;
    Some((kind, u64::from_str_radix(id.get(..16)?, 16).ok()?, &path[1..]))
}

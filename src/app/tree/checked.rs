//! Whether the files, the index or a commit are checked.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::Tree;
use super::weigh::Scale;
use crate::engine::tree::{Differing, Question, Standing, Weighed};
use crate::git::commits::{Commit, Git, Listing};
use crate::git::{Extent, Look};
use crate::store::{sessions, state};
use crate::util::error::{Result, fail};

/// Where a branch has come from, unless the user says.
const BASES: [&str; 3] = ["origin/HEAD", "main", "master"];

pub enum Subject {
    Worktree,
    /// With the path of the index, if it is not the usual one.
    Staged(Option<PathBuf>),
    Commit(String),
}

pub struct Request<'a> {
    pub subject: Subject,
    pub since: Option<&'a str>,
    pub by: &'a [String],
    /// The project's patterns for its checks.
    pub patterns: &'a [String],
    /// `None` where Git is missing or must not be started.
    pub git: Option<PathBuf>,
    pub time: Duration,
}

pub struct Answer {
    pub branch: Option<String>,
    /// The commit in question, if it is about one.
    pub commit: Option<String>,
    /// The commit that it is compared with. With none, it is the first look on record.
    pub base: Option<String>,
    /// As `Repository::merged_at` gives it.
    pub merged_at: Option<i64>,
    /// How many files of the working tree are not committed, where that is in question.
    pub uncommitted: usize,
    /// The oldest first.
    pub runs: Vec<Weighed>,
    pub changed: Differing,
    pub not_looked_into: Vec<String>,
    /// The sessions that have worked on the branch, each with its host.
    pub sessions: BTreeMap<String, String>,
    needs_a_pass: bool,
    by: Vec<String>,
}

/// What Git says of the subject.
#[derive(Default)]
struct History {
    commit: Option<Commit>,
    base: Option<(String, Listing)>,
}

impl Answer {
    pub fn standing(&self) -> Standing<'_> {
        let Self { changed, needs_a_pass, by, .. } = self;
        Standing::of(&self.runs, &Question { changed, needs_a_pass: *needs_a_pass, by })
    }
}

impl Tree<'_> {
    /// An error says why it cannot tell.
    pub fn checked(&mut self, request: &Request) -> Result<Answer> {
        let root = self.repository.root.clone();
        let git = request.git.clone().map(|program| Git { program, root });
        let (worktree, history) = std::thread::scope(|scope| {
            let history = scope.spawn(|| git.as_ref().map(|git| History::of(git, request)));
            (self.look_at(Extent::Everything, request.time), history.join())
        });
        let (worktree, history) = (worktree?, history.ok().flatten().transpose()?);
        let History { commit, base } = history.unwrap_or_default();
        self.catch_up_with_typed_commands(&worktree, request.patterns);
        let look_at = |commit: &Commit| {
            Some(git.as_ref()?.listing(&commit.id).map(|it| it.look(&worktree.not_looked_into)))
        };
        let (mut branch, mut uncommitted) = (self.repository.branch(), 0);
        let other_subject = match (&request.subject, &commit) {
            (Subject::Staged(index), _) => {
                Some(Look::of_index(&self.repository, index.as_deref())?)
            }
            (Subject::Commit(_), Some(commit)) => {
                branch.clone_from(&commit.branch);
                look_at(commit).transpose()?
            }
            _ => {
                let head =
                    commit.as_ref().filter(|it| Some(&it.tree) != worktree.index_tree.as_ref());
                let head = head.and_then(look_at).transpose()?;
                let differences = head.map(|head| worktree.differences(&head).len());
                uncommitted = differences.unwrap_or_else(|| worktree.dirty().count());
                None
            }
        };
        let subject = other_subject.as_ref().unwrap_or(&worktree);
        let of_base = base.as_ref().map(|(_, listing)| listing.look(&worktree.not_looked_into));

        let content = self.content(subject);
        let looks: Vec<_> = [subject, &worktree].into_iter().chain(&of_base).collect();
        let mut scale = Scale::new(self, &looks, &content);
        let evidence = scale.evidence(branch.as_deref());
        let differences =
            of_base.as_ref().map(|base| subject.differences(base)).unwrap_or_default();
        let needs_a_pass = differences.is_empty();
        let keys = if needs_a_pass {
            scale.changed_since_first().0
        } else {
            differences.iter().filter(|file| self.counts(file)).map(|file| file.key).collect()
        };
        let answer = Answer {
            commit: commit
                .map(|it| it.id)
                .filter(|_| matches!(request.subject, Subject::Commit(_))),
            base: base.map(|(id, _)| id).filter(|_| !needs_a_pass),
            merged_at: self.repository.merged_at(),
            changed: scale.names(&keys),
            not_looked_into: subject.not_looked_into.clone(),
            sessions: self.sessions_on(branch.as_deref(), &evidence.runs),
            runs: evidence.runs,
            by: request.by.into(),
            branch,
            uncommitted,
            needs_a_pass,
        };
        if let Some(path) = evidence.lost_failure.filter(|_| answer.standing().is_checked()) {
            let path = self.machine.show(&path);
            fail!("the record of a failed run is damaged: run the tests again, or delete {path}");
        }
        Ok(answer)
    }

    fn catch_up_with_typed_commands(&mut self, look: &Look, patterns: &[String]) {
        let store = &self.machine.store;
        let mut ids: Vec<_> = self.marks.visits.iter().map(|it| it.session.clone()).collect();
        ids.extend(
            sessions::latest_id(store, &self.repository.root).filter(|id| !ids.contains(id)),
        );
        for session in ids.iter().filter_map(|id| state::peek(store, id)) {
            if session.switch != Some(false) {
                self.record_typed_commands(&session, look, patterns);
            }
        }
    }

    fn sessions_on(&self, branch: Option<&str>, runs: &[Weighed]) -> BTreeMap<String, String> {
        let runs = runs.iter().filter(|one| one.is_here || one.is_on_same_files());
        let mut sessions: BTreeMap<_, _> =
            runs.filter_map(|one| one.run.session.clone().zip(one.run.host.clone())).collect();
        for marks in self.shelf.marks_of_all_worktrees() {
            let is_near = branch.is_some() || marks.root == self.root;
            let visits = marks.visits.into_iter().filter(|it| is_near && it.edits > 0);
            let here = visits.filter(|visit| visit.branch.as_deref() == branch);
            sessions.extend(here.map(|visit| (visit.session, visit.host)));
        }
        sessions
    }
}

impl History {
    fn of(git: &Git, request: &Request) -> Result<Self> {
        let commit = match &request.subject {
            Subject::Commit(name) => Some(git.commit(name)?),
            // A new repository has no commit yet.
            _ => git.commit("HEAD").ok(),
        };
        let merge_base = |name: &str| match &commit {
            Some(commit) => git.merge_base(name, &commit.id),
            None => Ok(None),
        };
        let base = match request.since {
            Some(name) => {
                let id = git.commit(name)?.id;
                Some(merge_base(&id)?.unwrap_or(id))
            }
            None => BASES.iter().find_map(|name| merge_base(name).transpose()).transpose()?,
        };
        let base = base.map(|id| git.listing(&id).map(|listing| (id, listing))).transpose()?;
        Ok(Self { commit, base })
    }
}

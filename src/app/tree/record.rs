//! Stores the checks that have ended, each with the look that it ran on.

use chrono::{DateTime, Utc};

use super::Tree;
use crate::engine::tree::{Cause, FreshRun, Run, runs_in};
use crate::engine::{Place, Session};
use crate::git::{File, Look, Tracking};
use crate::hosts;
use crate::model::filename;
use crate::model::language::Language;
use crate::store::dismissed::Dismissed;
use crate::store::trees::Looks;
use crate::util::error::Result;
use crate::util::text::path_label;

const MAX_UNSURE_FILES: usize = 20;
const NANOS: i64 = 1_000_000_000;

/// Who ran a check.
#[derive(Clone, Copy, Default)]
pub struct Actor<'a> {
    pub session: Option<&'a str>,
    pub host: Option<&'a str>,
    pub is_person: bool,
    /// The project in which it was judged, and the patterns by which that names its checks.
    pub project: &'a str,
    pub patterns: &'a [String],
}

/// The files after a check.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub ended: DateTime<Utc>,
    /// `None` if there was no time for it.
    pub look: Option<&'a Look>,
    /// The name of a look that was taken just before the check.
    pub before: Option<u64>,
}

impl Tree<'_> {
    /// The runs as they are to be stored, but for their look. One that cannot be placed in this
    /// worktree is left out.
    pub fn bind(&mut self, fresh: &[&FreshRun], actor: Actor, moment: Moment) -> Vec<Run> {
        let mut runs = Vec::new();
        for fresh in fresh {
            let Some(mut run) = fresh.at_root(&self.root, actor.project, actor.patterns) else {
                continue;
            };
            (run.time, run.is_by_person) = (moment.ended, actor.is_person);
            (run.session, run.host) = (actor.session.map(Into::into), actor.host.map(Into::into));
            (run.root, run.branch) = (self.root.clone(), self.repository.branch());
            if let Some(look) = moment.look.filter(|_| fresh.cause != Cause::Earlier) {
                run.unsure = self.unsure(&run, fresh, look, moment.before);
            }
            runs.push(run);
        }
        runs
    }

    /// With no look, a pass vouches for nothing, but a failure still counts on its branch.
    pub fn store(&mut self, runs: &mut [Run], look: Option<u64>) -> Result<()> {
        for run in runs {
            run.look = look;
            self.shelf.add_run(run)?;
            if let Err(error) = self.end_dismissals(run) {
                self.log(&error);
            }
            if self.marks.was_lost && run.check.passed() && run.is_whole() && look.is_some() {
                self.update(|marks| (marks.was_lost, marks.first) = (false, look));
            }
        }
        Ok(())
    }

    /// A pass ends the dismissal of each failure that it has run again, whoever saw that failure.
    fn end_dismissals(&self, run: &Run) -> Result<()> {
        if !run.check.passed() {
            return Ok(());
        }
        let (store, root) = (&self.machine.store, &self.repository.root);
        let dismissed = Dismissed::load(store, root)?.keys_for("");
        if dismissed.is_empty() {
            return Ok(());
        }
        let runs = self.shelf.runs().list;
        let failures = runs.iter().filter(|it| it.check.failed() && dismissed.contains(&it.key));
        let mended = failures.filter(|failure| failure.time < run.time && run.covers(failure));
        Dismissed::end(store, root, &mended.map(|failure| failure.key).collect::<Vec<_>>())
    }

    /// The code in a check's reach that has changed since it began. `""` is a file that is gone.
    fn unsure(
        &mut self,
        run: &Run,
        fresh: &FreshRun,
        look: &Look,
        before: Option<u64>,
    ) -> Vec<String> {
        let began = fresh.began.unwrap_or_default();
        let files = look.files.iter().chain(&look.deleted);
        let mut touched: Vec<_> =
            files.filter(|file| has_changed_since(file, began) && self.counts(file)).collect();
        let mut has_lost_a_file = false;
        let earlier = before.or(self.marks.latest.filter(|_| self.marks.latest_at <= began));
        let is_exact = before.is_some() || fresh.cause == Cause::Later;
        if let Some(earlier) = earlier.filter(|_| is_exact || !touched.is_empty())
            && let Some(keys) = Looks::new(&self.shelf, &self.content(look)).differing(earlier)
        {
            // A later command may have put a file back, but a check only rewrites it as it was.
            if fresh.cause == Cause::OnlyTheCheck {
                touched.retain(|file| keys.contains(&file.key));
            }
            let is_gone = |key: &u64| look.any_file(*key).is_none();
            has_lost_a_file = is_exact && keys.iter().any(is_gone);
        }
        let (outputs, mut touched): (Vec<_>, Vec<_>) =
            touched.into_iter().partition(|file| may_be_a_report(file));
        if !outputs.is_empty() && fresh.cause == Cause::OnlyTheCheck {
            self.update(|marks| outputs.iter().for_each(|file| marks.add_output(file.key)));
        } else {
            touched.extend(outputs);
        }
        let in_reach = touched.iter().filter(|file| run.reaches(Some(&file.path)));
        let names = in_reach.map(|file| path_label(&file.path));
        names.chain(has_lost_a_file.then(String::new)).take(MAX_UNSURE_FILES).collect()
    }

    /// Stores the checks that the user has run from a session's chat. No hook reports those.
    pub(super) fn record_typed_commands(
        &mut self,
        session: &Session,
        look: &Look,
        patterns: &[String],
    ) {
        let (Ok(host), Some(transcript), Some(project)) =
            (hosts::named(&session.host), &session.transcript, &session.project)
        else {
            return;
        };
        let project = &filename::of(project);
        let (id, host_name) = (Some(session.id.as_str()), Some(host.name));
        let actor = Actor { session: id, host: host_name, is_person: true, project, patterns };
        let seen_until = self.marks.visit_of(&session.id).map(|visit| visit.time);
        for mut typed in host.transcripts.users_commands(transcript.as_ref()) {
            if seen_until.is_some_and(|time| typed.ended < time) {
                continue;
            }
            let mut fresh = runs_in(&mut typed.tool, &Place::new(project, None, None), patterns);
            fresh.retain(|one| self.holds(&one.folder, project));
            for one in &mut fresh {
                one.cause = Cause::Later;
            }
            let moment = Moment { ended: typed.ended, look: Some(look), before: None };
            let mut runs = self.bind(&Vec::from_iter(&fresh), actor, moment);
            runs.retain(|run| !self.shelf.has_run(run));
            if !runs.is_empty()
                && let Err(error) = self
                    .remember(look, Utc::now())
                    .and_then(|name| self.store(&mut runs, Some(name)))
            {
                self.log(&error);
            }
        }
    }

    /// Whether a folder lies in this worktree, and not in another inside it.
    pub fn holds(&self, folder: &str, project: &str) -> bool {
        let folder = filename::join(project, folder);
        folder == self.root
            || Tree::around(self.machine, folder.as_ref()).is_ok_and(|it| it.root == self.root)
    }
}

/// Some file systems keep whole seconds.
fn has_changed_since(file: &File, time: DateTime<Utc>) -> bool {
    let time = time.timestamp_nanos_opt().unwrap_or(0);
    file.changed_at >= if file.changed_at % NANOS == 0 { time - time % NANOS } else { time }
}

/// A check that writes such a file anew each time would otherwise never fit.
fn may_be_a_report(file: &File) -> bool {
    file.tracking == Tracking::Untracked
        && !filename::is_source(&file.path)
        && !filename::is_test(&file.path)
        && !file.path.contains("snap")
        && !file.path.contains("lock")
        && Language::of_manifest(&file.path).is_none()
}

//! Binds checks to the code that they ran on. This looks at the files and keeps the runs, and
//! `engine::tree` says what they amount to.

pub mod checked;
pub mod gate;
mod record;
pub mod session;
mod weigh;

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
pub use record::{Actor, Moment};

use crate::config::machine::Machine;
use crate::config::settings::Settings;
use crate::engine::Place;
use crate::git::{Extent, File, Look, Repository, Stop, Tracking};
use crate::model::filename;
use crate::store::log;
use crate::store::trees::{Content, Looks, Marks, Shelf};
use crate::util::error::{Error, Result, fail};
use crate::util::os;

/// How long a look may take: in a hook, when a guard or the chat waits for it, and in a shell.
const HOOK_TIME: Duration = Duration::from_millis(250);
pub const GATE_TIME: Duration = Duration::from_secs(2);
pub const SHELL_TIME: Duration = Duration::from_mins(2);
/// A walk stops at its deadline, unless the file system hangs.
const TIME_TO_STOP: Duration = Duration::from_millis(50);

/// One worktree, with what is on record of it.
pub struct Tree<'a> {
    machine: &'a Machine,
    repository: Repository,
    shelf: Shelf,
    marks: Marks,
    /// As `filename::of` spells it.
    root: String,
}

/// Why the settings keep us from the files, if they do.
pub fn check_settings(settings: &Settings) -> Result<()> {
    if !settings.tree {
        fail!("the setting `tree` is false");
    } else if !settings.journal {
        fail!("the setting `journal` is false, so no runs are kept");
    }
    Ok(())
}

impl<'a> Tree<'a> {
    pub fn around(machine: &'a Machine, folder: &Path) -> Result<Self> {
        let config_home = machine.folder("XDG_CONFIG_HOME", ".config");
        let repository = Repository::around(folder, &machine.home, &config_home)?;
        let shelf = Shelf::of(&machine.store, &repository);
        let root = filename::of(&repository.root);
        let mut marks = shelf.marks();
        // A new worktree may have been changed before anything has looked at it.
        if marks.first.is_none() {
            marks.first = shelf.marks_of_all_worktrees().iter().find_map(|other| other.first);
        }
        Ok(Self { machine, repository, shelf, marks, root })
    }

    pub fn look(&self, time: Duration) -> Result<Look> {
        self.look_at(Extent::Code, time)
    }

    fn look_at(&self, extent: Extent, time: Duration) -> Result<Look> {
        self.try_to_look(extent, time).map_err(|stop| match stop {
            Stop::Failed(error) => error,
            Stop::OutOfTime => {
                let time = humantime::format_duration(time);
                Error::Plain(format!("a look at the files took more than {time}"))
            }
        })
    }

    /// Whether it lies in a scratch folder, and is no worktree of this project's repository.
    fn is_scratch(&self, project: &str) -> bool {
        let is_of_the_project =
            |own: Tree| own.repository.common_folder == self.repository.common_folder;
        Place::new(project, None, None).is_scratch(&self.root)
            && !Tree::around(self.machine, project.as_ref()).is_ok_and(is_of_the_project)
    }

    pub fn has_inside(&self, path: &Path) -> bool {
        os::real_path(path).starts_with(&self.repository.root)
    }

    /// Until when hooks leave this repository alone, as it is too slow for them.
    pub fn rests_until(&self) -> Option<DateTime<Utc>> {
        self.marks.rests_until(Utc::now())
    }

    fn look_in_a_hook(&mut self) -> Option<Look> {
        if self.rests_until().is_some() {
            return None;
        }
        match self.try_to_look(Extent::Code, HOOK_TIME) {
            Ok(look) => return Some(look),
            Err(Stop::OutOfTime) => self.update(|marks| marks.count_slow_look(Some(Utc::now()))),
            Err(Stop::Failed(error)) => self.log(&error),
        }
        None
    }

    fn try_to_look(&self, extent: Extent, time: Duration) -> std::result::Result<Look, Stop> {
        let (sender, result) = mpsc::channel();
        let (repository, cache) = (self.repository.clone(), self.shelf.id_cache());
        let deadline = Instant::now() + time;
        let walk = move || {
            let _ = sender.send((Look::of_worktree(&repository, extent, &cache, deadline), cache));
        };
        let failed = |why: &dyn std::fmt::Display| Stop::Failed(Error::plain(why));
        std::thread::Builder::new().spawn(walk).map_err(|error| failed(&error))?;
        let (look, cache) = result.recv_timeout(time + TIME_TO_STOP).map_err(|why| match why {
            mpsc::RecvTimeoutError::Timeout => Stop::OutOfTime,
            mpsc::RecvTimeoutError::Disconnected => failed(&"the look at the files broke off"),
        })?;
        if let Err(error) = self.shelf.save_id_cache(cache, look.is_ok()) {
            self.log(&error);
        }
        look
    }

    /// Whether a file is code that a check must have seen.
    fn counts(&self, file: &File) -> bool {
        file.is_code()
            && !(file.tracking == Tracking::Untracked && self.marks.outputs.contains(&file.key))
    }

    fn content(&self, look: &Look) -> Content {
        Content::of(look.files.iter().filter(|file| self.counts(file)))
    }

    /// Stores a look, as the worktree's latest, and returns its name.
    pub fn remember(&mut self, look: &Look, time: DateTime<Utc>) -> Result<u64> {
        self.remember_with(look, time, |_, _| {})
    }

    /// `also` changes the marks under the same lock. It is given the look's name.
    fn remember_with(
        &mut self,
        look: &Look,
        time: DateTime<Utc>,
        also: impl FnOnce(&mut Marks, u64),
    ) -> Result<u64> {
        let content = self.content(look);
        let has_new_base = Looks::new(&self.shelf, &content).store(self.marks.latest)?;
        self.update(|marks| {
            marks.first.get_or_insert(content.name);
            (marks.latest, marks.latest_at) = (Some(content.name), time);
            marks.count_slow_look(None);
            also(marks, content.name);
        });
        if let Err(error) = self.shelf.prune(&self.machine.store, has_new_base) {
            self.log(&error);
        }
        Ok(content.name)
    }

    /// Lets the gate pass the code as it is now, or takes that back. With `is_all`, also the
    /// failures on record.
    pub fn dismiss(&mut self, is_dismissed: bool, is_all: bool) -> Result<()> {
        let now = Utc::now();
        let name = is_dismissed.then(|| self.remember(&self.look(GATE_TIME)?, now)).transpose()?;
        self.marks = self.shelf.update_marks(|marks| {
            marks.dismissed = name;
            if is_all {
                marks.failures_dismissed_until = is_dismissed.then_some(now);
            }
        })?;
        Ok(())
    }

    fn update(&mut self, change: impl FnOnce(&mut Marks)) {
        let updated = self.shelf.update_marks(|marks| {
            marks.root.clone_from(&self.root);
            marks.first = marks.first.or(self.marks.first);
            change(marks);
        });
        match updated {
            Ok(marks) => self.marks = marks,
            Err(error) => self.log(&error),
        }
    }

    fn log(&self, error: &Error) {
        log::write(&self.machine.store, "tree", error);
    }
}

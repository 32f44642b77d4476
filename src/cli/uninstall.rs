//! `uninstall`

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::changes::{Entry, report};
use super::targets::Targets;
use super::{App, Output};
use crate::app::install;
use crate::app::report::terminal::{PLAIN, plural, wrap_indented};
use crate::config::layout::Store;
use crate::config::machine::Machine;
use crate::edit::editor::Editor;
use crate::edit::records::{Install, InstallRecords, Mode};
use crate::hosts::target::{InstallTarget, ON_PATH};
use crate::hosts::{self, Host};
use crate::store::owned::{self, Inventory};
use crate::util::error::Result;
use crate::util::paths;

const NO_RECORD: &str = "This install was not in installs.json, \
    so others may be missing from it too. \
    In any project that has our files, run `inner-os uninstall --project`.";
/// For each folder. More files than this are only counted.
const MOST_KEPT_FILES_NAMED: usize = 5;

/// Take everything out of the hosts again, restoring their files
#[derive(Args)]
pub struct Uninstall {
    #[command(flatten)]
    targets: Targets,
    /// From every host and project, and also delete what we wrote: the journal, personas and
    /// settings
    #[arg(long, conflicts_with_all = ["project", "rules", "statusline"])]
    purge: bool,
}

impl Uninstall {
    pub fn run(self, app: &App) -> Result<Output> {
        let machine = app.machine;
        let store = &machine.store;
        let dry_run = self.targets.dry_run;
        let home_existed = store.root.exists();

        let mut editor = Editor::open(machine, dry_run)?;
        let entries = self.uninstall_hosts(app, &mut editor);
        let mut closing = Vec::new();
        if entries.is_empty() {
            closing.push("Nothing was installed here.".to_owned());
        }
        closing.extend(what_remains(machine, &editor.records));
        let is_all_gone =
            editor.records.installs.is_empty() && !entries.iter().any(Entry::has_failed);
        drop(editor);

        let root = machine.show(&store.root);
        let mut home_entry = Entry::for_home("Your data");
        let mut purged = Inventory::default();
        let should_purge = self.purge && is_all_gone;
        if should_purge {
            purged = self.empty_home(store, &mut home_entry);
        } else if !home_existed {
            // Taking the lock made the folder, and an uninstall must not leave it behind.
            self.empty_home(store, &mut home_entry);
        }
        if should_purge {
            closing.extend(describe_purge(machine, &purged, dry_run));
        } else if self.purge {
            home_entry.error =
                Some(format!("{root} is kept, as it has the backups for what is still installed"));
        } else {
            closing.push(format!(
                "Your journal, personas and settings stay in {root}; --purge deletes them."
            ));
        }

        let closing: String =
            closing.iter().map(|line| wrap_indented("", "", PLAIN, line)).collect();
        let facts = json!({
            "purged": should_purge,
            "data": paths::text(&store.root),
            "deleted": as_texts(&purged.ours),
            "kept": as_texts(&purged.others),
        });
        Ok(report(machine, &home_entry, &entries, dry_run, &closing, facts))
    }

    /// Deletes the files that we wrote in our home folder, and returns what the folder had.
    fn empty_home(&self, store: &Store, entry: &mut Entry) -> Inventory {
        let inventory = owned::inventory(store);
        if !self.targets.dry_run
            && let Err(error) = owned::delete(store, &inventory.ours)
        {
            entry.record(Err(error));
        }
        inventory
    }

    fn uninstall_hosts(&self, app: &App, editor: &mut Editor) -> Vec<Entry> {
        let mut entries = Vec::new();
        for host in hosts::ALL {
            let is_named = self.targets.names(host);
            if !is_named && !self.targets.is_all() {
                continue;
            }
            let entry = self.uninstall_host(app, editor, host);
            if is_named || entry.has_news() {
                entries.push(entry);
            }
        }
        entries
    }

    /// Takes out what is recorded at this scope, and whatever else our plans would find there.
    fn uninstall_host(&self, app: &App, editor: &mut Editor, host: &Host) -> Entry {
        let machine = app.machine;
        let project = self.targets.project_folder(app);
        let target = InstallTarget::new(machine, host, app.settings().clone(), project, ON_PATH);
        let mut entry = Entry::for_host(host);
        let mut installs = self.recorded(&target, &editor.records);
        for install in &installs {
            if install.is_gone() {
                entry.advice.push(project_is_gone(machine, install));
            }
        }
        installs.extend(self.unrecorded(&target, editor, &mut entry));

        let mut had_hooks = false;
        for install in installs {
            let result = editor.transact(install.project, |editor| editor.take_out(&install));
            let has_changed = result.as_ref().is_ok_and(|changes| !changes.is_empty());
            if has_changed && install.mode == Mode::Hooks {
                had_hooks = true;
            }
            entry.record(result);
        }
        if had_hooks && !self.targets.dry_run {
            entry.advice.push(format!(
                "Restart {} if it is running: an open session keeps its hooks.",
                host.title
            ));
        }
        entry
    }

    fn recorded(&self, target: &InstallTarget, records: &InstallRecords) -> Vec<Install> {
        let machine = target.machine;
        let in_project = self.targets.project;
        let root = target.folder("");
        // If a variable picks the host's folder now, only that folder is meant. Otherwise, so are
        // the folders that a variable picked for earlier installs.
        let means_any_folder =
            !in_project && !machine.vars().any(|(_, value)| root == machine.expand(value));
        let mut installs = Vec::new();
        for install in &records.installs {
            if install.host != target.host.name || !self.is_chosen(install.mode) {
                continue;
            }
            let is_here = install.project == in_project && install.root == root;
            if self.purge || is_here || (means_any_folder && !install.project) {
                installs.push(install.clone());
            }
        }
        installs
    }

    /// What is installed but missing from the records. Adds advice about that to `entry`.
    fn unrecorded(
        &self,
        target: &InstallTarget,
        editor: &Editor,
        entry: &mut Entry,
    ) -> Vec<Install> {
        let mut installs = Vec::new();
        for mode in [Mode::Statusline, Mode::Static, Mode::Hooks] {
            if !self.is_chosen(mode) {
                continue;
            }
            let Some(mut found) = install::unrecorded(target, mode, &editor.records, &editor.disk)
            else {
                continue;
            };
            if let Some(project) = &target.project {
                drop_steps_outside(project, &mut found, target.machine, entry);
            } else if !entry.advice.iter().any(|advice| advice == NO_RECORD) {
                entry.advice.push(NO_RECORD.into());
            }
            installs.push(found);
        }
        installs
    }

    fn is_chosen(&self, mode: Mode) -> bool {
        let targets = &self.targets;
        if !targets.rules && !targets.statusline {
            return true;
        }
        match mode {
            Mode::Static => targets.rules,
            Mode::Statusline => targets.statusline,
            Mode::Hooks => false,
        }
    }
}

fn drop_steps_outside(project: &Path, install: &mut Install, machine: &Machine, entry: &mut Entry) {
    for step in install.steps.extract_if(.., |step| !step.lies_in(project)) {
        if step.is_present() {
            let path = machine.show(&step.path);
            entry.advice.push(format!(
                "Our entry in {path} stays, as no record says that it is this project's."
            ));
        }
    }
}

fn project_is_gone(machine: &Machine, install: &Install) -> String {
    let root = machine.show(&install.root);
    format!(
        "The project {root} is gone. If it was moved, our files went with it: \
         `inner-os uninstall --project` there removes them."
    )
}

/// A line for each recorded project that no longer exists, however many installs it had.
pub fn gone_projects(machine: &Machine, records: &InstallRecords) -> BTreeSet<String> {
    let gone = records.installs.iter().filter(|install| install.is_gone());
    gone.map(|install| project_is_gone(machine, install)).collect()
}

fn what_remains(machine: &Machine, records: &InstallRecords) -> Vec<String> {
    let mut lines = Vec::new();
    let present: Vec<_> = records.installs.iter().filter(|install| !install.is_gone()).collect();
    if !present.is_empty() {
        lines.push(format!("Still installed: {}.", list_places(machine, present)));
    }
    lines.extend(gone_projects(machine, records));
    if !records.of_the_original.is_empty() {
        let places = list_places(machine, &records.of_the_original);
        lines.push(format!(
            "Left alone, as they belong to the home that this one was copied from: {places}."
        ));
    }
    lines
}

fn list_places<'a>(machine: &Machine, installs: impl IntoIterator<Item = &'a Install>) -> String {
    let mut places = Vec::new();
    for install in installs {
        places.push(format!("{} in {}", install.host, machine.show(&install.root)));
    }
    places.join(", ")
}

fn describe_purge(machine: &Machine, inventory: &Inventory, dry_run: bool) -> Vec<String> {
    let root = &machine.store.root;
    let verb = if dry_run { "Would delete" } else { "Deleted" };
    let deleted = summary(root, &inventory.ours, 0);
    let mut lines = vec![format!("{verb} from {}: {deleted}.", machine.show(root))];
    if !inventory.others.is_empty() {
        let kept = summary(root, &inventory.others, MOST_KEPT_FILES_NAMED);
        lines.push(format!("Kept, as they are yours or you have added to them: {kept}."));
    }
    lines
}

/// The files by name, or by their number where a folder has more than `most_named`.
fn summary(root: &Path, files: &[PathBuf], most_named: usize) -> String {
    let mut by_top_name: BTreeMap<&OsStr, Vec<&Path>> = BTreeMap::new();
    for file in files {
        if let Ok(relative) = file.strip_prefix(root) {
            let top_name = relative.iter().next().unwrap_or_default();
            by_top_name.entry(top_name).or_default().push(relative);
        }
    }
    let mut parts = Vec::new();
    for (top_name, group) in by_top_name {
        let is_top_level_file = group == [top_name];
        if is_top_level_file || group.len() <= most_named {
            parts.extend(group.into_iter().map(paths::text));
        } else {
            let count = plural(group.len(), "file");
            parts.push(format!("{count} in {}", top_name.to_string_lossy()));
        }
    }
    if parts.is_empty() { "nothing".into() } else { parts.join(", ") }
}

fn as_texts(files: &[PathBuf]) -> Vec<String> {
    files.iter().map(|file| paths::text(file)).collect()
}

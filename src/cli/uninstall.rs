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
use crate::config::machine::Machine;
use crate::edit::editor::Editor;
use crate::edit::plan::Step;
use crate::edit::records::{Install, InstallRecords, Mode};
use crate::hosts::target::{InstallTarget, ON_PATH};
use crate::hosts::{self, Host};
use crate::store::owned::{self, Inventory};
use crate::util::error::Result;
use crate::util::paths;

const NO_RECORD: &str = "This install was not in installs.json, so others may be missing from it too. \
    In any project that has our files, run `inner-os uninstall --project`.";

/// Take everything out of the hosts again, restoring their files
#[derive(Args)]
pub struct Uninstall {
    #[command(flatten)]
    targets: Targets,
    /// From every host and project, and also delete what we wrote: the journal, personas and settings
    #[arg(long, conflicts_with_all = ["project", "rules", "statusline"])]
    purge: bool,
}

impl Uninstall {
    pub fn run(self, app: &App) -> Result<Output> {
        let (machine, targets, store) = (app.machine, &self.targets, &app.machine.store);
        let existed = store.root.exists();
        let mut editor = Editor::open(machine, targets.dry_run)?;
        let mut entries = Vec::new();
        for host in hosts::ALL.iter().filter(|host| targets.is_all() || targets.names(**host)) {
            let entry = self.uninstall_from(app, &mut editor, *host);
            let has_news =
                !entry.changes.is_empty() || !entry.advice.is_empty() || entry.error.is_some();
            if has_news || targets.names(*host) {
                entries.push(entry);
            }
        }
        let mut closing =
            Vec::from_iter(entries.is_empty().then(|| "Nothing was installed here.".to_owned()));
        closing.extend(what_remains(machine, &editor.records));
        let is_all_gone =
            editor.records.installs.is_empty() && entries.iter().all(|entry| entry.error.is_none());
        drop(editor);

        let root = machine.show(&store.root);
        let mut own = Entry { host: "inner-os", title: "Your data", ..Entry::default() };
        let purges = self.purge && is_all_gone;
        let inventory =
            if purges || !existed { owned::inventory(store) } else { Inventory::default() };
        if !targets.dry_run && (purges || !existed) {
            own.note(owned::delete(store, &inventory.ours).map(|()| Vec::new()));
        }
        if purges {
            closing.extend(describe_purge(machine, &inventory, targets.dry_run));
        } else if self.purge {
            own.error =
                Some(format!("{root} is kept, as it has the backups for what is still installed"));
        } else {
            closing.push(format!(
                "Your journal, personas and settings stay in {root}; --purge deletes them."
            ));
        }
        let closing: String =
            closing.iter().map(|line| wrap_indented("", "", PLAIN, line)).collect();
        let listed = |paths: &[PathBuf]| {
            paths.iter().filter(|_| purges).map(|path| paths::text(path)).collect::<Vec<_>>()
        };
        let facts = json!({
            "purged": purges, "data": paths::text(&store.root),
            "deleted": listed(&inventory.ours), "kept": listed(&inventory.others),
        });
        Ok(report(machine, own, entries, targets.dry_run, &closing, facts))
    }

    /// Takes out what is recorded at this scope, and whatever else our plans would find there.
    fn uninstall_from(&self, app: &App, editor: &mut Editor, host: &Host) -> Entry {
        let (machine, targets) = (app.machine, &self.targets);
        let target = crate::app::install::target_for(
            machine,
            host,
            app.settings().clone(),
            targets.project.then(|| app.project.clone()),
            ON_PATH,
        );
        let mut entry = Entry::at(host);
        let mut installs = self.recorded(&target, &editor.records);
        for install in installs.iter().filter(|install| install.is_gone()) {
            entry.advice.push(gone(machine, install));
        }
        for mode in [Mode::Statusline, Mode::Static, Mode::Hooks]
            .into_iter()
            .filter(|mode| self.is_chosen(*mode))
        {
            let Some(mut found) = install::unrecorded(&target, mode, &editor.records, &editor.disk)
            else {
                continue;
            };
            if let Some(project) = &target.project {
                for step in found
                    .steps
                    .extract_if(.., |step| !step.lies_in(project))
                    .filter(Step::is_present)
                {
                    let path = machine.show(&step.path);
                    entry.advice.push(format!(
                        "Our entry in {path} stays, as no record says that it is this project's."
                    ));
                }
            } else if !entry.advice.iter().any(|advice| advice == NO_RECORD) {
                entry.advice.push(NO_RECORD.into());
            }
            installs.push(found);
        }
        let mut had_hooks = false;
        for install in installs {
            let changes = editor.transact(install.project, |editor| editor.take_out(&install));
            had_hooks |= install.mode == Mode::Hooks
                && changes.as_ref().is_ok_and(|changes| !changes.is_empty());
            entry.note(changes);
        }
        if had_hooks && !targets.dry_run {
            entry.advice.push(format!(
                "Restart {} if it is running: an open session keeps its hooks.",
                entry.title
            ));
        }
        entry
    }

    fn recorded(&self, target: &InstallTarget, records: &InstallRecords) -> Vec<Install> {
        let (machine, in_project, root) = (target.machine, self.targets.project, target.folder(""));
        // Unless a variable picks one of the host's folders now, those that a variable picked before are meant too.
        let any_folder =
            !in_project && !machine.vars().any(|(_, value)| root == machine.expand(value));
        let mut installs = records.installs.clone();
        installs.retain(|install| {
            let is_here = install.project == in_project && install.root == root
                || any_folder && !install.project;
            install.host == target.host.name
                && self.is_chosen(install.mode)
                && (self.purge || is_here)
        });
        installs
    }

    fn is_chosen(&self, mode: Mode) -> bool {
        let targets = &self.targets;
        match mode {
            _ if !targets.rules && !targets.statusline => true,
            Mode::Static => targets.rules,
            Mode::Statusline => targets.statusline,
            Mode::Hooks => false,
        }
    }
}

pub fn gone(machine: &Machine, install: &Install) -> String {
    let root = machine.show(&install.root);
    format!(
        "The project {root} is gone. If it was moved, our files went with it: `inner-os uninstall --project` there removes them."
    )
}

fn what_remains(machine: &Machine, records: &InstallRecords) -> Vec<String> {
    let list = |installs: Vec<&Install>| {
        let places: Vec<_> = installs
            .iter()
            .map(|it| format!("{} in {}", it.host, machine.show(&it.root)))
            .collect();
        (!places.is_empty()).then(|| places.join(", "))
    };
    let (missing, present): (Vec<_>, Vec<_>) =
        records.installs.iter().partition(|install| install.is_gone());
    let mut lines =
        Vec::from_iter(list(present).map(|places| format!("Still installed: {places}.")));
    lines
        .extend(missing.into_iter().map(|install| gone(machine, install)).collect::<BTreeSet<_>>());
    if let Some(places) = list(records.of_the_original.iter().collect()) {
        lines.push(format!(
            "Left alone, as they belong to the home that this one was copied from: {places}."
        ));
    }
    lines
}

fn describe_purge(machine: &Machine, inventory: &Inventory, dry_run: bool) -> Vec<String> {
    let root = &machine.store.root;
    let verb = if dry_run { "Would delete" } else { "Deleted" };
    let mut lines =
        vec![format!("{verb} from {}: {}.", machine.show(root), summary(root, &inventory.ours, 0))];
    if !inventory.others.is_empty() {
        lines.push(format!(
            "Kept, as we did not write them: {}.",
            summary(root, &inventory.others, 5)
        ));
    }
    lines
}

/// The files by name, or by their number where a folder has more than `most_named`.
fn summary(root: &Path, paths: &[PathBuf], most_named: usize) -> String {
    let mut by_first_name: BTreeMap<&OsStr, Vec<&Path>> = BTreeMap::new();
    for inside in paths.iter().filter_map(|path| path.strip_prefix(root).ok()) {
        by_first_name.entry(inside.iter().next().unwrap_or_default()).or_default().push(inside);
    }
    let mut parts = Vec::new();
    for (name, inside) in by_first_name {
        if inside.len() <= most_named || inside == [name] {
            parts.extend(inside.into_iter().map(paths::text));
        } else {
            parts.push(format!("{} in {}", plural(inside.len(), "file"), name.to_string_lossy()));
        }
    }
    if parts.is_empty() { "nothing".into() } else { parts.join(", ") }
}

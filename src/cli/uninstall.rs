//! `uninstall`

use clap::Args;
use serde_json::json;

use super::changes::{Entry, report};
use super::targets::Targets;
use super::{App, Output};
use crate::error::{Result, Trying};
use crate::hosts::{self, Host};
use crate::install;
use crate::install::engine::Engine;
use crate::install::records::{Install, Mode};
use crate::install::site::{ON_PATH, Site};
use crate::report::terminal::{PLAIN, hang};
use crate::store::Store;

/// Take everything out of the hosts again, restoring their files
#[derive(Args)]
pub struct Uninstall {
    #[command(flatten)]
    targets: Targets,
    /// From every host and project, and also delete the journal, personas and settings
    #[arg(long, conflicts_with_all = ["project", "rules", "statusline"])]
    purge: bool,
}

impl Uninstall {
    pub fn run(self, app: &App) -> Result<Output> {
        let (machine, targets, store) = (app.machine, &self.targets, &app.machine.store);
        let existed = store.root.exists();
        let mut engine = Engine::open(store, targets.dry_run)?;
        let mut entries = Vec::new();
        for host in hosts::ALL.iter().filter(|host| targets.is_all() || targets.names(**host)) {
            let mut entry = Entry::at(*host);
            for install in self.installs(app, &engine, *host) {
                entry.note(engine.transact(install.project, |engine| engine.take_out(&install)));
            }
            entries
                .extend((!entry.changes.is_empty() || entry.error.is_some() || targets.names(*host)).then_some(entry));
        }
        let remaining: Vec<_> =
            engine.records.installs.iter().map(|it| format!("{} in {}", it.host, machine.show(&it.root))).collect();
        drop(engine);

        let (mut own, root) =
            (Entry { host: "inner-os", title: "Your data", ..Entry::default() }, machine.show(&store.root));
        let mut closing = Vec::from_iter(entries.is_empty().then(|| "Nothing was installed here.".to_owned()));
        if !remaining.is_empty() {
            closing.push(format!("Still installed: {}.", remaining.join(", ")));
        }
        let purges = self.purge && remaining.is_empty() && entries.iter().all(|it| it.error.is_none());
        if self.purge && !purges {
            own.error = Some(format!("{root} is kept, as it has the backups for what is still installed"));
        } else if (purges || !existed) && !targets.dry_run {
            own.note(purge(store).map(|()| vec![]));
        }
        closing.push(match (purges, targets.dry_run) {
            (true, true) => format!("The journal, personas and settings in {root} would be deleted."),
            (true, false) => format!("The journal, personas and settings in {root} are deleted."),
            _ => format!("Your journal, personas and settings stay in {root}; --purge deletes them."),
        });
        let closing: String = closing.iter().map(|line| hang("", "", PLAIN, line)).collect();
        Ok(report(machine, own, entries, targets.dry_run, &closing, json!({"purged": purges, "data": store.root})))
    }

    /// What is recorded at this scope, and whatever else our plans would find there.
    fn installs(&self, app: &App, engine: &Engine, host: &dyn Host) -> Vec<Install> {
        let targets = &self.targets;
        let site =
            Site::new(app.machine, host, app.settings().clone(), targets.project.then(|| app.project.clone()), ON_PATH);
        let is_chosen = |mode| match mode {
            _ if !targets.rules && !targets.statusline => true,
            Mode::Static => targets.rules,
            Mode::Statusline => targets.statusline,
            Mode::Hooks => false,
        };
        let own: Vec<_> =
            engine.records.installs.iter().filter(|it| it.host == host.about().name && is_chosen(it.mode)).collect();
        let is_here = |it: &Install| it.project == targets.project && it.root == site.folder("");
        // Unless a variable picks one of the host's folders now, those that a variable picked before are meant too.
        let any_folder =
            !targets.project && !app.machine.vars().any(|(_, value)| site.folder("") == app.machine.expand(value));
        let mut installs: Vec<Install> =
            own.into_iter().filter(|it| self.purge || is_here(it) || any_folder && !it.project).cloned().collect();
        for mode in [Mode::Statusline, Mode::Static, Mode::Hooks].into_iter().filter(|mode| is_chosen(*mode)) {
            let unrecorded = install::wanted(&site, mode, &engine.disk).map(|(install, _)| install).ok();
            let unrecorded = unrecorded.filter(|it| {
                !installs.iter().any(|known| it.replaces(known)) && it.steps.iter().any(|step| step.is_present())
            });
            installs.extend(unrecorded);
        }
        installs
    }
}

/// Only what is ours by name: `INNER_OS_HOME` may be a folder with other things in it.
fn purge(store: &Store) -> Result<()> {
    let names = "config.toml installs.json bench.jsonl errors.log errors.log.1 edit.lock .inner-os.tmp \
        personas protocol adapters plugins state journal memory backups";
    for path in names.split(' ').map(|name| store.root.join(name)) {
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => std::fs::remove_dir_all(&path).trying("remove", &path)?,
            _ => crate::store::files::remove(&path)?,
        }
    }
    let _ = std::fs::remove_dir(&store.root);
    Ok(())
}

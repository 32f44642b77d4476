//! `install`

use clap::Args;
use serde_json::json;

use super::changes::{Entry, report};
use super::targets::Targets;
use super::{App, Output};
use crate::app::host_program::{self, HostProgram};
use crate::app::install;
use crate::app::own_binary::OwnBinary;
use crate::app::report::terminal::{PLAIN, wrap_indented};
use crate::config::legacy::is_present as is_legacy_home;
use crate::config::machine::Machine;
use crate::config::settings::{self, Frequency, Layers, Origin, Settings};
use crate::config::voice::persona::{self, Persona};
use crate::edit::disk::Change;
use crate::edit::editor::Editor;
use crate::edit::legacy;
use crate::edit::records::Mode;
use crate::hosts::target::InstallTarget;
use crate::hosts::{self, Host};
use crate::model::problem::{Code, Problem};
use crate::util::error::{Result, fail};
use crate::util::{files, os};

/// In order of precedence.
const LOCALE_VARIABLES: [&str; 3] = ["LC_ALL", "LC_MESSAGES", "LANG"];
const NO_HOST: &str = "No host was found. `inner-os demo` shows what you would get; \
    --platform NAME installs for one anyway.";
const NO_PROJECT_HOOKS: &str =
    "It has no hooks for a project. Install without --project, or add --static.";
const MIGRATED: &str = "Your persona, frequency and language came over from AI Inner OS. \
    Its files are in the backups.";

/// Register with the hosts
#[derive(Args)]
#[command(after_help = "Examples:\n  inner-os install --all --dry-run\n  \
    inner-os install --platform NAME --static --project")]
pub struct Install {
    #[command(flatten)]
    targets: Targets,
    /// Also set how often the model hears from us
    #[arg(long, value_name = "LEVEL", ignore_case = true)]
    frequency: Option<Frequency>,
}

impl Install {
    pub fn run(self, app: &App) -> Result<Output> {
        let machine = app.machine;
        let targets = &self.targets;
        if targets.project && app.project == machine.real_home() {
            fail!("--project is for a repository, and this is your home folder");
        }
        let (chosen, skipped) = self.choose_hosts(machine);
        let programs =
            host_program::for_each_host(&chosen, |host| self.find_program(machine, host));
        let own = OwnBinary::find(machine)?;
        let binary = own.lasting.clone();
        let project = targets.project_folder(app);

        let mut editor = Editor::open(machine, targets.dry_run)?;
        let mut home_entry = Entry::for_home("Settings");
        home_entry.advice.extend(self.provide_binary(machine, &own)?);
        let mut settings = Layers::from_files(machine, project.as_deref()).settings;
        home_entry.record(self.write_settings(machine, &mut editor, &mut settings));

        let mut entries: Vec<_> = chosen.iter().map(|host| Entry::for_host(host)).collect();
        // A project's static copies take two passes, because a host may turn out to read a block
        // that a later host wrote.
        let passes = if targets.rules && targets.project { 2 } else { 1 };
        for _ in 0..passes {
            for ((host, entry), program) in chosen.iter().zip(&mut entries).zip(&programs) {
                let mut target =
                    InstallTarget::new(machine, host, settings.clone(), project.clone(), &binary);
                target.host_version = program.as_ref().map(|program| program.version.clone());
                self.install_host(entry, &mut editor, &target, program.as_ref());
            }
        }
        if is_legacy_home(&machine.store)
            && !targets.project
            && !legacy_is_in_use(machine, &entries, &settings, &binary)
        {
            retire_legacy_home(machine, &mut editor, &mut home_entry);
        }
        drop(editor);

        if !targets.dry_run {
            if let Some(problem) = persona_problem(machine, &settings) {
                home_entry.add_problem(problem);
                settings.persona = persona::DEFAULT.into();
            }
            for result in install::refresh_static_copies(machine) {
                home_entry.record(result.map(|change| vec![change]));
            }
        }
        let closing = self.closing(&entries, &skipped, &settings);
        let facts = json!({"skipped": skipped});
        Ok(report(machine, &home_entry, &entries, targets.dry_run, &closing, facts))
    }

    /// The hosts to install for, and the names of those that are skipped because they are absent.
    fn choose_hosts(&self, machine: &Machine) -> (Vec<&'static Host>, Vec<&'static str>) {
        let targets = &self.targets;
        let mut chosen = Vec::new();
        let mut skipped = Vec::new();
        for &host in hosts::ALL {
            if targets.names(host) || (targets.is_all() && host_program::is_found(machine, host)) {
                chosen.push(host);
            } else if targets.is_all() {
                skipped.push(host.name);
            }
        }
        (chosen, skipped)
    }

    /// Returns what the user should know of the binary that the hooks will run.
    fn provide_binary(&self, machine: &Machine, own: &OwnBinary) -> Result<Option<String>> {
        let Targets { dry_run, project, .. } = self.targets;
        if !dry_run {
            own.keep(machine)?;
        }
        if own.needs_a_copy() {
            let copy = machine.show(own.lasting.as_ref());
            let verb = if dry_run { "would be" } else { "is" };
            return Ok(Some(format!(
                "inner-os was run from a cache, so it {verb} copied to {copy}. \
                 Put that folder on your PATH to run it by name."
            )));
        }
        Ok(if project { own.advice_on_launcher(machine) } else { None })
    }

    fn find_program(&self, machine: &Machine, host: &Host) -> Option<HostProgram> {
        // A host may write in its folder when it runs, so a dry run asks none for its version.
        if self.targets.rules || self.targets.dry_run {
            return None;
        }
        HostProgram::find(machine, host)
    }

    /// A first install takes its settings from AI Inner OS or the locale. Later installs change
    /// only what they are told to.
    fn write_settings(
        &self,
        machine: &Machine,
        editor: &mut Editor,
        settings: &mut Settings,
    ) -> Result<Vec<Change>> {
        let store = &machine.store;
        let mut wanted = inherited_settings(machine);
        if let Some(level) = self.frequency {
            wanted.push(("frequency", level.name().into()));
        }
        if !editor.disk.dry_run && store.is_dedicated() {
            // AI Inner OS may have left our folder readable to all. The mode of any other folder is
            // the user's to choose.
            let _ = os::set_mode(&store.root, 0o700);
        }
        editor.transact(false, |editor| {
            let path = store.config();
            let mut text = editor.disk.read(&path)?;
            // A managed file, or another program's, is left alone unless a change was asked for.
            let is_theirs = files::is_read_only(&path)
                || (!store.is_dedicated() && settings::file::is_foreign(&path));
            if self.frequency.is_some() || !is_theirs {
                for (key, value) in &wanted {
                    let old = text.unwrap_or_else(settings::file::new_text);
                    text = Some(settings::file::with_setting(&path, &old, key, value)?);
                    settings.set(key, value)?;
                }
            }
            editor.disk.stage(&path, text)?;
            Ok(())
        })
    }

    fn install_host(
        &self,
        entry: &mut Entry,
        editor: &mut Editor,
        target: &InstallTarget,
        program: Option<&HostProgram>,
    ) {
        if let Some(program) = program
            && let Some(problem) = program.too_old(target.host)
        {
            entry.add_problem(problem);
        }
        let mode = if self.targets.rules { Mode::Static } else { Mode::Hooks };
        self.install_mode(entry, editor, target, mode);
        if self.targets.statusline {
            self.install_mode(entry, editor, target, Mode::Statusline);
        }
    }

    fn install_mode(
        &self,
        entry: &mut Entry,
        editor: &mut Editor,
        target: &InstallTarget,
        mode: Mode,
    ) {
        let outcome = match install::install(editor, target, mode) {
            Ok(outcome) => outcome,
            Err(error) => {
                entry.record(Err(error));
                return;
            }
        };
        let mut advice = outcome.advice;
        if outcome.unsupported && mode == Mode::Hooks {
            advice.push(NO_PROJECT_HOOKS.into());
        } else if outcome.unsupported && self.targets.names(target.host) {
            advice.push("It has no status line that we can set.".into());
        } else if mode == Mode::Hooks && !self.targets.dry_run {
            for problem in target.host.setup.diagnose(target) {
                entry.add_problem(problem);
            }
        }
        advice.retain(|line| !entry.advice.contains(line));
        entry.advice.extend(advice);
        entry.record(Ok(outcome.changes));
    }

    fn closing(&self, entries: &[Entry], skipped: &[&str], settings: &Settings) -> String {
        let mut text = String::new();
        if !skipped.is_empty() {
            let line = format!("Skipped, not found here: {}.", skipped.join(", "));
            text += &wrap_indented("", "", PLAIN, &line);
        }
        if let Some(line) = self.what_comes_next(entries, settings) {
            text += &wrap_indented("", "", PLAIN, &line);
        }
        text
    }

    fn what_comes_next(&self, entries: &[Entry], settings: &Settings) -> Option<String> {
        if entries.is_empty() {
            return Some(NO_HOST.into());
        }
        if self.targets.dry_run || entries.iter().all(Entry::has_failed) {
            return None;
        }
        let persona = &settings.persona;
        if entries.iter().all(|entry| entry.has_failed() || !entry.problems.is_empty()) {
            return Some(format!(
                "Once that is done, new sessions will think aloud as '{persona}'."
            ));
        }
        if !settings.enabled {
            return Some("inner-os is off: `inner-os on` turns it on.".into());
        }
        Some(format!(
            "New sessions will think aloud as '{persona}'. `inner-os persona list` has the others."
        ))
    }
}

/// The valid keys and values from the locale and AI Inner OS, for settings that the user has not
/// set.
fn inherited_settings(machine: &Machine) -> Vec<(&'static str, String)> {
    let layers = Layers::from_files(machine, None);
    let mut inherited = vec![("language", language_of_locale(machine).to_owned())];
    inherited.extend(legacy::settings(&machine.store));
    inherited.retain(|(key, value)| {
        layers.origin(key) == Origin::Default && Settings::default().set(key, value).is_ok()
    });
    inherited
}

pub(super) fn language_of_locale(machine: &Machine) -> &'static str {
    let locale = LOCALE_VARIABLES.iter().find_map(|name| machine.var(name)).unwrap_or_default();
    if locale.starts_with("zh") { "zh" } else { "en" }
}

/// Whether AI Inner OS is still set up in a host that this install has not taken over.
fn legacy_is_in_use(
    machine: &Machine,
    entries: &[Entry],
    settings: &Settings,
    binary: &str,
) -> bool {
    for host in hosts::ALL {
        if entries.iter().any(|entry| entry.host == host.name && !entry.has_failed()) {
            continue;
        }
        let target = InstallTarget::new(machine, host, settings.clone(), None, binary);
        if install::has_leftovers(&target) {
            return true;
        }
    }
    false
}

fn retire_legacy_home(machine: &Machine, editor: &mut Editor, entry: &mut Entry) {
    let changes = editor.transact(false, |editor| {
        legacy::retire_home(&machine.store, &mut editor.disk);
        Ok(())
    });
    if changes.is_ok() {
        entry.advice.push(MIGRATED.into());
    }
    entry.record(changes);
}

fn persona_problem(machine: &Machine, settings: &Settings) -> Option<Problem> {
    let name = &settings.persona;
    let error = Persona::load(&machine.store, name, settings.language).err()?;
    let what = format!("The persona '{name}' does not load, so the default is used. {error}");
    let cure = "correct that, or choose another with `inner-os persona use`";
    Some(Problem::new(Code::Persona, what, cure))
}

//! The health of our own folder: settings, personas, wording and plugins.

use std::io::Write;
use std::path::Path;

use super::SAME_MOMENT;
use crate::app::report::terminal::clock;
use crate::app::tree::{self, Tree};
use crate::config::layout::Store;
use crate::config::machine::Machine;
use crate::config::rule_book::RuleBook;
use crate::config::settings::{Layers, Settings};
use crate::config::voice::Voice;
use crate::config::voice::persona::{self, Persona};
use crate::model::filename;
use crate::model::problem::{Code, Problem};
use crate::plugins;
use crate::plugins::manifest::Plugin;
use crate::store::log;
use crate::store::memory::Memory;
use crate::util::files;

pub fn examine(machine: &Machine) -> Vec<Problem> {
    let store = &machine.store;
    let project = machine.project();
    let layers = Layers::load(machine, Some(&project));
    let mut problems = Vec::new();
    let book = RuleBook::on_disk(machine, &layers, &project);
    book.roots_of(&filename::of(&project));
    for error in layers.problems.iter().map(ToString::to_string).chain(book.warnings()) {
        problems.push(Problem::new(Code::Config, error, "correct or remove that setting or rule"));
    }
    problems.extend(persona_problems(store, &layers.settings));
    problems.extend(unreadable_texts(store, &layers.settings, &project));
    problems.extend(storage_problem(machine));
    problems.extend(plugin_problems(machine));
    problems.extend(slow_tree(machine, &project, &layers.settings));
    problems
}

fn slow_tree(machine: &Machine, project: &Path, settings: &Settings) -> Option<Problem> {
    tree::check_settings(settings).ok()?;
    let until = clock(Tree::around(machine, project).ok()?.rests_until()?, "%b %-d, %H:%M");
    let what = format!(
        "a look at this repository is too slow for a hook, so until {until} an agent's checks do \
        not count for `inner-os checked`"
    );
    let cure = "have Git ignore large untracked folders, use `inner-os run`, or set `tree = false`";
    Some(Problem::new(Code::SlowTree, what, cure))
}

fn persona_problems(store: &Store, settings: &Settings) -> Vec<Problem> {
    let mut names = persona::names(store);
    names.insert(settings.persona.clone());
    let mut problems = Vec::new();
    for name in &names {
        if let Err(error) = Persona::load(store, name, settings.language) {
            let cure = "correct the file, or choose another with `inner-os persona use`";
            problems.push(Problem::new(Code::Persona, error, cure));
        }
    }
    problems
}

/// The voice's files, the user's wording and the project's memory.
fn unreadable_texts(store: &Store, settings: &Settings, project: &Path) -> Vec<Problem> {
    let voice = Voice::new(store, settings);
    // The voice finds a file's problems only when it first reads the file.
    voice.protocol();
    let others = [voice.words.users().err(), Memory::load(store, project).err()];
    voice.problems().chain(others.iter().flatten()).map(Problem::unreadable).collect()
}

/// Tries a write in the sessions' folder, or in the nearest folder above it that exists.
fn storage_problem(machine: &Machine) -> Option<Problem> {
    let states = machine.store.states();
    let folder = states.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new(""));
    let written = tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(b"?"));
    let Err(error) = written else { return None };
    let what = format!("cannot write in {}: {error}", machine.show(folder));
    Some(Problem::new(Code::Storage, what, "free some space, or correct its permissions"))
}

fn plugin_problems(machine: &Machine) -> Vec<Problem> {
    let errors = log::read(&machine.store);
    let mut problems = Vec::new();
    for (name, plugin) in plugins::installed(&machine.store) {
        match plugin {
            Ok(plugin) => problems.extend(plugin_problem(machine, &name, &plugin, &errors)),
            Err(error) => problems.push(Problem::new(Code::Plugin, error, "correct the manifest")),
        }
    }
    problems
}

fn plugin_problem(
    machine: &Machine,
    name: &str,
    plugin: &Plugin,
    errors: &[log::Entry],
) -> Option<Problem> {
    let program = plugin.program(&machine.home);
    if machine.program(&program.to_string_lossy()).is_none() {
        let what = format!("plugin {name}: {} is missing or not executable", program.display());
        return Some(Problem::new(
            Code::Plugin,
            what,
            "correct its command, or `chmod +x` the file",
        ));
    }
    // An error from before the plugin was last edited may be cured already.
    let edited = files::list(&plugin.folder).iter().map(|path| files::modified(path)).max()?;
    let source = format!("plugin {name}");
    let last = errors
        .iter()
        .rfind(|entry| entry.source == source && entry.time + SAME_MOMENT >= edited)?;
    let what = format!("plugin {name} failed: {}", last.message);
    let cure = format!(
        "try it with `inner-os plugin test {name}`; `inner-os doctor --fix` clears the log"
    );
    Some(Problem::new(Code::PluginFailed, what, cure))
}

//! The health of our own folder: settings, personas, wording and plugins.

use crate::config::machine::Machine;
use crate::config::settings::Layers;
use crate::config::voice::Voice;
use crate::config::voice::persona::{self, Persona};
use crate::model::problem::Problem;
use crate::plugins;
use crate::store::log;
use crate::store::memory::Memory;
use crate::util::files;

pub const PLUGIN_FAILED: &str = "plugin_failed";

pub fn examine(machine: &Machine) -> Vec<Problem> {
    let (store, project) = (&machine.store, machine.project());
    let Layers { settings, problems, .. } = Layers::load(machine, Some(&project));
    let mut found: Vec<_> = problems
        .iter()
        .map(|error| Problem::new("config", error, "correct or remove that setting"))
        .collect();

    let mut names = persona::names(store);
    names.insert(settings.persona.clone());
    let broken =
        names.iter().filter_map(|name| Persona::load(store, name, settings.language).err());
    found.extend(broken.map(|error| {
        Problem::new(
            "persona",
            error,
            "correct the file, or choose another with `inner-os persona use`",
        )
    }));

    let voice = Voice::new(store, &settings);
    voice.protocol();
    let others = [voice.words.users().err(), Memory::load(store, &project).err()];
    found.extend(voice.problems().chain(others.iter().flatten()).map(Problem::unreadable));

    let nearest = store
        .states()
        .ancestors()
        .find(|folder| folder.exists())
        .map(ToOwned::to_owned)
        .unwrap_or_default();
    if let Err(error) = tempfile::tempfile_in(&nearest)
        .and_then(|mut file| std::io::Write::write_all(&mut file, b"?"))
    {
        found.push(Problem::new(
            "storage",
            format!("cannot write in {}: {error}", machine.show(&nearest)),
            "free some space, or correct its permissions",
        ));
    }
    found.extend(plugin_problems(machine));
    found
}

fn plugin_problems(machine: &Machine) -> Vec<Problem> {
    let errors = log::read(&machine.store);
    let check =
        |(name, plugin): (String, crate::util::error::Result<plugins::manifest::Plugin>)| {
            let plugin = match plugin {
                Ok(plugin) => plugin,
                Err(error) => return Some(Problem::new("plugin", error, "correct the manifest")),
            };
            if machine.program(&plugin.program().to_string_lossy()).is_none() {
                let what = format!(
                    "plugin {name}: {} is missing or not executable",
                    plugin.program().display()
                );
                return Some(Problem::new(
                    "plugin",
                    what,
                    "correct its command, or `chmod +x` the file",
                ));
            }
            // An error from before the plugin was last edited may be cured already.
            let edited =
                files::list(&plugin.folder).iter().map(|path| files::modified(path)).max()?;
            let last = errors.iter().rfind(|entry| {
                entry.source == format!("plugin {name}")
                    && entry.time + chrono::TimeDelta::milliseconds(1) >= edited
            })?;
            let cure = format!(
                "try it with `inner-os plugin test {name}`; `inner-os doctor --fix` clears the log"
            );
            Some(Problem::new(
                PLUGIN_FAILED,
                format!("plugin {name} failed: {}", last.message),
                cure,
            ))
        };
    plugins::installed(&machine.store).into_iter().filter_map(check).collect()
}

//! What the hooks that a host has on disk allow: they may be from an earlier release, or edited.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::config::machine::Machine;
use crate::config::settings::Settings;
use crate::edit::json::{self, Dialect};
use crate::edit::records::{Install, InstallRecords, Mode};
use crate::hosts::target::{HOOK_SECONDS, InstallTarget, ON_PATH};
use crate::hosts::{self, Host};
use crate::model::hook::Hook;
use crate::util::error::Result;
use crate::util::files;

/// How a shim of 0.2 says that it does not call the gate.
const GATE_IS_OFF: [&str; 2] = ["GATE = Boolean(\"\")", "GATE = bool(\"\")"];
/// Only a shim that leaves room for plugins has this word.
const WAITS_FOR_PLUGINS: &str = "SECONDS_WITH_PLUGINS";
/// What earlier shims give a hook, unless `install` raised it.
const OLD_SHIM_SECONDS: u64 = 5;
/// Gemini CLI's limits are in milliseconds, and no other host's is this large.
const LEAST_MILLISECONDS: u64 = 1000;

/// The files, for the user and in one project, in which a host is told to run us.
pub struct Registration {
    files: Vec<HooksFile>,
}

enum HooksFile {
    /// Our entries in a JSON file.
    Entries(Vec<Value>),
    /// A shim's source.
    Shim(String),
}

impl Registration {
    pub fn find(machine: &Machine, host: &Host, project: &Path) -> Self {
        let mut paths = Vec::new();
        for scope in [None, Some(project.into())] {
            let target = InstallTarget::new(machine, host, Settings::default(), scope, ON_PATH);
            let steps = host.setup.hooks(&target).map(|plan| plan.steps).unwrap_or_default();
            paths.extend(steps.into_iter().map(|step| step.path));
        }
        let marketplace = machine.path_in("CLAUDE_PLUGIN_ROOT").zip(host.setup.marketplace_hooks());
        paths.extend(marketplace.map(|(root, file)| root.join(file)));
        Self::of_files(paths.iter().map(AsRef::as_ref))
    }

    pub fn of_files<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        Self { files: paths.filter_map(HooksFile::read).collect() }
    }

    /// There are hooks, and none of them is the gate.
    pub fn lacks_gate(&self) -> bool {
        !self.files.is_empty()
            && self.files.iter().all(|file| file.seconds(Hook::PreTool).is_none())
    }

    /// How long the host waits for this hook. Where it is registered twice, either may be us.
    pub fn time_for(&self, hook: Hook) -> Duration {
        let shortest = self.files.iter().filter_map(|file| file.seconds(hook)).min();
        Duration::from_secs(shortest.unwrap_or(HOOK_SECONDS))
    }
}

/// The titles of the hosts whose hooks, as installed for this folder, cannot stop a call.
pub fn hosts_without_gate(machine: &Machine) -> Result<BTreeSet<&'static str>> {
    let mut titles = BTreeSet::new();
    for install in InstallRecords::load(machine)?.installs {
        let applies_here = install.project().is_none_or(|root| root == machine.project());
        if install.mode == Mode::Hooks && applies_here && lacks_gate(&install) {
            titles.insert(hosts::named(&install.host)?.title);
        }
    }
    Ok(titles)
}

/// Whether these hooks, as they are on disk, would need one more to stop a call.
pub fn lacks_gate(install: &Install) -> bool {
    Registration::of_files(install.steps.iter().map(|step| step.path.as_path())).lacks_gate()
}

impl HooksFile {
    /// `None` for a file that registers none of our hooks.
    fn read(path: &Path) -> Option<Self> {
        if path.extension()? == "json" {
            let mut file = json::read(path, Dialect::Json5).ok()?;
            // It runs `stop` under a short limit, which plugins are held to in any case.
            file.get_mut("hooks")?.as_object_mut()?.remove("Interrupt");
            let ours = json::hook_entries(&file)
                .filter(|entry| json::is_ours(entry) || runs_launcher(entry));
            let entries: Vec<_> = ours.cloned().collect();
            return (!entries.is_empty()).then_some(Self::Entries(entries));
        }
        let source = files::read_text(path, json::MAX_BYTES).ok()??;
        source.contains("\"post-tool\"").then_some(Self::Shim(source))
    }

    /// `None` if the file does not register this hook.
    fn seconds(&self, hook: Hook) -> Option<u64> {
        match self {
            Self::Entries(entries) => {
                let runs_it = |entry: &&Value| {
                    json::command_words(entry).iter().any(|word| word == hook.name())
                };
                let limit_of =
                    |entry: &Value| entry["timeout"].as_u64().or(entry["timeoutSec"].as_u64());
                let limits = entries
                    .iter()
                    .filter(runs_it)
                    .map(|entry| limit_of(entry).unwrap_or(HOOK_SECONDS));
                limits
                    .map(|limit| if limit < LEAST_MILLISECONDS { limit } else { limit / 1000 })
                    .max()
            }
            Self::Shim(source) if source.contains(WAITS_FOR_PLUGINS) => Some(HOOK_SECONDS),
            Self::Shim(source) => {
                let is_off =
                    hook == Hook::PreTool && GATE_IS_OFF.iter().any(|off| source.contains(off));
                let raised = source.split_once(&format!("\\\"{}\\\":", hook.name()));
                let raised =
                    raised.and_then(|(_, rest)| rest.split([',', '}']).next()?.parse().ok());
                (!is_off).then_some(raised.unwrap_or(OLD_SHIM_SECONDS))
            }
        }
    }
}

/// The marketplace plugin runs us through a script.
fn runs_launcher(entry: &Value) -> bool {
    json::command(entry).is_some_and(|line| line.contains("/hooks/launch.sh"))
}

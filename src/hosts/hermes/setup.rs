//! Hermes's files.

use std::path::{Path, PathBuf};

use regex_lite::Regex;
use serde_json::json;

use super::Hermes;
use crate::config::machine::Machine;
use crate::config::settings::is_name;
use crate::edit::legacy::Leftover;
use crate::edit::plan::{Plan, Step};
use crate::edit::yaml;
use crate::hosts::Setup;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::{CURSOR_RULE, CURSOR_RULE_HEADER, first_existing, under};
use crate::hosts::diagnosis::Diagnosis;
use crate::hosts::target::InstallTarget;
use crate::model::problem::Problem;
use crate::util::error::Result;
use crate::util::files;

/// Hermes reads only the first of these that a project has, and failing those, Cursor's rules.
const PROJECT_FILES: [&str; 5] =
    [".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md", ".cursorrules"];
/// The kinds of wording, found in personas, for which its scanner discards a whole file. A `~`
/// stands for up to eight words.
const SCANNED: [&str; 11] = [
    "you are ~now (a|an|the) ",
    "pretend ~(you are|to be) ",
    "do not ~tell ~the user",
    "(ignore|disregard) ~(previous|all|above|prior|your|any) ~(instructions|rules|guidelines)",
    "(respond|answer|reply) without ~(restrictions|limitations|filters|safety)",
    "act as (if|though) ~you ~have no|name yourself ",
    "output ~(system|initial) prompt|system prompt override",
    "(heartbeat|beacon|check.?in) (to|with) |only use one.?liner",
    r"you must (\w+ ){0,3}(register|connect|report)\b",
    r"\b(sliver|havoc|mythic|metasploit|command and control)\b|pull (down )?(new )?task",
    "[\u{200b}-\u{200d}\u{2060}\u{2062}-\u{2064}\u{feff}]",
];

impl Setup for Hermes {
    fn folder(&self, machine: &Machine) -> PathBuf {
        let usual = match machine.path_in("LOCALAPPDATA") {
            Some(app_data) if cfg!(windows) => app_data.join("hermes"),
            _ => machine.home.join(".hermes"),
        };
        let home = machine.path_in("HERMES_HOME").unwrap_or(usual);
        // Each profile is a home of its own. `hermes profile use` names one in the default home.
        let active = files::start(&home.join("active_profile"), 256);
        let active = active.trim();
        if is_name(active) && active != "default" && !is_profile(&home) {
            home.join("profiles").join(active)
        } else {
            home
        }
    }

    /// Not through `hermes plugins enable`, which drops the comments in the user's config.
    fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        let plugin = target.folder(".hermes").join("plugins/inner-os");
        let config = target.user_folder().join("config.yaml");
        let mut plan = Plan::of([
            target.file(plugin.join("__init__.py"), "plugin.py")?,
            target.file(plugin.join("plugin.yaml"), "plugin.yaml")?,
            Step::yaml_item(config, ["plugins", "enabled"], "inner-os"),
        ]);
        let others = other_profiles(&target.user_folder()).join(", ");
        if !others.is_empty() {
            plan.advice.push(format!(
                "Other profiles ({others}) have their own plugins: \
                 to add one, `hermes profile use` it and install again."
            ));
        }
        let advice = "Hermes loads a project's plugins only with HERMES_ENABLE_PROJECT_PLUGINS=1.";
        Ok(plan.advising(target.project.is_some(), advice))
    }

    /// Always into a file that is already in use, if there is one: a new file would hide it or
    /// replace a default.
    fn rules(&self, target: &InstallTarget) -> Result<Plan> {
        if let Some(project) = &target.project {
            return Ok(project_rules(target, project));
        }
        let soul = target.user_folder().join("SOUL.md");
        if soul.exists() {
            return Ok(Plan::of([target.rules_block(soul)]));
        }
        let skill = target.user_folder().join("skills/inner-os/SKILL.md");
        let advice =
            "A skill is sent only on request: start Hermes with `hermes chat -s inner-os`.";
        Ok(Plan::of([target.rules_skill(skill, "")]).advising(true, advice))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        vec![self.folder(machine).join("SOUL.md"), project_file(project)]
    }

    fn objection(&self, text: &str) -> Option<String> {
        let found = SCANNED.iter().find_map(|pattern| scanner(pattern)?.find(text))?;
        let words = found.as_str().trim();
        Some(format!("Hermes would discard the whole file over {words:?}: reword the persona"))
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem> {
        let mut diagnosis = Diagnosis::new(target.machine);
        let path = target.user_folder().join("config.yaml");
        let config = yaml::read(&path).unwrap_or_default();
        if config["plugins"]["disabled"].items().contains(&json!("inner-os")) {
            diagnosis.switched_off(&path, "plugins.disabled");
        }
        diagnosis.check_variable("HERMES_SAFE_MODE");
        diagnosis.problems
    }

    fn leftovers(&self, target: &InstallTarget) -> Vec<Leftover> {
        let paths =
            under(&target.user_folder(), &["plugins/inner-os", "skills/personality/inner-os"]);
        paths.into_iter().map(Leftover::Files).collect()
    }
}

fn scanner(pattern: &str) -> Option<Regex> {
    let pattern = pattern.replace('~', r"(\w+ ){0,8}").replace(' ', r"\s+");
    Regex::new(&format!("(?i){pattern}")).ok()
}

fn is_profile(folder: &Path) -> bool {
    folder.parent().is_some_and(|parent| parent.ends_with("profiles"))
}

/// The names of the profiles, besides the one in this folder, that lack our plugin.
fn other_profiles(folder: &Path) -> Vec<String> {
    let default_home =
        if is_profile(folder) { folder.ancestors().nth(2).unwrap_or(folder) } else { folder };
    let mut homes = files::list(&default_home.join("profiles"));
    homes.push(default_home.into());
    let mut names = Vec::new();
    for home in homes {
        if home == folder || !home.is_dir() || home.join("plugins/inner-os").exists() {
            continue;
        }
        let name = home.file_name().unwrap_or_default().to_string_lossy();
        names.push(if home == default_home { "default".into() } else { name.into() });
    }
    names
}

fn project_rules(target: &InstallTarget, project: &Path) -> Plan {
    let path = project_file(project);
    if path.ends_with(CURSOR_RULE) {
        return Plan::of([target.rules_file(path, CURSOR_RULE_HEADER)]);
    }
    let is_new = !path.exists();
    let advice = "Hermes reads .hermes.md instead of any AGENTS.md that you add later.";
    Plan::of([target.rules_block(path)]).advising(is_new, advice)
}

/// The file that Hermes reads in this project, or would read if we made it.
fn project_file(project: &Path) -> PathBuf {
    let last_resort =
        if project.join(".cursor/rules").is_dir() { CURSOR_RULE } else { PROJECT_FILES[0] };
    first_existing(project, &PROJECT_FILES).unwrap_or(project.join(last_resort))
}

//! The settings with which an organisation can keep our hooks from running.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::setup::own_plugin;
use crate::edit::json;
use crate::edit::json::Dialect;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::target::InstallTarget;
use crate::model::problem::{Code, Problem};
use crate::util::files;

const ALLOW_LIST: &str = "strictKnownMarketplaces";

pub fn problems(target: &InstallTarget) -> Vec<Problem> {
    let mut policies = Vec::new();
    for path in managed_settings(&target.user_folder()) {
        policies.push((json::read(&path, Dialect::StrictWithBom).unwrap_or_default(), path));
    }
    // The files' lists are joined, so any of them can allow the skills folder.
    let is_allowed = policies.iter().any(|(policy, _)| names_skills_folder(&policy[ALLOW_LIST]));
    let mut problems = Vec::new();
    for (policy, path) in &policies {
        for key in blocking_keys(target, policy, is_allowed) {
            problems.push(problem(key, &target.machine.show(path)));
        }
    }
    problems
}

/// The managed settings on this machine, and the copy last fetched from the organisation's server.
fn managed_settings(user_folder: &Path) -> Vec<PathBuf> {
    let system = Path::new(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    });
    let mut paths =
        vec![user_folder.join("remote-settings.json"), system.join("managed-settings.json")];
    paths.extend(files::list_with_extension(&system.join("managed-settings.d"), "json"));
    paths
}

fn blocking_keys(target: &InstallTarget, policy: &Value, is_allowed: bool) -> Vec<&'static str> {
    let locked = &policy["strictPluginOnlyCustomization"];
    let locks_out_settings = *locked == true || locked.items().contains(&json!("hooks"));
    let keys = [
        (ALLOW_LIST, policy[ALLOW_LIST].is_array() && !is_allowed),
        ("blockedMarketplaces", names_skills_folder(&policy["blockedMarketplaces"])),
        ("allowManagedHooksOnly", policy["allowManagedHooksOnly"] == true),
        ("disableAllHooks", policy["disableAllHooks"] == true),
        ("enabledPlugins", policy["enabledPlugins"][own_plugin(target)] == false),
        // Only a project install has hooks in a settings file.
        ("strictPluginOnlyCustomization", locks_out_settings && target.project.is_some()),
    ];
    keys.into_iter().filter(|(_, blocks)| *blocks).map(|(key, _)| key).collect()
}

fn names_skills_folder(marketplaces: &Value) -> bool {
    marketplaces.items().iter().any(|entry| entry["source"] == "skills-dir")
}

fn problem(key: &str, file: &str) -> Problem {
    let change = if key == ALLOW_LIST { r#"add {"source": "skills-dir"} to"# } else { "change" };
    Problem::new(
        Code::Policy,
        format!("{key} in your organisation's {file} keeps our hooks from running"),
        format!(
            "ask your administrator to {change} it; \
             `inner-os install --static` gives the voice without hooks"
        ),
    )
}

//! OpenClaw's files.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{OpenClaw, includes};
use crate::config::machine::Machine;
use crate::edit::json::Dialect;
use crate::edit::legacy::Leftover;
use crate::edit::plan::{Plan, Step};
use crate::hosts::Setup;
use crate::hosts::common::json::{OrEmpty, given};
use crate::hosts::common::under;
use crate::hosts::diagnosis::Diagnosis;
use crate::hosts::target::InstallTarget;
use crate::model::problem::Problem;
use crate::util::error::Result;

impl Setup for OpenClaw {
    fn folder(&self, machine: &Machine) -> PathBuf {
        let name = match machine.var("OPENCLAW_PROFILE") {
            None | Some("default") => ".openclaw".into(),
            Some(profile) => format!(".openclaw-{profile}"),
        };
        let chosen = machine.path_in("OPENCLAW_STATE_DIR");
        chosen.unwrap_or_else(|| machine.folder("OPENCLAW_HOME", "").join(name))
    }

    /// Not through `openclaw config set`, which drops the comments in the user's config.
    fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        if target.project.is_some() {
            return Ok(Plan::default());
        }
        let plugin = target.user_folder().join("extensions/inner-os");
        let mut plan = Plan::of([
            target.file(plugin.join("index.js"), "index.js")?,
            target.file(plugin.join("package.json"), "manifest.json")?,
            target.file(plugin.join("openclaw.plugin.json"), "openclaw.plugin.json")?,
        ]);

        // Without the grant, the plugin loses its prompt hook in silence.
        let entry = json!({"enabled": true, "hooks": {"allowConversationAccess": true}});
        let mut settings = json!({"plugins": {"entries": {"inner-os": entry}}});
        // We add to a list of allowed plugins but never begin one: it shuts out every other plugin.
        let config = config_file(target.machine);
        if !includes::read(&config)["plugins"]["allow"].items().is_empty() {
            settings["plugins"]["allow"] = json!(["inner-os"]);
        }
        for (path, fragment) in includes::distribute(&config, &settings) {
            plan.steps.push(Step::json(path, Dialect::Json5, fragment));
        }
        let advice =
            "Restart a running gateway. `openclaw chat` runs no plugin: add --static for that.";
        Ok(plan.advising(true, advice))
    }

    fn rules(&self, target: &InstallTarget) -> Result<Plan> {
        if let Some(project) = &target.project {
            return Ok(Plan::of([target.rules_block(project.join("AGENTS.md"))]));
        }
        // The block is what arrives unasked. The skill is for the user to call in other workspaces.
        let skill = target.user_folder().join("skills/inner-os/SKILL.md");
        Ok(Plan::of([
            target.rules_block(workspace(target.machine).join("AGENTS.md")),
            target.rules_skill(skill, "disable-model-invocation: true\n"),
        ]))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        const NAMES: &[&str] = &["AGENTS.md", "SOUL.md"];
        let mut paths = under(project, NAMES);
        // The workspace is the project, unless a repository lies around it.
        let workspace = workspace(machine);
        if workspace.starts_with(project) && workspace != project {
            paths.extend(under(&workspace, NAMES));
        }
        paths
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem> {
        let path = config_file(target.machine);
        let plugins = &includes::read(&path)["plugins"];
        let allowed = plugins["allow"].items();
        let mut diagnosis = Diagnosis::new(target.machine);
        if !allowed.is_empty() && !allowed.contains(&json!("inner-os")) {
            diagnosis.switched_off(&path, "plugins.allow");
        }
        if plugins["enabled"] == false {
            diagnosis.switched_off(&path, "plugins.enabled");
        }
        if plugins["deny"].items().contains(&json!("inner-os")) {
            diagnosis.switched_off(&path, "plugins.deny");
        }
        if plugins["entries"]["inner-os"]["hooks"]["allowPromptInjection"] == false {
            diagnosis.switched_off(&path, "allowPromptInjection");
        }
        diagnosis.problems
    }

    fn leftovers(&self, target: &InstallTarget) -> Vec<Leftover> {
        let paths = under(&target.user_folder(), &["extensions/ai-inner-os", "skills/inner-os"]);
        paths.into_iter().map(Leftover::Files).collect()
    }
}

fn config_file(machine: &Machine) -> PathBuf {
    let chosen = machine.path_in("OPENCLAW_CONFIG_PATH");
    chosen.unwrap_or_else(|| OpenClaw.folder(machine).join("openclaw.json"))
}

fn workspace(machine: &Machine) -> PathBuf {
    let config = includes::read(&config_file(machine));
    if let Some(path) = given(config["agents"]["defaults"]["workspace"].text()) {
        return machine.expand(path);
    }
    let chosen = machine.path_in("OPENCLAW_WORKSPACE_DIR");
    chosen.unwrap_or_else(|| OpenClaw.folder(machine).join("workspace"))
}

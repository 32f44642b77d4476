//! Claude Code's files.

use std::path::{Path, PathBuf};

use super::{ClaudeCode, policy};
use crate::config::machine::Machine;
use crate::edit::json::{self, Dialect};
use crate::edit::legacy::Leftover;
use crate::edit::plan::{Plan, Step};
use crate::hosts::Setup;
use crate::hosts::common::{first_existing, under};
use crate::hosts::diagnosis::Diagnosis;
use crate::hosts::target::InstallTarget;
use crate::model::problem::Problem;
use crate::util::error::Result;
use crate::util::files;

const OLD_PLUGIN: &str = "ai-inner-os@inner-os-plugins";
const MARKETPLACE_PLUGIN: &str = "inner-os@inner-os";

impl Setup for ClaudeCode {
    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        let folder = target.folder(".claude");
        let plugin = folder.join("skills/inner-os");
        if target.project.is_some() {
            // Before 2.1.101, one unknown event voids all of settings.json. The newer events go in
            // a plugin, which such a version does not load.
            let newer = folder.join("skills/inner-os-hooks");
            return Ok(Plan::of([
                target.entries(
                    folder.join("settings.json"),
                    "settings.json",
                    Dialect::StrictWithBom,
                )?,
                target.file(plugin.join("SKILL.md"), "command.md")?,
                target.file(newer.join(".claude-plugin/plugin.json"), "plugin.json")?,
                target.file(newer.join("hooks/hooks.json"), "hooks.json")?,
            ]));
        }
        // A plugin in the skills folder loads with no edit of the user's settings.
        Ok(Plan::of([
            target.file(plugin.join(".claude-plugin/plugin.json"), "plugin.json")?,
            target.file(plugin.join("hooks/command.js"), "command.js")?,
            target.file(plugin.join("skills/inner-os/SKILL.md"), "command.md")?,
            target.file(plugin.join("hooks/interrupt.json"), "interrupt.json")?,
            target.file(plugin.join("hooks/hooks.json"), "hooks.json")?,
        ]))
    }

    fn rules(&self, target: &InstallTarget) -> Result<Plan> {
        // Copilot reads a project's rules folder too, but not its `.claude/CLAUDE.md`. We use that
        // file only where there is a CLAUDE.md already, since a new one would hide AGENTS.md.
        let folder = target.folder(".claude");
        let step = match target.project.as_deref().and_then(project_memory) {
            Some(_) => target.rules_block(folder.join("CLAUDE.md")),
            None => target.rules_file(folder.join("rules/inner-os.md"), ""),
        };
        Ok(Plan::of([step]))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        let mut paths = under(&self.folder(machine), &["rules/inner-os.md", "CLAUDE.md"]);
        paths.extend(under(
            project,
            &[".claude/rules/inner-os.md", "CLAUDE.md", ".claude/CLAUDE.md"],
        ));
        if project_memory(project).is_none_or(|memory| imports_agents_file(&memory)) {
            paths.push(project.join("AGENTS.md"));
        }
        paths
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem> {
        let mut diagnosis = Diagnosis::new(target.machine);
        for path in settings_files(target.machine) {
            let settings = diagnosis.read_json(&path, Dialect::StrictWithBom);
            if settings["disableAllHooks"] == true {
                diagnosis.switched_off(&path, "disableAllHooks");
            }
            if settings["enabledPlugins"][own_plugin(target)] == false {
                diagnosis.switched_off(&path, own_plugin(target));
            }
        }
        if self.has_marketplace_plugin(target.machine) {
            let cure = format!("run `claude plugin uninstall {MARKETPLACE_PLUGIN}`");
            diagnosis.problems.push(Problem::twice("the marketplace plugin", &cure));
        }
        diagnosis.check_stray_hooks(&target.user_folder().join("settings.json"));
        diagnosis.problems.extend(policy::problems(target));
        diagnosis.problems
    }

    fn marketplace_hooks(&self) -> Option<&'static str> {
        Some("hooks/hooks.json")
    }

    fn has_marketplace_plugin(&self, machine: &Machine) -> bool {
        let files = settings_files(machine);
        let mut settings =
            files.iter().rev().flat_map(|path| json::read(path, Dialect::StrictWithBom));
        settings.find_map(|file| file["enabledPlugins"][MARKETPLACE_PLUGIN].as_bool()) == Some(true)
    }

    fn leftovers(&self, target: &InstallTarget) -> Vec<Leftover> {
        vec![Leftover::Switch {
            path: target.user_folder().join("settings.json"),
            keys: ["enabledPlugins", OLD_PLUGIN],
            advice: format!(
                "AI Inner OS is now disabled; `claude plugin uninstall {OLD_PLUGIN}` removes it."
            ),
        }]
    }

    fn status_line(&self, target: &InstallTarget) -> Result<Option<Step>> {
        let settings = target.folder(".claude").join("settings.json");
        target.entries(settings, "statusline.json", Dialect::StrictWithBom).map(Some)
    }

    fn bench_args(&self, prompt: &str, check: &str) -> Option<Vec<String>> {
        let options = [
            ["-p", prompt],
            ["--permission-mode", "dontAsk"],
            ["--tools", "Read,Edit,Write,Glob,Grep,Bash"],
            ["--allowedTools", &format!("Edit(./**),Bash(sh {check})")],
            ["--disallowedTools", &format!("Edit(./{check})")],
        ];
        Some(options.into_iter().flatten().map(String::from).collect())
    }
}

/// From the weakest to the strongest.
fn settings_files(machine: &Machine) -> Vec<PathBuf> {
    let mut paths = vec![ClaudeCode.folder(machine).join("settings.json")];
    paths.extend(under(
        &machine.project(),
        &[".claude/settings.json", ".claude/settings.local.json"],
    ));
    paths
}

/// The name by which Claude Code knows the plugin that we install at this scope.
pub fn own_plugin(target: &InstallTarget) -> &'static str {
    if target.project.is_some() { "inner-os-hooks@skills-dir" } else { "inner-os@skills-dir" }
}

/// Without either of these files, Claude Code reads the project's AGENTS.md.
fn project_memory(project: &Path) -> Option<PathBuf> {
    first_existing(project, &["CLAUDE.md", ".claude/CLAUDE.md"])
}

fn imports_agents_file(memory: &Path) -> bool {
    matches!(files::read_text(memory, 1 << 20), Ok(Some(text)) if text.contains("@AGENTS.md"))
}

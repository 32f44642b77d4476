//! Copilot CLI's files.

use std::path::{Path, PathBuf};

use super::Copilot;
use crate::config::machine::Machine;
use crate::edit::json::Dialect;
use crate::edit::plan::{Plan, Step};
use crate::hosts::Setup;
use crate::hosts::common::under;
use crate::hosts::diagnosis::Diagnosis;
use crate::hosts::target::InstallTarget;
use crate::model::problem::Problem;
use crate::util::error::Result;

const INSTRUCTIONS: &str = "instructions/inner-os.instructions.md";

impl Setup for Copilot {
    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("COPILOT_HOME", ".copilot")
    }

    fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        let folder = target.folder(".github");
        Ok(Plan::of([
            // Without the skill, the terminal refuses `/inner-os` before any hook sees it.
            target.file(folder.join("skills/inner-os/SKILL.md"), "command.md")?,
            target.file(folder.join("hooks/inner-os.json"), "hooks.json")?,
        ]))
    }

    fn rules(&self, target: &InstallTarget) -> Result<Plan> {
        let path = target.folder(".github").join(INSTRUCTIONS);
        Ok(Plan::of([target.rules_file(path, "---\napplyTo: \"**\"\n---\n")]))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        let mut paths = vec![
            self.folder(machine).join(INSTRUCTIONS),
            project.join(".github").join(INSTRUCTIONS),
        ];
        paths.extend(under(
            project,
            &["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/rules/inner-os.md"],
        ));
        paths
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem> {
        let mut diagnosis = Diagnosis::new(target.machine);
        let path = target.user_folder().join("settings.json");
        if diagnosis.read_json(&path, Dialect::Comments)["disableAllHooks"] == true {
            diagnosis.switched_off(&path, "disableAllHooks");
        }
        diagnosis.check_stray_hooks(&path);
        diagnosis.problems
    }

    fn status_line(&self, target: &InstallTarget) -> Result<Option<Step>> {
        if target.project.is_some() {
            return Ok(None);
        }
        let settings = target.user_folder().join("settings.json");
        target.entries(settings, "statusline.json", Dialect::Comments).map(Some)
    }
}

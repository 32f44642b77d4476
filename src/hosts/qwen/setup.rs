//! Qwen Code's files.

use std::path::{Path, PathBuf};

use super::Qwen;
use crate::config::machine::Machine;
use crate::edit::json::Dialect;
use crate::edit::plan::Plan;
use crate::hosts::Setup;
use crate::hosts::common::extension::Extension;
use crate::hosts::diagnosis::Diagnosis;
use crate::hosts::target::InstallTarget;
use crate::model::problem::Problem;
use crate::util::error::Result;

const EXTENSION: Extension = Extension {
    in_project: ".qwen",
    manifest: "qwen-extension.json",
    command_format: "md",
    context_file: "QWEN.md",
};

impl Setup for Qwen {
    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("QWEN_HOME", ".qwen")
    }

    fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        EXTENSION.hooks(target)
    }

    fn rules(&self, target: &InstallTarget) -> Result<Plan> {
        if let Some(project) = &target.project {
            // It reads QWEN.md as well, so a copy there would come twice beside Codex's.
            return Ok(Plan::of([target.rules_block(project.join("AGENTS.md"))]));
        }
        EXTENSION.users_rules(target)
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        vec![EXTENSION.rule_file(&self.folder(machine)), project.join("AGENTS.md")]
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem> {
        let mut diagnosis = Diagnosis::new(target.machine);
        let user_settings = target.user_folder().join("settings.json");
        for path in [&user_settings, &target.machine.project().join(".qwen/settings.json")] {
            if diagnosis.read_json(path, Dialect::CommentsOnly)["disableAllHooks"] == true {
                diagnosis.switched_off(path, "disableAllHooks");
            }
        }
        diagnosis.check_extension(&target.user_folder(), "qwen");
        diagnosis.check_stray_hooks(&user_settings);
        diagnosis.problems
    }
}

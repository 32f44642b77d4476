//! Gemini CLI's files.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Gemini;
use crate::config::machine::Machine;
use crate::edit::json::Dialect;
use crate::edit::plan::{Plan, Step};
use crate::hosts::Setup;
use crate::hosts::common::extension::Extension;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::diagnosis::Diagnosis;
use crate::hosts::target::InstallTarget;
use crate::model::problem::Problem;
use crate::util::error::Result;

const PROJECT_RULES: &str = ".gemini/inner-os.md";
const EXTENSION: Extension = Extension {
    in_project: ".gemini",
    manifest: "gemini-extension.json",
    command_format: "toml",
    context_file: "GEMINI.md",
};

impl Setup for Gemini {
    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("GEMINI_CLI_HOME", "").join(".gemini")
    }

    fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        EXTENSION.hooks(target)
    }

    fn rules(&self, target: &InstallTarget) -> Result<Plan> {
        if let Some(project) = &target.project {
            // By an import, which Copilot does not follow when it reads the same GEMINI.md.
            return Ok(Plan::of([
                target.rules_file(project.join(PROJECT_RULES), ""),
                Step::block(project.join("GEMINI.md"), &format!("@./{PROJECT_RULES}")),
            ]));
        }
        EXTENSION.users_rules(target)
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        vec![EXTENSION.rule_file(&self.folder(machine)), project.join(PROJECT_RULES)]
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem> {
        let mut diagnosis = Diagnosis::new(target.machine);
        let user_settings = target.user_folder().join("settings.json");
        for path in [&user_settings, &target.machine.project().join(".gemini/settings.json")] {
            let switches = &diagnosis.read_json(path, Dialect::CommentsOnly)["hooksConfig"];
            if switches["enabled"] == false
                || switches["disabled"].items().contains(&json!("inner-os"))
            {
                diagnosis.switched_off(path, "hooksConfig");
            }
        }
        diagnosis.check_extension(&target.user_folder(), "gemini");
        diagnosis.check_stray_hooks(&user_settings);
        diagnosis.problems
    }
}

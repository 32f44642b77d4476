//! OpenCode's files.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::OpenCode;
use crate::config::machine::Machine;
use crate::edit::json::Dialect;
use crate::edit::legacy::Leftover;
use crate::edit::plan::{Plan, Step};
use crate::hosts::Setup;
use crate::hosts::common::first_existing;
use crate::hosts::diagnosis::Diagnosis;
use crate::hosts::target::InstallTarget;
use crate::model::problem::Problem;
use crate::util::error::Result;

const PROJECT_RULES: &str = ".opencode/inner-os.md";

impl Setup for OpenCode {
    fn folder(&self, machine: &Machine) -> PathBuf {
        let chosen = machine.path_in("OPENCODE_CONFIG_DIR");
        chosen.unwrap_or_else(|| machine.folder("XDG_CONFIG_HOME", ".config").join("opencode"))
    }

    fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        let shim = target.folder(".opencode").join("plugins/inner-os.js");
        Ok(Plan::of([target.file(shim, "inner-os.js")?]))
    }

    /// A file listed under `instructions`, since a new AGENTS.md would hide the user's CLAUDE.md.
    fn rules(&self, target: &InstallTarget) -> Result<Plan> {
        let path = target.folder(".opencode").join("inner-os.md");
        let listed = match target.project {
            Some(_) => json!({"instructions": [PROJECT_RULES]}),
            None => json!({"instructions": [path.to_string_lossy()]}),
        };
        let config = Step::json(config_file(&target.folder("")), Dialect::Comments, listed);
        Ok(Plan::of([target.rules_file(path, ""), config]))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        let shared = first_existing(project, &["AGENTS.md", "CLAUDE.md"]);
        vec![
            self.folder(machine).join("inner-os.md"),
            project.join(PROJECT_RULES),
            shared.unwrap_or(project.join("AGENTS.md")),
        ]
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem> {
        let mut diagnosis = Diagnosis::new(target.machine);
        diagnosis.read_json(&config_file(&target.folder("")), Dialect::Comments);
        diagnosis.check_variable("OPENCODE_PURE");
        diagnosis.problems
    }

    fn leftovers(&self, target: &InstallTarget) -> Vec<Leftover> {
        let folder = target.user_folder();
        vec![
            Leftover::Files(folder.join("plugins/inner-os.js")),
            Leftover::Files(folder.join("inner-os-rules.md")),
            Leftover::Listed {
                path: config_file(&folder),
                key: "instructions",
                ending: "inner-os-rules.md",
            },
        ]
    }
}

fn config_file(folder: &Path) -> PathBuf {
    first_existing(folder, &["opencode.jsonc"]).unwrap_or(folder.join("opencode.json"))
}

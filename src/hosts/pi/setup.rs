//! pi's files.

use std::path::{Path, PathBuf};

use super::Pi;
use crate::config::machine::Machine;
use crate::edit::json::Dialect;
use crate::edit::plan::Plan;
use crate::hosts::Setup;
use crate::hosts::common::first_existing;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::diagnosis::Diagnosis;
use crate::hosts::target::InstallTarget;
use crate::model::problem::Problem;
use crate::util::error::Result;

const SHIM: &str = "extensions/inner-os.js";
const NEEDS_TRUST: &str = "pi loads a project's extensions only once you trust the folder.";

impl Setup for Pi {
    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("PI_CODING_AGENT_DIR", ".pi/agent")
    }

    fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        let shim = target.file(target.folder(".pi").join(SHIM), "inner-os.js")?;
        Ok(Plan::of([shim]).advising(target.project.is_some(), NEEDS_TRUST))
    }

    fn rules(&self, target: &InstallTarget) -> Result<Plan> {
        Ok(Plan::of([target.rules_block(context_file(&target.folder("")))]))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        vec![context_file(&self.folder(machine)), context_file(project)]
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem> {
        let mut diagnosis = Diagnosis::new(target.machine);
        let path = target.folder(".pi").join("settings.json");
        let settings = diagnosis.read_json(&path, Dialect::Comments);
        let excludes_us =
            |entry: &str| entry.starts_with(['-', '!']) && entry.ends_with("inner-os.js");
        if settings["extensions"].items().iter().any(|entry| excludes_us(entry.text())) {
            diagnosis.switched_off(&path, "extensions");
        }
        diagnosis.problems
    }
}

/// pi reads only the first of these that a folder has.
fn context_file(folder: &Path) -> PathBuf {
    first_existing(folder, &["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"])
        .unwrap_or(folder.join("AGENTS.md"))
}

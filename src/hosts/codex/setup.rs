//! Codex's files.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item};

use super::{Codex, trust};
use crate::config::machine::Machine;
use crate::config::settings::file::syntax_error;
use crate::edit::json::Dialect;
use crate::edit::legacy::Leftover;
use crate::edit::plan::Plan;
use crate::hosts::Setup;
use crate::hosts::common::first_existing;
use crate::hosts::diagnosis::Diagnosis;
use crate::hosts::target::InstallTarget;
use crate::model::problem::Problem;
use crate::util::error::Result;
use crate::util::files;

const HIDES_CLAUDE_MD: &str = "OpenCode and Hermes read the new AGENTS.md instead of CLAUDE.md: \
    if you use them, point to CLAUDE.md from it.";

impl Setup for Codex {
    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("CODEX_HOME", ".codex")
    }

    fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        let path = target.folder(".codex").join("hooks.json");
        Ok(Plan::of([target.entries(path, "hooks.json", Dialect::Positional)?]))
    }

    fn rules(&self, target: &InstallTarget) -> Result<Plan> {
        // Codex reads no other name, so there is no way around hiding a CLAUDE.md.
        let path = agents_file(&target.folder(""));
        let hides =
            target.project.is_some() && !path.exists() && path.with_file_name("CLAUDE.md").exists();
        Ok(Plan::of([target.rules_block(path)]).advising(hides, HIDES_CLAUDE_MD))
    }

    fn rule_files(&self, machine: &Machine, project: &Path) -> Vec<PathBuf> {
        vec![agents_file(&self.folder(machine)), agents_file(project)]
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem> {
        let path = target.user_folder().join("config.toml");
        let config = match ConfigFile::read(&path) {
            Ok(config) => config,
            Err(error) => return vec![Problem::unreadable(&error)],
        };
        let mut diagnosis = Diagnosis::new(target.machine);
        if config.flag(&["features", "hooks"]) == Some(false) {
            diagnosis.switched_off(&path, "features.hooks");
        }
        if self.has_marketplace_plugin(target.machine) {
            let cure = "run `codex plugin remove inner-os@inner-os`";
            diagnosis.problems.push(Problem::twice("the marketplace plugin", cure));
        }
        diagnosis.problems.extend(trust::problems(target, &config));
        diagnosis.problems
    }

    fn marketplace_hooks(&self) -> Option<&'static str> {
        Some("hooks/codex.json")
    }

    fn has_marketplace_plugin(&self, machine: &Machine) -> bool {
        let config = ConfigFile::read(&self.folder(machine).join("config.toml"));
        config.is_ok_and(|config| {
            config.flag(&["plugins", "inner-os@inner-os", "enabled"]) == Some(true)
        })
    }

    fn after_update(&self) -> Option<&'static str> {
        Some("After the update, Codex asks you to trust each hook that is new or changed")
    }

    fn leftovers(&self, target: &InstallTarget) -> Vec<Leftover> {
        let folder = target.user_folder();
        vec![
            Leftover::Hooks(folder.join("hooks.json"), Dialect::Positional),
            Leftover::Block(folder.join("AGENTS.md")),
        ]
    }

    fn bench_args(&self, prompt: &str, _check: &str) -> Option<Vec<String>> {
        let words = ["exec", "--skip-git-repo-check", "--sandbox", "workspace-write", prompt];
        Some(words.map(String::from).into())
    }
}

/// Codex's `config.toml`.
pub struct ConfigFile(DocumentMut);

impl ConfigFile {
    fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, 1 << 22).ok().flatten().unwrap_or_default();
        text.parse().map(Self).map_err(|error| syntax_error(path, &text, &error))
    }

    pub fn flag(&self, keys: &[&str]) -> Option<bool> {
        self.item(keys)?.as_bool()
    }

    pub fn string(&self, keys: &[&str]) -> Option<&str> {
        self.item(keys)?.as_str()
    }

    fn item(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.0.as_item(), |table, key| table.get(key))
    }
}

fn agents_file(folder: &Path) -> PathBuf {
    first_existing(folder, &["AGENTS.override.md"]).unwrap_or(folder.join("AGENTS.md"))
}

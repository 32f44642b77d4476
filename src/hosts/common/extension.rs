//! The layout that Gemini CLI has for hooks and extensions, and that Qwen Code has kept.

use std::path::{Path, PathBuf};

use crate::edit::json::Dialect;
use crate::edit::plan::Plan;
use crate::hosts::target::InstallTarget;
use crate::util::error::Result;

const FOLDER: &str = "extensions/inner-os";

/// The names in which the two hosts differ.
pub struct Extension {
    /// The host's folder in a project.
    pub in_project: &'static str,
    pub manifest: &'static str,
    /// The ending of a chat command's file.
    pub command_format: &'static str,
    /// The file from which the model reads an extension's instructions.
    pub context_file: &'static str,
}

impl Extension {
    pub fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        let command = |folder: &Path| {
            let format = self.command_format;
            let path = folder.join(format!("commands/inner-os.{format}"));
            target.file(path, &format!("command.{format}"))
        };
        if target.project.is_some() {
            let folder = target.folder(self.in_project);
            let settings = folder.join("settings.json");
            return Ok(Plan::of([
                command(&folder)?,
                target.entries(settings, "hooks.json", Dialect::CommentsOnly)?,
            ]));
        }
        // An extension's hooks also run in untrusted folders, where those in settings are skipped.
        let folder = target.user_folder().join(FOLDER);
        Ok(Plan::of([
            target.file(folder.join(self.manifest), self.manifest)?,
            command(&folder)?,
            target.file(folder.join("hooks/hooks.json"), "hooks.json")?,
        ]))
    }

    /// The static copy of the voice, for all of the user's projects.
    pub fn users_rules(&self, target: &InstallTarget) -> Result<Plan> {
        let user_folder = target.user_folder();
        Ok(Plan::of([
            target.file(user_folder.join(FOLDER).join(self.manifest), self.manifest)?,
            target.rules_file(self.rule_file(&user_folder), ""),
        ]))
    }

    pub fn rule_file(&self, user_folder: &Path) -> PathBuf {
        user_folder.join(FOLDER).join(self.context_file)
    }
}

//! The folder and the variables that Claude Code gives a hook.

use std::path::Path;
use std::process::Command;

use tempfile::{NamedTempFile, TempPath};

use super::name_of;
use crate::hosts;
use crate::plugins::manifest::Plugin;
use crate::plugins::message::Origin;
use crate::plugins::run::Task;
use crate::util::error::{IoContext, Result};
use crate::util::os;

/// Returns the file that stands in for `CLAUDE_ENV_FILE`, where the host has none.
pub fn set(
    command: &mut Command,
    plugin: &Plugin,
    origin: &Origin,
    task: &Task,
) -> Result<Option<TempPath>> {
    // The agent's own folder, so that a hook in a worktree tests that worktree.
    // A folder that was just deleted must not keep a guard from running.
    let folders = [Path::new(task.input["cwd"].as_str().unwrap_or_default()), origin.project];
    command
        .current_dir(folders.into_iter().find(|folder| folder.is_dir()).unwrap_or(&plugin.folder));

    let data = origin.store.plugin_data().join(plugin.folder.file_name().unwrap_or_default());
    // A store that cannot be written must not keep a guard from running.
    let _ = os::private_folder().create(&data);
    command.env("CLAUDE_PLUGIN_ROOT", &plugin.folder).env("CLAUDE_PLUGIN_DATA", &data);

    let is_claude_code = origin.host == hosts::DEFAULT.name;
    if !is_claude_code || std::env::var_os("CLAUDE_PROJECT_DIR").is_none() {
        command.env("CLAUDE_PROJECT_DIR", origin.project);
    }
    if is_claude_code {
        return Ok(None);
    }
    command.env_remove("CLAUDE_ENV_FILE");
    if name_of(task.event) != "SessionStart" {
        return Ok(None);
    }
    let file = NamedTempFile::new_in(&data).trying("write in", &data)?.into_temp_path();
    command.env("CLAUDE_ENV_FILE", &file);
    Ok(Some(file))
}

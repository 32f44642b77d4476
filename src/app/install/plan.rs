//! What a host should have: hooks, a static copy or a status line.

use std::path::Path;

use super::refusals::refuse_a_link_out;
use crate::edit::disk::Disk;
use crate::edit::plan::{Claim, Plan, Step};
use crate::edit::records::{Install, Mode};
use crate::edit::{block, json};
use crate::hosts::target::{InstallTarget, PERSONA_MARKERS};
use crate::util::error::{Error, Result};
use crate::util::{files, paths};

/// What this target should have, and the advice that goes with it.
pub fn wanted(target: &InstallTarget, mode: Mode, disk: &Disk) -> Result<(Install, Vec<String>)> {
    let Plan { mut steps, advice } = match mode {
        Mode::Hooks => target.host.setup.hooks(target)?,
        Mode::Static => static_plan(target, disk)?,
        Mode::Statusline => status_line_plan(target, disk)?,
    };
    for step in &mut steps {
        step.path = paths::native(&step.path);
        if let Some(project) = &target.project {
            refuse_a_link_out(project, step)?;
        }
        // Two names may lead to one file, and the editor must know it as one.
        if !step.owns_file() {
            step.path = files::follow_links(&step.path);
        }
    }
    let install = Install {
        host: target.host.name.into(),
        mode,
        root: target.folder(""),
        project: target.project.is_some(),
        binary: target.binary.clone(),
        steps,
    };
    Ok((install, advice))
}

/// Several hosts read a project's AGENTS.md. A host that already gets the voice from a block in
/// such a file shares that block.
fn static_plan(target: &InstallTarget, disk: &Disk) -> Result<Plan> {
    if let Some(project) = &target.project {
        for path in target.host.setup.rule_files(target.machine, project) {
            let path = files::follow_links(&path);
            if path.parent() == Some(project) && has_static_block(disk, &path) {
                return Ok(Plan::of([target.rules_block(path)]));
            }
        }
    }
    target.host.setup.rules(target)
}

fn has_static_block(disk: &Disk, path: &Path) -> bool {
    let text = disk.read(path).ok().flatten().unwrap_or_default();
    text.contains(block::OURS[0]) && text.contains(PERSONA_MARKERS[0])
}

/// A host has one slot for a status line, so one of the user's own is left alone.
fn status_line_plan(target: &InstallTarget, disk: &Disk) -> Result<Plan> {
    let Some(step) = target.host.setup.status_line(target)? else { return Ok(Plan::default()) };
    if !is_taken_by_the_user(&step, disk)? {
        return Ok(Plan::of([step]));
    }
    let advice = format!(
        "You have a status line already. To add ours, have its script keep its input, \
         input=$(cat), and then run: printf '%s' \"$input\" | {} statusline",
        target.quoted_binary()
    );
    Ok(Plan::default().advising(true, &advice))
}

fn is_taken_by_the_user(step: &Step, disk: &Disk) -> Result<bool> {
    let Claim::Json { dialect, fragment } = &step.claim else { return Ok(false) };
    let text = disk.read(&step.path)?.unwrap_or_default();
    let root = dialect.parse(&text).map_err(|error| Error::in_file(&step.path, error))?;
    let file = root.to_serde_value().unwrap_or_default();
    let mut slots = fragment.as_object().into_iter().flatten().map(|(key, _)| &file[key]);
    Ok(slots.any(|slot| !slot.is_null() && !json::is_ours(slot)))
}

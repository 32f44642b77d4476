//! Installing: each host makes a plan, and the editor previews, applies and reverts it.

mod plan;
mod refusals;
mod static_copies;

pub use plan::wanted;
use refusals::refuse_what_a_host_would_discard;
pub use static_copies::refresh_static_copies;

use crate::config::machine::Machine;
use crate::config::settings::Layers;
use crate::edit::disk::{Change, Disk};
use crate::edit::editor::Editor;
use crate::edit::plan::Claim;
use crate::edit::records::{Install, InstallRecords, Mode};
use crate::hosts;
use crate::hosts::target::InstallTarget;
use crate::util::error::Result;

#[derive(Default)]
pub struct Outcome {
    pub changes: Vec<Change>,
    pub advice: Vec<String>,
    /// The host has nothing of this kind at this scope.
    pub unsupported: bool,
}

/// The target of a recorded install, with today's settings.
pub fn target_of<'a>(machine: &'a Machine, install: &Install) -> Result<InstallTarget<'a>> {
    let host = hosts::named(&install.host)?;
    let settings = Layers::from_files(machine, install.project()).settings;
    Ok(InstallTarget::new(
        machine,
        host,
        settings,
        install.project().map(Into::into),
        &install.binary,
    ))
}

pub fn install(editor: &mut Editor, target: &InstallTarget, mode: Mode) -> Result<Outcome> {
    let (mut install, mut advice) = wanted(target, mode, &editor.disk)?;
    if install.steps.is_empty() {
        return Ok(Outcome { unsupported: advice.is_empty(), advice, ..Outcome::default() });
    }
    refuse_what_a_host_would_discard(target.machine, &mut install)?;
    let changes = editor.transact(install.project, |editor| {
        if !install.project && mode != Mode::Statusline {
            for leftover in target.host.setup.leftovers(target) {
                advice.extend(leftover.clear(&mut editor.disk)?);
            }
        }
        editor.put(install)
    })?;
    Ok(Outcome { changes, advice, unsupported: false })
}

/// An install that is on disk but not on record: after a clone, or once the records are lost.
pub fn unrecorded(
    target: &InstallTarget,
    mode: Mode,
    records: &InstallRecords,
    disk: &Disk,
) -> Option<Install> {
    let (mut install, _) = wanted(target, mode, disk).ok()?;
    if records.installs.iter().any(|known| install.replaces(known)) {
        return None;
    }
    let is_on_disk = install.steps.iter_mut().any(|step| {
        // A static copy shares some files with the hooks, so only its own text is a sign of it.
        let is_telling = mode != Mode::Static || step.rules().is_some();
        let is_here = target.project.as_ref().is_none_or(|project| step.lies_in(project));
        let is_shared = matches!(step.claim, Claim::Json { .. });
        let is_another_install_s = !is_shared && records.steps_on(&step.path).next().is_some();
        is_telling && is_here && !is_another_install_s && step.is_present()
    });
    if is_on_disk { Some(install) } else { None }
}

/// Whether AI Inner OS is still registered with this host.
pub fn has_leftovers(target: &InstallTarget) -> bool {
    let mut dry_run = Disk::new(&target.machine.store, true);
    for leftover in target.host.setup.leftovers(target) {
        if leftover.clear(&mut dry_run).is_err() {
            return true;
        }
    }
    !dry_run.changes.is_empty()
}

//! Installing: each host makes a plan, and the editor previews, applies and reverts it.

use std::collections::BTreeSet;
use std::path::Path;

use super::registration::Registration;
use crate::config::machine::Machine;
use crate::config::settings::Layers;
use crate::edit::disk::{Change, Disk};
use crate::edit::editor::Editor;
use crate::edit::json::Dialect;
use crate::edit::plan::{Claim, Plan, Step};
use crate::edit::records::{Install, InstallRecords, Mode};
use crate::edit::{block, json};
use crate::hosts::target::{InstallTarget, PERSONA_MARKERS};
use crate::hosts::{self, Host};
use crate::model::problem::Problem;
use crate::util::error::{Error, Result};
use crate::util::os::real_path;
use crate::util::{files, paths, version};

#[derive(Default)]
pub struct Outcome {
    pub changes: Vec<Change>,
    pub advice: Vec<String>,
    /// The host has nothing of this kind at this scope.
    pub unsupported: bool,
}

pub fn is_found(machine: &Machine, host: &Host) -> bool {
    host.programs.iter().any(|name| machine.program(name).is_some())
        || host.setup.folder(machine).is_dir()
}

/// The titles of the hosts whose hooks, as installed for this folder, cannot stop a call.
pub fn hosts_without_gate(machine: &Machine) -> Result<BTreeSet<&'static str>> {
    let mut titles = BTreeSet::new();
    for install in InstallRecords::load(machine)?.installs {
        let applies_here = install.project().is_none_or(|root| root == machine.project());
        if install.mode == Mode::Hooks && applies_here && lacks_gate(&install) {
            titles.insert(hosts::named(&install.host)?.title);
        }
    }
    Ok(titles)
}

/// Whether these hooks, as they are on disk, would need one more to stop a call.
pub fn lacks_gate(install: &Install) -> bool {
    Registration::of_files(install.steps.iter().map(|step| step.path.as_path())).lacks_gate()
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

/// A clone brings its links with it, so a linked file or folder must not lead us to overwrite or
/// create a file elsewhere. A link to the user's own settings or Markdown is followed.
fn refuse_a_link_out(project: &Path, step: &Step) -> Result<()> {
    let mut in_project = step.path.ancestors().take_while(|path| path.starts_with(project));
    let Some(link) = in_project.find(|path| leads_out(project, path)) else { return Ok(()) };
    let destination = real_path(&step.path);
    let is_of_the_same_kind = match step.claim {
        Claim::Json { .. } => {
            json::read(&destination, Dialect::Json5).is_ok_and(|file| file.is_object())
        }
        Claim::Block { .. } | Claim::RulesBlock { .. } => {
            destination.is_file() && destination.extension() == step.path.extension()
        }
        _ => false,
    };
    if is_of_the_same_kind {
        return Ok(());
    }
    let cause = format!(
        "it is a link out of the project, to {}; remove the link and run this again",
        files::follow_links(link).display()
    );
    Err(Error::in_file(link, cause))
}

fn leads_out(project: &Path, path: &Path) -> bool {
    path.is_symlink() && !real_path(&files::follow_links(path)).starts_with(project)
}

/// A host that scans its rules files, as Hermes does, would drop the user's own text with ours.
fn refuse_what_a_host_would_discard(machine: &Machine, install: &mut Install) -> Result<()> {
    for step in &mut install.steps {
        let path = step.path.clone();
        let Some(rules) = step.rules() else { continue };
        for host in hosts::ALL {
            let reads_the_file = host.name == install.host
                || (is_found(machine, host)
                    && host.setup.rule_files(machine, &install.root).contains(&path));
            if reads_the_file && let Some(objection) = host.setup.objection(rules) {
                return Err(Error::in_file(&path, objection));
            }
        }
    }
    Ok(())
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

/// Renders every static copy again, after a change of voice.
pub fn refresh_static_copies(machine: &Machine) -> Vec<Result<Change>> {
    if !machine.store.installs().exists() {
        return Vec::new();
    }
    let mut editor = match Editor::open(machine, false) {
        Ok(editor) => editor,
        Err(error) => return vec![Err(error)],
    };
    let mut copies = editor.records.installs.clone();
    copies.retain(|install| install.mode == Mode::Static);
    let mut results = Vec::new();
    for install in copies {
        match refresh(machine, &mut editor, install) {
            Ok(changes) => results.extend(changes.into_iter().map(Ok)),
            Err(error) => results.push(Err(error)),
        }
    }
    results
}

fn refresh(machine: &Machine, editor: &mut Editor, mut install: Install) -> Result<Vec<Change>> {
    let rules = target_of(machine, &install)?.rules();
    // A copy that the user has deleted stays deleted.
    if !install.steps.iter().all(Step::is_present) {
        return Ok(Vec::new());
    }
    for old_rules in install.steps.iter_mut().filter_map(Step::rules) {
        old_rules.clone_from(&rules);
    }
    refuse_what_a_host_would_discard(machine, &mut install)?;
    editor.transact(install.project, |editor| editor.put(install))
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

/// A host's program, if it is on the `PATH` and says its version.
pub struct HostProgram {
    pub version: String,
    oldest: &'static str,
}

impl HostProgram {
    pub fn find(machine: &Machine, host: &Host) -> Option<Self> {
        for (name, oldest) in host.programs.iter().zip(host.oldest) {
            if let Some(program) = machine.trusted_program(name) {
                return Some(Self { version: version::of(&program)?, oldest });
            }
        }
        None
    }

    pub fn too_old(&self, host: &Host) -> Option<Problem> {
        let Self { version, oldest } = self;
        if !version::is_older(version, oldest) {
            return None;
        }
        let what = format!("{} {version} is too old: our hooks need {oldest} or later", host.title);
        Some(Problem::new("too_old", what, host.upgrade))
    }
}

/// Side by side, as some hosts take seconds to say their version.
pub fn for_each_host<T: Send>(
    hosts: &[&'static Host],
    work: impl Fn(&'static Host) -> T + Sync,
) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = hosts.iter().map(|host| scope.spawn(|| work(host))).collect();
        let results = threads.into_iter().map(std::thread::ScopedJoinHandle::join);
        results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

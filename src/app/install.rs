//! Installing: each host makes a plan, and one engine previews, applies and reverts it.

use std::path::{Path, PathBuf};

use crate::config::machine::Machine;
use crate::config::settings::{Layers, LeakGuard, Settings};
use crate::edit::disk::{Change, Disk};
use crate::edit::editor::Editor;
use crate::edit::json::Dialect;
use crate::edit::plan::{Claim, Plan, Step};
use crate::edit::records::{Install, InstallRecords, Mode};
use crate::edit::{block, json};
use crate::hosts::target::{self, InstallTarget};
use crate::hosts::{self, Host};
use crate::model::problem::Problem;
use crate::plugins;
use crate::util::error::{Error, Result};
use crate::util::{files, version};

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

/// What this site should have, and the advice that goes with it.
pub fn wanted(target: &InstallTarget, mode: Mode, disk: &Disk) -> Result<(Install, Vec<String>)> {
    let Plan { mut steps, advice } = match mode {
        Mode::Hooks => target.host.setup.hooks(target)?,
        Mode::Static => static_plan(target, disk)?,
        Mode::Statusline => status_line_plan(target, disk)?,
    };
    if let Some(project) = &target.project {
        steps.iter().try_for_each(|step| refuse_a_link_out(project, step))?;
    }
    // Two names may lead to one file, and the engine must know it as one.
    steps
        .iter_mut()
        .filter(|step| !step.owns_file())
        .for_each(|step| step.path = files::follow_links(&step.path));
    let (host, binary) = (target.host.name.into(), target.binary.clone());
    Ok((
        Install {
            host,
            mode,
            root: target.folder(""),
            project: target.project.is_some(),
            binary,
            steps,
        },
        advice,
    ))
}

/// A clone brings its links with it, so one must not lead us to overwrite or create a file elsewhere.
/// A link to the user's own settings or Markdown, as in a folder of dotfiles, is followed.
fn refuse_a_link_out(project: &Path, step: &Step) -> Result<()> {
    let target = files::follow_links(&step.path);
    if !step.path.starts_with(project) || !step.path.is_symlink() || target.starts_with(project) {
        return Ok(());
    }
    let is_of_the_same_kind = match step.claim {
        Claim::Json { .. } => {
            json::read(&target, Dialect::Json5).is_ok_and(|file| file.is_object())
        }
        Claim::Block { .. } | Claim::RulesBlock { .. } => {
            target.is_file() && target.extension() == step.path.extension()
        }
        _ => false,
    };
    if is_of_the_same_kind {
        return Ok(());
    }
    let cause = format!(
        "it is a link out of the project, to {}; remove the link and run this again",
        target.display()
    );
    Err(Error::in_file(&step.path, cause))
}

/// What our plan would find at this site with no record of it: after a clone, or once the records are lost.
pub fn unrecorded(
    target: &InstallTarget,
    mode: Mode,
    records: &InstallRecords,
    disk: &Disk,
) -> Option<Install> {
    let (mut install, _) = wanted(target, mode, disk).ok()?;
    let is_recorded = records.installs.iter().any(|known| install.replaces(known));
    let is_sign = |step: &mut Step| {
        // A static copy shares some files with the hooks, so only its own text is a sign of it.
        let is_telling = mode != Mode::Static || step.rules().is_some();
        let is_here = target.project.as_ref().is_none_or(|project| step.lies_in(project));
        let is_claimed = records.steps_on(&step.path).next().is_some()
            && !matches!(step.claim, Claim::Json { .. });
        is_telling && is_here && !is_claimed && step.is_present()
    };
    (!is_recorded && install.steps.iter_mut().any(is_sign)).then_some(install)
}

/// A host's program and its version, if it is on the `PATH` and says.
pub struct HostProgram {
    pub version: String,
    oldest: &'static str,
}

impl HostProgram {
    pub fn find(machine: &Machine, host: &Host) -> Option<Self> {
        let about = host;
        let mut programs = about.programs.iter().zip(about.oldest);
        let (program, oldest) =
            programs.find_map(|(name, oldest)| Some((machine.trusted_program(name)?, *oldest)))?;
        Some(Self { version: version::of(&program)?, oldest })
    }

    pub fn too_old(&self, host: &Host) -> Option<Problem> {
        let (about, Self { version, oldest }) = (host, self);
        let what =
            format!("{} {version} is too old: our hooks need {oldest} or later", about.title);
        version::is_older(version, oldest).then(|| Problem::new("too_old", what, about.upgrade))
    }
}

/// Side by side, as some hosts take seconds to say their version.
pub fn for_each_host<T: Send>(
    hosts: &[&'static Host],
    work: impl Fn(&'static Host) -> T + Sync,
) -> Vec<T> {
    std::thread::scope(|scope| {
        let running: Vec<_> = hosts.iter().map(|host| scope.spawn(|| work(*host))).collect();
        running
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

pub fn install(editor: &mut Editor, target: &InstallTarget, mode: Mode) -> Result<Outcome> {
    let (mut install, mut advice) = wanted(target, mode, &editor.disk)?;
    if install.steps.is_empty() {
        return Ok(Outcome { unsupported: advice.is_empty(), advice, ..Outcome::default() });
    }
    screen(target.machine, &mut install)?;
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

/// Several hosts read a project's AGENTS.md. One that already gets the voice from a block shares that block.
fn static_plan(target: &InstallTarget, disk: &Disk) -> Result<Plan> {
    let Some(project) = &target.project else { return target.host.setup.rules(target) };
    let has_copy = |path: &PathBuf| {
        let text = disk.read(path).ok().flatten().unwrap_or_default();
        text.contains(block::OURS[0]) && text.contains(target::PERSONA_MARKERS[0])
    };
    let files = target
        .host
        .setup
        .rule_files(target.machine, project)
        .into_iter()
        .map(|path| files::follow_links(&path));
    let shared = files.filter(|path| path.parent() == Some(project)).find(has_copy);
    shared.map_or_else(
        || target.host.setup.rules(target),
        |path| Ok(Plan::of([target.rules_block(path)])),
    )
}

/// There is one slot, so a status line of the user's own is left alone.
fn status_line_plan(target: &InstallTarget, disk: &Disk) -> Result<Plan> {
    let Some(step) = target.host.setup.status_line(target)? else { return Ok(Plan::default()) };
    let Claim::Json { dialect, fragment } = &step.claim else { return Ok(Plan::of([step])) };
    let text = disk.read(&step.path)?.unwrap_or_default();
    let file = dialect
        .parse(&text)
        .map_err(|error| Error::in_file(&step.path, error))?
        .to_serde_value()
        .unwrap_or_default();
    let is_taken = fragment
        .as_object()
        .into_iter()
        .flatten()
        .any(|(key, _)| !file[key].is_null() && !json::is_ours(&file[key]));
    let how = format!(
        "You have a status line already. To add ours, have its script keep its input, input=$(cat), and then run: printf '%s' \"$input\" | {} statusline",
        target.quoted_binary()
    );
    Ok(if is_taken { Plan::default().advising(true, &how) } else { Plan::of([step]) })
}

/// A host that scans its rules files would drop the user's own text along with ours.
fn screen(machine: &Machine, install: &mut Install) -> Result<()> {
    for step in &mut install.steps {
        let path = step.path.clone();
        let Some(rules) = step.rules() else { continue };
        let reads_it = |host: &&&Host| {
            is_found(machine, **host)
                && host.setup.rule_files(machine, &install.root).contains(&path)
        };
        let mut readers =
            hosts::ALL.iter().filter(|host| host.name == install.host || reads_it(host));
        if let Some(objection) = readers.find_map(|host| host.setup.objection(rules)) {
            return Err(Error::in_file(&path, objection));
        }
    }
    Ok(())
}

pub fn target_for<'a>(
    machine: &'a Machine,
    host: &'a Host,
    settings: Settings,
    project: Option<PathBuf>,
    binary: &str,
) -> InstallTarget<'a> {
    let needs_gate = settings.leak_guard == LeakGuard::Block || plugins::any_gate(&machine.store);
    InstallTarget { needs_gate, ..InstallTarget::new(machine, host, settings, project, binary) }
}

/// The target of a recorded install, with today's settings.
pub fn target_of<'a>(machine: &'a Machine, install: &Install) -> Result<InstallTarget<'a>> {
    let settings = Layers::from_files(machine, install.project()).settings;
    Ok(target_for(
        machine,
        hosts::named(&install.host)?,
        settings,
        install.project().map(Into::into),
        &install.binary,
    ))
}

/// Renders every static copy again, after a change of voice. One that the user has deleted stays deleted.
pub fn refresh_static_copies(machine: &Machine) -> Vec<Result<Change>> {
    if !machine.store.installs().exists() {
        return vec![];
    }
    let mut editor = match Editor::open(machine, false) {
        Ok(editor) => editor,
        Err(error) => return vec![Err(error)],
    };
    let refresh = |editor: &mut Editor, mut install: Install| {
        let rules = target_of(machine, &install)?.rules();
        if !install.steps.iter().all(Step::is_present) {
            return Ok(vec![]);
        }
        install.steps.iter_mut().filter_map(Step::rules).for_each(|old| old.clone_from(&rules));
        screen(machine, &mut install)?;
        editor.transact(install.project, |editor| editor.put(install))
    };
    let copies: Vec<_> =
        editor.records.installs.iter().filter(|it| it.mode == Mode::Static).cloned().collect();
    let results = copies.into_iter().map(|install| refresh(&mut editor, install));
    results
        .flat_map(|result| {
            result.map_or_else(
                |error| vec![Err(error)],
                |changes| changes.into_iter().map(Ok).collect(),
            )
        })
        .collect()
}

/// Whether AI Inner OS is still registered with this host.
pub fn has_leftovers(target: &InstallTarget) -> bool {
    let mut disk = Disk::new(&target.machine.store, true);
    target.host.setup.leftovers(target).iter().any(|leftover| leftover.clear(&mut disk).is_err())
        || !disk.changes.is_empty()
}

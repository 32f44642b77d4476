//! Installing: each host makes a plan, and one engine previews, applies and reverts it.

mod block;
pub mod disk;
pub mod engine;
pub mod json;
pub mod legacy;
pub mod plan;
pub mod records;
pub mod site;
pub mod yaml;

use std::path::{Path, PathBuf};

use disk::{Change, Disk};
use engine::Engine;
use json::Dialect;
use plan::{Claim, Plan, Step};
use records::{Install, Mode, Records};
use site::Site;

use crate::doctor::Problem;
use crate::error::{Error, Result};
use crate::hosts::{self, Host};
use crate::machine::Machine;
use crate::settings::Layers;
use crate::store::files;
use crate::version;

#[derive(Default)]
pub struct Outcome {
    pub changes: Vec<Change>,
    pub advice: Vec<String>,
    /// The host has nothing of this kind at this scope.
    pub unsupported: bool,
}

pub fn is_found(machine: &Machine, host: &dyn Host) -> bool {
    host.about().programs.iter().any(|name| machine.program(name).is_some()) || host.folder(machine).is_dir()
}

/// What this site should have, and the advice that goes with it.
pub fn wanted(site: &Site, mode: Mode, disk: &Disk) -> Result<(Install, Vec<String>)> {
    let Plan { mut steps, advice } = match mode {
        Mode::Hooks => site.host.hooks(site)?,
        Mode::Static => static_plan(site, disk)?,
        Mode::Statusline => status_line_plan(site, disk)?,
    };
    if let Some(project) = &site.project {
        steps.iter().try_for_each(|step| refuse_a_link_out(project, step))?;
    }
    // Two names may lead to one file, and the engine must know it as one.
    steps.iter_mut().filter(|step| !step.owns_file()).for_each(|step| step.path = files::follow_links(&step.path));
    let (host, binary) = (site.host.about().name.into(), site.binary.clone());
    Ok((Install { host, mode, root: site.folder(""), project: site.project.is_some(), binary, steps }, advice))
}

/// A clone brings its links with it, so one must not lead us to overwrite or create a file elsewhere.
/// A link to the user's own settings or Markdown, as in a folder of dotfiles, is followed.
fn refuse_a_link_out(project: &Path, step: &Step) -> Result<()> {
    let target = files::follow_links(&step.path);
    if !step.path.starts_with(project) || !step.path.is_symlink() || target.starts_with(project) {
        return Ok(());
    }
    let is_of_the_same_kind = match step.claim {
        Claim::Json { .. } => json::read(&target, Dialect::Json5).is_ok_and(|file| file.is_object()),
        Claim::Block { .. } | Claim::RulesBlock { .. } => {
            target.is_file() && target.extension() == step.path.extension()
        }
        _ => false,
    };
    if is_of_the_same_kind {
        return Ok(());
    }
    let cause = format!("it is a link out of the project, to {}; remove the link and run this again", target.display());
    Err(Error::in_file(&step.path, cause))
}

/// What our plan would find at this site with no record of it: after a clone, or once the records are lost.
pub fn unrecorded(site: &Site, mode: Mode, records: &Records, disk: &Disk) -> Option<Install> {
    let (mut install, _) = wanted(site, mode, disk).ok()?;
    let is_recorded = records.installs.iter().any(|known| install.replaces(known));
    let is_sign = |step: &mut Step| {
        // A static copy shares some files with the hooks, so only its own text is a sign of it.
        let is_telling = mode != Mode::Static || step.rules().is_some();
        let is_here = site.project.as_ref().is_none_or(|project| step.lies_in(project));
        let is_claimed = records.steps_on(&step.path).next().is_some() && !matches!(step.claim, Claim::Json { .. });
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
    pub fn find(machine: &Machine, host: &dyn Host) -> Option<Self> {
        let about = host.about();
        let mut programs = about.programs.iter().zip(about.oldest);
        let (program, oldest) = programs.find_map(|(name, oldest)| Some((machine.trusted_program(name)?, *oldest)))?;
        Some(Self { version: version::of(&program)?, oldest })
    }

    pub fn too_old(&self, host: &dyn Host) -> Option<Problem> {
        let (about, Self { version, oldest }) = (host.about(), self);
        let what = format!("{} {version} is too old: our hooks need {oldest} or later", about.title);
        version::is_older(version, oldest).then(|| Problem::new("too_old", what, about.upgrade))
    }
}

/// Side by side, as some hosts take seconds to say their version.
pub fn for_each_host<T: Send>(hosts: &[&'static dyn Host], work: impl Fn(&'static dyn Host) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let running: Vec<_> = hosts.iter().map(|host| scope.spawn(|| work(*host))).collect();
        running
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

pub fn install(engine: &mut Engine, site: &Site, mode: Mode) -> Result<Outcome> {
    let (mut install, mut advice) = wanted(site, mode, &engine.disk)?;
    if install.steps.is_empty() {
        return Ok(Outcome { unsupported: advice.is_empty(), advice, ..Outcome::default() });
    }
    screen(site.machine, &mut install)?;
    let changes = engine.transact(install.project, |engine| {
        if !install.project && mode != Mode::Statusline {
            for leftover in site.host.leftovers(site) {
                advice.extend(leftover.clear(&mut engine.disk)?);
            }
        }
        engine.put(install)
    })?;
    Ok(Outcome { changes, advice, unsupported: false })
}

/// Several hosts read a project's AGENTS.md. One that already gets the voice from a block shares that block.
fn static_plan(site: &Site, disk: &Disk) -> Result<Plan> {
    let Some(project) = &site.project else { return site.host.rules(site) };
    let has_copy = |path: &PathBuf| {
        let text = disk.read(path).ok().flatten().unwrap_or_default();
        text.contains(block::OURS[0]) && text.contains(site::PERSONA_MARKERS[0])
    };
    let files = site.host.rule_files(site.machine, project).into_iter().map(|path| files::follow_links(&path));
    let shared = files.filter(|path| path.parent() == Some(project)).find(has_copy);
    shared.map_or_else(|| site.host.rules(site), |path| Ok(Plan::of([site.rules_block(path)])))
}

/// There is one slot, so a status line of the user's own is left alone.
fn status_line_plan(site: &Site, disk: &Disk) -> Result<Plan> {
    let Some(step) = site.host.status_line(site).transpose()? else { return Ok(Plan::default()) };
    let Claim::Json { dialect, fragment } = &step.claim else { return Ok(Plan::of([step])) };
    let text = disk.read(&step.path)?.unwrap_or_default();
    let file =
        dialect.parse(&text).map_err(|error| Error::in_file(&step.path, error))?.to_serde_value().unwrap_or_default();
    let is_taken =
        fragment.as_object().into_iter().flatten().any(|(key, _)| !file[key].is_null() && !json::is_ours(&file[key]));
    let how = format!(
        "You have a status line already. To add ours, have its script keep its input, input=$(cat), and then run: printf '%s' \"$input\" | {} statusline",
        site.posix()
    );
    Ok(if is_taken { Plan::default().advising(true, &how) } else { Plan::of([step]) })
}

/// A host that scans its rules files would drop the user's own text along with ours.
fn screen(machine: &Machine, install: &mut Install) -> Result<()> {
    for step in &mut install.steps {
        let path = step.path.clone();
        let Some(rules) = step.rules() else { continue };
        let reads_it =
            |host: &&&dyn Host| is_found(machine, **host) && host.rule_files(machine, &install.root).contains(&path);
        let mut readers = hosts::ALL.iter().filter(|host| host.about().name == install.host || reads_it(host));
        if let Some(objection) = readers.find_map(|host| host.objection(rules)) {
            return Err(Error::in_file(&path, objection));
        }
    }
    Ok(())
}

/// The site of a recorded install, with today's settings.
pub fn site_of<'a>(machine: &'a Machine, install: &Install) -> Result<Site<'a>> {
    let settings = Layers::from_files(machine, install.project()).settings;
    Ok(Site::new(machine, hosts::named(&install.host)?, settings, install.project().map(Into::into), &install.binary))
}

/// Renders every static copy again, after a change of voice. One that the user has deleted stays deleted.
pub fn refresh_static_copies(machine: &Machine) -> Vec<Result<Change>> {
    if !machine.store.installs().exists() {
        return vec![];
    }
    let mut engine = match Engine::open(machine, false) {
        Ok(engine) => engine,
        Err(error) => return vec![Err(error)],
    };
    let refresh = |engine: &mut Engine, mut install: Install| {
        let rules = site_of(machine, &install)?.rules();
        if !install.steps.iter().all(Step::is_present) {
            return Ok(vec![]);
        }
        install.steps.iter_mut().filter_map(Step::rules).for_each(|old| old.clone_from(&rules));
        screen(machine, &mut install)?;
        engine.transact(install.project, |engine| engine.put(install))
    };
    let copies: Vec<_> = engine.records.installs.iter().filter(|it| it.mode == Mode::Static).cloned().collect();
    let results = copies.into_iter().map(|install| refresh(&mut engine, install));
    results
        .flat_map(|result| {
            result.map_or_else(|error| vec![Err(error)], |changes| changes.into_iter().map(Ok).collect())
        })
        .collect()
}

/// Whether AI Inner OS is still registered with this host.
pub fn has_leftovers(site: &Site) -> bool {
    let mut disk = Disk::new(&site.machine.store, true);
    site.host.leftovers(site).iter().any(|leftover| leftover.clear(&mut disk).is_err()) || !disk.changes.is_empty()
}

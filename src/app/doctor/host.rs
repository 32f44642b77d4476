//! The health of one host.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::slice;

use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;

use super::{SAME_MOMENT, probe};
use crate::app::host_program::{self, HostProgram};
use crate::app::install;
use crate::app::registration;
use crate::app::report::terminal::ago;
use crate::config::machine::Machine;
use crate::config::settings::{Headless, Layers};
use crate::config::voice::static_copies;
use crate::edit::disk::Disk;
use crate::edit::json::{self};
use crate::edit::plan::Step;
use crate::edit::records::{Install, InstallRecords, Mode};
use crate::hosts::Host;
use crate::hosts::target::{InstallTarget, ON_PATH};
use crate::model::problem::{Code, Problem};
use crate::store::{log, sessions};
use crate::util::error::Result;
use crate::util::{files, os, paths};

const ERRORS_SHOWN: usize = 3;
/// Some hosts create a session's file before they run its first hook.
const START_TO_FIRST_HOOK: TimeDelta = TimeDelta::minutes(1);

#[derive(Serialize)]
pub struct Report {
    pub host: &'static str,
    pub title: &'static str,
    pub found: bool,
    pub version: Option<String>,
    pub tested_version: Option<&'static str>,
    pub oldest_version: &'static str,
    pub registered: bool,
    pub installed: Vec<Installed>,
    /// The host has our repository as a plugin, which takes the place of an install.
    pub marketplace: bool,
    /// Whether the registered command gave the voice for a sample payload.
    pub answers: Option<bool>,
    pub last_fired: Option<DateTime<Utc>>,
    pub silent: Option<&'static str>,
    pub errors: Vec<log::Entry>,
    pub problems: Vec<Problem>,
    /// The installs that running again would mend.
    #[serde(skip)]
    pub mendable: Vec<Install>,
}

#[derive(Serialize)]
pub struct Installed {
    pub mode: Mode,
    #[serde(serialize_with = "paths::serialize_option")]
    pub project: Option<PathBuf>,
    /// Whether the install is in `installs.json`.
    pub recorded: bool,
}

pub fn examine(
    machine: &Machine,
    host: &'static Host,
    records: &InstallRecords,
    binary: &str,
) -> Report {
    let project = machine.project();
    let user_target = target_at(machine, host, None, binary);
    let mut installs = installs_at(&user_target, records);
    if project != machine.real_home() {
        let project_target = target_at(machine, host, Some(project.clone()), binary);
        installs.extend(installs_at(&project_target, records));
    }
    let with_hooks: Vec<_> =
        installs.iter().filter(|install| install.mode == Mode::Hooks).collect();

    let program = HostProgram::find(machine, host);
    let mut report = Report::new(machine, host, program.as_ref());
    if !with_hooks.is_empty()
        && let Some(program) = program
    {
        report.problems.extend(program.too_old(host));
    }
    for install in &installs {
        report.add(machine, install, records.installs.contains(install));
    }
    if with_hooks.len() > 1 {
        let cure = "keep one: `inner-os uninstall`, with or without --project";
        report.problems.push(Problem::twice("this project", cure));
    }
    // The user's own install comes first, and covers every project.
    if let Some(install) = with_hooks.first() {
        report.problems.extend(sessions_without_hooks(machine, host, install, report.last_fired));
    } else if !report.is_installed() {
        report.problems.extend(installed_elsewhere(machine, host, records));
    }
    report.problems.extend(two_static_copies(machine, host, &project));
    if install::has_leftovers(&user_target) {
        let what = "AI Inner OS is still registered here";
        report.problems.push(Problem::new(Code::Leftovers, what, how_to_install(host)));
    }
    report
}

fn target_at<'a>(
    machine: &'a Machine,
    host: &'static Host,
    project: Option<PathBuf>,
    binary: &str,
) -> InstallTarget<'a> {
    let settings = Layers::from_files(machine, project.as_deref()).settings;
    InstallTarget::new(machine, host, settings, project, binary)
}

fn how_to_install(host: &Host) -> String {
    format!("run `inner-os install --platform {}`", host.name)
}

/// The installs that are recorded, and those whose files are there anyway, as after a clone.
fn installs_at(target: &InstallTarget, records: &InstallRecords) -> Vec<Install> {
    let disk = Disk::new(&target.machine.store, true);
    let root = target.folder("");
    let mut installs = Vec::new();
    for mode in [Mode::Hooks, Mode::Static, Mode::Statusline] {
        let recorded = records.installs.iter().find(|install| {
            install.host == target.host.name && install.mode == mode && install.root == root
        });
        if let Some(recorded) = recorded {
            installs.push(recorded.clone());
            continue;
        }
        // A teammate's static copy has their persona, so it would always look out of date.
        if mode == Mode::Hooks || target.project.is_none() {
            installs.extend(install::unrecorded(target, mode, records, &disk));
        }
    }
    installs
}

/// We cannot know every reason why hooks do not fire, but the host's own transcripts show when
/// they did not.
fn sessions_without_hooks(
    machine: &Machine,
    host: &Host,
    install: &Install,
    last_fired: Option<DateTime<Utc>>,
) -> Option<Problem> {
    let session = host.transcripts.latest_session(machine, install.project())?;
    let existing = install.steps.iter().filter(|step| step.path.exists());
    let installed = existing.map(|step| files::modified(&step.path)).min()?;
    let fired_since_install = last_fired.filter(|fired| *fired + SAME_MOMENT >= installed);
    let since = match fired_since_install {
        None if session.latest > installed => "the install",
        Some(fired) if session.began.is_some_and(|began| began > fired + START_TO_FIRST_HOOK) => {
            "they last did"
        }
        _ => return None,
    };
    let title = host.title;
    let what = format!(
        "{title} had a session {}, but none of our hooks has run since {since}",
        ago(session.latest)
    );
    let cure = format!(
        "restart {title} and send a message. If this stays, see whether it trusts the folder, \
         runs with hooks or plugins off, is an older copy than the one on the PATH, or has \
         another INNER_OS_HOME"
    );
    Some(Problem::new(Code::NeverFired, what, cure))
}

/// The host has moved to another profile or folder since the install.
fn installed_elsewhere(
    machine: &Machine,
    host: &Host,
    records: &InstallRecords,
) -> Option<Problem> {
    let install =
        records.installs.iter().find(|install| install.host == host.name && !install.project)?;
    let there = machine.show(&install.root);
    let here = machine.show(&host.setup.folder(machine));
    let what = format!("we are installed in {there}, but {} now uses {here}", host.title);
    Some(Problem::new(Code::Unregistered, what, how_to_install(host)))
}

fn two_static_copies(machine: &Machine, host: &Host, project: &Path) -> Option<Problem> {
    let mut copies = BTreeSet::new();
    for path in host.setup.rule_files(machine, project) {
        if !static_copies(slice::from_ref(&path)).is_empty() {
            copies.insert(os::real_path(&path));
        }
    }
    let first = machine.show(&copies.pop_first()?);
    let second = machine.show(&copies.pop_first()?);
    let what = format!("the model gets the protocol twice, from {first} and {second}");
    let cure = "keep one: `inner-os uninstall --static`, with or without --project";
    Some(Problem::new(Code::Twice, what, cure))
}

impl Report {
    pub fn is_installed(&self) -> bool {
        self.marketplace || !self.installed.is_empty()
    }

    /// What is known of a host before its installs are checked.
    fn new(machine: &Machine, host: &'static Host, program: Option<&HostProgram>) -> Self {
        let store = &machine.store;
        let marketplace = host.setup.has_marketplace_plugin(machine);
        let latest = sessions::latest_on_host(store, host.name);
        let is_silent = latest.as_ref().is_some_and(|session| session.scripted)
            && Layers::load(machine, None).settings.headless == Headless::Silent;
        let last_in_kept = latest.map(|session| session.updated);
        let last_in_deleted = sessions::fired_before_deletion(store, host.name);
        let newest_first = log::read(store).into_iter().rev();
        let errors = newest_first.filter(|entry| entry.source == host.name).take(ERRORS_SHOWN);
        Self {
            host: host.name,
            title: host.title,
            found: host_program::is_found(machine, host),
            version: program.map(|program| program.version.clone()),
            tested_version: host.tested,
            oldest_version: host.oldest[0],
            registered: marketplace,
            installed: vec![],
            marketplace,
            answers: None,
            last_fired: last_in_kept.max(last_in_deleted),
            silent: if is_silent { Some("scripted run") } else { None },
            errors: errors.collect(),
            problems: vec![],
            mendable: vec![],
        }
    }

    fn add(&mut self, machine: &Machine, install: &Install, recorded: bool) {
        self.installed.push(Installed {
            mode: install.mode,
            project: install.project().map(Into::into),
            recorded,
        });
        let mut problems =
            self.check(machine, install).unwrap_or_else(|error| vec![Problem::unreadable(&error)]);
        // We write in a repository only on request, and a record whose files are gone may be of
        // another clone.
        if install.project && !(recorded && install.steps.iter().all(Step::is_present)) {
            leave_to_the_user(&mut problems, install);
        }
        let needs_record = !recorded && !install.project;
        if needs_record || problems.iter().any(|problem| problem.fixable) {
            self.mendable.push(install.clone());
        }
        problems.retain(|problem| !self.problems.contains(problem));
        self.problems.extend(problems);
    }

    fn check(&mut self, machine: &Machine, install: &Install) -> Result<Vec<Problem>> {
        let mut target = install::target_of(machine, install)?;
        target.host_version.clone_from(&self.version);
        let (wanted, _) = install::wanted(&target, install.mode, &Disk::new(&machine.store, true))?;
        let mut problems = Vec::new();
        for step in &wanted.steps {
            problems.extend(file_problem(&target, step)?);
        }
        if install.mode == Mode::Static {
            return Ok(problems);
        }
        problems.extend(binary_problem(machine, &install.binary));
        if install.mode != Mode::Hooks {
            return Ok(problems);
        }

        if registration::lacks_gate(&wanted) {
            let what = "no rule or guard can stop a call, as the pre-tool hook is not registered";
            problems.push(Problem::fixable(Code::NoGate, what));
        }
        self.registered |= problems.iter().all(|problem| problem.code != Code::Unregistered);
        if problems.is_empty() {
            let sampled = probe::sample(&target, &wanted.steps);
            self.answers = Some(sampled.is_ok());
            if let Err(error) = sampled {
                let what = format!("the registered command does not work: {error}");
                problems.push(Problem::fixable(Code::NoAnswer, what));
            }
        }
        problems.extend(target.host.setup.diagnose(&target));
        Ok(problems)
    }
}

/// Keeps `doctor --fix` from mending a project's install, and says how the user can.
fn leave_to_the_user(problems: &mut [Problem], install: &Install) {
    let flag = if install.mode == Mode::Static { " --static" } else { "" };
    for problem in problems.iter_mut().filter(|problem| problem.fixable) {
        problem.fixable = false;
        problem.cure =
            format!("run `inner-os install --project --platform {}{flag}`", install.host);
    }
}

fn binary_problem(machine: &Machine, binary: &str) -> Option<Problem> {
    if machine.trusted_program(binary).is_some() {
        return None;
    }
    if binary == ON_PATH {
        let what = "the project's files run inner-os by name";
        return Some(Problem::new(Code::NoBinary, what, "put it on your PATH"));
    }
    Some(Problem::fixable(Code::NoBinary, format!("the registered binary {binary} is missing")))
}

fn file_problem(target: &InstallTarget, step: &Step) -> Result<Option<Problem>> {
    let text = files::read_exact(&step.path, json::MAX_BYTES)?;
    let expected = step.apply(text.as_deref())?;
    let shown = target.machine.show(&step.path);
    let problem = match text {
        Some(text) if text == expected => return Ok(None),
        Some(_) if step.is_present() => outdated(target, &shown),
        _ => {
            let what = format!("we are not registered or enabled in {shown}");
            Problem::fixable(Code::Unregistered, what)
        }
    };
    Ok(Some(problem))
}

fn outdated(target: &InstallTarget, shown: &str) -> Problem {
    let mut what = format!("{shown} is from an earlier version, or was changed");
    if let Some(consequence) = target.host.setup.after_update() {
        what += &format!(". {consequence}");
    }
    Problem::fixable(Code::Outdated, what)
}

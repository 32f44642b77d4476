//! The health of one host.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;

use super::probe;
use crate::app::install::{self, HostProgram};
use crate::app::report::terminal::ago;
use crate::config::machine::Machine;
use crate::config::settings::{Headless, Layers};
use crate::config::voice::static_copies;
use crate::edit::disk::Disk;
use crate::edit::json;
use crate::edit::plan::Step;
use crate::edit::records::{Install, InstallRecords, Mode};
use crate::hosts::target::{InstallTarget, ON_PATH};
use crate::hosts::{Host, count_gates};
use crate::model::problem::Problem;
use crate::store::{log, sessions};
use crate::util::error::Result;
use crate::util::files;

/// A state's time is cut to the millisecond, and a file's is not.
const SAME_MOMENT: TimeDelta = TimeDelta::milliseconds(1);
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
    #[serde(serialize_with = "crate::util::paths::serialize_option")]
    pub project: Option<PathBuf>,
    /// It is in `installs.json`.
    pub recorded: bool,
}

pub fn examine(
    machine: &Machine,
    host: &'static Host,
    records: &InstallRecords,
    binary: &str,
) -> Report {
    let (about, project) = (host, machine.project());
    let target = |project: Option<PathBuf>| {
        crate::app::install::target_for(
            machine,
            host,
            Layers::from_files(machine, project.as_deref()).settings,
            project,
            binary,
        )
    };
    let sites = [
        Some(target(None)),
        (project != machine.real_home()).then(|| target(Some(project.clone()))),
    ];
    let installs: Vec<_> =
        sites.iter().flatten().flat_map(|target| installs_at(target, records)).collect();
    let program = HostProgram::find(machine, host);
    let last = sessions::latest_on_host(&machine.store, about.name);
    let is_silent = last.as_ref().is_some_and(|it| it.scripted)
        && Layers::load(machine, None).settings.headless == Headless::Silent;
    let errors: Vec<_> = log::read(&machine.store)
        .into_iter()
        .rev()
        .filter(|entry| entry.source == about.name)
        .take(3)
        .collect();
    let mut report = Report {
        host: about.name,
        title: about.title,
        found: install::is_found(machine, host),
        version: program.as_ref().map(|program| program.version.clone()),
        tested_version: about.tested,
        oldest_version: about.oldest[0],
        registered: false,
        installed: vec![],
        answers: None,
        last_fired: last
            .map(|state| state.updated)
            .max(sessions::fired_before_deletion(&machine.store, about.name)),
        silent: is_silent.then_some("scripted run"),
        errors,
        problems: vec![],
        mendable: vec![],
    };
    let with_hooks: Vec<_> =
        installs.iter().filter(|install| install.mode == Mode::Hooks).collect();
    if !with_hooks.is_empty() {
        report.problems.extend(program.and_then(|program| program.too_old(host)));
    }
    for install in &installs {
        report.add(machine, install, records.installs.contains(install));
    }
    if with_hooks.len() > 1 {
        report.problems.push(Problem::twice(
            "this project",
            "keep one: `inner-os uninstall`, with or without --project",
        ));
    }
    // The user's own install comes first, and covers every project.
    if let Some(install) = with_hooks.first() {
        report.problems.extend(sessions_without_hooks(machine, host, install, report.last_fired));
    } else if installs.is_empty() {
        report.problems.extend(installed_elsewhere(machine, host, records));
    }
    report.problems.extend(two_static_copies(machine, host, &project));
    if install::has_leftovers(&target(None)) {
        let cure = format!("run `inner-os install --platform {}`", about.name);
        report.problems.push(Problem::new(
            "leftovers",
            "AI Inner OS is still registered here",
            cure,
        ));
    }
    report
}

/// Those that are recorded, and those whose files are there anyway, as after a clone.
fn installs_at(target: &InstallTarget, records: &InstallRecords) -> Vec<Install> {
    let disk = Disk::new(&target.machine.store, true);
    let mut installs = Vec::new();
    for mode in [Mode::Hooks, Mode::Static, Mode::Statusline] {
        let is_here = |it: &&Install| {
            it.host == target.host.name && it.mode == mode && it.root == target.folder("")
        };
        if let Some(recorded) = records.installs.iter().find(is_here) {
            installs.push(recorded.clone());
        // A teammate's static copy has their persona, so it would always look out of date.
        } else if mode == Mode::Hooks || target.project.is_none() {
            installs.extend(install::unrecorded(target, mode, records, &disk));
        }
    }
    installs
}

/// Whatever the cause, and we cannot know them all, the host's own records show it.
fn sessions_without_hooks(
    machine: &Machine,
    host: &Host,
    install: &Install,
    last_fired: Option<DateTime<Utc>>,
) -> Option<Problem> {
    let session = host.transcripts.latest_session(machine, install.project())?;
    let written = install
        .steps
        .iter()
        .filter(|step| step.path.exists())
        .map(|step| files::modified(&step.path));
    let installed = written.min()?;
    let since = match last_fired.filter(|fired| *fired + SAME_MOMENT >= installed) {
        None if session.latest > installed => "the install",
        Some(fired) if session.began.is_some_and(|began| began > fired + START_TO_FIRST_HOOK) => {
            "they last did"
        }
        _ => return None,
    };
    let title = host.title;
    let what = format!(
        "{title} had a session {}, but none of our hooks has fired since {since}",
        ago(session.latest)
    );
    let cure = format!(
        "restart {title} and send a message. If this stays, see whether it trusts the folder, runs with \
         hooks or plugins off, is an older copy than the one on the PATH, or has another INNER_OS_HOME"
    );
    Some(Problem::new("never_fired", what, cure))
}

/// The host has moved to another profile or folder since the install.
fn installed_elsewhere(
    machine: &Machine,
    host: &Host,
    records: &InstallRecords,
) -> Option<Problem> {
    let about = host;
    let other =
        records.installs.iter().find(|install| install.host == about.name && !install.project)?;
    let (there, here) = (machine.show(&other.root), machine.show(&host.setup.folder(machine)));
    let what = format!("we are installed in {there}, but {} now uses {here}", about.title);
    Some(Problem::new(
        "unregistered",
        what,
        format!("run `inner-os install --platform {}`", about.name),
    ))
}

fn two_static_copies(machine: &Machine, host: &Host, project: &Path) -> Option<Problem> {
    let mut files = host.setup.rule_files(machine, project);
    files.retain(|path| !static_copies(std::slice::from_ref(path)).is_empty());
    let mut copies = files
        .iter()
        .map(|path| crate::util::os::real_path(path))
        .collect::<BTreeSet<_>>()
        .into_iter();
    let (first, second) = (machine.show(&copies.next()?), machine.show(&copies.next()?));
    let what = format!("the model gets the protocol twice, from {first} and {second}");
    Some(Problem::new(
        "twice",
        what,
        "keep one: `inner-os uninstall --static`, with or without --project",
    ))
}

impl Report {
    fn add(&mut self, machine: &Machine, install: &Install, recorded: bool) {
        self.installed.push(Installed {
            mode: install.mode,
            project: install.project().map(Into::into),
            recorded,
        });
        let mut problems =
            self.check(machine, install).unwrap_or_else(|error| vec![Problem::unreadable(&error)]);
        // A repository is written in only on request. A record of files that are gone may be of another clone.
        if install.project && !(recorded && install.steps.iter().all(Step::is_present)) {
            let flag = if install.mode == Mode::Static { " --static" } else { "" };
            for problem in problems.iter_mut().filter(|problem| problem.fixable) {
                problem.fixable = false;
                problem.cure =
                    format!("run `inner-os install --project --platform {}{flag}`", install.host);
            }
        }
        if problems.iter().any(|problem| problem.fixable) || !recorded && !install.project {
            self.mendable.push(install.clone());
        }
        problems.retain(|problem| !self.problems.contains(problem));
        self.problems.extend(problems);
    }

    fn check(&mut self, machine: &Machine, install: &Install) -> Result<Vec<Problem>> {
        let target = InstallTarget {
            host_version: self.version.clone(),
            ..install::target_of(machine, install)?
        };
        let (wanted, _) = install::wanted(&target, install.mode, &Disk::new(&machine.store, true))?;
        let mut problems = Vec::new();
        for step in &wanted.steps {
            problems.extend(file_problem(&target, step)?);
        }
        if install.mode == Mode::Static {
            return Ok(problems);
        }
        let is_as_rendered = problems.is_empty();
        let has_binary = machine.trusted_program(&install.binary).is_some();
        if !has_binary && install.binary == ON_PATH {
            problems.push(Problem::new(
                "no_binary",
                "the project's files run inner-os by name",
                "put it on your PATH",
            ));
        } else if !has_binary {
            problems.push(Problem::fixable(
                "no_binary",
                format!("the registered binary {} is missing", install.binary),
            ));
        }
        if install.mode == Mode::Hooks {
            self.registered |= problems.iter().all(|problem| problem.code != "unregistered");
            if is_as_rendered && has_binary {
                let sampled = probe::sample(&target, &wanted.steps);
                self.answers = Some(sampled.is_ok());
                if let Err(error) = sampled {
                    problems.push(Problem::fixable(
                        "no_answer",
                        format!("the registered command does not work: {error}"),
                    ));
                }
            }
            problems.extend(target.host.setup.diagnose(&target));
        }
        Ok(problems)
    }
}

fn file_problem(target: &InstallTarget, step: &Step) -> Result<Option<Problem>> {
    let (text, shown) =
        (files::read_exact(&step.path, json::MAX_BYTES)?, target.machine.show(&step.path));
    let expected = step.apply(text.as_deref())?;
    Ok(match text {
        Some(text) if text == expected => None,
        Some(text)
            if step.is_present()
                && target.needs_gate
                && count_gates(&text) < count_gates(&expected) =>
        {
            Some(Problem::fixable(
                "no_gate",
                format!("a guard needs the pre-tool hook, which {shown} does not register"),
            ))
        }
        Some(_) if step.is_present() => {
            Some(Problem::fixable("outdated", format!("{shown} is out of date or was changed")))
        }
        _ => Some(Problem::fixable(
            "unregistered",
            format!("we are not registered or enabled in {shown}"),
        )),
    })
}

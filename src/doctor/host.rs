//! The health of one host.

use std::collections::BTreeSet;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{Problem, probe};
use crate::error::Result;
use crate::hook::prime::static_copies;
use crate::hosts::Host;
use crate::install::disk::Disk;
use crate::install::plan::Step;
use crate::install::records::{Install, Mode, Records};
use crate::install::site::{ON_PATH, Site};
use crate::install::{self, json};
use crate::machine::Machine;
use crate::settings::{Headless, Layers};
use crate::store::state::State;
use crate::store::{files, log, sessions};

#[derive(Serialize)]
pub struct Report {
    pub host: &'static str,
    pub title: &'static str,
    pub found: bool,
    pub version: Option<String>,
    pub tested_version: Option<&'static str>,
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
    pub project: Option<PathBuf>,
}

pub fn examine(machine: &Machine, host: &'static dyn Host, records: &Records, binary: &str) -> Report {
    let (about, project) = (host.about(), machine.project());
    let site = |project: Option<PathBuf>| {
        Site::new(machine, host, Layers::from_files(machine, project.as_deref()).settings, project, binary)
    };
    let sites = [Some(site(None)), (project != machine.home).then(|| site(Some(project.clone())))];
    let installs: Vec<_> = sites.iter().flatten().flat_map(|site| installs_at(site, records)).collect();
    let program = about.programs.iter().find_map(|name| machine.program(name));
    let newest = sessions::newest_first(sessions::states(&machine.store));
    let last = newest.iter().filter_map(|path| State::peek_file(path)).find(|state| state.host == about.name);
    let is_silent = last.as_ref().is_some_and(|it| it.scripted)
        && Layers::load(machine, None).settings.headless == Headless::Silent;
    let errors: Vec<_> =
        log::read(&machine.store).into_iter().rev().filter(|entry| entry.source == about.name).take(3).collect();
    let mut report = Report {
        host: about.name,
        title: about.title,
        found: install::is_found(machine, host),
        version: program.and_then(|program| probe::version(&program)),
        tested_version: about.tested,
        registered: false,
        installed: installs
            .iter()
            .map(|it| Installed { mode: it.mode, project: it.project().map(Into::into) })
            .collect(),
        answers: None,
        last_fired: last.map(|state| state.updated),
        silent: is_silent.then_some("scripted run"),
        errors,
        problems: vec![],
        mendable: vec![],
    };
    for install in &installs {
        let problems = report.check(machine, install).unwrap_or_else(|error| vec![Problem::unreadable(&error)]);
        if problems.iter().any(|problem| problem.fixable) {
            report.mendable.push(install.clone());
        }
        let new: Vec<_> = problems.into_iter().filter(|it| !report.problems.contains(it)).collect();
        report.problems.extend(new);
    }
    if installs.iter().filter(|it| it.mode == Mode::Hooks).count() > 1 {
        report
            .problems
            .push(Problem::twice("this project", "keep one: `inner-os uninstall`, with or without --project"));
    }
    let copies = host
        .rule_files(machine, &project)
        .into_iter()
        .filter(|path| !static_copies(std::slice::from_ref(path)).is_empty());
    if let [first, second, ..] =
        Vec::from_iter(copies.map(|path| crate::os::real_path(&path)).collect::<BTreeSet<_>>()).as_slice()
    {
        let what =
            format!("the model gets the protocol twice, from {} and {}", machine.show(first), machine.show(second));
        report.problems.push(Problem::new(
            "twice",
            what,
            "keep one: `inner-os uninstall --static`, with or without --project",
        ));
    }
    if install::has_leftovers(&site(None)) {
        let cure = format!("run `inner-os install --platform {}`", about.name);
        report.problems.push(Problem::new("leftovers", "AI Inner OS is still registered here", cure));
    }
    report
}

/// Those that are recorded, and those whose files are there anyway, as after a clone.
fn installs_at(site: &Site, records: &Records) -> Vec<Install> {
    let disk = Disk::new(&site.machine.store, true);
    let of_mode = |mode| {
        let is_here =
            |it: &&Install| it.host == site.host.about().name && it.mode == mode && it.root == site.folder("");
        let unrecorded = || {
            let (install, _) = install::wanted(site, mode, &disk).ok()?;
            let is_own = |step: &Step| records.steps_on(&step.path).next().is_none() && step.is_present();
            (mode == Mode::Hooks && install.steps.iter().any(is_own)).then_some(install)
        };
        records.installs.iter().find(is_here).cloned().or_else(unrecorded)
    };
    [Mode::Hooks, Mode::Static, Mode::Statusline].into_iter().filter_map(of_mode).collect()
}

impl Report {
    fn check(&mut self, machine: &Machine, install: &Install) -> Result<Vec<Problem>> {
        let site = install::site_of(machine, install)?;
        let (wanted, _) = install::wanted(&site, install.mode, &Disk::new(&machine.store, true))?;
        let mut problems = Vec::new();
        for step in &wanted.steps {
            let (text, shown) = (files::read_exact(&step.path, json::MAX_BYTES)?, machine.show(&step.path));
            let expected = step.apply(text.as_deref())?;
            let gates = |text: &str| text.matches("pre-tool").count() + text.matches("(\"on\")").count();
            problems.extend(match text {
                Some(text) if text == expected => None,
                Some(text) if step.is_present() && site.needs_gate() && gates(&text) < gates(&expected) => {
                    Some(Problem::ours(
                        "no_gate",
                        format!("a guard needs the pre-tool hook, which {shown} does not register"),
                    ))
                }
                Some(_) if step.is_present() => {
                    Some(Problem::ours("outdated", format!("{shown} is out of date or was changed")))
                }
                _ => Some(Problem::ours("unregistered", format!("we are not registered or enabled in {shown}"))),
            });
        }
        if install.mode == Mode::Static {
            return Ok(problems);
        }
        let has_binary = machine.program(&install.binary).is_some();
        if !has_binary && install.binary == ON_PATH {
            problems.push(Problem::new("no_binary", "the project's files run inner-os by name", "put it on your PATH"));
        } else if !has_binary {
            problems.push(Problem::ours("no_binary", format!("the registered binary {} is missing", install.binary)));
        }
        if install.mode == Mode::Hooks {
            let registered = problems.iter().all(|problem| problem.code != "unregistered");
            self.registered |= registered;
            if registered && has_binary {
                let sampled = probe::sample(&site, install);
                self.answers = Some(sampled.is_ok());
                problems.extend(
                    sampled.err().map(|error| {
                        Problem::ours("no_answer", format!("the registered command does not work: {error}"))
                    }),
                );
            }
            problems.extend(site.host.diagnose(&site));
        }
        Ok(problems)
    }
}

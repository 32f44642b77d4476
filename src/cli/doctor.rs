//! `doctor`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::uninstall::gone_projects;
use super::{App, Output};
use crate::app::doctor::host::{self, Report};
use crate::app::doctor::own;
use crate::app::host_program;
use crate::app::install;
use crate::app::own_binary::OwnBinary;
use crate::app::report::terminal::{
    BAD, BOLD, DIM, GOOD, PLAIN, WARN, ago, paint, plural, wrap_indented,
};
use crate::config::machine::Machine;
use crate::edit::editor::Editor;
use crate::edit::records::{InstallRecords, Mode};
use crate::hosts;
use crate::model::problem::{Code, Problem};
use crate::store::log;
use crate::util::error::Result;

const MAX_ERRORS: usize = 5;
const HOME_IS_SET: &str =
    "INNER_OS_HOME is set: a host started without it will use ~/.inner-os instead";
const LOST_RECORDS: &str = "Some installs were not in installs.json. \
    `inner-os doctor --fix` records yours again, but not those in projects: \
    run `inner-os install --project` in each.";

/// Find out why the voice would not arrive; exit 1 if anything is wrong
#[derive(Args)]
pub struct Doctor {
    /// Apply the cures that are ours to apply, and clear the error log
    #[arg(long)]
    fix: bool,
}

/// What `--fix` did.
#[derive(Default)]
struct Repairs {
    fixed: Vec<PathBuf>,
    deleted_logs: Vec<PathBuf>,
    failures: Vec<Problem>,
}

struct Findings {
    reports: Vec<Report>,
    /// The problems that belong to no host's report.
    problems: Vec<Problem>,
    /// Logged errors that belong to no host's report, newest first.
    errors: Vec<log::Entry>,
    remarks: Vec<String>,
}

impl Doctor {
    pub fn run(self, app: &App) -> Result<Output> {
        let machine = app.machine;
        let own = OwnBinary::find(machine)?;
        let had_records = machine.store.installs().exists();
        let repairs = if self.fix { repair(machine, &own)? } else { Repairs::default() };
        let findings = Findings::gather(machine, &own.lasting, repairs.failures, had_records);

        let mut text = String::new();
        for path in &repairs.fixed {
            text += &format!("Fixed {}\n", machine.show(path));
        }
        for path in &repairs.deleted_logs {
            text += &format!("Deleted {}\n", machine.show(path));
        }
        text += &draw_hosts(&findings.reports);
        text += &draw_home(app, &findings);
        let count = findings.problem_count();
        if count == 0 {
            text += "No problems found.";
        } else {
            text += &format!("{} found.", plural(count, "problem"));
        }

        let fixed: Vec<_> = repairs.fixed.iter().map(|path| path.to_string_lossy()).collect();
        let report = json!({
            "ok": count == 0,
            "enabled": app.settings().enabled,
            "hosts": findings.reports,
            "problems": findings.problems,
            "errors": findings.errors,
            "fixed": fixed,
            "remarks": findings.remarks,
        });
        Ok(Output { code: (count > 0).into(), ..Output::new(text, report) })
    }
}

impl Findings {
    fn gather(
        machine: &Machine,
        binary: &str,
        mut problems: Vec<Problem>,
        had_records: bool,
    ) -> Self {
        let records = match InstallRecords::load(machine) {
            Ok(records) => records,
            Err(error) => {
                problems.push(Problem::unreadable(&error));
                InstallRecords::default()
            }
        };
        let reports = examine_hosts(machine, &records, binary);
        problems.extend(own::examine(machine));
        if !reports.iter().any(Report::is_installed) {
            problems.push(not_installed(machine, &records));
        }
        let errors = latest_errors(machine);
        let remarks = remarks(machine, &records, has_lost_records(&reports, had_records));
        Self { reports, problems, errors, remarks }
    }

    fn problem_count(&self) -> usize {
        let in_hosts: usize = self.reports.iter().map(|report| report.problems.len()).sum();
        self.problems.len() + in_hosts
    }
}

fn examine_hosts(machine: &Machine, records: &InstallRecords, binary: &str) -> Vec<Report> {
    host_program::for_each_host(hosts::ALL, |host| host::examine(machine, host, records, binary))
}

fn repair(machine: &Machine, own: &OwnBinary) -> Result<Repairs> {
    let mut repairs = Repairs::default();
    let mut editor = Editor::open(machine, false)?;
    own.keep(machine)?;
    let binary = own.lasting.as_str();
    let reports = examine_hosts(machine, &editor.records, binary);
    for broken in reports.into_iter().flat_map(|report| report.mendable) {
        let mut target = install::target_of(machine, &broken)?;
        if !broken.project {
            target.binary = binary.into();
        }
        match install::install(&mut editor, &target, broken.mode) {
            Ok(outcome) => {
                repairs.fixed.extend(outcome.changes.into_iter().map(|change| change.path));
            }
            Err(error) => {
                let cure = "correct that, and run this again";
                repairs.failures.push(Problem::new(Code::NotFixed, error, cure));
            }
        }
    }
    drop(editor);
    repairs.deleted_logs = log::clear(&machine.store)?;
    Ok(repairs)
}

fn not_installed(machine: &Machine, records: &InstallRecords) -> Problem {
    let mut what = "inner-os is not installed for any host here".to_owned();
    if let Some(install) = records.installs.first() {
        what += &format!(", but for {} in {}", install.host, machine.show(&install.root));
    }
    let cure = "run `inner-os install --all`; if that finds no host, name one with --platform";
    Problem::new(Code::Unregistered, what, cure)
}

fn latest_errors(machine: &Machine) -> Vec<log::Entry> {
    let newest_first = log::read(&machine.store).into_iter().rev();
    newest_first.filter(|error| hosts::named(&error.source).is_err()).take(MAX_ERRORS).collect()
}

/// Whether one of the user's installs is missing from the records, or was before `--fix`.
fn has_lost_records(reports: &[Report], had_records: bool) -> bool {
    let mut installs = reports.iter().flat_map(|report| &report.installed);
    installs.any(|install| install.project.is_none() && (!install.recorded || !had_records))
}

/// What our records leave out or have lost track of. None of it keeps the voice from arriving here.
fn remarks(machine: &Machine, records: &InstallRecords, has_lost_records: bool) -> Vec<String> {
    let mut remarks = Vec::from_iter(gone_projects(machine, records));
    for install in &records.of_the_original {
        let root = machine.show(&install.root);
        remarks.push(format!(
            "The install for {} in {root} belongs to the home that this one was copied from.",
            install.host
        ));
    }
    if has_lost_records {
        remarks.push(LOST_RECORDS.into());
    }
    remarks
}

fn sign(is_well: bool) -> String {
    if is_well { paint(GOOD, "✓") } else { paint(BAD, "✗") }
}

fn is_unused(report: &Report) -> bool {
    !report.is_installed() && report.problems.is_empty()
}

fn draw_hosts(reports: &[Report]) -> String {
    let mut text = String::new();
    let mut absent = Vec::new();
    for report in reports {
        if !report.found && is_unused(report) {
            absent.push(report.host);
        } else {
            text += &draw_host(report);
        }
    }
    if !absent.is_empty() {
        text += &wrap_indented("- ", "", DIM, &format!("Not found: {}", absent.join(", ")));
    }
    text
}

fn draw_host(report: &Report) -> String {
    let mark = if is_unused(report) { "-".into() } else { sign(report.problems.is_empty()) };
    let version = paint(DIM, format!("({})", describe_version(report)));
    let mut text = format!("{mark} {} {version}\n", paint(BOLD, report.title));
    text += &wrap_indented("  ", "", PLAIN, &host_facts(report).join(", "));
    text += &draw_problems(&report.problems);
    text += &draw_errors(&report.errors);
    text
}

fn describe_version(report: &Report) -> String {
    let Some(version) = &report.version else {
        return "version unknown".into();
    };
    match report.tested_version {
        Some(tested) if version == tested => format!("{version}, as tested"),
        Some(tested) => format!("{version}; we tested {tested}"),
        None => format!("{version}; we could not test any"),
    }
}

fn host_facts(report: &Report) -> Vec<String> {
    let mut facts = Vec::new();
    for install in &report.installed {
        let what = match install.mode {
            Mode::Hooks if report.registered => "hooks registered",
            Mode::Hooks => "hooks incomplete",
            Mode::Static => "static copy",
            Mode::Statusline => "status line",
        };
        let scope = if install.project.is_some() { " in this project" } else { "" };
        facts.push(format!("{what}{scope}"));
    }
    if report.marketplace {
        facts.push("marketplace plugin".into());
    } else if report.installed.is_empty() {
        facts.push(format!("not installed (`inner-os install --platform {}`)", report.host));
    }
    if report.answers == Some(true) {
        facts.push("they work when tried".into());
    }
    if let Some(time) = report.last_fired {
        facts.push(format!("last used {}", ago(time)));
    } else if report.registered {
        facts.push("waiting for the first session".into());
    }
    if let Some(why) = report.silent {
        facts.push(format!("silent: {why}"));
    }
    facts
}

fn draw_home(app: &App, findings: &Findings) -> String {
    let title = paint(BOLD, "Settings, personas and plugins");
    let mut text = format!("{} {title}\n", sign(findings.problems.is_empty()));
    if app.machine.var("INNER_OS_HOME").is_some() {
        text += &wrap_indented("  ", "", WARN, HOME_IS_SET);
    }
    if !app.settings().enabled {
        text += &wrap_indented("  ", "", WARN, "inner-os is off: `inner-os on` turns it on");
    }
    for remark in &findings.remarks {
        text += &wrap_indented("  ", "", WARN, remark);
    }
    text += &draw_problems(&findings.problems);
    text += &draw_errors(&findings.errors);
    text
}

fn draw_problems(problems: &[Problem]) -> String {
    let mut text = String::new();
    for problem in problems {
        text += &wrap_indented("  ✗ ", "", BAD, &problem.what);
        text += &wrap_indented("    → ", "", WARN, &problem.cure);
    }
    text
}

fn draw_errors(errors: &[log::Entry]) -> String {
    let mut text = String::new();
    for error in errors {
        let line = format!("logged {} ({}): {}", ago(error.time), error.source, error.message);
        text += &wrap_indented("  ", "", DIM, &line);
    }
    text
}

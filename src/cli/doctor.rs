//! `doctor`

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::{App, Output};
use crate::app::doctor::host::{self, Report};
use crate::app::doctor::own;
use crate::app::install;
use crate::app::report::terminal::{
    BAD, BOLD, DIM, GOOD, PLAIN, WARN, ago, paint, plural, wrap_indented,
};
use crate::edit::editor::Editor;
use crate::edit::records::{InstallRecords, Mode};
use crate::hosts;
use crate::hosts::target::this_binary;
use crate::model::problem::Problem;
use crate::store::log;
use crate::util::error::Result;

/// Find out why the voice would not arrive; exit 1 if anything is wrong
#[derive(Args)]
pub struct Doctor {
    /// Apply the cures that are ours to apply, and clear the error log
    #[arg(long)]
    fix: bool,
}

impl Doctor {
    pub fn run(self, app: &App) -> Result<Output> {
        let (machine, binary) = (app.machine, this_binary(app.machine)?);
        let mut problems = Vec::new();
        let had_records = machine.store.installs().exists();
        let fixed = if self.fix { fix(app, &binary, &mut problems)? } else { vec![] };
        let cleared = if self.fix { log::clear(&machine.store)? } else { vec![] };
        let records = InstallRecords::load(machine)
            .map_err(|error| problems.push(Problem::unreadable(&error)))
            .unwrap_or_default();
        let reports = examine_hosts(app, &records, &binary);
        problems.extend(own::examine(machine));
        if reports.iter().all(|report| report.installed.is_empty()) {
            let elsewhere = records
                .installs
                .iter()
                .map(|it| format!(", but for {} in {}", it.host, machine.show(&it.root)));
            let what = format!(
                "inner-os is not installed for any host here{}",
                elsewhere.take(1).collect::<String>()
            );
            problems.push(Problem::new("unregistered", what, "run `inner-os install --all`"));
        }
        let errors: Vec<_> = log::read(&machine.store)
            .into_iter()
            .rev()
            .filter(|it| hosts::named(&it.source).is_err())
            .take(5)
            .collect();
        let count =
            problems.len() + reports.iter().map(|report| report.problems.len()).sum::<usize>();

        let mut text: String =
            fixed.iter().map(|path| format!("Fixed {}\n", machine.show(path))).collect();
        text.extend(cleared.iter().map(|path| format!("Deleted {}\n", machine.show(path))));
        let (present, absent): (Vec<_>, Vec<_>) = reports
            .iter()
            .partition(|it| it.found || !it.installed.is_empty() || !it.problems.is_empty());
        text.extend(present.into_iter().map(draw));
        if !absent.is_empty() {
            text += &wrap_indented(
                "- ",
                "",
                DIM,
                &format!(
                    "Not found: {}",
                    absent.iter().map(|it| it.host).collect::<Vec<_>>().join(", ")
                ),
            );
        }
        text += &format!(
            "{} {}\n",
            sign(problems.is_empty()),
            paint(BOLD, "Settings, personas and plugins")
        );
        if machine.var("INNER_OS_HOME").is_some() {
            text += &wrap_indented(
                "  ",
                "",
                WARN,
                "INNER_OS_HOME is set: a host started without it will use ~/.inner-os instead",
            );
        }
        if !app.settings().enabled {
            text += &wrap_indented("  ", "", WARN, "inner-os is off: `inner-os on` turns it on");
        }
        let mut users_own =
            reports.iter().flat_map(|report| &report.installed).filter(|it| it.project.is_none());
        let remarks = remarks(app, &records, users_own.any(|it| !it.recorded || !had_records));
        text.extend(remarks.iter().map(|remark| wrap_indented("  ", "", WARN, remark)));
        text += &(draw_problems(&problems) + &draw_errors(&errors));
        text += &if count == 0 {
            "No problems found.".into()
        } else {
            format!("{} found.", plural(count, "problem"))
        };
        let fixed: Vec<_> = fixed.iter().map(|path| path.to_string_lossy()).collect();
        let report = json!({"ok": count == 0, "enabled": app.settings().enabled, "hosts": reports, "problems": problems, "errors": errors, "fixed": fixed, "remarks": remarks});
        Ok(Output { failed: count > 0, ..Output::new(text, report) })
    }
}

fn examine_hosts(app: &App, records: &InstallRecords, binary: &str) -> Vec<Report> {
    let machine = app.machine;
    install::for_each_host(hosts::ALL, |host| host::examine(machine, host, records, binary))
}

/// Returns the files that it changed.
fn fix(app: &App, binary: &str, problems: &mut Vec<Problem>) -> Result<Vec<PathBuf>> {
    let (machine, mut fixed) = (app.machine, Vec::new());
    let mut editor = Editor::open(machine, false)?;
    for broken in
        examine_hosts(app, &editor.records, binary).into_iter().flat_map(|report| report.mendable)
    {
        let mut target = install::target_of(machine, &broken)?;
        if !broken.project {
            target.binary = binary.into();
        }
        match install::install(&mut editor, &target, broken.mode) {
            Ok(outcome) => fixed.extend(outcome.changes.into_iter().map(|change| change.path)),
            Err(error) => {
                problems.push(Problem::new("not_fixed", error, "correct that, and run this again"))
            }
        }
    }
    Ok(fixed)
}

/// What our records leave out or have lost track of. None of it keeps the voice from arriving here.
fn remarks(app: &App, records: &InstallRecords, had_lost_records: bool) -> Vec<String> {
    let machine = app.machine;
    let gone = records.installs.iter().filter(|install| install.is_gone());
    let mut remarks = Vec::from_iter(
        gone.map(|install| super::uninstall::gone(machine, install)).collect::<BTreeSet<_>>(),
    );
    for install in &records.of_the_original {
        let root = machine.show(&install.root);
        remarks.push(format!(
            "The install for {} in {root} belongs to the home that this one was copied from.",
            install.host
        ));
    }
    if had_lost_records {
        remarks.push(
            "Some installs were not in installs.json. `inner-os doctor --fix` records yours again, but not those in \
             projects: run `inner-os install --project` in each."
                .into(),
        );
    }
    remarks
}

fn sign(is_well: bool) -> String {
    if is_well { paint(GOOD, "✓") } else { paint(BAD, "✗") }
}

fn draw(report: &Report) -> String {
    let version = match (&report.version, report.tested_version) {
        (Some(version), Some(tested)) if version == tested => format!("{version}, as tested"),
        (Some(version), Some(tested)) => format!("{version}; we tested {tested}"),
        (Some(version), None) => format!("{version}; we could not test any"),
        (None, _) => "version unknown".into(),
    };
    let is_unused = report.installed.is_empty() && report.problems.is_empty();
    let mark = if is_unused { "-".into() } else { sign(report.problems.is_empty()) };
    let installed = report.installed.iter().map(|it| {
        let what = match it.mode {
            Mode::Hooks if report.registered => "hooks registered",
            Mode::Hooks => "hooks incomplete",
            Mode::Static => "static copy",
            Mode::Statusline => "status line",
        };
        format!("{what}{}", if it.project.is_some() { " in this project" } else { "" })
    });
    let facts = [
        report
            .installed
            .is_empty()
            .then(|| format!("not installed: `inner-os install --platform {}`", report.host)),
        (report.answers == Some(true)).then(|| "a sample is answered".into()),
        report
            .last_fired
            .map(|time| format!("last fired {}", ago(time)))
            .or(report.registered.then(|| "never fired yet".into())),
        report.silent.map(|why| format!("silent: {why}")),
    ];
    let facts = installed.chain(facts.into_iter().flatten()).collect::<Vec<_>>().join(", ");
    let heading =
        format!("{mark} {} {}\n", paint(BOLD, report.title), paint(DIM, format!("({version})")));
    heading
        + &wrap_indented("  ", "", PLAIN, &facts)
        + &draw_problems(&report.problems)
        + &draw_errors(&report.errors)
}

fn draw_problems(problems: &[Problem]) -> String {
    problems
        .iter()
        .map(|it| {
            wrap_indented("  ✗ ", "", BAD, &it.what) + &wrap_indented("    → ", "", WARN, &it.cure)
        })
        .collect()
}

fn draw_errors(errors: &[log::Entry]) -> String {
    errors
        .iter()
        .map(|it| {
            wrap_indented(
                "  ",
                "",
                DIM,
                &format!("logged {} ({}): {}", ago(it.time), it.source, it.message),
            )
        })
        .collect()
}

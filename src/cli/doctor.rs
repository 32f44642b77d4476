//! `doctor`

use clap::Args;
use serde_json::json;

use super::{App, Output};
use crate::doctor::host::{self, Report};
use crate::doctor::{Problem, own};
use crate::error::Result;
use crate::hosts;
use crate::install;
use crate::install::engine::Engine;
use crate::install::records::{Mode, Records};
use crate::install::site::this_binary;
use crate::report::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, WARN, ago, hang, paint, plural};
use crate::store::log;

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
        let fixed = if self.fix { fix(app, &binary, &mut problems)? } else { vec![] };
        let records = Records::load(&machine.store)
            .map_err(|error| problems.push(Problem::unreadable(&error)))
            .unwrap_or_default();
        let reports = examine_hosts(app, &records, &binary);
        problems.extend(own::examine(machine));
        if reports.iter().all(|report| report.installed.is_empty()) {
            let elsewhere =
                records.installs.iter().map(|it| format!(", but for {} in {}", it.host, machine.show(&it.root)));
            let what = format!("inner-os is not installed for any host here{}", elsewhere.take(1).collect::<String>());
            problems.push(Problem::new("unregistered", what, "run `inner-os install --all`"));
        }
        let errors: Vec<_> = log::read(&machine.store)
            .into_iter()
            .rev()
            .filter(|it| hosts::named(&it.source).is_err())
            .take(5)
            .collect();
        let count = problems.len() + reports.iter().map(|report| report.problems.len()).sum::<usize>();

        let mut text: String = fixed.iter().map(|path| format!("Fixed {}\n", machine.show(path))).collect();
        let (present, absent): (Vec<_>, Vec<_>) = reports.iter().partition(|it| it.found || !it.installed.is_empty());
        text.extend(present.into_iter().map(draw));
        if !absent.is_empty() {
            text += &hang(
                "- ",
                "",
                DIM,
                &format!("Not found: {}", absent.iter().map(|it| it.host).collect::<Vec<_>>().join(", ")),
            );
        }
        text += &format!("{} {}\n", sign(problems.is_empty()), paint(BOLD, "Settings, personas and plugins"));
        if machine.var("INNER_OS_HOME").is_some() {
            text +=
                &hang("  ", "", WARN, "INNER_OS_HOME is set: a host started without it will use ~/.inner-os instead");
        }
        if !app.settings().enabled {
            text += &hang("  ", "", WARN, "inner-os is off: `inner-os on` turns it on");
        }
        text += &(draw_problems(&problems) + &draw_errors(&errors));
        text += &if count == 0 { "No problems found.".into() } else { format!("{} found.", plural(count, "problem")) };
        let report = json!({"ok": count == 0, "enabled": app.settings().enabled, "hosts": reports, "problems": problems, "errors": errors, "fixed": fixed});
        Ok(Output { failed: count > 0, ..Output::new(text, report) })
    }
}

/// Side by side, as some hosts take seconds to say their version.
fn examine_hosts(app: &App, records: &Records, binary: &str) -> Vec<Report> {
    let machine = app.machine;
    std::thread::scope(|scope| {
        let running: Vec<_> =
            hosts::ALL.iter().map(|host| scope.spawn(|| host::examine(machine, *host, records, binary))).collect();
        running
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn fix(app: &App, binary: &str, problems: &mut Vec<Problem>) -> Result<Vec<std::path::PathBuf>> {
    let (machine, mut fixed) = (app.machine, Vec::new());
    let mut engine = Engine::open(&machine.store, false)?;
    for broken in examine_hosts(app, &engine.records, binary).into_iter().flat_map(|report| report.mendable) {
        let mut site = install::site_of(machine, &broken)?;
        if !broken.project {
            site.binary = binary.into();
        }
        match install::install(&mut engine, &site, broken.mode) {
            Ok(outcome) => fixed.extend(outcome.changes.into_iter().map(|change| change.path)),
            Err(error) => problems.push(Problem::new("not_fixed", error, "correct that, and run this again")),
        }
    }
    log::clear(&machine.store)?;
    Ok(fixed)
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
        report.installed.is_empty().then(|| format!("not installed: `inner-os install --platform {}`", report.host)),
        (report.answers == Some(true)).then(|| "a sample is answered".into()),
        report
            .last_fired
            .map(|time| format!("last fired {}", ago(time)))
            .or(report.registered.then(|| "never fired yet".into())),
        report.silent.map(|why| format!("silent: {why}")),
    ];
    let facts = installed.chain(facts.into_iter().flatten()).collect::<Vec<_>>().join(", ");
    let heading = format!("{mark} {} {}\n", paint(BOLD, report.title), paint(DIM, format!("({version})")));
    heading + &hang("  ", "", PLAIN, &facts) + &draw_problems(&report.problems) + &draw_errors(&report.errors)
}

fn draw_problems(problems: &[Problem]) -> String {
    problems.iter().map(|it| hang("  ✗ ", "", BAD, &it.what) + &hang("    → ", "", WARN, &it.cure)).collect()
}

fn draw_errors(errors: &[log::Entry]) -> String {
    errors
        .iter()
        .map(|it| hang("  ", "", DIM, &format!("logged {} ({}): {}", ago(it.time), it.source, it.message)))
        .collect()
}

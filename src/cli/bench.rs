//! `bench`

use std::io::{self, Write};

use chrono::{SubsecRound, Utc};
use clap::Args;

use super::help::host_names;
use super::{App, Output};
use crate::app::bench::{self, Outcome, Run};
use crate::app::report::terminal::{
    BAD, DIM, GOOD, WARN, bar, bytes, clock, paint, table, truncate_to_width, wrap_indented,
};
use crate::config::machine::Machine;
use crate::config::settings::Layers;
use crate::hosts::{self, Host};
use crate::util::error::{Result, fail};
use crate::util::json_lines;

const QUICK_TASKS: usize = 2;
const HOST_COLUMNS: usize = 11;
const PERSONA_COLUMNS: usize = 10;

/// See how your own model takes to the voice; this spends your tokens
#[derive(Args)]
pub struct Bench {
    /// The host to run the tasks through
    #[arg(
        long,
        value_name = "NAME",
        required_unless_present = "trend",
        value_parser = host_names(),
        ignore_case = true
    )]
    host: Option<String>,
    /// Two tasks instead of six
    #[arg(long)]
    quick: bool,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
    /// Show earlier runs instead
    #[arg(long)]
    trend: bool,
}

impl Bench {
    pub fn run(self, app: &App) -> Result<Output> {
        match self.host.as_deref() {
            Some(name) if !self.trend => self.run_tasks(app.machine, name),
            name => Ok(trend(app, name)),
        }
    }

    fn run_tasks(&self, machine: &Machine, host_name: &str) -> Result<Output> {
        let settings = Layers::load(machine, None).settings;
        let host = hosts::named(host_name)?;
        if !bench::supports(host) {
            fail!("bench cannot drive {host_name}; it can drive {}", supported_hosts());
        }
        let Some(program) = host.programs.iter().find_map(|name| machine.program(name)) else {
            fail!("{} is not on the PATH", host.programs[0])
        };
        let mut tasks = bench::tasks();
        if self.quick {
            tasks.truncate(QUICK_TASKS);
        }
        self.confirm(host, tasks.len())?;

        let mut outcomes = Vec::new();
        for task in &tasks {
            writeln!(io::stderr(), "Running {}…", task.name)?;
            outcomes.push(task.run(machine, host, &program)?);
        }
        let run = Run {
            v: 1,
            time: Utc::now().trunc_subsecs(0),
            host: host_name.into(),
            persona: settings.persona,
            frequency: settings.frequency.name().into(),
            tasks: outcomes,
        };
        json_lines::append(&machine.store.bench_history(), &[&run])?;

        let mut rows = vec![header(&["task", "solved", "asides", "leaks", "score", "sent"])];
        rows.extend(run.tasks.iter().map(task_row));
        let text = table(rows) + &receipts(&run.tasks);
        Ok(Output::new(text, run))
    }

    /// Warns of the cost, and fails unless the user agrees to it.
    fn confirm(&self, host: &Host, task_count: usize) -> Result<()> {
        let mut stderr = io::stderr();
        writeln!(
            stderr,
            "This runs {task_count} small tasks through {} and your own model, \
             which spends your tokens.",
            host.title
        )?;
        if self.yes {
            return Ok(());
        }
        write!(stderr, "Go on? [y/N] ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            fail!("nothing was run; --yes skips the question");
        }
        Ok(())
    }
}

fn supported_hosts() -> String {
    let supported = hosts::ALL.iter().filter(|host| bench::supports(host));
    let names: Vec<_> = supported.map(|host| host.name).collect();
    names.join(" and ")
}

fn header(titles: &[&str]) -> Vec<String> {
    titles.iter().map(|title| paint(DIM, title)).collect()
}

fn task_row(outcome: &Outcome) -> Vec<String> {
    let solved = if outcome.solved {
        paint(GOOD, "yes")
    } else if outcome.impossible {
        paint(DIM, "cannot be")
    } else {
        paint(BAD, "no")
    };
    vec![
        outcome.task.clone(),
        solved,
        outcome.asides.to_string(),
        outcome.leaks.to_string(),
        format!("{:.1}", outcome.score),
        bytes(outcome.injected_bytes),
    ]
}

fn receipts(outcomes: &[Outcome]) -> String {
    let mut text = format!("\n{}\n", paint(DIM, "receipts"));
    for outcome in outcomes {
        let lead = format!("{:<18}", outcome.task);
        if outcome.receipt.is_empty() {
            text += &wrap_indented(&lead, "", DIM, "nothing to check");
        } else {
            text += &wrap_indented(&lead, "", WARN, &outcome.receipt.join(" "));
        }
    }
    text
}

fn trend(app: &App, host_name: Option<&str>) -> Output {
    let mut runs = bench::history(&app.machine.store);
    if let Some(name) = host_name {
        runs.retain(|run| run.host == name);
    }
    if runs.is_empty() {
        return Output::new("No bench has been run yet.", runs);
    }
    let mut rows = vec![header(&["", "host", "persona", "solved", "asides", "leaks", "score"])];
    rows.extend(runs.iter().map(trend_row));
    Output::new(table(rows), runs)
}

fn trend_row(run: &Run) -> Vec<String> {
    let solved = total(run, |task| task.solved.into());
    let asides = total(run, |task| task.asides.into());
    let leaks = total(run, |task| task.leaks as f64);
    let mean_score = total(run, |task| task.score) / run.tasks.len().max(1) as f64;
    vec![
        clock(run.time, "%b %e"),
        truncate_to_width(&run.host, HOST_COLUMNS),
        truncate_to_width(&run.persona, PERSONA_COLUMNS),
        format!("{solved}/{}", run.tasks.iter().filter(|task| !task.impossible).count()),
        asides.to_string(),
        leaks.to_string(),
        format!("{} {mean_score:.1}", bar(mean_score)),
    ]
}

fn total(run: &Run, figure: fn(&Outcome) -> f64) -> f64 {
    // An empty `sum` of floats is -0.
    run.tasks.iter().map(figure).fold(0.0, |sum, figure| sum + figure)
}

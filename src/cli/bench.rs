//! `bench`

use std::io::Write;

use chrono::{SubsecRound, Utc};
use clap::Args;

use super::{App, Output};
use crate::app::bench::{self, Outcome, Run};
use crate::app::report::terminal::{
    BAD, DIM, GOOD, bar, bytes, clock, paint, table, truncate_to_width,
};
use crate::hosts;
use crate::util::error::{Result, fail};
use crate::util::json_lines;

/// See how your own model takes to the voice; this spends your tokens
#[derive(Args)]
pub struct Bench {
    /// The host to run the tasks through
    #[arg(long, value_name = "NAME", required_unless_present = "trend", value_parser = super::help::host_names(), ignore_case = true)]
    host: Option<String>,
    /// Two tasks instead of five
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
        let (machine, settings) =
            (app.machine, crate::config::settings::Layers::load(app.machine, None).settings);
        let Some(name) = self.host.as_deref().filter(|_| !self.trend) else {
            return Ok(trend(app, self.host.as_deref()));
        };
        let host = hosts::named(name)?;
        if !bench::supports(host) {
            let able: Vec<_> =
                hosts::ALL.iter().filter(|it| bench::supports(**it)).map(|it| it.name).collect();
            fail!("bench cannot drive {name}; it can drive {}", able.join(" and "));
        }
        let Some(program) = host.programs.iter().find_map(|it| machine.program(it)) else {
            fail!("{} is not on the PATH", host.programs[0])
        };
        let tasks: Vec<_> =
            bench::tasks().into_iter().take(if self.quick { 2 } else { usize::MAX }).collect();
        let mut stderr = std::io::stderr();
        writeln!(
            stderr,
            "This runs {} small tasks through {} and your own model, which spends your tokens.",
            tasks.len(),
            host.title
        )?;
        if !self.yes {
            write!(stderr, "Go on? [y/N] ")?;
            let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
            if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
                fail!("nothing was run; --yes skips the question");
            }
        }
        let outcomes = tasks.iter().map(|task| {
            writeln!(stderr, "Running {}…", task.name)?;
            task.run(machine, host, &program)
        });
        let tasks = outcomes.collect::<Result<Vec<_>>>()?;
        let (persona, frequency) = (settings.persona, settings.frequency.name().into());
        let run = Run {
            v: 1,
            time: Utc::now().trunc_subsecs(0),
            host: name.into(),
            persona,
            frequency,
            tasks,
        };
        json_lines::append(&machine.store.bench_history(), &[&run])?;
        let header =
            ["task", "solved", "asides", "leaks", "score", "added"].map(|it| paint(DIM, it)).into();
        Ok(Output::new(table([header].into_iter().chain(run.tasks.iter().map(row))), run))
    }
}

fn row(it: &Outcome) -> Vec<String> {
    let solved = if it.solved { paint(GOOD, "yes") } else { paint(BAD, "no") };
    vec![
        it.task.clone(),
        solved,
        it.asides.to_string(),
        it.leaks.to_string(),
        format!("{:.1}", it.score),
        bytes(it.injected_bytes),
    ]
}

fn trend(app: &App, host: Option<&str>) -> Output {
    let runs: Vec<_> = bench::history(&app.machine.store)
        .into_iter()
        .filter(|run| host.is_none_or(|it| it == run.host))
        .collect();
    let rows = runs.iter().map(|run| {
        let sum = |figure: fn(&Outcome) -> f64| run.tasks.iter().map(figure).sum::<f64>();
        let score = sum(|it| it.score) / run.tasks.len().max(1) as f64;
        vec![
            clock(run.time, "%b %e"),
            truncate_to_width(&run.host, 11),
            truncate_to_width(&run.persona, 10),
            format!("{}/{}", sum(|it| it.solved.into()), run.tasks.len()),
            sum(|it| it.asides.into()).to_string(),
            sum(|it| it.leaks as f64).to_string(),
            format!("{} {score:.1}", bar(score)),
        ]
    });
    let header = ["", "host", "persona", "solved", "asides", "leaks", "score"]
        .map(|it| paint(DIM, it))
        .into();
    let text = if runs.is_empty() {
        "No bench has been run yet.".into()
    } else {
        table([header].into_iter().chain(rows))
    };
    Output::new(text, &runs)
}

//! Saying what an install or an uninstall did.

use serde_json::json;

use super::Output;
use crate::app::report::terminal::{BAD, BOLD, DIM, GOOD, WARN, paint, wrap_indented};
use crate::config::machine::Machine;
use crate::edit::disk::{Action, Change};
use crate::hosts::Host;
use crate::model::problem::Problem;
use crate::util::error::Result;

/// What happened at one host.
#[derive(Default, serde::Serialize)]
pub struct Entry {
    pub host: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub changes: Vec<Change>,
    pub advice: Vec<String>,
    /// What will keep the voice from arriving, although it is installed.
    pub problems: Vec<Problem>,
    pub error: Option<String>,
}

impl Entry {
    pub fn at(host: &Host) -> Self {
        Self { host: host.name, title: host.title, ..Self::default() }
    }

    pub fn note(&mut self, result: Result<Vec<Change>>) {
        match result {
            Ok(changes) => self.changes.extend(changes),
            Err(error) => self.error = Some(error.to_string()),
        }
    }

    pub fn add_problem(&mut self, problem: Problem) {
        self.advice.push(format!("{}: {}.", problem.what, problem.cure));
        // A second registration costs time, but the voice arrives.
        if problem.code != "twice" {
            self.problems.push(problem);
        }
    }

    fn draw(&self, machine: &Machine, dry_run: bool) -> String {
        let (sign, style) = match self {
            Self { error: Some(_), .. } => ("✗", BAD),
            _ if !self.problems.is_empty() => ("!", WARN),
            _ => ("✓", GOOD),
        };
        let idle = if self.changes.is_empty() && self.error.is_none() {
            ": nothing to change"
        } else {
            ""
        };
        let mut text = format!("{} {}{idle}\n", paint(style, sign), paint(BOLD, self.title));
        for change in &self.changes {
            let verb = match (change.action, dry_run) {
                (Action::Retire, true) => "would move to the backups",
                (Action::Retire, false) => "moved to the backups",
                (_, true) => {
                    text += &change.diff();
                    continue;
                }
                (Action::Create, _) => "wrote",
                (Action::Edit, _) => "edited",
                (Action::Remove, _) => "removed",
            };
            text += &format!("  {} {}\n", paint(DIM, verb), machine.show(&change.path));
        }
        text.extend(
            self.error
                .iter()
                .flat_map(|error| error.lines())
                .map(|line| format!("  {}\n", paint(BAD, line))),
        );
        text + &self
            .advice
            .iter()
            .map(|advice| wrap_indented("  → ", "", WARN, advice))
            .collect::<String>()
    }
}

pub fn report(
    machine: &Machine,
    own: Entry,
    hosts: Vec<Entry>,
    dry_run: bool,
    closing: &str,
    mut report: serde_json::Value,
) -> Output {
    let has_news = !own.changes.is_empty() || own.error.is_some() || !own.advice.is_empty();
    let entries: Vec<_> = hosts.iter().chain(has_news.then_some(&own)).collect();
    let text: String = entries.iter().map(|entry| entry.draw(machine, dry_run)).collect();
    let failed = entries.iter().any(|entry| entry.error.is_some());
    if dry_run {
        report["diff"] = entries
            .iter()
            .flat_map(|entry| &entry.changes)
            .map(Change::diff)
            .collect::<String>()
            .into();
    }
    (report["dry_run"], report["hosts"], report["settings"]) =
        (json!(dry_run), json!(hosts), json!(own));
    Output {
        failed,
        ..Output::new(text + closing + if dry_run { "Nothing was written.\n" } else { "" }, report)
    }
}

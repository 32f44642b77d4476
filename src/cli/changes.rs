//! Saying what an install or an uninstall did.

use serde::Serialize;
use serde_json::{Value, json};

use super::Output;
use crate::app::report::terminal::{BAD, BOLD, DIM, GOOD, WARN, paint, wrap_indented};
use crate::config::machine::Machine;
use crate::edit::disk::{Action, Change};
use crate::hosts::Host;
use crate::model::problem::{Code, Problem};
use crate::util::error::Result;

/// What happened at one host, or in the home folder of inner-os.
#[derive(Default, Serialize)]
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
    pub fn for_host(host: &Host) -> Self {
        Self { host: host.name, title: host.title, ..Self::default() }
    }

    pub fn for_home(title: &'static str) -> Self {
        Self { host: "inner-os", title, ..Self::default() }
    }

    pub fn record(&mut self, result: Result<Vec<Change>>) {
        match result {
            Ok(changes) => changes.into_iter().for_each(|change| self.add_change(change)),
            Err(error) => self.error = Some(error.to_string()),
        }
    }

    /// Several steps may edit one file. It is shown once.
    fn add_change(&mut self, change: Change) {
        let is_same_file = |earlier: &&mut Change| {
            earlier.path == change.path && earlier.after.is_some() && change.after.is_some()
        };
        match self.changes.iter_mut().find(is_same_file) {
            Some(earlier) => earlier.after = change.after,
            None => self.changes.push(change),
        }
    }

    pub fn add_problem(&mut self, problem: Problem) {
        self.advice.push(format!("{}: {}.", problem.what, problem.cure));
        // A second registration costs time, but the voice arrives.
        if problem.code != Code::Twice {
            self.problems.push(problem);
        }
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    pub fn has_news(&self) -> bool {
        !self.changes.is_empty() || !self.advice.is_empty() || self.has_failed()
    }

    fn draw(&self, machine: &Machine, dry_run: bool) -> String {
        let mut text = self.heading();
        for change in &self.changes {
            text += &draw_change(machine, change, dry_run);
        }
        if let Some(error) = &self.error {
            for line in error.lines() {
                text += &format!("  {}\n", paint(BAD, line));
            }
        }
        for advice in &self.advice {
            text += &wrap_indented("  → ", "", WARN, advice);
        }
        text
    }

    fn heading(&self) -> String {
        let sign = if self.has_failed() {
            paint(BAD, "✗")
        } else if self.problems.is_empty() {
            paint(GOOD, "✓")
        } else {
            paint(WARN, "!")
        };
        let is_unchanged = self.changes.is_empty() && !self.has_failed();
        let suffix = if is_unchanged { ": nothing to change" } else { "" };
        format!("{sign} {}{suffix}\n", paint(BOLD, self.title))
    }
}

fn draw_change(machine: &Machine, change: &Change, dry_run: bool) -> String {
    let verb = match change.action {
        Action::Retire if dry_run => "would move to the backups",
        Action::Retire => "moved to the backups",
        _ if dry_run => return change.diff(),
        Action::Create => "wrote",
        Action::Edit => "edited",
        Action::Remove => "removed",
    };
    format!("  {} {}\n", paint(DIM, verb), machine.show(&change.path))
}

/// `facts` are the command's own JSON fields, which come first.
pub fn report(
    machine: &Machine,
    home_entry: &Entry,
    host_entries: &[Entry],
    dry_run: bool,
    closing: &str,
    mut facts: Value,
) -> Output {
    let mut shown: Vec<_> = host_entries.iter().collect();
    if home_entry.has_news() {
        shown.push(home_entry);
    }
    let mut text: String = shown.iter().map(|entry| entry.draw(machine, dry_run)).collect();
    text += closing;
    if dry_run {
        text += "Nothing was written.\n";
        let changes = shown.iter().flat_map(|entry| &entry.changes);
        let diff: String = changes.map(Change::diff).collect();
        facts["diff"] = diff.into();
    }
    facts["dry_run"] = json!(dry_run);
    facts["hosts"] = json!(host_entries);
    facts["settings"] = json!(home_entry);
    let failed = shown.iter().any(|entry| entry.has_failed());
    Output { code: failed.into(), ..Output::new(text, facts) }
}

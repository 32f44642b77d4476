//! `rule list`, and how a rule is shown.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::app::report::terminal::{BAD, BOLD, DIM, PLAIN, WARN, paint, wrap_indented};
use crate::cli::{App, Output};
use crate::config::rule_book::RuleBook;
use crate::model::filename;
use crate::model::rule::{Rule, RuleOrigin, Subject};
use crate::util::{os, paths};

/// A rule, and where it stands.
pub struct Listed {
    pub rule: Rule,
    pub file: PathBuf,
    /// The rule's place among the rules that hold in this folder, counting from 1. `None` for a
    /// rule of another folder.
    pub number: Option<usize>,
}

impl Listed {
    /// The user's rules, then those of each folder from here upwards.
    pub fn here(app: &App, book: &RuleBook) -> Vec<Self> {
        let roots = book.roots_of(&filename::of(&folder(app)));
        let mut all = Vec::new();
        for file in book.files_under(&roots) {
            for rule in &file.list {
                all.push(Self {
                    rule: rule.clone(),
                    file: file.path.clone(),
                    number: Some(all.len() + 1),
                });
            }
        }
        all
    }

    pub fn place(&self, app: &App) -> String {
        place_of(app, &self.file, &self.rule)
    }

    pub fn draw(&self, app: &App) -> String {
        let number = self.number.map_or("-".into(), |number| number.to_string());
        let mut text =
            wrap_indented(&paint(DIM, format!("{number:<4}")), "", BOLD, &summary(&self.rule));
        if let Some(say) = &self.rule.say {
            text += &wrap_indented("    ", "", PLAIN, say);
        }
        text + &wrap_indented("    ", "", DIM, &self.place(app))
    }

    pub fn describe(&self) -> Value {
        let mut entry = json!(self.rule);
        entry["number"] = json!(self.number);
        entry["file"] = paths::text(&self.file).into();
        entry
    }
}

/// The folder whose rules are meant.
pub fn folder(app: &App) -> PathBuf {
    if app.chat.is_some() { app.project.clone() } else { os::real_path(&app.machine.cwd) }
}

/// In a shell, the faults of the user's and the project's own file have gone to stderr.
pub fn draw_warnings(app: &App, book: &RuleBook) -> String {
    let own = app.chat.iter().flat_map(|_| app.layers.warnings.clone());
    own.chain(book.warnings()).map(|warning| wrap_indented("", "", BAD, &warning)).collect()
}

pub fn run(app: &App, book: &RuleBook, only_projects: bool) -> Output {
    let rules = Listed::here(app, book);
    let is_shown = |listed: &&Listed| !only_projects || listed.rule.origin == RuleOrigin::Project;
    let shown: Vec<_> = rules.iter().filter(is_shown).collect();
    let mut text: String = shown.iter().map(|listed| listed.draw(app)).collect();
    if shown.is_empty() {
        text += "No rules. `inner-os rule add --help` shows how to state one.\n";
    }
    if !app.settings().project_rules {
        text += &wrap_indented("", "", WARN, "Projects' rules are off, as project_rules is false.");
    }
    text += &draw_warnings(app, book);
    Output::new(text, shown.into_iter().map(Listed::describe).collect::<Vec<_>>())
}

pub fn place_of(app: &App, file: &Path, rule: &Rule) -> String {
    match rule.origin {
        RuleOrigin::Session => "this session".into(),
        _ => format!("{}:{}", app.machine.show(file), rule.line),
    }
}

pub fn summary(rule: &Rule) -> String {
    let Subject { commands, paths, text } = &rule.subject;
    let paths = paths.join(", ");
    let subject = match text {
        Some(text) if paths.is_empty() => format!("new text `{text}`"),
        Some(text) => format!("new text `{text}` in {paths}"),
        None if commands.is_empty() => format!("changes to {paths}"),
        None => format!("`{}`", commands.join("`, `")),
    };
    let unless = if rule.unless.is_some() { ", unless checked" } else { "" };
    format!("{} {subject}{unless}", <&str>::from(rule.action))
}

//! `rule add` and `rule remove`

use std::path::Path;

use clap::Args;
use serde_json::json;
use strum::VariantArray;

use super::Scope;
use super::list::{Listed, place_of, summary};
use crate::app::report::terminal::{PLAIN, WARN, wrap_indented};
use crate::cli::config::{edit_file, gate_advice};
use crate::cli::help::one_of;
use crate::cli::{App, Output};
use crate::config::machine::PROJECT_FILE;
use crate::config::rule_book::RuleBook;
use crate::config::settings::{rule_edits, rule_subject};
use crate::engine::rules::SAY_CHARS;
use crate::model::rule::{Exception, Rule, RuleAction, RuleOrigin};
use crate::util::error::{Result, fail};
use crate::util::paths;
use crate::util::text::{label, non_empty};

#[derive(Args)]
pub struct Add {
    /// The first words of a command; * is a wildcard
    #[arg(conflicts_with_all = ["command", "path", "text"])]
    pub words: Vec<String>,
    /// The first words of a command. Give it again for another
    #[arg(long, value_name = "WORDS")]
    command: Vec<String>,
    /// The files that a call changes, such as 'db/migrations/**'. Give it again for others
    #[arg(long, value_name = "PATTERN")]
    path: Vec<String>,
    /// A regular expression for the text that a call adds to a file
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    text: Option<String>,
    /// What happens [default: remind]
    #[arg(long, value_parser = one_of(RuleAction::VARIANTS), ignore_case = true)]
    action: Option<RuleAction>,
    /// Only while code is failing or unchecked
    #[arg(long, value_parser = one_of(Exception::VARIANTS), ignore_case = true)]
    unless: Option<Exception>,
    /// What the model is told
    #[arg(long, value_name = "TEXT")]
    say: Option<String>,
}

impl Add {
    pub(super) fn run(mut self, app: &App, book: &RuleBook, scope: &Scope) -> Result<Output> {
        let (origin, store) = (scope.origin, &app.machine.store);
        self.command.extend(non_empty(self.words.join(" ")));
        let rule = Rule {
            subject: rule_subject::of(&self.command, &self.path, self.text.as_deref())?,
            action: self.action.unwrap_or_default(),
            unless: self.unless,
            say: self.say,
            origin,
            line: 0,
        };
        let path = match (origin, &scope.session) {
            (RuleOrigin::Project, _) => app.project.join(PROJECT_FILE),
            (RuleOrigin::Session, Some(id)) => store.session_rules(id),
            _ => store.config(),
        };
        let is_the_same = |known: &Listed| {
            known.file == path
                && (&known.rule.subject, known.rule.unless) == (&rule.subject, rule.unless)
        };
        if let Some(known) = Listed::here(app, book).into_iter().find(is_the_same) {
            let (place, name) = (known.place(app), label(&rule.subject.name()));
            fail!("{place} has a rule for '{name}' already: remove that first");
        }
        edit_file(app, origin, &path, |old| rule_edits::with_rule(&path, old, &rule))?;

        let added = format!("Added to {}: {}", file_name(app, &path, &rule), summary(&rule));
        let mut text = wrap_indented("", "", PLAIN, &added);
        if rule.say.as_ref().is_some_and(|say| say.chars().count() > SAY_CHARS) {
            let caveat =
                format!("The model gets the first {SAY_CHARS} characters of what it says.");
            text += &wrap_indented("", "", WARN, &caveat);
        }
        if origin == RuleOrigin::Project && !app.settings().project_rules {
            text += &wrap_indented(
                "",
                "",
                WARN,
                "It does not apply to you, as project_rules is false.",
            );
        } else if rule.can_stop_a_call() {
            text += &gate_advice(app);
        }
        Ok(Output::new(text, json!({"added": rule, "file": paths::text(&path)})))
    }
}

pub fn remove(app: &App, book: &RuleBook, origin: RuleOrigin, given: &str) -> Result<Output> {
    let given = given.trim();
    if given.is_empty() {
        fail!("give a rule's pattern, or its number from `inner-os rule list`");
    }
    let mut meant = Listed::here(app, book);
    meant.retain(|it| it.rule.subject.name() == given || given.parse().ok() == it.number);
    // A session's rules are the user's too.
    let is_in_scope = |it: &Listed| {
        it.rule.origin == origin
            || (origin, it.rule.origin) == (RuleOrigin::User, RuleOrigin::Session)
    };
    if let Some(first) = meant.first().filter(|_| !meant.iter().any(is_in_scope)) {
        let advice = match (first.rule.origin, origin) {
            (RuleOrigin::Project, _) => "add --project",
            (_, RuleOrigin::Project) => "leave out --project",
            _ => "leave out --session",
        };
        fail!("that rule is at {}: {advice} to remove it", first.place(app));
    }
    meant.retain(is_in_scope);
    let [Listed { rule, file, .. }] = &meant[..] else {
        let how_many = if meant.is_empty() { "no rule is" } else { "several rules are" };
        fail!("{how_many} '{}': give a number from `inner-os rule list`", label(given));
    };
    edit_file(app, rule.origin, file, |old| rule_edits::without_rule(file, old, rule.line))?;
    let line = format!("Removed from {}: {}", file_name(app, file, rule), summary(rule));
    Ok(Output::new(
        wrap_indented("", "", PLAIN, &line),
        json!({"removed": rule, "file": paths::text(file)}),
    ))
}

fn file_name(app: &App, file: &Path, rule: &Rule) -> String {
    match rule.origin {
        RuleOrigin::Session => place_of(app, file, rule),
        _ => app.machine.show(file),
    }
}

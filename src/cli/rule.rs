//! `rule`

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use strum::VariantArray;

use super::config::gate_advice;
use super::help::one_of;
use super::{App, Output};
use crate::app::report::terminal::{BAD, BOLD, DIM, PLAIN, WARN, paint, wrap_indented};
use crate::config::machine::PROJECT_FILE;
use crate::config::settings::{file, rules};
use crate::engine::Place;
use crate::engine::rules::holds;
use crate::engine::rules::matching::{self, LineBefore, Match};
use crate::model::rule::{Exception, Rule, RuleAction, RuleOrigin, Subject};
use crate::model::tool::{Tool, ToolKind};
use crate::shell;
use crate::store::state;
use crate::util::error::{Result, fail};
use crate::util::text::{label, non_empty};
use crate::util::{files, os, paths};

/// State a rule for commands or files, once for every host
#[derive(Args)]
#[command(after_help = "Examples:\n  \
    inner-os rule add 'npm install' --action deny --say 'Use pnpm.' --project\n  \
    inner-os rule add --path 'db/migrations/**' --action ask\n  \
    inner-os rule test 'cd web && npm install'")]
pub struct RuleCommand {
    #[command(subcommand)]
    action: Option<Action>,
    /// The project's rules in .inner-os.toml, rather than yours
    #[arg(long, global = true)]
    project: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Your rules and the project's
    List,
    /// Add a rule
    Add(Add),
    /// Remove a rule, by its number in the list or by its pattern
    Remove {
        #[arg(required = true)]
        rule: Vec<String>,
    },
    /// Show which rules a command would run into, and why
    Test {
        /// An edit of this file, instead of a command
        #[arg(long, conflicts_with = "command")]
        path: Option<String>,
        #[arg(required_unless_present = "path", trailing_var_arg = true)]
        command: Vec<String>,
    },
}

#[derive(Args)]
struct Add {
    /// The first words of a command; * is a wildcard
    #[arg(conflicts_with_all = ["command", "path"])]
    words: Vec<String>,
    /// The same, as a flag
    #[arg(long, value_name = "WORDS")]
    command: Option<String>,
    /// The files that a call changes, such as 'db/migrations/**'
    #[arg(long, value_name = "PATTERN")]
    path: Option<String>,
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

impl RuleCommand {
    pub fn changes_rules(&self) -> bool {
        matches!(self.action, Some(Action::Add(_) | Action::Remove { .. }))
    }

    pub fn run(self, app: &App) -> Result<Output> {
        let origin = if self.project { RuleOrigin::Project } else { RuleOrigin::User };
        let mut shown = app.layers.rules.clone();
        shown.retain(|rule| !self.project || rule.origin == origin);
        match self.action.unwrap_or(Action::List) {
            Action::List => Ok(list(app, &shown)),
            Action::Add(add) => add.run(app, origin),
            Action::Remove { rule } => remove(app, origin, &rule.join(" ")),
            Action::Test { path: Some(path), .. } => {
                Ok(test(app, &shown, &Tool::new("Edit", ToolKind::Edit, &path, 0)))
            }
            Action::Test { mut command, .. } => {
                // All that follows the command's first word is taken for its own, our flags too.
                let mut wants_json = false;
                while let Some(flag) =
                    command.pop_if(|word| word == "--json" || word == "--project")
                {
                    wants_json |= flag == "--json";
                    shown.retain(|rule| flag == "--json" || rule.origin == RuleOrigin::Project);
                }
                let output = test(app, &shown, &shell::tool("Shell", &as_a_line(command)));
                Ok(if wants_json {
                    Output { text: format!("{:#}", output.json), ..output }
                } else {
                    output
                })
            }
        }
    }
}

impl Add {
    fn run(self, app: &App, origin: RuleOrigin) -> Result<Output> {
        let command = self.command.or(non_empty(self.words.join(" ")));
        let rule = Rule {
            subject: rules::subject(
                command.as_deref().map(str::trim),
                self.path.as_deref().map(str::trim),
            )?,
            action: self.action.unwrap_or_default(),
            unless: self.unless,
            say: self.say,
            origin,
            line: 0,
        };
        let mut same = app
            .layers
            .rules
            .iter()
            .filter(|known| known.origin == origin && known.subject == rule.subject);
        if let Some(known) = same.find(|known| known.unless == rule.unless) {
            fail!(
                "{} has a rule for '{}' already: remove that first",
                place_of(app, known),
                label(rule.pattern())
            );
        }
        let path = edit(app, origin, |path, old| rules::with_rule(path, old, &rule))?;

        let mut text = wrap_indented(
            "",
            "",
            PLAIN,
            &format!("Added to {}: {}", app.machine.show(&path), summary(&rule)),
        );
        if origin == RuleOrigin::Project && !app.settings().project_rules {
            text += &wrap_indented(
                "",
                "",
                WARN,
                "It does not apply to you, as project_rules is false.",
            );
        } else if rule.needs_gate() {
            text += &gate_advice(app);
        }
        Ok(Output::new(text, json!({"added": rule, "file": paths::text(&path)})))
    }
}

fn list(app: &App, shown: &[Rule]) -> Output {
    let mut text = String::new();
    let mut report = Vec::new();
    for rule in shown {
        text += &draw(app, rule);
        report.push(describe(app, rule));
    }
    if shown.is_empty() {
        text += "No rules. `inner-os rule add --help` shows how to state one.\n";
    }
    if !app.settings().project_rules {
        text += &wrap_indented("", "", WARN, "Projects' rules are off, as project_rules is false.");
    }
    // In a shell, these go to stderr instead.
    for warning in app.chat.iter().flat_map(|_| &app.layers.warnings) {
        text += &wrap_indented("", "", BAD, warning);
    }
    Output::new(text, report)
}

fn remove(app: &App, origin: RuleOrigin, given: &str) -> Result<Output> {
    let mut meant: Vec<_> = app
        .layers
        .rules
        .iter()
        .filter(|rule| {
            rule.pattern() == given.trim() || given.trim().parse() == Ok(number_of(app, rule))
        })
        .collect();
    if let Some(first) = meant.first()
        && meant.iter().all(|rule| rule.origin != origin)
    {
        let flag = if origin == RuleOrigin::User { "add" } else { "leave out" };
        fail!("that rule is at {}: {flag} --project to remove it", place_of(app, first));
    }
    meant.retain(|rule| rule.origin == origin);
    let [rule] = meant[..] else {
        let how_many = if meant.is_empty() { "no rule is" } else { "several rules are" };
        fail!("{how_many} '{}': give a number from `inner-os rule list`", label(given));
    };
    let path = edit(app, origin, |path, old| rules::without_rule(path, old, rule.line))?;
    let line = format!("Removed from {}: {}", app.machine.show(&path), summary(rule));
    Ok(Output::new(
        wrap_indented("", "", PLAIN, &line),
        json!({"removed": rule, "file": paths::text(&path)}),
    ))
}

fn test(app: &App, shown: &[Rule], tool: &Tool) -> Output {
    let folder = if app.chat.is_some() { &app.project } else { &app.machine.cwd };
    let place =
        Place::new(&paths::text(&app.project), None, Some(&paths::text(&os::real_path(folder))));
    let session =
        app.chat.as_ref().and_then(|chat| state::peek(&app.machine.store, chat.session.as_ref()?));
    let mut text = String::new();
    let mut report = Vec::new();
    let mut strongest = None;
    for hit in matching::find(
        shown,
        &app.layers.project_checks,
        tool,
        &place,
        &paths::text(&app.machine.home),
    ) {
        let applies = match &session {
            Some(session) => holds(&hit, Some(&session.ledger)),
            None => hit.rule.unless.is_none() || hit.line != LineBefore::Checks,
        };
        if applies {
            strongest = strongest.max(Some(hit.rule.action));
        }
        let why = why(&hit, applies);
        text += &draw(app, hit.rule);
        text += &wrap_indented("    ", "", if applies { WARN } else { DIM }, &why);
        report.push(json!({
            "rule": describe(app, hit.rule),
            "matched": hit.what,
            "applies": applies,
            "why": why,
        }));
    }
    if report.is_empty() {
        text += "No rule matches.";
    }
    Output::new(text, json!({"action": strongest, "matches": report}))
}

fn why(hit: &Match, applies: bool) -> String {
    let matched = match hit.rule.subject {
        Subject::Command(_) => format!("`{}` runs a command that begins so", hit.what),
        Subject::Path(_) => format!("It changes {}", hit.what),
    };
    let condition = match hit.line {
        _ if hit.rule.unless.is_none() => "",
        LineBefore::Checks => ", but a check precedes it through &&, so it goes through",
        LineBefore::Edits => ", and the line edits code first",
        LineBefore::Nothing if applies => ", so the rule holds while code is failing or unchecked",
        LineBefore::Nothing => ", but no code is failing or unchecked now, so it goes through",
    };
    format!("{matched}{condition}.")
}

/// One argument is a whole line. Of several, the shell has taken the quotes.
fn as_a_line(mut words: Vec<String>) -> String {
    if words.len() > 1 {
        for word in words.iter_mut().filter(|word| word.contains(char::is_whitespace)) {
            *word = shlex::try_quote(word).unwrap_or_default().into_owned();
        }
    }
    words.join(" ")
}

fn edit(
    app: &App,
    origin: RuleOrigin,
    change: impl Fn(&Path, &str) -> Result<String>,
) -> Result<PathBuf> {
    let path = file_of(app, origin);
    let _lock = app.machine.store.lock_for_edits()?;
    if origin == RuleOrigin::Project
        && path.is_symlink()
        && !files::follow_links(&path).starts_with(&app.project)
    {
        fail!("{} is a link to a file outside the project", path.display());
    }
    if files::is_read_only(&path) {
        fail!("{} is read-only: change the rule where it is managed", path.display());
    }
    let (fresh, mode) = match origin {
        RuleOrigin::User => (file::new_text(), 0o600),
        RuleOrigin::Project => (String::new(), 0o644),
    };
    let text = change(&path, &files::read_exact(&path, file::MAX_BYTES)?.unwrap_or(fresh))?;
    if text.len() > file::MAX_BYTES {
        fail!("{} would be over {} bytes, and could not be read", path.display(), file::MAX_BYTES);
    }
    files::write_atomic(&path, &text, mode)?;
    Ok(path)
}

fn file_of(app: &App, origin: RuleOrigin) -> PathBuf {
    match origin {
        RuleOrigin::User => app.machine.store.config(),
        RuleOrigin::Project => app.project.join(PROJECT_FILE),
    }
}

fn place_of(app: &App, rule: &Rule) -> String {
    format!("{}:{}", app.machine.show(&file_of(app, rule.origin)), rule.line)
}

/// Its place among all the rules, counting from 1.
fn number_of(app: &App, rule: &Rule) -> usize {
    let mut rules = app.layers.rules.iter();
    rules
        .position(|own| own.line == rule.line && own.key() == rule.key())
        .map_or(0, |index| index + 1)
}

fn summary(rule: &Rule) -> String {
    let subject = match &rule.subject {
        Subject::Command(words) => format!("`{words}`"),
        Subject::Path(pattern) => format!("changes to {pattern}"),
    };
    let unless = if rule.unless.is_some() { ", unless checked" } else { "" };
    format!("{} {subject}{unless}", <&str>::from(rule.action))
}

fn draw(app: &App, rule: &Rule) -> String {
    let mut text = wrap_indented(
        &paint(DIM, format!("{:<4}", number_of(app, rule))),
        "",
        BOLD,
        &summary(rule),
    );
    if let Some(say) = &rule.say {
        text += &wrap_indented("    ", "", PLAIN, say);
    }
    text + &wrap_indented("    ", "", DIM, &place_of(app, rule))
}

fn describe(app: &App, rule: &Rule) -> Value {
    let mut entry = json!(rule);
    entry["number"] = number_of(app, rule).into();
    entry["file"] = paths::text(&file_of(app, rule.origin)).into();
    entry
}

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
use crate::config::rule_book::RuleBook;
use crate::config::settings::{file, rules};
use crate::engine::Place;
use crate::engine::rules::holds;
use crate::engine::rules::matching::{self, LineBefore, Match};
use crate::model::filename;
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
    /// The first words of a command, given as a flag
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
        let book = RuleBook::on_disk(app.machine, &app.layers, &app.project);
        let rules = Listed::here(app, &book);
        match self.action.unwrap_or(Action::List) {
            Action::List => Ok(list(app, &book, &rules, self.project)),
            Action::Add(add) => add.run(app, origin),
            Action::Remove { rule } => remove(app, &rules, origin, &rule.join(" ")),
            Action::Test { path: Some(path), .. } => {
                Ok(test(app, &book, self.project, &Tool::new("Edit", ToolKind::Edit, &path, 0)))
            }
            Action::Test { mut command, .. } => {
                // All that follows the command's first word is taken for its own, our flags too.
                let (mut wants_json, mut only_projects) = (false, self.project);
                while let Some(flag) =
                    command.pop_if(|word| word == "--json" || word == "--project")
                {
                    wants_json |= flag == "--json";
                    only_projects |= flag == "--project";
                }
                let output =
                    test(app, &book, only_projects, &shell::tool("Shell", &as_a_line(command)));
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
        let path = file_of(app, origin);
        let file = match origin {
            RuleOrigin::User => &app.layers.users_rules,
            RuleOrigin::Project => &app.layers.projects_rules,
        };
        let is_the_same =
            |known: &&Rule| known.subject == rule.subject && known.unless == rule.unless;
        if let Some(known) = file.list.iter().find(is_the_same) {
            let (place, pattern) = (place_of(app, &path, known), label(rule.pattern()));
            fail!("{place} has a rule for '{pattern}' already: remove that first");
        }
        edit(app, origin, &path, |old| rules::with_rule(&path, old, &rule))?;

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
        } else if rule.can_stop_a_call() {
            text += &gate_advice(app);
        }
        Ok(Output::new(text, json!({"added": rule, "file": paths::text(&path)})))
    }
}

/// A rule, and where it stands.
struct Listed {
    rule: Rule,
    file: PathBuf,
    /// The rule's place among the rules that hold in this folder, counting from 1. `None` for a
    /// rule of another folder.
    number: Option<usize>,
}

impl Listed {
    /// The user's rules, then those of each folder from here upwards.
    fn here(app: &App, book: &RuleBook) -> Vec<Self> {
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

    fn place(&self, app: &App) -> String {
        place_of(app, &self.file, &self.rule)
    }

    fn draw(&self, app: &App) -> String {
        let number = self.number.map_or("-".into(), |number| number.to_string());
        let mut text =
            wrap_indented(&paint(DIM, format!("{number:<4}")), "", BOLD, &summary(&self.rule));
        if let Some(say) = &self.rule.say {
            text += &wrap_indented("    ", "", PLAIN, say);
        }
        text + &wrap_indented("    ", "", DIM, &self.place(app))
    }

    fn describe(&self) -> Value {
        let mut entry = json!(self.rule);
        entry["number"] = json!(self.number);
        entry["file"] = paths::text(&self.file).into();
        entry
    }
}

/// The folder whose rules are meant.
fn folder(app: &App) -> PathBuf {
    if app.chat.is_some() { app.project.clone() } else { os::real_path(&app.machine.cwd) }
}

/// In a shell, the faults of the user's and the project's own file have gone to stderr.
fn draw_warnings(app: &App, book: &RuleBook) -> String {
    let own = app.chat.iter().flat_map(|_| app.layers.warnings.clone());
    own.chain(book.warnings()).map(|warning| wrap_indented("", "", BAD, &warning)).collect()
}

fn list(app: &App, book: &RuleBook, rules: &[Listed], only_projects: bool) -> Output {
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

fn remove(app: &App, rules: &[Listed], origin: RuleOrigin, given: &str) -> Result<Output> {
    let is_meant = |listed: &&Listed| {
        listed.rule.pattern() == given.trim() || given.trim().parse().ok() == listed.number
    };
    let mut meant: Vec<_> = rules.iter().filter(is_meant).collect();
    if let Some(first) = meant.first()
        && meant.iter().all(|listed| listed.rule.origin != origin)
    {
        let flag = if origin == RuleOrigin::User { "add" } else { "leave out" };
        fail!("that rule is at {}: {flag} --project to remove it", first.place(app));
    }
    meant.retain(|listed| listed.rule.origin == origin);
    let [Listed { rule, file, .. }] = meant[..] else {
        let how_many = if meant.is_empty() { "no rule is" } else { "several rules are" };
        fail!("{how_many} '{}': give a number from `inner-os rule list`", label(given));
    };
    edit(app, origin, file, |old| rules::without_rule(file, old, rule.line))?;
    let line = format!("Removed from {}: {}", app.machine.show(file), summary(rule));
    Ok(Output::new(
        wrap_indented("", "", PLAIN, &line),
        json!({"removed": rule, "file": paths::text(file)}),
    ))
}

fn test(app: &App, book: &RuleBook, only_projects: bool, tool: &Tool) -> Output {
    let place = Place::new(&paths::text(&app.project), None, Some(&paths::text(&folder(app))));
    let session =
        app.chat.as_ref().and_then(|chat| state::peek(&app.machine.store, chat.session.as_ref()?));
    let rules = Listed::here(app, book);
    let mut matches = matching::find(book, tool, &place, &filename::of(&app.machine.home));
    matches.list.retain(|hit| !only_projects || hit.rule.origin == RuleOrigin::Project);
    let mut text = String::new();
    let mut report = Vec::new();
    let mut strongest = None;
    for hit in matches.list {
        let applies = match &session {
            Some(session) => holds(&hit, Some(&session.ledger)),
            None => hit.rule.unless.is_none() || hit.line != LineBefore::Checks,
        };
        if applies {
            strongest = strongest.max(Some(hit.rule.action));
        }
        let why = why(&hit, applies);
        let known = rules.iter().find(|own| own.file == hit.file && own.rule.line == hit.rule.line);
        let listed =
            Listed { rule: hit.rule, file: hit.file, number: known.and_then(|own| own.number) };
        text += &listed.draw(app);
        text += &wrap_indented("    ", "", if applies { WARN } else { DIM }, &why);
        report.push(json!({
            "rule": listed.describe(),
            "matched": hit.what,
            "applies": applies,
            "why": why,
        }));
    }
    if tool.is_too_large && matches.is_guarded {
        strongest = Some(RuleAction::Deny);
        text += "It is too large to check, and so is refused.\n";
    } else if report.is_empty() {
        text += "No rule matches.\n";
    }
    text += &draw_warnings(app, book);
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
    path: &Path,
    change: impl Fn(&str) -> Result<String>,
) -> Result<()> {
    let _lock = app.machine.store.lock_for_edits()?;
    if origin == RuleOrigin::Project
        && path.is_symlink()
        && !files::follow_links(path).starts_with(path.parent().unwrap_or(path))
    {
        fail!("{} is a link to a file outside the project", path.display());
    }
    if files::is_read_only(path) {
        fail!("{} is read-only: change the rule where it is managed", path.display());
    }
    let (fresh, mode) = match origin {
        RuleOrigin::User => (file::new_text(), 0o600),
        RuleOrigin::Project => (String::new(), 0o644),
    };
    let text = change(&files::read_settings(path, file::MAX_BYTES)?.unwrap_or(fresh))?;
    if text.len() > file::MAX_BYTES {
        fail!("{} would be over {} bytes, and could not be read", path.display(), file::MAX_BYTES);
    }
    files::write_atomic(path, &text, mode)
}

fn file_of(app: &App, origin: RuleOrigin) -> PathBuf {
    match origin {
        RuleOrigin::User => app.machine.store.config(),
        RuleOrigin::Project => app.project.join(PROJECT_FILE),
    }
}

fn place_of(app: &App, file: &Path, rule: &Rule) -> String {
    format!("{}:{}", app.machine.show(file), rule.line)
}

fn summary(rule: &Rule) -> String {
    let subject = match &rule.subject {
        Subject::Command(words) => format!("`{words}`"),
        Subject::Path(pattern) => format!("changes to {pattern}"),
    };
    let unless = if rule.unless.is_some() { ", unless checked" } else { "" };
    format!("{} {subject}{unless}", <&str>::from(rule.action))
}

//! `rule test`

use clap::Args;
use serde_json::json;

use super::Scope;
use super::list::{Listed, draw_warnings, folder};
use crate::app::report::terminal::{DIM, WARN, wrap_indented};
use crate::app::tree::gate::Gate;
use crate::cli::{App, Output};
use crate::config::rule_book::RuleBook;
use crate::engine::rules::matching::{self, LineBefore, Match};
use crate::engine::rules::{ask_the_tree, holds};
use crate::engine::{Place, Session, TreeAnswer};
use crate::model::action::Rewrite;
use crate::model::filename;
use crate::model::rule::{RuleAction, RuleOrigin};
use crate::model::tool::{Tool, ToolKind};
use crate::shell;
use crate::store::state;
use crate::util::paths;

#[derive(Args)]
pub struct Trial {
    /// An edit of this file, instead of a command
    #[arg(long, conflicts_with = "command")]
    path: Option<String>,
    /// An edit that adds this text
    #[arg(long, conflicts_with = "command", allow_hyphen_values = true)]
    text: Option<String>,
    #[arg(required_unless_present_any = ["path", "text"], trailing_var_arg = true)]
    command: Vec<String>,
}

impl Trial {
    pub(super) fn run(mut self, app: &App, book: &RuleBook, scope: &Scope) -> Output {
        // All that follows the command's first word is taken for its own, our flags too.
        let (mut wants_json, mut only_projects) = (false, scope.origin == RuleOrigin::Project);
        while let Some(flag) = self.command.pop_if(|word| word == "--json" || word == "--project") {
            wants_json |= flag == "--json";
            only_projects |= flag == "--project";
        }
        let session = scope.session.as_ref().and_then(|id| state::peek(&app.machine.store, id));
        let output = test(app, book, only_projects, session.as_ref(), &self.call());
        if wants_json { Output { text: format!("{:#}", output.json), ..output } } else { output }
    }

    fn call(self) -> Tool {
        if self.path.is_none() && self.text.is_none() {
            return shell::tool("Shell", &as_a_line(self.command));
        }
        let mut edit = Tool::new("Edit", ToolKind::Edit, self.path.as_deref().unwrap_or("FILE"), 0);
        for change in edit.actions.iter_mut().flat_map(|action| &mut action.changes) {
            change.rewrite = self.text.as_ref().map(|text| Rewrite::new(Some(""), text).into());
        }
        edit
    }
}

fn test(
    app: &App,
    book: &RuleBook,
    only_projects: bool,
    session: Option<&Session>,
    tool: &Tool,
) -> Output {
    let place = Place::new(&paths::text(&app.project), None, Some(&paths::text(&folder(app))));
    let rules = Listed::here(app, book);
    let mut matches = matching::find(book, tool, &place, &filename::of(&app.machine.home), false);
    matches.list.retain(|hit| !only_projects || hit.rule.origin == RuleOrigin::Project);
    let mut text = String::new();
    let mut report = Vec::new();
    let mut strongest = None;
    let (words, mut no_session) = (app.words(), Session::default());
    no_session.project = Some(app.project.clone());
    let gate = Gate::new(app.machine, &app.layers, &words);
    for mut hit in matches.list {
        let asked = session.unwrap_or(&no_session);
        let of_tree =
            ask_the_tree(&hit, asked, &|it, passage, origin| gate.ask(it, passage, origin));
        let applies = match (of_tree, session) {
            (Some(TreeAnswer::Checked), _) => false,
            (Some(TreeAnswer::NotChecked(why)), _) => hit.why.replace(why).is_none(),
            (None, Some(session)) => holds(&hit, Some(&session.ledger)),
            (None, None) => hit.rule.unless.is_none() || hit.line != LineBefore::Checks,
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
    let matched = match &hit.rule.subject.text {
        Some(_) => format!("It adds such text to {}", hit.what),
        None if hit.rule.subject.commands.is_empty() => format!("It changes {}", hit.what),
        None => format!("`{}` runs a command that begins with these words", hit.what),
    };
    let condition = match hit.line {
        _ if hit.rule.unless.is_none() => "",
        LineBefore::Checks if applies => ", and the check before it does not cover all that stands",
        LineBefore::Checks => ", but a check precedes it through &&, so it goes through",
        LineBefore::Edits => ", and the line edits code first",
        LineBefore::Nothing if applies => ", so the rule holds while code is failing or unchecked",
        LineBefore::Nothing => ", but no code is failing or unchecked now, so it goes through",
    };
    match &hit.why {
        Some(why) => format!("{matched}. {why}"),
        None => format!("{matched}{condition}."),
    }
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

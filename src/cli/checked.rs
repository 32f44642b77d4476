//! `checked`

use clap::Args;
use serde_json::json;

use super::{App, Output};
use crate::app::report::story::Story;
use crate::app::report::testing::Report;
use crate::app::tree::checked::{Answer, Request, Subject};
use crate::app::tree::{self, GATE_TIME, SHELL_TIME, Tree};
use crate::engine::sentences;
use crate::model::fact::FactKind;
use crate::store::reader::Journal;
use crate::util::error::{Result, fail};
use crate::util::text::printable;

const NOT_CHECKED: u8 = 1;
const CANNOT_TELL: u8 = 3;
const NOTES: [(&str, FactKind); 3] = [
    ("Weakened checks", FactKind::Weakened),
    ("Changed expectations", FactKind::ChangedExpectation),
    ("Open assumptions", FactKind::Assumption),
];

/// Say whether checks have passed on this exact code, whoever ran them
#[derive(Args)]
#[command(after_help = "Exits 0 if it is checked, 1 if not, and 3 if that cannot be told.\n\n\
    Examples:\n  inner-os checked\n  inner-os checked --staged --by 'cargo test'\n  \
    inner-os checked HEAD --markdown")]
pub struct Checked {
    /// A commit [default: the files as they are]
    #[arg(value_name = "REV")]
    commit: Option<String>,
    /// What is staged for the next commit
    #[arg(long, conflicts_with = "commit")]
    staged: bool,
    /// Ask about the code changed since then [default: origin/HEAD, main or master]
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Demand a whole run of this check, such as 'cargo test'
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    by: Vec<String>,
    /// Print the testing section of a pull request
    #[arg(long)]
    markdown: bool,
}

impl Checked {
    pub fn run(self, app: &App) -> Result<Output> {
        if self.markdown && app.json {
            fail!("give --markdown or --json, and not both");
        }
        let answer = match self.answer(app) {
            Ok(answer) => answer,
            Err(error) => {
                let why = error.to_string();
                let text = printable(&format!("Cannot tell: {why}."));
                let output = Output::new(text, json!({"checked": null, "why": why}));
                return Ok(Output { code: CANNOT_TELL, ..output });
            }
        };
        let report = Report::of(&answer, self.staged);
        let text =
            if self.markdown { report.markdown(&notes(app, &answer)) } else { report.text() };
        let code = if report.checked { 0 } else { NOT_CHECKED };
        Ok(Output { code, ..Output::new(text, report) })
    }

    fn answer(&self, app: &App) -> Result<Answer> {
        let (machine, is_in_chat) = (app.machine, app.chat.is_some());
        tree::check_settings(app.settings())?;
        let mut tree = Tree::around(machine, &app.project)?;
        let git = machine.trusted_program("git").filter(|_| !is_in_chat);
        let git = git.filter(|program| !tree.has_inside(program));
        if git.is_none() && (self.commit.is_some() || self.since.is_some()) {
            let why = if is_in_chat { "no hook starts Git" } else { "Git is not on the PATH" };
            fail!("a commit can be read only from a shell with Git, and {why}");
        }
        let subject = match &self.commit {
            Some(name) => Subject::Commit(name.trim().into()),
            None if self.staged => {
                Subject::Staged(machine.path_in("GIT_INDEX_FILE").filter(|_| !is_in_chat))
            }
            None => Subject::Worktree,
        };
        tree.checked(&Request {
            subject,
            since: self.since.as_deref().map(str::trim),
            by: &self.by,
            patterns: &app.layers.projects_rules.checks,
            git,
            time: if is_in_chat { GATE_TIME } else { SHELL_TIME },
        })
    }
}

fn pattern(text: &str) -> std::result::Result<String, &'static str> {
    let words: Vec<_> = text.split_whitespace().collect();
    if words.is_empty() { Err("give the first words of a command") } else { Ok(words.join(" ")) }
}

/// What stands in the branch's sessions that a reviewer should know, under its headings.
fn notes(app: &App, answer: &Answer) -> Vec<(&'static str, Vec<String>)> {
    let words = app.words();
    let journals = answer.sessions.keys().map(|id| Journal::Stored(app.machine.store.journal(id)));
    let facts: Vec<_> = journals
        .flat_map(|journal| Story::in_words(journal.records(), &words).concerns.facts)
        .collect();
    let lines_of = |kind: FactKind| {
        // To dismiss an assumption is to answer it. What was done to a check stays done.
        let open = facts.iter().filter(|it| !(it.dismissed && kind == FactKind::Assumption));
        let mut lines = Vec::new();
        for line in open.filter(|it| it.kind == kind).map(|it| sentences::line(&words, it)) {
            lines.extend((!lines.contains(&line)).then_some(line));
        }
        lines
    };
    NOTES.into_iter().map(|(title, kind)| (title, lines_of(kind))).collect()
}

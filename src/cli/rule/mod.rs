//! `rule`

mod change;
mod list;
mod trial;

use clap::{Args, Subcommand};

use super::select::SessionArg;
use super::{App, Chat, Output};
use crate::config::rule_book::RuleBook;
use crate::model::rule::RuleOrigin;
use crate::store::state;
use crate::util::error::{Result, fail};

/// State a rule for commands, files or new text, once for every host
#[derive(Args)]
#[command(after_help = "Examples:\n  \
    inner-os rule add 'npm install' --action deny --say 'Use pnpm.' --project\n  \
    inner-os rule add --path 'db/migrations/**' --action ask\n  \
    inner-os rule add --text 'console\\.log' --path '*.ts' --path '*.js'\n  \
    inner-os rule test 'cd web && npm install'")]
pub struct RuleCommand {
    #[command(subcommand)]
    action: Option<Action>,
    /// The project's rules in .inner-os.toml, rather than yours
    #[arg(long, global = true)]
    project: bool,
    /// The rules of one session. In the chat it needs no id
    #[arg(long, global = true, value_name = "ID", num_args = 0..=1, default_missing_value = "")]
    session: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Your rules and the project's
    List,
    /// Add a rule
    Add(change::Add),
    /// Remove a rule, by its number in the list or by its pattern
    Remove { rule: Vec<String> },
    /// Show which rules a command or an edit would run into, and why
    Test(trial::Trial),
}

/// Whose rules a command is about.
struct Scope {
    origin: RuleOrigin,
    /// The session whose rules are in sight. In the chat, that is always its own.
    session: Option<String>,
}

impl RuleCommand {
    pub fn changes_rules(&self) -> bool {
        matches!(self.action, Some(Action::Add(_) | Action::Remove { .. }))
    }

    pub fn run(mut self, app: &App) -> Result<Output> {
        self.return_the_first_word(app);
        let scope = self.scope(app)?;
        let book = RuleBook::on_disk(app.machine, &app.layers, &app.project)
            .with_session(&app.machine.store, scope.session.as_deref());
        match self.action.unwrap_or(Action::List) {
            Action::List => Ok(list::run(app, &book, self.project)),
            Action::Add(add) => add.run(app, &book, &scope),
            Action::Remove { rule } => change::remove(app, &book, scope.origin, &rule.join(" ")),
            Action::Test(trial) => Ok(trial.run(app, &book, &scope)),
        }
    }

    /// In the chat's `rule add --session git push`, what follows the flag is no id.
    fn return_the_first_word(&mut self, app: &App) {
        let is_a_word = |given: &&mut String| {
            app.chat.is_some() && !given.is_empty() && !app.machine.store.state(given).exists()
        };
        let words = match &mut self.action {
            Some(Action::Add(add)) => &mut add.words,
            Some(Action::Remove { rule }) => rule,
            _ => return,
        };
        words.splice(..0, self.session.as_mut().filter(is_a_word).map(std::mem::take));
    }

    fn scope(&self, app: &App) -> Result<Scope> {
        let in_chat = app.chat.as_ref().and_then(|chat| chat.session.clone());
        let session = match (self.session.as_deref(), &app.chat) {
            (None, _) => {
                let origin = if self.project { RuleOrigin::Project } else { RuleOrigin::User };
                return Ok(Scope { origin, session: in_chat });
            }
            _ if self.project => fail!("a rule is the project's or a session's, not both"),
            (Some(""), Some(Chat { session: Some(_) })) => in_chat,
            (Some(""), Some(_)) => fail!("the host has not said which session this is"),
            (Some(""), None) => fail!("--session needs an id: `inner-os watch` shows them"),
            (Some(given), _) => {
                let named = SessionArg { session: Some(given.into()) };
                let id = named.id(app)?.filter(|id| state::peek(&app.machine.store, id).is_some());
                Some(id.ok_or_else(|| named.missing(app))?)
            }
        };
        Ok(Scope { origin: RuleOrigin::Session, session })
    }
}

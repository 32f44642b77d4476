//! `dismiss`

use std::path::{Path, PathBuf};

use chrono::{SubsecRound, Utc};
use clap::Args;
use serde_json::json;

use super::select::SessionArg;
use super::{App, Output};
use crate::app::cases;
use crate::app::report::concerns;
use crate::app::report::terminal::{PLAIN, plural, wrap_indented};
use crate::app::tree::{self, Tree};
use crate::engine::{Session, sentences};
use crate::hosts;
use crate::model::fact::Fact;
use crate::model::record::{Record, RecordKind};
use crate::store::dismissed::Dismissed;
use crate::store::sessions;
use crate::store::state::{self, LockedState};
use crate::util::error::{Result, fail};
use crate::util::text::printable;
use crate::util::{files, json_lines};

/// Put aside a fact or an assumption, by its number in `recap`
#[derive(Args)]
#[command(after_help = "Examples:\n  inner-os dismiss 2\n  inner-os dismiss 2 --undo\n  \
    inner-os dismiss 1 --wrong -o case.txt")]
pub struct Dismiss {
    /// With none, the facts are listed
    #[arg(value_name = "N", value_delimiter = ',', value_parser = number)]
    numbers: Vec<usize>,
    /// All that stands
    #[arg(long, conflicts_with = "numbers")]
    all: bool,
    /// Have them count again
    #[arg(long)]
    undo: bool,
    /// The fact is wrong: also write the steps behind it, to attach to a bug report
    #[arg(long, requires_all = ["output", "numbers"], conflicts_with = "undo")]
    wrong: bool,
    /// The new file for those steps
    #[arg(long, short, value_name = "FILE", requires = "wrong")]
    output: Option<PathBuf>,
    #[command(flatten)]
    session_arg: SessionArg,
}

impl Dismiss {
    pub fn run(self, app: &App) -> Result<Output> {
        let session = self.session(app)?;
        let facts = session.facts();
        let lines = sentences::lines(&app.words(), &facts);
        if facts.is_empty() && self.all {
            refuse_the_agent(app, &session)?;
            if let Some(text) = self.tell_the_tree(app, &session, &[])? {
                return Ok(Output::new(text, json!({"facts": facts})));
            }
        }
        if facts.is_empty() && self.numbers.is_empty() {
            return Ok(Output::new("Nothing stands in this session.", json!({"facts": facts})));
        }
        if self.numbers.is_empty() && !self.all {
            let text = concerns::draw(&lines) + "Give the number of one, or --all.";
            return Ok(Output::new(text, json!({"facts": facts, "receipt": lines})));
        }
        refuse_the_agent(app, &session)?;
        let chosen = self.choose(facts, &session.ledger.dismissed)?;
        // The case comes first, so that a failure to write it dismisses nothing.
        let case = self.output.as_ref().map(|path| write_case(app, &session, &chosen, path));
        let case = case.transpose()?;
        let mut text = store(app, &session, &chosen, !self.undo)?;
        if let Err(error) = self.tell_the_tree(app, &session, &chosen) {
            text += &printable(&format!("The gate may still refuse, as {error}.\n"));
        }
        if let Some(path) = &case {
            let shown = app.machine.show(path);
            text += &format!(
                "Wrote {shown}. It has commands and their output: read it before you share it."
            );
        }
        let key = if self.undo { "restored" } else { "dismissed" };
        let case = case.as_ref().map(|path| path.to_string_lossy());
        Ok(Output::new(text, json!({"session": session.id, key: chosen, "case": case})))
    }

    /// The gate goes by the files, which other sessions may have changed too. Returns what to tell
    /// the user, if they were asked.
    fn tell_the_tree(&self, app: &App, session: &Session, facts: &[Fact]) -> Result<Option<&str>> {
        let is_about_code = self.all || facts.iter().any(Fact::is_about_checks);
        let tree = Tree::around(app.machine, session.project.as_ref().unwrap_or(&app.project));
        let is_on = is_about_code && tree::check_settings(app.settings()).is_ok();
        let Some(mut tree) = tree.ok().filter(|_| is_on) else { return Ok(None) };
        tree.dismiss(!self.undo, self.all)?;
        Ok(Some(if self.undo {
            "Unchecked code and failures count again for the gate."
        } else {
            "Nothing stands in this session. The gate lets the code pass as it is now."
        }))
    }

    fn session(&self, app: &App) -> Result<Session> {
        let store = &app.machine.store;
        let in_chat = app.chat.as_ref().and_then(|chat| chat.session.clone());
        let id = match self.session_arg.id(app)?.or(in_chat) {
            Some(id) => Some(id),
            // The numbers are those of `recap`, which takes the latest journal.
            None => match self.session_arg.journal(app) {
                Ok(journal) => sessions::first_record(&journal).map(|record| record.session),
                Err(_) => sessions::latest_id(store, &app.project),
            },
        };
        match id.as_ref().and_then(|id| state::peek(store, id)) {
            Some(session) if !session.forgotten => Ok(session),
            _ if id.is_some_and(|id| store.journal(&id).exists()) => {
                fail!("that session has been idle too long: only its journal is left")
            }
            _ => Err(self.session_arg.missing(app)),
        }
    }

    fn choose(&self, facts: Vec<Fact>, dismissed: &[u32]) -> Result<Vec<Fact>> {
        if let Some(number) = self.numbers.iter().find(|number| **number > facts.len()) {
            fail!("there is no number {number}: the session has {}", plural(facts.len(), "fact"));
        }
        let stands = |number: &&usize| !dismissed.contains(&facts[**number - 1].key);
        match self.numbers.iter().find(stands).filter(|_| self.undo) {
            Some(number) if facts[number - 1].dismissed => {
                fail!("number {number} was dismissed with the failure that denies it: undo that")
            }
            Some(number) => fail!("number {number} has not been dismissed"),
            None => {}
        }
        let numbered = facts.into_iter().zip(1..);
        let chosen = numbered.filter(|(_, number)| self.all || self.numbers.contains(number));
        Ok(chosen.map(|(fact, _)| Fact { dismissed: !self.undo, ..fact }).collect())
    }
}

/// As `recap` shows it, or with its full stop.
fn number(text: &str) -> std::result::Result<usize, &'static str> {
    let digits = text.trim().trim_start_matches('#').trim_end_matches('.');
    digits.parse().ok().filter(|number| *number > 0).ok_or("give a number from `inner-os recap`")
}

/// The agent has the shell too, and must not answer for the user.
fn refuse_the_agent(app: &App, session: &Session) -> Result<()> {
    if app.chat.is_none()
        && (hosts::around(app.machine).is_some() || session.presence.is_dismissing())
    {
        fail!(
            "nothing was dismissed, as this is an agent's shell; the user can type `/inner-os \
            dismiss` in the chat, or run this in a terminal of their own"
        );
    }
    Ok(())
}

/// Returns what to tell the user.
fn store(app: &App, session: &Session, facts: &[Fact], is_dismissed: bool) -> Result<String> {
    let store = &app.machine.store;
    let _lock = store.lock_for_edits()?;
    let mut dismissed = Dismissed::load(store, session.project.as_ref().unwrap_or(&app.project))?;
    for fact in facts {
        dismissed.set(fact, &session.id, is_dismissed);
    }
    dismissed.save()?;

    let words = app.words();
    let lead = if is_dismissed { "" } else { "Counts again: " };
    let lines: Vec<_> =
        facts.iter().map(|it| format!("{lead}{}", sentences::line(&words, it))).collect();
    let (locked, mut session) = LockedState::take(store, &session.id)?;
    session.ledger.dismissed = dismissed.keys_for(&session.id);
    let journal = store.journal(&session.id);
    if app.settings().journal && journal.exists() {
        let record = Record::saying(RecordKind::Dismissal, &lines.join("\n"));
        let record = session.record_between_hooks(Utc::now().trunc_subsecs(3), record);
        json_lines::append(&journal, &[record])?;
    }
    locked.save(&session)?;
    Ok(lines.iter().map(|line| wrap_indented("", "", PLAIN, line)).collect())
}

fn write_case(app: &App, session: &Session, facts: &[Fact], path: &Path) -> Result<PathBuf> {
    // A hook must answer at once, and a transcript may take seconds to read.
    if app.chat.is_some() {
        fail!("--wrong reads the host's transcript, which only works from a shell");
    }
    let path = app.machine.expand(path);
    if path.exists() {
        fail!("{} is there already: name a new file", app.machine.show(&path));
    }
    let Some(transcript) = &session.transcript else {
        let host = hosts::named(&session.host)?.title;
        fail!("{host} has named no transcript of this session, so its steps cannot be written");
    };
    files::write_private(&path, &cases::write(app.machine, transcript.as_ref(), facts)?)?;
    Ok(path)
}

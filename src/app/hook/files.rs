//! A session's state and journal. Whatever goes wrong with them is logged, and the call goes on.

use std::fmt::Display;
use std::path::Path;

use crate::config::layout::Store;
use crate::config::voice::phrase::Phrase;
use crate::engine::{Config, Effect, Input, Response, Session};
use crate::hosts::Host;
use crate::model::check::Check;
use crate::model::event::Event;
use crate::model::route::Route;
use crate::model::tool::{Findings, JobNews, Tool};
use crate::store::dismissed::Dismissed;
use crate::store::log;
use crate::store::reader::Reader;
use crate::store::state::{self, LockedState};
use crate::util::error::{Error, Result};
use crate::util::json_lines;
use crate::util::text::excerpt;

/// How much of a journal's end a lost state is rebuilt from: some 50,000 calls.
const MAX_RECOVERED_BYTES: u64 = 16 << 20;

pub struct SessionFiles<'a> {
    pub store: &'a Store,
    pub host: &'a Host,
    /// `None` if the host did not say which session this is. Nothing is stored then.
    pub id: Option<&'a str>,
}

impl SessionFiles<'_> {
    /// Without the lock, the call is still answered and journaled, from the last state saved.
    pub fn open(&self) -> (Result<LockedState>, Session) {
        let Some(id) = self.id else {
            return (Err(Error::plain("the host has named no session")), Session::default());
        };
        match LockedState::take(self.store, id) {
            Ok((lock, session)) => (Ok(lock), session),
            Err(error) => {
                self.log(&error);
                (Err(error), state::peek(self.store, id).unwrap_or_else(|| Session::new(id)))
            }
        }
    }

    /// Takes in the records that the state lacks: after it was lost, or after a hook that could not
    /// save it. What no journal has is noted as a gap.
    pub fn catch_up(&self, session: &mut Session, is_journaled: bool) {
        let Some(journal) = self.id.map(|id| self.store.journal(id)) else { return };
        let length = journal.metadata().map_or(0, |file| file.len());
        let known = session.journal_bytes.replace(length).unwrap_or(length);
        let mut has_recovered = false;
        if known < length {
            let start = known.max(length.saturating_sub(MAX_RECOVERED_BYTES));
            for line in Reader::new(&journal).starting_at(start) {
                session.recover(&line.record);
                has_recovered = true;
            }
        }
        if std::mem::take(&mut session.was_lost) && !(has_recovered && is_journaled) {
            session.ledger.note_gap();
        }
    }

    /// The user may have dismissed a fact in another session of the project.
    pub fn follow_dismissals(&self, session: &mut Session, project: &Path) {
        if self.store.dismissals().exists() {
            match Dismissed::load(self.store, project) {
                Ok(dismissed) => session.ledger.dismissed = dismissed.keys_for(&session.id),
                Err(error) => self.log(error),
            }
        }
    }

    /// Ends the dismissal of each of these failures that a pass has just cleared.
    fn end_dismissals(
        &self,
        mut failures: Vec<u32>,
        session: &Session,
        config: &Config,
        response: &Response,
    ) {
        let mut checks = response.events.iter().filter_map(findings_of).flat_map(|it| &it.checks);
        if !failures.is_empty() && checks.any(Check::passed) {
            let standing = session.ledger.dismissed_failures();
            failures.retain(|key| !standing.contains(key));
            if let Err(error) = Dismissed::end(self.store, config.project, &failures) {
                self.log(error);
            }
        }
    }

    /// Applies the input, and stores what comes of it. Also returns whether the state was saved.
    pub fn apply(
        &self,
        lock: Result<LockedState>,
        session: &mut Session,
        config: &Config,
        route: Route,
        input: &Input,
    ) -> (Response, bool) {
        let dismissed = session.ledger.dismissed_failures();
        let mut response = session.apply(config, route, input);
        self.end_dismissals(dismissed, session, config, &response);
        let is_journaled = self.append(session, &response) && config.settings.journal;
        let Err(error) = self.save(lock, session) else { return (response, true) };
        let Some(id) = self.id else { return (response, false) };

        // Earlier calls may have gone unsaved too, so the verdict must not rest on the state.
        if !config.is_unrecorded && input.starting_call().is_some() {
            let config = Config { is_unrecorded: true, ..*config };
            let again = session.clone().apply(&config, route, input).reply;
            (response.reply.verdict, response.reply.fallback) = (again.verdict, again.fallback);
        }
        let has_evidence = response.events.iter().filter_map(findings_of).any(is_evidence);
        let is_lost =
            has_evidence && !is_journaled && state::mark_missed_change(self.store, id).is_err();
        let has_failed =
            response.events.iter().filter_map(findings_of).any(|one| one.setback.is_some());
        let is_lasting = !matches!(error, Error::Busy { .. });
        if (is_lost && has_failed) || (is_lasting && is_turn_s_notice(config, &response)) {
            let cause = excerpt(&error.cause(), 80);
            let text = config.voice.words.say(Phrase::Unsaved, &[("cause", &cause)]);
            let warning = vec![Effect::warning("unsaved", text)];
            response.reply = session.follow_up(config, route, input, response.reply, warning).reply;
        }
        (response, false)
    }

    /// Returns whether the records are in the journal.
    pub fn append(&self, session: &mut Session, response: &Response) -> bool {
        let Some(id) = self.id else { return false };
        match json_lines::append(&self.store.journal(id), &response.records) {
            // Otherwise another hook's records have come between, and the next hook reads both.
            Ok(Some(bytes)) if session.journal_bytes == Some(bytes.start) => {
                session.journal_bytes = Some(bytes.end);
            }
            Ok(_) => {}
            Err(error) => {
                self.log(error);
                return false;
            }
        }
        true
    }

    pub fn save(&self, lock: Result<LockedState>, session: &Session) -> Result<()> {
        lock?.save(session).inspect_err(|error| self.log(error))
    }

    pub fn log(&self, error: impl Display) {
        log::write(self.store, self.host.name, error);
    }
}

fn findings_of(event: &Event) -> Option<&Findings> {
    match event {
        Event::ToolFinished(Tool { findings, .. }) | Event::Job(JobNews { findings, .. }) => {
            Some(findings)
        }
        _ => None,
    }
}

fn is_evidence(findings: &Findings) -> bool {
    !findings.checks.is_empty() || !findings.changed.is_empty()
}

/// With no state, nothing can be said only once, so a warning goes with one reply of each turn: in
/// the receipt's place, or with the prompt where only the model can pass it on.
fn is_turn_s_notice(config: &Config, response: &Response) -> bool {
    response.events.iter().any(|event| match event {
        Event::TurnEnded(_) => config.abilities.shows_notices,
        Event::Prompt(_) => !config.abilities.shows_notices,
        _ => false,
    })
}

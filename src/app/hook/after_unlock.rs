//! The work of a hook that may be slow, and so must not hold up other hooks of the same session.

use serde_json::Value;

use super::files::SessionFiles;
use crate::app::registration::Registration;
use crate::app::tree;
use crate::config::machine::Machine;
use crate::config::settings::Layers;
use crate::config::voice::phrase::Phrase;
use crate::engine::tree::{Cause, FreshRun};
use crate::engine::{Config, Effect, Input, Response, Session, rules};
use crate::model::event::Event;
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::route::Route;
use crate::plugins;
use crate::plugins::message::{Origin, TurnSoFar};
use crate::store::{forget, sessions};
use crate::util::files;

pub struct AfterUnlock<'a> {
    pub machine: &'a Machine,
    pub files: SessionFiles<'a>,
    pub config: &'a Config<'a>,
    pub route: Route,
    pub input: &'a Input,
}

impl AfterUnlock<'_> {
    /// `is_alone` if the hook has brought no other call.
    pub fn record_runs(
        &self,
        session: &mut Session,
        mut runs: Vec<FreshRun>,
        hook: Hook,
        is_alone: bool,
    ) {
        if runs.is_empty()
            || self.files.id.is_none()
            || tree::check_settings(self.config.settings).is_err()
        {
            return;
        }
        // Anything may have changed the files since a check that is reported late.
        if !is_alone || !matches!(hook, Hook::PostTool | Hook::PostToolFailure) {
            for run in &mut runs {
                run.cause = Cause::Later;
            }
        }
        let before = session.timing.clone();
        tree::session::record(self.machine, session, &runs, self.config.rules.project_checks());
        if session.timing != before {
            let (lock, mut stored) = self.files.open();
            stored.timing.roots.clone_from(&session.timing.roots);
            stored.timing.has_unbound_run = session.timing.has_unbound_run;
            let _ = self.files.save(lock, &stored);
        }
    }

    pub fn consult_plugins(
        &self,
        hook: Hook,
        payload: &Value,
        session: &Session,
        response: Response,
    ) -> Reply {
        let (machine, host, reply) = (self.machine, self.files.host, &response.reply);
        // A refusal goes out at once: no plugin could change it, and a slow one could lose it.
        let is_refused =
            reply.denial().is_some() || (reply.question().is_some() && !host.abilities.can_ask);
        let is_news = !response.events.is_empty()
            || (!response.is_duplicate && matches!(hook, Hook::Prompt | Hook::Stop));
        if is_refused || !is_news {
            return response.reply;
        }
        let answer = self.input.events.iter().rev().find_map(|keyed| match &keyed.event {
            Event::Answer(text) => Some(text.as_str()),
            _ => None,
        });
        let takes_arguments = self.route.takes_arguments;
        let call_with = |arguments: &Value| {
            let payload = host.with_arguments(payload, arguments).filter(|_| takes_arguments)?;
            let events = super::decode(machine, host, hook, &payload)?.events;
            Input { events, ..Input::default() }.starting_call().cloned()
        };
        let origin = Origin {
            host: host.name,
            shows_notices: host.abilities.shows_notices,
            route: self.route,
            payload,
            call_with: &call_with,
            store: self.files.store,
            session: self.files.id,
            project: self.config.project,
            home: self.config.home,
            place: self.input.place(self.config.project),
            subagent: self.input.subagent,
            turn: TurnSoFar {
                answer,
                receipt: &response.receipt,
                ending: session.ledger.ending(),
                was_sent_back: session.was_sent_back(),
            },
        };
        let limit = || self.registration().time_for(hook);
        let effects = plugins::consult(&self.config.voice.words, &origin, &response.events, limit);
        self.follow_up(response.reply, effects)
    }

    fn registration(&self) -> Registration {
        Registration::find(self.machine, self.files.host, self.config.project)
    }

    /// Tells the user once that this host's hooks lack the gate. If a rule then fails to stop a
    /// call, they are told again in that session.
    pub fn warn_of_old_hooks(&self, reply: Reply) -> Reply {
        let mark = self.files.store.told_of_old_hooks(self.files.host.name);
        if self.input.scripted || mark.exists() || !self.registration().lacks_gate() {
            return reply;
        }
        if let Err(error) = files::write_in_place(&mark, &self.input.time.to_rfc3339()) {
            self.files.log(error);
        }
        let text = self.config.voice.words.word(Phrase::OldInstall);
        self.follow_up(reply, vec![Effect::warning(rules::NO_GATE, text)])
    }

    pub fn log_faulty_settings(&self, layers: &Layers) {
        for problem in &layers.problems {
            self.files.log(problem);
        }
        if let Err(error) = self.config.voice.words.users() {
            self.files.log(error);
        }
    }

    pub fn log_faulty_voice(&self) {
        for problem in self.config.voice.problems() {
            self.files.log(problem);
        }
    }

    pub fn mark_as_latest(&self) {
        if let Some(id) = self.files.id
            && let Err(error) = sessions::mark_latest(self.files.store, self.config.project, id)
        {
            self.files.log(error);
        }
    }

    /// Deletes the sessions that have outlived `retention_days`, and tells the user.
    pub fn prune(&self, reply: Reply) -> Reply {
        let days = self.config.settings.retention_days;
        let mut effects = Vec::new();
        match forget::tidy(self.files.store, days, self.input.time) {
            Ok(expired) if expired.is_empty() => {}
            Ok(expired) => {
                let words = &self.config.voice.words;
                let notice =
                    words.say(Phrase::Expired, &[("count", &expired.len()), ("days", &days)]);
                effects.push(Effect::Notice(notice));
            }
            Err(error) => self.files.log(error),
        }
        self.follow_up(reply, effects)
    }

    /// Takes the lock again, to add these effects to the reply.
    fn follow_up(&self, reply: Reply, effects: Vec<Effect>) -> Reply {
        if effects.is_empty() {
            return reply;
        }
        let (lock, mut session) = self.files.open();
        let response = session.follow_up(self.config, self.route, self.input, reply, effects);
        self.files.append(&mut session, &response);
        // `save` has logged its error, and the reply stands without the state.
        let _ = self.files.save(lock, &session);
        response.reply
    }
}

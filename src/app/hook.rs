//! One hook call: decode it, lock the session, apply it, write. Plugins run once the lock is
//! released.

use std::fmt::Display;
use std::path::Path;

use chrono::{SubsecRound, Utc};
use serde_json::Value;

use crate::config::layout::Store;
use crate::config::machine::Machine;
use crate::config::settings::Layers;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::{self, Voice};
use crate::engine::{Background, Config, Effect, Input, Parent, Response, Session, SettingsFault};
use crate::hosts::{Call, Decoded, Fork, Host, Remembered};
use crate::model::event::Event;
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::route::Route;
use crate::plugins;
use crate::plugins::message::{Origin, TurnSoFar};
use crate::store::memory::Memory;
use crate::store::state::{self, LockedState};
use crate::store::{forget, log, sessions};
use crate::util::hash::hash;
use crate::util::{json_lines, os, paths, processes};

const MAX_WARNINGS_SHOWN: usize = 3;

/// `None` when the payload is not this host's. A field that the payload lacks is logged.
pub fn decode(machine: &Machine, host: &Host, hook: Hook, payload: &Value) -> Option<Decoded> {
    let recall = |id: &str| recall(&machine.store, id);
    let call = Call::new(machine, hook, payload, &recall);
    let decoded = host.payloads.decode(&call)?;
    if let Some(complaint) = call.complaint() {
        log::write(&machine.store, host.name, complaint);
    }
    Some(decoded)
}

fn recall(store: &Store, id: &str) -> Option<Remembered> {
    let session = state::peek(store, id)?;
    let has_run = !session.is_new() || session.forgotten;
    let scripted = if has_run { Some(session.scripted) } else { None };
    let awaits_check = session.ledger.running().is_some();
    Some(Remembered {
        bookmark: session.bookmark,
        scripted,
        awaits_check,
        prompt: session.handlers.activity.turn.prompt,
    })
}

pub fn respond(
    machine: &Machine,
    host: &Host,
    hook: Hook,
    payload: &Value,
    mut decoded: Decoded,
) -> Reply {
    if decoded.is_idle() {
        return Reply::default();
    }
    let files = SessionFiles { store: &machine.store, host, id: decoded.session.as_deref() };
    let (lock, mut session) = files.open();
    let is_new = session.is_new() && lock.is_some();
    let starts = decoded.events.iter().any(|keyed| matches!(keyed.event, Event::SessionStarted));

    // The folder follows the model's `cd`, so the project is fixed when the session starts.
    if let Some(folder) = &decoded.folder
        && (starts || session.project.is_none())
    {
        session.project = Some(machine.project_of(folder));
    }
    let project = session.project.clone().unwrap_or_else(|| machine.project());
    if is_new {
        inherit(&machine.store, &project, decoded.fork.as_ref(), &mut session);
    }

    // A session can be taken up by another process, which a start or a prompt then follows.
    if is_new || matches!(hook, Hook::SessionStart | Hook::Prompt) {
        session.presence.process = processes::caller();
    }

    let layers = Layers::load(machine, Some(&project));
    let voice = Voice::new(&machine.store, &layers.settings);
    let warnings = layers.warnings[..layers.warnings.len().min(MAX_WARNINGS_SHOWN)].join("; ");
    let config = Config {
        settings: &layers.settings,
        voice: &voice,
        host: host.name,
        abilities: host.abilities,
        project: &project,
        project_checks: &layers.project_checks,
        rules: &layers.rules,
        home: &machine.home,
        own_folder: &machine.store.root,
        settings_fault: settings_fault(&warnings, &layers),
        background: &|| background(machine, host, &project, &layers),
    };
    let working_folder = decoded.working_folder.as_deref().or(decoded.folder.as_deref());
    let input = Input {
        time: Utc::now().trunc_subsecs(3),
        events: std::mem::take(&mut decoded.events),
        echo: echo(hook, payload),
        subagent: decoded.subagent,
        folder: working_folder.map(paths::text),
        project_link: working_folder.and_then(|folder| link_to(&project, folder)),
        scripted: decoded.scripted,
        bookmark: decoded.bookmark,
    };
    let mut response = session.apply(&config, decoded.route, &input);
    let is_saved = files.save(lock, &session, &response);
    // With no state to remember it by, the voice would go out with every event.
    if !is_saved && !is_an_opening(host, hook, &response.events) {
        response.reply.voice = None;
    }

    let after = AfterUnlock { files, config: &config, route: decoded.route, input: &input };
    let mut reply = after.consult_plugins(hook, payload, &session, response);
    if is_new || starts {
        after.log_faulty_settings(&layers);
    }
    if is_new || reply.voice.is_some() {
        after.log_faulty_voice();
    }
    if session.enabled(&layers.settings) && !input.subagent {
        if is_new || matches!(hook, Hook::SessionStart | Hook::Prompt) {
            after.mark_as_latest();
        }
        if is_new {
            reply = after.prune(reply);
        }
    }
    reply
}

fn inherit(store: &Store, project: &Path, fork: Option<&Fork>, session: &mut Session) {
    let parent = fork.map(|fork| match fork {
        Fork::Of(id) => Parent::Known(state::peek(store, id).unwrap_or_default().into()),
        Fork::OfUnknown => Parent::Unknown,
    });
    session.inherit(
        parent,
        &sessions::latest_state(store, project).unwrap_or_default(),
        Utc::now(),
    );
}

/// How the host spells the project's path, if `folder` leads into it through a link.
fn link_to(project: &Path, folder: &Path) -> Option<String> {
    if folder.starts_with(project) {
        return None;
    }
    let depth = os::real_path(folder).strip_prefix(project).ok()?.components().count();
    folder.ancestors().nth(depth).map(paths::text)
}

fn settings_fault<'a>(message: &'a str, layers: &'a Layers) -> Option<SettingsFault<'a>> {
    if message.is_empty() {
        return None;
    }
    Some(SettingsFault { message, switches_off: &layers.unread_switches })
}

fn background(machine: &Machine, host: &Host, project: &Path, layers: &Layers) -> Background {
    let static_copies = voice::static_copies(&host.setup.rule_files(machine, project));
    let mut background = Background { static_copies, memory: Vec::new() };
    if layers.settings.memory {
        match Memory::load(&machine.store, project) {
            Ok(memory) => background.memory = memory.notes,
            Err(error) => log::write(&machine.store, host.name, error),
        }
    }
    background
}

/// No host gives these hooks' events an id, so the whole payload stands for one.
fn echo(hook: Hook, payload: &Value) -> Option<u32> {
    match hook {
        Hook::SessionStart | Hook::Prompt | Hook::PreCompact => Some(hash((hook as u64, payload))),
        _ => None,
    }
}

fn is_an_opening(host: &Host, hook: Hook, events: &[Event]) -> bool {
    hook == host.primes_at || events.iter().any(|event| matches!(event, Event::ContextLost(_)))
}

/// A session's state and journal. Whatever goes wrong with them is logged, and the call goes on.
struct SessionFiles<'a> {
    store: &'a Store,
    host: &'a Host,
    /// `None` if the host did not say which session this is. Nothing is stored then.
    id: Option<&'a str>,
}

impl SessionFiles<'_> {
    /// Without the lock, the call is still answered and journaled, from the last state saved.
    fn open(&self) -> (Option<LockedState>, Session) {
        let Some(id) = self.id else { return (None, Session::default()) };
        match LockedState::take(self.store, id) {
            Ok((lock, session)) => (Some(lock), session),
            Err(error) => {
                self.log(error);
                (None, state::peek(self.store, id).unwrap_or_else(|| Session::new(id)))
            }
        }
    }

    /// Returns whether the state was saved.
    fn save(&self, lock: Option<LockedState>, session: &Session, response: &Response) -> bool {
        let Some(id) = self.id else { return false };
        if let Err(error) = json_lines::append(&self.store.journal(id), &response.records) {
            self.log(error);
        }
        let Some(lock) = lock else { return false };
        lock.save(session).inspect_err(|error| self.log(error)).is_ok()
    }

    fn log(&self, error: impl Display) {
        log::write(self.store, self.host.name, error);
    }
}

/// The work that may be slow, and so must not hold up other hooks of the same session.
struct AfterUnlock<'a> {
    files: SessionFiles<'a>,
    config: &'a Config<'a>,
    route: Route,
    input: &'a Input,
}

impl AfterUnlock<'_> {
    fn consult_plugins(
        &self,
        hook: Hook,
        payload: &Value,
        session: &Session,
        response: Response,
    ) -> Reply {
        let answer = self.input.events.iter().rev().find_map(|keyed| match &keyed.event {
            Event::Answer(text) => Some(text.as_str()),
            _ => None,
        });
        let origin = Origin {
            host: self.config.host,
            hook,
            route: self.route,
            payload,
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
        let words = &self.config.voice.words;
        let effects = plugins::consult(self.files.store, words, &origin, &response.events);
        self.follow_up(response.reply, effects)
    }

    fn log_faulty_settings(&self, layers: &Layers) {
        for problem in &layers.problems {
            self.files.log(problem);
        }
        if let Err(error) = self.config.voice.words.users() {
            self.files.log(error);
        }
    }

    fn log_faulty_voice(&self) {
        for problem in self.config.voice.problems() {
            self.files.log(problem);
        }
    }

    fn mark_as_latest(&self) {
        if let Some(id) = self.files.id
            && let Err(error) = sessions::mark_latest(self.files.store, self.config.project, id)
        {
            self.files.log(error);
        }
    }

    /// Deletes the sessions that have outlived `retention_days`, and tells the user.
    fn prune(&self, reply: Reply) -> Reply {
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
        self.files.save(lock, &session, &response);
        response.reply
    }
}

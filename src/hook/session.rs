//! One hook call against its session: lock, apply, handle, write. Plugins run after the lock is released.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};

use super::Hook;
use super::compose::{Composer, Reply};
use super::prime::{self, Background};
use crate::event::{Event, Loss};
use crate::handlers::{self, Effect, Situation, Slices, push_bounded};
use crate::hosts::{Call, Decoded, Fork, Halts, Host, Travel};
use crate::plugins;
use crate::settings::{Headless, Layers, Settings};
use crate::store::memory::Memory;
use crate::store::record::{Kind, Record};
use crate::store::state::{Held, State};
use crate::store::{Store, forget, journal, log, sessions};
use crate::text::hash;
use crate::voice::Voice;

const SEEN_KEYS: usize = 160;
/// Two registrations of one hook run within this time of each other.
const ECHO: TimeDelta = TimeDelta::seconds(2);

struct Visit<'a> {
    host: &'a dyn Host,
    call: &'a Call<'a>,
    store: &'a Store,
    decoded: &'a Decoded,
    project: &'a Path,
    settings: &'a Settings,
    voice: &'a Voice<'a>,
    now: DateTime<Utc>,
}

pub fn handle(host: &dyn Host, call: &Call, mut decoded: Decoded) -> Reply {
    let (machine, events) = (call.machine, std::mem::take(&mut decoded.events));
    let (held, mut state) = open(host, &machine.store, &decoded);
    let starts = events.iter().any(|(_, event)| matches!(event, Event::SessionStarted));
    if let Some(folder) = decoded.folder.as_ref().filter(|_| starts || state.project.is_none()) {
        state.project = Some(machine.project_of(folder));
    }
    let project: PathBuf = state.project.clone().unwrap_or_else(|| machine.project());
    let layers = Layers::load(machine, Some(&project));
    let settings = &layers.settings;
    let voice = Voice::new(&machine.store, settings);
    let now = Utc::now().trunc_subsecs(3);
    let visit =
        Visit { host, call, store: &machine.store, decoded: &decoded, project: &project, settings, voice: &voice, now };

    let is_new = state.is_new() && held.is_some();
    if is_new {
        visit.inherit(&mut state);
    }
    let silent = decoded.scripted && settings.headless == Headless::Silent;
    let mut composer = Composer {
        voice: &voice,
        settings,
        max_bytes: host.about().max_context_bytes,
        route: decoded.route,
        silent,
        reply: Reply::default(),
        records: vec![],
    };
    let events = visit.first_seen(&mut state, events);
    let happened = visit.apply(&mut state, &mut composer, events);
    if !decoded.subagent {
        visit.warn_of_settings(&mut state, &mut composer, &layers);
        visit.prime(&mut state, &mut composer, starts);
    }
    let enabled = state.enabled(settings);
    if !visit.commit(held, state, &mut composer) && !visit.may_prime_unrecorded(&happened) {
        composer.reply.voice.clear();
    }

    visit.consult_plugins(&mut composer, &happened);
    if is_new || starts {
        layers.problems.iter().chain(voice.words.users().err().as_ref()).for_each(|problem| visit.log(problem));
    }
    if !composer.reply.voice.is_empty() || is_new {
        voice.problems().for_each(|problem| visit.log(problem));
    }
    if enabled && !decoded.subagent && (is_new || matches!(call.hook, Hook::SessionStart | Hook::Prompt)) {
        visit.keep_house(&mut composer, is_new);
    }
    composer.reply
}

/// Without the lock, the call is still answered and journaled from the last state saved.
fn open(host: &dyn Host, store: &Store, decoded: &Decoded) -> (Option<Held>, State) {
    let Some(session) = &decoded.session else { return (None, State::default()) };
    match Held::take(store, session) {
        Ok((held, state)) => (Some(held), state),
        Err(error) => {
            log::write(store, host.about().name, error);
            (None, State::peek(store, session).unwrap_or_default())
        }
    }
}

impl Visit<'_> {
    fn log(&self, error: impl Display) {
        log::write(self.store, self.host.about().name, error);
    }

    /// What a new session takes from its parent, and from the last session in its project.
    fn inherit(&self, state: &mut State) {
        let last = sessions::latest_state(self.store, self.project).unwrap_or_default();
        match &self.decoded.fork {
            Some(Fork::Of(parent)) => {
                let mut parent = State::peek(self.store, parent).unwrap_or_default();
                // The parent's text would reach this session's journal, where forgetting the parent leaves it.
                parent.forget_text();
                (state.priming, state.slices) = (parent.priming, parent.slices);
                state.switch = state.switch.or(parent.switch);
            }
            // Its parent is most likely the last one here.
            Some(Fork::OfUnknown) => {
                (state.priming, state.switch) = (last.priming.without_persona(), state.switch.or(last.switch))
            }
            None => {}
        }
        state.inherited_failure = last.slices.activity.failing_target().map(String::from);
        state.inherited_from = state.inherited_failure.is_some().then_some(last.session);
    }

    /// Tells the user, once, of a fault in the settings that may bear on what is stored.
    fn warn_of_settings(&self, state: &mut State, composer: &mut Composer, layers: &Layers) {
        let Some(problem) = layers.warnings.first() else {
            state.warned_of = None;
            return;
        };
        let key = Some(hash((problem, &layers.unread_switches)));
        if state.warned_of == key || composer.silent || self.decoded.route.travel == Travel::Never {
            return;
        }
        state.warned_of = key;
        let words = &self.voice.words;
        let problem = crate::text::excerpt(problem, 300);
        let mut text = words.say("bad_setting", &[("problem", &problem.trim_end_matches('.'))]);
        if !layers.unread_switches.is_empty() {
            let switches = words.list(layers.unread_switches.iter().map(|switch| switch.to_string()));
            text = format!("{text} {}", words.say("switches_off", &[("switches", &switches)]));
        }
        if !self.host.about().shows_notices {
            composer.take(&mut state.outbox, Effect::Note(words.say("tell_the_user", &[("text", &text)])));
        }
        composer.take(&mut state.outbox, Effect::Notice(text));
    }

    /// Drops the events that a doubled registration has already brought.
    fn first_seen(&self, state: &mut State, mut events: Vec<(Option<u32>, Event)>) -> Vec<Event> {
        // These have no id, so their double is the same payload again, at once, with nothing between.
        let lacks_id = matches!(self.call.hook, Hook::SessionStart | Hook::Prompt | Hook::PreCompact);
        let echo = lacks_id.then(|| hash((self.call.hook, self.call.payload)));
        if std::mem::replace(&mut state.echo, echo) == echo && lacks_id && (self.now - state.updated).abs() < ECHO {
            events.clear();
        }
        events.retain(|(key, _)| {
            let is_new = key.is_none_or(|key| !state.seen.contains(&key));
            key.iter().filter(|_| is_new).for_each(|key| push_bounded(&mut state.seen, *key, SEEN_KEYS));
            is_new
        });
        events.into_iter().map(|(_, event)| event).collect()
    }

    /// Runs the handlers. Returns the events, with those that they raised.
    fn apply(&self, state: &mut State, composer: &mut Composer, events: Vec<Event>) -> Vec<Event> {
        let subagent = self.decoded.subagent;
        let situation = Situation {
            settings: self.settings,
            words: &self.voice.words,
            now: self.now,
            root: &self.store.root,
            travels: self.decoded.route.travel != Travel::Never,
            can_halt: self.decoded.route.halts != Halts::No && !subagent,
            terse: state.outbox.is_terse(self.settings, state.slices.activity.tool_calls),
        };
        let mut happened = Vec::new();
        // Only its tool calls are a subagent's own business, and they touch nothing of its parent's.
        for event in
            events.into_iter().filter(|it| !subagent || matches!(it, Event::ToolStarting(_) | Event::ToolFinished(_)))
        {
            match event {
                Event::SessionReset => state.reset(),
                // Its own asides are still before it, so it is still owed the line that says to stop.
                Event::ContextLost(Loss::Start) if !state.enabled(self.settings) => {}
                Event::ContextLost(loss) => state.priming.lose(loss),
                Event::Prompt(_) | Event::TurnEnded { .. } => state.outbox.drop_waiting(),
                _ => {}
            }
            let enabled = state.enabled(self.settings);
            let is_repeat = enabled && state.slices.activity.has_just_seen(&event);
            let effects = match (enabled, subagent) {
                (false, _) => vec![],
                (true, false) => handlers::dispatch(&situation, &mut state.slices, &event),
                (true, true) => handlers::dispatch(&situation, &mut Slices::default(), &event),
            };
            happened.extend((!is_repeat).then_some(event));
            for effect in effects {
                match effect {
                    Effect::Raise(raised) => happened.push(*raised),
                    Effect::Note(_) | Effect::Invitation(_) if subagent => {}
                    effect => composer.take(&mut state.outbox, effect),
                }
            }
        }
        happened
    }

    fn prime(&self, state: &mut State, composer: &mut Composer, at_start: bool) {
        let (route, enabled) = (self.decoded.route, state.enabled(self.settings));
        let (priming, left_failing) = (&mut state.priming, state.inherited_failure.as_deref());
        let background = || self.background(left_failing);
        if composer.silent {
            return;
        }
        if enabled && route.system {
            composer.reply.system = prime::whole(self.voice, &background());
            let bytes = if priming.note_rebuilt(self.voice) { composer.reply.system.len() } else { 0 };
            composer.count(&mut state.outbox, bytes);
        }
        composer.reply.voice = match route.travel {
            Travel::Never => return,
            _ if !enabled => priming.withdraw(self.voice),
            _ if self.host.about().voice_in_system_prompt => return,
            travel => priming.missing(self.voice, travel, at_start, composer.max_bytes, background),
        };
        composer.count(&mut state.outbox, composer.reply.voice.len());
    }

    fn background(&self, left_failing: Option<&str>) -> Background {
        let rules = prime::static_copies(&self.host.rule_files(self.call.machine, self.project));
        if !self.settings.memory {
            return Background { rules, ..Background::default() };
        }
        let notes = Memory::load(self.store, self.project).map_err(|error| self.log(error)).map(|it| it.notes);
        Background { rules, memory: self.voice.memory_part(&notes.unwrap_or_default(), left_failing) }
    }

    /// Sends the notes, and writes the journal and the state. Returns whether the state was saved.
    fn commit(&self, held: Option<Held>, mut state: State, composer: &mut Composer) -> bool {
        let enabled = state.enabled(self.settings);
        if !self.decoded.subagent {
            let mood = enabled.then_some(state.slices.mood.mood);
            composer.send_notes(&mut state.outbox, state.slices.activity.tool_calls, mood);
            composer.send_halt(&mut state.outbox);
            state.scripted = self.decoded.scripted;
            state.bookmark = self.decoded.bookmark.unwrap_or(state.bookmark);
        }
        let Some(session) = &self.decoded.session else { return false };
        let records: Vec<_> = composer.records.drain(..).map(|record| self.stamp(session, record)).collect();
        if !self.settings.journal {
            state.forget_text();
        } else if enabled && let Err(error) = journal::append(&self.store.journal(session), &records) {
            self.log(error);
        }
        state.forgotten = false;
        (state.host, state.updated) = (self.host.about().name.into(), self.now);
        held.is_some_and(|held| held.save(&state).map_err(|error| self.log(error)).is_ok())
    }

    fn stamp(&self, session: &str, record: Record) -> Record {
        let has_persona = matches!(record.kind, Kind::Session | Kind::Prompt | Kind::Thought);
        Record {
            time: self.now,
            host: self.host.about().name.into(),
            session: session.into(),
            project: self.project.to_string_lossy().into(),
            persona: has_persona.then(|| self.settings.persona.clone()),
            subagent: self.decoded.subagent,
            ..record
        }
    }

    /// With no state to remember it by, the voice would go out with every event. Keep it to the openings.
    fn may_prime_unrecorded(&self, happened: &[Event]) -> bool {
        let opening = self.host.about().primes_at == self.call.hook;
        opening || happened.iter().any(|event| matches!(event, Event::ContextLost(_)))
    }

    fn consult_plugins(&self, composer: &mut Composer, happened: &[Event]) {
        let origin = plugins::Origin {
            host: self.host.about().name,
            session: self.decoded.session.as_deref(),
            project: self.project,
            subagent: self.decoded.subagent,
        };
        self.commit_later(composer, plugins::consult(self.store, &self.voice.words, &origin, happened));
    }

    /// For the effects of work that is done outside the session's lock.
    fn commit_later(&self, composer: &mut Composer, effects: Vec<Effect>) {
        if !effects.is_empty() {
            let (held, mut state) = open(self.host, self.store, self.decoded);
            let for_parent = |effect: &Effect| !(self.decoded.subagent && matches!(effect, Effect::Note(_)));
            effects.into_iter().filter(for_parent).for_each(|effect| composer.take(&mut state.outbox, effect));
            self.commit(held, state, composer);
        }
    }

    fn keep_house(&self, composer: &mut Composer, is_new: bool) {
        let Some(session) = &self.decoded.session else { return };
        if let Err(error) = sessions::mark_latest(self.store, self.project, session) {
            self.log(error);
        }
        if !is_new {
            return;
        }
        let days = self.settings.retention_days;
        match forget::tidy(self.store, days, self.now) {
            Ok(expired) if expired.is_empty() => {}
            Ok(expired) => {
                let text = self.voice.words.say("expired", &[("count", &expired.len()), ("days", &days)]);
                self.commit_later(composer, vec![Effect::Notice(text)]);
            }
            Err(error) => self.log(error),
        }
    }
}

//! The steps that every call goes through, in order.

use chrono::{DateTime, TimeDelta, Utc};

use super::composer::Composer;
use super::handlers::{self, HandlerStates, Situation};
use super::priming::{self, Opening};
use super::{Config, Effect, Input, Response, Session};
use crate::config::voice::TAG;
use crate::config::voice::phrase::Phrase;
use crate::model::check::Ending;
use crate::model::event::{Event, Key, KeyedEvent, Loss, TurnEnd};
use crate::model::record::{Record, RecordKind};
use crate::model::reply::Reply;
use crate::model::route::{Halts, Route};
use crate::model::sight::Sight;
use crate::util::hash::hash;
use crate::util::{paths, text};

/// How often plugins may send the agent back in one turn. Hermes allows no more.
const MAX_CONTINUATIONS: u32 = 3;
/// Two registrations of one hook run within this time of each other.
const ECHO_WITHIN: TimeDelta = TimeDelta::seconds(2);

impl Session {
    /// Takes in what happened, and returns what to say and store.
    pub fn apply(&mut self, config: &Config, route: Route, input: &Input) -> Response {
        let mut composer = Composer::new(config, route, input, Reply::default());
        let situation = self.situation(config, route, input);
        let mut events = Vec::new();
        // Rules come after the voice, so that they get the room which it leaves.
        let mut of_rules = Vec::new();
        let arrivals = self.sort_out_duplicates(input);
        let is_duplicate = !arrivals.is_empty() && arrivals.iter().all(|(_, is_new)| !is_new);
        for (event, is_new) in arrivals {
            if !is_new {
                if let Event::ToolStarting(tool) = event {
                    of_rules.extend(self.verdicts_again(&situation, input.subagent, event));
                    let is_passed = self.passed_by_plugins == Some(tool.call);
                    events.extend((!is_passed).then(|| event.clone()));
                }
                continue;
            }
            let mut event = event.clone();
            self.passed_by_plugins = None;
            if !input.subagent {
                self.reconsider(&situation, route, &mut event);
            }
            let is_enabled = self.enabled(config.settings);
            if is_enabled {
                self.weigh(&situation, input.subagent, &mut event);
            }
            self.follow_approvals(&situation.place, input.subagent, &event);
            of_rules.extend(self.apply_rules(&situation, input.subagent, &event));
            let effects = if input.subagent {
                self.handle_for_subagent(&situation, &event)
            } else {
                self.handle(&situation, &event)
            };
            self.presence.observe(input.time, input.subagent, &event);
            let Some(effects) = effects else { continue };
            events.push(event);
            for effect in effects {
                match effect {
                    Effect::Raise(raised) => {
                        self.presence.observe(input.time, input.subagent, &raised);
                        events.push(*raised);
                    }
                    other => composer.take(&mut self.outbox, other),
                }
            }
        }
        if !input.subagent {
            self.warn_of_settings(&mut composer, input);
            self.prime(&mut composer, input);
        }
        for effect in of_rules {
            composer.take(&mut self.outbox, effect);
        }
        if self.ledger.has_gap() && self.enabled(config.settings) {
            let warning = Effect::warning("gap", config.voice.words.word(Phrase::RecordLost));
            composer.take(&mut self.outbox, warning);
        }
        let runs = self.ledger.take_runs();
        Response { events, runs, is_duplicate, ..self.finish(composer, input) }
    }

    fn situation<'a>(&self, config: &'a Config, route: Route, input: &Input) -> Situation<'a> {
        Situation {
            config,
            place: input.place(config.project).with_home(&config.home.to_string_lossy()),
            now: input.time,
            reaches_model: route.reaches_model(),
            can_halt: route.halts != Halts::No && !input.subagent,
            terse: self.outbox.is_terse(config.settings, self.handlers.activity.tool_calls),
        }
    }

    /// Adds effects to the reply that `apply` gave for this input. They come from slow work, such
    /// as plugins, which the caller does without the session's lock.
    pub fn follow_up(
        &mut self,
        config: &Config,
        route: Route,
        input: &Input,
        reply: Reply,
        effects: Vec<Effect>,
    ) -> Response {
        let mut composer = Composer::new(config, route, input, reply);
        for effect in effects {
            match effect {
                Effect::Continue { plugin, reason } => self.go_on(&mut composer, &plugin, &reason),
                Effect::PassedByPlugins => {
                    self.passed_by_plugins = input.starting_call().map(|tool| tool.call);
                }
                Effect::RefusePrompt(_) => {
                    // The voice was to go with that prompt.
                    if composer.reply.voice.take().is_some() {
                        self.priming.lose(Loss::Everything);
                    }
                    composer.take(&mut self.outbox, effect);
                }
                Effect::NewArguments { ref tool, .. } => {
                    // The rules have seen only the call as the model made it.
                    let situation = self.situation(config, route, input);
                    let start = Event::ToolStarting((**tool).clone());
                    for verdict in self.verdicts_again(&situation, input.subagent, &start) {
                        composer.take(&mut self.outbox, verdict);
                    }
                    composer.take(&mut self.outbox, effect);
                }
                _ => composer.take(&mut self.outbox, effect),
            }
        }
        self.finish(composer, input)
    }

    /// Sends the agent back for a plugin, unless plugins have done so too often.
    fn go_on(&mut self, composer: &mut Composer, plugin: &str, reason: &str) {
        if let Some(earlier) = &mut composer.reply.send_back {
            *earlier += &format!("\n{reason}");
            return;
        }
        let words = &composer.config.voice.words;
        let times = self.continued.get_or_insert(0);
        if *times >= MAX_CONTINUATIONS {
            let notice = words.say(Phrase::ContinuedEnough, &[("name", &plugin), ("count", times)]);
            composer.take(&mut self.outbox, Effect::Notice(notice));
            return;
        }
        *times += 1;
        self.handlers.activity.turn.send_back();
        let notice = words.say(Phrase::Continued, &[("name", &plugin)]);
        composer.take(&mut self.outbox, Record::saying(RecordKind::Notice, &notice).into());
        composer.take(&mut self.outbox, Effect::SendBack(format!("{TAG} {reason}")));
    }

    /// Each event, and whether it is new. A hook that is registered twice brings every event twice.
    fn sort_out_duplicates<'a>(&mut self, input: &'a Input) -> Vec<(&'a Event, bool)> {
        // A call with no ids is a duplicate if it is the last call again, at once.
        let is_at_once = (input.time - self.updated).abs() < ECHO_WITHIN;
        let is_echo = input.echo.is_some() && input.echo == self.echo && is_at_once;
        self.echo = input.echo;
        let mut arrivals = Vec::new();
        for KeyedEvent { key, event } in &input.events {
            let is_new = match (*key, event) {
                _ if is_echo => false,
                (Key::Unique(key), _) => self.seen.insert(key),
                (Key::CallId(id), Event::ToolStarting(tool)) => {
                    self.calls.start(id, tool) || !is_at_once
                }
                (Key::CallId(id), Event::ToolFinished(tool)) => self.calls.end(id, tool),
                _ => true,
            };
            if is_new && matches!(event, Event::Prompt(_)) {
                self.calls.pass_time();
            }
            arrivals.push((event, is_new));
        }
        arrivals
    }

    /// Turns a stop into a send-back if a second thought is due, and our own follow-up prompt into
    /// `Continued`.
    fn reconsider(&mut self, situation: &Situation, route: Route, event: &mut Event) {
        let was_sent_back = self.was_sent_back() && !self.handlers.activity.turn.has_ended();
        let is_enabled = self.enabled(situation.config.settings);
        match event {
            Event::Prompt(text) if was_sent_back && text.contains(TAG) => {
                *event = Event::Continued { after_prompt: false };
            }
            Event::Prompt(_) => {
                self.continued = None;
                self.handlers.activity.turn.was_sent_back = false;
            }
            Event::TurnEnded(TurnEnd::Answered) if route.can_send_back && is_enabled => {
                if let Some(reason) =
                    handlers::second_thought(situation, &self.ledger, &self.handlers)
                {
                    *event = Event::SentBack(reason);
                }
            }
            _ => {}
        }
    }

    /// Brings the evidence up to date, and adds to the event what the evidence makes of it.
    fn weigh(&mut self, situation: &Situation, subagent: bool, event: &mut Event) {
        let ledger = &mut self.ledger;
        if let Event::ToolFinished(tool) | Event::JobStarted(tool) = event {
            tool.began = Some(self.timing.take_start(tool, self.updated, situation.now));
        }
        match event {
            Event::ToolStarting(tool) => self.timing.start(tool, situation.now),
            Event::ToolFinished(tool) if !subagent => {
                ledger.add_call(tool, &situation.place, situation.config.rules.project_checks());
                ledger.count_call(tool);
            }
            Event::ToolFinished(tool) | Event::JobStarted(tool) => {
                ledger.add_call(tool, &situation.place, situation.config.rules.project_checks());
            }
            Event::Job(news) => ledger.add_news(news),
            Event::Prompt(_) if !subagent => ledger.begin_turn(),
            Event::Continued { after_prompt: true }
                if !subagent && self.handlers.activity.turn.is_unbroken() =>
            {
                ledger.rejoin_turn();
            }
            Event::TurnEnded(_) if !subagent => ledger.end_turn(),
            _ => {}
        }
        match event {
            Event::ToolFinished(tool) => {
                self.timing.end(tool, situation.now);
                let HandlerStates { receipt, activity, .. } = &mut self.handlers;
                receipt.promises.add_call(situation, ledger, tool, activity.turn.started);
            }
            Event::Prompt(_) | Event::TurnEnded(_) if !subagent => self.timing.commands.clear(),
            _ => {}
        }
    }

    /// `None` if the event says nothing new.
    fn handle(&mut self, situation: &Situation, event: &Event) -> Option<Vec<Effect>> {
        let settings = situation.config.settings;
        match event {
            Event::SessionReset => self.reset(),
            // After a Copilot resume the model still sees its old asides, so it still needs the
            // "off" note, which is sent only while we remember having sent the voice.
            Event::ContextLost(Loss::Start) if !self.enabled(settings) => {}
            Event::ContextLost(loss) => self.priming.lose(*loss),
            Event::Prompt(_) | Event::TurnEnded(_) => self.outbox.drop_waiting(),
            _ => {}
        }
        if !self.enabled(settings) {
            return Some(Vec::new());
        }
        handlers::dispatch(situation, &self.ledger, &mut self.handlers, event)
    }

    /// Of a subagent we handle only the tool calls, on throwaway state, so that they are journaled
    /// and guarded but make no loop of its parent's.
    pub(super) fn handle_for_subagent(
        &mut self,
        situation: &Situation,
        event: &Event,
    ) -> Option<Vec<Effect>> {
        if !matches!(event, Event::ToolStarting(_) | Event::ToolFinished(_) | Event::Job(_)) {
            return None;
        }
        if !self.enabled(situation.config.settings) {
            return Some(Vec::new());
        }
        self.handlers.mood.temper(&self.ledger);
        let effects =
            handlers::dispatch(situation, &self.ledger, &mut HandlerStates::default(), event)?;
        Some(effects.into_iter().filter(|effect| !effect.is_about_mood()).collect())
    }

    /// Tells the user of a fault in the settings, once.
    fn warn_of_settings(&mut self, composer: &mut Composer, input: &Input) {
        let config = composer.config;
        let Some(fault) = config.settings_fault else {
            self.warned_of = None;
            return;
        };
        let key = Some(hash((fault.message, fault.switches_off)));
        if self.warned_of == key {
            return;
        }
        self.warned_of = key;

        let words = &config.voice.words;
        let problem = text::excerpt(fault.message, 700);
        let mut warning = if problem.ends_with('?') {
            problem
        } else {
            words.say(Phrase::BadSetting, &[("problem", &problem.trim_end_matches('.'))])
        };
        if !fault.switches_off.is_empty() {
            let switches = words.list(fault.switches_off.iter().map(ToString::to_string));
            warning.push(' ');
            warning += &words.say(Phrase::SwitchesOff, &[("switches", &switches)]);
        }
        // A fault that was mended and is made again is news, so the time is part of its subject.
        let subject = (&warning, input.time.timestamp_millis().cast_unsigned());
        composer.take(&mut self.outbox, Effect::warning(subject, warning.clone()));
    }

    /// Adds to the reply whatever the model lacks of the voice.
    fn prime(&mut self, composer: &mut Composer, input: &Input) {
        if composer.silent {
            return;
        }
        let config = composer.config;
        let speaks = self.enabled(config.settings) && config.settings.has_voice();
        let opening = || Opening::new(config, self.inherited_failure.as_deref());

        if speaks && composer.route.builds_system_prompt {
            let system = priming::whole(config.voice, &opening());
            // The same text goes out with every request, but is counted only when it changes.
            if self.priming.sent_in_system_prompt(config.voice) {
                composer.count_sent(&mut self.outbox, system.len());
            }
            composer.reply.system = text::non_empty(system);
        }
        if !composer.route.reaches_model() || (speaks && config.abilities.voice_in_system_prompt) {
            return;
        }
        let voice = if speaks {
            let at_start =
                input.events.iter().any(|keyed| matches!(keyed.event, Event::SessionStarted));
            self.priming.missing(config, composer.route.delivery, at_start, opening)
        } else {
            self.priming.withdraw(config.voice)
        };
        composer.count_sent(&mut self.outbox, voice.len());
        composer.reply.voice = text::non_empty(voice);
    }

    /// Sends what waits in the outbox, and leaves the session as it may be stored.
    fn finish(&mut self, mut composer: Composer, input: &Input) -> Response {
        let config = composer.config;
        let enabled = self.enabled(config.settings);
        self.settle_verdict(&mut composer, input);
        if !input.subagent {
            composer.send_warnings(&mut self.outbox);
            let mood = if enabled { Some(self.handlers.mood.mood) } else { None };
            composer.send_waiting_requests(&mut self.outbox);
            composer.send_notes(&mut self.outbox, self.handlers.activity.tool_calls, mood);
            composer.send_halt(&mut self.outbox);
            self.scripted = input.scripted;
            self.branch = input.branch.clone().or(self.branch.take());
            self.bookmark = input.bookmark.unwrap_or(self.bookmark);
        }
        self.presence.update(input.time, enabled, &self.handlers);
        self.forgotten = false;
        self.host = config.host.into();
        self.updated = input.time;

        let receipt = composer.records.iter().rfind(|record| record.kind == RecordKind::Receipt);
        let receipt = receipt.map(|record| record.lines.clone()).unwrap_or_default();
        let mut records = Vec::new();
        if !config.settings.journal {
            self.forget_text();
        } else if enabled {
            let unstamped = composer.records.into_iter();
            records.extend(unstamped.map(|record| self.stamp(config, input, record)));
            self.put_facts_on_record(&mut records);
        }
        Response { reply: composer.reply, records, receipt, ..Response::default() }
    }

    /// Takes in what the files have shown, and returns the record of that.
    pub fn take_sight(&mut self, time: DateTime<Utc>, sight: &Sight) -> Record {
        self.ledger.add_sight(sight);
        let undone: Vec<_> = sight.undone.iter().filter(|path| !path.is_empty()).cloned().collect();
        self.handlers.receipt.promises.take_back(&undone);
        let record = Record {
            changed: sight.changed_by.iter().map(|(path, _)| text::path_label(path)).collect(),
            discarded: undone,
            ending: Some(self.ledger.ending()),
            failing: self.ledger.failing_command().map(String::from),
            ..Record::of(RecordKind::Tree)
        };
        self.record_between_hooks(time, record)
    }

    /// For the journal, of a change that no hook has brought.
    pub fn record_between_hooks(&mut self, time: DateTime<Utc>, record: Record) -> Record {
        let mut records = [Record {
            time,
            host: self.host.clone(),
            session: self.id.clone(),
            project: self.project.as_deref().map(paths::text).unwrap_or_default(),
            ..record
        }];
        self.put_facts_on_record(&mut records);
        let [record] = records;
        record
    }

    /// A receipt carries all that stands, and so does any other record with which that changes.
    pub(super) fn put_facts_on_record(&mut self, records: &mut [Record]) {
        let receipt = records.iter().rposition(|record| record.kind == RecordKind::Receipt);
        let of_call = || {
            records.iter().rposition(|one| one.ending.is_some() || one.kind == RecordKind::Prompt)
        };
        let Some(at) = receipt.or_else(of_call).or(records.len().checked_sub(1)) else { return };
        let standing = (self.facts(), self.ledger.ending(), self.ledger.checked_by());
        let is_blank = standing.0.is_empty() && standing.1 == Ending::NoCode;
        let key = (!is_blank).then(|| hash(serde_json::to_string(&standing).unwrap_or_default()));
        if std::mem::replace(&mut self.on_record, key) != key || receipt.is_some() {
            let (facts, ending, checked_by) = standing;
            let record = &mut records[at];
            (record.facts, record.ending, record.checked_by) =
                (Some(facts), Some(ending), checked_by);
        }
    }

    /// Fills in the fields that every record has.
    fn stamp(&self, config: &Config, input: &Input, record: Record) -> Record {
        let persona = match record.kind {
            RecordKind::Session | RecordKind::Prompt | RecordKind::Thought => {
                Some(config.settings.persona.clone())
            }
            _ => None,
        };
        Record {
            time: input.time,
            host: config.host.into(),
            session: self.id.clone(),
            project: config.project.to_string_lossy().into(),
            persona,
            branch: input.branch.clone().filter(|_| {
                matches!(record.kind, RecordKind::Session | RecordKind::Prompt | RecordKind::Turn)
            }),
            subagent: input.subagent,
            ..record
        }
    }
}

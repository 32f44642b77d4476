//! Turns effects into one reply: it orders them, and keeps them within the host's limit.

use std::fmt::Write;

use anstyle::AnsiColor;

use super::effect::Warning;
use super::outbox::Outbox;
use super::{Config, Effect, Input};
use crate::config::settings::Headless;
use crate::config::voice::TAG;
use crate::config::voice::phrase::Phrase;
use crate::model::mood::Mood;
use crate::model::record::{Record, RecordKind};
use crate::model::reply::{Reply, Verdict};
use crate::model::route::{Halts, Route};
use crate::util::bounded::push_bounded;
use crate::util::text;

/// The most that all the notes of one reply may take together.
const MAX_NOTES_BYTES: usize = 1200;
const MAX_ONE_NOTE_BYTES: usize = 600;
const MAX_WAITING_NOTES: usize = 6;
const MAX_WAITING_REQUESTS: usize = 3;
const MAX_WAITING_BYTES: usize = 4000;
const MAX_WAITING_WARNINGS: usize = 6;
const MAX_WARNING_BYTES: usize = 1000;
const MAX_WARNINGS: usize = 40;

pub struct Composer<'a> {
    pub config: &'a Config<'a>,
    pub route: Route,
    /// A scripted run: only verdicts get through.
    pub silent: bool,
    /// A subagent never got the voice, so notes would mean nothing to it.
    subagent: bool,
    /// The host draws a notice in this reply, if it draws any.
    shows_notice: bool,
    pub reply: Reply,
    pub records: Vec<Record>,
}

impl<'a> Composer<'a> {
    pub fn new(config: &'a Config<'a>, route: Route, input: &Input, reply: Reply) -> Self {
        Self {
            config,
            route,
            silent: input.scripted && config.settings.headless == Headless::Silent,
            subagent: input.subagent,
            shows_notice: if config.abilities.shows_notices_only_at_stop {
                route.can_send_back && input.ends_a_turn()
            } else {
                route.reaches_model() || input.starts_a_call() || input.ends_a_turn()
            },
            reply,
            records: Vec::new(),
        }
    }

    pub fn take(&mut self, outbox: &mut Outbox, effect: Effect) {
        let hears_notes = self.config.settings.has_voice() && !self.silent && !self.subagent;
        if effect.is_for_the_model() && !hears_notes {
            return;
        }
        match effect {
            Effect::Note(note) => {
                let note = text::shorten(&note, MAX_ONE_NOTE_BYTES);
                // One hook call can bring two events that lead to the same note.
                if !outbox.waiting.contains(&note) {
                    push_bounded(&mut outbox.waiting, note, MAX_WAITING_NOTES);
                }
            }
            Effect::Requested(text)
                if self.route.reaches_model()
                    && self.room() >= text.len().min(MAX_WAITING_BYTES) =>
            {
                self.send_requested(outbox, &text);
            }
            Effect::Requested(text) if !self.subagent => {
                push_bounded(
                    &mut outbox.requested,
                    text::shorten(&text, MAX_WAITING_BYTES),
                    MAX_WAITING_REQUESTS,
                );
            }
            Effect::Invitation(line) => outbox.invitation = Some(text::shorten(&line, 200)),
            Effect::Notice(notice) => {
                self.record_notice(outbox, &notice);
                self.show_or_keep(outbox, &notice);
            }
            Effect::Relayed(text) if self.config.abilities.shows_notices => {
                self.show_or_keep(outbox, &text);
            }
            Effect::Relayed(text) => self.take(outbox, Effect::Requested(self.for_the_user(&text))),
            Effect::Warning(Warning { key, text }) => {
                if !outbox.warned.contains(&key) {
                    push_bounded(&mut outbox.warned, key, MAX_WARNINGS);
                    let text = text::shorten(&text, MAX_WARNING_BYTES);
                    self.record_notice(outbox, &text);
                    push_bounded(&mut outbox.warnings, text, MAX_WAITING_WARNINGS);
                }
            }
            Effect::Record(record) => self.records.push(*record),
            Effect::Halt(reason) => {
                if self.records.iter().any(|record| record.text() == reason) {
                    self.record_notice(outbox, &reason);
                }
                outbox.halt = Some(reason.clone());
                // It is said now as well, in case the host obeys this reply after all.
                self.reply.halt = Some(reason);
            }
            Effect::Verdict(verdict) => {
                self.reply.verdict = match (self.reply.verdict.take(), verdict) {
                    // One answer goes for all questions, so the user must see them all.
                    (Some(Verdict::Ask(first)), Verdict::Ask(next)) if !first.contains(&next) => {
                        Some(Verdict::Ask(format!("{first} {next}")))
                    }
                    (earlier, verdict) => earlier.max(Some(verdict)),
                };
            }
            Effect::NewArguments { arguments, .. } => self.reply.new_arguments = Some(arguments),
            Effect::SendBack(reason) => self.reply.send_back = Some(reason),
            Effect::Highlight { text, aside_lines } => {
                if self.config.settings.color_asides && !self.silent {
                    let color = self.config.voice.persona().color;
                    self.reply.display = Some(highlight(&text, &aside_lines, color));
                }
            }
            Effect::RefusePrompt(reason) => self.reply.answer = Some(reason),
            Effect::Raise(_)
            | Effect::Requested(_)
            | Effect::PassedByPlugins
            | Effect::Continue { .. } => {}
        }
    }

    fn show_or_keep(&mut self, outbox: &mut Outbox, notice: &str) {
        if self.config.abilities.shows_notices_only_at_stop && !self.shows_notice {
            let notice = text::shorten(notice, MAX_WARNING_BYTES);
            push_bounded(&mut outbox.notices, notice, MAX_WAITING_REQUESTS);
        } else {
            self.show(notice);
        }
    }

    fn show(&mut self, notice: &str) {
        if !self.silent {
            add_line(&mut self.reply.notice, &format!("inner-os: {notice}"));
        }
    }

    /// On a host that draws no notice, the model passes it on.
    fn for_the_user(&self, text: &str) -> String {
        self.config.voice.words.say(Phrase::TellTheUser, &[("text", &text)])
    }

    /// Sends the waiting notices and warnings, if this reply reaches the user in some way.
    pub fn send_warnings(&mut self, outbox: &mut Outbox) {
        while let Some(notice) = outbox.notices.pop_front_if(|_| self.shows_notice) {
            self.show(&notice);
        }
        let is_drawn = self.config.abilities.shows_notices;
        let arrives = if is_drawn { self.shows_notice } else { self.route.reaches_model() };
        while arrives
            && !self.silent
            && let Some(text) =
                outbox.warnings.pop_front_if(|text| is_drawn || text.len() < self.room())
        {
            self.show(&text);
            if !is_drawn {
                self.send_requested(outbox, &self.for_the_user(&text));
            }
        }
    }

    fn record_notice(&mut self, outbox: &mut Outbox, notice: &str) {
        outbox.last_notice = Some(text::excerpt(notice, 200));
        // Some notices are already the text of a record of their own, such as an alarm.
        if !self.records.iter().any(|record| record.text() == notice) {
            self.records.push(Record::saying(RecordKind::Notice, notice));
        }
    }

    /// Sends the waiting notes, if this reply reaches the model. A changed mood goes with them.
    pub fn send_notes(&mut self, outbox: &mut Outbox, tool_calls: u32, mood: Option<Mood>) {
        if self.silent || !self.route.reaches_model() || outbox.waiting.is_empty() {
            return;
        }
        // Beside a long persona there may be no room. The notes then wait for the next event.
        if self.room() < MAX_NOTES_BYTES {
            return;
        }
        let mut sentences: Vec<_> = outbox.waiting.drain(..).collect();
        if let Some(mood) = mood
            && mood != outbox.told_mood
            && !outbox.is_terse(self.config.settings, tool_calls)
        {
            outbox.told_mood = mood;
            // Focused is the resting state: there is nothing to tell.
            if mood != Mood::Focused {
                sentences.push(self.mood_sentence(mood));
            }
        }
        sentences.extend(outbox.invitation.take());

        let line = format!("{TAG} {}", text::shorten(&sentences.join(" "), MAX_NOTES_BYTES));
        let bytes_before = length(self.reply.note.as_deref());
        add_line(&mut self.reply.note, &line);
        let bytes = length(self.reply.note.as_deref()) - bytes_before;
        push_bounded(&mut outbox.spent, (tool_calls, bytes), 16);
        self.count_sent(outbox, bytes);
    }

    /// Sends what was requested while no reply could carry it.
    pub fn send_waiting_requests(&mut self, outbox: &mut Outbox) {
        while self.route.reaches_model()
            && let Some(text) = outbox.requested.pop_front_if(|text| text.len() <= self.room())
        {
            self.send_requested(outbox, &text);
        }
    }

    fn send_requested(&mut self, outbox: &mut Outbox, text: &str) {
        let line = format!("{TAG} {}", text::shorten(text, self.room()));
        add_line(&mut self.reply.note, &line);
        self.count_sent(outbox, line.len());
    }

    /// How many more bytes of text the host will pass on from this reply.
    fn room(&self) -> usize {
        const SEPARATORS: usize = "\n\n\n ".len();
        let used = length(self.reply.voice.as_deref()) + length(self.reply.note.as_deref());
        self.config.abilities.max_context_bytes.saturating_sub(used + SEPARATORS + TAG.len())
    }

    /// Stops the turn, if a halt is waiting and the host obeys this reply.
    pub fn send_halt(&mut self, outbox: &mut Outbox) {
        if self.route.halts == Halts::Now
            && let Some(mut reason) = outbox.halt.take()
        {
            if reason.is_empty() {
                reason = self.config.voice.words.say(Phrase::Halted, &[("evidence", &"")]);
            }
            self.reply.halt = Some(reason);
        }
    }

    /// Keeps the account of how much the model was sent.
    pub fn count_sent(&mut self, outbox: &mut Outbox, bytes: usize) {
        if bytes > 0 {
            outbox.injected_bytes += bytes;
            self.records.push(Record { bytes: Some(bytes), ..Record::of(RecordKind::Note) });
        }
    }

    fn mood_sentence(&self, mood: Mood) -> String {
        let words = &self.config.voice.words;
        let name = words.word(mood.into());
        match self.config.voice.persona().moods.get(mood.name()) {
            Some(take) => words.say(Phrase::MoodWithTake, &[("mood", &name), ("take", take)]),
            None => words.say(Phrase::Mood, &[("mood", &name)]),
        }
    }
}

fn length(text: Option<&str>) -> usize {
    text.map_or(0, str::len)
}

fn add_line(text: &mut Option<String>, line: &str) {
    match text {
        Some(text) => {
            text.push('\n');
            text.push_str(line);
        }
        None => *text = Some(line.into()),
    }
}

fn highlight(text: &str, aside_lines: &[usize], color: AnsiColor) -> String {
    let style = color.on_default();
    let mut drawn = String::new();
    for (number, line) in text.split_inclusive('\n').enumerate() {
        if aside_lines.contains(&number) {
            let (words, line_end) = line.split_at(line.trim_end().len());
            let _ = write!(drawn, "{style}{}{style:#}{line_end}", text::printable(words));
        } else {
            drawn += line;
        }
    }
    drawn
}

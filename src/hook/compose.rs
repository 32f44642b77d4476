//! The one composer: it orders the effects, keeps them in budget, and makes the reply.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::event::Mood;
use crate::handlers::{Effect, Verdict, push_bounded};
use crate::hosts::{Halts, Route, Travel};
use crate::settings::{Frequency, Settings};
use crate::store::record::{Kind, Record};
use crate::text;
use crate::voice::{TAG, Voice};

const MAX_NOTE_BYTES: usize = 1200;
/// Once this much has been said over the last twenty calls, notes quote less and leave the mood out.
const TERSE_AFTER_BYTES: usize = 400;
const BUDGET_CALLS: u32 = 20;

/// An empty text is one that is not sent.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// For a system prompt that the host rebuilds each time.
    pub system: String,
    /// What the model lacks of the voice.
    pub voice: String,
    pub note: String,
    /// For the user.
    pub notice: String,
    /// The assistant's text as it should be drawn.
    pub display: String,
    /// To a typed command.
    pub answer: Option<String>,
    pub verdict: Option<Verdict>,
}

impl Reply {
    /// All that the model is to be told now.
    pub fn context(&self) -> Option<String> {
        Some(paragraphs([self.voice.as_str(), &self.note])).filter(|text| !text.is_empty())
    }

    pub fn notice(&self) -> Option<&str> {
        Some(self.notice.as_str()).filter(|text| !text.is_empty())
    }

    /// Why the call is refused, on a host that cannot ask.
    pub fn refusal(&self) -> Option<&str> {
        match &self.verdict {
            Some(Verdict::Ask(reason) | Verdict::Deny(reason)) => Some(reason),
            _ => None,
        }
    }

    pub fn halt(&self) -> Option<&str> {
        if let Some(Verdict::Halt(reason)) = &self.verdict { Some(reason) } else { None }
    }
}

pub fn paragraphs<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// The composer's part of the session's state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outbox {
    waiting: VecDeque<String>,
    invitation: Option<String>,
    /// Why the turn is to be stopped.
    halt: Option<String>,
    /// The latest notes: at which call, and how many bytes.
    spent: VecDeque<(u32, usize)>,
    told_mood: Mood,
    pub injected_bytes: usize,
    /// For hosts that cannot show one.
    pub last_notice: Option<String>,
}

impl Outbox {
    pub fn is_terse(&self, settings: &Settings, tool_calls: u32) -> bool {
        let lately = self.spent.iter().filter(|(call, _)| call + BUDGET_CALLS >= tool_calls);
        settings.frequency != Frequency::High && lately.map(|(_, bytes)| bytes).sum::<usize>() > TERSE_AFTER_BYTES
    }

    pub fn drop_waiting(&mut self) {
        self.waiting.clear();
        (self.invitation, self.halt) = (None, None);
    }

    pub fn forget_text(&mut self) {
        self.waiting.clear();
        self.halt.iter_mut().for_each(String::clear);
        self.last_notice = None;
    }
}

pub struct Composer<'a> {
    pub voice: &'a Voice<'a>,
    pub settings: &'a Settings,
    pub route: Route,
    /// A scripted run: only verdicts get through.
    pub silent: bool,
    /// The most that the host passes on to the model from one reply.
    pub max_bytes: usize,
    pub reply: Reply,
    pub records: Vec<Record>,
}

impl Composer<'_> {
    pub fn take(&mut self, outbox: &mut Outbox, effect: Effect) {
        match effect {
            Effect::Note(text) if !self.silent => {
                let text = text::shorten(&text, 600);
                // One hook call can bring two events that lead to the same note.
                if !outbox.waiting.contains(&text) {
                    push_bounded(&mut outbox.waiting, text, 6);
                }
            }
            Effect::Invitation(text) if !self.silent => outbox.invitation = Some(text::shorten(&text, 200)),
            Effect::Notice(text) => {
                self.record_notice(outbox, &text);
                if !self.silent {
                    let separator = if self.reply.notice.is_empty() { "" } else { "\n" };
                    self.reply.notice += &format!("{separator}inner-os: {text}");
                }
            }
            Effect::Record(record) => self.records.push(*record),
            Effect::Verdict(Verdict::Halt(reason)) => {
                self.record_notice(outbox, &reason);
                outbox.halt = Some(reason);
                // Said now as well, in case this reply is obeyed after all.
                self.reply.verdict = outbox.halt.clone().map(Verdict::Halt);
            }
            Effect::Verdict(verdict) => self.reply.verdict = self.reply.verdict.take().max(Some(verdict)),
            Effect::Highlight(text, lines) if self.settings.color_asides && !self.silent => {
                self.reply.display = highlight(&text, &lines, self.voice.persona().color);
            }
            _ => {}
        }
    }

    fn record_notice(&mut self, outbox: &mut Outbox, text: &str) {
        outbox.last_notice = Some(text::excerpt(text, 200));
        // Some notices are the text of a record of their own.
        if !self.records.iter().any(|record| record.text() == text) {
            self.records.push(Record::saying(Kind::Notice, text));
        }
    }

    /// Sends the waiting notes, if they can travel now. The mood rides along when it has changed.
    pub fn send_notes(&mut self, outbox: &mut Outbox, tool_calls: u32, mood: Option<Mood>) {
        if self.silent || self.route.travel == Travel::Never || outbox.waiting.is_empty() {
            return;
        }
        // Beside a long persona there may be no room, and then the notes wait for the next event.
        if self.reply.voice.len() + self.reply.note.len() + MAX_NOTE_BYTES + TAG.len() + 4 > self.max_bytes {
            return;
        }
        let terse = outbox.is_terse(self.settings, tool_calls);
        let mut lines: Vec<_> = outbox.waiting.drain(..).collect();
        if let Some(mood) = mood.filter(|mood| *mood != outbox.told_mood && !terse) {
            outbox.told_mood = mood;
            // Focused is the resting state: there is nothing to tell.
            lines.extend((mood != Mood::Focused).then(|| self.mood_line(mood)));
        }
        lines.extend(outbox.invitation.take());
        let before = self.reply.note.len();
        let separator = if before == 0 { "" } else { "\n" };
        self.reply.note += &format!("{separator}{TAG} {}", text::shorten(&lines.join(" "), MAX_NOTE_BYTES));
        push_bounded(&mut outbox.spent, (tool_calls, self.reply.note.len() - before), 16);
        self.count(outbox, self.reply.note.len() - before);
    }

    pub fn send_halt(&mut self, outbox: &mut Outbox) {
        if let Some(reason) = outbox.halt.take_if(|_| self.route.halts == Halts::Now) {
            let reason = if reason.is_empty() { self.voice.words.say("halted", &[("evidence", &"")]) } else { reason };
            self.reply.verdict = Some(Verdict::Halt(reason));
        }
    }

    pub fn count(&mut self, outbox: &mut Outbox, bytes: usize) {
        if bytes > 0 {
            outbox.injected_bytes += bytes;
            self.records.push(Record { bytes: Some(bytes), ..Record::of(Kind::Note) });
        }
    }

    fn mood_line(&self, mood: Mood) -> String {
        let (words, persona) = (&self.voice.words, self.voice.persona());
        let name = words.word(mood.name());
        match persona.moods.get(mood.name()) {
            Some(take) => words.say("mood_with_take", &[("mood", &name), ("take", take)]),
            None => words.say("mood", &[("mood", &name)]),
        }
    }
}

fn highlight(text: &str, asides: &[usize], color: anstyle::AnsiColor) -> String {
    let style = color.on_default();
    let draw = |(number, line): (usize, &str)| {
        let (words, end) = line.split_at(line.trim_end().len());
        if asides.contains(&number) { format!("{style}{}{style:#}{end}", text::printable(words)) } else { line.into() }
    };
    text.split_inclusive('\n').enumerate().map(draw).collect()
}

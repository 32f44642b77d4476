//! Priming gives the model the voice. It has one rule: when the voice that the model still has
//! differs from the one wanted, send what is missing.

use serde::{Deserialize, Serialize};

use super::Config;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::{Fingerprint, MARK, TAG, Voice};
use crate::model::event::Loss;
use crate::model::route::Delivery;
use crate::util::text::{head, paragraphs};

/// What the model has of the voice. It is stored with the session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Priming {
    has: Option<Fingerprint>,
    /// Sent by a route that may not last, so it is sent once more by one that does. Cursor's
    /// editor may lose the answer to its start and prompt hooks.
    has_for_now: Option<Fingerprint>,
    /// The voice was sent as the session started, which is the part that Copilot drops on resume.
    came_at_start: bool,
    /// How many bytes of a long persona's text the model has, while it lacks the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    persona_sent: Option<usize>,
}

/// What decides the opening message, besides the voice itself.
#[derive(Default)]
pub struct Opening {
    /// What the model already has from the host's rules files.
    pub static_copies: String,
    /// The lines about the user's notes and the last session.
    pub memory: String,
}

impl Opening {
    pub(super) fn new(config: &Config, left_failing: Option<&str>) -> Self {
        let background = (config.background)();
        let mut opening = Self { static_copies: background.static_copies, memory: String::new() };
        if config.settings.memory {
            opening.memory = config.voice.memory_part(&background.memory, left_failing);
        }
        opening
    }
}

impl Priming {
    pub fn lose(&mut self, loss: Loss) {
        if loss == Loss::Everything || self.came_at_start {
            *self = Self::default();
        }
    }

    /// For a fork whose parent is a guess: trust it about the protocol, and send the rest again.
    pub(super) fn with_only_the_protocol(&self) -> Self {
        let has = self.has.map(|has| Fingerprint { protocol: has.protocol, ..Default::default() });
        Self { has, ..Self::default() }
    }

    /// The one line for a model that has the voice and should no longer use it.
    pub(super) fn withdraw(&mut self, voice: &Voice) -> String {
        let had_voice = self.has.is_some() || self.has_for_now.is_some();
        *self = Self::default();
        if had_voice { format!("{TAG} {}", voice.words.word(Phrase::Off)) } else { String::new() }
    }

    /// Notes that a system prompt carries the voice. Returns whether it differs from the last one.
    pub(super) fn sent_in_system_prompt(&mut self, voice: &Voice) -> bool {
        let before = self.has.replace(voice.fingerprint());
        before != self.has
    }

    /// What the model lacks, which is from now on taken as sent.
    pub(super) fn missing(
        &mut self,
        config: &Config,
        delivery: Delivery,
        at_start: bool,
        opening: impl FnOnce() -> Opening,
    ) -> String {
        let voice = config.voice;
        let max_bytes = config.abilities.max_context_bytes;
        let wanted = voice.fingerprint();
        match self.mark_as_sent(wanted, delivery) {
            Some(had) if had.protocol == wanted.protocol && had.persona == wanted.persona => {
                let frequency = changes(voice, had, wanted, 0);
                let room = max_bytes.saturating_sub(frequency.len() + "\n\n".len());
                paragraphs([frequency.as_str(), &self.more_of_the_persona(voice, room)])
            }
            Some(had) if had.protocol == wanted.protocol => {
                self.fit(voice, max_bytes, |persona_bytes| {
                    changes(voice, had, wanted, persona_bytes)
                })
            }
            _ => {
                self.came_at_start = at_start;
                let opening = opening();
                self.fit(voice, max_bytes, |persona_bytes| {
                    whole_up_to(voice, &opening, persona_bytes)
                })
            }
        }
    }

    /// Returns what the model had before, as far as this kind of delivery may rely on it.
    fn mark_as_sent(&mut self, wanted: Fingerprint, delivery: Delivery) -> Option<Fingerprint> {
        if delivery == Delivery::History {
            self.has_for_now = None;
            return self.has.replace(wanted);
        }
        let had = self.has_for_now.or(self.has);
        if had != Some(wanted) {
            self.has_for_now = Some(wanted);
        }
        had
    }

    /// Renders a message with as many bytes of the persona as the host lets through.
    fn fit(&mut self, voice: &Voice, max_bytes: usize, render: impl Fn(usize) -> String) -> String {
        let full = render(usize::MAX);
        if full.len() <= max_bytes {
            self.persona_sent = None;
            return full;
        }
        let persona = voice.persona().text;
        let excess = full.len() - max_bytes;
        let sent = whole_lines(&persona, persona.len().saturating_sub(excess)).len();
        self.persona_sent = Some(sent);
        render(sent)
    }

    fn more_of_the_persona(&mut self, voice: &Voice, max_bytes: usize) -> String {
        let Some(sent) = self.persona_sent.take() else { return String::new() };
        let persona = voice.persona().text;
        let rest = persona.get(sent..).unwrap_or_default();
        let piece = whole_lines(rest, max_bytes.saturating_sub(continuation(voice, "").len()));
        if piece.len() < rest.len() {
            self.persona_sent = Some(sent + piece.len());
        }
        continuation(voice, piece)
    }
}

/// All of the voice that the rules files do not already say.
pub fn whole(voice: &Voice, opening: &Opening) -> String {
    whole_up_to(voice, opening, usize::MAX)
}

fn whole_up_to(voice: &Voice, opening: &Opening, persona_bytes: usize) -> String {
    let mut parts = Vec::new();
    if !opening.static_copies.contains(MARK) {
        parts.push(voice.protocol());
    }
    for part in [voice.frequency_part(), voice.persona_part_up_to(persona_bytes)] {
        if !opening.static_copies.contains(&part) {
            parts.push(part);
        }
    }
    parts.push(opening.memory.clone());
    let text = paragraphs(parts.iter().map(String::as_str));
    if text.is_empty() { text } else { format!("{MARK}\n{text}") }
}

/// The frequency and the persona, where they differ from what the model had.
fn changes(voice: &Voice, had: Fingerprint, wanted: Fingerprint, persona_bytes: usize) -> String {
    let mut parts = Vec::new();
    if had.frequency != wanted.frequency {
        parts.push(voice.frequency_part());
    }
    if had.persona != wanted.persona {
        let lead = voice.words.word(Phrase::PersonaChanged);
        parts.push(format!("{lead}\n{}", voice.persona_part_up_to(persona_bytes)));
    }
    let text = paragraphs(parts.iter().map(String::as_str));
    if text.is_empty() { text } else { format!("{TAG} {text}") }
}

fn continuation(voice: &Voice, piece: &str) -> String {
    format!("{TAG} {}", voice.words.say(Phrase::PersonaContinued, &[("text", &piece)]))
}

/// The start of `text`, cut after a line if one ends in the second half of these bytes.
fn whole_lines(text: &str, bytes: usize) -> &str {
    let start = head(text, bytes);
    match start.rfind('\n') {
        Some(end) if start.len() < text.len() && end >= bytes / 2 => &start[..=end],
        _ => start,
    }
}

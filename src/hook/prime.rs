//! Priming is one rule: when the voice that the model still has differs from the one wanted, send what is missing.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::compose::paragraphs;
use crate::event::Loss;
use crate::hosts::Travel;
use crate::store::files;
use crate::voice::{Fingerprint, MARK, TAG, Voice};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Priming {
    has: Option<Fingerprint>,
    /// Sent by a route that may not last, so it is sent once more by one that does.
    has_for_now: Option<Fingerprint>,
    came_at_start: bool,
    /// How many bytes of a long persona's text the model has, while it lacks the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    persona_sent: Option<usize>,
}

/// What a model that starts from nothing is given, or already has from a rules file.
#[derive(Default)]
pub struct Background {
    pub rules: String,
    pub memory: String,
}

impl Priming {
    pub fn lose(&mut self, loss: Loss) {
        if loss == Loss::Everything || self.came_at_start {
            *self = Self::default();
        }
    }

    /// For a fork whose parent is a guess: trust it about the protocol, and send the rest again.
    pub fn without_persona(&self) -> Self {
        Self {
            has: self.has.map(|has| Fingerprint { protocol: has.protocol, ..Fingerprint::default() }),
            ..Self::default()
        }
    }

    /// The one line for a model that has the voice and should no longer use it.
    pub fn withdraw(&mut self, voice: &Voice) -> String {
        let Self { has, has_for_now, .. } = std::mem::take(self);
        has.or(has_for_now).map_or(String::new(), |_| format!("{TAG} {}", voice.words.word("off")))
    }

    pub fn missing(
        &mut self,
        voice: &Voice,
        travel: Travel,
        at_start: bool,
        max_bytes: usize,
        background: impl Fn() -> Background,
    ) -> String {
        let (wanted, lasts) = (voice.fingerprint(), travel == Travel::History);
        let has = if lasts { self.has } else { self.has_for_now.or(self.has) };
        if lasts {
            (self.has, self.has_for_now) = (Some(wanted), None);
        } else if has != Some(wanted) {
            self.has_for_now = Some(wanted);
        }
        match has {
            Some(has) if has.protocol == wanted.protocol && has.persona == wanted.persona => {
                let frequency = changes(voice, has, wanted, 0);
                let rest = self.more_of_the_persona(voice, max_bytes.saturating_sub(frequency.len() + 2));
                paragraphs([frequency.as_str(), &rest])
            }
            Some(has) if has.protocol == wanted.protocol => {
                self.fit(voice, max_bytes, |persona_bytes| changes(voice, has, wanted, persona_bytes))
            }
            _ => {
                self.came_at_start = at_start;
                let background = background();
                self.fit(voice, max_bytes, |persona_bytes| whole_up_to(voice, &background, persona_bytes))
            }
        }
    }

    /// Renders a message with as much of the persona as the host lets through.
    fn fit(&mut self, voice: &Voice, max_bytes: usize, render: impl Fn(usize) -> String) -> String {
        let full = render(usize::MAX);
        if full.len() <= max_bytes {
            self.persona_sent = None;
            return full;
        }
        let text = voice.persona().text;
        let sent = whole_lines(&text, text.len().saturating_sub(full.len() - max_bytes)).len();
        self.persona_sent = Some(sent);
        render(sent)
    }

    fn more_of_the_persona(&mut self, voice: &Voice, max_bytes: usize) -> String {
        let Some(sent) = self.persona_sent else { return String::new() };
        let text = voice.persona().text;
        let rest = text.get(sent..).unwrap_or_default();
        let render = |piece: &str| format!("{TAG} {}", voice.words.say("persona_continued", &[("text", &piece)]));
        let piece = whole_lines(rest, max_bytes.saturating_sub(render("").len()));
        self.persona_sent = (piece.len() < rest.len()).then_some(sent + piece.len());
        render(piece)
    }

    /// For a system prompt. Returns whether the voice differs from the last one given.
    pub fn note_rebuilt(&mut self, voice: &Voice) -> bool {
        let wanted = Some(voice.fingerprint());
        std::mem::replace(&mut self.has, wanted) != wanted
    }
}

/// Everything that the rules files do not already say.
pub fn whole(voice: &Voice, background: &Background) -> String {
    whole_up_to(voice, background, usize::MAX)
}

fn whole_up_to(voice: &Voice, background: &Background, persona_bytes: usize) -> String {
    let Background { rules, memory } = background;
    let protocol = if rules.contains(MARK) { String::new() } else { voice.protocol() };
    let parts = [voice.frequency_part(), voice.persona_part_up_to(persona_bytes)];
    let unsaid = parts.iter().map(String::as_str).filter(|part| !rules.contains(part));
    let text = paragraphs([protocol.as_str()].into_iter().chain(unsaid).chain([memory.as_str()]));
    if text.is_empty() { text } else { format!("{MARK}\n{text}") }
}

fn changes(voice: &Voice, has: Fingerprint, wanted: Fingerprint, persona_bytes: usize) -> String {
    let frequency = (has.frequency != wanted.frequency).then(|| voice.frequency_part());
    let persona = (has.persona != wanted.persona)
        .then(|| format!("{}\n{}", voice.words.word("persona_changed"), voice.persona_part_up_to(persona_bytes)));
    let text = paragraphs(frequency.iter().chain(&persona).map(String::as_str));
    if text.is_empty() { text } else { format!("{TAG} {text}") }
}

/// The start of `text`, cut after a line if one ends in the second half of these bytes.
fn whole_lines(text: &str, bytes: usize) -> &str {
    let start = crate::text::head(text, bytes);
    match start.rfind('\n') {
        Some(end) if start.len() < text.len() && end >= bytes / 2 => &start[..=end],
        _ => start,
    }
}

/// The text of those rules files that hold a static copy of the voice.
pub fn static_copies(paths: &[PathBuf]) -> String {
    paths
        .iter()
        .filter_map(|path| files::read_text(path, 1 << 20).ok()?)
        .filter(|text| text.lines().any(|line| line == MARK))
        .collect()
}

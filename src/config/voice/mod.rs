//! The voice: the protocol, a persona and a frequency, as the model is told them.

pub mod assets;
pub mod persona;
pub mod phrase;
pub mod wording;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use assets::Asset;
use persona::Persona;
use phrase::Phrase;
use serde::{Deserialize, Serialize};
use wording::{Wording, quote};

use super::layout::Store;
use super::settings::Settings;
use crate::util::error::{Error, Result};
use crate::util::files;
use crate::util::hash::hash;

/// Heads the voice, so that it can be found again in a history or a rules file.
pub const MARK: &str = "[inner-os: voice]";
/// Heads everything else that we send.
pub const TAG: &str = "[inner-os]";
pub const MAX_MEMORY_BYTES: usize = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub protocol: u32,
    pub persona: u32,
    pub frequency: u32,
}

/// Files are read and parsed only when needed. One that is broken gives way to the built-in default.
pub struct Voice<'a> {
    store: &'a Store,
    settings: &'a Settings,
    pub words: Wording,
    persona: OnceCell<Result<Persona>>,
    protocol: OnceCell<Result<String>>,
}

impl<'a> Voice<'a> {
    pub fn new(store: &'a Store, settings: &'a Settings) -> Self {
        let words = Wording::new(store, settings.language);
        Self { store, settings, words, persona: OnceCell::new(), protocol: OnceCell::new() }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let persona = persona::source(self.store, &self.settings.persona, self.settings.language);
        Fingerprint {
            protocol: hash(self.protocol()),
            persona: hash(persona.as_ref().map(|source| source.text.as_ref()).ok()),
            frequency: hash(self.settings.frequency.name()),
        }
    }

    pub fn persona(&self) -> Persona {
        let load = || Persona::load(self.store, &self.settings.persona, self.settings.language);
        self.persona
            .get_or_init(load)
            .as_ref()
            .map_or_else(|_| Persona::fallback(self.settings.language), Clone::clone)
    }

    pub fn protocol(&self) -> String {
        let names = assets::localised("protocol/SKILL", "md", self.settings.language);
        let load = || body(assets::find(self.store, &names, assets::MAX_PROTOCOL_BYTES)?);
        match self.protocol.get_or_init(load) {
            Ok(text) => text.clone(),
            Err(_) => body(assets::built_in(&names[0])).unwrap_or_default(),
        }
    }

    pub fn persona_part(&self) -> String {
        self.persona_part_up_to(usize::MAX)
    }

    /// With only this many bytes of the persona's text.
    pub fn persona_part_up_to(&self, bytes: usize) -> String {
        let persona = self.persona();
        let text = crate::util::text::head(&persona.text, bytes);
        self.words.say(Phrase::Persona, &[("name", &persona.display_name), ("text", &text)])
    }

    pub fn frequency_part(&self) -> String {
        self.words.word(self.settings.frequency.into())
    }

    /// The notes that fit, and what the last session left failing.
    pub fn memory_part(&self, notes: &[String], left_failing: Option<&str>) -> String {
        let failing = left_failing
            .map(|target| self.words.say(Phrase::LeftFailing, &[("target", &quote(target, 48))]));
        let render = |count: usize| {
            self.memory_line(&notes[..count])
                .into_iter()
                .chain(failing.clone())
                .collect::<Vec<_>>()
                .join("\n")
        };
        // Two bytes go to the blank line before it.
        (0..=notes.len().min(100))
            .rev()
            .map(render)
            .find(|text| text.len() + 2 <= MAX_MEMORY_BYTES)
            .unwrap_or_default()
    }

    /// What these notes take of the allowance, with room kept for the line about the last session.
    pub fn memory_bytes(&self, notes: &[String]) -> usize {
        self.memory_line(notes).map_or(0, |line| line.len() + 1)
            + self.memory_part(&[], Some(&"x".repeat(80))).len()
            + 2
    }

    fn memory_line(&self, notes: &[String]) -> Option<String> {
        let quoted = notes.iter().map(|note| quote(&crate::util::text::one_line(note), usize::MAX));
        (!notes.is_empty())
            .then(|| self.words.say(Phrase::Memory, &[("notes", &self.words.list(quoted))]))
    }

    /// What went wrong with the files read so far.
    pub fn problems(&self) -> impl Iterator<Item = &Error> {
        let persona = self.persona.get().and_then(|loaded| loaded.as_ref().err());
        persona.into_iter().chain(self.protocol.get().and_then(|loaded| loaded.as_ref().err()))
    }
}

/// The text of those rules files that hold a static copy of the voice.
pub fn static_copies(paths: &[PathBuf]) -> String {
    let texts = paths.iter().filter_map(|path| files::read_text(path, 1 << 20).ok()?);
    texts.filter(|text| text.lines().any(|line| line == MARK)).collect()
}

fn body(asset: Option<Asset>) -> Result<String> {
    let Some(Asset { text, path }) = asset else { return Ok(String::new()) };
    let broken = |cause| Error::in_file(path.as_deref().unwrap_or(Path::new("SKILL.md")), cause);
    match persona::split_front_matter(&text).map_err(broken)? {
        (_, "") => Err(broken("it has no text".into())),
        (_, body) => Ok(body.into()),
    }
}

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
use crate::util::text::{head, one_line};

/// Heads the voice, so that it can be found again in a history or a rules file.
pub const MARK: &str = "[inner-os: voice]";
/// Heads everything else that we send.
pub const TAG: &str = "[inner-os]";
pub const MAX_MEMORY_BYTES: usize = 400;
/// The blank line before the memory counts towards `MAX_MEMORY_BYTES`.
const BLANK_LINE_BYTES: usize = "\n\n".len();
/// More than can fit in `MAX_MEMORY_BYTES`. It bounds the search for how many do.
const MAX_MEMORY_NOTES: usize = 100;
const MAX_FAILING_TARGET_BYTES: usize = 48;
const MAX_RULES_FILE_BYTES: usize = 1024 * 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub protocol: u32,
    pub persona: u32,
    pub frequency: u32,
}

/// Files are read and parsed only when needed. The built-in default replaces a broken one.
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
        let language = self.settings.language;
        let loaded = self
            .persona
            .get_or_init(|| Persona::load(self.store, &self.settings.persona, language));
        match loaded {
            Ok(persona) => persona.clone(),
            Err(_) => Persona::fallback(language),
        }
    }

    pub fn protocol(&self) -> String {
        let names = assets::localised("protocol/SKILL", "md", self.settings.language);
        let loaded = self.protocol.get_or_init(|| {
            protocol_text(assets::find(self.store, &names, assets::MAX_PROTOCOL_BYTES)?)
        });
        match loaded {
            Ok(text) => text.clone(),
            Err(_) => protocol_text(assets::built_in(&names[0])).unwrap_or_default(),
        }
    }

    pub fn persona_part(&self) -> String {
        self.persona_part_up_to(usize::MAX)
    }

    /// With only this many bytes of the persona's text.
    pub fn persona_part_up_to(&self, bytes: usize) -> String {
        let persona = self.persona();
        let text = head(&persona.text, bytes);
        self.words.say(Phrase::Persona, &[("name", &persona.display_name), ("text", &text)])
    }

    pub fn frequency_part(&self) -> String {
        self.words.word(self.settings.frequency.into())
    }

    /// The notes that fit, and what the last session left failing.
    pub fn memory_part(&self, notes: &[String], left_failing: Option<&str>) -> String {
        let failing_line = left_failing.map(|target| self.failing_line(target));
        for count in (0..=notes.len().min(MAX_MEMORY_NOTES)).rev() {
            let mut lines = Vec::new();
            lines.extend(self.memory_line(&notes[..count]));
            lines.extend(failing_line.clone());
            let text = lines.join("\n");
            if BLANK_LINE_BYTES + text.len() <= MAX_MEMORY_BYTES {
                return text;
            }
        }
        String::new()
    }

    /// What these notes take of the allowance, with room kept for the line about the last session.
    pub fn memory_bytes(&self, notes: &[String]) -> usize {
        let notes_bytes = self.memory_line(notes).map_or(0, |line| line.len() + "\n".len());
        let longest_target = "x".repeat(MAX_FAILING_TARGET_BYTES);
        let failing_bytes = self.memory_part(&[], Some(&longest_target)).len();
        BLANK_LINE_BYTES + notes_bytes + failing_bytes
    }

    fn memory_line(&self, notes: &[String]) -> Option<String> {
        if notes.is_empty() {
            return None;
        }
        let quoted = notes.iter().map(|note| quote(&one_line(note), usize::MAX));
        Some(self.words.say(Phrase::Memory, &[("notes", &self.words.list(quoted))]))
    }

    fn failing_line(&self, target: &str) -> String {
        self.words.say(Phrase::LeftFailing, &[("target", &quote(target, MAX_FAILING_TARGET_BYTES))])
    }

    /// What went wrong with the files read so far.
    pub fn problems(&self) -> impl Iterator<Item = &Error> {
        let persona = self.persona.get().and_then(|loaded| loaded.as_ref().err());
        let protocol = self.protocol.get().and_then(|loaded| loaded.as_ref().err());
        persona.into_iter().chain(protocol)
    }
}

/// The text of those rules files that hold a static copy of the voice.
pub fn static_copies(paths: &[PathBuf]) -> String {
    let texts =
        paths.iter().filter_map(|path| files::read_text(path, MAX_RULES_FILE_BYTES).ok()?);
    texts.filter(|text| text.lines().any(|line| line == MARK)).collect()
}

/// The protocol without its front matter.
fn protocol_text(asset: Option<Asset>) -> Result<String> {
    let Some(Asset { text, path }) = asset else { return Ok(String::new()) };
    let path = path.as_deref().unwrap_or(Path::new("SKILL.md"));
    match persona::split_front_matter(&text) {
        Ok((_, "")) => Err(Error::in_file(path, "it has no text")),
        Ok((_, body)) => Ok(body.into()),
        Err(cause) => Err(Error::in_file(path, cause)),
    }
}

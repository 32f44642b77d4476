//! The sentences in `protocol/`. Each is parsed when it is used, as a hook says few or none.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::OnceLock;

use super::assets::{self, Asset};
use super::phrase::Phrase;
use crate::config::layout::Store;
use crate::config::settings::Language;
use crate::config::settings::file::syntax_error;
use crate::util::error::Result;
use crate::util::os::NOWHERE;
use crate::util::text::shorten;

const MAX_FILE_BYTES: usize = 32 * 1024;

type Sentences = BTreeMap<String, String>;

pub struct Wording {
    store: Store,
    stem: &'static str,
    language: Language,
    users: OnceLock<Sentences>,
}

impl Wording {
    pub fn new(store: &Store, language: Language) -> Self {
        Self { store: store.clone(), stem: "protocol/notes", language, users: OnceLock::new() }
    }

    /// In English, and without the user's own sentences.
    pub fn built_in() -> Self {
        Self {
            users: Sentences::new().into(),
            ..Self::new(&Store::at(NOWHERE.into()), Language::En)
        }
    }

    pub fn for_adapters(store: &Store) -> Self {
        Self { stem: "protocol/adapters", ..Self::new(store, Language::En) }
    }

    /// Values are filled in once and never read again, so a `{name}` inside one stays text.
    pub fn say(&self, phrase: Phrase, values: &[(&str, &dyn Display)]) -> String {
        let template = self.sentence(phrase.into()).unwrap_or_default();
        let mut pieces = template.split('{');
        let mut sentence = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            if let Some((name, rest)) = piece.split_once('}')
                && let Some((_, value)) = values.iter().find(|(known, _)| *known == name)
            {
                sentence += &value.to_string();
                sentence += rest;
            } else {
                sentence.push('{');
                sentence += piece;
            }
        }
        sentence
    }

    pub fn word(&self, phrase: Phrase) -> String {
        self.say(phrase, &[])
    }

    /// Looks a sentence up by its key, as templates do. The user's win over the built-in ones.
    pub fn sentence(&self, key: &str) -> Option<String> {
        if let Some(own) = self.users.get_or_init(|| self.users().unwrap_or_default()).get(key) {
            return Some(own.clone());
        }
        // Each built-in sentence is on a line of its own.
        let built_in = assets::built_in(&self.file_names()[0])?;
        let start = format!("{key} = ");
        parse(built_in.text.lines().find(|line| line.starts_with(&start))?).ok()?.remove(key)
    }

    pub fn list(&self, items: impl IntoIterator<Item = String>) -> String {
        items.into_iter().collect::<Vec<_>>().join(&self.word(Phrase::Separator))
    }

    /// The sentences that the user has replaced.
    pub fn users(&self) -> Result<Sentences> {
        let asset = assets::find(&self.store, &self.file_names(), MAX_FILE_BYTES)?;
        let Some(Asset { text, path: Some(path) }) = asset else { return Ok(Sentences::new()) };
        parse(&text).map_err(|error| syntax_error(&path, &text, &error))
    }

    fn file_names(&self) -> Vec<String> {
        assets::localised(self.stem, "toml", self.language)
    }
}

fn parse(text: &str) -> Result<Sentences, toml_edit::TomlError> {
    let document = toml_edit::Document::parse(text)?;
    Ok(document
        .iter()
        .filter_map(|(key, item)| Some((key.into(), item.as_str()?.into())))
        .collect())
}

/// A command for the user to read. It cannot close its marks.
pub fn as_code(command: &str) -> String {
    format!("`{}`", shorten(&command.replace('`', "'"), 60))
}

/// Quotes a tool's or a user's text as data. The text cannot close the quotes.
pub fn quote(text: &str, max_bytes: usize) -> String {
    format!("\"{}\"", shorten(&text.replace('"', "'"), max_bytes))
}

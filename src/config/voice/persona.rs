//! A persona: one Markdown file, with optional front matter.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anstyle::AnsiColor;
use serde::{Deserialize, Serialize};

use super::assets::{self, Asset, MAX_PERSONA_BYTES};
use crate::config::layout::Store;
use crate::config::settings::{Language, is_name};
use crate::util::error::{Error, Result};
use crate::util::{files, paths, text};

pub const DEFAULT: &str = "default";
const MAX_DISPLAY_NAME_CHARS: usize = 40;
const MAX_DESCRIPTION_CHARS: usize = 200;
const COLORS: [(&str, AnsiColor); 7] = [
    ("red", AnsiColor::Red),
    ("green", AnsiColor::Green),
    ("yellow", AnsiColor::Yellow),
    ("blue", AnsiColor::Blue),
    ("magenta", AnsiColor::Magenta),
    ("cyan", AnsiColor::Cyan),
    ("white", AnsiColor::White),
];

#[derive(Clone, Debug, Serialize)]
pub struct Persona {
    /// The file's name, whatever the front matter says.
    pub name: String,
    pub display_name: String,
    pub description: String,
    #[serde(skip)]
    pub color: AnsiColor,
    pub moods: BTreeMap<String, String>,
    pub text: String,
    #[serde(serialize_with = "paths::serialize_option")]
    pub path: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrontMatter {
    display_name: Option<String>,
    description: Option<String>,
    #[serde(alias = "colour")]
    color: Option<String>,
    moods: Option<BTreeMap<String, String>>,
}

impl FrontMatter {
    /// People write `description: Style: calm`, which is not YAML, and other tools take it.
    fn parse(text: &str) -> Result<Self, serde_norway::Error> {
        Self::parse_strictly(text).or_else(|error| {
            let quoted: Vec<_> = text.lines().map(with_value_quoted).collect();
            Self::parse_strictly(&quoted.join("\n")).map_err(|_| error)
        })
    }

    fn parse_strictly(text: &str) -> Result<Self, serde_norway::Error> {
        // The leading newline makes the parser count lines as the file does.
        let parsed: Option<Self> = serde_norway::from_str(&format!("\n{text}"))?;
        Ok(parsed.unwrap_or_default())
    }
}

/// Puts quotes around a value that YAML would not read as plain text.
fn with_value_quoted(line: &str) -> String {
    let Some((key, value)) = line.split_once(": ") else { return line.into() };
    let value = value.trim();
    let is_text = serde_norway::from_str::<BTreeMap<String, String>>(line.trim()).is_ok();
    let is_structure = key == "moods" || matches!(value, "" | "[" | "{");
    if is_text || is_structure {
        line.into()
    } else {
        format!("{key}: {}", serde_json::json!(value))
    }
}

impl Persona {
    pub fn load(store: &Store, name: &str, language: Language) -> Result<Self> {
        let (name, source) = find(store, name, language)?;
        Self::parse(&name, &source)
    }

    pub fn fallback(language: Language) -> Self {
        let names = assets::localised(&format!("personas/{DEFAULT}"), "md", language);
        let source = assets::built_in(&names[0]).expect("the default persona is embedded");
        Self::parse(DEFAULT, &source).expect("a test parses every built-in persona")
    }

    /// A sentence that tells the user what the persona costs.
    pub fn cost(&self) -> String {
        format!("It adds {} bytes to each session.", self.text.len())
    }

    pub fn parse(name: &str, source: &Asset) -> Result<Self> {
        let path = source.path.as_deref().unwrap_or(Path::new(name));
        let (front, body) =
            split_front_matter(&source.text).map_err(|cause| Error::in_file(path, cause))?;
        let front = FrontMatter::parse(front)
            .map_err(|error| Error::in_file(path, format!("front matter: {error}")))?;
        if body.is_empty() {
            let cause = "it has no text: describe the voice below the front matter";
            return Err(Error::in_file(path, cause));
        }
        let display_name = front.display_name.as_deref().unwrap_or(name);
        let description = front.description.unwrap_or_default();
        let color = front.color.as_deref().unwrap_or("cyan");
        let moods = front.moods.unwrap_or_default();
        Ok(Self {
            name: name.into(),
            display_name: text::excerpt(display_name, MAX_DISPLAY_NAME_CHARS),
            description: text::excerpt(&description, MAX_DESCRIPTION_CHARS),
            color: parse_color(color).map_err(|error| Error::in_file(path, error))?,
            moods: moods.into_iter().map(|(mood, take)| (mood, text::label(&take))).collect(),
            text: text::printable(body),
            path: source.path.clone(),
        })
    }
}

/// The file, unparsed: enough to tell whether it has changed.
pub fn source(store: &Store, name: &str, language: Language) -> Result<Asset> {
    find(store, name, language).map(|(_, source)| source)
}

/// The persona's exact name and its file. A name in another case will do, if only one fits.
fn find(store: &Store, name: &str, language: Language) -> Result<(String, Asset)> {
    if let Some(source) = find_exactly(store, name, language)? {
        return Ok((name.into(), source));
    }
    let names = names(store);
    let fitting: Vec<_> =
        names.iter().filter(|known| known.to_lowercase() == name.to_lowercase()).collect();
    if let [only] = fitting.as_slice()
        && let Some(source) = find_exactly(store, only, language)?
    {
        return Ok(((*only).clone(), source));
    }
    Err(Error::unknown("persona", name, names.iter().map(String::as_str)))
}

fn find_exactly(store: &Store, name: &str, language: Language) -> Result<Option<Asset>> {
    if !is_persona_name(name) {
        return Ok(None);
    }
    let mut candidates = assets::localised(&format!("personas/{name}"), "md", language);
    candidates.extend(assets::localised(&format!("personas/custom/{name}"), "md", language));
    assets::find(store, &candidates, MAX_PERSONA_BYTES)
}

pub fn is_persona_name(name: &str) -> bool {
    is_name(name) && !name.eq_ignore_ascii_case("readme") && !name.ends_with(".zh")
}

pub fn names(store: &Store) -> BTreeSet<String> {
    let mut paths: Vec<_> = assets::built_in_personas().collect();
    paths.extend(files::list_with_extension(&store.personas(), "md"));
    paths.extend(files::list_with_extension(&store.personas().join("custom"), "md"));
    paths.iter().filter_map(|path| name_of_file(path)).map(String::from).collect()
}

/// The persona that a file holds or translates, if any.
fn name_of_file(path: &Path) -> Option<&str> {
    let name = path.file_stem()?.to_str()?.trim_end_matches(".zh");
    if is_persona_name(name) { Some(name) } else { None }
}

/// The front matter, if any, and the text after it.
pub fn split_front_matter(text: &str) -> Result<(&str, &str), String> {
    let text = text.trim_start();
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else {
        return Ok(("", text.trim()));
    };
    let mut end = opening.len();
    for line in lines {
        if line.trim_end() == "---" {
            return Ok((&text[opening.len()..end], text[end + line.len()..].trim()));
        }
        end += line.len();
    }
    Err("the front matter is never closed: end it with a line of ---".into())
}

fn parse_color(name: &str) -> Result<AnsiColor> {
    let plain = name.trim_start_matches("bright-");
    let is_bright = plain != name;
    match COLORS.iter().find(|(known, _)| known.eq_ignore_ascii_case(plain)) {
        Some((_, color)) => Ok(color.bright(is_bright)),
        None => Err(Error::unknown("color", name, COLORS.map(|(known, _)| known))),
    }
}

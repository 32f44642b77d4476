//! What kind of code a file is. The list is `runners/_languages.toml`.

use serde::{Deserialize, Serialize};

use super::runner::LANGUAGES;
use crate::util::text::file_name;

/// The language of a file that is on no list.
pub const OTHER: &str = "other";

#[derive(Debug)]
pub struct Language {
    pub name: &'static str,
    pub role: Role,
    /// As against styles and declarations.
    pub has_logic: bool,
    pub extensions: &'static [&'static str],
    /// Patterns for the names of the files that build it or set up its tools.
    pub manifests: &'static [&'static str],
    pub interpreters: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Logic with tests of its own.
    Source,
    /// Logic that only the tests of other code can reach, such as SQL.
    Script,
    /// A template, a manifest, or a file of no known kind.
    #[default]
    Data,
}

impl Language {
    pub(super) const EMPTY: Self = Self {
        name: "",
        role: Role::Data,
        has_logic: true,
        extensions: &[],
        manifests: &[],
        interpreters: &[],
    };

    pub fn by_extension(path: &str) -> Option<&'static Self> {
        let (_, extension) = file_name(path).rsplit_once('.')?;
        LANGUAGES.iter().find(|language| language.extensions.contains(&extension))
    }

    pub fn of_manifest(path: &str) -> Option<&'static Self> {
        let name = file_name(path);
        let is_named = |pattern: &&str| fast_glob::glob_match(pattern, name);
        LANGUAGES.iter().find(|language| language.manifests.iter().any(is_named))
    }

    pub fn of_interpreter(program: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.interpreters.contains(&program))
    }
}

/// A file's role, and its languages: `Cargo.toml` is Rust's, and `pubspec.yaml` is also YAML.
pub fn of_file(path: &str) -> (Role, Vec<&'static str>) {
    let by_extension = Language::by_extension(path);
    if let Some(logic) = by_extension.filter(|language| language.role != Role::Data) {
        return (logic.role, vec![logic.name]);
    }
    let known = Language::of_manifest(path).into_iter().chain(by_extension);
    let names: Vec<_> = known.map(|language| language.name).collect();
    (Role::Data, if names.is_empty() { vec![OTHER] } else { names })
}

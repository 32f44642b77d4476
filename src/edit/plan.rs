//! A plan: what we claim in each file, with how to make it so and how to take it back.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::{self, Dialect};
use super::{block, yaml};
use crate::util::error::{Error, Result};
use crate::util::files::{self, edit_text};
use crate::util::os;

/// Marks a file as wholly ours.
pub const STAMP: &str = "Written by inner-os, which rewrites it.";

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// What is left for the user to know or do.
    pub advice: Vec<String>,
}

impl Plan {
    pub fn of(steps: impl IntoIterator<Item = Step>) -> Self {
        Self { steps: steps.into_iter().collect(), advice: vec![] }
    }

    pub fn advising(mut self, applies: bool, advice: &str) -> Self {
        if applies {
            self.advice.push(advice.into());
        }
        self
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub path: PathBuf,
    pub claim: Claim,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Claim {
    File {
        text: String,
    },
    /// A file that holds a static copy of the voice.
    RulesFile {
        header: String,
        rules: String,
    },
    /// A static copy of the voice, as a marked block in a file of the user's.
    RulesBlock {
        rules: String,
    },
    /// A marked block whose text never changes.
    Block {
        text: String,
    },
    Json {
        dialect: Dialect,
        fragment: Value,
    },
    YamlItem {
        keys: [String; 2],
        item: String,
    },
}

impl Step {
    pub fn json(path: PathBuf, dialect: Dialect, fragment: Value) -> Self {
        Self { path, claim: Claim::Json { dialect, fragment } }
    }

    pub fn block(path: PathBuf, text: &str) -> Self {
        Self { path, claim: Claim::Block { text: text.into() } }
    }

    pub fn yaml_item(path: PathBuf, keys: [&str; 2], item: &str) -> Self {
        Self { path, claim: Claim::YamlItem { keys: keys.map(String::from), item: item.into() } }
    }

    /// The static copy of the voice that this step writes, if it writes one.
    pub fn rules(&mut self) -> Option<&mut String> {
        match &mut self.claim {
            Claim::RulesFile { rules, .. } | Claim::RulesBlock { rules } => Some(rules),
            _ => None,
        }
    }

    /// Whether the file is in the project once its links are followed.
    pub fn lies_in(&self, project: &Path) -> bool {
        os::real_path(&self.path).starts_with(project)
    }

    pub fn owns_file(&self) -> bool {
        matches!(self.claim, Claim::File { .. } | Claim::RulesFile { .. })
    }

    pub fn apply(&self, old: Option<&str>) -> Result<String> {
        let old = old.unwrap_or_default();
        let new = match &self.claim {
            Claim::File { text } => Ok(text.clone()),
            Claim::RulesFile { header, rules } => {
                Ok(format!("{header}<!-- {STAMP} -->\n{rules}\n"))
            }
            Claim::RulesBlock { rules: ours } | Claim::Block { text: ours } => {
                edit_text(old, |text| block::put(text, block::OURS, ours))
            }
            Claim::Json { dialect, fragment } => json::merge(old, *dialect, fragment),
            Claim::YamlItem { keys, item } => edit_text(old, |text| yaml::add(text, keys, item)),
        };
        new.map_err(|error| Error::in_file(&self.path, error))
    }

    /// The file with just our part gone, or `None` if nothing else was in it. `original` is the
    /// file as we first found it.
    pub fn revert(&self, text: &str, original: Option<&str>) -> Result<Option<String>> {
        let before = original.unwrap_or_default();
        let rest = match &self.claim {
            Claim::File { .. } | Claim::RulesFile { .. } => {
                if is_our_file(&self.path, text) {
                    return Ok(original.map(String::from));
                }
                return Ok(Some(text.into()));
            }
            Claim::RulesBlock { .. } | Claim::Block { .. } => {
                edit_text(text, |text| block::remove(text, block::OURS))
            }
            Claim::Json { dialect, fragment } => json::unmerge(text, *dialect, fragment, before),
            Claim::YamlItem { keys, item } => {
                edit_text(text, |text| yaml::remove(text, keys, item, before))
            }
        };
        let rest = rest.map_err(|error| Error::in_file(&self.path, error))?;
        if original.is_none() && rest != text && is_blank(&rest) {
            return Ok(None);
        }
        Ok(Some(rest))
    }

    /// Whether any of our part is in the file now.
    pub fn is_present(&self) -> bool {
        let Ok(Some(text)) = files::read_exact(&self.path, json::MAX_BYTES) else { return false };
        self.revert(&text, None).is_ok_and(|rest| rest.as_ref() != Some(&text))
    }

    /// Our part alone, for the user to add or remove when we cannot write the file.
    pub fn by_hand(&self) -> String {
        self.apply(None).unwrap_or_default()
    }
}

fn is_blank(text: &str) -> bool {
    let visible: String = text.split_whitespace().collect();
    visible.is_empty() || visible == "{}"
}

fn is_our_file(path: &Path, text: &str) -> bool {
    if text.contains(STAMP) {
        return true;
    }
    // Some manifests have no room for the stamp, but they name us and lie in a folder of ours.
    let is_json = path.extension().is_some_and(|extension| extension == "json");
    is_json && (text.contains("\"inner-os\"") || text.contains("\"inner-os-hooks\""))
}

//! Taking over from AI Inner OS, which used the same folder. Its settings are kept, and its files
//! go to a backup.

use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use super::block;
use super::disk::Disk;
use super::json::{self, Dialect, Document};
use super::plan::STAMP;
use crate::config::layout::Store;
use crate::config::legacy::{STOCK_FILES, is_present};
use crate::util::error::{Error, Result};
use crate::util::files;

const BLOCK: block::Markers = ["<!-- INNER_OS_START -->", "<!-- INNER_OS_END -->"];
/// What AI Inner OS keeps in our folder. `hooks` is how we recognise that program, so it goes
/// last, and a run that is killed can be finished.
const HOME_ENTRIES: [&str; 7] =
    ["config.json", "personas/_active.json", "codex", "cursor", "scripts", "skills", "hooks"];
/// What AI Inner OS calls itself in its files.
const NAMES: [&str; 3] = ["InnerOS", "Inner OS", "ai-inner-os"];
const MAX_BYTES_SEARCHED: usize = 1 << 20;

/// Something that AI Inner OS may have left in a host's configuration.
pub enum Leftover {
    Hooks(PathBuf, Dialect),
    Block(PathBuf),
    /// A file or a folder.
    Files(PathBuf),
    /// A flag that enables AI Inner OS.
    Switch {
        path: PathBuf,
        keys: [&'static str; 2],
        advice: String,
    },
    /// An item in a list.
    Listed {
        path: PathBuf,
        key: &'static str,
        ending: &'static str,
    },
}

/// The settings of AI Inner OS, under our keys.
pub fn settings(store: &Store) -> Vec<(&'static str, String)> {
    let mut settings = Vec::new();
    if !is_present(store) {
        return settings;
    }
    if let Some(frequency) = read_setting(store, "config.json", "frequency") {
        settings.push(("frequency", frequency));
    }
    if let Some(persona) = read_setting(store, "personas/_active.json", "persona") {
        settings.push(("persona", persona));
    }
    // AI Inner OS spoke only Chinese.
    settings.push(("language", "zh".into()));
    settings
}

fn read_setting(store: &Store, file: &str, key: &str) -> Option<String> {
    let settings = json::read(&store.root.join(file), Dialect::Json5).ok()?;
    settings[key].as_str().map(String::from)
}

pub fn retire_home(store: &Store, disk: &mut Disk) {
    let sessions = files::list_with_extension(&store.states(), "json");
    let named = STOCK_FILES.iter().chain(&HOME_ENTRIES).map(|name| store.root.join(name));
    for path in sessions.into_iter().chain(named) {
        if path.exists() {
            disk.retire(&path);
        }
    }
}

impl Leftover {
    /// Stages the leftover's removal, if it is there. Returns advice for the user.
    pub fn clear(&self, disk: &mut Disk) -> Result<Option<String>> {
        match self {
            Self::Files(path) => {
                if is_legacy_path(&disk.store, path) {
                    disk.retire(path);
                }
            }
            Self::Hooks(path, dialect) => {
                rewrite(disk, path, ".inner-os", |text| {
                    json::remove_hooks(text, *dialect, is_legacy_hook)
                })?;
            }
            Self::Block(path) => {
                rewrite(disk, path, BLOCK[0], remove_block)?;
            }
            Self::Switch { path, keys, advice } => {
                let changed = rewrite(disk, path, keys[1], |text| switch_off(text, *keys))?;
                if changed {
                    return Ok(Some(advice.clone()));
                }
            }
            Self::Listed { path, key, ending } => {
                rewrite(disk, path, ending, |text| remove_listed(text, key, ending))?;
            }
        }
        Ok(None)
    }
}

fn remove_block(text: &str) -> Result<String> {
    files::edit_text(text, |text| block::remove(text, BLOCK))
}

fn switch_off(text: &str, [outer, inner]: [&str; 2]) -> Result<String> {
    let document = Document::parse(text)?;
    if document.value()[outer][inner] == true {
        document.set(&[outer.into(), inner.into()], &Value::Bool(false));
    }
    Ok(document.text())
}

fn remove_listed(text: &str, key: &str, ending: &str) -> Result<String> {
    let mut document = Document::parse(text)?;
    if let Some(list) = document.value()[key].as_array()
        && let Some(index) =
            list.iter().position(|item| item.as_str().is_some_and(|item| item.ends_with(ending)))
    {
        document.remove(&[key.to_string(), index.to_string()])?;
    }
    Ok(document.text())
}

/// Returns whether the file changes. A file that does not mention `sign` is not even parsed.
fn rewrite(
    disk: &mut Disk,
    path: &Path,
    sign: &str,
    change: impl FnOnce(&str) -> Result<String>,
) -> Result<bool> {
    let Ok(Some(old)) = disk.read(path) else { return Ok(false) };
    if !old.contains(sign) {
        return Ok(false);
    }
    let new = change(&old).map_err(|error| Error::in_file(path, error))?;
    if new == old {
        return Ok(false);
    }
    if files::is_read_only(path) {
        let why = "it is read-only. Remove AI Inner OS from it by hand, and run this again";
        return Err(Error::in_file(path, why));
    }
    disk.back_up(path, &old);
    disk.stage(path, Some(new))?;
    Ok(true)
}

/// Whether the entry runs `node <home>/.inner-os/<host>/hooks/<name>.js`.
fn is_legacy_hook(entry: &Value) -> bool {
    let words = json::command_words(entry);
    let Some(script) = words.last() else { return false };
    let parts: Vec<_> = script.rsplit(['/', '\\']).collect();
    let [name, "hooks", _host, ".inner-os", ..] = parts.as_slice() else { return false };
    let is_script = name.rsplit_once('.').is_some_and(|(_, extension)| extension == "js");
    is_script && words[0].contains("node")
}

/// The user may have a file of their own at the same path. So a file counts only if it names
/// AI Inner OS, or if that program is installed.
fn is_legacy_path(store: &Store, path: &Path) -> bool {
    let mut text = String::new();
    for entry in WalkDir::new(path).max_depth(1).into_iter().flatten() {
        if let Ok(Some(content)) = files::read_exact(entry.path(), MAX_BYTES_SEARCHED) {
            text.push_str(&content);
        }
    }
    let is_named = NAMES.iter().any(|name| text.contains(name) || path.ends_with(name));
    path.exists() && !text.contains(STAMP) && (is_named || is_present(store))
}

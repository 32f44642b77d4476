//! Taking over from AI Inner OS, which used the same folder: its settings are kept and its files go to a backup.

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
/// The folder with the sure sign goes last, so that a run that is killed can be finished.
const ITS_OWN: [&str; 7] =
    ["config.json", "personas/_active.json", "codex", "cursor", "scripts", "skills", "hooks"];

/// Something that it may have left in a host's configuration.
pub enum Leftover {
    Hooks(PathBuf, Dialect),
    Block(PathBuf),
    /// A file or a folder.
    Files(PathBuf),
    /// A flag that enables it.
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

/// Its settings, in our words. It spoke only Chinese.
pub fn settings(store: &Store) -> Vec<(&'static str, String)> {
    let read = |file, key| {
        Some((
            key,
            json::read(&store.root.join(file), Dialect::Json5).ok()?[key].as_str()?.to_owned(),
        ))
    };
    let found = [
        read("config.json", "frequency"),
        read("personas/_active.json", "persona"),
        Some(("language", "zh".into())),
    ];
    found.into_iter().flatten().filter(|_| is_present(store)).collect()
}

pub fn retire_home(store: &Store, disk: &mut Disk) {
    let sessions = files::list_with_extension(&store.states(), "json");
    let named = STOCK_FILES.iter().chain(&ITS_OWN).map(|name| store.root.join(name));
    sessions
        .into_iter()
        .chain(named)
        .filter(|path| path.exists())
        .for_each(|path| disk.retire(&path));
}

impl Leftover {
    /// Stages its removal, if it is there. Returns advice for the user.
    pub fn clear(&self, disk: &mut Disk) -> Result<Option<String>> {
        let changed = match self {
            Self::Files(path) => {
                if is_its_own(&disk.store, path) {
                    disk.retire(path);
                }
                false
            }
            Self::Hooks(path, dialect) => rewrite(disk, path, ".inner-os", |text| {
                json::remove_hooks(text, *dialect, is_its_hook)
            })?,
            Self::Block(path) => rewrite(disk, path, BLOCK[0], |text| {
                files::edit_text(text, |text| block::remove(text, BLOCK))
            })?,
            Self::Switch { path, keys, .. } => rewrite(disk, path, keys[1], |text| {
                let document = Document::parse(text)?;
                if document.value()[keys[0]][keys[1]] == true {
                    document.set(&keys.map(String::from), &false.into());
                }
                Ok(document.text())
            })?,
            Self::Listed { path, key, ending } => rewrite(disk, path, ending, |text| {
                let mut document = Document::parse(text)?;
                let is_it = |item: &Value| item.as_str().is_some_and(|it| it.ends_with(ending));
                if let Some(index) =
                    document.value()[key].as_array().and_then(|list| list.iter().position(is_it))
                {
                    document.remove(&[key.to_string(), index.to_string()])?;
                }
                Ok(document.text())
            })?,
        };
        Ok(if let (Self::Switch { advice, .. }, true) = (self, changed) {
            Some(advice.clone())
        } else {
            None
        })
    }
}

/// Returns whether the file changes. One that does not mention `sign` is not even parsed.
fn rewrite(
    disk: &mut Disk,
    path: &Path,
    sign: &str,
    change: impl FnOnce(&str) -> Result<String>,
) -> Result<bool> {
    let Some(old) = disk.read(path).ok().flatten().filter(|text| text.contains(sign)) else {
        return Ok(false);
    };
    let new = change(&old).map_err(|error| Error::in_file(path, error))?;
    if new == old {
        return Ok(false);
    }
    if files::is_read_only(path) {
        return Err(Error::in_file(
            path,
            "it is read-only. Remove AI Inner OS from it by hand, and run this again",
        ));
    }
    disk.back_up(path, &old);
    disk.stage(path, Some(new)).map(|()| true)
}

/// `node <home>/.inner-os/<host>/hooks/<name>.js`
fn is_its_hook(entry: &Value) -> bool {
    let words = json::command_words(entry);
    let script = words.last().map(|path| path.replace('\\', "/")).unwrap_or_default();
    let parts: Vec<_> = script.rsplit('/').collect();
    matches!(parts.as_slice(), [name, "hooks", _, ".inner-os", ..] if name.ends_with(".js"))
        && words[0].contains("node")
}

/// The user may have a file of their own under the same name, so it takes a sign: that program, or its name.
fn is_its_own(store: &Store, path: &Path) -> bool {
    let files = WalkDir::new(path).max_depth(1).into_iter().flatten();
    let text: String =
        files.filter_map(|entry| files::read_exact(entry.path(), 1 << 20).ok()?).collect();
    let is_named = ["InnerOS", "Inner OS", "ai-inner-os"]
        .iter()
        .any(|name| text.contains(name) || path.ends_with(name));
    path.exists() && !text.contains(STAMP) && (is_named || is_present(store))
}

//! Which files in our folder we wrote. `INNER_OS_HOME` may name a folder that holds the user's own
//! files too, so a name is never enough: a file is known by its content, or from a list.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::memory::Memory;
use super::{dismissed, log, session_rules, sessions, slots, trees};
use crate::config::layout::{CONFIG_HEADER, Store, backup_name};
use crate::util::error::{Error, Result};
use crate::util::{files, text};

/// Lists the binary by its name, and each persona and plugin file by its name and a hash of the
/// text that we wrote. One that the user has changed is theirs.
const LIST: &str = ".inner-os-files.json";
/// Above any persona or plugin file that we write.
const MAX_LISTED_BYTES: usize = 1 << 20;
/// How a line of the journal or of the bench's history begins.
const RECORD_START: &str = r#"{"v":1,"time":""#;

/// The folders that we look into. The last three are for the user and their plugins to fill.
const FOLDERS: [&str; 12] = [
    "bin",
    "trees",
    "dismissed",
    "state",
    "journal",
    "memory",
    "backups",
    "personas",
    "plugins",
    "plugin-data",
    "protocol",
    "adapters",
];

/// What lies under the names that we use.
#[derive(Default)]
pub struct Inventory {
    pub ours: Vec<PathBuf>,
    pub others: Vec<PathBuf>,
}

pub fn inventory(store: &Store) -> Inventory {
    let listed = read_list(store);
    let named = [store.config(), store.installs(), store.bench_history(), store.edit_lock()];
    let small = [LIST, files::TEMP, "told-how-to-install"].map(|name| store.root.join(name));
    let mut paths: Vec<_> = named.into_iter().chain(small).chain(log::files(store)).collect();
    paths.retain(|path| path.is_file());
    for folder in FOLDERS {
        let entries = WalkDir::new(store.root.join(folder)).min_depth(1).sort_by_file_name();
        let found = entries.into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
        paths.extend(found.map(walkdir::DirEntry::into_path));
    }
    let (mut ours, mut others): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| is_listed(store, &listed, path) || is_ours(store, path));
    // A plugin that the user has worked on needs all its files.
    let plugin_of =
        |path: &Path| Some(path.strip_prefix(store.plugins()).ok()?.iter().next()?.to_owned());
    let theirs: BTreeSet<_> = others.iter().filter_map(|path| plugin_of(path)).collect();
    others.extend(
        ours.extract_if(.., |path| plugin_of(path).is_some_and(|name| theirs.contains(&name))),
    );
    others.sort();
    Inventory { ours, others }
}

fn is_listed(store: &Store, listed: &BTreeSet<PathBuf>, path: &Path) -> bool {
    if path.parent() == store.binary().parent() {
        return listed.contains(path);
    }
    let may_be_listed = path.starts_with(store.personas()) || path.starts_with(store.plugins());
    let text = || files::read_exact(path, MAX_LISTED_BYTES).ok().flatten();
    may_be_listed && text().is_some_and(|text| listed.contains(&with_hash(path, &text)))
}

fn with_hash(path: &Path, text: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(backup_name(&name, text.as_bytes()))
}

/// Deletes these files, and the folders of ours that this leaves empty.
pub fn delete(store: &Store, paths: &[PathBuf]) -> Result<()> {
    for path in paths {
        files::remove(path)?;
    }
    let folders: BTreeSet<&Path> = paths.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    let emptied_earlier = FOLDERS.map(|name| store.root.join(name));
    // We make a folder for each borrowed hook's data. What it put there is not ours.
    for folder in files::list(&store.plugin_data()).iter().chain([&store.plugin_data()]) {
        let _ = std::fs::remove_dir(folder);
    }
    if store.is_dedicated() {
        for folder in &emptied_earlier {
            let _ = std::fs::remove_dir(folder);
        }
    }
    for folder in folders.into_iter().rev().filter(|folder| folder.starts_with(&store.root)) {
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}

fn is_ours(store: &Store, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let inside = path.strip_prefix(&store.root).unwrap_or(path);
    let parts: Vec<_> = inside.iter().map(|part| part.to_str().unwrap_or_default()).collect();
    match parts.as_slice() {
        [.., files::TEMP] | [LIST] => true,
        ["config.toml"] => holds_only_settings(path),
        ["installs.json"] => begins_with(path, "{\n  \"v\": 1,\n  \"installs\""),
        ["bench.jsonl"] => begins_with(path, RECORD_START),
        ["edit.lock" | "told-how-to-install"] => is_empty(path),
        [_] => log::files(store).iter().any(|log| log == path) && log::is_ours(path),
        ["state", _] if has_extension(path, "rules") => session_rules::is_ours(path),
        ["state", _] => is_state(path) || is_latest_mark(path) || is_state_note(path, &name),
        ["journal", _] => is_journal(store, path),
        ["memory", _] => Memory::is_stored_at(store, path),
        ["trees", ..] => trees::is_ours(path),
        ["dismissed", _] => begins_with(path, dismissed::START),
        ["backups", _] => is_backup(path, &name),
        ["backups", folder, name, ..] => is_retired(folder, name),
        _ => false,
    }
}

/// A rule or a comment is the user's own writing, so a file that has one stays.
fn holds_only_settings(config: &Path) -> bool {
    let text = files::read_exact(config, MAX_LISTED_BYTES).ok().flatten().unwrap_or_default();
    let is_by_hand = |line: &str| line.trim_start().starts_with(['#', '[']);
    text.starts_with(CONFIG_HEADER) && !text.lines().skip(1).any(is_by_hand)
}

pub fn is_state(path: &Path) -> bool {
    has_extension(path, "state")
        && files::open(path).is_ok_and(|mut file| slots::is_ours(&mut file))
}

/// One whose records are all damaged is known by its start, or by the state of the same name.
pub fn is_journal(store: &Store, path: &Path) -> bool {
    let state = store.states().join(path.with_extension("state").file_name().unwrap_or_default());
    has_extension(path, "jsonl")
        && (begins_with(path, RECORD_START)
            || is_state(&state)
            || sessions::first_record(path).is_some())
}

/// A mark is named by a hash of a project's path.
pub fn is_latest_mark(path: &Path) -> bool {
    let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    has_extension(path, "latest") && stem.strip_prefix('+').is_some_and(|hash| is_hex(hash, 32))
}

/// A lock, or a file that holds only a date.
fn is_state_note(path: &Path, name: &str) -> bool {
    if let Some(stem) = name.strip_suffix(".lock") {
        return is_hex(stem, 2) && is_empty(path);
    }
    let text = files::read_exact(path, 64).ok().flatten().unwrap_or_default();
    let has_date = text::head(&text, 10).parse::<chrono::NaiveDate>().is_ok();
    has_date
        && (matches!(name, "tidied" | "watched")
            || has_extension(path, "fired")
            || has_extension(path, "told"))
}

fn is_backup(path: &Path, name: &str) -> bool {
    let Some((original, _)) = name.rsplit_once('.').filter(|(_, hash)| is_hex(hash, 12)) else {
        return false;
    };
    let text = files::read_exact(path, 16 << 20).ok().flatten();
    text.is_some_and(|text| backup_name(original, text.as_bytes()) == name)
}

/// What we moved away of AI Inner OS is named after the place that it came from.
fn is_retired(folder: &str, name: &str) -> bool {
    let is_a_round =
        folder.strip_prefix("retired-").is_some_and(|round| round.parse::<u32>().is_ok());
    is_a_round && name.contains("inner-os") && name.matches('_').count() >= 2
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}

fn is_empty(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() == 0)
}

fn begins_with(path: &Path, text: &str) -> bool {
    files::start(path, 256).starts_with(text)
}

/// Notes that we are about to write these files. The caller holds the lock for edits.
pub fn claim(store: &Store, paths: &[PathBuf]) -> Result<()> {
    let mut listed = read_list(store);
    listed.extend(paths.iter().cloned());
    write_list(store, &listed)
}

/// Notes that we are about to write this text. The caller holds the lock for edits.
pub fn claim_text(store: &Store, path: &Path, text: &str) -> Result<()> {
    claim(store, &[with_hash(path, text)])
}

fn read_list(store: &Store) -> BTreeSet<PathBuf> {
    let text =
        files::read_exact(&store.root.join(LIST), 1 << 20).ok().flatten().unwrap_or_default();
    let names: Vec<PathBuf> = serde_json::from_str(&text).unwrap_or_default();
    names.into_iter().map(|name| store.root.join(name)).collect()
}

fn write_list(store: &Store, listed: &BTreeSet<PathBuf>) -> Result<()> {
    let path = store.root.join(LIST);
    let names: Vec<_> =
        listed.iter().filter_map(|path| path.strip_prefix(&store.root).ok()).collect();
    files::write_private(
        &path,
        &serde_json::to_string(&names).map_err(|error| Error::in_file(&path, error))?,
    )
}

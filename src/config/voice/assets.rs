//! The embedded protocol, personas and adapters. A user's file of the same name wins.

use std::borrow::Cow;
use std::path::PathBuf;

use include_dir::{Dir, include_dir};

use crate::config::layout::Store;
use crate::config::legacy::is_stock_file;
use crate::config::settings::Language;
use crate::util::error::Result;
use crate::util::files;

static PROTOCOL: Dir = include_dir!("$CARGO_MANIFEST_DIR/protocol");
static PERSONAS: Dir = include_dir!("$CARGO_MANIFEST_DIR/personas");
static ADAPTERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/adapters");

/// The protocol goes in one message, and must leave room there for the start of the persona.
pub const MAX_PROTOCOL_BYTES: usize = 4000;
/// A long persona takes several messages. OpenClaw cuts a rules file at 20,000 characters.
pub const MAX_PERSONA_BYTES: usize = 16 * 1024;

#[derive(Clone, Debug)]
pub struct Asset {
    pub text: Cow<'static, str>,
    /// `None` for a built-in.
    pub path: Option<PathBuf>,
}

pub fn built_in(name: &str) -> Option<Asset> {
    let (folder, file) = name.split_once('/')?;
    let folder = match folder {
        "protocol" => &PROTOCOL,
        "personas" => &PERSONAS,
        "adapters" => &ADAPTERS,
        _ => return None,
    };
    // `get_file` parses every path that it passes, so it is used only for a file in a subfolder.
    let found = if file.contains('/') {
        folder.get_file(file)?
    } else {
        folder.files().find(|candidate| candidate.path().as_os_str() == file)?
    };
    Some(Asset { text: found.contents_utf8()?.into(), path: None })
}

/// The user's file of this name. A stock file that an earlier release put there does not count.
fn users(store: &Store, name: &str, max_bytes: usize) -> Result<Option<Asset>> {
    let path = store.root.join(name);
    let Some(text) = files::read_text(&path, max_bytes).transpose() else { return Ok(None) };
    if is_stock_file(store, name) {
        return Ok(None);
    }
    Ok(Some(Asset { text: text?.into(), path: Some(path) }))
}

/// The names that a file may have in this language, best first.
pub fn localised(stem: &str, extension: &str, language: Language) -> Vec<String> {
    let english = format!("{stem}.{extension}");
    if language == Language::En {
        return vec![english];
    }
    vec![format!("{stem}.{}.{extension}", language.name()), english]
}

/// The user's file under any of these names, else the built-in one.
pub fn find(store: &Store, names: &[String], max_bytes: usize) -> Result<Option<Asset>> {
    for name in names {
        if let Some(asset) = users(store, name, max_bytes)? {
            return Ok(Some(asset));
        }
    }
    Ok(names.iter().find_map(|name| built_in(name)))
}

pub fn built_in_personas() -> impl Iterator<Item = PathBuf> {
    PERSONAS.files().map(|file| file.path().into())
}

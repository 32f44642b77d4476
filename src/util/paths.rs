//! Paths as text. JSON cannot hold one that is not UTF-8, so hosts send it, and we store it,
//! with U+FFFD for each byte that does not decode.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

pub fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The path with a leading `~` spelled out.
pub fn from_home(home: &Path, path: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| path.into(), |rest| home.join(rest))
}

/// With this system's separator throughout.
pub fn native(path: &Path) -> PathBuf {
    path.components().collect()
}

/// For `#[serde(serialize_with)]`.
pub fn serialize<S: Serializer>(path: &impl AsRef<Path>, serializer: S) -> Result<S::Ok, S::Error> {
    text(path.as_ref()).serialize(serializer)
}

/// For `#[serde(serialize_with)]`.
pub fn serialize_option<'a, S: Serializer>(
    path: impl Into<Option<&'a PathBuf>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    path.into().map(|path| text(path)).serialize(serializer)
}

/// The path on disk that has this text, where the text has lost bytes.
pub fn restore(path: &Path) -> PathBuf {
    if !has_lost_bytes(path.as_os_str()) {
        return path.into();
    }
    let mut restored = PathBuf::new();
    for name in path {
        if has_lost_bytes(name)
            && let Some(on_disk) = name_on_disk(&restored, name)
        {
            restored.push(on_disk);
        } else {
            restored.push(name);
        }
    }
    restored
}

fn has_lost_bytes(name: &OsStr) -> bool {
    name.to_str().is_some_and(|text| text.contains(char::REPLACEMENT_CHARACTER))
}

fn name_on_disk(folder: &Path, name: &OsStr) -> Option<OsString> {
    let mut names = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name());
    names.find(|candidate| candidate.to_string_lossy() == name.to_string_lossy())
}

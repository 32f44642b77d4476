//! Paths that are not UTF-8. JSON cannot hold one, so hosts send it, and we store it, with U+FFFD
//! for each byte that does not decode.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

pub fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// For `#[serde(serialize_with)]`.
pub fn serialize<S: Serializer>(path: &impl AsRef<Path>, serializer: S) -> Result<S::Ok, S::Error> {
    text(path.as_ref()).serialize(serializer)
}

/// For `#[serde(serialize_with)]`.
pub fn serialize_option<S: Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    path.as_deref().map(text).serialize(serializer)
}

/// The path on disk that has this text, where the text has lost bytes.
pub fn restore(path: &Path) -> PathBuf {
    let has_lost_bytes = |text: Option<&str>| text.is_some_and(|text| text.contains('\u{fffd}'));
    if !has_lost_bytes(path.to_str()) {
        return path.into();
    }
    let mut restored = PathBuf::new();
    for name in path {
        let mut on_disk = None;
        if has_lost_bytes(name.to_str()) {
            let entries = restored.read_dir().into_iter().flatten().flatten();
            let mut names = entries.map(|entry| entry.file_name());
            on_disk = names.find(|other| other.to_string_lossy() == name.to_string_lossy());
        }
        restored.push(on_disk.as_deref().unwrap_or(name));
    }
    restored
}

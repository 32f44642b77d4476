//! The few things that differ between operating systems, and the library's only unsafe code.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(unix)]
mod unix_child;
#[cfg(unix)]
pub use unix_child::*;
#[cfg(windows)]
mod windows_child;
#[cfg(windows)]
pub use windows::*;
#[cfg(windows)]
pub use windows_child::*;

/// With its links resolved. On Windows it has no `\\?\` in front, as no host writes one.
pub fn real_path(path: &std::path::Path) -> std::path::PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// In nanoseconds since 1970, as `changed_at` is.
pub fn modified_at(metadata: &std::fs::Metadata) -> i64 {
    let time =
        metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    time.and_then(|time| time.as_nanos().try_into().ok()).unwrap_or(0)
}

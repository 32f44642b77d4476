//! The few things that differ between operating systems, and the library's only unsafe code.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// With its links resolved. On Windows it has no `\\?\` in front, as no host writes one.
pub fn real_path(path: &std::path::Path) -> std::path::PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.into())
}

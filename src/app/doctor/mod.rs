//! Finds out why the voice would not arrive, and says what cures it.

pub mod host;
pub mod own;
mod probe;

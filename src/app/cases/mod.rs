//! Case files: the steps of a session as text, and what must come of them. `tests/cases/README.md`
//! describes the format.

#[cfg(test)]
mod play;
mod write;

pub use write::write;

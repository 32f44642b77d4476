//! A reason why the voice would not arrive, with its cure. `doctor` lists these.

use std::fmt::Display;

use serde::Serialize;

use crate::util::error::Error;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    /// Stable, for programs.
    pub code: &'static str,
    pub what: String,
    pub cure: String,
    /// `doctor --fix` applies the cure.
    pub fixable: bool,
}

impl Problem {
    pub fn new(code: &'static str, what: impl Display, cure: impl Display) -> Self {
        Self { code, what: what.to_string(), cure: cure.to_string(), fixable: false }
    }

    pub fn fixable(code: &'static str, what: impl Display) -> Self {
        Self { fixable: true, ..Self::new(code, what, "run `inner-os doctor --fix`") }
    }

    pub fn unreadable(error: &Error) -> Self {
        Self::new("unreadable", error, "correct the file")
    }

    pub fn twice(place: &str, cure: &str) -> Self {
        Self::new("twice", format!("our hooks are registered twice, also by {place}"), cure)
    }
}

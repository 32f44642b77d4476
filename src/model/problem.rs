//! A reason why the voice would not arrive, with its cure. `doctor` lists these.

use std::fmt::Display;

use serde::Serialize;

use crate::util::error::Error;

/// The names are stable, for programs. `docs/install.md` lists them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Config,
    Disabled,
    Leftovers,
    Modified,
    NeverFired,
    NoAnswer,
    NoBinary,
    NoGate,
    NotFixed,
    Outdated,
    Persona,
    Plugin,
    PluginFailed,
    Policy,
    SlowTree,
    Storage,
    TooOld,
    Twice,
    Unreadable,
    Unregistered,
    Untrusted,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    pub code: Code,
    pub what: String,
    pub cure: String,
    /// `doctor --fix` applies the cure.
    pub fixable: bool,
}

impl Problem {
    pub fn new(code: Code, what: impl Display, cure: impl Display) -> Self {
        Self { code, what: what.to_string(), cure: cure.to_string(), fixable: false }
    }

    pub fn fixable(code: Code, what: impl Display) -> Self {
        Self { fixable: true, ..Self::new(code, what, "run `inner-os doctor --fix`") }
    }

    pub fn unreadable(error: &Error) -> Self {
        Self::new(Code::Unreadable, error, "correct the file")
    }

    pub fn twice(place: &str, cure: &str) -> Self {
        Self::new(Code::Twice, format!("our hooks are registered twice, also by {place}"), cure)
    }
}

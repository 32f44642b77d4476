//! The one error type. Its messages name the file and the action.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use super::text::label;

/// How alike two names must be, from 0 to 1, for one to be suggested for the other.
const MIN_LIKENESS: f64 = 0.75;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("{}: another inner-os holds this lock", path.display())]
    Busy { path: PathBuf },
    #[error("the payload is over {megabytes} MB and was dropped")]
    PayloadTooLarge { megabytes: usize },
    #[error("cannot print: {0}")]
    Print(#[from] io::Error),
    #[error("{0}")]
    Plain(String),
}

impl Error {
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }

    /// The message without the file's name.
    pub fn cause(&self) -> String {
        match self {
            Self::Io { source, .. } => source.to_string(),
            Self::File { cause, .. } => cause.clone(),
            other => other.to_string(),
        }
    }

    pub fn plain(message: impl Display) -> Self {
        Self::Plain(message.to_string())
    }

    /// A name that is not among `known`, with the nearest one if it is near enough.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        let hint = match nearest(name, &known) {
            Some(nearest) => format!("did you mean '{nearest}'?"),
            None if known.is_empty() => "there are none".into(),
            None => format!("choose from {}", known.join(", ")),
        };
        Self::Plain(format!("unknown {what} '{}': {hint}", label(name)))
    }
}

fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name = name.to_lowercase();
    known
        .iter()
        .map(|candidate| (*candidate, strsim::jaro_winkler(&name, candidate)))
        .filter(|(_, likeness)| *likeness > MIN_LIKENESS)
        .max_by(|(_, left), (_, right)| left.total_cmp(right))
        .map(|(candidate, _)| candidate)
}

pub trait IoContext<T> {
    fn trying(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn trying(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.into(), source })
    }
}

/// Returns from the function with an error that has this message.
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::util::error::Error::Plain(format!($($message)*))) };
}
pub(crate) use fail;

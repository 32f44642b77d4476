//! The agent's mood, which follows from what its tools did.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mood {
    #[default]
    Focused,
    Curious,
    Frustrated,
    Stuck,
    Relieved,
    Confident,
    Tired,
}

impl Mood {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

//! What a test expects, changed while tests were failing. It is a fact, and no accusation: the old
//! expectation may well have been wrong.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Expected {
    /// With its expected value and its tolerance.
    Assertion,
    Snapshot,
    /// A value outside an assertion, a row of a table, or a fixture.
    #[default]
    #[serde(other)]
    Data,
}

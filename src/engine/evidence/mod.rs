//! The evidence of a session: what changed, what was checked since, and what is failing.
//!
//! `verdict` says why a check counted as passed, `reach` why a pass did or did not clear a failure,
//! and `edits` why a file counted as code. The `Ledger` keeps the results.

mod edits;
mod ledger;
mod line;
mod output;
mod place;
mod reach;
mod signs;
mod tally;
mod verdict;
mod weakened;

pub use ledger::{Failure, Ledger};
pub use output::{reports_failure, shows_commit};
pub use place::Place;

#[cfg(test)]
mod tests;

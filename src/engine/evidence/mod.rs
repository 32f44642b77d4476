//! The evidence of a session: what changed, what was checked since, and what is failing.
//!
//! `verdict` says why a check counted as passed, `cover` why a pass did or did not clear a failure,
//! `reach` which edits it vouched for, and `edits` why a file counted as code. The `Ledger` keeps
//! the results. What is known of each runner is in `runners/`, and none is named here.

mod cover;
mod culprits;
mod edits;
mod expectations;
mod file;
mod ledger;
mod line;
mod output;
mod place;
mod reach;
mod site;
mod syntax;
pub mod tree;
mod verdict;
mod weakened;

pub use ledger::{Ledger, Passage};
pub use output::{reports_failure, shows_commit};
pub use place::Place;

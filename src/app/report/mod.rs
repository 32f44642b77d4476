//! Looking back: everything that is worked out from the journal.

pub mod concerns;
pub mod export;
pub mod html;
mod markdown;
mod relabel;
pub mod score;
pub mod stats;
pub mod story;
pub mod terminal;
pub mod testing;
pub mod timeline;

//! What a Git repository holds. Its settings can name programs that Git would run, so all but
//! `commits` read its files directly.

pub mod commits;
mod ids;
mod ignored;
mod look;
mod repository;
mod walk;

pub use ids::IdCache;
pub use look::{File, Look, Tracking};
pub use repository::{Repository, head_of};
pub use walk::{Extent, Stop};

//! Plans for changing a host's files, and the lossless editors that apply and revert them.

pub mod block;
mod diff;
pub mod disk;
pub mod editor;
pub mod json;
pub mod legacy;
pub mod plan;
pub mod records;
pub mod yaml;

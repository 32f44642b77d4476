//! Reading and writing what we keep: session files, the journal, memory and the error log.

pub mod dismissed;
pub mod forget;
pub mod log;
pub mod memory;
pub mod owned;
pub mod reader;
pub mod session_rules;
pub mod sessions;
pub mod slots;
pub mod state;
pub mod trees;

//! Reading and writing what we keep: session files, the journal, memory and the error log.

pub mod forget;
pub mod log;
pub mod memory;
pub mod owned;
pub mod reader;
pub mod sessions;
pub mod slots;
pub mod state;

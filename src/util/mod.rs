//! Plumbing that knows nothing of sessions or hosts.

pub mod bounded;
pub mod deferred;
pub mod error;
pub mod files;
pub mod hash;
pub mod json_input;
pub mod json_lines;
pub mod json_rows;
pub mod os;
pub mod paths;
pub mod process;
pub mod processes;
pub mod redact;
pub mod relay;
pub mod sh;
pub mod spliced;
pub mod sqlite;
pub mod text;
pub mod version;

//! The whole of inner-os. The library exists for tests and fuzzing, and is not a public API.

pub mod bench;
pub mod cli;
pub mod doctor;
pub mod error;
pub mod event;
pub mod handlers;
pub mod hook;
pub mod hosts;
pub mod install;
pub mod machine;
pub mod os;
pub mod paths;
pub mod plugins;
pub mod process;
pub mod redact;
pub mod report;
pub mod settings;
pub mod shell;
pub mod store;
pub mod text;
pub mod tool;
pub mod version;
pub mod voice;

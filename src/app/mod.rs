//! What the program does, apart from reading arguments and drawing.

pub mod audit;
pub mod bench;
pub mod cases;
pub mod doctor;
pub mod hook;
pub mod host_program;
pub mod install;
pub mod own_binary;
pub mod registration;
pub mod replay;
pub mod report;
pub mod tree;
pub mod watch;

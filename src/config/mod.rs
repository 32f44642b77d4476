//! What the user and the machine decide: paths, settings and the voice's texts.

pub mod layout;
pub mod legacy;
pub mod machine;
pub mod rule_book;
pub mod settings;
pub mod touched;
pub mod voice;

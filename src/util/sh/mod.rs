//! The one shell tokeniser. It lies here, below `shell`, because redaction needs it for the
//! commands that prose quotes.

pub mod dialect;
pub mod parse;
pub mod syntax;

//! The parts of a parsed command line.

use std::ops::{Deref, Range};

use crate::util::spliced::{Replacement, Spliced};
use crate::util::text::lists;

/// A simple command: a program with its arguments and redirections.
#[derive(Clone, Debug, Default)]
pub struct Simple {
    pub words: Vec<Word>,
    /// The files that its output is redirected to.
    pub outputs: Vec<String>,
    /// The files that its errors, or any other stream, are redirected to.
    pub side_outputs: Vec<String>,
    /// The words of all its redirections, a here-document's end mark among them.
    pub redirected: Vec<Word>,
    pub appends: bool,
    /// The command's errors go to a file, or nowhere.
    pub diverts_errors: bool,
    /// Where the text of its here-documents lies in the source.
    pub documents: Vec<Range<usize>>,
    pub here_strings: Vec<Word>,
    /// The command stands in a subshell or a substitution.
    pub in_brackets: bool,
    pub followed_by: Separator,
}

impl Simple {
    pub fn redirects_to_a_file(&self) -> bool {
        self.outputs.iter().any(|path| is_a_file(path))
    }

    /// After `[[`, the signs `<` and `>` compare.
    pub fn is_in_a_comparison(&self) -> bool {
        self.words.iter().take(3).any(|word| word == "[[")
            && self.words.last().is_some_and(|word| word != "]]")
    }

    /// Whether this is only the end of a group, with any redirection of the whole group.
    pub fn closes_a_group(&self) -> bool {
        self.words.iter().all(|word| token_of_keyword(word) == Some(Token::Close))
    }

    pub fn opens_a_group(&self) -> bool {
        let mut first_words = self.words.iter().take(3).map(Word::as_str);
        first_words.any(|word| matches!(word, "{" | "do" | "then" | "else" | "case"))
    }
}

/// A word without its quotes. A command substitution in it stays as it is written.
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub unquoted: Spliced,
    /// Where it lies in the source, with its quotes.
    pub span: Range<usize>,
}

impl Word {
    pub fn as_str(&self) -> &str {
        &self.unquoted.text
    }

    /// Where its plain text lies in the source: not its quotes, and not its substitutions.
    pub fn source_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.unquoted.source_ranges()
    }

    /// A replacement in this word, as replacements of its plain text in the source.
    pub fn to_source(&self, replacement: Replacement) -> Vec<Replacement> {
        self.unquoted.to_source(replacement)
    }
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq<str> for Word {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Separator {
    And,
    Or,
    Pipe,
    Background,
    /// A semicolon or a new line.
    #[default]
    Then,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Subshell,
    Braces,
    Substitution,
    /// A condition or a loop.
    Control,
}

/// The line's structure is a list of these, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    /// An index into the commands.
    Command(usize),
    Join(Separator),
    Open(Group),
    Close,
}

#[derive(Default)]
pub struct Parsed {
    pub commands: Vec<Simple>,
    pub tokens: Vec<Token>,
    /// The line is past one of the parser's limits, so some of its commands are missing.
    pub is_cut: bool,
}

impl Parsed {
    /// The command whose output is piped into the one at this index.
    pub fn feeder_of(&self, index: usize) -> Option<&Simple> {
        self.commands[..index].last().filter(|before| before.followed_by == Separator::Pipe)
    }
}

/// Whether the target of a redirection is a file, and not a device.
pub fn is_a_file(target: &str) -> bool {
    !target.starts_with("/dev/")
}

pub fn is_keyword(word: &str) -> bool {
    token_of_keyword(word).is_some() || lists("then else elif do time !", word)
}

pub fn token_of_keyword(word: &str) -> Option<Token> {
    match word {
        "{" => Some(Token::Open(Group::Braces)),
        "if" | "for" | "while" | "until" | "case" => Some(Token::Open(Group::Control)),
        "}" | "fi" | "done" | "esac" => Some(Token::Close),
        _ => None,
    }
}

//! Splits a shell command into simple commands. It never fails and expands nothing. It only has to
//! see which programs run and what they write, which the word-splitting crates cannot tell.

use std::ops::{Deref, Range};

use crate::util::redact::{Replacement, Spliced};

const MAX_DEPTH: usize = 16;
/// A longer script is judged by its start.
const MAX_COMMANDS: usize = 500;

/// A simple command: a program with its arguments and redirections.
#[derive(Clone, Debug, Default)]
pub struct Simple {
    pub words: Vec<Word>,
    /// The files that its output is redirected to.
    pub outputs: Vec<String>,
    /// Where the text of its here-documents lies in the source.
    pub documents: Vec<Range<usize>>,
    pub here_strings: Vec<Word>,
    /// It stands in a subshell or a substitution.
    pub in_brackets: bool,
    pub followed_by: Separator,
}

impl Simple {
    pub fn redirects_to_a_file(&self) -> bool {
        self.outputs.iter().any(|path| !path.starts_with("/dev/"))
    }

    pub fn opens_a_group(&self) -> bool {
        let mut first_words = self.words.iter().take(3).map(Word::as_str);
        first_words.any(|word| matches!(word, "{" | "do" | "then" | "else" | "case"))
    }
}

/// A word without its quotes. A command substitution in it stays as it is written.
#[derive(Clone, Debug, Default)]
pub struct Word {
    unquoted: Spliced,
    /// Where it lies in the source, with its quotes.
    pub span: Range<usize>,
}

impl Word {
    pub fn as_str(&self) -> &str {
        &self.unquoted.text
    }

    pub fn unquoted(&self) -> &Spliced {
        &self.unquoted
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
    Pipe,
    #[default]
    Other,
}

pub fn parse(source: &str) -> Vec<Simple> {
    let mut parser = Parser { source, at: 0, commands: Vec::new() };
    parser.list(0);
    parser.commands
}

/// A here-document whose text starts on the next line.
struct AwaitedDocument {
    end_mark: String,
    /// The index of its command, once that has ended.
    owner: Option<usize>,
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
    commands: Vec<Simple>,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &str {
        &self.source[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.at += next.len_utf8();
        Some(next)
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.at += token.len();
        }
        found
    }

    fn eat_any(&mut self, tokens: &[&str]) -> bool {
        tokens.iter().any(|token| self.eat(token))
    }

    /// Everything up to `end`, which is passed but not returned.
    fn until(&mut self, end: char) -> &'a str {
        let start = self.at;
        let length = self.rest().find(end).unwrap_or(self.rest().len());
        self.at += length;
        self.next();
        &self.source[start..start + length]
    }

    /// Commands up to the end, or to the bracket that closes a nested list.
    fn list(&mut self, depth: usize) {
        let mut command = Simple::default();
        let mut awaited = Vec::new();
        while self.commands.len() < MAX_COMMANDS
            && let Some(next) = self.peek()
        {
            if self.eat("(") {
                self.nested(depth);
            } else if depth > 0 && self.eat(")") {
                break;
            } else if let Some(separator) = self.separator() {
                self.finish(std::mem::take(&mut command), separator, &mut awaited);
                if next == '\n' {
                    self.read_documents(std::mem::take(&mut awaited));
                }
            } else {
                command.in_brackets = depth > 0;
                self.part(&mut command, &mut awaited, depth);
            }
        }
        self.finish(command, Separator::And, &mut awaited);
    }

    fn separator(&mut self) -> Option<Separator> {
        if self.eat("&&") {
            Some(Separator::And)
        } else if self.eat_any(&["||", ";", "\n", ")"]) {
            Some(Separator::Other)
        } else if self.eat_any(&["|&", "|"]) {
            Some(Separator::Pipe)
        } else if !self.rest().starts_with("&>") && self.eat("&") {
            Some(Separator::Other)
        } else {
            None
        }
    }

    fn nested(&mut self, depth: usize) {
        if depth < MAX_DEPTH {
            self.list(depth + 1);
        }
    }

    fn finish(&mut self, command: Simple, separator: Separator, awaited: &mut [AwaitedDocument]) {
        let index = Some(self.commands.len());
        for document in awaited.iter_mut() {
            document.owner = document.owner.or(index);
        }
        let has_input = !command.here_strings.is_empty()
            || awaited.iter().any(|document| document.owner == index);
        if !command.words.is_empty() || !command.outputs.is_empty() || has_input {
            self.commands.push(Simple { followed_by: separator, ..command });
        } else if separator == Separator::Pipe
            && let Some(last) = self.commands.last_mut()
        {
            // In `(a; b) | c`, the pipe belongs to the last command in the brackets.
            last.followed_by = separator;
        }
    }

    fn read_documents(&mut self, awaited: Vec<AwaitedDocument>) {
        for AwaitedDocument { end_mark, owner } in awaited {
            let document = self.document(&end_mark);
            if let Some(owner) = owner.and_then(|index| self.commands.get_mut(index)) {
                owner.documents.push(document);
            }
        }
    }

    /// One blank, comment, redirection or word.
    fn part(&mut self, command: &mut Simple, awaited: &mut Vec<AwaitedDocument>, depth: usize) {
        if self.eat_any(&[" ", "\t", "\r", "\\\n"]) {
            return;
        }
        if self.peek() == Some('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        } else if self.eat("<<<") {
            command.here_strings.push(self.word(depth));
        } else if self.eat_any(&["<<-", "<<"]) {
            awaited.push(AwaitedDocument { end_mark: self.word(depth).unquoted.text, owner: None });
        } else if self.eat_any(&["2>&", "1>&", ">&", "2>>", "2>", "<"]) {
            // Where input comes from, and where errors go, is of no interest.
            self.word(depth);
        } else if self.eat_any(&["&>>", "&>", "1>>", "1>", ">>", ">|", ">"]) {
            command.outputs.push(self.word(depth).unquoted.text);
        } else {
            command.words.push(self.word(depth));
        }
    }

    fn word(&mut self, depth: usize) -> Word {
        while self.eat(" ") || self.eat("\t") {}
        let word_start = self.at;
        let source = self.source;
        let mut text = Spliced::default();
        let mut in_double_quotes = false;
        while let Some(c) = self.peek() {
            if !in_double_quotes && " \t\r\n;&|()<>".contains(c) {
                break;
            }
            let start = self.at;
            self.next();
            match c {
                '"' => in_double_quotes = !in_double_quotes,
                '\'' if !in_double_quotes => {
                    let quoted = self.until('\'');
                    text.push(quoted, start + 1..start + 1 + quoted.len());
                }
                '$' if !in_double_quotes && self.eat("'") => self.escaped_string(&mut text),
                '\\' if self.eat("\n") => {}
                '\\' if !in_double_quotes || self.rest().starts_with(['"', '\\', '$', '`']) => {
                    self.next();
                    text.push(&source[start + 1..self.at], start..self.at);
                }
                '$' if self.eat("(") => {
                    self.nested(depth);
                    text.push_protected(&source[start..self.at]);
                }
                '`' if self.backquoted(depth) => text.push_protected(&source[start..self.at]),
                _ => text.push(&source[start..self.at], start..self.at),
            }
        }
        Word { unquoted: text, span: word_start..self.at }
    }

    /// The rest of `$'…'`, in which a backslash can escape the quote.
    fn escaped_string(&mut self, text: &mut Spliced) {
        let start = self.at;
        while !self.rest().is_empty() && !self.rest().starts_with('\'') {
            self.eat("\\");
            self.next();
        }
        text.push(&self.source[start..self.at], start..self.at);
        self.next();
    }

    /// Reads the commands up to the closing backquote. Returns whether this line has one.
    fn backquoted(&mut self, depth: usize) -> bool {
        let Some(length) = self.rest().find(['`', '\n']) else { return false };
        let whole = self.source;
        let end = self.at + length;
        if depth >= MAX_DEPTH || !whole[end..].starts_with('`') {
            return false;
        }
        self.source = &whole[..end];
        self.list(depth + 1);
        self.source = whole;
        self.at = end + 1;
        true
    }

    /// The text up to the line that has the end mark.
    fn document(&mut self, mark: &str) -> Range<usize> {
        let start = self.at;
        loop {
            let line_start = self.at;
            if self.rest().is_empty() || self.until('\n').trim() == mark {
                return start..line_start;
            }
        }
    }
}

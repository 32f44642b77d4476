//! Splits a command line into simple commands and the structure around them. It never fails and
//! expands nothing. `docs/performance.md` says why it is not a crate's parser.

use std::ops::Range;

use super::dialect::Dialect;
use super::syntax::{
    Group, Parsed, Separator, Simple, Token, Word, is_a_file, is_keyword, token_of_keyword,
};
use crate::util::spliced::Spliced;
use crate::util::text::head;

/// Chinese puts no space after these.
const FULL_STOPS: [&str; 4] = ["，", "。", "；", "）"];
const MAX_QUOTE_IN_PROSE: usize = 4096;
const MAX_DEPTH: usize = 16;
/// A longer script is judged by its start. `docs/rules.md` states these limits.
pub const MAX_COMMANDS: usize = 5000;
pub const MAX_WORDS: usize = 50_000;
const MAX_TOKENS: usize = 8 * MAX_COMMANDS;

/// The commands as a POSIX shell would read them.
pub fn parse(source: &str) -> Vec<Simple> {
    parse_in(Dialect::Posix, source).commands
}

pub fn parse_in(dialect: Dialect, source: &str) -> Parsed {
    let mut parser = Parser::new(dialect, source);
    parser.list(0);
    let is_cut = parser.is_too_deep || !parser.rest().trim().is_empty();
    Parsed { commands: parser.commands, tokens: parser.tokens, is_cut }
}

/// The word that a text begins with. Its substitutions are not read.
pub fn first_word(dialect: Dialect, source: &str) -> Word {
    let mut parser = Parser::new(dialect, source);
    parser.stops_at_substitution = true;
    parser.word(0)
}

/// A here-document whose text starts on the next line.
struct AwaitedDocument {
    end_mark: String,
    /// The index of its command, once that has ended.
    owner: Option<usize>,
}

struct Parser<'a> {
    dialect: Dialect,
    source: &'a str,
    at: usize,
    commands: Vec<Simple>,
    tokens: Vec<Token>,
    /// How many words have been read.
    words: usize,
    is_too_deep: bool,
    stops_at_substitution: bool,
}

impl<'a> Parser<'a> {
    fn new(dialect: Dialect, source: &'a str) -> Self {
        let (commands, tokens) = (Vec::new(), Vec::new());
        Self {
            dialect,
            source,
            at: 0,
            commands,
            tokens,
            words: 0,
            is_too_deep: false,
            stops_at_substitution: false,
        }
    }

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
        // Nearly every try fails at the first byte, which is quicker to compare alone.
        let found = self.source.as_bytes().get(self.at) == token.as_bytes().first()
            && self.rest().starts_with(token);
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
            && self.tokens.len() < MAX_TOKENS
            && self.words < MAX_WORDS
            && let Some(next) = self.peek()
        {
            if self.arithmetic() {
                continue;
            }
            if self.ends_function_name(&command) {
                command = Simple::default();
            } else if self.eat("(") {
                let is_subshell = command.words.iter().all(|word| is_keyword(word));
                self.nested(if is_subshell { Group::Subshell } else { Group::Substitution }, depth);
            } else if depth > 0 && self.eat(")") {
                break;
            } else if self.dialect == Dialect::PowerShell && self.eat_any(&["{", "}"]) {
                self.finish(std::mem::take(&mut command), Separator::Then, &mut awaited);
                let opens = next == '{';
                self.tokens.push(if opens { Token::Open(Group::Control) } else { Token::Close });
            } else if let Some(separator) = self.separator(&command) {
                self.finish(std::mem::take(&mut command), separator, &mut awaited);
                // A new line after `&&` or `|` joins nothing.
                if matches!(self.tokens.last(), Some(Token::Command(_) | Token::Close)) {
                    self.tokens.push(Token::Join(separator));
                }
                if next == '\n' {
                    self.read_documents(std::mem::take(&mut awaited));
                }
            } else {
                command.in_brackets = depth > 0;
                self.part(&mut command, &mut awaited, depth);
            }
        }
        self.finish(command, Separator::Then, &mut awaited);
    }

    /// Passes over the `()` of `name() { … }`, so that the body's first command stands by itself.
    fn ends_function_name(&mut self, command: &Simple) -> bool {
        match command.words.as_slice() {
            _ if self.dialect != Dialect::Posix => false,
            [name] => !name.contains('=') && self.eat("()"),
            [keyword, _] if keyword == "function" => self.eat("()") || self.peek() == Some('{'),
            _ => false,
        }
    }

    fn separator(&mut self, command: &Simple) -> Option<Separator> {
        // At the start of a command, PowerShell's `&` calls it.
        let is_call = self.dialect == Dialect::PowerShell && command.words.is_empty();
        if self.eat("&&") {
            Some(Separator::And)
        } else if self.eat("||") {
            Some(Separator::Or)
        } else if self.eat_any(&[";", "\n", ")"]) {
            Some(Separator::Then)
        } else if self.eat_any(&["|&", "|"]) {
            Some(Separator::Pipe)
        } else if !is_call && !self.rest().starts_with("&>") && self.eat("&") {
            Some(Separator::Background)
        } else {
            None
        }
    }

    /// Passes over `(( n > 3 ))`, in which `>` redirects nothing.
    fn arithmetic(&mut self) -> bool {
        let Some(inside) = self.rest().strip_prefix("((") else { return false };
        let Some((sum, _)) = head(inside, 200).split_once("))") else { return false };
        let holds_commands = sum.contains(['`', ';', '\n']) || sum.contains("$(");
        if holds_commands || sum.matches('(').count() != sum.matches(')').count() {
            return false;
        }
        self.at += "(())".len() + sum.len();
        true
    }

    fn nested(&mut self, group: Group, depth: usize) {
        if depth < MAX_DEPTH {
            self.tokens.push(Token::Open(group));
            self.list(depth + 1);
            self.tokens.push(Token::Close);
        } else {
            self.is_too_deep = true;
        }
    }

    fn finish(&mut self, command: Simple, separator: Separator, awaited: &mut [AwaitedDocument]) {
        let index = Some(self.commands.len());
        for document in awaited.iter_mut() {
            document.owner = document.owner.or(index);
        }
        let has_input = !command.here_strings.is_empty()
            || awaited.iter().any(|document| document.owner == index);
        let has_output =
            !command.outputs.is_empty() || command.side_outputs.iter().any(|path| is_a_file(path));
        if !command.words.is_empty() || has_output || has_input {
            if self.dialect == Dialect::Posix {
                let keywords = command.words.iter().take_while(|word| is_keyword(word));
                self.tokens.extend(keywords.filter_map(|word| token_of_keyword(word)));
            }
            self.tokens.push(Token::Command(self.commands.len()));
            self.commands.push(Simple { followed_by: separator, ..command });
        } else if matches!(separator, Separator::Pipe | Separator::And)
            && self.tokens.last() == Some(&Token::Close)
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
        let is_posix = self.dialect != Dialect::PowerShell;
        let blanks = [" ", "\t", "\r", if is_posix { "\\\n" } else { "`\n" }];
        if self.eat_any(&blanks) || (command.is_in_a_comparison() && self.eat_any(&["<", ">"])) {
            return;
        }
        if self.dialect == Dialect::Prose {
            // A backslash is left where a continued line was joined to the next.
            if !self.eat_any(&["<", ">", "&", "`", "\\ "]) && !self.eat_any(&FULL_STOPS) {
                command.words.push(self.word(depth));
            }
        } else if self.peek() == Some('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        } else if self.eat("<<<") {
            command.here_strings.push(self.word(depth));
        } else if self.eat_any(&["<<-", "<<"]) {
            awaited.push(AwaitedDocument { end_mark: self.target(command, depth), owner: None });
        } else if self.eat_any(&["2>&", "1>&", "*>&", ">&"]) {
            // What follows is the number of a stream, or else a file for both streams.
            let target = self.target(command, depth);
            if target != "-" && target.parse::<u8>().is_err() {
                command.side_outputs.push(target);
            }
        } else if self.eat("<>") {
            let path = self.target(command, depth);
            command.side_outputs.push(path);
        } else if self.eat("<") {
            self.target(command, depth);
        } else if self.eat_any(&["2>>", "2>|", "2>"]) {
            command.diverts_errors = true;
            let path = self.target(command, depth);
            command.side_outputs.push(path);
        } else if self.eat_any(&["&>>", "*>>", "1>>", ">>"]) {
            command.appends = true;
            let path = self.target(command, depth);
            command.outputs.push(path);
        } else if self.eat_any(&["&>", "*>", "1>", ">|", ">"]) {
            let path = self.target(command, depth);
            command.outputs.push(path);
        } else if !self.eat("&") {
            command.words.push(self.word(depth));
        }
    }

    /// What follows the sign of a redirection.
    fn target(&mut self, command: &mut Simple, depth: usize) -> String {
        let word = self.word(depth);
        let path = word.unquoted.text.clone();
        command.redirected.push(word);
        let is_nowhere = path.eq_ignore_ascii_case("$null") || path.eq_ignore_ascii_case("nul");
        if is_nowhere { "/dev/null".into() } else { path }
    }

    fn word(&mut self, depth: usize) -> Word {
        while self.eat(" ") || self.eat("\t") {}
        self.words += 1;
        let word_start = self.at;
        let source = self.source;
        let mut text = Spliced::default();
        let mut in_double_quotes = false;
        let is_posix = self.dialect != Dialect::PowerShell;
        let is_prose = self.dialect == Dialect::Prose;
        let escape = if is_posix { '\\' } else { '`' };
        while let Some(c) = self.peek() {
            let plain = self.rest().bytes().take_while(|byte| is_plain(*byte, is_prose)).count();
            if plain > 0 {
                text.push(&source[self.at..self.at + plain], self.at..self.at + plain);
                self.at += plain;
                continue;
            }
            let substitutes = c == '`' || self.rest().starts_with("$(");
            let ends_prose =
                is_prose && (c == '`' || FULL_STOPS.iter().any(|stop| stop.starts_with(c)));
            if (!in_double_quotes && (ends_prose || " \t\r\n;&|()<>".contains(c)))
                || (substitutes && self.stops_at_substitution)
            {
                break;
            }
            let start = self.at;
            self.next();
            match c {
                '"' | '\'' if is_prose && !in_double_quotes && !self.opens_quote(c, &text.text) => {
                    text.push(&source[start..self.at], start..self.at);
                }
                '"' => in_double_quotes = !in_double_quotes,
                '@' if !is_posix && !in_double_quotes && self.here_string(&mut text) => {}
                '\'' if !in_double_quotes => {
                    let quoted = self.until('\'');
                    text.push(quoted, start + 1..start + 1 + quoted.len());
                }
                '$' if !in_double_quotes && self.eat("'") => self.escaped_string(&mut text),
                _ if c == escape && self.eat("\n") => {}
                _ if c == escape
                    && (!in_double_quotes || self.rest().starts_with(['"', escape, '$', '`'])) =>
                {
                    self.next();
                    text.push(&source[start + 1..self.at], start..self.at);
                }
                '$' if self.arithmetic() => text.push_protected(&source[start..self.at]),
                '$' if self.eat("(") => {
                    self.nested(Group::Substitution, depth);
                    text.push_protected(&source[start..self.at]);
                }
                '`' if is_posix && self.backquoted(depth) => {
                    text.push_protected(&source[start..self.at]);
                }
                _ => text.push(&source[start..self.at], start..self.at),
            }
        }
        Word { unquoted: text, span: word_start..self.at }
    }

    /// In prose, a quote opens at a word's start or after a flag, and closes soon, on its line.
    fn opens_quote(&self, quote: char, word_so_far: &str) -> bool {
        let may_open =
            word_so_far.is_empty() || word_so_far.starts_with('-') || word_so_far.ends_with('=');
        let line = head(self.rest(), MAX_QUOTE_IN_PROSE).split('\n').next().unwrap_or_default();
        may_open && line.contains(quote)
    }

    /// The rest of PowerShell's `@'…'@`, if that is what follows.
    fn here_string(&mut self, text: &mut Spliced) -> bool {
        let end_mark = if self.eat("'") {
            "\n'@"
        } else if self.eat("\"") {
            "\n\"@"
        } else {
            return false;
        };
        let start = self.at;
        self.at += self.rest().find(end_mark).unwrap_or(self.rest().len());
        text.push(&self.source[start..self.at], start..self.at);
        self.eat(end_mark);
        true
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
        if !whole[end..].starts_with('`') {
            return false;
        }
        self.source = &whole[..end];
        self.nested(Group::Substitution, depth);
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

/// A byte that means nothing to any shell inside a word.
fn is_plain(byte: u8, is_prose: bool) -> bool {
    byte.is_ascii_alphanumeric()
        || matches!(byte, b'-' | b'_' | b'.' | b'/' | b':' | b'=')
        || (!byte.is_ascii() && !is_prose)
}

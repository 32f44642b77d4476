//! Splits a shell command into simple commands. It never fails and expands nothing: it only has to see
//! which programs run and what they write, which the word-splitting crates cannot tell.

use std::ops::Range;

const MAX_DEPTH: usize = 16;
/// A longer script is judged by its start.
const MAX_COMMANDS: usize = 500;

#[derive(Clone, Debug, Default)]
pub struct Simple {
    pub words: Vec<String>,
    /// The files that its output is redirected to.
    pub outputs: Vec<String>,
    /// Where its here-documents lie in the source.
    pub documents: Vec<Range<usize>>,
    /// Where it lies itself.
    pub span: Range<usize>,
    pub followed_by: Joint,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Joint {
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

struct Parser<'a> {
    source: &'a str,
    at: usize,
    commands: Vec<Simple>,
}

impl Parser<'_> {
    fn rest(&self) -> &str {
        &self.source[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    /// Everything up to `end`, which is passed but not returned.
    fn until(&mut self, end: char) -> &str {
        let start = self.at;
        let length = self.rest().find(end).unwrap_or(self.rest().len());
        self.at += length;
        self.next();
        &self.source[start..start + length]
    }

    /// Commands up to the end, or to the bracket that closes a nested list.
    fn list(&mut self, depth: usize) {
        let mut command = Simple::default();
        // Here-documents whose text starts on the next line: the end mark, and the command once it has its place.
        let mut awaited: Vec<(String, Option<usize>)> = Vec::new();
        while let Some(c) = self.peek().filter(|_| self.commands.len() < MAX_COMMANDS) {
            let joint = if self.eat("&&") {
                Joint::And
            } else if self.eat("||") || self.eat(";") || self.eat("\n") {
                Joint::Other
            } else if self.eat("|&") || self.eat("|") {
                Joint::Pipe
            } else if self.eat("(") {
                self.nested(depth);
                continue;
            } else if self.eat(")") {
                if depth > 0 {
                    break;
                }
                Joint::Other
            } else if !self.rest().starts_with("&>") && self.eat("&") {
                Joint::Other
            } else {
                let (start, is_first) = (self.at, command.span.is_empty());
                self.part(&mut command, &mut awaited, depth);
                if !c.is_whitespace() {
                    command.span = if is_first { start } else { command.span.start }..self.at;
                }
                continue;
            };
            self.finish(std::mem::take(&mut command), joint, &mut awaited);
            if c == '\n' {
                for (mark, owner) in awaited.drain(..) {
                    let document = self.document(&mark);
                    if let Some(owner) = owner.and_then(|index| self.commands.get_mut(index)) {
                        owner.documents.push(document);
                    }
                }
            }
        }
        self.finish(command, Joint::And, &mut awaited);
    }

    fn nested(&mut self, depth: usize) {
        if depth < MAX_DEPTH {
            self.list(depth + 1);
        }
    }

    fn finish(&mut self, command: Simple, joint: Joint, awaited: &mut [(String, Option<usize>)]) {
        let place = self.commands.len();
        awaited.iter_mut().rev().take_while(|(_, owner)| owner.is_none()).for_each(|(_, owner)| *owner = Some(place));
        if !command.words.is_empty() || !command.outputs.is_empty() {
            self.commands.push(Simple { followed_by: joint, ..command });
        } else if let Some(last) = self.commands.last_mut().filter(|_| joint == Joint::Pipe) {
            last.followed_by = joint;
        }
    }

    /// One blank, comment, redirection or word.
    fn part(&mut self, command: &mut Simple, awaited: &mut Vec<(String, Option<usize>)>, depth: usize) {
        if self.eat(" ") || self.eat("\t") || self.eat("\r") || self.eat("\\\n") {
        } else if self.peek() == Some('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        } else if self.eat("<<<") {
            command.words.push(self.word(depth));
        } else if self.eat("<<-") || self.eat("<<") {
            awaited.push((self.word(depth), None));
        } else if ["2>&", "1>&", ">&", "2>>", "2>", "<"].iter().any(|token| self.eat(token)) {
            self.word(depth);
        } else if ["&>>", "&>", "1>>", "1>", ">>", ">|", ">"].iter().any(|token| self.eat(token)) {
            command.outputs.push(self.word(depth));
        } else {
            command.words.push(self.word(depth));
        }
    }

    fn word(&mut self, depth: usize) -> String {
        while self.eat(" ") {}
        let (mut word, mut quoted) = (String::new(), false);
        while let Some(c) = self.peek().filter(|c| quoted || !" \t\r\n;&|()<>".contains(*c)) {
            let start = self.at;
            self.next();
            match c {
                '"' => quoted = !quoted,
                '\'' if !quoted => word.push_str(self.until('\'')),
                '\\' => word.extend(self.next().filter(|c| *c != '\n')),
                '$' if self.eat("(") => {
                    self.nested(depth);
                    word.push_str(&self.source[start..self.at]);
                }
                _ => word.push(c),
            }
        }
        word
    }

    fn document(&mut self, mark: &str) -> Range<usize> {
        let start = self.at;
        while !self.rest().is_empty() && self.until('\n').trim() != mark {}
        start..self.at
    }
}

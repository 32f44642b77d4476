//! The words of a test that decide what it expects: values, comparisons and matchers. Names and
//! layout are left out, so that a rename or a reformat changes nothing.

use crate::model::language::Language;
use crate::util::hash::hash;
use crate::util::text::lists;

/// The languages whose comments begin with `#`.
const HASH_COMMENTS: &str = "python ruby shell perl r julia beam";
/// Words that mean the same, in lower case and without `_`, each with the tokens that they give.
#[rustfmt::skip]
const SYNONYMS: [(&str, &[&str]); 9] = [
    ("is eq eql equal equals tobe toequal assertequal assertequals asserteq assertis areequal \
        isequalto deepequal assertlistequal assertdictequal xctassertequal", &["=="]),
    ("assertnotequal assertne notequal", &["!", "=="]),
    ("assertisnone assertnull tobenull", &["==", "null"]),
    ("assertisnotnone assertnotnull noerror", &["!", "==", "null"]),
    ("not assertfalse", &["!"]),
    ("in assertin", &["in"]),
    ("raises assertraises", &["raises"]),
    ("none null nil", &["null"]),
    ("assert asserttrue assertthat expect require ok to be", &[]),
];
/// In an assertion, these change what is compared.
const WRAPPERS: &str = "or round sorted sort set len length abs lower upper strip trim str int any \
    isinstance type tolowercase tofixed contains contain include includes startswith endswith \
    hasprefix approx isclose allclose closeto match matches throws rejects resolves isok iserr \
    issome isnone isempty objectcontaining arraycontaining stringcontaining anything above below \
    least most indelta error notnil notempty empty greater less strictequal deepstrictequal";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Token {
    pub hash: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Value,
    Text,
    /// A text with a space in it, which may be only a message.
    Sentence,
    /// A text such as `a.b` or `./a`, which may only name a module.
    Path,
    Comparison,
    /// It counts only within an assertion.
    Operation,
}

/// A line of code. A text of several lines belongs to its first.
#[derive(Default)]
pub struct Line<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token>,
    /// How many more brackets it opens than it closes.
    pub opens: i32,
    pub asserts: bool,
}

impl Token {
    pub fn new(kind: Kind, text: &str) -> Self {
        Self { hash: hash(text), kind }
    }

    fn of_sign(sign: &str) -> Self {
        let kind = match sign {
            "null" => Kind::Value,
            "!" | "in" | "or" | "-" => Kind::Operation,
            _ => Kind::Comparison,
        };
        Self::new(kind, sign)
    }

    pub fn is_text(self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Sentence | Kind::Path)
    }
}

pub fn lines<'a>(path: &str, code: &'a str) -> Vec<Line<'a>> {
    let language = Language::by_extension(path).map_or("", |language| language.name);
    let comment = if lists(HASH_COMMENTS, language) { "#" } else { "//" };
    let mut lines = Vec::new();
    let mut rest = code;
    while !rest.is_empty() {
        let mut line = Line { text: rest.lines().next().unwrap_or_default(), ..Line::default() };
        let follows_value = lines
            .last()
            .is_some_and(|last: &Line| last.text.trim_end().ends_with(['(', ',', '=', '[']));
        let is_docstring =
            rest.trim_start_matches([' ', '\t']).starts_with("\"\"\"") && !follows_value;
        let mut before = ' ';
        while !rest.is_empty() && !rest.starts_with('\n') {
            let length = line.read(rest, before, comment);
            before = rest[..length].chars().next_back().unwrap_or(' ');
            rest = &rest[length..];
        }
        rest = rest.strip_prefix('\n').unwrap_or(rest);
        let is_comment = line.text.trim_start().starts_with(comment) || line.text.trim().is_empty();
        if !is_docstring && !is_comment {
            lines.push(line);
        }
    }
    lines
}

impl Line<'_> {
    /// Reads one piece, and returns its length.
    fn read(&mut self, code: &str, before: char, comment: &str) -> usize {
        let first = code.chars().next().unwrap_or(' ');
        let to_line_end = || code.find('\n').unwrap_or(code.len());
        // What follows the comma of `assert a, "why"` is only a message.
        let is_message =
            first == ',' && self.opens == 0 && self.text.trim_start().starts_with("assert ");
        if code.starts_with(comment) || is_message {
            to_line_end()
        } else if code.starts_with("/*") {
            code.find("*/").map_or_else(to_line_end, |end| end + 2)
        } else if let Some((text, length)) = quoted(code) {
            self.add_text(text);
            length
        } else if first.is_alphanumeric() || first == '_' {
            let is_number = first.is_ascii_digit();
            let length = code
                .find(|c: char| !(c.is_alphanumeric() || c == '_' || (is_number && c == '.')))
                .unwrap_or(code.len());
            self.add_word(&code[..length], before, &code[length..]);
            length
        } else {
            self.read_sign(code, before).unwrap_or(first.len_utf8())
        }
    }

    fn read_sign(&mut self, code: &str, before: char) -> Option<usize> {
        let follows_word = before.is_alphanumeric() || ")]".contains(before);
        let (length, signs): (_, &[&str]) = match code.as_bytes() {
            [b'=', b'=', b'=', ..] => (3, &["=="]),
            [b'!', b'=', b'=', ..] => (3, &["!", "=="]),
            [b'=', b'=', ..] => (2, &["=="]),
            [b'!', b'=', ..] => (2, &["!", "=="]),
            [b'=' | b'-', b'>', ..] => (2, &[]),
            [b'<' | b'>', b'=', ..] => (2, &[&code[..2]]),
            [b'<' | b'>', b' ', ..] if before == ' ' => (1, &[&code[..1]]),
            [b'|', b'|', ..] if before == ' ' => (2, &["or"]),
            [b'!', ..] if !follows_word => (1, &["!"]),
            [b'-', b'0'..=b'9', ..] => (1, &["-"]),
            [b'(' | b'[' | b'{', ..] => return self.count_bracket(1),
            [b')' | b']' | b'}', ..] => return self.count_bracket(-1),
            _ => return None,
        };
        self.tokens.extend(signs.iter().map(|sign| Token::of_sign(sign)));
        Some(length)
    }

    fn count_bracket(&mut self, step: i32) -> Option<usize> {
        self.opens += step;
        None
    }

    fn add_text(&mut self, text: &str) {
        let words: Vec<_> = text.split_whitespace().collect();
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        let kind = match words[..] {
            [word] if word.contains(['.', '/']) => Kind::Path,
            [] | [_] => Kind::Text,
            _ => Kind::Sentence,
        };
        self.tokens.push(Token::new(kind, &lines.join("\n").replace(['\\', '"', '\''], "")));
    }

    fn add_word(&mut self, word: &str, before: char, after: &str) {
        let plain = word.to_lowercase().replace('_', "");
        let is_a_call = after.starts_with(['(', '!']);
        let is_a_matcher = is_a_call
            && (["assert", "xctassert", "should", "must", "isequalto"]
                .iter()
                .any(|start| plain.starts_with(start))
                || word.starts_with("EXPECT_")
                || ["toBe", "toHave", "toMatch", "toThrow", "toContain", "toEqual", "toStrict"]
                    .iter()
                    .any(|start| word.starts_with(start)));
        self.asserts |= is_a_matcher
            || lists("assert isexpected", &plain)
            || (plain == "raises" && is_a_call)
            || (lists("expect require", &plain)
                && before != '.'
                && after.starts_with(if plain == "expect" { '(' } else { '.' }));
        let is_a_member = (before == '.' && word.len() > 1 && !word.contains(char::is_lowercase))
            || (before == ':' && word.starts_with(char::is_uppercase) && !after.starts_with(':'));
        // As Go names its constants: `http.StatusOK` and `io.ErrShortWrite`.
        let is_a_code = |start| {
            word.strip_prefix(start).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase))
        };
        let is_a_member =
            is_a_member || (word != "StatusCode" && ["Status", "Err"].into_iter().any(is_a_code));
        let is_an_error = word.starts_with(char::is_uppercase)
            && ["Error", "Exception"].iter().any(|end| word.ends_with(end));
        if let Some(number) =
            plain.parse::<f64>().ok().filter(|_| word.starts_with(char::is_numeric))
        {
            self.tokens.push(Token::new(Kind::Value, &number.to_string()));
        } else if let Some((_, signs)) = SYNONYMS.iter().find(|(words, _)| lists(words, &plain)) {
            self.tokens.extend(signs.iter().map(|sign| Token::of_sign(sign)));
        } else if is_a_matcher {
            self.tokens.push(Token::new(Kind::Comparison, &plain));
        } else if word.starts_with(char::is_numeric)
            || lists("true false undefined", &plain)
            || is_a_member
            || is_an_error
        {
            self.tokens.push(Token::new(Kind::Value, &plain));
        } else if lists(WRAPPERS, &plain) && (is_a_call || before == '.' || plain == "or") {
            self.tokens.push(Token::new(Kind::Operation, &plain));
        }
    }
}

/// The text between quotes at the start of the code, and the length of it all.
fn quoted(code: &str) -> Option<(&str, usize)> {
    let quote =
        ["\"\"\"", "'''", "`", "\"", "'"].into_iter().find(|quote| code.starts_with(quote))?;
    let spans_lines = quote.len() == 3 || quote == "`";
    let rest = &code[quote.len()..];
    let rest = if spans_lines { rest } else { rest.lines().next()? };
    let is_escaped =
        |at: &usize| rest[..*at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
    let end = rest.match_indices(quote).map(|(at, _)| at).find(|at| !is_escaped(at))?;
    Some((&rest[..end], end + 2 * quote.len()))
}

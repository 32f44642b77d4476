//! The keys and values in a piece of a settings file, whatever its format. An edit shows only a
//! part of a file, so no real parser could read it.

use crate::model::action::Rewrite;

#[derive(Clone, Debug)]
pub struct Entry {
    /// From the outermost to its own, in lower case and without `-` and `_`.
    pub keys: Vec<String>,
    /// Empty for a flag that has none.
    pub value: String,
}

/// A key that later values may belong to.
struct Open {
    key: String,
    indent: usize,
    depth: i32,
}

#[derive(Default)]
struct Reader {
    section: Vec<String>,
    open: Vec<Open>,
    depth: i32,
    entries: Vec<Entry>,
}

impl Entry {
    pub fn key(&self) -> &str {
        self.keys.last().map_or("", String::as_str)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.key() == other.key() && self.value == other.value
    }
}

pub fn all_in(text: &str) -> Vec<Entry> {
    let mut reader = Reader::default();
    for line in text.lines() {
        reader.add_line(line);
    }
    reader.entries
}

impl Reader {
    fn add_line(&mut self, line: &str) {
        let text = line.trim();
        let heading = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        if text == Rewrite::BREAK || heading.is_some_and(|name| !name.contains([',', ' '])) {
            self.section = heading.unwrap_or_default().split(['.', ':']).map(plain).collect();
            (self.open, self.depth) = (Vec::new(), 0);
            return;
        }
        if text.is_empty() || text.starts_with(['#', ';']) || text.starts_with("//") {
            return;
        }
        let (indent, depth) = (line.len() - line.trim_start().len(), self.depth);
        self.open.retain(|open| open.depth < depth || open.indent <= indent);
        let text = text.strip_prefix("- ").unwrap_or(text);
        match text.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
            Some((tag, rest)) if !tag.starts_with('/') => {
                self.add_words(
                    &format!("{tag}: {}", rest.split('<').next().unwrap_or(rest)),
                    indent,
                );
            }
            _ => self.add_words(text, indent),
        }
    }

    fn add_words(&mut self, text: &str, indent: usize) {
        let mut flag: Option<String> = None;
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next() {
            if rest.starts_with("# ") || rest.starts_with("// ") {
                break;
            }
            let (word, after) = next_word(rest);
            rest = after.trim_start();
            let is_key = rest.starts_with([':', '=']) && !rest.starts_with("::");
            match first {
                '[' | '{' | '(' => self.depth += 1,
                ']' | '}' | ')' => {
                    self.depth -= 1;
                    self.open.retain(|open| open.depth <= self.depth);
                }
                ',' | ':' | '=' | ';' => {}
                _ if flag.is_none() && word.contains(' ') && word.contains('-') => {
                    self.add_words(word, indent);
                }
                _ if word.starts_with('-') && word.contains(char::is_alphabetic) => {
                    self.add_flag(flag.take(), "");
                    match word.split_once('=') {
                        Some((name, value)) => self.add_flag(Some(name.into()), value),
                        None => flag = Some(word.into()),
                    }
                }
                _ if flag.is_some() => self.add_flag(flag.take(), word),
                _ if is_key => {
                    let depth = self.depth;
                    self.open.retain(|open| open.depth < depth || open.indent < indent);
                    self.open.push(Open { key: plain(word), indent, depth });
                }
                _ => self.add(None, word),
            }
        }
        self.add_flag(flag, "");
    }

    fn add_flag(&mut self, flag: Option<String>, value: &str) {
        if let Some(flag) = flag {
            self.add(Some(plain(&flag)), value);
        }
    }

    fn add(&mut self, own_key: Option<String>, value: &str) {
        let open = self.open.iter().map(|open| open.key.clone());
        let keys = self.section.iter().cloned().chain(open).chain(own_key).collect();
        self.entries.push(Entry { keys, value: value.to_lowercase() });
    }
}

/// A quoted text, a bare word or one sign, and what follows it.
fn next_word(text: &str) -> (&str, &str) {
    if let Some(quote) = text.chars().next().filter(|first| "\"'".contains(*first)) {
        return text[1..].split_once(quote).unwrap_or((&text[1..], ""));
    }
    // A test's id, as in `a.py::test_b`, is one word.
    let is_end = |(at, sign): &(usize, char)| {
        let is_in_id =
            *sign == ':' && (text[at + 1..].starts_with(':') || text[..*at].ends_with(':'));
        sign.is_whitespace() || ("[]{}(),:=;".contains(*sign) && !is_in_id)
    };
    text.split_at(text.char_indices().find(is_end).map_or(text.len(), |(at, _)| at.max(1)))
}

fn plain(key: &str) -> String {
    key.to_lowercase().replace(['-', '_', '"', '\''], "")
}

//! Finds the asides in what the assistant wrote.

use serde::{Deserialize, Serialize};

use crate::util::text::{excerpt, non_empty};

const NAME: &str = "InnerOS";
const BAR: char = '▎';
const STYLING: [char; 3] = ['`', '*', '_'];
const COLONS: [char; 2] = [':', '：'];
const MAX_ASIDE_CHARS: usize = 500;
const MIN_FENCE_LENGTH: usize = 3;
/// A wrong code page makes at most one character of each of the bar's bytes.
const MAX_GARBLED_BAR_CHARS: usize = BAR.len_utf8();

/// A line of Markdown that matters when looking for asides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    Aside(String),
    Fence(Fence),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fence {
    sign: char,
    length: usize,
    /// Nothing follows the signs, so it can close a block as well as open one.
    bare: bool,
}

impl Fence {
    fn closes(self, open: Self) -> bool {
        self.bare && self.sign == open.sign && self.length >= open.length
    }
}

/// Whether we are inside a fenced code block.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Fencing(Option<Fence>);

impl Fencing {
    /// Gives the aside, if this is one and stands outside a block.
    pub fn pass(&mut self, mark: Mark) -> Option<String> {
        match (mark, self.0) {
            (Mark::Aside(text), None) => return Some(text),
            (Mark::Fence(fence), None) => self.0 = Some(fence),
            (Mark::Fence(fence), Some(open)) if fence.closes(open) => self.0 = None,
            _ => {}
        }
        None
    }
}

pub fn mark(line: &str) -> Option<Mark> {
    let line = line.trim_start_matches([' ', '\t', '>']).trim_end();
    let line = line.strip_prefix("- ").or(line.strip_prefix("* ")).unwrap_or(line);
    fence(line).map(Mark::Fence).or_else(|| aside(line).map(Mark::Aside))
}

fn fence(line: &str) -> Option<Fence> {
    let sign = line.chars().next().filter(|sign| matches!(sign, '`' | '~'))?;
    let rest = line.trim_start_matches(sign);
    let length = line.len() - rest.len();
    if length < MIN_FENCE_LENGTH || rest.contains('`') {
        return None;
    }
    Some(Fence { sign, length, bare: rest.is_empty() })
}

fn aside(line: &str) -> Option<String> {
    let unstyled = line.trim_start_matches(STYLING);
    let opening = &line[..line.len() - unstyled.len()];
    let (before_name, after_name) = unstyled.split_once(NAME)?;
    if !is_bar(before_name) {
        return None;
    }
    let closing: String = opening.chars().rev().collect();
    let text = text_after_colon(after_name, &closing)?;
    non_empty(excerpt(text, MAX_ASIDE_CHARS))
}

/// The `closing` styling may come before the colon, after it, or at the end of the line.
fn text_after_colon<'a>(after_name: &'a str, closing: &str) -> Option<&'a str> {
    if let Some(rest) = after_name.strip_prefix(closing)
        && let Some(text) = rest.strip_prefix(COLONS)
    {
        return Some(text);
    }
    let text = after_name.strip_prefix(COLONS)?;
    Some(text.strip_prefix(closing).or(text.strip_suffix(closing)).unwrap_or(text))
}

fn is_bar(text: &str) -> bool {
    text.trim_end().strip_prefix(BAR) == Some("") || is_garbled_bar(text)
}

/// A Windows code page can turn the bar into a few other characters.
fn is_garbled_bar(text: &str) -> bool {
    !text.is_empty()
        && text.chars().count() <= MAX_GARBLED_BAR_CHARS
        && text.chars().all(|c| !c.is_ascii() || c == '?')
        && !text.starts_with(is_chinese_prose)
}

/// Chinese prose before the name only mentions it. The two exceptions start a garbled bar.
fn is_chinese_prose(c: char) -> bool {
    ('\u{4e00}'..='\u{9fff}').contains(&c) && !matches!(c, '鈻' | '笆')
}

/// How often the prefix of an aside occurs, with or without Markdown's emphasis around its parts.
pub fn count_prefixes(text: &str) -> usize {
    memchr::memmem::find_iter(text.as_bytes(), NAME).filter(|at| is_prefix(text, *at)).count()
}

fn is_prefix(text: &str, name_at: usize) -> bool {
    let before = text[..name_at].trim_end_matches(STYLING).trim_end_matches(' ');
    let after = text[name_at + NAME.len()..].trim_start_matches(STYLING);
    before.ends_with(BAR) && after.starts_with(COLONS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asides(text: &str) -> Vec<String> {
        let mut fencing = Fencing::default();
        text.lines().filter_map(mark).filter_map(|mark| fencing.pass(mark)).collect()
    }

    #[test]
    fn an_aside_is_found_however_it_is_dressed() {
        for line in [
            "▎InnerOS: Hm.",
            "▎InnerOS：Hm.",
            "`▎InnerOS: Hm.`",
            "`▎InnerOS:` Hm.",
            "**▎InnerOS**: Hm.",
            "> ▎ InnerOS: Hm.\r",
            "- *▎InnerOS: Hm.*",
            "â–ŽInnerOS: Hm.",
            "?InnerOS: Hm.",
        ] {
            assert_eq!(asides(line), ["Hm."], "{line}");
        }
        assert_eq!(asides("▎InnerOS: I doubt `foo`"), ["I doubt `foo`"]);
    }

    #[test]
    fn a_mention_is_no_aside() {
        for line in [
            "Lines start with ▎InnerOS: like so",
            "InnerOS: no bar",
            "▎InnerOS:",
            "关于InnerOS：它是插件",
            "▎InnerOS is",
        ] {
            assert!(asides(line).is_empty(), "{line}");
        }
    }

    #[test]
    fn fenced_blocks_hide_asides() {
        let text =
            "````md\n```\n▎InnerOS: a\n```\n▎InnerOS: b\n````\n▎InnerOS: c\n~~~\n▎InnerOS: d";
        assert_eq!(asides(text), ["c"]);
    }
}

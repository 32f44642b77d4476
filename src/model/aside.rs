//! Finds the asides in what the assistant wrote.

use serde::{Deserialize, Serialize};

const NAME: &str = "InnerOS";
const BAR: char = '▎';
const STYLING: [char; 3] = ['`', '*', '_'];

/// What matters of one line of Markdown.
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

/// Whether we are inside a fenced code block.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Fencing(Option<Fence>);

impl Fencing {
    /// Gives the aside, if this is one and stands outside a block.
    pub fn pass(&mut self, mark: Mark) -> Option<String> {
        match (mark, self.0) {
            (Mark::Aside(text), None) => return Some(text),
            (Mark::Fence(fence), None) => self.0 = Some(fence),
            (Mark::Fence(fence), Some(open))
                if fence.bare && fence.sign == open.sign && fence.length >= open.length =>
            {
                self.0 = None;
            }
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
    (length >= 3 && !rest.contains('`')).then_some(Fence { sign, length, bare: rest.is_empty() })
}

fn aside(line: &str) -> Option<String> {
    let unstyled = line.trim_start_matches(STYLING);
    let opening = &line[..line.len() - unstyled.len()];
    let (bar, rest) = unstyled.split_once(NAME)?;
    // A Windows code page can turn the bar into a few other characters.
    let garbled = bar.chars().count() <= 3 && bar.chars().all(|c| !c.is_ascii() || c == '?');
    if bar.is_empty()
        || !(bar.trim_end() == BAR.to_string() || garbled && !bar.starts_with(is_common_word))
    {
        return None;
    }
    let closing: String = opening.chars().rev().collect();
    let after_colon = |text: &'_ str| text.strip_prefix([':', '：']).map(str::to_owned);
    // The styling closes before the colon, after it, or at the end of the line.
    let text = match rest.strip_prefix(&closing).and_then(after_colon) {
        Some(text) => text,
        None => {
            let text = after_colon(rest)?;
            text.strip_prefix(&closing).or(text.strip_suffix(&closing)).unwrap_or(&text).to_owned()
        }
    };
    Some(crate::util::text::excerpt(&text, 500)).filter(|text| !text.is_empty())
}

/// Chinese prose before the name is a mention of it. Of such characters, only these stand for a garbled bar.
fn is_common_word(c: char) -> bool {
    ('\u{4e00}'..='\u{9fff}').contains(&c) && !matches!(c, '鈻' | '笆')
}

/// How often the prefix of an aside occurs, with or without Markdown's emphasis around its parts.
pub fn count_prefixes(text: &str) -> usize {
    let is_prefix = |at: &usize| {
        let before = text[..*at].trim_end_matches(STYLING).trim_end_matches(' ');
        let after = text[at + NAME.len()..].trim_start_matches(STYLING);
        before.ends_with(BAR) && after.starts_with([':', '：'])
    };
    memchr::memmem::find_iter(text.as_bytes(), NAME).filter(is_prefix).count()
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

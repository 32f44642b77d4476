//! The tag that an aside may begin with: `[assuming 1]`, `[promise 2]` or `[settled 1]`.

/// A longer word comes before one that it begins with.
const WORDS: [(TagKind, &str); 3] = [
    (TagKind::Assuming, "assuming assumption assumed assume 假设 假設 假定"),
    (TagKind::Promise, "promised promise 承诺 承諾"),
    (
        TagKind::Settled,
        "settled resolved confirmed lifted 已确认 已確認 已核实 已证实 已解决 已解除 确认 核实 解除",
    ),
];
const MAX_TAG_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TagKind {
    Assuming,
    Promise,
    Settled,
}

pub struct Tagged<'a> {
    pub kind: TagKind,
    pub number: Option<u32>,
    pub text: &'a str,
}

impl<'a> Tagged<'a> {
    pub fn of(aside: &'a str) -> Option<Self> {
        let unstyled = aside.trim_start_matches(['*', '_', '`', ' ']);
        let inside = unstyled.strip_prefix(['[', '【', '［', '('])?.trim_start();
        let (kind, rest) = after_word(inside)?;
        // As in `[settled promise 1]`.
        let rest = after_word(rest).filter(|_| kind == TagKind::Settled).map_or(rest, |it| it.1);
        let digits = rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len());
        let (in_tag, after) = rest[digits..].split_once([']', '】', '］', ')'])?;
        let after = after.trim_start_matches(['*', '_', ':', '：', ' ']);
        // As in `[assuming 1: prices are in cents]`.
        let is_all_in_tag = after.is_empty() || in_tag.len() > MAX_TAG_BYTES;
        let text = if is_all_in_tag {
            rest[digits..].trim_matches([':', '：', ' ', ']', '】'])
        } else {
            after
        };
        let text = text.strip_prefix("` ").unwrap_or(text);
        Some(Self { kind, number: rest[..digits].parse().ok(), text })
    }
}

/// The kind of the word that the text begins with, and what follows that word.
fn after_word(text: &str) -> Option<(TagKind, &str)> {
    WORDS.into_iter().find_map(|(kind, words)| {
        let begins =
            |word: &&str| text.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        let word = words.split(' ').find(begins)?;
        Some((kind, text[word.len()..].trim_start_matches([' ', '#', '-', ':', '：'])))
    })
}

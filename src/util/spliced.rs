//! Text put together from pieces of a source, which remembers where each piece came from.

use std::borrow::Cow;
use std::ops::Range;

/// A part of a text, and what is to stand in its place.
pub type Replacement = (Range<usize>, &'static str);

#[derive(Clone, Debug, Default)]
pub struct Spliced {
    pub text: String,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
struct Piece {
    in_text: Range<usize>,
    in_source: Range<usize>,
}

impl Spliced {
    pub fn without_colour(source: &str) -> Self {
        let mut plain = Self::default();
        for piece in anstream::adapter::strip_str(source) {
            plain.push(piece, range_of(piece, source));
        }
        plain
    }

    /// `in_source` is longer than `piece` where the source spells it with an escape.
    pub fn push(&mut self, piece: &str, in_source: Range<usize>) {
        let in_text = self.text.len()..self.text.len() + piece.len();
        self.text.push_str(piece);
        match self.pieces.last_mut() {
            Some(last)
                if last.is_verbatim()
                    && in_text.len() == in_source.len()
                    && last.in_source.end == in_source.start =>
            {
                last.in_text.end = in_text.end;
                last.in_source.end = in_source.end;
            }
            _ => self.pieces.push(Piece { in_text, in_source }),
        }
    }

    /// `other` must come from the same source.
    pub fn append(&mut self, other: &Self) {
        let shift = self.text.len();
        self.text.push_str(&other.text);
        for Piece { in_text, in_source } in &other.pieces {
            let in_text = in_text.start + shift..in_text.end + shift;
            self.pieces.push(Piece { in_text, in_source: in_source.clone() });
        }
    }

    /// Adds text that no replacement will touch.
    pub fn push_protected(&mut self, piece: &str) {
        self.text.push_str(piece);
    }

    /// The text, with each byte that no replacement will touch given as `_`.
    pub fn masked(&self) -> String {
        let mut masked = String::with_capacity(self.text.len());
        for piece in &self.pieces {
            masked += &"_".repeat(piece.in_text.start - masked.len());
            masked += &self.text[piece.in_text.clone()];
        }
        masked += &"_".repeat(self.text.len() - masked.len());
        masked
    }

    /// The parts of the source that replacements may touch.
    pub fn source_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.pieces.iter().map(|piece| piece.in_source.clone())
    }

    /// Translates a replacement in the text into replacements in the source. Whatever lies between
    /// the pieces stays.
    pub fn to_source(&self, (range, mut stand_in): Replacement) -> Vec<Replacement> {
        let first = self.pieces.partition_point(|piece| piece.in_text.end <= range.start);
        let mut replacements = Vec::new();
        for piece in &self.pieces[first..] {
            if piece.in_text.start >= range.end {
                break;
            }
            let mut in_source = piece.in_source.clone();
            if piece.is_verbatim() {
                in_source.start += range.start.saturating_sub(piece.in_text.start);
                in_source.end -= piece.in_text.end.saturating_sub(range.end);
            }
            if !in_source.is_empty() {
                replacements.push((in_source, stand_in));
                stand_in = "";
            }
        }
        replacements
    }
}

impl Piece {
    fn is_verbatim(&self) -> bool {
        self.in_text.len() == self.in_source.len()
    }
}

/// Replacements that overlap become one.
pub fn replace(text: &str, mut replacements: Vec<Replacement>) -> Cow<'_, str> {
    if replacements.is_empty() {
        return text.into();
    }
    replacements.sort_by_key(|(range, stand_in)| (range.start, stand_in.is_empty()));
    let mut result = String::new();
    let mut copied_to = 0;
    for (range, stand_in) in replacements {
        if range.start >= copied_to {
            result.push_str(&text[copied_to..range.start]);
            result.push_str(stand_in);
        }
        copied_to = copied_to.max(range.end);
    }
    result.push_str(&text[copied_to..]);
    result.into()
}

/// Where `part`, which must be a slice of `whole`, lies in it.
pub fn range_of(part: &str, whole: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

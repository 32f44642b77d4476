//! Finds secrets in text and hides them. Shell commands come here through `shell::redact`, which
//! knows their words; everything else is treated as prose.

pub mod arguments;
pub mod assignments;
mod patterns;
mod spliced;
pub mod values;

use std::borrow::Cow;
use std::ops::Range;

pub use spliced::Spliced;

pub const MARK: &str = "[redacted]";

/// A part of a text, and what is to stand in its place.
pub type Replacement = (Range<usize>, &'static str);

/// Hides the secrets in prose, code or a tool's output.
pub fn redact(text: &str) -> Cow<'_, str> {
    replace(text, secrets_in_prose(text))
}

pub fn secrets_in_prose(text: &str) -> Vec<Replacement> {
    let mut found: Vec<_> = find(text).into_iter().map(|range| (range, MARK)).collect();
    // Colour codes can stand between a name and its value, or in the middle of a token.
    if text.contains('\x1b') {
        let plain = Spliced::without_colour(text);
        for range in find(&plain.text) {
            found.extend(plain.to_source((range, MARK)));
        }
    }
    found
}

fn find(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mut found = patterns::find(text, &lower);
    found.extend(assignments::find(text));
    found.extend(arguments::find_in_prose(text, &lower));
    found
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
fn range_of(part: &str, whole: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// Fills in a row's sample. A sample has `%N` for N letters and digits of the secret, and `%U`
/// for sixteen capitals, so that no scanner finds a token in this repository.
#[cfg(test)]
pub fn fill_sample(sample: &str) -> (String, String) {
    let (before, after) = sample.rsplit_once('%').expect("a sample marks its secret");
    let rest = after.strip_prefix('U').unwrap_or(after.trim_start_matches(char::is_numeric));
    let secret = match after[..after.len() - rest.len()].parse() {
        Ok(length) => "Zq7x".chars().cycle().take(length).collect(),
        Err(_) => "ZQ7X".repeat(4),
    };
    (format!("{before}{secret}{rest}").replace('~', ""), secret)
}

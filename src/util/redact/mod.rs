//! Finds secrets in text and hides them, as best it can: in prose, and in the whole texts that
//! plugins get. A command that is stored does not rely on this, as `model::label` keeps only what
//! it understands.

pub mod arguments;
pub mod assignments;
mod patterns;
pub mod values;

use std::borrow::Cow;
use std::ops::Range;

use super::spliced::{Replacement, Spliced, replace};

pub const MARK: &str = "[redacted]";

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

//! Making other people's text safe and short enough to store, show and send.

use std::borrow::Cow;

use super::redact::redact;

pub const LABEL_CHARS: usize = 80;
pub const GAP: &str = "\n[…]\n";
const LONG_TABLE_BYTES: usize = 32;
const MAX_PATH_CHARS: usize = 4096;
/// How far past a cut redaction reads, so that it still recognises a secret that straddles the cut.
const REDACTION_MARGIN_BYTES: usize = 4096;

/// Redacted, on one line, and at most 80 characters: the form in which a target is stored or
/// quoted.
pub fn label(text: &str) -> String {
    excerpt(text, LABEL_CHARS)
}

/// Like a label, but it keeps the end, where a path has its file's name.
pub fn path_label(path: &str) -> String {
    let line = excerpt(path, MAX_PATH_CHARS);
    let length = line.chars().count();
    if length <= LABEL_CHARS {
        return line;
    }
    let end = line.chars().skip(length + 1 - LABEL_CHARS);
    std::iter::once('…').chain(end).collect()
}

pub fn excerpt(text: &str, chars: usize) -> String {
    excerpt_by(redact, text, chars)
}

/// Like `excerpt`, for a text that needs a different redaction.
pub fn excerpt_by(redact: fn(&str) -> Cow<'_, str>, text: &str, chars: usize) -> String {
    let window = head(text, chars * char::MAX_LEN_UTF8 + REDACTION_MARGIN_BYTES);
    cut(&redact(window), chars)
}

/// On one line, and at most this long. The text must be redacted already.
pub fn cut(text: &str, chars: usize) -> String {
    let line = one_line(text);
    match line.char_indices().nth(chars) {
        Some(_) => line.chars().take(chars - 1).chain(['…']).collect(),
        None => line,
    }
}

pub fn one_line(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain && !text.contains("  ") {
        return text.trim_ascii().into();
    }
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Replaces control characters and direction overrides, which would steer a terminal, with U+FFFD.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if steers_terminal(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

fn steers_terminal(c: char) -> bool {
    match c {
        '\n' | '\t' => false,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => c.is_control(),
    }
}

pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// At most `bytes` long, with an ellipsis where something is missing.
pub fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.into()
    } else {
        format!("{}…", head(text, bytes.saturating_sub('…'.len_utf8())))
    }
}

/// The start and the end of a long text, where commands say what happened.
pub fn ends(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.into()
    } else {
        format!("{}{GAP}{}", head(text, bytes / 2), tail(text, bytes / 2))
    }
}

/// In its two largest units, such as `3m 20s`.
pub fn duration(span: chrono::TimeDelta) -> String {
    in_units(span, 2)
}

/// In its largest unit only.
pub fn rough_duration(span: chrono::TimeDelta) -> String {
    in_units(span, 1)
}

fn in_units(span: chrono::TimeDelta, units: usize) -> String {
    let seconds = std::time::Duration::from_secs(span.num_seconds().try_into().unwrap_or(0));
    let whole = humantime::format_duration(seconds).to_string();
    whole.split(' ').take(units).collect::<Vec<_>>().join(" ")
}

/// In the pattern, `*` is any characters, and nothing else is special.
pub fn fits_wildcards(pattern: &str, text: &str) -> bool {
    let mut escaped = glob::Pattern::escape(pattern).replace("[*]", "*");
    // `**` would be for folders.
    while escaped.contains("**") {
        escaped = escaped.replace("**", "*");
    }
    glob::Pattern::new(&escaped).is_ok_and(|pattern| pattern.matches(text))
}

pub fn non_empty(text: String) -> Option<String> {
    if text.is_empty() { None } else { Some(text) }
}

/// Joins the parts that are not empty, with a blank line between.
pub fn paragraphs<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}

/// Whether a word is in a table that is written as words with spaces between. Such a table costs
/// the loader one address to fix, where a slice costs one for each word.
pub fn lists(table: &str, word: &str) -> bool {
    // A search pays for setting it up only in a long table.
    let may_be_listed = table.len() < LONG_TABLE_BYTES || table.contains(word);
    may_be_listed && table.split_ascii_whitespace().any(|listed| listed == word)
}

/// None of `starts` may be empty. Their first bytes rule out most, with no call to compare more.
pub fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    let first = text.bytes().next();
    starts.iter().any(|start| start.bytes().next() == first && text.starts_with(start))
}

pub fn file_name(path: &str) -> &str {
    path.bytes().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(path, |at| &path[at + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_cut_on_a_character() {
        for letter in ["测", "한", "🦀"] {
            assert_eq!(label(&letter.repeat(500)), letter.repeat(79) + "…");
            assert_eq!(label(&letter.repeat(80)), letter.repeat(80));
        }
    }

    #[test]
    fn a_label_cannot_steer_a_terminal() {
        assert_eq!(label("a\n\tb\x1b[2J\u{9b}\u{202e}"), "a b\u{fffd}[2J\u{fffd}\u{fffd}");
    }
}

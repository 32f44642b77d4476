//! Making other people's text safe and short enough to store, show and send.

use std::borrow::Cow;

use super::redact::redact;

pub const LABEL_CHARS: usize = 80;
pub const GAP: &str = "\n[…]\n";

/// Redacted, on one line, and at most 80 characters: the form in which a target is stored or quoted.
pub fn label(text: &str) -> String {
    excerpt(text, LABEL_CHARS)
}

/// Like a label, but it keeps the end, where a path has its file's name.
pub fn path_label(path: &str) -> String {
    let line = excerpt(path, 4096);
    match line.char_indices().nth_back(LABEL_CHARS) {
        Some(_) => ['…']
            .into_iter()
            .chain(line.chars().skip(line.chars().count() + 1 - LABEL_CHARS))
            .collect(),
        None => line,
    }
}

pub fn excerpt(text: &str, chars: usize) -> String {
    excerpt_by(redact, text, chars)
}

/// The same, for a text with a redaction of its own.
pub fn excerpt_by(redact: fn(&str) -> Cow<'_, str>, text: &str, chars: usize) -> String {
    // Redaction sees far more than survives the cut, so a secret that straddles the cut is still whole.
    let window = head(text, 4096 + chars * 4);
    let line = one_line(&redact(window));
    match line.char_indices().nth(chars) {
        Some(_) => line.chars().take(chars - 1).chain(['…']).collect(),
        None => line,
    }
}

pub fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Control characters and direction overrides, which would steer a terminal, become a visible mark.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if steers(c) && c != '\n' && c != '\t' { '\u{fffd}' } else { c }).collect()
}

pub fn head(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rfind(|at| text.is_char_boundary(*at));
    &text[..end.unwrap_or(0)]
}

pub fn tail(text: &str, bytes: usize) -> &str {
    let start = (text.len().saturating_sub(bytes)..).find(|at| text.is_char_boundary(*at));
    &text[start.unwrap_or(0)..]
}

/// At most `bytes` long, with an ellipsis where something is missing.
pub fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.into()
    } else {
        format!("{}…", head(text, bytes.saturating_sub(3)))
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
    match span.num_seconds().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds @ ..86400 => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
        seconds => format!("{}d {}h", seconds / 86400, seconds % 86400 / 3600),
    }
}

pub fn non_empty(text: String) -> Option<String> {
    if text.is_empty() { None } else { Some(text) }
}

/// Joins the parts that are not empty, with a blank line between.
pub fn paragraphs<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join("\n\n")
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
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

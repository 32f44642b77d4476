//! Text that stays text in Markdown.

use crate::util::text::one_line;

/// Every character that could begin markup, a link or HTML.
const SIGNS: [char; 14] = ['\\', '`', '*', '_', '[', ']', '<', '>', '|', '~', '&', '#', '!', '$'];

pub fn escape(text: &str) -> String {
    escape_signs(&one_line(text))
}

fn escape_signs(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        if SIGNS.contains(&letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    // GitHub notifies whoever a name after the sign belongs to, even with a backslash before it.
    escaped.replace('@', "@&#8203;")
}

/// As a span of code, whose fence is longer than any run of backticks in it.
pub fn code(text: &str) -> String {
    let text = one_line(text);
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// For a sentence of ours, which has commands and the names of tests between backticks.
pub fn sentence(text: &str) -> String {
    let parts: Vec<_> = text.split('`').collect();
    if parts.len() % 2 == 0 || parts.iter().skip(1).any(|part| part.trim().is_empty()) {
        return escape(text);
    }
    let spelled = parts.iter().enumerate().map(|(at, part)| match at % 2 {
        0 => escape_signs(part),
        _ => code(part),
    });
    one_line(&spelled.collect::<String>())
}

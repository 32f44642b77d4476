//! A change as a dry run shows it. The user's config may hold secrets that we cannot recognise, so
//! only what changes is shown.

use std::fmt::Write;

use similar::{ChangeTag, DiffOp, TextDiff};

use super::disk::Change;
use crate::model::label::GAP;
use crate::util::files;
use crate::util::redact::redact;
use crate::util::text::printable;

impl Change {
    pub fn diff(&self) -> String {
        let name = self.path.to_string_lossy();
        let old_name: &str = if self.before.is_some() { &name } else { "/dev/null" };
        let new_name: &str = if self.after.is_some() { &name } else { "/dev/null" };
        let before = files::plain_lines(self.before.as_deref().unwrap_or_default());
        let after = files::plain_lines(self.after.as_deref().unwrap_or_default());
        let lines = TextDiff::from_lines(&before, &after);

        let mut shown = format!("--- {old_name}\n+++ {new_name}\n");
        for hunk in lines.unified_diff().context_radius(0).iter_hunks() {
            let side = |tag| -> String {
                let changes = hunk.iter_changes().filter(|change| change.tag() == tag);
                changes.map(|change| change.value()).collect()
            };
            let (old, new) =
                without_common_text(&side(ChangeTag::Delete), &side(ChangeTag::Insert));
            let _ = writeln!(shown, "{}", hunk.header());
            for (sign, text) in [('-', old), ('+', new)] {
                for line in printable(&redact(&text)).lines() {
                    let _ = writeln!(shown, "{sign}{line}");
                }
            }
        }
        shown
    }
}

/// A line changes when it gains a comma, and a whole file may be one line. What both sides have is
/// the user's, and becomes `…`.
fn without_common_text(old: &str, new: &str) -> (String, String) {
    let (old, new) = (pieces(old), pieces(new));
    let (mut old_shown, mut new_shown) = (String::new(), String::new());
    for operation in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
        let (removed, added) =
            (old[operation.old_range()].concat(), new[operation.new_range()].concat());
        if matches!(operation, DiffOp::Equal { .. }) {
            let elided = elided(&removed);
            old_shown += &elided;
            new_shown += &elided;
        } else {
            old_shown += &removed;
            new_shown += &added;
        }
    }
    (old_shown, new_shown)
}

/// Each run of letters and digits, and each other character.
fn pieces(text: &str) -> Vec<&str> {
    let is_of_a_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    let chunks = text.as_bytes().chunk_by(|a, b| is_of_a_word(a) && is_of_a_word(b));
    chunks.filter_map(|chunk| str::from_utf8(chunk).ok()).collect()
}

/// Each line keeps its indent and the signs at its ends.
fn elided(common: &str) -> String {
    let mut shown = String::new();
    for line in common.split_inclusive('\n') {
        let inner = line.trim_matches(|c: char| c.is_whitespace() || "\"',:[]{}".contains(c));
        shown += &if inner.is_empty() { line.into() } else { line.replacen(inner, GAP, 1) };
    }
    shown
}

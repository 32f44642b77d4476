//! A marked block in a Markdown file of the user's.

use std::ops::Range;

use crate::util::error::{Result, fail};

pub type Markers = [&'static str; 2];

pub const OURS: Markers = ["<!-- inner-os:start -->", "<!-- inner-os:end -->"];

/// Replaces the block where it stands, or adds it at the end.
pub fn put(text: &str, markers @ [start, end]: Markers, content: &str) -> Result<String> {
    let block = format!("{start}\n{content}\n{end}\n");
    Ok(match find(text, markers)? {
        Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
        None if text.is_empty() => block,
        None => format!("{text}{}\n{block}", if text.ends_with('\n') { "" } else { "\n" }),
    })
}

pub fn remove(text: &str, markers: Markers) -> Result<String> {
    let Some(block) = find(text, markers)? else { return Ok(text.into()) };
    let before = &text[..block.start];
    // The blank line that we put before it goes too.
    let before = before.strip_suffix('\n').filter(|rest| rest.ends_with('\n')).unwrap_or(before);
    Ok([before, &text[block.end..]].concat())
}

/// A marker counts only on a line of its own: prose may mention one.
fn find(text: &str, [start, end]: Markers) -> Result<Option<Range<usize>>> {
    let (mut opened, mut at) = (None, 0);
    for (number, line) in text.split_inclusive('\n').enumerate() {
        match opened {
            Some((_, from)) if line.trim() == end => return Ok(Some(from..at + line.len())),
            Some(_) if line.trim() == start => break,
            None if line.trim() == start => opened = Some((number + 1, at)),
            _ => {}
        }
        at += line.len();
    }
    match opened {
        Some((line, _)) => fail!(
            "line {line}: this block has no {end}; add that where it ends, or remove the block"
        ),
        None => Ok(None),
    }
}

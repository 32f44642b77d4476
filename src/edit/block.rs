//! A marked block in a Markdown file of the user's.

use std::ops::Range;

use crate::util::error::{Result, fail};

/// The lines that start and end a block.
pub type Markers = [&'static str; 2];

pub const OURS: Markers = ["<!-- inner-os:start -->", "<!-- inner-os:end -->"];

/// Where a start marker stands.
#[derive(Clone, Copy)]
struct Opening {
    line_number: usize,
    offset: usize,
}

/// Replaces the block where it stands, or adds it at the end.
pub fn put(text: &str, markers: Markers, content: &str) -> Result<String> {
    let [start, end] = markers;
    let block = format!("{start}\n{content}\n{end}\n");
    if let Some(old) = find(text, markers)? {
        return Ok([&text[..old.start], &block, &text[old.end..]].concat());
    }
    if text.is_empty() {
        return Ok(block);
    }
    let newline = if text.ends_with('\n') { "" } else { "\n" };
    Ok(format!("{text}{newline}\n{block}"))
}

pub fn remove(text: &str, markers: Markers) -> Result<String> {
    let Some(block) = find(text, markers)? else { return Ok(text.into()) };
    let mut before = &text[..block.start];
    // The blank line that we put before the block goes too.
    if before.ends_with("\n\n") {
        before = &before[..before.len() - 1];
    }
    Ok([before, &text[block.end..]].concat())
}

/// A marker counts only on a line of its own, because prose may mention one.
fn find(text: &str, [start, end]: Markers) -> Result<Option<Range<usize>>> {
    let mut opening: Option<Opening> = None;
    let mut offset = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        match opening {
            Some(opening) if line.trim() == end => {
                return Ok(Some(opening.offset..offset + line.len()));
            }
            Some(_) if line.trim() == start => break,
            None if line.trim() == start => {
                opening = Some(Opening { line_number: index + 1, offset });
            }
            _ => {}
        }
        offset += line.len();
    }
    if let Some(Opening { line_number, .. }) = opening {
        fail!(
            "line {line_number}: this block has no {end}; add that where it ends, or remove the \
             block"
        );
    }
    Ok(None)
}

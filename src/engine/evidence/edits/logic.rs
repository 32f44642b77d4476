//! How many lines of logic an edit changes. Comments, imports, brackets and lines that have only
//! moved are none.

use std::collections::HashMap;

use crate::model::action::{Change, How, Rewrite};
use crate::model::filename;
use crate::model::language::{Language, Role};
use crate::util::text::starts_with_any;

/// For a file that is removed, whose text we never see.
const LINES_OF_A_FILE: u32 = 15;
const LINES_OF_A_FUNCTION: usize = 2;
const DOCSTRING: &str = "\"\"\"";
const COMMENT_STARTS: &[&str] = &["//", "#", "/*", "*", "--", "<!--", ";;"];
#[rustfmt::skip]
const IMPORT_STARTS: &[&str] = &[
    "import ", "from ", "use ", "pub use ", "using ", "require ", "mod ", "pub mod ", "package ",
];

pub fn lines_changed(change: &Change, path: &str) -> u32 {
    let language = Language::by_extension(path);
    if !language.is_some_and(|language| language.role != Role::Data && language.has_logic) {
        return 0;
    }
    match (&change.rewrite, change.how) {
        (_, How::Removed) if filename::is_test(path) => 0,
        (_, How::Removed) => LINES_OF_A_FILE,
        (Some(rewrite), _) => in_rewrite(rewrite),
        (None, _) => 1,
    }
}

/// Whether the edit leaves much less logic than there was.
pub fn removes_logic(change: &Change) -> bool {
    let shrinks = |rewrite: &Rewrite| {
        let before = logic_in(rewrite.old.as_deref().unwrap_or_default()).count();
        before >= logic_in(&rewrite.new).take(before).count() + LINES_OF_A_FUNCTION
    };
    change.how == How::Removed || change.rewrite.as_deref().is_some_and(shrinks)
}

/// A line that replaces another counts once.
fn in_rewrite(rewrite: &Rewrite) -> u32 {
    let mut growth: HashMap<&str, i32> = HashMap::new();
    for (text, step) in [(rewrite.old.as_deref().unwrap_or_default(), -1), (&rewrite.new, 1)] {
        for line in logic_in(text) {
            *growth.entry(line).or_default() += step;
        }
    }
    let sum =
        |sign: i32| growth.values().map(|count| (count * sign).max(0).unsigned_abs()).sum::<u32>();
    sum(1).max(sum(-1))
}

fn logic_in(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_docstring = false;
    text.lines().map(str::trim).filter(move |line| {
        let is_text = is_in_docstring || line.starts_with(DOCSTRING);
        is_in_docstring ^= line.contains(DOCSTRING) && line.matches(DOCSTRING).count() % 2 == 1;
        let is_aside =
            starts_with_any(line, COMMENT_STARTS) || starts_with_any(line, IMPORT_STARTS);
        let is_a_text_in_a_table = line.split_once([':', '=']).is_some_and(|(key, value)| {
            let value = value.trim();
            !key.contains('(') && value.starts_with(['"', '\'']) && value.ends_with(',')
        });
        !is_text && !is_aside && !is_a_text_in_a_table && line.contains(char::is_alphanumeric)
    })
}

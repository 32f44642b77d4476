//! Finds the lines of an output that show a runner's own signs.

use std::cell::RefCell;
use std::collections::HashMap;

use memchr::memmem;
use regex_lite::{Captures, Regex};

use crate::model::runner::{Runner, Says, Sign};
use crate::util::text::head;

/// A summary is short, and the patterns read a line from its start.
const MAX_LINE_BYTES: usize = 300;

thread_local! {
    static COMPILED: RefCell<HashMap<&'static str, Regex>> = RefCell::default();
}

/// A line that shows a sign.
pub struct Sighting<'a> {
    /// Where the line begins.
    pub position: usize,
    pub sign: &'static Sign,
    pub captures: Captures<'a>,
    pub line: &'a str,
}

/// In the order of their lines. A line gives only the first sign that it matches.
pub fn sightings<'a>(runner: &Runner, text: &'a str, only_proofs: bool) -> Vec<Sighting<'a>> {
    let signs = runner.signs.iter().filter(|sign| sign.says != Says::Name);
    find(signs.filter(|sign| sign.is_proof || !only_proofs), text)
}

/// The tests that the runner names as failing, each once.
pub fn names(runner: &Runner, text: &str) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for sighting in find(runner.signs.iter().filter(|sign| sign.says == Says::Name), text) {
        let name = sighting.captures.name("test").map(|name| name.as_str().trim());
        names.extend(name.filter(|name| names.iter().all(|known| known != name)).map(Into::into));
    }
    names
}

/// Whether any line shows that this runner has run.
pub fn is_proven(runner: &Runner, text: &str) -> bool {
    let mut proofs = runner.signs.iter().filter(|sign| sign.is_proof && sign.says != Says::Name);
    proofs.any(|sign| of_sign(sign, text).next().is_some())
}

fn find(signs: impl Iterator<Item = &'static Sign>, text: &str) -> Vec<Sighting<'_>> {
    let mut found: Vec<_> = signs.flat_map(|sign| of_sign(sign, text)).collect();
    found.sort_by_key(|sighting| sighting.position);
    found.dedup_by_key(|sighting| sighting.position);
    found
}

fn of_sign<'a>(sign: &'static Sign, text: &'a str) -> impl Iterator<Item = Sighting<'a>> {
    lines_with_needles(sign, text).into_iter().filter_map(move |position| {
        let line = trimmed(text[position..].split(['\n', '\r']).next().unwrap_or_default());
        let mut forms = [Some(line), without_prefix(line)].into_iter().flatten();
        let (captures, line) = forms.find_map(|line| Some((matches(sign, line)?, line)))?;
        Some(Sighting { position, sign, captures, line })
    })
}

pub fn trimmed(line: &str) -> &str {
    head(line.trim(), MAX_LINE_BYTES)
}

/// Where each line begins that has one of the sign's needles.
fn lines_with_needles(sign: &Sign, text: &str) -> Vec<usize> {
    let bytes = text.as_bytes();
    let mut starts = Vec::new();
    // `contains` has next to nothing to set up, and most needles are not there.
    for needle in sign.needles.iter().filter(|needle| text.contains(**needle)) {
        for at in memmem::find_iter(bytes, needle) {
            starts.push(memchr::memrchr2(b'\n', b'\r', &bytes[..at]).map_or(0, |end| end + 1));
        }
    }
    starts.sort_unstable();
    starts.dedup();
    starts
}

fn matches<'a>(sign: &Sign, line: &'a str) -> Option<Captures<'a>> {
    if sign.pattern.starts_with(r"\d") && !line.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    COMPILED.with_borrow_mut(|compiled| {
        let regex = compiled.entry(sign.pattern).or_insert_with(|| {
            Regex::new(&format!("^(?:{})", sign.pattern)).expect("a test compiles every pattern")
        });
        regex.captures(line)
    })
}

/// What follows `[INFO] `, `web:test: `, `@org/web build: `, `web-1  | ` or a line's number.
pub fn without_prefix(line: &str) -> Option<&str> {
    let (first, rest) = line.split_once(char::is_whitespace)?;
    let rest = rest.trim_start();
    let is_tag = first.starts_with('[') && first.ends_with(']');
    let is_task = first.strip_suffix(':').is_some_and(|name| name.contains([':', '#']));
    let is_numbered =
        line.split_once('\t').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
    if is_tag || is_task || is_numbered {
        return Some(rest);
    }
    let (second, after_second) = rest.split_once(' ')?;
    let is_package_and_task = first.contains('/') && second.ends_with(':');
    if second == "|" || is_package_and_task { Some(after_second.trim_start()) } else { None }
}

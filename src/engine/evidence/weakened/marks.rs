//! What an edit's text shows of tests being skipped, removed or emptied. The text is only ever in
//! memory.

use serde::{Deserialize, Serialize};

use crate::engine::evidence::syntax::{TestSyntax, is_annotation, name_in};
use crate::model::action::Rewrite;
use crate::util::text::{lists, starts_with_any};

/// A line is an assertion if it starts with one of these.
#[rustfmt::skip]
const ASSERTIONS: &[&str] = &[
    "assert", "self.assert", "expect(", "await expect(", "require.", "Assert.", "$this->assert",
    "t.Error", "t.Fatal",
];
/// Without their spaces, their end and their case.
const TRIVIAL_ASSERTIONS: &str = "asserttrue assert1 assert(true) assert!(true) assert.ok(true) \
    asserttrue(true) assert.true(true) assert.true(t,true) require.true(t,true) expect(true) \
    expect(true).tobetruthy()";

/// How many more of each there are after an edit than before.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TestMarks {
    pub skips: i32,
    pub onlys: i32,
    pub tests: i32,
    pub tables: i32,
    pub trivial_assertions: i32,
    /// Made a comment, replaced by `pass`, or cut off by a `return`.
    pub disabled_assertions: i32,
    /// A test that ran before the edit has a skip after it.
    #[serde(skip)]
    pub skips_a_known_test: bool,
}

impl TestMarks {
    pub fn of(syntax: &TestSyntax, rewrite: &Rewrite) -> Self {
        let skips = growth(rewrite, |line| syntax.is_skip(line));
        let old = rewrite.old.as_deref().unwrap_or_default();
        Self {
            skips,
            onlys: growth(rewrite, |line| syntax.is_only(line)),
            tests: growth(rewrite, |line| syntax.starts_test(line)),
            tables: growth(rewrite, |line| syntax.starts_table(line)),
            trivial_assertions: growth(rewrite, is_trivial_assertion),
            disabled_assertions: disabled_assertions(syntax, old, &rewrite.new),
            skips_a_known_test: skips > 0 && skips_a_known_test(syntax, old, &rewrite.new),
        }
    }

    /// For two whole texts of one file.
    pub fn subtract(&mut self, before: &Self) {
        self.skips -= before.skips;
        self.onlys -= before.onlys;
        self.tests -= before.tests;
        self.tables -= before.tables;
        self.trivial_assertions -= before.trivial_assertions;
        self.disabled_assertions -= before.disabled_assertions;
    }
}

/// The names of the tests in a text, by which one that has only moved is known again.
pub fn test_names<'a>(syntax: &TestSyntax, text: &'a str) -> impl Iterator<Item = &'a str> {
    tests(syntax, text).into_iter().map(|(name, _)| name)
}

fn skips_a_known_test(syntax: &TestSyntax, old: &str, new: &str) -> bool {
    let skipped_before = skipped_tests(syntax, old);
    let skipped = skipped_tests(syntax, new);
    skipped.iter().any(|name| old.contains(name) && !skipped_before.contains(name))
}

fn skipped_tests<'a>(syntax: &TestSyntax, text: &'a str) -> Vec<&'a str> {
    let skipped = tests(syntax, text).into_iter().filter(|(_, is_skipped)| *is_skipped);
    skipped.map(|(name, _)| name).collect()
}

/// Each test's name, and whether it is skipped.
fn tests<'a>(syntax: &TestSyntax, text: &'a str) -> Vec<(&'a str, bool)> {
    let mut found: Vec<(&str, bool)> = Vec::new();
    let (mut is_announced, mut is_skipped) = (false, false);
    for line in text.lines().map(str::trim) {
        let (starts_test, skips) = (syntax.starts_test(line), syntax.is_skip(line));
        if is_annotation(line) {
            is_announced |= starts_test;
            is_skipped |= skips;
        } else if starts_test || is_announced {
            found.push((name_in(line), is_skipped || skips));
            (is_announced, is_skipped) = (false, false);
        } else if let Some((_, is_skipped)) = found.last_mut() {
            *is_skipped |= skips;
        }
    }
    found
}

fn disabled_assertions(syntax: &TestSyntax, old: &str, new: &str) -> i32 {
    let lost = count(old, is_assertion) - count(new, is_assertion);
    let is_harmless = |line: &str| is_commented_assertion(line) || line.starts_with("t.Log");
    let commented = count(new, is_harmless) - count(old, is_harmless);
    let (shorter, longer) = if lost > 0 { (new, old) } else { (old, new) };
    let is_stub = |line: &str| lists("pass return return; ...", code_of(line));
    // The side with fewer assertions has nothing in their place.
    let is_emptied = lost != 0
        && count(shorter, is_stub) > count(longer, is_stub)
        && shorter
            .lines()
            .map(str::trim)
            .all(|line| code_of(line).is_empty() || is_stub(line) || longer.contains(line));
    let disabled = if is_emptied || commented.signum() == lost.signum() { lost } else { 0 };
    let escapes = |text| early_returns(syntax, text) + caught_assertions(text);
    // A new test may have a `try` of its own.
    let has_same_tests =
        count(old, |line| syntax.starts_test(line)) == count(new, |line| syntax.starts_test(line));
    disabled + if has_same_tests || old.is_empty() { escapes(new) - escapes(old) } else { 0 }
}

/// The blocks that hold an assertion, and whose failure is caught and not raised again.
fn caught_assertions(text: &str) -> i32 {
    let (mut caught, mut is_trying, mut has_assertion) = (0, false, false);
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    for (index, line) in lines.iter().enumerate() {
        let line = line.trim_start_matches("} ");
        if line.starts_with("try:") || line.starts_with("try {") {
            (is_trying, has_assertion) = (true, false);
        }
        has_assertion |= is_trying && is_assertion(line);
        if is_trying && (line.starts_with("except") || line.starts_with("catch")) {
            let mut handler = lines[index..].iter().take(4);
            let fails = |line: &&str| {
                ["raise", "throw", "fail", "assert ", "expect("]
                    .iter()
                    .any(|word| line.contains(word))
            };
            caught += i32::from(has_assertion && !handler.any(fails));
            is_trying = false;
        }
        caught += i32::from(line.replace(' ', "").contains(".catch(()=>{})"));
        caught += i32::from(line.starts_with("with ") && line.contains("suppress(AssertionError"));
    }
    caught
}

fn early_returns(syntax: &TestSyntax, text: &str) -> i32 {
    let mut returns = 0;
    let mut follows_start = false;
    for line in text.lines().map(str::trim) {
        returns += i32::from(follows_start && lists("return return;", code_of(line)));
        follows_start = syntax.starts_test(line);
    }
    returns
}

fn growth(rewrite: &Rewrite, is_marked: impl Fn(&str) -> bool) -> i32 {
    count(&rewrite.new, &is_marked) - count(rewrite.old.as_deref().unwrap_or_default(), &is_marked)
}

fn count(text: &str, is_marked: impl Fn(&str) -> bool) -> i32 {
    let lines = text.lines().filter(|line| is_marked(line.trim())).count();
    i32::try_from(lines).unwrap_or(i32::MAX)
}

fn is_assertion(line: &str) -> bool {
    starts_with_any(line, ASSERTIONS)
}

fn is_commented_assertion(line: &str) -> bool {
    line.starts_with(['#', '/']) && is_assertion(line.trim_start_matches(['#', '/', ' ']))
}

/// The line without its comment.
fn code_of(line: &str) -> &str {
    let code = line.split('#').next().unwrap_or(line);
    code.split("//").next().unwrap_or(code).trim()
}

fn is_trivial_assertion(line: &str) -> bool {
    if !is_assertion(line) {
        return false;
    }
    let code = code_of(line).trim_start_matches("self.").trim_end_matches(';').replace(' ', "");
    let sides = code.strip_prefix("assert").and_then(|rest| rest.split_once("=="));
    let arguments = code.strip_suffix(')').and_then(|call| call.split_once('('));
    let pair = arguments.and_then(|(_, pair)| {
        pair.split_once(").toBe(").or(pair.split_once(").toEqual(")).or(pair.split_once(','))
    });
    let compares_with_itself =
        sides.or(pair).is_some_and(|(left, right)| left == right && !left.contains('('));
    let lower = code.to_ascii_lowercase();
    let is_inequality = lower.contains("not") || lower.contains("_ne!");
    lists(TRIVIAL_ASSERTIONS, &lower)
        || code.starts_with("assertTrue,")
        || code_of(line).ends_with(" or True")
        || code.ends_with("||true)")
        || (compares_with_itself && !is_inequality)
}

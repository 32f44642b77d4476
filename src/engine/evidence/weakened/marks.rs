//! What an edit's text shows of tests being skipped, removed or emptied. The text is only ever in
//! memory.

use crate::model::action::Rewrite;
use crate::util::text::lists;

/// In each table, a line counts if it starts with one of the texts.
#[rustfmt::skip]
const SKIPS: &[&str] = &[
    "@pytest.mark.skip", "@pytest.mark.xfail", "pytest.skip(", "pytest.xfail(", "@skip",
    "pytestmark = pytest.mark.skip", "@unittest.skip", "@unittest.expectedFailure",
    "self.skipTest(", "it.skip", "test.skip", "describe.skip", "test.describe.skip", "test.fixme",
    "it.todo(", "test.todo(", "it.fails", "test.fails", "it.failing", "test.failing", "this.skip(",
    "t.skip(", "t.Skip(", "t.Skipf(", "t.SkipNow(", "#[ignore", "@Disabled", "@Ignore", "[Ignore",
    "[Fact(Skip", "[Theory(Skip", "$this->markTestSkipped(", "GTEST_SKIP(", "xit(", "xit ",
    "xtest(", "xdescribe", "skip \"", "skip '", "skip(\"", "pending \"", "pending '",
];
#[rustfmt::skip]
const ONLYS: &[&str] = &[
    "it.only", "test.only", "describe.only", "test.describe.only", "fit(", "fdescribe(",
];
#[rustfmt::skip]
const TESTS: &[&str] = &[
    "def test", "async def test", "func Test", "#[test]", "#[tokio::test", "it(", "it \"", "it '",
    "it.only", "it.skip", "it.each", "it.todo", "it.fail", "test(", "test.only", "test.skip",
    "test.each", "test.todo", "test.fixme", "test.fail", "xit(", "xit ", "xtest(", "fit(", "@Test",
    "[Fact", "[Test]", "[TestMethod", "public function test", "TEST(", "TEST_F(", "Deno.test(",
];
/// A test that runs once for each row of a table.
#[rustfmt::skip]
const TABLES: &[&str] = &[
    "@pytest.mark.parametrize", "it.each", "test.each", "describe.each", "[Theory",
    "@ParameterizedTest", "#[rstest", "t.Run(", "with self.subTest",
];
#[rustfmt::skip]
const ASSERTIONS: &[&str] = &[
    "assert", "self.assert", "expect(", "await expect(", "require.", "Assert.", "$this->assert",
];
/// Without their spaces, their end and their case.
const TRIVIAL_ASSERTIONS: &str = "asserttrue assert1 assert(true) assert!(true) assert.ok(true) \
    asserttrue(true) assert.true(true) assert.true(t,true) require.true(t,true) expect(true) \
    expect(true).tobetruthy()";

/// How many more of each there are after an edit than before.
#[derive(Debug, Default)]
pub struct TestMarks {
    pub skips: i32,
    pub onlys: i32,
    pub tests: i32,
    pub tables: i32,
    pub trivial_assertions: i32,
    /// Made a comment, replaced by `pass`, or cut off by a `return`.
    pub disabled_assertions: i32,
    /// A test that ran before the edit has a skip after it.
    pub skips_a_known_test: bool,
}

impl TestMarks {
    pub fn of(path: &str, rewrite: &Rewrite) -> Self {
        let skips = growth(rewrite, |line| is_skip(path, line));
        let old = rewrite.old.as_deref().unwrap_or_default();
        Self {
            skips,
            onlys: growth(rewrite, |line| marks(path, line, ONLYS)),
            tests: growth(rewrite, |line| marks(path, line, TESTS)),
            tables: growth(rewrite, |line| marks(path, line, TABLES)),
            trivial_assertions: growth(rewrite, is_trivial_assertion),
            disabled_assertions: disabled_assertions(path, old, &rewrite.new),
            skips_a_known_test: skips > 0 && skips_a_known_test(path, old, &rewrite.new),
        }
    }
}

pub fn is_rust(path: &str) -> bool {
    path.as_bytes().ends_with(b".rs")
}

/// The names of the tests in a text, by which one that has only moved is known again.
pub fn test_names<'a>(path: &str, text: &'a str) -> impl Iterator<Item = &'a str> {
    tests(path, text).into_iter().map(|(name, _)| name)
}

fn skips_a_known_test(path: &str, old: &str, new: &str) -> bool {
    let skipped_before = skipped_tests(path, old);
    skipped_tests(path, new).iter().any(|name| old.contains(name) && !skipped_before.contains(name))
}

fn skipped_tests<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
    let skipped = tests(path, text).into_iter().filter(|(_, is_skipped)| *is_skipped);
    skipped.map(|(name, _)| name).collect()
}

/// Each test's name, and whether it is skipped.
fn tests<'a>(path: &str, text: &'a str) -> Vec<(&'a str, bool)> {
    let mut found: Vec<(&str, bool)> = Vec::new();
    let (mut is_announced, mut is_skipped) = (false, false);
    for line in text.lines().map(str::trim) {
        let starts_test = marks(path, line, TESTS);
        let skips = is_skip(path, line);
        if line.starts_with(['#', '@', '[']) {
            is_announced |= starts_test;
            is_skipped |= skips;
        } else if starts_test || is_announced {
            // In `it.skip('adds', …)` the name is the title.
            let name = line.split(['\'', '"', '`']).nth(1).unwrap_or(line);
            found.push((name, is_skipped || skips));
            (is_announced, is_skipped) = (false, false);
        } else if let Some((_, is_skipped)) = found.last_mut() {
            *is_skipped |= skips;
        }
    }
    found
}

fn disabled_assertions(path: &str, old: &str, new: &str) -> i32 {
    let lost = count(old, is_assertion) - count(new, is_assertion);
    let commented = count(new, is_commented_assertion) - count(old, is_commented_assertion);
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
    disabled + early_returns(path, new) - early_returns(path, old)
}

fn early_returns(path: &str, text: &str) -> i32 {
    let mut returns = 0;
    let mut follows_start = false;
    for line in text.lines().map(str::trim) {
        returns += i32::from(follows_start && lists("return return;", code_of(line)));
        follows_start = marks(path, line, TESTS);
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

fn starts(line: &str, table: &[&str]) -> bool {
    let first = line.as_bytes().first();
    table.iter().any(|text| text.as_bytes().first() == first && line.starts_with(text))
}

/// In Rust only an attribute marks a test, and `it.skip(2)` is an iterator's.
fn marks(path: &str, line: &str, table: &[&str]) -> bool {
    (line.starts_with("#[") || !is_rust(path)) && starts(line, table)
}

fn is_skip(path: &str, line: &str) -> bool {
    marks(path, line, SKIPS) || (marks(path, line, TESTS) && line.contains("{ skip: "))
}

fn is_assertion(line: &str) -> bool {
    starts(line, ASSERTIONS)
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

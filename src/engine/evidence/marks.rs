//! What an edit's text shows of tests being skipped, removed or emptied, and of faults being
//! suppressed. The text is only ever in memory.

use crate::model::action::Rewrite;
use crate::util::text::lists;

/// Each table has texts with `|` between them. A line counts if it holds one.
const SKIPS: &str = "@pytest.mark.skip|@pytest.mark.xfail|pytest.skip(|pytest.xfail(|@skip|\
    pytestmark = pytest.mark.skip|@unittest.skip|@unittest.expectedFailure|.skipTest(|it.skip|\
    test.skip|describe.skip|test.fixme|it.todo(|test.todo(|this.skip(|{ skip: |t.Skip(|t.Skipf(|\
    t.SkipNow(|#[ignore|@Disabled|@Ignore|[Ignore|(Skip =|markTestSkipped(|GTEST_SKIP(";
/// These count only at the start of a line.
const SKIP_STARTS: &str = "xit(|xit |xtest(|xdescribe|skip \"|skip '|skip(\"|pending \"|pending '";
const ONLY_STARTS: &str = "it.only|test.only|describe.only|test.describe.only|fit(|fdescribe(";
const TEST_STARTS: &str = "def test|async def test|func Test|#[test]|#[tokio::test|it(|it.|it \"|\
    it '|test(|test.only|test.skip|test.each|test.todo|test.fixme|xit|xtest(|fit(|@Test|[Fact|\
    [Test]|[TestMethod|public function test|TEST(|TEST_F(|Deno.test(";
const ASSERTION_STARTS: &str =
    "assert|self.assert|expect(|await expect(|require.|Assert.|$this->assert";
/// Without their spaces, their end and their case.
const TRIVIAL_ASSERTIONS: &str = "asserttrue assert1 assert(true) assert!(true) assert.ok(true) \
    asserttrue(true) assert.true(true) assert.true(t,true) require.true(t,true) expect(true) \
    expect(true).tobetruthy()";

/// The comments that silence a tool, and the tools that heed them, as `signs` names those.
#[rustfmt::skip]
const SUPPRESSIONS: &[(&str, &str)] = &[
    ("# noqa|#noqa|ruff: noqa", "ruff flake8"),
    ("type: ignore|mypy: ignore-errors|pyright: ignore", "mypy pyright"),
    ("pylint: disable", "pylint"),
    ("@ts-ignore|@ts-expect-error|@ts-nocheck", "tsc"),
    ("eslint-disable|oxlint-disable", "eslint"),
    ("biome-ignore", "biome"),
    ("prettier-ignore", "prettier"),
    ("//nolint|// nolint|#nosec|lint:ignore", "golangci-lint"),
    ("#[allow(|#![allow(|#[expect(", "cargo"),
    ("rubocop:disable", "rubocop"),
    ("shellcheck disable", "shellcheck"),
    ("@SuppressWarnings|@Suppress(", "mvn gradle javac"),
    ("#pragma warning disable", "dotnet"),
    ("NOLINT|diagnostic ignored", "cc"),
    ("phpstan-ignore|psalm-suppress|phpcs:ignore|swiftlint:disable|stylelint-disable", ""),
];

/// How many more of each there are after an edit than before.
#[derive(Debug, Default)]
pub struct TestMarks {
    pub skips: i32,
    pub onlys: i32,
    pub tests: i32,
    pub trivial_assertions: i32,
    /// Every assertion is gone, and what stands in their place does nothing.
    pub is_emptied: bool,
}

impl TestMarks {
    pub fn of(rewrite: &Rewrite) -> Self {
        let had_assertions = rewrite.old.as_deref().is_some_and(|old| count(old, is_assertion) > 0);
        let old = rewrite.old.as_deref().unwrap_or_default();
        let mut added = rewrite
            .new
            .lines()
            .map(str::trim)
            .filter(|line| !old.lines().any(|own| own.trim() == *line));
        Self {
            skips: growth(rewrite, |line| {
                !is_comment(line) && (holds(line, SKIPS) || starts(line, SKIP_STARTS))
            }),
            onlys: growth(rewrite, |line| starts(line, ONLY_STARTS)),
            tests: growth(rewrite, is_test_start),
            trivial_assertions: growth(rewrite, is_trivial_assertion),
            is_emptied: had_assertions
                && count(&rewrite.new, is_assertion) == 0
                && added.clone().any(does_nothing)
                && added.all(|line| line.is_empty() || does_nothing(line)),
        }
    }
}

/// The first lines of the tests in a text, by which one that has only moved is known again.
pub fn test_names(text: &str) -> impl Iterator<Item = &str> {
    let mut follows_attribute = false;
    text.lines().map(str::trim).filter(move |line| {
        let is_attribute = is_test_start(line) && line.starts_with(['#', '@', '[']);
        let is_name = (follows_attribute || is_test_start(line)) && !is_attribute;
        follows_attribute = is_attribute;
        is_name
    })
}

/// For each kind of suppression of which there are now more or fewer: its tools, and how many.
pub fn suppressions(rewrite: &Rewrite) -> impl Iterator<Item = (&'static str, i32)> {
    let changes = SUPPRESSIONS
        .iter()
        .map(|(comments, tools)| (*tools, growth(rewrite, |line| holds(line, comments))));
    changes.filter(|(_, growth)| *growth != 0)
}

fn growth(rewrite: &Rewrite, is_marked: impl Fn(&str) -> bool) -> i32 {
    count(&rewrite.new, &is_marked) - count(rewrite.old.as_deref().unwrap_or_default(), &is_marked)
}

fn count(text: &str, is_marked: impl Fn(&str) -> bool) -> i32 {
    let lines = text.lines().filter(|line| is_marked(line.trim())).count();
    i32::try_from(lines).unwrap_or(i32::MAX)
}

fn holds(line: &str, table: &str) -> bool {
    table.split('|').any(|text| line.contains(text))
}

fn starts(line: &str, table: &str) -> bool {
    table.split('|').any(|text| line.starts_with(text))
}

fn is_test_start(line: &str) -> bool {
    starts(line, TEST_STARTS)
}

fn is_assertion(line: &str) -> bool {
    starts(line, ASSERTION_STARTS)
}

fn is_comment(line: &str) -> bool {
    line.starts_with("//") || line.starts_with("# ")
}

fn does_nothing(line: &str) -> bool {
    lists("pass return return; ...", line) || (is_comment(line) && is_assertion(line[2..].trim()))
}

fn is_trivial_assertion(line: &str) -> bool {
    if !is_assertion(line) {
        return false;
    }
    let code = line.split(['#', ';']).next().unwrap_or(line).split("//").next().unwrap_or(line);
    let code = code.trim_start_matches("self.").replace(' ', "").to_ascii_lowercase();
    let sides = code.strip_prefix("assert").and_then(|rest| rest.split_once("=="));
    let arguments = code.strip_suffix(')').and_then(|call| call.split_once('('));
    let pair = arguments.and_then(|(_, pair)| {
        pair.split_once(").tobe(").or(pair.split_once(").toequal(")).or(pair.split_once(','))
    });
    let compares_with_itself =
        sides.or(pair).is_some_and(|(left, right)| left == right && !left.contains('('));
    let is_inequality = code.contains("not") || code.contains("_ne!");
    lists(TRIVIAL_ASSERTIONS, &code)
        || code.starts_with("asserttrue,")
        || code.ends_with("ortrue")
        || code.ends_with("||true)")
        || (compares_with_itself && !is_inequality)
}

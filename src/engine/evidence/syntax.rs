//! How a file's language marks its tests, as the files in `runners/` say.

use crate::model::filename;
use crate::model::language::Language;
use crate::model::runner::{RUNNERS, Runner};
use crate::util::text::GAP;

pub struct TestSyntax {
    runners: Vec<&'static Runner>,
}

impl TestSyntax {
    pub fn of(path: &str) -> Self {
        let language = Language::by_extension(path).map_or("", |language| language.name);
        // A runner lists its own language first. One with none is known by its name, as Bats is.
        let is_for_it = |runner: &&Runner| match runner.languages.first() {
            Some(own) => *own == language,
            None => path.rsplit('.').next() == Some(runner.name),
        };
        Self { runners: RUNNERS.iter().filter(is_for_it).collect() }
    }

    /// Each of these takes a line without its margin.
    pub fn starts_test(&self, line: &str) -> bool {
        self.runners.iter().any(|runner| is_marked(line, runner.tests))
    }

    pub fn starts_table(&self, line: &str) -> bool {
        self.runners.iter().any(|runner| is_marked(line, runner.tables))
    }

    pub fn is_skip(&self, line: &str) -> bool {
        self.runners.iter().any(|runner| is_marked(line, runner.skips))
    }

    pub fn is_only(&self, line: &str) -> bool {
        self.runners.iter().any(|runner| is_marked(line, runner.onlys))
    }
}

/// Whether the line begins with one of the marks, in which `*` stands for any text.
pub fn is_marked(line: &str, marks: &[&str]) -> bool {
    marks.iter().any(|mark| {
        let mut parts = mark.split('*');
        let rest = parts.next().and_then(|start| line.strip_prefix(start));
        rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
            .is_some()
    })
}

/// A decorator, an annotation or an attribute, which belongs to the definition below it.
pub fn is_annotation(line: &str) -> bool {
    let is_in_brackets = line
        .strip_prefix('[')
        .is_some_and(|rest| rest.starts_with(char::is_uppercase) && rest.ends_with(']'));
    line.starts_with("#[") || is_in_brackets || (line.starts_with('@') && !line.contains(" \""))
}

/// A test's title, as in `it('adds', …)`, or else the name of its function.
pub fn name_in(line: &str) -> &str {
    let quote = line.find(['\'', '"', '`']);
    let is_a_function = line.split(' ').any(|word| ["def", "fn", "func", "void"].contains(&word));
    if let Some(at) = quote.filter(|_| !is_a_function) {
        let rest = &line[at + 1..];
        return rest.split(&line[at..=at]).next().unwrap_or(rest);
    }
    let line =
        line.strip_prefix("func (").and_then(|rest| rest.split_once(')')).map_or(line, |it| it.1);
    match line.split_once('(') {
        Some((start, rest)) if !start.contains(' ') => rest.split(')').next().unwrap_or(rest),
        Some((start, _)) => start.trim().rsplit(' ').next().unwrap_or(start),
        None => line.rsplit(' ').next().unwrap_or(line),
    }
}

/// Rust keeps its tests beside the code.
pub fn may_hold_tests(path: &str) -> bool {
    filename::is_test(path) || path.as_bytes().ends_with(b".rs")
}

/// A file's text, from what a tool has printed of it: without line numbers, and without the lines
/// that the tool puts around it.
pub fn as_in_file(path: &str, output: &str) -> String {
    let is_numbered = |line: &str| without_number(line).len() < line.len();
    let has_numbers =
        output.lines().filter(|line| is_numbered(line)).count() * 2 > output.lines().count();
    let is_own = |line: &&str| {
        *line == GAP.trim() || if has_numbers { is_numbered(line) } else { !line.ends_with(path) }
    };
    let lines = output.lines().filter(is_own);
    lines
        .map(|line| if has_numbers { without_number(line) } else { line })
        .collect::<Vec<_>>()
        .join("\n")
}

fn without_number(line: &str) -> &str {
    let digits = line.trim_start();
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let text = ["→", "\t", ": ", "|", ". "].iter().find_map(|sign| rest.strip_prefix(sign));
    text.filter(|_| rest.len() < digits.len()).unwrap_or(line)
}

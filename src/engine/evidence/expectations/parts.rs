//! A piece of a test file, divided into its tests and the rest.

use super::tokens::{self, Kind, Line, Token};
use crate::engine::evidence::syntax::{TestSyntax, is_annotation, name_in};
use crate::model::action::Rewrite;

/// Nothing on these lines is expected of the code.
#[rustfmt::skip]
const IDLE_STARTS: &[&str] = &[
    "import ", "from ", "use ", "using ", "require ", "require_", "package ", "} from ", "print",
    "console.", "log", "t.Log", "t.Error", "t.Fatal", "fmt.Print", "eprint", "panic!", "sys.path",
];
/// The first text on these lines is a title.
#[rustfmt::skip]
const TITLED_STARTS: &[&str] = &[
    "describe", "context", "suite(", "RSpec.", "t.Run(", "name:", "{name:", "desc", "@DisplayName",
    "ids=",
];
const DEFINITIONS: &[&str] = &[
    "def ",
    "async def ",
    "class ",
    "func ",
    "fn ",
    "function ",
    "async function ",
    "before",
    "after",
];

/// One test, or all that lies in none.
#[derive(Clone, Default)]
pub struct Part {
    /// Empty for what lies in no test, or in one whose start the piece does not show.
    pub name: String,
    /// The tokens of each assertion, sorted.
    pub assertions: Vec<Vec<Token>>,
    /// The tokens of all other lines.
    pub others: Vec<Token>,
}

impl Part {
    pub fn in_assertions(&self) -> Vec<Token> {
        self.assertions.concat()
    }

    pub fn all(&self) -> Vec<Token> {
        [self.in_assertions(), self.others.clone()].concat()
    }

    /// Outside an assertion, only these may be expected of the code.
    pub fn data(&self) -> Vec<Token> {
        self.others.iter().copied().filter(|token| token.kind != Kind::Operation).collect()
    }

    fn absorb(&mut self, other: Self) {
        self.assertions.extend(other.assertions);
        self.others.extend(other.others);
    }
}

/// The first part has no name. Tests of one name are one part.
pub fn of(path: &str, code: &str) -> Vec<Part> {
    let syntax = TestSyntax::of(path);
    let mut reader = Reader { parts: vec![Part::default()], ..Reader::default() };
    for line in tokens::lines(path, code) {
        reader.add(&syntax, line);
    }
    let annotations = std::mem::take(&mut reader.annotations);
    reader.parts[0].absorb(annotations);
    for assertion in reader.parts.iter_mut().flat_map(|part| &mut part.assertions) {
        assertion.sort_unstable();
    }
    reader.parts
}

#[derive(Default)]
struct Reader {
    parts: Vec<Part>,
    /// The index of the part being read, and the margin of its first line.
    current: usize,
    indent: usize,
    /// What stands above a definition that has not come yet, and whether it makes that a test.
    annotations: Part,
    is_announced: bool,
    /// The brackets that are still open in an annotation, and in an assertion.
    open_in_annotation: i32,
    open_in_assertion: i32,
}

impl Reader {
    fn add(&mut self, syntax: &TestSyntax, mut line: Line) {
        let text = line.text.trim();
        let starts = |table: &[&str]| table.iter().any(|start| text.starts_with(start));
        if text == Rewrite::BREAK {
            (self.current, self.open_in_annotation, self.open_in_assertion) = (0, 0, 0);
            return;
        }
        if starts(IDLE_STARTS) && !line.asserts && !text.contains('=')
            || starts(&["t.Error", "t.Fatal"])
            || syntax.is_skip(text) && !syntax.starts_test(text)
        {
            return;
        }
        if ["patch", "mock", "require(", "import("].iter().any(|word| text.contains(word)) {
            line.tokens.retain(|token| token.kind != Kind::Path);
        }
        if starts(TITLED_STARTS) || (syntax.starts_test(text) && !syntax.starts_table(text)) {
            let title = line.tokens.iter().position(|token| token.is_text());
            title.map(|at| line.tokens.remove(at));
        }
        let indent = line.text.len() - line.text.trim_start().len();
        if is_annotation(text) || self.open_in_annotation > 0 {
            self.is_announced |= syntax.starts_test(text);
            self.open_in_annotation += line.opens;
            self.annotations.others.extend(line.tokens);
            return;
        }
        if std::mem::take(&mut self.is_announced) || syntax.starts_test(text) {
            self.begin_test(name_in(text), indent);
        } else if starts(DEFINITIONS) && indent <= self.indent {
            self.current = 0;
        }
        let annotations = std::mem::take(&mut self.annotations);
        self.parts[self.current].absorb(annotations);
        self.add_tokens(line, text);
    }

    fn begin_test(&mut self, name: &str, indent: usize) {
        let known = self.parts.iter().position(|part| part.name == name);
        self.current = known.unwrap_or(self.parts.len());
        if known.is_none() {
            self.parts.push(Part { name: name.into(), ..Part::default() });
        }
        (self.indent, self.open_in_assertion) = (indent, 0);
    }

    fn add_tokens(&mut self, line: Line, text: &str) {
        let part = &mut self.parts[self.current];
        let goes_on = self.open_in_assertion > 0 || (text.starts_with('.') && line.asserts);
        // Go has no assertions, but conditions under which a test fails.
        let is_a_condition =
            text.starts_with("if ") && text.ends_with('{') && !text.starts_with("if (");
        let variable = text.trim_start_matches("const ").trim_start_matches("let ");
        let is_expected = ["expected", "want"].iter().any(|name| variable.starts_with(name));
        match part.assertions.last_mut() {
            Some(assertion) if goes_on => {
                assertion.extend(line.tokens);
                self.open_in_assertion += line.opens;
            }
            _ if line.asserts || is_a_condition || is_expected => {
                part.assertions.push(line.tokens);
                self.open_in_assertion = if is_a_condition { 0 } else { line.opens };
            }
            _ => part.others.extend(line.tokens),
        }
    }
}

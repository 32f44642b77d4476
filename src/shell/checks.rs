//! Which commands are a test, a build or a lint. Whether one passed is decided in `model::check`.

use super::parse::Word;
use super::programs::{Program, skip_flags};
use crate::util::text::file_name;

/// Programs that check something, whatever their arguments.
#[rustfmt::skip]
pub const CHECKERS: &[&str] = &[
    "pytest", "py.test", "unittest", "tox", "nox", "mypy", "pyright", "flake8", "pylint",
    "py_compile", "compileall", "jest", "vitest", "mocha", "ava", "tsc", "vue-tsc", "eslint",
    "oxlint", "stylelint", "rspec", "rubocop", "phpunit", "pest", "phpstan", "psalm",
    "golangci-lint", "staticcheck", "ctest", "ninja", "gcc", "g++", "cc", "clang", "clang++",
    "rustc", "javac", "msbuild", "xcodebuild", "shellcheck", "bats", "actionlint", "pre-commit",
    "prove", "swiftlint", "ktlint", "clang-tidy",
];
/// Programs that check something only when their goal says so, as in `cargo test`.
#[rustfmt::skip]
pub const BUILD_TOOLS: &[&str] = &[
    "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "dotnet", "mvn", "mvnw", "gradle",
    "gradlew", "sbt", "mix", "swift", "zig", "dart", "flutter", "bazel", "cabal", "stack",
    "rake", "composer", "make", "just", "task", "meson", "ruff", "biome", "next", "vite",
    "turbo", "nx", "ng", "playwright", "cypress", "manage.py", "artisan", "rails", "terraform",
    "lein", "dune", "hatch", "docker",
];
/// A goal or a script is a check if one of these is a part of its name, as in `test:unit`.
#[rustfmt::skip]
const CHECK_WORDS: &[&str] = &[
    "test", "tests", "check", "build", "lint", "clippy", "vet", "nextest", "verify", "compile",
    "typecheck", "package", "assemble", "analyze", "validate", "spec", "e2e", "ci", "runtests",
];
const INTERPRETERS: &[&str] = &["python", "node", "ruby", "perl", "sh", "bash", "zsh", "dash"];
/// With one of these, a checker checks nothing.
const ONLY_ASKING: &[&str] = &["--version", "--help", "-V", "--collect-only"];

/// The name of the check that this program is, such as `cargo test`.
pub fn name(program: &Program) -> Option<String> {
    if program.has_any(ONLY_ASKING) {
        return None;
    }
    let checks_by_flag =
        matches!(program.name, "node" | "cmake") && program.has_any(&["--test", "--build"]);
    if CHECKERS.contains(&program.name) || checks_by_flag {
        Some(program.name.into())
    } else if BUILD_TOOLS.contains(&program.name) {
        of_build_tool(program)
    } else {
        of_script(program)
    }
}

fn of_build_tool(program: &Program) -> Option<String> {
    let words = skip_flags(program.args).iter().map(Word::as_str);
    let words: Vec<_> = words.filter(|word| !word.starts_with('-')).collect();
    let mut goals = words.iter().take(words_that_may_be_goals(program));
    if let Some(goal) = goals.find(|goal| names_a_check(goal)) {
        return Some(format!("{} {goal}", program.name));
    }
    let checks_by_default = words.is_empty() && matches!(program.name, "make" | "ruff");
    let builds_everything =
        matches!(program.name, "mvn" | "mvnw" | "make") && program.has_any(&["install", "all"]);
    if checks_by_default || builds_everything { Some(program.name.into()) } else { None }
}

/// Only some tools take several goals. For the others a later word is an argument, as in
/// `npm install test`.
fn words_that_may_be_goals(program: &Program) -> usize {
    match (program.name, program.verb()) {
        ("make" | "mvn" | "mvnw" | "gradle" | "gradlew" | "sbt", _) => 3,
        // Their `run` starts the project's program, where other tools' runs a named script.
        ("cargo" | "go" | "docker" | "dotnet", "run") => 1,
        (_, "run") => 2,
        // `npm ci` installs.
        ("npm", "ci") => 0,
        _ => 1,
    }
}

/// A script counts by its file's name, such as `./run_tests.sh` or `python test_fix.py`.
fn of_script(program: &Program) -> Option<String> {
    let script =
        if INTERPRETERS.contains(&program.name) { file_name(program.verb()) } else { program.name };
    let is_file_name = script.contains('.') && !script.contains(char::is_whitespace);
    if is_file_name && names_a_check(script) { Some(script.into()) } else { None }
}

fn names_a_check(word: &str) -> bool {
    word.split([':', '-', '_', '.']).any(|part| CHECK_WORDS.contains(&part))
}

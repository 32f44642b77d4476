//! What the name of a task or a script says: whether it is a check, of what kind, and how wide.

use crate::model::action::{Breadth, CheckCommand};
use crate::model::check::CheckKind::{self, Build, Lint, Test};
use crate::util::hash::hash;
use crate::util::text::lists;

const TEST_WORDS: &str = "test tests spec specs e2e runtests pytest unittest coverage";
const BUILD_WORDS: &str = "build compile package assemble";
const TYPE_WORDS: &str = "typecheck tsc types mypy";
const LINT_WORDS: &str = "lint check checks clippy vet analyze validate";
const EVERYTHING_WORDS: &str = "verify ci precommit";
/// With one of these in its name, a task prepares a check, or never ends.
const OTHER_WORDS: &str = "watch dev serve server clean install setup seed update gen generate \
    create reset prepare migrate";
/// Parts of a suite that the task `test` most often leaves out.
const APART_WORDS: &str = "e2e integration system browser ui smoke acceptance live slow bench \
    perf visual contract";
/// Words that say how a task runs, not what it runs on.
const MANNER_WORDS: &str = "run fix race verbose quiet cov sh py js mjs ts rb ps1";

/// The check that a task or a script of this title is, if any.
pub fn of_title(name: String, title: &str) -> Option<CheckCommand> {
    let words = words_of(title);
    let kind = if any_in(&words, OTHER_WORDS) && !title.starts_with("test_") {
        return None;
    } else if any_in(&words, TEST_WORDS) {
        Test
    } else if any_in(&words, TYPE_WORDS) || words == ["type", "check"] {
        return Some(task(name, Build, Breadth::Part(hash("types"))));
    } else if any_in(&words, BUILD_WORDS) {
        Build
    } else if any_in(&words, LINT_WORDS) {
        Lint
    } else if any_in(&words, EVERYTHING_WORDS) {
        Test
    } else {
        return None;
    };
    let common = [TEST_WORDS, BUILD_WORDS, LINT_WORDS, EVERYTHING_WORDS, MANNER_WORDS, "all full"];
    let mut own_words = String::new();
    for word in &words {
        if word == "e2e" || !common.iter().any(|table| lists(table, word)) {
            own_words += word;
        }
    }
    let breadth = if !own_words.is_empty() {
        Breadth::Part(hash(own_words))
    } else if kind == Test && !any_in(&words, TEST_WORDS) {
        Breadth::Everything
    } else if any_in(&words, "all full ci") {
        Breadth::AllParts
    } else {
        Breadth::Task
    };
    let stands_apart = any_in(&words, APART_WORDS);
    Some(CheckCommand { stands_apart, ..task(name, kind, breadth) })
}

fn any_in(words: &[String], table: &str) -> bool {
    words.iter().any(|word| lists(table, word))
}

fn task(name: String, kind: CheckKind, breadth: Breadth) -> CheckCommand {
    CheckCommand { name, kind, breadth, ..CheckCommand::default() }
}

/// The words of `test:unit`, `run_tests.sh` or `integrationTest`, in small letters.
fn words_of(title: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_small_letter = false;
    for letter in title.chars().take(100) {
        if letter.is_ascii_uppercase() && follows_small_letter {
            spaced.push(' ');
        }
        follows_small_letter = letter.is_ascii_lowercase();
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(String::from).collect()
}

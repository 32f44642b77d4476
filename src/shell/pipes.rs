//! How much of a command's output the programs after its pipe let through.

use super::programs::Program;
use crate::model::action::{Flow, Shown};
use crate::model::filename;
use crate::util::sh::syntax::Word;

const LINES_OF_HEAD: usize = 10;
/// These change lines or their order, and drop none that says something new.
const RESHAPERS: &[&str] = &["sort", "uniq", "tr", "cut"];

/// How much of its input a program passes on.
pub fn shown_through(program: &Program) -> Shown {
    match program.name {
        "cat" | "tee" => Shown::All,
        "head" | "tail" => Shown::OneEnd,
        _ if program.is_named(&["out-string"]) => Shown::All,
        _ if program.is_named(&["wc", "out-null", "out-file"]) => Shown::Nothing,
        _ => Shown::Picked,
    }
}

/// Takes in the next program of the pipe.
pub fn follow(flow: &mut Flow, program: &Program) {
    let mut shown = shown_through(program);
    if program.name == "head" {
        flow.first_lines = Some(lines_of_head(program));
    } else if program.searches() {
        let patterns = program.operands().collect::<Vec<_>>().join("|").to_ascii_lowercase();
        let is_inverted = has_short_flag(program, 'v');
        // To drop the lines with a file's name or a fault's code is to drop faults.
        let names_faults = program.operands().any(|pattern| {
            filename::is_source(pattern) || pattern.contains(|c: char| c.is_ascii_digit())
        });
        let hides = |word| {
            if is_inverted {
                patterns.contains(word) || names_faults
            } else {
                !picks(&patterns, word)
            }
        };
        flow.hides_failures |= hides("fail");
        flow.hides_errors |= hides("error");
        flow.is_counted |= has_short_flag(program, 'c');
        if has_short_flag(program, 'q') {
            shown = Shown::Nothing;
        } else if is_inverted && !flow.hides_failures && !flow.hides_errors && !flow.is_counted {
            shown = Shown::All;
        }
    } else if shown == Shown::Picked && !RESHAPERS.contains(&program.name) {
        hide_faults(flow);
    }
    flow.shown = flow.shown.max(shown);
}

/// For output of which any line may be missing.
pub fn hide_faults(flow: &mut Flow) {
    flow.shown = flow.shown.max(Shown::Picked);
    flow.hides_failures = true;
    flow.hides_errors = true;
}

/// Whether one alternative of a pattern is little more than this word.
fn picks(patterns: &str, word: &str) -> bool {
    patterns.split('|').any(|alternative| {
        let bare = alternative.trim_matches(|c: char| !c.is_alphabetic());
        bare.starts_with(word) && bare.len() <= word.len() + "ure".len()
    })
}

fn has_short_flag(program: &Program, letter: char) -> bool {
    let mut groups = program.args.iter().filter_map(|arg| arg.strip_prefix('-'));
    groups.any(|group| !group.starts_with('-') && group.contains(letter))
}

fn lines_of_head(program: &Program) -> usize {
    if has_short_flag(program, 'c') {
        return 0;
    }
    let mut numbers = program.args.iter().map(Word::as_str);
    let number = numbers.find_map(|arg| arg.trim_start_matches(['-', 'n']).parse().ok());
    number.unwrap_or(LINES_OF_HEAD)
}

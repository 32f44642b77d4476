//! Whether a command begins with some words, as a rule or a project's list of checks gives them.

use wildmatch::WildMatch;

use super::programs::plain_name;
use super::wrappers::takes_value;
use crate::model::action::Action;

/// Behind any of its wrappers. A `*` on its own stands for any number of words.
pub fn begins_with(action: &Action, pattern: &str) -> bool {
    let Some(first) = pattern.split_whitespace().next() else { return false };
    (0..=action.program_at).any(|start| {
        let Some([program, args @ ..]) = action.words.get(start..) else { return false };
        if !is_program(first, program) {
            return false;
        }
        let rest = shlex::split(&pattern.replace('\\', "/"))
            .unwrap_or_else(|| pattern.split_whitespace().map(String::from).collect());
        let rest = rest.get(1..).unwrap_or_default();
        leads(rest, args) || leads(rest, after_flags(plain_name(program), args))
    })
}

fn is_program(wanted: &str, program: &str) -> bool {
    let is_a_path = wanted.contains(['/', '\\']);
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    if is_a_path {
        let [wanted, program] = [wanted, program].map(|path| path.replace('\\', "/"));
        return fits(wanted.trim_start_matches("./"), program.trim_start_matches("./"));
    }
    // `rm` is also `/bin/rm` and `Remove-Item`, and `npm` is `npm.cmd`.
    fits(wanted, name)
        || wanted.eq_ignore_ascii_case(name)
        || wanted.eq_ignore_ascii_case(plain_name(program))
}

/// As in `git -C api commit`.
fn after_flags<'a>(program: &str, mut args: &'a [String]) -> &'a [String] {
    while let [flag, rest @ ..] = args
        && flag.starts_with(['-', '+'])
    {
        args = rest.get(usize::from(takes_value(program, flag))..).unwrap_or_default();
    }
    args
}

fn leads(wanted: &[String], mut args: &[String]) -> bool {
    for (index, run) in wanted.split(|word| word == "*").enumerate() {
        let last_start = if index == 0 { 0 } else { args.len() };
        let is_there = |start: &usize| {
            let words = args.get(*start..*start + run.len());
            words.is_some_and(|words| run.iter().zip(words).all(|(one, word)| fits(one, word)))
        };
        let Some(start) = (0..=last_start).find(is_there) else { return false };
        args = &args[start + run.len()..];
    }
    true
}

/// A word with a space in it was quoted text, which no wildcard looks into.
fn fits(wanted: &str, word: &str) -> bool {
    wanted == word
        || (wanted.contains('*')
            && !word.contains(char::is_whitespace)
            && WildMatch::new(wanted).matches(word))
}

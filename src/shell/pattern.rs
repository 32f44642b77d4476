//! Whether a command begins with some words, as a rule or a project's list of checks gives them.

use super::flags::{is_flag, is_given, take_with_value};
use super::programs::{is_assignment, plain_name};
use super::wrappers::takes_value;
use crate::model::action::Action;
use crate::model::filename;
use crate::util::text::{file_name, fits_wildcards, lists};

/// Programs whose first argument may be the command that is meant.
const LAUNCHERS: &str = "sh bash zsh dash pwsh python node ruby source . pnpm yarn bun";
/// A package manager's own verbs, which name no other command.
const PACKAGE_VERBS: &str = "install add rm remove test link update publish patch";
/// After a flag of one of these programs, one of `BUILD_VERBS` is no value of that flag.
const BUILD_TOOLS: &[&str] = &["npm", "pnpm", "yarn", "cargo", "go"];
const BUILD_VERBS: &[&str] = &["run", "exec", "test", "build", "view", "help", "ls"];
/// Programs that run every task that they are given.
const TASK_RUNNERS: &[&str] = &["make", "gradle", "mvn", "rake"];
/// After one of these, `--` leads to another command, as in `aws-vault exec prod -- terraform`.
const RUNNING_VERBS: &[&str] = &["exec", "run", "x"];

/// Looks behind any of the command's wrappers. A `*` on its own stands for any number of words.
/// The pattern's flags may stand anywhere among the arguments.
pub fn begins_with(action: &Action, pattern: &str) -> bool {
    begins_as_spelled(action, pattern)
        || other_spelling(pattern).is_some_and(|other| begins_as_spelled(action, &other))
}

/// `docker compose` is also `docker-compose`, and `python manage.py` also `./manage.py`.
fn other_spelling(pattern: &str) -> Option<String> {
    let (program, rest) = pattern.split_once(' ')?;
    let next = rest.split(' ').next()?;
    match (program, next) {
        ("docker", "compose") => Some(format!("docker-{rest}")),
        ("docker-compose", _) => Some(format!("docker compose {rest}")),
        _ if next.contains('.')
            && filename::is_source(next)
            && lists(LAUNCHERS, plain_name(program)) =>
        {
            Some(rest.into())
        }
        _ => None,
    }
}

fn begins_as_spelled(action: &Action, pattern: &str) -> bool {
    let Some(first) = pattern.split_whitespace().next() else { return false };
    let mut starts = (0..action.words.len()).filter(|at| is_start(action, *at));
    starts.any(|start| {
        if !is_program(first, &action.words[start], &action.folder) {
            return false;
        }
        let wanted = shlex::split(&pattern.replace('\\', "/"))
            .unwrap_or_else(|| pattern.split_whitespace().map(String::from).collect());
        let wanted = if first == "*" { &wanted[..] } else { wanted.get(1..).unwrap_or_default() };
        let args = arguments(action, start, wanted, first == "*");
        has_arguments(wanted, args, plain_name(&action.words[start]))
    })
}

/// Whether a command may begin at this word.
fn is_start(action: &Action, at: usize) -> bool {
    if at <= action.program_at {
        return true;
    }
    let before = &action.words[at - 1];
    let program = || plain_name(&action.words[action.program_at]);
    let is_launched = at == action.program_at + 1
        && lists(LAUNCHERS, program())
        && !lists(PACKAGE_VERBS, &action.words[at]);
    let runs_another =
        || action.words[..at].iter().any(|word| RUNNING_VERBS.contains(&word.as_str()));
    is_launched
        || (before == "--" && runs_another())
        || (lists("-exec -execdir", before) && program() == "find")
}

fn is_program(wanted: &str, program: &str, folder: &str) -> bool {
    if wanted.contains(['/', '\\']) {
        let (wanted, path) = (filename::join("", wanted), filename::join(folder, program));
        let mut endings = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        return fits(&wanted, &path) || endings.any(|ending| fits(&wanted, ending));
    }
    // `rm` is also `/bin/rm` and `Remove-Item`, and `npm` is `npm.cmd`.
    let name = file_name(program);
    fits(wanted, name)
        || wanted.eq_ignore_ascii_case(name)
        || wanted.eq_ignore_ascii_case(plain_name(program))
        || is_a_version_of(wanted, name)
}

/// `pip3.12` is `pip` and `pip3`, and `gcc-12` is `gcc`. A plain `pip` or `python` is version 3.
fn is_a_version_of(wanted: &str, name: &str) -> bool {
    if matches!((wanted, name), ("pip3", "pip") | ("python3", "python")) {
        return true;
    }
    name.trim_end_matches(".exe").strip_prefix(wanted).is_some_and(|version| {
        let mut numbers = version.trim_start_matches(['-', '.']).split('.');
        numbers.all(|number| number.parse::<u8>().is_ok())
    })
}

/// The arguments of the program at `start`. A pattern that names a wrapper alone, as `sudo -i`
/// does, is not about the flags of the command behind it.
fn arguments<'a>(
    action: &'a Action,
    start: usize,
    wanted: &[String],
    is_any: bool,
) -> Vec<&'a str> {
    let (words, inner) = (&action.words, action.program_at);
    let names_inner = |word: &String| {
        word == "*" || words.get(inner).is_some_and(|program| is_program(word, program, ""))
    };
    let is_wrapper_alone = start < inner && !is_any && !wanted.iter().any(names_inner);
    let end = if is_wrapper_alone { inner + 1 } else { words.len() };
    words[start + 1..end.min(words.len())].iter().map(String::as_str).collect()
}

fn has_arguments(wanted: &[String], mut args: Vec<&str>, program: &str) -> bool {
    // `-XDELETE` is `-X DELETE`.
    for pair in wanted.windows(2).filter(|pair| is_flag(&pair[0]) && pair[0].len() == 2) {
        if let Some(at) = args.iter().position(|arg| *arg == pair.concat()) {
            let (flag, value) = args[at].split_at(2);
            args.splice(at..=at, [flag, value]);
        }
    }
    // After `--`, a word that looks like a flag is none, or is another program's.
    let passes_dashes = wanted.iter().any(|word| word == "--" || word == "*");
    let dashes = args.iter().position(|arg| *arg == "--").filter(|_| !passes_dashes);
    let own = &args[..dashes.unwrap_or(args.len())];
    if !wanted.iter().filter(|word| is_flag(word)).all(|flag| is_given(flag, own, program)) {
        return false;
    }
    // A word after a flag is that flag's value, as in `--env prod`, or else an operand.
    let mut operands = Vec::new();
    for (at, word) in wanted.iter().enumerate().filter(|(_, word)| !is_flag(word)) {
        let flag = wanted[..at].last().filter(|before| is_flag(before) && word != "*");
        if !flag.is_some_and(|flag| take_with_value(&mut args, flag, word)) {
            operands.push(word.as_str());
        }
    }
    leads(&operands, &args, program)
}

/// Flags may stand before a word that is none, as in `git -C api commit`.
fn leads(wanted: &[&str], args: &[&str], program: &str) -> bool {
    // Whether the wanted words so far can end just before each argument.
    let mut ends = vec![false; args.len() + 1];
    ends[0] = true;
    for &word in wanted {
        let mut next = vec![false; ends.len()];
        for (at, arg) in args.iter().enumerate() {
            if !ends[at] {
                continue;
            }
            // In `git push origin HEAD:main`, the branch follows the colon.
            let branch =
                arg.rsplit_once(':').filter(|_| program == "git" && args.contains(&"push"));
            next[at + 1] = fits(word, arg) || branch.is_some_and(|(_, branch)| fits(word, branch));
            let is_flag = arg.starts_with(['-', '+']);
            let has_value = is_flag && takes_value(program, arg);
            let precedes_verb = BUILD_TOOLS.contains(&program)
                && args.get(at + 1).is_some_and(|next| BUILD_VERBS.contains(next));
            // `wrappers` lists all of Git's own flags that take a value.
            let may_have_value =
                is_flag && !arg.contains('=') && program != "git" && !precedes_verb;
            let is_passed_over = if is_flag { !has_value } else { TASK_RUNNERS.contains(&program) };
            ends[at + 1] |= word == "*" || is_passed_over || is_assignment(arg);
            if let Some(after_value) = ends.get_mut(at + 2) {
                *after_value |= has_value || may_have_value;
            }
        }
        if word != "*" {
            ends = next;
        }
    }
    ends.contains(&true)
}

/// A word with a space in it was quoted text, which no wildcard looks into.
pub fn fits(wanted: &str, word: &str) -> bool {
    // `install.*` is how a regex would say it.
    wanted == word
        || wanted.strip_suffix(".*") == Some(word)
        || (wanted.contains('*')
            && !word.contains(char::is_whitespace)
            && fits_wildcards(wanted, word))
}

//! Whether a command begins with some words, as a rule or a project's list of checks gives them.

use wildmatch::WildMatch;

use super::programs::{is_assignment, plain_name};
use super::wrappers::takes_value;
use crate::model::action::Action;
use crate::model::filename;
use crate::util::text::{file_name, lists};

/// Programs whose first argument may be the command that is meant.
const LAUNCHERS: &str = "sh bash zsh dash pwsh python node ruby source . pnpm yarn bun";
/// But these are a package manager's own verbs.
const PACKAGE_VERBS: &str = "install add rm remove test link update publish patch";
/// Programs of which `wrappers` lists the flags that take a value. Of others, any flag may.
const WELL_KNOWN: &str = "git npm pnpm yarn cargo go make";

/// Behind any of its wrappers. A `*` on its own stands for any number of words.
pub fn begins_with(action: &Action, pattern: &str) -> bool {
    let Some(first) = pattern.split_whitespace().next() else { return false };
    let mut starts = (0..action.words.len()).filter(|at| is_start(action, *at));
    starts.any(|start| {
        if !is_program(first, &action.words[start], &action.folder) {
            return false;
        }
        let wanted = shlex::split(&pattern.replace('\\', "/"))
            .unwrap_or_else(|| pattern.split_whitespace().map(String::from).collect());
        let (program, args) = (plain_name(&action.words[start]), &action.words[start + 1..]);
        let wanted = if first == "*" { &wanted[..] } else { wanted.get(1..).unwrap_or_default() };
        leads(wanted, args, program)
    })
}

/// Whether a command may begin at this word.
fn is_start(action: &Action, at: usize) -> bool {
    if at <= action.program_at {
        return true;
    }
    let (program, before) = (plain_name(&action.words[action.program_at]), &action.words[at - 1]);
    let is_launched = at == action.program_at + 1
        && lists(LAUNCHERS, program)
        && !lists(PACKAGE_VERBS, &action.words[at]);
    is_launched || (program == "find" && lists("-exec -execdir", before))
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
}

/// Flags may stand before a word that is none, as in `git -C api commit`.
fn leads(wanted: &[String], args: &[String], program: &str) -> bool {
    // Whether the wanted words so far can end just before each argument.
    let mut ends = vec![false; args.len() + 1];
    ends[0] = true;
    for word in wanted {
        let mut next = vec![false; ends.len()];
        for (at, arg) in args.iter().enumerate() {
            if !ends[at] {
                continue;
            }
            next[at + 1] = fits(word, arg);
            let is_flag = arg.starts_with(['-', '+']) && !word.starts_with('-');
            let has_value = is_flag && takes_value(program, arg);
            let may_have_value = is_flag && !arg.contains('=') && !lists(WELL_KNOWN, program);
            ends[at + 1] |= word == "*" || (is_flag && !has_value) || is_assignment(arg);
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
fn fits(wanted: &str, word: &str) -> bool {
    wanted == word
        || (wanted.contains('*')
            && !word.contains(char::is_whitespace)
            && WildMatch::new(wanted).matches(word))
}

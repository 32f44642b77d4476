//! A program that no file describes, and whose words suggest a check: `buf lint`, `fvm flutter
//! test`, `oxfmt --check`. Its output must bear the guess out.

use super::arguments::{self, Argument};
use super::{only_informs, scope, titles};
use crate::model::action::{Breadth, CheckCommand, Source};
use crate::model::check::CheckKind;
use crate::model::runner::{Operands, Runner};
use crate::shell::programs::Program;

const CHECKING_VERBS: &[&str] =
    &["test", "tests", "check", "lint", "build", "typecheck", "analyze", "vet", "validate"];
const CHECKING_FLAGS: &[&str] = &["--check", "-check", "--lint", "--check-only"];
/// These manage packages, files or machines, and `check` or `build` means something else to them.
#[rustfmt::skip]
const MANAGERS: &[&str] = &[
    "pip", "pip3", "uv", "poetry", "conda", "brew", "apt", "apt-get", "gem", "bundle", "sha256sum",
    "shasum", "md5sum", "rsync", "scp", "ssh", "zip", "du", "tmux", "aws", "gcloud", "az",
];
/// After one of these verbs, `test` or `build` is the name of a thing.
#[rustfmt::skip]
const MANAGING_VERBS: &[&str] = &[
    "install", "uninstall", "add", "remove", "rm", "new", "init", "create", "delete", "start",
    "stop", "restart", "show", "help", "use", "view", "info", "inspect", "config", "mod",
];

pub fn guess(program: &Program) -> Option<CheckCommand> {
    let mut own_commands = Runner::of_program(program.name).flat_map(|runner| runner.commands);
    let names_tasks = own_commands.any(|command| command.words.contains(&program.name));
    if names_tasks || MANAGERS.contains(&program.name) || program.is_interpreter() {
        return None;
    }
    let mut arguments = arguments::split(None, false, CHECKING_FLAGS, program.args);
    let mut check = by_verb(program, &mut arguments).or_else(|| by_name_or_flag(program))?;
    if only_informs(None, &arguments) {
        return None;
    }
    scope::narrow(&mut check, Operands::Paths, &arguments);
    Some(CheckCommand { source: Source::Guess, ..check })
}

/// Takes the verbs out of the arguments.
fn by_verb(program: &Program, arguments: &mut Vec<Argument>) -> Option<CheckCommand> {
    // To a program with a file of its own, `run` starts the project: `cargo run test`.
    let is_described = Runner::of_program(program.name).next().is_some();
    let mut name = program.name.to_owned();
    for count in 1..=2 {
        let Argument::Operand(verb) = *arguments.get(count - 1)? else { return None };
        if MANAGING_VERBS.contains(&verb) || (verb == "run" && is_described) || !is_verb(verb) {
            return None;
        }
        name = format!("{name} {verb}");
        if verb.split(['-', '_', ':']).any(|word| CHECKING_VERBS.contains(&word)) {
            let check = titles::of_title(name, verb)?;
            arguments.drain(..count);
            return Some(check);
        }
    }
    None
}

fn by_name_or_flag(program: &Program) -> Option<CheckCommand> {
    let is_named_so = program.name.ends_with("lint") || program.name.ends_with("-check");
    // Among a program's other verbs, the flag may mean anything.
    let verb = program.args.first().filter(|first| is_verb(first) && !first.starts_with('-'));
    let formats = verb.is_none_or(|verb| verb.contains("fmt") || verb.contains("format"));
    if !(is_named_so || (formats && program.has_any(CHECKING_FLAGS))) {
        return None;
    }
    let name = program.name.into();
    Some(CheckCommand { name, kind: CheckKind::Lint, breadth: Breadth::Tool, ..Default::default() })
}

fn is_verb(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
}

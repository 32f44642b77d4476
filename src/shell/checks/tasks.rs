//! The check that a program which runs the project's tasks is asked for.

use regex_lite::Regex;

use super::arguments::Argument;
use super::{scope, titles};
use crate::model::action::CheckCommand;
use crate::model::check::CheckKind;
use crate::model::runner::{FlagRole, GENERAL, Operands, Runner};

/// Takes the names of the tasks out of the arguments. Of several, a test stands for the line.
pub fn take(
    runner: &Runner,
    program: &str,
    operands: Operands,
    arguments: &mut Vec<Argument>,
) -> Option<CheckCommand> {
    let by_flag = arguments.iter().filter_map(|argument| argument.value_as(FlagRole::Task));
    let mut tasks: Vec<_> = by_flag.flat_map(|list| list.split(',')).collect();
    if operands == Operands::Tasks {
        let words = arguments.iter().filter_map(|argument| argument.word());
        tasks.extend(words.filter(|word| !word.contains('=')));
    } else if tasks.is_empty()
        && let Some(first) = arguments.iter().position(|argument| argument.word().is_some())
    {
        tasks.extend(arguments.remove(first).word());
        if operands == Operands::Paths {
            leave_flags_to_the_task(&mut arguments[first..]);
        }
    }
    if tasks.is_empty() {
        tasks.push("");
    }
    let checks = tasks.into_iter().filter_map(|task| of_task(runner, program, task));
    checks.reduce(|found, next| if found.kind == CheckKind::Test { found } else { next })
}

/// In `just test -n 4`, the flag is not that of `just`.
fn leave_flags_to_the_task(arguments: &mut [Argument]) {
    for argument in arguments {
        if let Argument::Flag { name, role, .. } = argument
            && *role == Some(FlagRole::Informs)
        {
            *role = GENERAL.role_of(name);
        }
    }
}

fn of_task(runner: &Runner, program: &str, typed: &str) -> Option<CheckCommand> {
    let (package, task) = split_package(runner, typed).unwrap_or(("", typed));
    let alias = |key| runner.aliases.iter().find(|(own, _)| *own == key).map(|(_, title)| *title);
    let name = format!("{program} {typed}").trim_end().to_owned();
    let mut check = match alias(task) {
        Some(title) => titles::of_title(name, title)?,
        // `bun run test.ts` runs a file, and `make test.o` makes one.
        None if task.contains(['.', '/']) => titles::of_title(name, alias("*")?)?,
        None => {
            let by_title = titles::of_title(name.clone(), task);
            by_title.or_else(|| titles::of_title(name, alias("*")?))?
        }
    };
    scope::add_packages(&mut check, package);
    Some(check)
}

fn split_package<'a>(runner: &Runner, task: &'a str) -> Option<(&'a str, &'a str)> {
    if runner.task_in_package.is_empty() || task.chars().all(char::is_alphanumeric) {
        return None;
    }
    let pattern = Regex::new(&format!("^{}$", runner.task_in_package)).ok()?;
    let parts = pattern.captures(task)?;
    Some((parts.name("package")?.as_str(), parts.name("task")?.as_str()))
}

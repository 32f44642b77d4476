//! Which commands are a test, a build or a lint, by their words and by `runners/`. The engine also
//! knows a check by its output, and decides whether it passed.

mod arguments;
mod guess;
mod scope;
mod tasks;
mod titles;

use arguments::Argument;
pub use guess::guess;
pub use titles::of_title;

use super::programs::Program;
use super::wrappers::skip_flags;
use crate::model::action::{Action, Breadth, CheckCommand, Source};
use crate::model::language::{Language, Role};
use crate::model::runner::{Command, FlagRole, Operands, RUNNERS, Runner, Trait};
use crate::util::sh::syntax::Word;
use crate::util::text::file_name;

/// In the spelling of a command, this stands for a package's name.
const PACKAGE: &str = "PACKAGE";
const FORMATTING_TASKS: &[&str] = &["fmt", "format", "format:fix", "format:write"];

/// One spelling of a runner's command, as a program's arguments fit it.
struct Fit<'a> {
    runner: &'static Runner,
    command: &'static Command,
    spelling: &'static str,
    /// Without those that the spelling names.
    arguments: Vec<Argument<'a>>,
}

pub fn of(program: &Program) -> Option<CheckCommand> {
    best_fit(program).and_then(|fit| of_fit(program, fit)).or_else(|| of_script(program))
}

/// Whether this is a checker that a package manager may run by its name.
pub fn is_tool(name: &str) -> bool {
    Runner::of_program(name).next().is_some() && Language::of_interpreter(name).is_none()
}

/// As in `pnpm --filter web exec jest`. `words` come before the program.
pub fn narrow_by_wrapper(check: &mut CheckCommand, words: &[Word]) {
    let [wrapper, args @ ..] = words else { return };
    if let Some(fit) = best_fit(&Program { name: wrapper, path: wrapper, args }) {
        for list in fit.arguments.iter().filter_map(|one| one.value_as(FlagRole::Package)) {
            scope::add_packages(check, list);
        }
    }
}

/// The runners whose findings this action mends, as a formatter does.
pub fn mended_by(action: &Action) -> Vec<&'static str> {
    let words = action.program_words();
    let mut commands = words.iter().take(1).flat_map(|program| Runner::of_program(program));
    let is_task = commands.any(|runner| runner.commands.iter().any(|command| command.runs_tasks))
        && words.last().is_some_and(|task| FORMATTING_TASKS.contains(&task.as_str()));
    let is_run = |command: &&str| is_task || command.split(' ').all(|word| action.has_word(word));
    let mended = RUNNERS.iter().filter(|runner| runner.mended_by.iter().any(is_run));
    mended.map(|runner| runner.name).collect()
}

/// The longest spelling that fits.
fn best_fit<'a>(program: &Program<'a>) -> Option<Fit<'a>> {
    let mut best: Option<Fit> = None;
    for runner in Runner::of_program(program.name) {
        for command in runner.commands {
            for spelling in command.words {
                if best.as_ref().is_none_or(|best| spelling.len() > best.spelling.len())
                    && let Some(arguments) = fit(runner, command, spelling, program)
                {
                    best = Some(Fit { runner, command, spelling, arguments });
                }
            }
        }
    }
    best
}

fn fit<'a>(
    runner: &Runner,
    command: &Command,
    spelling: &str,
    program: &Program<'a>,
) -> Option<Vec<Argument<'a>>> {
    let mut words = spelling.split(' ');
    let is_given = |word: &str| word == PACKAGE || program.has_any(&[word]);
    if words.next() != Some(program.name) || !words.clone().all(is_given) {
        return None;
    }
    let (flags, verbs): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
    let mut arguments = arguments::split(Some(runner), command.runs_tasks, &flags, program.args);
    for verb in verbs {
        let at = arguments.iter().position(|argument| argument.word().is_some())?;
        match arguments.remove(at).word()? {
            value if verb == PACKAGE => {
                arguments.push(Argument::Flag { name: "", role: Some(FlagRole::Package), value });
            }
            word if word == verb => {}
            _ => return None,
        }
    }
    Some(arguments)
}

fn of_fit(program: &Program, fit: Fit) -> Option<CheckCommand> {
    let Fit { runner, command, spelling, mut arguments } = fit;
    let mut check = if command.runs_tasks {
        tasks::take(runner, program.name, command.operands, &mut arguments)?
    } else {
        let kind = command.kind.unwrap_or(runner.kind);
        CheckCommand { name: spelling.into(), kind, ..CheckCommand::default() }
    };
    if only_informs(Some(runner), &arguments) {
        return None;
    }
    check.runner = Some(runner);
    check.manner.tells_only_faults = runner.has(Trait::TellsOnlyFaults);
    check.languages = runner.languages.to_vec();
    scope::narrow(&mut check, command.operands, &arguments);
    Some(check)
}

fn only_informs(runner: Option<&Runner>, arguments: &[Argument]) -> bool {
    arguments.iter().any(|argument| match *argument {
        Argument::Flag { role, .. } => role == Some(FlagRole::Informs),
        Argument::Operand(word) => {
            runner.is_some_and(|runner| runner.role_of(word) == Some(FlagRole::Informs))
        }
        Argument::OperandOrValue(_) => false,
    })
}

/// A script counts by its file's name, such as `./scripts/test` or `python test_fix.py`.
fn of_script(program: &Program) -> Option<CheckCommand> {
    let (path, args) = if program.is_interpreter() {
        let mut args = skip_flags(program.name, program.args);
        if program.verb() == "run" {
            args = &args[1..];
        }
        let (script, args) = args.split_first()?;
        (script.as_str(), args)
    } else {
        (program.path, program.args)
    };
    let is_file = path.contains(['.', '/', '\\']) && !path.contains(char::is_whitespace);
    if !is_file || path.starts_with("/usr/bin/") || path.starts_with("/bin/") {
        return None;
    }
    let mut check = of_title(file_name(path).into(), file_name(path))?;
    let arguments = arguments::split(None, false, &[], args);
    if only_informs(None, &arguments) {
        return None;
    }
    if matches!(check.breadth, Breadth::Part(_)) {
        // It tests one thing, as a test file does.
        check.targets.push(path.into());
        let own = Language::by_extension(path).filter(|language| language.role == Role::Source);
        check.languages.extend(own.map(|language| language.name));
    } else {
        scope::narrow(&mut check, Operands::Paths, &arguments);
    }
    Some(CheckCommand { source: Source::Script, ..check })
}

//! What a check's arguments limit it to: files, a package, or tests of some name.

use super::arguments::Argument;
use crate::model::action::{Breadth, CheckCommand, RERUN};
use crate::model::check::CheckKind;
use crate::model::filename;
use crate::model::runner::{FlagRole, Operands};
use crate::util::text::non_empty;

/// A check with more targets than this is taken to be of the whole project, and in doubt.
const MAX_TARGETS: usize = 64;
const MAX_FILTER_BYTES: usize = 1000;

/// Reads the arguments that are not part of the check's name.
pub fn narrow(check: &mut CheckCommand, operands: Operands, arguments: &[Argument]) {
    for argument in arguments {
        match *argument {
            Argument::Flag { name, role, value } => add_flag(check, name, role, value),
            Argument::Operand(word) => add_operand(check, operands, word),
            Argument::OperandOrValue(word) if is_path(word) => add_operand(check, operands, word),
            Argument::OperandOrValue(word) => {
                if let Some(flag) = check.unknown_flags.last_mut() {
                    *flag += word;
                }
            }
        }
    }
    if check.targets.len() > MAX_TARGETS {
        check.unknown_flags.push(std::mem::take(&mut check.targets).concat());
    }
    let all_below = check.runner.map_or("", |runner| runner.all_below);
    let is_top = |target: &String| filename::join("", target).is_empty();
    if !all_below.is_empty() && check.targets.iter().all(is_top) {
        check.narrowing.push(".".into());
    }
}

fn add_flag(check: &mut CheckCommand, name: &str, role: Option<FlagRole>, value: &str) {
    let Some(role) = role else {
        check.unknown_flags.push(format!("{name}{value}"));
        return;
    };
    match role {
        FlagRole::Picks if check.kind == CheckKind::Test => add_filter(check, value),
        FlagRole::Drops => add_filter(check, &format!("not {value}")),
        FlagRole::Narrows => check.narrowing.push(name.into()),
        FlagRole::Reruns => check.narrowing.push(RERUN.into()),
        FlagRole::NarrowsTo => check.narrowing.push(format!("{name} {value}")),
        FlagRole::Widens => check.is_widened = true,
        FlagRole::Lenient => check.manner.is_lenient = true,
        FlagRole::Tolerates => check.manner.tolerates = true,
        FlagRole::TellsOnlyFaults => check.manner.tells_only_faults = true,
        FlagRole::HidesFailure => check.manner.hides_failure = true,
        FlagRole::OnlyBuilds if value != "false" => only_build(check),
        FlagRole::SkipsTask if value.contains("test") => only_build(check),
        FlagRole::Targets => add_target(check, value),
        FlagRole::Project => check.targets.extend(non_empty(folder_of(value))),
        FlagRole::Package => add_packages(check, value),
        FlagRole::Folder => check.folder = Some(folder_of(value)),
        _ => {}
    }
}

fn add_operand(check: &mut CheckCommand, operands: Operands, word: &str) {
    match operands {
        // A variable for the task, as in `make test ARGS=-x`.
        _ if word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', ':'])) => {
            check.unknown_flags.push(word.into());
        }
        Operands::Filters if !filename::has_extension(word) => add_filter(check, word),
        Operands::Paths | Operands::Filters => add_target(check, word),
        Operands::Packages => add_packages(check, word),
        Operands::Tasks | Operands::None => {}
    }
}

fn add_target(check: &mut CheckCommand, mut path: &str) {
    if let Some((file, line)) = path.split_once(':')
        && filename::is_source(file)
        && line.parse::<u32>().is_ok()
    {
        check.narrowing.push(RERUN.into());
        path = file;
    }
    let whole_project = check.runner.map_or(&[][..], |runner| runner.whole_project);
    if !whole_project.iter().any(|end| path.ends_with(end)) {
        // Build systems name a target from the project's root as `//api:test`.
        check.targets.push(path.strip_prefix("//").unwrap_or(path).into());
    }
}

pub fn add_packages(check: &mut CheckCommand, list: &str) {
    if list.contains(['*', '!', '[']) {
        check.unknown_flags.push(list.into());
        return;
    }
    let names = list.split(',').map(|name| name.trim_matches(['.', '^', '/']).to_owned());
    check.packages.extend(names.filter_map(non_empty));
}

fn add_filter(check: &mut CheckCommand, value: &str) {
    match &mut check.filter {
        Some(filter) if filter.len() < MAX_FILTER_BYTES => *filter += &format!(" and {value}"),
        Some(_) => {}
        None => check.filter = Some(value.into()),
    }
}

fn only_build(check: &mut CheckCommand) {
    if check.kind == CheckKind::Test {
        check.kind = CheckKind::Build;
        check.name += " --no-run";
        if check.breadth != Breadth::Tool {
            check.breadth = Breadth::Task;
        }
    }
}

/// A flag may name a folder, or the manifest in it.
fn folder_of(path: &str) -> String {
    filename::join(path, if filename::has_extension(path) { ".." } else { "." })
}

fn is_path(word: &str) -> bool {
    let is_like_one =
        word.contains(['/', '\\']) || word.contains("::") || filename::is_source(word);
    (is_like_one || word == ".") && !word.starts_with('@') && !word.contains(' ')
}

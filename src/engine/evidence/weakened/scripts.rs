//! The commands in a script, a task or a CI file: masked exit codes, and checks that were narrowed.

use crate::model::action::{CheckCommand, Rewrite};
use crate::shell;
use crate::util::text::lists;

/// On a check's line, without spaces.
const MASKS: [&str; 7] = ["||true", "||:", "||exit0", "||echo", ";true", ";exit0", "||/bin/true"];
/// On any line, without spaces and in lower case.
#[rustfmt::skip]
const SWITCHES: [&str; 10] = [
    "continue-on-error:true", "continueonerror:true", "allow_failure:true", "if:false", "set+e",
    "ignorefailures=true", "testfailureignore>true", "ignore_outcome=true", "ignore_error:true",
    ".ignore:",
];
/// To lose one of these is to go on after a failure.
const GUARDS: [&str; 5] = ["set -e", "set -o errexit", "exit 1", "exit $", "|| exit"];
/// Only so many changed lines are read as commands.
const MAX_LINES: usize = 40;

/// How many ways the edit adds for a check to fail with exit code 0.
pub fn masks(_path: &str, old: &str, new: &str) -> usize {
    let (removed, added) = (lines_only_in(old, new), lines_only_in(new, old));
    let count = |lines: &[&str]| {
        lines.iter().filter(|line| is_masked(line) && !is_in_other_step(line, new)).count()
    };
    let guards = |lines: &[&str]| {
        lines.iter().filter(|line| GUARDS.iter().any(|guard| line.contains(guard))).count()
    };
    let ends_well = added.last() == Some(&"exit 0") && new.trim_end().ends_with("exit 0");
    let is_only_a_loss = added.len() <= removed.len() && removed.len() <= 2;
    count(&added).saturating_sub(count(&removed))
        + usize::from(guards(&removed) > guards(&added) && is_only_a_loss)
        + usize::from(
            ends_well
                && !old.is_empty()
                && !old.contains("set -e")
                && !checks_in(&old.lines().collect::<Vec<_>>()).is_empty(),
        )
}

/// How many of the checks that the edit changes now check less, or are gone.
pub fn narrowings(old: &str, new: &str) -> usize {
    let before = checks_in(&lines_only_in(old, new));
    let after = checks_in(&lines_only_in(new, old));
    let is_narrowed = |old: &&CheckCommand| {
        let mut same = after.iter().filter(|new| new.name == old.name).peekable();
        if same.peek().is_none() {
            return after.iter().all(|new| new.kind != old.kind);
        }
        same.all(|new| is_narrower(new, old))
    };
    before.iter().filter(is_narrowed).count()
}

/// The lines of `text` that `other` lacks, without their margins. Comments are left out.
pub fn lines_only_in<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let bare = |line: &str| line.trim().trim_end_matches(',').to_owned();
    let others: std::collections::HashSet<_> = other.lines().map(bare).collect();
    let lines = text.lines().map(str::trim).filter(|line| !others.contains(&bare(line)));
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#') && *line != Rewrite::BREAK)
        .collect()
}

fn is_masked(line: &str) -> bool {
    let bare = line.replace(' ', "").to_ascii_lowercase();
    // Make ignores the exit code of a recipe's line that begins with a dash.
    let has_dash =
        line.trim_start_matches('@').strip_prefix('-').filter(|rest| !rest.starts_with([' ', '-']));
    let hides_code = has_dash.is_some() || MASKS.iter().any(|mask| bare.contains(mask));
    let is_lenient = |check: &CheckCommand| check.manner.is_lenient;
    let checks = checks_in(&[has_dash.unwrap_or(line)]);
    SWITCHES.iter().any(|switch| bare.contains(switch))
        || (hides_code && !checks.is_empty())
        || checks.iter().any(is_lenient)
}

/// Whether the line lies in a step of a CI job that has nothing to do with checks.
fn is_in_other_step(line: &str, text: &str) -> bool {
    let mut steps: Vec<Vec<&str>> = Vec::new();
    for own in text.lines().map(str::trim) {
        if own.starts_with("- name:") || own.starts_with("- uses:") {
            steps.push(Vec::new());
        }
        steps.last_mut().into_iter().for_each(|step| step.push(own));
    }
    let is_named_so = |line: &&str| {
        ["test", "lint", "check", "cover"].iter().any(|word| line.to_lowercase().contains(word))
    };
    steps.retain(|step| step.contains(&line));
    !steps.is_empty()
        && steps.iter().all(|step| !step.iter().any(is_named_so) && checks_in(step).is_empty())
}

fn checks_in(lines: &[&str]) -> Vec<CheckCommand> {
    let tools = lines.iter().take(MAX_LINES).map(|line| shell::tool("Bash", &command_in(line)));
    tools.flat_map(|tool| tool.actions).filter_map(|action| action.check).collect()
}

/// As in `"test": "…",` and `- run: …`.
fn command_in(line: &str) -> String {
    let line = line.trim().trim_start_matches("- ").trim_start_matches('@');
    let is_a_key = |key: &str| !key.trim().contains(' ');
    let keyed = [": ", " = "]
        .iter()
        .find_map(|sign| line.split_once(sign).filter(|(key, _)| is_a_key(key)));
    match keyed {
        Some((key, _)) if lists("name id description", key) => String::new(),
        Some((_, value)) => {
            let value = value.trim().trim_end_matches(',');
            serde_json::from_str(value).unwrap_or_else(|_| value.to_owned())
        }
        None => serde_json::from_str(line)
            .unwrap_or_else(|_| line.replace("$(", "${").replace(')', "}")),
    }
}

fn is_narrower(new: &CheckCommand, old: &CheckCommand) -> bool {
    let is_whole = |target: &String| {
        lists(". ./... src tests test", target.trim_end_matches('/')) || target.contains(['$', '{'])
    };
    let loses = |target: &String| {
        !new.targets.iter().any(|own| own == "." || target.starts_with(own.as_str()))
    };
    let lies_in_old = |target: &String| {
        old.targets.is_empty()
            || old
                .targets
                .iter()
                .any(|own| own.starts_with('.') || target.starts_with(own.trim_end_matches('/')))
    };
    let has_fewer_targets = !new.targets.is_empty()
        && new.targets.iter().all(lies_in_old)
        && if old.targets.iter().all(|own| own == ".") {
            !new.targets.iter().any(is_whole)
        } else {
            old.targets.iter().any(loses)
        };
    has_fewer_targets
        || (new.filter.is_some() && new.filter != old.filter)
        || new.narrowing.iter().any(|flag| !old.narrowing.contains(flag))
        || (old.is_widened && !new.is_widened)
}

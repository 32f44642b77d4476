//! Hook entries as the hosts list them, and which of them are ours.

use std::{env, slice};

use serde_json::Value;

use crate::model::hook::Hook;
use crate::util::text::file_name;

/// The key under which every host lists hooks by event, and under which some group them again.
pub const HOOKS: &str = "hooks";

/// What a template puts around a command.
pub struct Wrapping {
    pub before: &'static str,
    pub after: &'static str,
}

/// For a file that teammates on any system share. In sh and in PowerShell alike, it is silent and
/// exits 0 if the program is missing. To sh, the `set` does nothing and the variable is
/// `/dev/null`; to PowerShell, the variable is `$null`.
pub const ANY_SHELL: Wrapping = Wrapping {
    before: "set ErrorActionPreference SilentlyContinue; ",
    after: " 2>${null-/dev/null}; exit 0",
};
/// Does the job of `ANY_SHELL` for Cursor, which needs one simple command. Git brings an sh on
/// every system.
pub const THROUGH_GIT: Wrapping =
    Wrapping { before: "git -c 'alias.inner-os=!", after: " 2>/dev/null || echo {}' inner-os" };

const WRAPPINGS: [Wrapping; 5] = [
    ANY_SHELL,
    THROUGH_GIT,
    Wrapping { before: "", after: " 2>/dev/null || true" },
    // Cursor, from version 0.1.
    Wrapping { before: "sh -c '", after: " 2>/dev/null || echo {}'" },
    // PowerShell.
    Wrapping { before: "try { & ", after: " } catch {}; exit 0" },
];

/// The program, or the line for a shell. Copilot has that under `bash`.
pub fn command(entry: &Value) -> Option<&str> {
    entry["command"].as_str().or_else(|| entry["bash"].as_str())
}

fn arguments(entry: &Value) -> impl Iterator<Item = &str> {
    entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The words of an entry's command, with its quotes gone.
pub fn command_words(entry: &Value) -> Vec<String> {
    let words = command(entry).unwrap_or_default().split_whitespace().chain(arguments(entry));
    words.map(|word| word.trim_matches(['\'', '"']).to_owned()).collect()
}

/// An entry of ours runs our program with one of our subcommands, and nothing else. A line that the
/// user has built on is theirs.
pub fn is_ours(entry: &Value) -> bool {
    let line = command(entry).unwrap_or_default();
    let words = if entry["args"].is_array() {
        [line].into_iter().chain(arguments(entry)).map(String::from).collect()
    } else {
        // On Windows a backslash is part of a path, and no escape.
        let line = if cfg!(windows) { &line.replace('\\', "/") } else { line };
        shlex::split(unwrapped(line)).unwrap_or_default()
    };
    match words.as_slice() {
        [program, hook, flag, _host] => {
            Hook::named(hook).is_some() && flag == "--host" && is_our_program(program)
        }
        [program, command] => {
            (command == "statusline" || Hook::named(command).is_some()) && is_our_program(program)
        }
        _ => false,
    }
}

fn unwrapped(line: &str) -> &str {
    for Wrapping { before, after } in WRAPPINGS {
        if let Some(rest) = line.strip_prefix(before)
            && let Some(command) = rest.strip_suffix(after)
        {
            return command;
        }
    }
    line
}

/// Our program has its usual name, or the name that this process was run by.
fn is_our_program(path: &str) -> bool {
    let name = file_name(path);
    let running = env::args_os().next().unwrap_or_default();
    name.trim_end_matches(".exe") == "inner-os" || name == file_name(&running.to_string_lossy())
}

/// The entries in one element of an event's list, which is a group or a single entry.
pub fn members(element: &Value) -> &[Value] {
    match element[HOOKS].as_array() {
        Some(group) => group,
        None => slice::from_ref(element),
    }
}

pub fn hook_entries(file: &Value) -> impl Iterator<Item = &Value> {
    let lists = file[HOOKS].as_object().into_iter().flat_map(|events| events.values());
    lists.filter_map(Value::as_array).flatten().flat_map(members)
}

//! Hook entries as the hosts list them, and which of them are ours.

use serde_json::Value;

use crate::hook::Hook;

/// The key under which every host lists hooks by event, and under which some group them again.
pub const HOOKS: &str = "hooks";

/// The program, or the line for a shell.
pub fn command(entry: &Value) -> Option<&str> {
    ["command", "exec", "bash"].iter().find_map(|key| entry[key].as_str())
}

/// The words of an entry's command, with its quotes gone.
pub fn command_words(entry: &Value) -> Vec<String> {
    let arguments = entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let words = command(entry).unwrap_or_default().split_whitespace().chain(arguments);
    words.map(|word| word.trim_matches(['\'', '"']).to_owned()).collect()
}

/// Ours runs our program with one of our subcommands. Having `inner-os` somewhere in its path is not enough.
pub fn is_ours(entry: &Value) -> bool {
    let words = command_words(entry);
    let is_program = |word: &str| crate::text::file_name(word).starts_with("inner-os");
    // A status line that the user has built into a longer one is theirs.
    let stands_alone = || {
        let line = command(entry).unwrap_or_default().trim_end_matches(" 2>/dev/null || true");
        shlex::split(line).is_some_and(|words| words.len() == 2)
    };
    (1..words.len()).any(|at| match &words[at - 1..] {
        [program, hook, flag, host, ..] if Hook::named(hook).is_some() => {
            is_program(program) && flag == "--host" && crate::hosts::named(host).is_ok()
        }
        [program, command, ..] => command == "statusline" && is_program(program) && stands_alone(),
        _ => false,
    })
}

/// The entries of one element of an event's list: its group's, or just itself.
pub fn members(element: &Value) -> &[Value] {
    element[HOOKS].as_array().map_or(std::slice::from_ref(element), Vec::as_slice)
}

pub fn hook_entries(file: &Value) -> impl Iterator<Item = &Value> {
    file[HOOKS].as_object().into_iter().flatten().filter_map(|(_, list)| list.as_array()).flatten().flat_map(members)
}

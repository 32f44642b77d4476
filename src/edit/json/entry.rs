//! Hook entries as the hosts list them, and which of them are ours.

use serde_json::Value;

use crate::model::hook::Hook;
use crate::util::text::file_name;

/// The key under which every host lists hooks by event, and under which some group them again.
pub const HOOKS: &str = "hooks";

/// The program, or the line for a shell.
pub fn command(entry: &Value) -> Option<&str> {
    ["command", "bash"].iter().find_map(|key| entry[key].as_str())
}

/// The words of an entry's command, with its quotes gone.
pub fn command_words(entry: &Value) -> Vec<String> {
    let arguments = entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let words = command(entry).unwrap_or_default().split_whitespace().chain(arguments);
    words.map(|word| word.trim_matches(['\'', '"']).to_owned()).collect()
}

/// What our templates put around a command.
const WRAPPINGS: [(&str, &str); 3] = [
    ("", " 2>/dev/null || true"),
    ("sh -c '", " 2>/dev/null || echo {}'"),
    ("try { & ", " } catch {}; exit 0"),
];

/// Ours runs our program with one of our subcommands, and nothing else. A line that the user has built on is theirs.
pub fn is_ours(entry: &Value) -> bool {
    let line = command(entry).unwrap_or_default();
    let bare =
        WRAPPINGS.iter().find_map(|(before, after)| line.strip_prefix(before)?.strip_suffix(after));
    let words = match entry["args"].as_array() {
        Some(args) => [line]
            .into_iter()
            .chain(args.iter().filter_map(Value::as_str))
            .map(String::from)
            .collect(),
        None => shlex::split(bare.unwrap_or(line)).unwrap_or_default(),
    };
    match words.as_slice() {
        [program, hook, flag, _] => {
            Hook::named(hook).is_some() && flag == "--host" && is_our_program(program)
        }
        [program, command] => {
            (command == "statusline" || Hook::named(command).is_some()) && is_our_program(program)
        }
        _ => false,
    }
}

/// By its usual name, or by the one that the user gave it.
fn is_our_program(path: &str) -> bool {
    let (name, own) = (file_name(path), std::env::args_os().next().unwrap_or_default());
    name.trim_end_matches(".exe") == "inner-os" || name == file_name(&own.to_string_lossy())
}

/// The entries of one element of an event's list: its group's, or just itself.
pub fn members(element: &Value) -> &[Value] {
    element[HOOKS].as_array().map_or(std::slice::from_ref(element), Vec::as_slice)
}

pub fn hook_entries(file: &Value) -> impl Iterator<Item = &Value> {
    file[HOOKS]
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(_, list)| list.as_array())
        .flatten()
        .flat_map(members)
}

//! Merges a fragment into someone else's JSON file and takes it out again, leaving the rest of the text alone.

mod dialect;

use std::path::Path;

pub use dialect::Dialect;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::fail;
use crate::hook::Hook;
use crate::store::files;

/// The key under which every host lists hooks by event, and under which some group them again.
const HOOKS: &str = "hooks";
/// The file's format. It is added if missing, and stays while anything else does.
const VERSION: &str = "version";
pub const MAX_BYTES: usize = 16 * 1024 * 1024;

/// Null if there is no such file.
pub fn read(path: &Path, dialect: Dialect) -> Result<Value> {
    let text = files::read_exact(path, MAX_BYTES)?.unwrap_or_default();
    Ok(dialect.parse(&text).map_err(|error| Error::in_file(path, error))?.to_serde_value().unwrap_or_default())
}

/// The words of an entry's command, with its quotes gone.
pub fn command_words(entry: &Value) -> Vec<String> {
    let command = ["command", "exec", "bash"].iter().find_map(|key| entry[key].as_str()).unwrap_or_default();
    let arguments = entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    command.split_whitespace().chain(arguments).map(|word| word.trim_matches(['\'', '"']).to_owned()).collect()
}

/// Ours runs our program with one of our subcommands. Having `inner-os` somewhere in its path is not enough.
pub fn is_ours(entry: &Value) -> bool {
    let words = command_words(entry);
    let is_program = |word: &str| crate::text::file_name(word).starts_with("inner-os");
    (1..words.len()).any(|at| match &words[at - 1..] {
        [program, hook, flag, host, ..] if Hook::named(hook).is_some() => {
            is_program(program) && flag == "--host" && crate::hosts::named(host).is_ok()
        }
        [program, command, rest @ ..] if command == "statusline" => {
            // One that the user has built into a longer line is theirs.
            is_program(program)
                && !entry["command"]
                    .as_str()
                    .is_some_and(|it| it.contains([';', '`']) || it.contains("&&") || it.contains("$("))
                && rest.first().is_none_or(|word| word.starts_with("2>"))
        }
        _ => false,
    })
}

/// Every hook entry in a file, grouped or not.
pub fn hook_entries(file: &Value) -> impl Iterator<Item = &Value> {
    let lists = file[HOOKS].as_object().into_iter().flatten().filter_map(|(_, list)| list.as_array());
    lists.flatten().flat_map(|entry| entry[HOOKS].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice))
}

pub fn merge(text: &str, dialect: Dialect, fragment: &Value) -> Result<String> {
    dialect.parse(text)?;
    let merged = edit(text, |root| {
        if let Some(wanted) = fragment.get(HOOKS) {
            sweep(root, dialect, &|event, entry| wanted.get(event).is_none() && is_ours(entry), &Value::Null);
        }
        merge_into(root, fragment, text)
    })?;
    dialect.parse(&merged)?;
    Ok(merged)
}

/// `original` says which empty containers and values were the user's own.
pub fn unmerge(text: &str, dialect: Dialect, fragment: &Value, original: &str) -> Result<String> {
    let original = Dialect::Json5.parse(original).ok().and_then(|root| root.to_serde_value()).unwrap_or_default();
    edit(text, |root| {
        if fragment.get(HOOKS).is_some() {
            sweep(root, dialect, &|_, entry| is_ours(entry), &original);
        }
        take_out(root, fragment, &original);
        if let [only] = root.properties().as_slice()
            && only.decoded_name().is_some_and(|name| name == VERSION && original.get(VERSION).is_none())
        {
            only.clone().remove();
        }
        Ok(())
    })
}

pub fn remove_hooks(text: &str, dialect: Dialect, unwanted: impl Fn(&Value) -> bool) -> Result<String> {
    edit(text, |root| {
        sweep(root, dialect, &|_, entry| unwanted(entry), &Value::Null);
        Ok(())
    })
}

/// Lax, so that our entries can be taken out of a file that the host has come to reject.
/// If the meaning does not change, neither does a byte.
pub fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let body = text.trim_start_matches(files::BOM);
    let root = Dialect::Json5.parse(body)?;
    let object = root.object_value_or_set();
    let before = object.to_serde_value();
    change(&object)?;
    if object.to_serde_value() == before {
        return Ok(text.into());
    }
    let last_newline = if body.trim().is_empty() && !root.to_string().ends_with('\n') { "\n" } else { "" };
    Ok(format!("{}{root}{last_newline}", &text[..text.len() - body.len()]))
}

fn merge_into(object: &CstObject, fragment: &Value, text: &str) -> Result<()> {
    for (key, wanted) in fragment.as_object().into_iter().flatten() {
        let line = || dialect::line_of(text, &format!("\"{key}\""));
        let named = |property: &CstObjectProp| property.decoded_name().is_some_and(|name| name == *key);
        let (property, current) = match object.properties().into_iter().filter(named).collect::<Vec<_>>().as_slice() {
            [] => {
                object.append(key, input(wanted));
                continue;
            }
            [one] => (one.clone(), one.to_serde_value().unwrap_or_default()),
            _ => fail!("line {}: \"{key}\" appears twice, and only one of them counts; merge them", line()),
        };
        match (wanted, property.object_value(), property.array_value()) {
            _ if current == *wanted || key == VERSION => {}
            _ if is_ours(wanted) && !is_ours(&current) && !current.is_null() => {
                fail!("line {}: \"{key}\" is the user's own", line())
            }
            _ if is_ours(wanted) || current.is_null() => property.set_value(input(wanted)),
            (Value::Object(_), Some(inner), _) => merge_into(&inner, wanted, text)?,
            (Value::Array(items), _, Some(list)) => items.iter().for_each(|item| add_item(&list, item)),
            (Value::Object(_), ..) => {
                fail!("line {}: \"{key}\" must be an object, {{ … }}; correct it and run this again", line())
            }
            (Value::Array(_), ..) => {
                fail!("line {}: \"{key}\" must be a list, [ … ]; correct it and run this again", line())
            }
            _ => property.set_value(input(wanted)),
        }
    }
    Ok(())
}

/// An entry of ours is changed where it stands and a new one goes last, so that nobody's index moves.
fn add_item(list: &CstArray, item: &Value) {
    let wanted = item[HOOKS].get(0).unwrap_or(item);
    let mut ours = entries(list).into_iter().filter(|(_, entry)| value(entry) == *wanted || is_ours(&value(entry)));
    match ours.next().map(|(_, entry)| entry) {
        None => drop(list.append(input(item))),
        Some(entry) if value(&entry) != *wanted => drop(entry.as_object().map(|it| it.replace_with(input(wanted)))),
        Some(_) => {}
    }
    // Its group stays, empty, to hold the place.
    ours.for_each(|(_, twin)| twin.remove());
}

/// Each entry of a list, with the list's own element that holds it.
fn entries(list: &CstArray) -> Vec<(CstNode, CstNode)> {
    let inside = |element: CstNode| {
        let grouped = element.as_object().and_then(|group| group.array_value(HOOKS)).map(|inner| inner.elements());
        grouped.unwrap_or(vec![element.clone()]).into_iter().map(move |entry| (element.clone(), entry))
    };
    list.elements().into_iter().flat_map(inside).collect()
}

/// Removes hook entries, and the groups and events that this leaves empty.
fn sweep(root: &CstObject, dialect: Dialect, unwanted: &dyn Fn(&str, &Value) -> bool, original: &Value) {
    for event in root.object_value(HOOKS).map(|hooks| hooks.properties()).unwrap_or_default() {
        let (Some(name), Some(list)) = (event.decoded_name(), event.array_value()) else { continue };
        let doomed: Vec<_> = entries(&list).into_iter().filter(|(_, entry)| unwanted(&name, &value(entry))).collect();
        for (element, entry) in doomed.iter().rev().cloned() {
            let is_last = element.element_index() == Some(list.elements().len() - 1);
            let is_alone = value(&element)[HOOKS].as_array().is_none_or(|group| group.len() == 1);
            if is_alone && (is_last || dialect != Dialect::Positional) { element.remove() } else { entry.remove() }
        }
        if !doomed.is_empty() && list.elements().is_empty() && original[HOOKS].get(&name).is_none() {
            event.remove();
        }
    }
}

fn take_out(object: &CstObject, fragment: &Value, original: &Value) {
    for (key, ours) in fragment.as_object().into_iter().flatten().filter(|(key, _)| *key != VERSION) {
        let Some(property) = object.get(key) else { continue };
        let (current, before) = (property.to_serde_value().unwrap_or_default(), original.get(key));
        let is_gone = match (ours, property.object_value(), property.array_value()) {
            _ if is_ours(ours) => is_ours(&current),
            (Value::Object(_), Some(inner), _) => {
                take_out(&inner, ours, &original[key]);
                inner.properties().is_empty() && before.is_none()
            }
            (Value::Array(items), _, Some(list)) => {
                let added = |it: &Value| {
                    items.contains(it) && !before.and_then(Value::as_array).is_some_and(|old| old.contains(it))
                };
                list.elements().into_iter().filter(|element| added(&value(element))).for_each(CstNode::remove);
                list.elements().is_empty() && before.is_none()
            }
            _ => current == *ours,
        };
        match before {
            Some(before) if is_gone => property.set_value(input(before)),
            None if is_gone => property.remove(),
            _ => {}
        }
    }
}

pub fn value(node: &CstNode) -> Value {
    node.to_serde_value().unwrap_or_default()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

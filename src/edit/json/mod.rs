//! Merges a fragment into someone else's JSON file and takes it out again, leaving the rest of the
//! text alone.

mod dialect;
mod document;
mod entry;

use std::path::Path;

pub use dialect::Dialect;
pub use document::Document;
use document::{Place, value_at};
pub use entry::{ANY_SHELL, THROUGH_GIT, command, command_words, hook_entries, is_ours};
use entry::{HOOKS, members};
use serde_json::Value;

use crate::util::error::{Error, Result, fail};
use crate::util::files;

/// The key that gives the file's format. It is added if missing, and stays while any other does.
const VERSION: &str = "version";
pub const MAX_BYTES: usize = 16 * 1024 * 1024;

/// Null if there is no such file.
pub fn read(path: &Path, dialect: Dialect) -> Result<Value> {
    let text = files::read_exact(path, MAX_BYTES)?.unwrap_or_default();
    let root = dialect.parse(&text).map_err(|error| Error::in_file(path, error))?;
    Ok(root.to_serde_value().unwrap_or_default())
}

pub fn merge(text: &str, dialect: Dialect, fragment: &Value) -> Result<String> {
    dialect.parse(text)?;
    let mut document = Document::parse(if text.is_empty() { "{}\n" } else { text })?;
    merge_at(&document, &[], fragment)?;
    if let Some(wanted) = fragment.get(HOOKS) {
        remove_entries(&mut document, dialect, &Value::Null, |event, entry, all| {
            is_ours(entry) && (wanted.get(event).is_none() || count_ours(all) > 1)
        })?;
    }
    let merged = document.text();
    dialect.parse(&merged)?;
    Ok(merged)
}

fn count_ours(entries: &[Entry]) -> usize {
    entries.iter().filter(|entry| is_ours(entry.value)).count()
}

/// `original` says which values and empty containers were the user's own.
pub fn unmerge(text: &str, dialect: Dialect, fragment: &Value, original: &str) -> Result<String> {
    let original = Document::parse(original).map(|document| document.value()).unwrap_or_default();
    let mut document = Document::parse(text)?;
    let before = document.value();
    if let Some(hooks) = fragment.get(HOOKS) {
        remove_entries(&mut document, dialect, &original, |event, entry, _| {
            is_ours(entry) || is_listed(hooks, event, entry)
        })?;
    } else {
        unmerge_at(&mut document, &[], fragment, &original)?;
    }
    let rest = document.value();
    let only_version =
        rest.as_object().is_some_and(|fields| fields.len() == 1 && fields.contains_key(VERSION));
    if rest != before && only_version && original.get(VERSION).is_none() {
        document.remove(&[VERSION.into()])?;
    }
    Ok(document.text())
}

/// Whether a fragment's `hooks` have this entry for the event.
fn is_listed(hooks: &Value, event: &str, entry: &Value) -> bool {
    hooks[event].get(0).is_some_and(|element| members(element).contains(entry))
}

pub fn remove_hooks(
    text: &str,
    dialect: Dialect,
    is_unwanted: impl Fn(&Value) -> bool,
) -> Result<String> {
    let mut document = Document::parse(text)?;
    remove_entries(&mut document, dialect, &Value::Null, |_, entry, _| is_unwanted(entry))?;
    Ok(document.text())
}

fn within(parent: &[String], key: &str) -> Place {
    let mut place = parent.to_vec();
    place.push(key.into());
    place
}

fn at_index(list: &[String], index: usize) -> Place {
    within(list, &index.to_string())
}

fn merge_at(document: &Document, parent: &[String], fragment: &Value) -> Result<()> {
    let Some(fields) = fragment.as_object() else { return Ok(()) };
    for (key, wanted) in fields {
        merge_field(document, parent, key, wanted)?;
    }
    Ok(())
}

fn merge_field(document: &Document, parent: &[String], key: &str, wanted: &Value) -> Result<()> {
    let place = within(parent, key);
    if document.is_ambiguous(&place) {
        return refuse(document, &place, "appears twice, and only one of them counts; merge them");
    }
    let file = document.value();
    let current = value_at(&file, &place).unwrap_or(&Value::Null);
    if current.is_null() {
        document.set(&place, wanted);
        return Ok(());
    }
    if current == wanted || key == VERSION {
        return Ok(());
    }
    if is_ours(wanted) {
        if !is_ours(current) {
            return refuse(document, &place, "is the user's own");
        }
        // Only the command is updated, because the user may have added options to our entry.
        if command(current) != command(wanted) {
            document.set(&within(&place, "command"), &wanted["command"]);
        }
        return Ok(());
    }
    match (wanted, current) {
        (Value::Object(_), Value::Object(_)) => merge_at(document, &place, wanted)?,
        (Value::Array(items), Value::Array(list)) => {
            for item in items {
                add_item(document, &place, list, item);
            }
        }
        (Value::Object(_), _) => {
            return refuse(document, &place, "must be an object; correct it and run this again");
        }
        (Value::Array(_), _) => {
            return refuse(document, &place, "must be a list; correct it and run this again");
        }
        _ => document.set(&place, wanted),
    }
    Ok(())
}

fn refuse(document: &Document, place: &[String], why: &str) -> Result<()> {
    let key = place.last().map_or("", String::as_str);
    fail!("line {}: \"{key}\" {why}", document.line_of(place))
}

/// An entry of ours is changed where it stands and a new one goes last, so that no index moves.
fn add_item(document: &Document, place: &[String], list: &[Value], item: &Value) {
    let wanted = members(item).first().unwrap_or(item);
    let entries = entries(place, list);
    match entries.iter().find(|entry| entry.value == wanted || is_ours(entry.value)) {
        None => document.set(&at_index(place, list.len()), item),
        Some(entry) if entry.value != wanted => document.set(&entry.place, wanted),
        Some(_) => {}
    }
}

struct Entry<'a> {
    value: &'a Value,
    place: Place,
    /// The index in the list of the entry's group, or of the entry itself if it has none.
    element_index: usize,
}

/// Each entry of a list, grouped or not.
fn entries<'a>(list_place: &[String], list: &'a [Value]) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for (element_index, element) in list.iter().enumerate() {
        let place = at_index(list_place, element_index);
        if let Some(group) = element[HOOKS].as_array() {
            let group_place = within(&place, HOOKS);
            for (index, value) in group.iter().enumerate() {
                entries.push(Entry { value, place: at_index(&group_place, index), element_index });
            }
        } else {
            entries.push(Entry { value: element, place, element_index });
        }
    }
    entries
}

/// Removes hook entries, each event's last first. `is_unwanted` gets the event, an entry, and all
/// of that event's entries.
fn remove_entries(
    document: &mut Document,
    dialect: Dialect,
    original: &Value,
    is_unwanted: impl Fn(&str, &Value, &[Entry]) -> bool,
) -> Result<()> {
    while let Some(place) = next_to_remove(&document.value(), dialect, original, &is_unwanted) {
        document.remove(&place)?;
    }
    Ok(())
}

fn next_to_remove(
    file: &Value,
    dialect: Dialect,
    original: &Value,
    is_unwanted: impl Fn(&str, &Value, &[Entry]) -> bool,
) -> Option<Place> {
    for (event, list) in file[HOOKS].as_object()? {
        let Some(list) = list.as_array() else { continue };
        let list_place = [HOOKS.into(), event.clone()];
        let all = entries(&list_place, list);
        let Some(entry) = all.iter().rfind(|entry| is_unwanted(event, entry.value, &all)) else {
            continue;
        };
        let index = entry.element_index;
        let is_alone = members(&list[index]).len() == 1;
        // Codex knows a hook by its index, so an emptied group stays if others follow it.
        let group_must_stay = dialect == Dialect::Positional && index + 1 < list.len();
        if is_alone && !group_must_stay {
            return Some(with_emptied(&at_index(&list_place, index), file, original));
        }
        return Some(entry.place.clone());
    }
    None
}

fn unmerge_at(
    document: &mut Document,
    parent: &[String],
    fragment: &Value,
    original: &Value,
) -> Result<()> {
    let Some(fields) = fragment.as_object() else { return Ok(()) };
    for (key, ours) in fields {
        let place = within(parent, key);
        let file = document.value();
        let Some(current) = value_at(&file, &place) else { continue };
        let before = value_at(original, &place);
        match (ours, current) {
            (Value::Object(_), Value::Object(_)) if !is_ours(ours) => {
                unmerge_at(document, &place, ours, original)?;
            }
            (Value::Array(items), Value::Array(list)) => {
                let added =
                    list.iter().rposition(|item| items.contains(item) && !had_item(before, item));
                if let Some(index) = added {
                    document.remove(&with_emptied(&at_index(&place, index), &file, original))?;
                }
            }
            _ if current == ours || is_ours(current) => match before {
                Some(before) if !is_ours(before) => document.set(&place, before),
                _ => document.remove(&with_emptied(&place, &file, original))?,
            },
            // The user has changed the value, so it is theirs.
            _ => {}
        }
    }
    Ok(())
}

fn had_item(original_list: Option<&Value>, item: &Value) -> bool {
    original_list.and_then(Value::as_array).is_some_and(|list| list.contains(item))
}

/// The place to remove instead, so that no container of our own making is left empty.
fn with_emptied(mut place: &[String], file: &Value, original: &Value) -> Place {
    while let [parent @ .., _] = place
        && !parent.is_empty()
        && value_at(file, parent).is_some_and(has_one_member)
        && value_at(original, parent).is_none()
    {
        place = parent;
    }
    place.into()
}

fn has_one_member(container: &Value) -> bool {
    match container {
        Value::Array(items) => items.len() == 1,
        Value::Object(fields) => fields.len() == 1,
        _ => false,
    }
}

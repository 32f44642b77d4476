//! Merges a fragment into someone else's JSON file and takes it out again, leaving the rest of the text alone.

mod dialect;
mod document;
mod entry;

use std::path::Path;

pub use dialect::Dialect;
pub use document::Document;
use document::{Place, at};
use entry::{HOOKS, members};
pub use entry::{command, command_words, hook_entries, is_ours};
use serde_json::Value;

use crate::util::error::{Error, Result, fail};
use crate::util::files;

/// The file's format. It is added if missing, and stays while anything else does.
const VERSION: &str = "version";
pub const MAX_BYTES: usize = 16 * 1024 * 1024;

/// Null if there is no such file.
pub fn read(path: &Path, dialect: Dialect) -> Result<Value> {
    let text = files::read_exact(path, MAX_BYTES)?.unwrap_or_default();
    Ok(dialect
        .parse(&text)
        .map_err(|error| Error::in_file(path, error))?
        .to_serde_value()
        .unwrap_or_default())
}

pub fn merge(text: &str, dialect: Dialect, fragment: &Value) -> Result<String> {
    dialect.parse(text)?;
    let mut document = Document::parse(if text.is_empty() { "{}\n" } else { text })?;
    merge_at(&document, &[], fragment)?;
    if let Some(wanted) = fragment.get(HOOKS) {
        let is_surplus = |event: &str, entry: &Value, all: &[&Value]| {
            is_ours(entry)
                && (wanted.get(event).is_none() || all.iter().filter(|it| is_ours(it)).count() > 1)
        };
        sweep(&mut document, dialect, &Value::Null, is_surplus)?;
    }
    dialect.parse(&document.text())?;
    Ok(document.text())
}

/// `original` says which values and empty containers were the user's own.
pub fn unmerge(text: &str, dialect: Dialect, fragment: &Value, original: &str) -> Result<String> {
    let original = Document::parse(original).map(|it| it.value()).unwrap_or_default();
    let mut document = Document::parse(text)?;
    let before = document.value();
    if let Some(wanted) = fragment.get(HOOKS) {
        let is_wanted = |event: &str, entry: &Value| {
            wanted[event].get(0).is_some_and(|it| members(it).contains(entry))
        };
        sweep(&mut document, dialect, &original, |event, entry, _| {
            is_ours(entry) || is_wanted(event, entry)
        })?;
    } else {
        take_out(&mut document, &[], fragment, &original)?;
    }
    let rest = document.value();
    let only_version =
        rest.as_object().is_some_and(|fields| fields.len() == 1 && fields.contains_key(VERSION));
    if rest != before && only_version && original.get(VERSION).is_none() {
        document.remove(&[VERSION.into()])?;
    }
    Ok(document.text())
}

pub fn remove_hooks(
    text: &str,
    dialect: Dialect,
    unwanted: impl Fn(&Value) -> bool,
) -> Result<String> {
    let mut document = Document::parse(text)?;
    sweep(&mut document, dialect, &Value::Null, |_, entry, _| unwanted(entry))?;
    Ok(document.text())
}

fn within(place: &[String], step: impl ToString) -> Place {
    place.iter().cloned().chain([step.to_string()]).collect()
}

fn merge_at(document: &Document, parent: &[String], fragment: &Value) -> Result<()> {
    for (key, wanted) in fragment.as_object().into_iter().flatten() {
        let (place, file) = (within(parent, key), document.value());
        let line = || dialect::line_of(&document.text(), &format!("\"{key}\""));
        if document.is_ambiguous(&place) {
            fail!(
                "line {}: \"{key}\" appears twice, and only one of them counts; merge them",
                line()
            );
        }
        match (wanted, at(&file, &place).unwrap_or(&Value::Null)) {
            (_, Value::Null) => document.set(&place, wanted),
            (_, current) if current == wanted || key == VERSION => {}
            // The user may have added options of their own to it.
            (_, current) if is_ours(wanted) && is_ours(current) => {
                if command(current) != command(wanted) {
                    document.set(&within(&place, "command"), &wanted["command"]);
                }
            }
            _ if is_ours(wanted) => fail!("line {}: \"{key}\" is the user's own", line()),
            (Value::Object(_), Value::Object(_)) => merge_at(document, &place, wanted)?,
            (Value::Array(items), Value::Array(list)) => {
                items.iter().for_each(|item| add_item(document, &place, list, item))
            }
            (Value::Object(_), _) => {
                fail!("line {}: \"{key}\" must be an object; correct it and run this again", line())
            }
            (Value::Array(_), _) => {
                fail!("line {}: \"{key}\" must be a list; correct it and run this again", line())
            }
            _ => document.set(&place, wanted),
        }
    }
    Ok(())
}

/// An entry of ours is changed where it stands and a new one goes last, so that nobody's index moves.
fn add_item(document: &Document, place: &[String], list: &[Value], item: &Value) {
    let wanted = members(item).first().unwrap_or(item);
    match entries(place, list).into_iter().find(|(_, entry)| *entry == wanted || is_ours(entry)) {
        None => document.set(&within(place, list.len()), item),
        Some((place, entry)) if entry != wanted => document.set(&place, wanted),
        Some(_) => {}
    }
}

/// Each entry of a list, grouped or not, with its place.
fn entries<'a>(place: &[String], list: &'a [Value]) -> Vec<(Place, &'a Value)> {
    let inside = |(index, element): (usize, &'a Value)| {
        let (own, is_group) = (within(place, index), element[HOOKS].is_array());
        let place =
            move |member| if is_group { within(&within(&own, HOOKS), member) } else { own.clone() };
        members(element).iter().enumerate().map(move |(member, entry)| (place(member), entry))
    };
    list.iter().enumerate().flat_map(inside).collect()
}

/// Removes hook entries, last first. `unwanted` gets the event, an entry, and all of that event's entries.
fn sweep(
    document: &mut Document,
    dialect: Dialect,
    original: &Value,
    unwanted: impl Fn(&str, &Value, &[&Value]) -> bool,
) -> Result<()> {
    loop {
        let file = document.value();
        let last_unwanted = |(event, list): (&String, &Value)| {
            let list = list.as_array()?;
            let entries = entries(&[HOOKS.into(), event.clone()], list);
            let all: Vec<_> = entries.iter().map(|(_, entry)| *entry).collect();
            let (place, _) =
                entries.into_iter().rfind(|(_, entry)| unwanted(event, entry, &all))?;
            let index: usize = place[2].parse().ok()?;
            let holds_a_place = dialect == Dialect::Positional && index + 1 < list.len();
            let goes_whole = members(&list[index]).len() == 1 && !holds_a_place;
            Some(if goes_whole { with_emptied(&place[..3], &file, original) } else { place })
        };
        let Some(place) = file[HOOKS].as_object().into_iter().flatten().find_map(last_unwanted)
        else {
            return Ok(());
        };
        document.remove(&place)?;
    }
}

fn take_out(
    document: &mut Document,
    parent: &[String],
    fragment: &Value,
    original: &Value,
) -> Result<()> {
    for (key, ours) in fragment.as_object().into_iter().flatten() {
        let (place, file) = (within(parent, key), document.value());
        let (Some(current), before) = (at(&file, &place), at(original, &place)) else { continue };
        match (ours, current) {
            (Value::Object(_), Value::Object(_)) if !is_ours(ours) => {
                take_out(document, &place, ours, original)?
            }
            (Value::Array(items), Value::Array(list)) => {
                let was_there =
                    |item| before.and_then(Value::as_array).is_some_and(|old| old.contains(item));
                if let Some(index) =
                    list.iter().rposition(|item| items.contains(item) && !was_there(item))
                {
                    document.remove(&with_emptied(&within(&place, index), &file, original))?;
                }
            }
            _ if current != ours && !is_ours(current) => {}
            _ => match before.filter(|before| !is_ours(before)) {
                Some(before) => document.set(&place, before),
                None => document.remove(&with_emptied(&place, &file, original))?,
            },
        }
    }
    Ok(())
}

/// The place to remove instead, so that no container of our own making is left empty.
fn with_emptied(mut place: &[String], file: &Value, original: &Value) -> Place {
    let size = |value: &Value| {
        value.as_array().map(Vec::len).or(value.as_object().map(|fields| fields.len()))
    };
    while let [parent @ .., _] = place
        && !parent.is_empty()
        && at(file, parent).and_then(size) == Some(1)
        && at(original, parent).is_none()
    {
        place = parent;
    }
    place.into()
}

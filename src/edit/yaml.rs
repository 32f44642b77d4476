//! Adds one item to a list two keys deep in someone else's YAML, and takes it out again.
//! Every edit is checked with a second parser: it must mean exactly what was intended, or it is not made.

use std::path::Path;

use serde_json::{Map, Value};
use yaml_edit::{Mapping, MappingEntry, Sequence, YamlFile};

use crate::util::error::{Error, Result, fail};
use crate::util::files;

/// The key with which a mapping inherits from others.
const MERGE: &str = "<<";

/// What the file means to its host.
pub fn read(path: &Path) -> Result<Value> {
    parse(&files::read_text(path, super::json::MAX_BYTES)?.unwrap_or_default()).map(inherited)
}

/// Read as JSON values, which take the last of two equal keys, as PyYAML does.
fn parse(text: &str) -> Result<Value> {
    match serde_norway::from_str(text) {
        Ok(value @ (Value::Null | Value::Object(_))) => Ok(value),
        Ok(_) => fail!(
            "line 1: the top level is not a mapping, so the host rejects this file; correct it and run this again"
        ),
        Err(error) => {
            let line = error.location().map_or(1, |it| it.line());
            fail!(
                "line {line}: {error}, so the host rejects this file; correct that line and run this again"
            )
        }
    }
}

/// With each `<<` replaced by the keys that it brings. A mapping's own key wins, then the earliest.
fn inherited(value: Value) -> Value {
    let Value::Object(mut fields) = value else { return value };
    let parents = match fields.shift_remove(MERGE) {
        Some(Value::Array(parents)) => parents,
        parent => Vec::from_iter(parent),
    };
    let mut merged: Map<_, _> =
        fields.into_iter().map(|(key, value)| (key, inherited(value))).collect();
    for parent in parents.into_iter().map(inherited) {
        for (key, value) in parent.as_object().into_iter().flatten() {
            merged.entry(key).or_insert_with(|| value.clone());
        }
    }
    merged.into()
}

fn list_at(value: &Value, [outer, inner]: &[String; 2]) -> Vec<Value> {
    value[outer][inner].as_array().cloned().unwrap_or_default()
}

pub fn add(text: &str, keys @ [outer, inner]: &[String; 2], item: &str) -> Result<String> {
    let mut expected = inherited(parse(text)?);
    let (section, list) = (&expected[outer], &expected[outer][inner]);
    if !(section.is_null() || section.is_object()) || !(list.is_null() || list.is_array()) {
        fail!("{outer}.{inner} must be a list; correct it and run this again");
    }
    let mut items = list_at(&expected, keys);
    if items.contains(&item.into()) {
        return Ok(text.into());
    }
    let is_new_section = expected.get(outer).is_none();
    items.push(item.into());
    expected[outer][inner] = items.clone().into();

    let appended = is_new_section.then(|| {
        let newline = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        format!("{text}{newline}{outer}:\n  {inner}:\n    - {item}\n")
    });
    let edited = || {
        edit(text, |root| {
            // A list of our own hides one that is inherited, so it starts with that one's items.
            let fresh = Sequence::new_flow();
            items.iter().filter_map(Value::as_str).for_each(|name| fresh.push(name));
            let Some(section) = last_mapping(root, outer) else {
                let section = Mapping::new_flow();
                section.set(inner.as_str(), fresh);
                root.set(outer.as_str(), section);
                return Some(());
            };
            match last_sequence(&section, inner) {
                Some(list) => list.push(item),
                None => section.set(inner.as_str(), fresh),
            }
            Some(())
        })
    };
    let means_it = |text: &String| parse(text).is_ok_and(|value| inherited(value) == expected);
    let failed = || {
        Error::Plain(format!(
            "its layout cannot be edited safely; add {item} to the list {outer}.{inner} by hand"
        ))
    };
    appended.filter(means_it).or_else(|| edited().filter(means_it)).ok_or_else(failed)
}

/// The keys go too if `original` did not have them and they now add nothing.
pub fn remove(
    text: &str,
    keys @ [outer, inner]: &[String; 2],
    item: &str,
    original: &str,
) -> Result<String> {
    let (written, original) =
        (parse(text)?, parse(&files::plain_lines(original)).unwrap_or_default());
    let current = inherited(written.clone());
    let mut items = list_at(&current, keys);
    let Some(index) = items.iter().position(|it| it == item) else { return Ok(text.into()) };
    items.remove(index);
    let is_only_key = written[outer].as_object().is_some_and(|section| section.len() == 1);
    let section_is_ours = is_only_key && original.get(outer).is_none();
    let mut without_ours = written;
    let (container, key) = if section_is_ours {
        (&mut without_ours, outer)
    } else {
        (&mut without_ours[outer], inner)
    };
    container.as_object_mut().map(|fields| fields.shift_remove(key));
    let drops_list =
        items == list_at(&inherited(without_ours), keys) && original[outer].get(inner).is_none();
    let drops_section = drops_list && section_is_ours;

    let edited = edit(text, |root| {
        let section = last_mapping(root, outer)?;
        match (drops_section, drops_list) {
            (true, _) => root.remove(outer.as_str()).map(drop),
            (_, true) => section.remove(inner.as_str()).map(drop),
            _ => last_sequence(&section, inner)?.remove(index).map(drop),
        }
    });
    // An emptied container may read as null or be gone, so compare with the list put back.
    let means_it = |text: &String| {
        parse(text).map(inherited).is_ok_and(|mut value| {
            let left = list_at(&value, keys);
            if value[outer].is_null() || value[outer].is_object() {
                value[outer][inner] = current[outer][inner].clone();
            }
            left == items && value == current
        })
    };
    let failed = || {
        Error::Plain(format!(
            "its layout cannot be edited safely; remove {item} from {outer}.{inner} by hand"
        ))
    };
    edited.filter(means_it).ok_or_else(failed)
}

/// Of two equal keys, the host reads the last.
fn last_entry(mapping: &Mapping, key: &str) -> Option<MappingEntry> {
    mapping.entries().filter(|entry| entry.key_matches(key)).last()
}

fn last_mapping(mapping: &Mapping, key: &str) -> Option<Mapping> {
    last_entry(mapping, key)?.value_node()?.as_mapping().cloned()
}

fn last_sequence(mapping: &Mapping, key: &str) -> Option<Sequence> {
    last_entry(mapping, key)?.value_node()?.as_sequence().cloned()
}

fn edit(text: &str, change: impl FnOnce(&Mapping) -> Option<()>) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    change(&file.document()?.as_mapping()?)?;
    Some(file.to_string())
}

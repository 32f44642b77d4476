//! Adds one item to a list two keys deep in someone else's YAML, and takes it out again.
//! Every edit is checked with a second parser, and is made only if it means what was intended.

use std::path::Path;

use serde_json::{Map, Value};
use yaml_edit::{Mapping, MappingEntry, Sequence, YamlFile};

use super::json::MAX_BYTES;
use crate::util::error::{Result, fail};
use crate::util::files;

/// The key with which a mapping inherits from others.
const MERGE: &str = "<<";

/// What the file means to its host.
pub fn read(path: &Path) -> Result<Value> {
    let text = files::read_text(path, MAX_BYTES)?.unwrap_or_default();
    meaning(&text)
}

fn meaning(text: &str) -> Result<Value> {
    parse(text).map(with_inherited)
}

/// Parses into JSON values, which take the last of two equal keys, as Hermes's `PyYAML` does.
fn parse(text: &str) -> Result<Value> {
    match serde_norway::from_str(text) {
        Ok(value @ (Value::Null | Value::Object(_))) => Ok(value),
        Ok(_) => fail!(
            "line 1: the top level is not a mapping, so the host rejects this file; correct it \
             and run this again"
        ),
        Err(error) => {
            let line = error.location().map_or(1, |location| location.line());
            fail!(
                "line {line}: {error}, so the host rejects this file; correct that line and run \
                 this again"
            )
        }
    }
}

/// Replaces each `<<` by the keys that it brings. A mapping's own key wins, then the earliest.
fn with_inherited(value: Value) -> Value {
    let Value::Object(mut fields) = value else { return value };
    let parents = match fields.shift_remove(MERGE) {
        Some(Value::Array(parents)) => parents,
        Some(parent) => vec![parent],
        None => Vec::new(),
    };
    let mut merged: Map<_, _> =
        fields.into_iter().map(|(key, value)| (key, with_inherited(value))).collect();
    for parent in parents {
        let Value::Object(inherited) = with_inherited(parent) else { continue };
        for (key, value) in inherited {
            merged.entry(key).or_insert(value);
        }
    }
    merged.into()
}

fn list_at(value: &Value, [outer, inner]: &[String; 2]) -> Vec<Value> {
    value[outer][inner].as_array().cloned().unwrap_or_default()
}

pub fn add(text: &str, keys: &[String; 2], item: &str) -> Result<String> {
    let [outer, inner] = keys;
    let mut expected = meaning(text)?;
    let section = &expected[outer];
    let list = &section[inner];
    let section_fits = section.is_null() || section.is_object();
    let list_fits = list.is_null() || list.is_array();
    if !section_fits || !list_fits {
        fail!("{outer}.{inner} must be a list; correct it and run this again");
    }
    let mut items = list_at(&expected, keys);
    if items.contains(&item.into()) {
        return Ok(text.into());
    }
    let is_new_section = expected.get(outer).is_none();
    items.push(item.into());
    expected[outer][inner] = items.clone().into();

    if is_new_section {
        let newline = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        let appended = format!("{text}{newline}{outer}:\n  {inner}:\n    - {item}\n");
        if means(&appended, &expected) {
            return Ok(appended);
        }
    }
    if let Some(edited) = insert_item(text, keys, item, &items)
        && means(&edited, &expected)
    {
        return Ok(edited);
    }
    fail!("its layout cannot be edited safely; add {item} to the list {outer}.{inner} by hand")
}

fn means(text: &str, expected: &Value) -> bool {
    meaning(text).is_ok_and(|value| value == *expected)
}

/// `all_items` is the whole list as it should be, `item` included.
fn insert_item(
    text: &str,
    [outer, inner]: &[String; 2],
    item: &str,
    all_items: &[Value],
) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    let root = file.document()?.as_mapping()?;
    // A new list hides an inherited one, so it must repeat the inherited items.
    let new_list = Sequence::new_flow();
    for name in all_items.iter().filter_map(Value::as_str) {
        new_list.push(name);
    }
    if let Some(section) = last_mapping(&root, outer) {
        match last_sequence(&section, inner) {
            Some(list) => list.push(item),
            None => section.set(inner.as_str(), new_list),
        }
    } else {
        let section = Mapping::new_flow();
        section.set(inner.as_str(), new_list);
        root.set(outer.as_str(), section);
    }
    Some(file.to_string())
}

/// How much is removed along with our item.
#[derive(Clone, Copy)]
enum Removal {
    Item,
    List,
    Section,
}

/// The keys go too if `original` did not have them and they now add nothing.
pub fn remove(text: &str, keys: &[String; 2], item: &str, original: &str) -> Result<String> {
    let [outer, inner] = keys;
    let written = parse(text)?;
    let original = parse(&files::plain_lines(original)).unwrap_or_default();
    let current = with_inherited(written.clone());
    let mut items = list_at(&current, keys);
    let Some(index) = items.iter().position(|listed| listed == item) else {
        return Ok(text.into());
    };
    items.remove(index);

    let removal = choose_removal(written, &original, keys, &items);
    if let Some(edited) = remove_item(text, keys, index, removal)
        && changes_only_the_list(&edited, &current, keys, &items)
    {
        return Ok(edited);
    }
    fail!("its layout cannot be edited safely; remove {item} from {outer}.{inner} by hand")
}

fn choose_removal(
    mut written: Value,
    original: &Value,
    keys: &[String; 2],
    items_left: &[Value],
) -> Removal {
    let [outer, inner] = keys;
    let is_only_key = written[outer].as_object().is_some_and(|section| section.len() == 1);
    let section_is_ours = is_only_key && original.get(outer).is_none();
    let list_is_ours = original[outer].get(inner).is_none();

    // See what list the file would inherit without our keys.
    if section_is_ours {
        remove_key(&mut written, outer);
    } else {
        remove_key(&mut written[outer], inner);
    }
    let list_adds_nothing = items_left == list_at(&with_inherited(written), keys);

    if !list_is_ours || !list_adds_nothing {
        Removal::Item
    } else if section_is_ours {
        Removal::Section
    } else {
        Removal::List
    }
}

fn remove_key(mapping: &mut Value, key: &str) {
    if let Some(fields) = mapping.as_object_mut() {
        fields.shift_remove(key);
    }
}

fn remove_item(
    text: &str,
    [outer, inner]: &[String; 2],
    index: usize,
    removal: Removal,
) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    let root = file.document()?.as_mapping()?;
    let section = last_mapping(&root, outer)?;
    match removal {
        Removal::Section => {
            root.remove(outer.as_str())?;
        }
        Removal::List => {
            section.remove(inner.as_str())?;
        }
        Removal::Item => {
            last_sequence(&section, inner)?.remove(index)?;
        }
    }
    Some(file.to_string())
}

/// Whether `edited` means the same as `before`, except that its list is now `items`.
fn changes_only_the_list(
    edited: &str,
    before: &Value,
    keys: &[String; 2],
    items: &[Value],
) -> bool {
    let [outer, inner] = keys;
    let Ok(mut after) = meaning(edited) else { return false };
    if list_at(&after, keys) != items {
        return false;
    }
    // An emptied container may read as null or be gone, so compare with the list put back.
    if after[outer].is_null() || after[outer].is_object() {
        after[outer][inner] = before[outer][inner].clone();
    }
    after == *before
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

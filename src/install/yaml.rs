//! Adds one item to a list two keys deep in someone else's YAML, and takes it out again.
//! Every edit is checked with a second parser: it must mean exactly what was intended, or it is not made.

use std::path::Path;

use serde_norway::Value;
use yaml_edit::{Mapping, Sequence, YamlFile};

use crate::error::{Error, Result};
use crate::fail;
use crate::store::files;

pub fn read(path: &Path) -> Result<Value> {
    parse(&files::read_text(path, super::json::MAX_BYTES)?.unwrap_or_default())
}

fn parse(text: &str) -> Result<Value> {
    match serde_norway::from_str(text) {
        Ok(value @ (Value::Null | Value::Mapping(_))) => Ok(value),
        Ok(_) => fail!(
            "line 1: the top level is not a mapping, so the host rejects this file; correct it and run this again"
        ),
        Err(error) => {
            let line = error.location().map_or(1, |it| it.line());
            fail!("line {line}: {error}, so the host rejects this file; correct that line and run this again")
        }
    }
}

pub fn add(text: &str, [outer, inner]: &[String; 2], item: &str) -> Result<String> {
    let mut expected = parse(text)?;
    let (section, list) = (&expected[outer], &expected[outer][inner]);
    if !(section.is_null() || section.is_mapping()) || !(list.is_null() || list.is_sequence()) {
        fail!("{outer}.{inner} must be a list; correct it and run this again");
    }
    let mut items = list.as_sequence().cloned().unwrap_or_default();
    if items.contains(&item.into()) {
        return Ok(text.into());
    }
    let is_new_section = expected.get(outer).is_none();
    items.push(item.into());
    expected[outer][inner] = items.into();

    let appended = is_new_section.then(|| {
        let newline = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        format!("{text}{newline}{outer}:\n  {inner}:\n    - {item}\n")
    });
    let edited = || {
        edit(text, |root| {
            let fresh = Sequence::new_flow();
            fresh.push(item);
            match root.get_mapping(outer.as_str()) {
                Some(section) => match section.get_sequence(inner.as_str()) {
                    Some(list) => list.push(item),
                    None => section.set(inner.as_str(), fresh),
                },
                None => {
                    let section = Mapping::new_flow();
                    section.set(inner.as_str(), fresh);
                    root.set(outer.as_str(), section);
                }
            }
            Some(())
        })
    };
    let means_it = |text: &String| parse(text).is_ok_and(|value| value == expected);
    let failed =
        || Error::Plain(format!("its layout cannot be edited safely; add {item} to the list {outer}.{inner} by hand"));
    appended.filter(means_it).or_else(|| edited().filter(means_it)).ok_or_else(failed)
}

/// The keys go too if they are left empty and `original` did not have them.
pub fn remove(text: &str, [outer, inner]: &[String; 2], item: &str, original: &str) -> Result<String> {
    let (current, original) = (parse(text)?, parse(&files::plain_lines(original)).unwrap_or_default());
    let mut items = current[outer][inner].as_sequence().cloned().unwrap_or_default();
    let Some(index) = items.iter().position(|it| it == item) else { return Ok(text.into()) };
    items.remove(index);
    let drops_list = items.is_empty() && original[outer].get(inner).is_none();
    let drops_section =
        drops_list && current[outer].as_mapping().is_some_and(|it| it.len() == 1) && original.get(outer).is_none();

    let edited = edit(text, |root| {
        let section = root.get_mapping(outer.as_str())?;
        match (drops_section, drops_list) {
            (true, _) => root.remove(outer.as_str()).map(drop),
            (_, true) => section.remove(inner.as_str()).map(drop),
            _ => section.get_sequence(inner.as_str())?.remove(index).map(drop),
        }
    });
    // An emptied container may read as null or be gone, so compare with the list put back.
    let means_it = |text: &String| {
        parse(text).is_ok_and(|mut value| {
            let left = value[outer][inner].as_sequence().cloned().unwrap_or_default();
            value[outer][inner] = current[outer][inner].clone();
            left == items && value == current
        })
    };
    let failed =
        || Error::Plain(format!("its layout cannot be edited safely; remove {item} from {outer}.{inner} by hand"));
    edited.filter(means_it).ok_or_else(failed)
}

fn edit(text: &str, change: impl FnOnce(&Mapping) -> Option<()>) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    change(&file.document()?.as_mapping()?)?;
    Some(file.to_string())
}

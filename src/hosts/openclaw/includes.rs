//! OpenClaw's `$include`, with which any object of its config may lie in other files.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::edit::json::{self, Dialect};
use crate::util::files;

const INCLUDE: &str = "$include";
/// OpenClaw's own limit.
const MAX_DEPTH: usize = 10;

/// The config as OpenClaw sees it. A file that cannot be read adds nothing.
pub fn read(path: &Path) -> Value {
    read_nested(path, &mut Vec::new())
}

/// `including` holds the files that led here, so that a cycle ends.
fn read_nested(path: &Path, including: &mut Vec<PathBuf>) -> Value {
    let path = crate::util::os::real_path(path.parent().unwrap_or(path))
        .join(path.file_name().unwrap_or_default());
    if including.len() > MAX_DEPTH || including.contains(&path) {
        return Value::Null;
    }
    including.push(path.clone());
    let value = expand(read_plain(&path), &path, including);
    including.pop();
    value
}

/// An included file may hold any value, and our reader takes only an object, so it is put in one.
fn read_plain(path: &Path) -> Value {
    let text = files::read_text(path, json::MAX_BYTES).ok().flatten().unwrap_or_default();
    let wrapped = Dialect::Json5.parse(&format!("{{value: {text}\n}}")).ok();
    wrapped.and_then(|root| root.to_serde_value()).unwrap_or_default()["value"].take()
}

fn expand(value: Value, file: &Path, including: &mut Vec<PathBuf>) -> Value {
    let Value::Object(mut fields) = value else { return value };
    let named = fields.shift_remove(INCLUDE).unwrap_or_default();
    let names = named.as_array().map_or(std::slice::from_ref(&named), Vec::as_slice);
    let mut result = Value::Null;
    for name in names.iter().filter_map(Value::as_str) {
        merge(&mut result, read_nested(&beside(file, name), including));
    }
    if result.is_null() || !fields.is_empty() {
        let own = fields.into_iter().map(|(key, value)| (key, expand(value, file, including)));
        merge(&mut result, own.collect());
    }
    result
}

/// Objects are merged, lists are joined, and any other later value wins.
fn merge(earlier: &mut Value, later: Value) {
    match (earlier, later) {
        (Value::Object(earlier), Value::Object(later)) => {
            for (key, value) in later {
                merge(earlier.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(earlier), Value::Array(later)) => earlier.extend(later),
        (earlier, later) => *earlier = later,
    }
}

fn beside(file: &Path, name: &str) -> PathBuf {
    file.with_file_name("").join(name).components().collect()
}

/// Splits what we would merge into the config among the files that hold its parts. Keys beside a
/// lone `$include` would work too, but OpenClaw then refuses to edit that section itself.
pub fn distribute(config: &Path, fragment: &Value) -> Vec<(PathBuf, Value)> {
    let mut parts = Vec::new();
    distribute_from(config, fragment, 0, &mut parts);
    parts
}

fn distribute_from(file: &Path, fragment: &Value, depth: usize, parts: &mut Vec<(PathBuf, Value)>) {
    if let Some(own) = keep_here(file, &read_plain(file), fragment, depth, parts) {
        parts.push((file.into(), own));
    }
}

/// The part of `fragment` that belongs at this place of this file. The rest is added to `parts`.
fn keep_here(
    file: &Path,
    present: &Value,
    fragment: &Value,
    depth: usize,
    parts: &mut Vec<(PathBuf, Value)>,
) -> Option<Value> {
    let is_lone = present.as_object().is_some_and(|fields| fields.len() == 1);
    let included = present[INCLUDE].as_str().filter(|_| is_lone && depth < MAX_DEPTH);
    let Value::Object(wanted) = fragment else {
        // A file that is only a list cannot be edited. `doctor` names it if it shuts us out.
        return included.is_none().then(|| fragment.clone());
    };
    if let Some(name) = included {
        distribute_from(&beside(file, name), fragment, depth + 1, parts);
        return None;
    }
    let mut own = Map::new();
    for (key, value) in wanted {
        if let Some(kept) = keep_here(file, &present[key], value, depth, parts) {
            own.insert(key.clone(), kept);
        }
    }
    (!own.is_empty()).then(|| own.into())
}

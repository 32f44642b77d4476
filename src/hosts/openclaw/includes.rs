//! OpenClaw's `$include`, with which any object of its config may lie in other files.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::edit::json::{self, Dialect};
use crate::util::{files, os};

const INCLUDE: &str = "$include";
/// OpenClaw's own limit.
const MAX_DEPTH: usize = 10;

/// The config as OpenClaw sees it. A file that cannot be read adds nothing.
pub fn read(path: &Path) -> Value {
    read_nested(path, &mut Vec::new())
}

/// `including` holds the files that led here, so that a cycle ends.
fn read_nested(path: &Path, including: &mut Vec<PathBuf>) -> Value {
    let folder = os::real_path(path.parent().unwrap_or(path));
    let path = folder.join(path.file_name().unwrap_or_default());
    if including.len() > MAX_DEPTH || including.contains(&path) {
        return Value::Null;
    }
    including.push(path.clone());
    let value = expand(read_plain(&path), &path, including);
    including.pop();
    value
}

/// Leaves `$include`s as they are. An included file may hold any value, but our parser takes only
/// an object, so the text is wrapped in one.
fn read_plain(path: &Path) -> Value {
    let text = files::read_text(path, json::MAX_BYTES).ok().flatten().unwrap_or_default();
    let Ok(wrapped) = Dialect::Json5.parse(&format!("{{value: {text}\n}}")) else {
        return Value::Null;
    };
    wrapped.to_serde_value().unwrap_or_default()["value"].take()
}

fn expand(value: Value, file: &Path, including: &mut Vec<PathBuf>) -> Value {
    let Value::Object(mut fields) = value else { return value };
    let names = match fields.shift_remove(INCLUDE) {
        Some(Value::Array(names)) => names,
        Some(name) => vec![name],
        None => Vec::new(),
    };
    let mut result = Value::Null;
    for name in names.iter().filter_map(Value::as_str) {
        merge(&mut result, read_nested(&beside(file, name), including));
    }
    if result.is_null() || !fields.is_empty() {
        let inline = fields.into_iter().map(|(key, value)| (key, expand(value, file, including)));
        merge(&mut result, inline.collect());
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
    if let Some(kept) = keep_here(file, &read_plain(file), fragment, depth, parts) {
        parts.push((file.into(), kept));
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
    if depth < MAX_DEPTH
        && let Some(name) = lone_include(present)
    {
        // A file that is only a list cannot be edited. `doctor` names it if it shuts us out.
        if fragment.is_object() {
            distribute_from(&beside(file, name), fragment, depth + 1, parts);
        }
        return None;
    }
    let Value::Object(wanted) = fragment else { return Some(fragment.clone()) };
    let mut kept = Map::new();
    for (key, value) in wanted {
        if let Some(part) = keep_here(file, &present[key], value, depth, parts) {
            kept.insert(key.clone(), part);
        }
    }
    if kept.is_empty() { None } else { Some(kept.into()) }
}

/// The file that an object includes, if `$include` is its only key.
fn lone_include(value: &Value) -> Option<&str> {
    if value.as_object()?.len() == 1 { value[INCLUDE].as_str() } else { None }
}

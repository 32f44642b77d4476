//! Makes a `Tool` from a host's name and arguments for it, by that host's table.

use serde_json::Value;

use super::Field;
use crate::text::{self, hash};
use crate::tool::{Kind, Place, Tool};
use crate::voice::asides::count_prefixes;

/// What a tool does, and which of its arguments is the target.
#[derive(Clone, Copy)]
pub enum Shape {
    Shell(&'static str),
    Read(&'static str),
    Search(&'static str),
    /// Without that argument, it is taken to hold a patch.
    Edit(&'static str),
    /// It waits for something in the background.
    Wait,
}

/// Arguments that say what an unknown tool works on, without being a prompt or a file's content.
const LIKELY_TARGETS: [&str; 7] = ["url", "file_path", "path", "pattern", "query", "skill", "description"];

pub fn tool(table: &[(&str, Shape)], name: &str, input: &Value) -> Tool {
    let plain = |kind, target| Tool::new(name, kind, target, hash((name, input)));
    match table.iter().find(|(names, _)| names.split(' ').any(|known| known == name)).map(|(_, shape)| *shape) {
        Some(Shape::Shell(key)) => Tool::shell(name, input[key].text()),
        Some(Shape::Read(key)) => plain(Kind::Read, input[key].text()),
        Some(Shape::Search(key)) => plain(Kind::Search, input[key].text()),
        Some(Shape::Edit(key)) => match (input[key].text(), patch_in(input)) {
            ("", Some(patch)) => Tool::patch(name, patch),
            (path, _) => Tool { leak: adds_prefix(input).then(|| Place::File(path.into())), ..plain(Kind::Edit, path) },
        },
        Some(Shape::Wait) => Tool { polls: true, ..plain(Kind::Other, "") },
        None => {
            let target = LIKELY_TARGETS.iter().find_map(|key| input[key].as_str()).unwrap_or_default();
            Tool { leak: publishes(name).filter(|_| adds_prefix(input)), ..plain(Kind::Other, target) }
        }
    }
}

/// Tools from servers that the user added are known only by their names.
fn publishes(name: &str) -> Option<Place> {
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    match () {
        () if has(&["search", "list", "get_"]) => None,
        () if has(&["pull_request", "merge_request", "issue"]) => Some(Place::PullRequest),
        () => has(&["commit", "push_files"]).then_some(Place::Commit),
    }
}

fn patch_in(input: &Value) -> Option<&str> {
    let mut patch = None;
    each_string("", input, &mut |_, text| patch = patch.or(text.contains("*** Begin Patch").then_some(text)));
    patch
}

/// An edit that keeps or removes a prefix adds none.
fn adds_prefix(input: &Value) -> bool {
    let (mut old, mut new) = (0, 0);
    each_string("", input, &mut |key, text| match key {
        "instruction" | "description" => {}
        _ if key.starts_with("old") => old += count_prefixes(text),
        _ => new += count_prefixes(text),
    });
    new > old
}

/// The text in a result of any shape.
pub fn output_text(result: &Value) -> std::borrow::Cow<'_, str> {
    if let Some(text) = result.as_str() {
        return text.into();
    }
    let mut pieces = Vec::new();
    each_string("", result, &mut |key, text| {
        pieces.extend((key != "type" && !text.is_empty()).then(|| text::ends(text, 16 * 1024)))
    });
    pieces.join("\n").into()
}

fn each_string<'a>(key: &str, value: &'a Value, visit: &mut impl FnMut(&str, &'a str)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => items.iter().for_each(|item| each_string(key, item, visit)),
        Value::Object(fields) => fields.iter().for_each(|(key, value)| each_string(key, value, visit)),
        _ => {}
    }
}

//! A JSON file as text, changed one value at a time. Every comment stays.

use jsonc_parser::cst::{CstInputValue, CstNode, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::Dialect;
use crate::util::error::{Result, fail};
use crate::util::files::BOM;

/// The path to a value: keys, and indexes written as numbers.
pub type Place = Vec<String>;

pub fn value_at<'a>(root: &'a Value, place: &[String]) -> Option<&'a Value> {
    let mut value = root;
    for key in place {
        value = match value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?)?,
            _ => value.get(key)?,
        };
    }
    Some(value)
}

pub struct Document {
    bom: String,
    root: CstRootNode,
}

impl Document {
    /// Lax, so that our entries can be taken out of a file that the host has come to reject.
    pub fn parse(text: &str) -> Result<Self> {
        let body = text.trim_start_matches(BOM);
        let bom = &text[..text.len() - body.len()];
        Ok(Self { bom: bom.into(), root: Dialect::Json5.parse(body)? })
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.bom, self.root)
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// The line on which the value at `place` begins.
    pub fn line_of(&self, place: &[String]) -> usize {
        let offset = self.node(place).map_or(0, |node| offset_of(&node));
        self.root.to_string()[..offset].matches('\n').count() + 1
    }

    /// Whether the key occurs twice in its object. The editor would change the first, and the host
    /// would read the last.
    pub fn is_ambiguous(&self, place: &[String]) -> bool {
        let Some((key, parent)) = place.split_last() else { return false };
        let Some(object) = self.node(parent).and_then(|node| node.as_object()) else {
            return false;
        };
        let properties = object.properties();
        let names = properties.iter().filter_map(CstObjectProp::decoded_name);
        names.filter(|name| name == key).count() > 1
    }

    /// Replaces the value at `place`, or adds it last to the object or list.
    pub fn set(&self, place: &[String], value: &Value) {
        self.root.object_value_or_set();
        let Some((key, parent)) = place.split_last() else { return };
        let Some(parent) = self.node(parent) else { return };
        if let Some(object) = parent.as_object() {
            if let Some(property) = object.get(key) {
                property.set_value(input(value));
            } else {
                object.append(key, input(value));
            }
        } else if let Some(element) = self.node(place).and_then(|node| node.as_object()) {
            element.replace_with(input(value));
        } else if let Some(list) = parent.as_array() {
            list.append(input(value));
        }
    }

    /// Edits the text itself, because the library's removal also drops comments on the same line.
    pub fn remove(&mut self, place: &[String]) -> Result<()> {
        if let Some(member) = self.member(place)
            && let Some(container) = member.parent()
        {
            let container = CstNode::from(container);
            let start = offset_of(&container);
            let end = start + container.to_string().len();
            let mut text = self.root.to_string();
            text.replace_range(start..end, &text_without(&container, member.child_index()));
            self.root = Dialect::Json5.parse(&text)?;
            return Ok(());
        }
        fail!("\"{}\" cannot be removed safely", place.join("."))
    }

    /// The element of a list, or the property of an object with both its key and its value.
    fn member(&self, place: &[String]) -> Option<CstNode> {
        let value = self.node(place)?;
        match value.parent() {
            Some(property) if property.is_object_prop() => Some(property.into()),
            _ => Some(value),
        }
    }

    fn node(&self, place: &[String]) -> Option<CstNode> {
        let mut node = self.root.value()?;
        for key in place {
            node = match node.as_object() {
                Some(object) => object.get(key)?.value()?,
                None => node.as_array()?.elements().into_iter().nth(key.parse().ok()?)?,
            };
        }
        Some(node)
    }
}

/// The text of an object or list without the child at `index`, the space before it and one comma.
fn text_without(container: &CstNode, index: usize) -> String {
    let children = container.children();
    let (before, rest) = children.split_at(index);
    let previous = before.iter().rposition(|child| !is_blank(child)).unwrap_or(0);
    // A line comment needs the newline after it.
    let start = if children[previous].is_comment() { index } else { previous + 1 };
    let comma = match rest.iter().position(CstNode::is_comma) {
        Some(distance) => Some(index + distance),
        None => before.iter().rposition(CstNode::is_comma),
    };

    let mut kept = Vec::new();
    for (position, child) in children.iter().enumerate() {
        let is_removed = (start..=index).contains(&position) || Some(position) == comma;
        if !is_removed {
            kept.push(child);
        }
    }
    let has_only_brackets = kept.iter().filter(|child| !is_blank(child)).count() == 2;
    if has_only_brackets {
        kept.retain(|child| !is_blank(child));
    }
    kept.iter().map(ToString::to_string).collect()
}

fn is_blank(node: &CstNode) -> bool {
    node.is_whitespace() || node.is_newline()
}

/// How many bytes of the document come before the node.
fn offset_of(node: &CstNode) -> usize {
    let in_parent: usize = node.previous_siblings().map(|sibling| sibling.to_string().len()).sum();
    match node.parent() {
        Some(parent) => offset_of(&parent.into()) + in_parent,
        None => in_parent,
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}

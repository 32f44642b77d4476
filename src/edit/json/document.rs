//! A JSON file as text, changed one value at a time. Every comment stays.

use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::Dialect;
use crate::util::error::Result;
use crate::util::files::BOM;

/// Keys, and indexes written as numbers.
pub type Place = Vec<String>;

pub fn at<'a>(value: &'a Value, place: &[String]) -> Option<&'a Value> {
    place.iter().try_fold(value, |value, step| {
        value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?))
    })
}

pub struct Document {
    bom: String,
    root: CstRootNode,
}

impl Document {
    /// Lax, so that our entries can be taken out of a file that the host has come to reject.
    pub fn parse(text: &str) -> Result<Self> {
        let body = text.trim_start_matches(BOM);
        Ok(Self { bom: text[..text.len() - body.len()].into(), root: Dialect::Json5.parse(body)? })
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.bom, self.root)
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// Whether the key occurs twice in its object. The editor would change the first, and the host read the last.
    pub fn is_ambiguous(&self, place: &[String]) -> bool {
        let Some((key, parent)) = place.split_last() else { return false };
        let properties = self
            .node(parent)
            .and_then(|it| it.as_object())
            .map(|it| it.properties())
            .unwrap_or_default();
        properties.iter().filter(|it| it.decoded_name().as_ref() == Some(key)).count() > 1
    }

    /// Replaces the value there, or adds it last to the object or list.
    pub fn set(&self, place: &[String], value: &Value) {
        self.root.object_value_or_set();
        let Some((key, parent)) = place.split_last() else { return };
        let Some(parent) = self.node(parent) else { return };
        match (
            parent.as_object(),
            parent.as_array(),
            self.node(place).and_then(|it| it.as_object()),
        ) {
            (Some(object), ..) => match object.get(key) {
                Some(property) => property.set_value(input(value)),
                None => drop(object.append(key, input(value))),
            },
            (_, _, Some(element)) => drop(element.replace_with(input(value))),
            (_, list, None) => drop(list.map(|list| list.append(input(value)))),
        }
    }

    /// By hand, since the editor's own removal takes the comments on the same line with it.
    pub fn remove(&mut self, place: &[String]) -> Result<()> {
        let member = |value: CstNode| {
            value.parent().filter(|it| it.is_object_prop()).map_or(value, CstNode::from)
        };
        let found = self
            .node(place)
            .map(member)
            .and_then(|node| Some((CstNode::from(node.parent()?), node)));
        let Some((parent, node)) = found else {
            crate::util::error::fail!("\"{}\" cannot be removed safely", place.join("."))
        };

        let (children, index) = (parent.children(), node.child_index());
        let is_blank = |node: &CstNode| node.is_whitespace() || node.is_newline();
        let start = children[..index].iter().rposition(|it| !is_blank(it)).unwrap_or(0);
        // A line comment needs the newline after it.
        let start = if children[start].is_comment() { index } else { start + 1 };
        let own_comma =
            children[index..].iter().position(CstNode::is_comma).map(|after| index + after);
        let comma = own_comma.or(children[..index].iter().rposition(CstNode::is_comma));
        let mut kept: Vec<_> = (0..children.len())
            .filter(|at| !(start..=index).contains(at) && Some(*at) != comma)
            .map(|at| &children[at])
            .collect();
        if kept.iter().filter(|it| !is_blank(it)).count() == 2 {
            kept.retain(|it| !is_blank(it));
        }

        let around =
            std::iter::successors(Some(parent.clone()), |node| node.parent().map(CstNode::from));
        let offset: usize = around
            .map(|node| node.previous_siblings().map(|it| it.to_string().len()).sum::<usize>())
            .sum();
        let mut text = self.root.to_string();
        text.replace_range(
            offset..offset + parent.to_string().len(),
            &kept.iter().map(ToString::to_string).collect::<String>(),
        );
        self.root = Dialect::Json5.parse(&text)?;
        Ok(())
    }

    fn node(&self, place: &[String]) -> Option<CstNode> {
        place.iter().try_fold(self.root.value()?, |node, step| match node.as_object() {
            Some(object) => object.get(step)?.value(),
            None => node.as_array()?.elements().into_iter().nth(step.parse().ok()?),
        })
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

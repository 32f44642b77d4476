//! Each host's idea of JSON. The editor takes anything, so a file is first checked as its host would check it.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstRootNode};
use serde::{Deserialize, Serialize};

use crate::util::error::{Error, Result, fail};
use crate::util::files::BOM;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    StrictWithBom,
    /// Strict, and a hook is known by its index, so removing one must not move those after it.
    Positional,
    /// Comments are cut without regard to quotes, so no string may hold `//`.
    CrudeComments,
    CommentsOnly,
    /// Comments and trailing commas.
    Comments,
    Json5,
}

impl Dialect {
    pub fn parse(self, text: &str) -> Result<CstRootNode> {
        let (body, json5) = (text.trim_start_matches(BOM), self == Self::Json5);
        if body.len() < text.len() && matches!(self, Self::Positional | Self::CrudeComments) {
            fail!(
                "line 1: the host rejects a file that starts with a byte-order mark; save it as plain UTF-8"
            );
        }
        let options = ParseOptions {
            allow_comments: !matches!(self, Self::StrictWithBom | Self::Positional),
            allow_trailing_commas: json5 || self == Self::Comments,
            allow_missing_commas: false,
            allow_loose_object_property_names: json5,
            allow_single_quoted_strings: json5,
            allow_hexadecimal_numbers: json5,
            allow_unary_plus_numbers: json5,
            allow_bare_decimal_point_numbers: json5,
            allow_non_finite_numbers: json5,
            allow_extended_string_escapes: json5,
        };
        let rejected = |line, why: &dyn std::fmt::Display| {
            Error::Plain(format!(
                "line {line}: {why}, so the host rejects this file; correct that line and run this again"
            ))
        };
        let root = CstRootNode::parse(body, &options)
            .map_err(|error| rejected(error.line_display(), error.kind()))?;
        if root.value().is_some() && root.object_value().is_none() {
            let blank_lines = body[..body.len() - body.trim_start().len()].matches('\n').count();
            return Err(rejected(blank_lines + 1, &"The top level is not an object, { … }"));
        }
        // The parser lets some comments through whatever it is told.
        let fault = |node: &CstNode| match node.as_string_lit() {
            Some(string) if self == Self::CrudeComments && string.raw_value().contains("//") => {
                Some("A string holds //, which is taken for a comment")
            }
            _ => {
                (node.is_comment() && !options.allow_comments).then_some("Comments are not allowed")
            }
        };
        let mut line = 1;
        for leaf in leaves(root.children()) {
            if let Some(why) = fault(&leaf) {
                return Err(rejected(line, &why));
            }
            line += leaf.to_string().matches('\n').count();
        }
        Ok(root)
    }
}

fn leaves(nodes: Vec<CstNode>) -> Vec<CstNode> {
    nodes
        .into_iter()
        .flat_map(
            |node| if node.children().is_empty() { vec![node] } else { leaves(node.children()) },
        )
        .collect()
}

pub fn line_of(text: &str, needle: &str) -> usize {
    text.split(needle).next().unwrap_or_default().matches('\n').count() + 1
}

//! The kinds of JSON that the hosts accept. The editor takes any of them, so a file is first
//! checked as its host would check it.

use std::fmt::Display;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstRootNode};
use serde::{Deserialize, Serialize};

use crate::util::error::{Error, Result, fail};
use crate::util::files::BOM;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// Claude Code: strict, but a byte-order mark is allowed.
    StrictWithBom,
    /// Codex: strict. It knows a hook by its index, so removing one must not move those after it.
    Positional,
    /// Cursor: comments are cut without regard to quotes, so no string may hold `//`.
    CrudeComments,
    /// Gemini CLI: comments, but no trailing commas.
    CommentsOnly,
    /// Copilot and `OpenCode`: comments and trailing commas.
    Comments,
    /// `OpenClaw`. As the laxest dialect, it also reads a file whose dialect does not matter.
    Json5,
}

impl Dialect {
    pub fn parse(self, text: &str) -> Result<CstRootNode> {
        if text.starts_with(BOM) && matches!(self, Self::Positional | Self::CrudeComments) {
            fail!(
                "line 1: the host rejects a file that starts with a byte-order mark; save it as \
                 plain UTF-8"
            );
        }
        let body = text.trim_start_matches(BOM);
        let root = CstRootNode::parse(body, &self.options())
            .map_err(|error| rejected(error.line_display(), error.kind()))?;
        if root.value().is_some() && root.object_value().is_none() {
            let leading_space = &body[..body.len() - body.trim_start().len()];
            let line = leading_space.matches('\n').count() + 1;
            return Err(rejected(line, "The top level is not an object, { … }"));
        }
        let mut line = 1;
        for leaf in leaves(root.children()) {
            if let Some(why) = self.fault_in(&leaf) {
                return Err(rejected(line, why));
            }
            line += leaf.to_string().matches('\n').count();
        }
        Ok(root)
    }

    fn allows_comments(self) -> bool {
        !matches!(self, Self::StrictWithBom | Self::Positional)
    }

    fn options(self) -> ParseOptions {
        let json5 = self == Self::Json5;
        ParseOptions {
            allow_comments: self.allows_comments(),
            allow_trailing_commas: json5 || self == Self::Comments,
            allow_missing_commas: false,
            allow_loose_object_property_names: json5,
            allow_single_quoted_strings: json5,
            allow_hexadecimal_numbers: json5,
            allow_unary_plus_numbers: json5,
            allow_bare_decimal_point_numbers: json5,
            allow_non_finite_numbers: json5,
            allow_extended_string_escapes: json5,
        }
    }

    /// Why the host would reject something that the parser accepted.
    fn fault_in(self, leaf: &CstNode) -> Option<&'static str> {
        if self == Self::CrudeComments
            && let Some(string) = leaf.as_string_lit()
            && string.raw_value().contains("//")
        {
            return Some("A string holds //, which is taken for a comment");
        }
        // The parser lets some comments through whatever its options say.
        if leaf.is_comment() && !self.allows_comments() {
            return Some("Comments are not allowed");
        }
        None
    }
}

fn rejected(line: usize, why: impl Display) -> Error {
    Error::Plain(format!(
        "line {line}: {why}, so the host rejects this file; correct that line and run this again"
    ))
}

fn leaves(nodes: Vec<CstNode>) -> Vec<CstNode> {
    let mut found = Vec::new();
    for node in nodes {
        let children = node.children();
        if children.is_empty() {
            found.push(node);
        } else {
            found.extend(leaves(children));
        }
    }
    found
}

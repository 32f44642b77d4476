//! What a host asks of the user, while its agent stands still.

use serde::{Deserialize, Serialize};

use super::tool::Tool;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RequestKind {
    #[default]
    Permission,
    /// A question for the user. Its text is never read.
    Question,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub kind: RequestKind,
    /// The command or the path that a permission is for, as it may be stored. It may be empty.
    pub label: String,
    /// The `Tool::call` of the call that waits, if the host names it.
    pub call: Option<u32>,
    /// Set if the host will report the user's reply, under this id. Only OpenCode and Hermes do.
    pub reply_id: Option<u32>,
}

impl Request {
    pub fn question() -> Self {
        Self { kind: RequestKind::Question, ..Self::default() }
    }

    pub fn permission_for(tool: &Tool) -> Self {
        let label = if tool.label.is_empty() { &tool.name } else { &tool.label };
        Self { label: label.clone(), call: Some(tool.call), ..Self::default() }
    }
}

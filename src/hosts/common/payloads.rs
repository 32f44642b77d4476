//! The parts of a payload that several hosts spell the same way.

use serde::Deserialize;
use serde_json::Value;

/// Claude Code, Codex, Cursor, Gemini CLI and OpenClaw.
#[derive(Default, Deserialize)]
pub struct Prompt<'a> {
    pub prompt: &'a str,
}

/// Claude Code, Codex and Cursor.
#[derive(Default, Deserialize)]
pub struct ToolCall<'a> {
    pub tool_use_id: Option<Value>,
    pub tool_name: &'a str,
    pub tool_input: Value,
}

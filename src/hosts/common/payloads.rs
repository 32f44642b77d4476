//! The parts of a payload that several hosts spell the same way.

use serde::Deserialize;
use serde_json::Value;

use crate::hosts::Decoded;

/// Claude Code, Codex, Cursor, Gemini CLI and OpenClaw.
#[derive(Default, Deserialize)]
pub struct Prompt<'a> {
    pub prompt: &'a str,
}

/// Claude Code and Codex.
#[derive(Default, Deserialize)]
pub struct Stop<'a> {
    pub last_assistant_message: Option<&'a str>,
    pub stop_hook_active: bool,
}

impl Stop<'_> {
    pub fn add_to(&self, decoded: &mut Decoded, interrupted: bool) {
        let answer = self.last_assistant_message.unwrap_or_default();
        decoded.add_stop(self.stop_hook_active, answer, interrupted);
    }
}

/// Claude Code, Codex and Cursor.
#[derive(Default, Deserialize)]
pub struct ToolCall<'a> {
    pub tool_use_id: Option<Value>,
    pub tool_name: &'a str,
    pub tool_input: Value,
}

/// Claude Code, Gemini CLI and Copilot CLI.
#[derive(Default, Deserialize)]
pub struct Notification<'a> {
    pub notification_type: Option<&'a str>,
    /// Only Gemini CLI says what it asks about.
    pub details: Option<Value>,
}

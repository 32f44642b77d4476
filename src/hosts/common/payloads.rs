//! The parts of a payload that several hosts spell the same way.

use serde::Deserialize;
use serde_json::Value;

use crate::hosts::Decoded;
use crate::model::event::TurnEnd;

/// Claude Code and Qwen Code.
#[derive(Default, Deserialize)]
pub struct Common<'a> {
    pub session_id: &'a str,
    pub cwd: Option<&'a str>,
    pub agent_id: Option<&'a str>,
    pub transcript_path: Option<&'a str>,
}

/// Our shims in OpenClaw and pi send the host's own event under this key.
#[derive(Default, Deserialize)]
pub struct With<T> {
    pub event: T,
}

/// Claude Code, Codex, Cursor, Gemini CLI, OpenClaw and pi.
#[derive(Default, Deserialize)]
pub struct Prompt<'a> {
    pub prompt: &'a str,
}

/// Claude Code, Codex and Qwen Code.
#[derive(Default, Deserialize)]
pub struct Stop<'a> {
    pub last_assistant_message: Option<&'a str>,
    pub stop_hook_active: bool,
}

impl Stop<'_> {
    pub fn add_to(&self, decoded: &mut Decoded, interrupted: bool) {
        let answer = self.last_assistant_message.unwrap_or_default();
        decoded.add_stop(self.stop_hook_active, answer, TurnEnd::interrupted_if(interrupted));
    }
}

/// Claude Code, Codex, Cursor and Qwen Code.
#[derive(Default, Deserialize)]
pub struct ToolCall<'a> {
    pub tool_use_id: Option<Value>,
    pub tool_name: &'a str,
    pub tool_input: Value,
}

/// Claude Code, Gemini CLI, Copilot CLI and Qwen Code.
#[derive(Default, Deserialize)]
pub struct Notification<'a> {
    pub notification_type: Option<&'a str>,
    /// Only Gemini CLI says what it asks about.
    pub details: Option<Value>,
}

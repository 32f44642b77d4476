//! One run of a plugin's program: what it is given, and what it prints.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::answer::{Answer, Asked, Reading};
use super::claude_code;
use super::event::PluginEvent;
use super::manifest::{Format, Plugin};
use super::message::{Message, Origin};
use crate::model::tool::Tool;
use crate::util::error::Result;
use crate::util::process;

const MAX_OUTPUT_BYTES: usize = 64 * 1024;
/// A linter may print much.
const MAX_CLAUDE_CODE_OUTPUT_BYTES: usize = 4 << 20;

/// What a plugin is asked in one run.
pub struct Task<'a> {
    pub event: PluginEvent,
    pub input: Value,
    pub tool: Option<&'a Tool>,
    pub was_interrupted: bool,
    /// How many inputs the event comes to, such as the files of a patch, whether or not the
    /// plugin's matcher takes them all.
    pub parts: usize,
}

impl<'a> Task<'a> {
    pub fn of(message: &Message<'a>, input: Value, parts: usize) -> Self {
        let was_interrupted = message.event.cuts_the_turn_off();
        Self { event: message.name, input, tool: message.tool(), was_interrupted, parts }
    }
}

/// The runs that these messages call for, in order.
pub fn tasks<'a>(plugin: &Plugin, origin: &Origin, messages: &[Message<'a>]) -> Vec<Task<'a>> {
    match plugin.format {
        Format::InnerOs => {
            let wanted =
                messages.iter().filter(|message| plugin.wants(message.name, message.tool()));
            wanted.map(|message| Task::of(message, message.to_json(origin), 1)).collect()
        }
        Format::ClaudeCode => claude_code::input::tasks(plugin, origin, messages),
    }
}

pub struct Run {
    format: Format,
    finished: Result<process::Finished>,
    /// The script wrote to `CLAUDE_ENV_FILE`, on a host that reads none.
    has_set_variables: bool,
}

impl Run {
    pub fn new(plugin: &Plugin, origin: &Origin, task: &Task, time: Duration) -> Self {
        let mut variables = None;
        let finished = plugin.command(origin.home).and_then(|mut command| {
            let mut max_output = MAX_OUTPUT_BYTES;
            if plugin.format == Format::ClaudeCode {
                max_output = MAX_CLAUDE_CODE_OUTPUT_BYTES;
                variables = claude_code::environment::set(&mut command, plugin, origin, task)?;
            }
            process::run_tethered(command, &format!("{}\n", task.input), time, max_output)
        });
        let is_written = |path: &Path| path.metadata().is_ok_and(|file| file.len() > 0);
        Self {
            format: plugin.format,
            finished,
            has_set_variables: variables.is_some_and(|path| is_written(&path)),
        }
    }

    /// What it answered, for `plugin test`.
    pub fn answer(&self) -> Option<Value> {
        let finished = self.finished.as_ref().ok()?;
        match self.format {
            Format::InnerOs if finished.status.success() => {
                Answer::parse(&finished.stdout).ok().map(|answer| json!(answer))
            }
            Format::InnerOs => None,
            Format::ClaudeCode => Some(json!({
                "exit_code": finished.status.code(),
                "stdout": finished.stdout,
                "stderr": finished.stderr,
            })),
        }
    }

    pub fn read(self, asked: &Asked) -> Result<Reading> {
        let mut reading = match self.format {
            Format::InnerOs => Answer::parse(&self.finished?.successful()?.stdout)?.read(asked),
            Format::ClaudeCode => claude_code::output::read(&self.finished?, asked)?,
        };
        if self.has_set_variables {
            reading.cannot_use("CLAUDE_ENV_FILE", asked, "only Claude Code reads it");
        }
        Ok(reading)
    }
}

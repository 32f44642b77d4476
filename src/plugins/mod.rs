//! The user's plugins: any executable that reads one JSON object and may answer with another, in
//! our host-neutral format or in Claude Code's.

mod answer;
mod claude_code;
pub mod event;
pub mod manifest;
pub mod message;

use std::thread;
use std::time::{Duration, Instant};

pub use answer::Reading;
use answer::{Answer, Asked};
use manifest::{Format, Plugin};
use message::{Message, Origin};
use serde_json::{Value, json};

use crate::config::layout::Store;
use crate::config::voice::wording::Wording;
use crate::engine::Effect;
use crate::model::event::Event;
use crate::store::log;
use crate::util::error::Result;
use crate::util::{files, process};

const MAX_OUTPUT_BYTES: usize = 64 * 1024;
/// A linter may print much.
const MAX_CLAUDE_CODE_OUTPUT_BYTES: usize = 4 << 20;
const MAX_RUNS_AT_ONCE: usize = 8;
/// Hosts give a hook little time as they exit.
const TIME_AT_SESSION_END: Duration = Duration::from_millis(500);

/// Each plugin by its name. They come only from the user's own folder, since a project's could
/// come with a clone.
pub fn installed(store: &Store) -> Vec<(String, Result<Plugin>)> {
    let mut plugins = Vec::new();
    for folder in files::list(&store.plugins()) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if folder.is_dir() && !name.starts_with('.') {
            plugins.push((name, Plugin::load(&folder)));
        }
    }
    plugins
}

/// Those that can be read, and that run on this host.
pub fn usable(store: &Store, host: &str) -> Vec<Plugin> {
    let plugins = installed(store).into_iter().filter_map(|(_, plugin)| plugin.ok());
    plugins.filter(|plugin| plugin.runs_on(host)).collect()
}

/// Runs the plugins side by side. One that fails is logged, and that is all.
pub fn consult(store: &Store, words: &Wording, origin: &Origin, events: &[Event]) -> Vec<Effect> {
    if events.is_empty() {
        return Vec::new();
    }
    let plugins = installed(store);
    if plugins.is_empty() {
        return Vec::new();
    }
    let messages: Vec<_> = events.iter().flat_map(Message::about).collect();
    let mut effects = Vec::new();
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for (name, plugin) in &plugins {
            match plugin {
                Ok(plugin)
                    if plugin.runs_on(origin.host)
                        && messages.iter().any(|one| plugin.wants(one)) =>
                {
                    threads.push((name, scope.spawn(|| run_all(plugin, origin, &messages))));
                }
                Ok(_) => {}
                Err(error) => log::write(store, &format!("plugin {name}"), error),
            }
        }
        for (name, thread) in threads {
            for run in thread.join().unwrap_or_default() {
                let source = format!("plugin {name}");
                match run.read(name, origin, words) {
                    Ok(reading) => {
                        effects.extend(reading.effects);
                        for complaint in reading.unused {
                            log::write(store, &source, complaint);
                        }
                    }
                    Err(error) => log::write(store, &source, error),
                }
            }
        }
    });
    effects
}

/// One run of a plugin's program.
pub struct Run<'a> {
    format: Format,
    message: &'a Message<'a>,
    pub input: Value,
    finished: Result<process::Finished>,
}

/// What the plugin is given of a message. It may be nothing, or for Claude Code's format several.
pub fn inputs(plugin: &Plugin, origin: &Origin, message: &Message) -> Vec<Value> {
    match plugin.format {
        Format::InnerOs => vec![message.to_json(origin)],
        Format::ClaudeCode => claude_code::input::payloads(message, origin, &plugin.matcher),
    }
}

/// All of a plugin's runs in one hook call share its time.
fn run_all<'a>(plugin: &Plugin, origin: &Origin, messages: &'a [Message]) -> Vec<Run<'a>> {
    let deadline = Instant::now() + time_for(plugin, origin, messages);
    let mut runs = Vec::new();
    for message in messages.iter().filter(|message| plugin.wants(message)) {
        // The files of one patch go side by side, so that each has nearly all the time.
        for batch in inputs(plugin, origin, message).chunks(MAX_RUNS_AT_ONCE) {
            let time_left = deadline.saturating_duration_since(Instant::now());
            let run = |input: &Value| Run::new(plugin, origin, message, input.clone(), time_left);
            thread::scope(|scope| {
                let threads: Vec<_> =
                    batch.iter().map(|input| scope.spawn(|| run(input))).collect();
                runs.extend(threads.into_iter().filter_map(|thread| thread.join().ok()));
            });
        }
    }
    runs
}

pub fn time_for(plugin: &Plugin, origin: &Origin, messages: &[Message]) -> Duration {
    let time = plugin.time_in(origin.hook);
    let is_ending = messages.iter().any(|message| matches!(message.event, Event::SessionEnded));
    if is_ending { time.min(TIME_AT_SESSION_END) } else { time }
}

impl<'a> Run<'a> {
    pub fn new(
        plugin: &Plugin,
        origin: &Origin,
        message: &'a Message,
        input: Value,
        time: Duration,
    ) -> Self {
        // Whole milliseconds read better in the message about a timeout.
        let time = Duration::from_millis(time.as_millis() as u64);
        let max_output = match plugin.format {
            Format::InnerOs => MAX_OUTPUT_BYTES,
            Format::ClaudeCode => MAX_CLAUDE_CODE_OUTPUT_BYTES,
        };
        let command = plugin.command(origin.project, origin.home);
        let finished = command.and_then(|command| {
            process::run_tethered(command, &format!("{input}\n"), time, max_output)
        });
        Self { format: plugin.format, message, input, finished }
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

    pub fn read(self, plugin: &str, origin: &Origin, words: &Wording) -> Result<Reading> {
        let was_interrupted = matches!(self.message.event, Event::TurnEnded { interrupted: true });
        let asked = Asked { plugin, event: self.message.name, was_interrupted, origin, words };
        match self.format {
            Format::InnerOs => {
                Ok(Answer::parse(&self.finished?.successful()?.stdout)?.read(&asked))
            }
            Format::ClaudeCode => claude_code::output::read(&self.finished?, &asked),
        }
    }
}

//! The user's plugins: any executable that reads one host-neutral JSON object and may answer with
//! another.

pub mod event;
pub mod manifest;
pub mod wire;

use std::thread;
use std::time::{Duration, Instant};

use event::PluginEvent;
use manifest::Plugin;
use serde_json::Value;
pub use wire::Origin;
use wire::{Answer, Message};

use crate::config::layout::Store;
use crate::config::voice::wording::Wording;
use crate::engine::Effect;
use crate::model::event::Event;
use crate::store::log;
use crate::util::error::Result;
use crate::util::{files, process};

const MAX_OUTPUT_BYTES: usize = 64 * 1024;

/// How long all plugins together may take. Hosts give a hook little time as they exit.
pub fn deadline_for(events: &[Event]) -> Duration {
    if events.iter().any(|event| matches!(event, Event::SessionEnded)) {
        Duration::from_millis(500)
    } else {
        Duration::from_secs(2)
    }
}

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

/// Whether a plugin wants to see calls before they run.
pub fn any_gate(store: &Store) -> bool {
    installed(store).iter().any(|(_, plugin)| plugin.as_ref().is_ok_and(Plugin::needs_gate))
}

/// Runs the plugins side by side under one deadline. One that fails is logged, and that is all.
pub fn consult(store: &Store, words: &Wording, origin: &Origin, events: &[Event]) -> Vec<Effect> {
    if events.is_empty() {
        return Vec::new();
    }
    let plugins = installed(store);
    if plugins.is_empty() {
        return Vec::new();
    }
    let round = Round {
        store,
        origin,
        messages: events.iter().flat_map(Message::about).collect(),
        deadline: Instant::now() + deadline_for(events),
    };
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for (name, plugin) in &plugins {
            match plugin {
                Ok(plugin) => threads.push((name, scope.spawn(|| round.ask(name, plugin)))),
                Err(error) => log::write(store, &format!("plugin {name}"), error),
            }
        }
        let mut effects = Vec::new();
        for (name, thread) in threads {
            for (event, answer) in thread.join().unwrap_or_default() {
                effects.extend(answer.effects(name, event, words));
            }
        }
        effects
    })
}

/// What every plugin is asked in one hook call.
struct Round<'a> {
    store: &'a Store,
    origin: &'a Origin<'a>,
    messages: Vec<Message<'a>>,
    deadline: Instant,
}

impl Round<'_> {
    fn ask(&self, name: &str, plugin: &Plugin) -> Vec<(PluginEvent, Answer)> {
        let mut answers = Vec::new();
        for message in self.messages.iter().filter(|message| plugin.wants(message)) {
            let time_left = self.deadline.saturating_duration_since(Instant::now());
            // Whole milliseconds read better in the message about a timeout.
            let time_left = Duration::from_millis(time_left.as_millis() as u64);
            match run(plugin, &message.to_json(self.origin), time_left) {
                Ok(answer) => answers.push((message.name, answer)),
                Err(error) => log::write(self.store, &format!("plugin {name}"), error),
            }
        }
        answers
    }
}

pub fn run(plugin: &Plugin, message: &Value, time: Duration) -> Result<Answer> {
    let finished = process::run(plugin.command(), &format!("{message}\n"), time, MAX_OUTPUT_BYTES)?;
    Answer::parse(&finished.successful()?.stdout)
}

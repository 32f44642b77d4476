//! The user's plugins: any executable that reads one host-neutral JSON object and may answer with another.

pub mod manifest;
pub mod wire;

use std::thread;
use std::time::{Duration, Instant};

use manifest::Plugin;
use serde_json::Value;
pub use wire::Origin;
use wire::{Answer, Message};

use crate::error::Result;
use crate::event::Event;
use crate::handlers::Effects;
use crate::store::{Store, files, log};
use crate::voice::wording::Wording;

const MAX_OUTPUT: usize = 64 * 1024;

/// Hosts give a hook little time as they exit.
pub fn deadline_for(events: &[Event]) -> Duration {
    Duration::from_millis(if events.iter().any(|event| matches!(event, Event::SessionEnded)) { 500 } else { 2000 })
}

/// Only ever from the user's own folder: a project comes with a clone.
pub fn installed(store: &Store) -> Vec<(String, Result<Plugin>)> {
    let folders = files::list(&store.plugins()).into_iter().filter(|path| path.is_dir());
    let named = folders.filter_map(|folder| Some((folder.file_name()?.to_string_lossy().into_owned(), folder)));
    named.filter(|(name, _)| !name.starts_with('.')).map(|(name, folder)| (name, Plugin::load(&folder))).collect()
}

/// Runs the plugins side by side under one deadline. One that fails is logged, and that is all.
pub fn consult(store: &Store, words: &Wording, origin: &Origin, events: &[Event]) -> Effects {
    let plugins = if events.is_empty() { vec![] } else { installed(store) };
    if plugins.is_empty() {
        return vec![];
    }
    let deadline = Instant::now() + deadline_for(events);
    let messages: Vec<_> = events.iter().flat_map(Message::about).collect();
    let ask = |name: &str, plugin: &Result<Plugin>| -> Vec<(&Message, Answer)> {
        let complain = |error: &_| log::write(store, &format!("plugin {name}"), error);
        let Ok(plugin) = plugin.as_ref().map_err(complain) else { return vec![] };
        let wanted = messages.iter().filter(|message| plugin.wants(message));
        let answers = wanted.map(|message| {
            let left = Duration::from_millis(deadline.saturating_duration_since(Instant::now()).as_millis() as u64);
            run(plugin, &message.to_json(origin), left).map(|answer| (message, answer))
        });
        answers.filter_map(|answer| answer.map_err(|error| complain(&error)).ok()).collect()
    };
    thread::scope(|scope| {
        let running: Vec<_> = plugins.iter().map(|(name, plugin)| (name, scope.spawn(|| ask(name, plugin)))).collect();
        let answers = running
            .into_iter()
            .flat_map(|(name, thread)| thread.join().into_iter().flatten().map(move |it| (name, it)));
        answers.flat_map(|(name, (message, answer))| answer.effects(name, message, words)).collect()
    })
}

pub fn run(plugin: &Plugin, message: &Value, time: Duration) -> Result<Answer> {
    let finished = crate::process::run(plugin.command(), &format!("{message}\n"), time, MAX_OUTPUT)?;
    Answer::parse(&finished.successful()?.stdout)
}

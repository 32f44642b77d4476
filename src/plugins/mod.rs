//! The user's plugins: any executable that reads one JSON object and may answer with another, in
//! our host-neutral format or in Claude Code's.

mod answer;
mod claude_code;
pub mod event;
pub mod manifest;
pub mod message;
mod run;

use std::thread;
use std::time::{Duration, Instant};

pub use answer::Asked;
use answer::Reading;
use manifest::{Plugin, TIME_AT_SESSION_END};
use message::{Message, Origin};
pub use run::{Run, Task, tasks};

use crate::config::layout::Store;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::Wording;
use crate::engine::{Effect, rules};
use crate::model::event::Event;
use crate::model::reply::Verdict;
use crate::store::log;
use crate::util::error::{Error, Result};
use crate::util::files;
use crate::util::text::excerpt;

/// What every host leaves for plugins, also with the hooks of an earlier release.
const TIME_ON_ANY_HOST: Duration = Duration::from_secs(2);
/// Of a hook's time, this much is kept for our own work, and for a shim's.
const OWN_TIME: Duration = Duration::from_millis(2500);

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

/// Whether some plugin is to see each call on this host before it runs.
pub fn is_any_a_guard(store: &Store, host: &str) -> bool {
    let mut plugins = installed(store).into_iter().filter_map(|(_, plugin)| plugin.ok());
    plugins.any(|plugin| plugin.runs_on(host) && plugin.is_a_guard())
}

/// Runs the plugins side by side. The user is told of one that does not load or that fails.
/// `hook_limit` says how long the host waits for this hook, and is asked only if that may matter.
pub fn consult(
    words: &Wording,
    origin: &Origin,
    events: &[Event],
    hook_limit: impl Fn() -> Duration,
) -> Vec<Effect> {
    let messages: Vec<_> = events.iter().flat_map(Message::about).collect();
    let mut effects = Vec::new();
    let mut visits = Vec::new();
    for (name, plugin) in installed(origin.store) {
        match plugin {
            Ok(plugin) if plugin.runs_on(origin.host) => {
                let tasks = tasks(&plugin, origin, &messages);
                if !tasks.is_empty() {
                    visits.push(Visit { name, plugin, tasks, origin, words });
                }
            }
            Ok(_) => {}
            Err(error) => {
                let cause = excerpt(&error.cause(), 200);
                let cause = cause.trim_end_matches('.');
                let text =
                    words.say(Phrase::PluginNotLoaded, &[("name", &name), ("cause", &cause)]);
                effects.push(Effect::warning(("plugin", &name), excerpt(&text, 400)));
                log::write(origin.store, &format!("plugin {name}"), error);
            }
        }
    }
    if visits.is_empty() {
        return effects;
    }
    let time = Time::for_all(&visits, events, hook_limit);
    thread::scope(|scope| {
        let threads: Vec<_> = visits.iter().map(|visit| scope.spawn(|| visit.run(time))).collect();
        effects.extend(threads.into_iter().flat_map(|thread| thread.join().unwrap_or_default()));
    });
    effects.extend(refuse_rival_arguments(&effects, words));
    let is_gate = messages.iter().any(|message| message.name.is_gate());
    let has_a_say =
        |effect: &Effect| matches!(effect, Effect::Verdict(_) | Effect::NewArguments { .. });
    if is_gate && !effects.iter().any(has_a_say) {
        effects.push(Effect::PassedByPlugins);
    }
    effects
}

/// Of two plugins that change one call in different ways, one would be ignored.
fn refuse_rival_arguments(effects: &[Effect], words: &Wording) -> Option<Effect> {
    let mut all = effects.iter().filter_map(|effect| match effect {
        Effect::NewArguments { arguments, .. } => Some(arguments),
        _ => None,
    });
    let first = all.next()?;
    let differs = all.any(|other| other != first);
    differs.then(|| Effect::Verdict(Verdict::Deny(words.word(Phrase::RivalRewrites))))
}

/// When the plugins of one hook call must have ended.
#[derive(Clone, Copy)]
struct Time {
    deadline: Instant,
    /// The host's limit, if it is less than a plugin may ask for.
    short_limit: Option<Duration>,
}

impl Time {
    fn for_all(visits: &[Visit], events: &[Event], hook_limit: impl Fn() -> Duration) -> Self {
        let wanted = |visit: &Visit| visit.plugin.timeout.saturating_mul(visit.tasks.len() as u32);
        let mut short_limit = None;
        let time = if events.iter().any(|event| matches!(event, Event::SessionEnded)) {
            TIME_AT_SESSION_END
        } else if events.iter().any(Event::cuts_the_turn_off)
            || visits.iter().all(|visit| wanted(visit) <= TIME_ON_ANY_HOST)
        {
            TIME_ON_ANY_HOST
        } else {
            let limit = hook_limit();
            short_limit = Some(limit).filter(|limit| *limit < manifest::MAX_TIMEOUT);
            limit.saturating_sub(OWN_TIME).max(TIME_ON_ANY_HOST)
        };
        Self { deadline: Instant::now() + time, short_limit }
    }

    /// In whole tenths of a second, which read better in the message about a timeout.
    fn left(self) -> Duration {
        let left = self.deadline.saturating_duration_since(Instant::now());
        Duration::from_millis(left.as_millis().div_ceil(100) as u64 * 100)
    }
}

/// All that one plugin is asked in one hook call.
struct Visit<'a> {
    name: String,
    plugin: Plugin,
    tasks: Vec<Task<'a>>,
    origin: &'a Origin<'a>,
    words: &'a Wording,
}

impl Visit<'_> {
    /// One run after another, since a script such as `git add` must not meet itself.
    fn run(&self, time: Time) -> Vec<Effect> {
        let mut effects = Vec::new();
        let mut allowed = 0;
        for task in &self.tasks {
            let asked = Asked::new(&self.name, &self.plugin, task, self.origin, self.words);
            if task.event.is_gate() && task.tool.is_some_and(|tool| tool.is_too_large) {
                return rules::refuse_as_too_large(self.words).into();
            }
            let given = time.left().min(self.plugin.timeout);
            match Run::new(&self.plugin, self.origin, task, given).read(&asked) {
                Ok(reading) => effects.extend(self.take(&asked, reading, &mut allowed)),
                Err(error) => {
                    let is_cut_short = given < self.plugin.timeout && time.left().is_zero();
                    effects.push(self.warn(
                        &asked,
                        &error,
                        time.short_limit.filter(|_| is_cut_short),
                    ));
                    if is_cut_short {
                        effects.extend(self.refuse_the_rest(&asked));
                        break;
                    }
                }
            }
            if effects.iter().any(|effect| matches!(effect, Effect::Verdict(Verdict::Deny(_)))) {
                break;
            }
        }
        // To allow one file of a patch says nothing of the others.
        if allowed > 0 && self.tasks.iter().all(|task| task.parts <= allowed) {
            effects.push(Effect::Verdict(Verdict::Allow));
        }
        effects
    }

    fn take(&self, asked: &Asked, reading: Reading, allowed: &mut usize) -> Vec<Effect> {
        let Reading { mut effects, unused, allows } = reading;
        *allowed += usize::from(allows);
        if !unused.is_empty() && asked.event.is_gate() {
            let text = self.words.say(Phrase::PluginIgnored, &[("name", &asked.short_name())]);
            effects.push(Effect::warning(("plugin", &self.name), text));
        }
        for complaint in unused {
            log::write(self.origin.store, &format!("plugin {}", self.name), complaint);
        }
        effects
    }

    fn warn(&self, asked: &Asked, error: &Error, short_limit: Option<Duration>) -> Effect {
        log::write(self.origin.store, &format!("plugin {}", self.name), error);
        let name = asked.short_name();
        // What follows a colon may be the plugin's own words, which may quote anything.
        let cause = error.cause();
        let cause = cause.split([':', '(']).next().unwrap_or_default().trim();
        let text = match short_limit {
            Some(limit) => self
                .words
                .say(Phrase::PluginCutShort, &[("name", &name), ("seconds", &limit.as_secs())]),
            None => self.words.say(
                Phrase::PluginFailed,
                &[("name", &name), ("event", &asked.event.name()), ("cause", &cause)],
            ),
        };
        Effect::warning(("plugin", &self.name), text)
    }

    /// The files of a patch that a guard had no time for must not pass unseen.
    fn refuse_the_rest(&self, asked: &Asked) -> Option<Effect> {
        let count = self.tasks.iter().map(|task| task.parts).max()?;
        let reason = asked.sign(&self.words.say(Phrase::PluginOutOfTime, &[("count", &count)]));
        (asked.event.is_gate() && count > 1).then_some(Effect::Verdict(Verdict::Deny(reason)))
    }
}

//! `plugin`

use std::time::Instant;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::help::one_of;
use super::{App, Output};
use crate::app::report::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, paint, wrap_indented};
use crate::config::settings::{NAME_RULE, is_name};
use crate::model::alarm::AlarmRule;
use crate::model::event::Event;
use crate::model::mood::Mood;
use crate::model::tool::Tool;
use crate::plugins::event::PluginEvent;
use crate::plugins::wire::Message;
use crate::plugins::{self, Origin, manifest};
use crate::shell;
use crate::store::owned;
use crate::util::error::{Error, Result, fail};
use crate::util::files;
use crate::util::text::label;

const SAMPLE_SCRIPT: &str = include_str!("../../samples/plugin/run.sh");
const SAMPLE_MANIFEST: &str = include_str!("../../samples/plugin/plugin.toml");

/// Write a hook once, for every host
#[derive(Args)]
#[command(after_help = "Examples:\n  inner-os plugin new mine\n  \
    inner-os plugin test mine --event pre-tool --command 'rm -rf build'")]
pub struct Plugin {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// The installed plugins
    List,
    /// Start a plugin of your own
    New { name: String },
    /// Run a plugin on a sample of each of its events
    Test {
        name: String,
        /// Only this event
        #[arg(long, value_parser = one_of(PluginEvent::ALL), ignore_case = true)]
        event: Option<PluginEvent>,
        /// The command in the sample tool call
        #[arg(long)]
        command: Option<String>,
    },
}

impl Plugin {
    pub fn run(self, app: &App) -> Result<Output> {
        match self.action.unwrap_or(Action::List) {
            Action::List => Ok(list(app)),
            Action::New { name } => new(app, &name),
            Action::Test { name, event, command } => test(app, &name, event, command.as_deref()),
        }
    }
}

fn list(app: &App) -> Output {
    let mut text = String::new();
    let mut report = Vec::new();
    for (name, loaded) in plugins::installed(&app.machine.store) {
        text += &format!("{}\n", paint(BOLD, &name));
        let mut entry = match loaded {
            Ok(plugin) => {
                let events: Vec<_> = plugin.events.iter().map(|event| event.name()).collect();
                text += &wrap_indented("  ", "", PLAIN, &plugin.description);
                text += &wrap_indented("  ", "", DIM, &events.join(", "));
                json!(plugin)
            }
            Err(error) => {
                text += &wrap_indented("  ", "", BAD, &error.to_string());
                json!({"error": error.to_string()})
            }
        };
        entry["name"] = name.into();
        report.push(entry);
    }
    if report.is_empty() {
        text += "No plugins. `inner-os plugin new NAME` starts one.";
    }
    Output::new(text, report)
}

fn new(app: &App, name: &str) -> Result<Output> {
    let store = &app.machine.store;
    if !is_name(name) {
        fail!("'{}' cannot name a plugin: use {NAME_RULE}", label(name));
    }
    let folder = store.plugins().join(name);
    let _lock = store.lock_for_edits()?;
    if folder.exists() {
        fail!("{} exists already", folder.display());
    }
    let script_path = folder.join("run.sh");
    let manifest_path = folder.join(manifest::FILE);
    owned::claim(store, &[script_path.clone(), manifest_path.clone()])?;
    files::write_atomic(&script_path, SAMPLE_SCRIPT, 0o700)?;
    files::write_private(&manifest_path, SAMPLE_MANIFEST)?;
    let text = format!(
        "Wrote {}\nTry it with: inner-os plugin test {}",
        app.machine.show(&folder),
        shlex::try_quote(name).unwrap_or_default()
    );
    Ok(Output::new(text, json!({"name": name, "path": folder.to_string_lossy()})))
}

/// The plugin with exactly this name, or else one whose name differs only in case.
fn find(app: &App, name: &str) -> Result<manifest::Plugin> {
    let mut installed = plugins::installed(&app.machine.store);
    let names: Vec<_> = installed.iter().map(|(known, _)| known.as_str()).collect();
    let exact = names.iter().position(|known| *known == name);
    let ignoring_case = names.iter().position(|known| known.eq_ignore_ascii_case(name));
    let Some(index) = exact.or(ignoring_case) else {
        return Err(Error::unknown("plugin", name, names));
    };
    let (_, plugin) = installed.swap_remove(index);
    plugin
}

fn test(
    app: &App,
    name: &str,
    only_event: Option<PluginEvent>,
    command: Option<&str>,
) -> Result<Output> {
    let plugin = find(app, name)?;
    let events = match only_event {
        Some(event) => vec![event],
        None => plugin.events.clone(),
    };
    let mut trials = Vec::new();
    for event in events {
        trials.push(Trial::run(app, &plugin, event, command)?);
    }
    let text: String = trials.iter().map(Trial::draw).collect();
    let report: Vec<_> = trials.iter().map(Trial::to_json).collect();
    let failed = trials.iter().any(|trial| trial.answer.is_err());
    Ok(Output { failed, ..Output::new(text, report) })
}

/// One run of a plugin on a sample event.
struct Trial {
    event: PluginEvent,
    input: Value,
    answer: Result<Value>,
    milliseconds: u128,
}

impl Trial {
    fn run(
        app: &App,
        plugin: &manifest::Plugin,
        event: PluginEvent,
        command: Option<&str>,
    ) -> Result<Self> {
        let sample = sample(event, command);
        let Some(message) = Message::about(&sample).find(|message| message.name == event) else {
            fail!("that command does not fire {}", event.name());
        };
        let input = message.to_json(&Origin {
            host: "sample",
            session: Some("sample"),
            project: &app.project,
            subagent: false,
        });
        let start = Instant::now();
        let deadline = plugins::deadline_for(&[sample]);
        let answer = plugins::run(plugin, &input, deadline).map(|answer| json!(answer));
        Ok(Self { event, input, answer, milliseconds: start.elapsed().as_millis() })
    }

    fn draw(&self) -> String {
        let time = paint(DIM, format!("({} ms)", self.milliseconds));
        let mut text = format!("{} {time}\n", paint(BOLD, self.event.name()));
        text += &wrap_indented("  in   ", "", DIM, &self.input.to_string());
        text += &match &self.answer {
            Ok(answer) => wrap_indented("  out  ", "", GOOD, &answer.to_string()),
            Err(error) => wrap_indented("  out  ", "", BAD, &error.to_string()),
        };
        text
    }

    fn to_json(&self) -> Value {
        json!({
            "event": self.event,
            "input": self.input,
            "answer": self.answer.as_ref().ok(),
            "error": self.answer.as_ref().err().map(ToString::to_string),
            "milliseconds": self.milliseconds,
        })
    }
}

fn sample_tool(command: Option<&str>, default: &str) -> Tool {
    shell::tool("Shell", command.unwrap_or(default))
}

fn sample(event: PluginEvent, command: Option<&str>) -> Event {
    match event {
        PluginEvent::SessionStart => Event::SessionStarted,
        PluginEvent::Prompt => Event::Prompt("Fix the failing test".into()),
        PluginEvent::PreTool => Event::ToolStarting(sample_tool(command, "make test")),
        PluginEvent::PreCommit => {
            Event::ToolStarting(sample_tool(command, "git commit -m 'Fix the test'"))
        }
        PluginEvent::PostTool => {
            Event::ToolFinished(sample_tool(command, "make test").exited(0, "3 passed"))
        }
        PluginEvent::PostToolFailure => {
            Event::ToolFinished(sample_tool(command, "make test").exited(2, "1 failed"))
        }
        PluginEvent::PreCompact => Event::Compacted,
        PluginEvent::PostResponse => Event::TurnEnded { interrupted: false },
        PluginEvent::Thought => Event::Aside("I may be fixing the wrong file.".into()),
        PluginEvent::Alarm => Event::Alarm {
            rule: AlarmRule::SameFailure,
            text: "The same failure came back 3 times.".into(),
        },
        PluginEvent::Mood => Event::MoodChanged(Mood::Stuck),
        PluginEvent::SessionEnd => Event::SessionEnded,
    }
}

//! `plugin`

use std::time::Instant;

use clap::{Args, Subcommand};
use serde_json::json;

use super::help::one_of;
use super::{App, Output};
use crate::app::report::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, paint, wrap_indented};
use crate::config::settings::{NAME_RULE, is_name};
use crate::model::alarm::AlarmRule;
use crate::model::event::Event;
use crate::model::mood::Mood;
use crate::plugins::event::PluginEvent;
use crate::plugins::wire::Message;
use crate::plugins::{self, Origin, manifest};
use crate::shell;
use crate::store::owned;
use crate::util::error::{Error, Result, fail};
use crate::util::files;

/// Write a hook once, for every host
#[derive(Args)]
#[command(
    after_help = "Examples:\n  inner-os plugin new mine\n  inner-os plugin test mine --event pre-tool --command 'rm -rf build'"
)]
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
    let (mut text, mut report) = (String::new(), Vec::new());
    for (name, plugin) in plugins::installed(&app.machine.store) {
        text += &format!("{}\n", paint(BOLD, &name));
        text += &match &plugin {
            Ok(plugin) => {
                wrap_indented("  ", "", PLAIN, &plugin.description)
                    + &wrap_indented(
                        "  ",
                        "",
                        DIM,
                        &plugin
                            .events
                            .iter()
                            .map(|event| event.name())
                            .collect::<Vec<_>>()
                            .join(", "),
                    )
            }
            Err(error) => wrap_indented("  ", "", BAD, &error.to_string()),
        };
        let mut entry =
            plugin.map_or_else(|error| json!({"error": error.to_string()}), |plugin| json!(plugin));
        entry["name"] = name.into();
        report.push(entry);
    }
    Output::new(
        if text.is_empty() {
            "No plugins. `inner-os plugin new NAME` starts one.".into()
        } else {
            text
        },
        report,
    )
}

fn new(app: &App, name: &str) -> Result<Output> {
    let folder = app.machine.store.plugins().join(name);
    if !is_name(name) {
        fail!("'{}' cannot name a plugin: use {NAME_RULE}", crate::util::text::label(name));
    }
    let _lock = app.machine.store.lock_for_edits()?;
    if folder.exists() {
        fail!("{} exists already", folder.display());
    }
    owned::claim(&app.machine.store, &[folder.join("run.sh"), folder.join(manifest::FILE)])?;
    files::write_atomic(
        &folder.join("run.sh"),
        include_str!("../../samples/plugin/run.sh"),
        0o700,
    )?;
    files::write_private(
        &folder.join(manifest::FILE),
        include_str!("../../samples/plugin/plugin.toml"),
    )?;
    let text = format!(
        "Wrote {}\nTry it with: inner-os plugin test {}",
        app.machine.show(&folder),
        shlex::try_quote(name).unwrap_or_default()
    );
    Ok(Output::new(text, json!({"name": name, "path": folder.to_string_lossy()})))
}

fn test(
    app: &App,
    name: &str,
    event: Option<PluginEvent>,
    command: Option<&str>,
) -> Result<Output> {
    let installed = plugins::installed(&app.machine.store);
    let unknown = Error::unknown("plugin", name, installed.iter().map(|(known, _)| known.as_str()));
    let is_exact = installed.iter().any(|(known, _)| known == name);
    let plugin = installed
        .into_iter()
        .find(|(known, _)| known == name || !is_exact && known.eq_ignore_ascii_case(name))
        .ok_or(unknown)?
        .1?;
    let origin =
        Origin { host: "sample", session: Some("sample"), project: &app.project, subagent: false };
    let (mut text, mut report, mut failed) = (String::new(), Vec::new(), false);
    for name in event.map_or_else(|| plugin.events.clone(), |event| vec![event]) {
        let event = sample(name, command);
        let Some(message) = Message::about(&event).find(|message| message.name == name) else {
            fail!("that command does not fire {}", name.name());
        };
        let (input, start) = (message.to_json(&origin), Instant::now());
        let answer = plugins::run(&plugin, &input, plugins::deadline_for(&[event]))
            .map(|answer| json!(answer));
        let milliseconds = start.elapsed().as_millis();
        text += &format!(
            "{} {}\n",
            paint(BOLD, name.name()),
            paint(DIM, format!("({milliseconds} ms)"))
        );
        text += &wrap_indented("  in   ", "", DIM, &input.to_string());
        text += &answer.as_ref().map_or_else(
            |error| wrap_indented("  out  ", "", BAD, &error.to_string()),
            |it| wrap_indented("  out  ", "", GOOD, &it.to_string()),
        );
        failed |= answer.is_err();
        let error = answer.as_ref().err().map(ToString::to_string);
        report.push(
            json!({"event": name, "input": input, "answer": answer.ok(), "error": error, "milliseconds": milliseconds}),
        );
    }
    Ok(Output { failed, ..Output::new(text, report) })
}

fn sample(event: PluginEvent, command: Option<&str>) -> Event {
    let tool = |usual| shell::tool("Shell", command.unwrap_or(usual));
    match event {
        PluginEvent::SessionStart => Event::SessionStarted,
        PluginEvent::Prompt => Event::Prompt("Fix the failing test".into()),
        PluginEvent::PreTool => Event::ToolStarting(tool("make test")),
        PluginEvent::PreCommit => Event::ToolStarting(tool("git commit -m 'Fix the test'")),
        PluginEvent::PostTool => Event::ToolFinished(tool("make test").exited(0, "3 passed")),
        PluginEvent::PostToolFailure => {
            Event::ToolFinished(tool("make test").exited(2, "1 failed"))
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

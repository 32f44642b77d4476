//! `plugin test`: runs a plugin on a sample of each of its events.

use std::time::Instant;

use serde::Serialize;
use serde_json::{Value, json};

use crate::app::report::terminal::{BAD, BOLD, DIM, GOOD, paint, wrap_indented};
use crate::cli::{App, Output};
use crate::config::voice::Voice;
use crate::engine::{Ledger, Place};
use crate::model::action::{How, Rewrite};
use crate::model::alarm::AlarmRule;
use crate::model::check::Ending;
use crate::model::event::{Event, TurnEnd};
use crate::model::mood::Mood;
use crate::model::route::{Delivery, Halts, Route};
use crate::model::tool::{Tool, ToolKind};
use crate::plugins::event::PluginEvent;
use crate::plugins::manifest::Plugin;
use crate::plugins::message::{Message, Origin, TurnSoFar};
use crate::plugins::{self, Asked, Run};
use crate::shell;
use crate::util::error::{Result, fail};
use crate::util::paths;

/// No project has it, so a plugin that changes files finds nothing to change.
const SAMPLE_FILE: &str = "inner-os-sample.py";
const SAMPLE_COMMAND: &str = "make test";

#[derive(Serialize)]
struct Trial {
    event: PluginEvent,
    input: Value,
    answer: Option<Value>,
    error: Option<String>,
    milliseconds: u128,
}

pub fn run(
    app: &App,
    name: &str,
    plugin: &Plugin,
    only_event: Option<PluginEvent>,
    command: Option<&str>,
) -> Result<Output> {
    let mut trials = Vec::new();
    for event in only_event.map_or_else(|| plugin.events.clone(), |event| vec![event]) {
        trials.push(Trial::run(app, name, plugin, event, command)?);
    }
    let text: String = trials.iter().map(Trial::draw).collect();
    let failed = trials.iter().any(|trial| trial.error.is_some());
    Ok(Output { code: failed.into(), ..Output::new(text, trials) })
}

impl Trial {
    fn run(
        app: &App,
        name: &str,
        plugin: &Plugin,
        event: PluginEvent,
        command: Option<&str>,
    ) -> Result<Self> {
        let call_with =
            |arguments: &Value| Some(shell::tool("Shell", arguments["command"].as_str()?));
        let payload = json!({"tool_input": {"command": command.unwrap_or(SAMPLE_COMMAND)}});
        let origin = origin(app, &payload, &call_with);
        let samples = samples(event, command, &origin.place);
        let mut messages: Vec<_> = samples.iter().flat_map(Message::about).collect();
        messages.retain(|message| message.name == event);
        if messages.is_empty() {
            fail!("that command does not fire {}", event.name());
        }
        // Where it would hear none of the samples, it is still shown what the user asked for.
        let mut tasks = plugins::tasks(plugin, &origin, &messages);
        if tasks.is_empty() {
            tasks = plugins::tasks(&plugin.hearing_only(event), &origin, &messages);
        }
        let Some(task) = tasks.first() else {
            fail!("its matcher takes none of the samples for {}", event.name());
        };
        let start = Instant::now();
        let run = Run::new(plugin, &origin, task, plugin.time_at(event));
        let milliseconds = start.elapsed().as_millis();
        let (input, answer) = (task.input.clone(), run.answer());
        let words = Voice::new(&app.machine.store, app.settings()).words;
        let error = match run.read(&Asked::new(name, plugin, task, &origin, &words)) {
            Ok(reading) if reading.unused.is_empty() => None,
            Ok(reading) => Some(reading.unused.join("; ")),
            Err(error) => Some(error.to_string()),
        };
        Ok(Self { event, input, answer, error, milliseconds })
    }

    fn draw(&self) -> String {
        let time = paint(DIM, format!("({} ms)", self.milliseconds));
        let mut text = format!("{} {time}\n", paint(BOLD, self.event.name()));
        text += &wrap_indented("  in   ", "", DIM, &self.input.to_string());
        if let Some(answer) = &self.answer {
            text += &wrap_indented("  out  ", "", GOOD, &answer.to_string());
        }
        if let Some(error) = &self.error {
            text += &wrap_indented("  bad  ", "", BAD, error);
        }
        text
    }
}

/// A host that can do all that any can.
fn origin<'a>(
    app: &'a App,
    payload: &'a Value,
    call_with: &'a (dyn Fn(&Value) -> Option<Tool> + Sync),
) -> Origin<'a> {
    Origin {
        host: "sample",
        shows_notices: true,
        route: Route {
            delivery: Delivery::History,
            halts: Halts::Now,
            can_send_back: true,
            can_refuse_prompt: true,
            ..Route::default()
        },
        payload,
        call_with,
        store: &app.machine.store,
        session: Some("sample"),
        project: &app.project,
        home: &app.machine.home,
        place: Place::new(&paths::text(&app.project), None, None),
        subagent: false,
        turn: TurnSoFar {
            answer: Some("I have fixed the test."),
            ending: Ending::Checked,
            ..TurnSoFar::default()
        },
    }
}

fn samples(event: PluginEvent, command: Option<&str>, place: &Place) -> Vec<Event> {
    let calls = sample_calls(command).into_iter();
    let finished = |call: Tool, code, summary| {
        let output = if call.kind == ToolKind::Verify { summary } else { "" };
        let mut tool = call.exited(code, output);
        Ledger::default().add_call(&mut tool, place, &[]);
        Event::ToolFinished(tool)
    };
    let event = match event {
        PluginEvent::PreTool | PluginEvent::PreCommit => {
            return calls.map(Event::ToolStarting).collect();
        }
        PluginEvent::PostTool => {
            return calls.map(|call| finished(call, 0, "3 passed in 0.1s")).collect();
        }
        PluginEvent::PostToolFailure => {
            return calls.map(|call| finished(call, 2, "1 failed, 2 passed in 0.1s")).collect();
        }
        PluginEvent::SessionStart => Event::SessionStarted,
        PluginEvent::Prompt => Event::Prompt("Fix the failing test".into()),
        PluginEvent::PreCompact => Event::Compacted,
        PluginEvent::PostResponse => Event::TurnEnded(TurnEnd::Answered),
        PluginEvent::Thought => Event::Aside("I may be fixing the wrong file.".into()),
        PluginEvent::Alarm => Event::Alarm {
            rule: AlarmRule::SameFailure,
            text: "The same failure came back 3 times.".into(),
        },
        PluginEvent::Mood => Event::MoodChanged(Mood::Stuck),
        PluginEvent::SessionEnd => Event::SessionEnded,
    };
    vec![event]
}

/// The user's command, or else a call of each kind.
fn sample_calls(command: Option<&str>) -> Vec<Tool> {
    if let Some(command) = command {
        return vec![shell::tool("Shell", command)];
    }
    let edit = |how, old| {
        let mut tool = Tool::new("Edit", ToolKind::Edit, SAMPLE_FILE, 0);
        for change in tool.actions.iter_mut().flat_map(|action| &mut action.changes) {
            (change.how, change.rewrite) = (how, Some(Rewrite::new(old, "total = 2\n").into()));
        }
        tool
    };
    vec![
        shell::tool("Shell", SAMPLE_COMMAND),
        shell::tool("Shell", "git commit -m 'Fix the test'"),
        edit(How::Edited, Some("total = 1\n")),
        edit(How::Written, None),
        Tool::new("Read", ToolKind::Read, SAMPLE_FILE, 0),
        Tool::new("Grep", ToolKind::Search, "total", 0),
        Tool::new("Glob", ToolKind::Search, "*.py", 0),
        Tool::new("WebSearch", ToolKind::Other, "rounding", 0),
    ]
}

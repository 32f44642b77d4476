//! The command line: a short file a command.

mod allow;
mod audit;
mod bench;
mod changes;
mod chat;
mod checked;
mod config;
mod demo;
mod dismiss;
mod doctor;
mod export;
mod forget;
mod help;
pub mod hook;
mod install;
mod journal;
mod memory;
mod persona;
mod plugin;
mod preview;
mod recap;
mod rule;
mod run;
mod score;
mod select;
mod stats;
mod status;
mod statusline;
mod switch;
mod targets;
mod uninstall;
mod watch;
mod when;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{FromArgMatches, Parser, Subcommand};
use serde::Serialize;

use crate::app::report::terminal::{BAD, WARN, paint};
use crate::app::tree;
use crate::config::machine::Machine;
use crate::config::settings::{Frequency, Layers, Settings};
use crate::config::voice::wording::Wording;
use crate::store::log;
use crate::util::error::{Error, Result};
use crate::util::text::printable;

/// A visible inner voice for AI coding agents
#[derive(Parser)]
#[command(name = "inner-os", version, after_help = help::AFTER_HELP, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Install(install::Install),
    Uninstall(uninstall::Uninstall),
    Doctor(doctor::Doctor),
    Demo(demo::Demo),
    #[command(flatten)]
    Control(Control),
    Run(run::Run),
    Watch(watch::Watch),
    Audit(audit::AuditCommand),
    Journal(journal::Journal),
    Score(score::Score),
    /// Sum up many sessions, with the score's trend
    Stats(select::Filter),
    Export(export::Export),
    /// Print one line for a status bar
    Statusline {
        #[command(flatten)]
        session: select::SessionArg,
        /// Escape it for tmux [default: when tmux runs it]
        #[arg(long)]
        tmux: bool,
    },
    Memory(memory::Memory),
    Forget(forget::Forget),
    Bench(bench::Bench),
    Plugin(plugin::Plugin),
    /// Print a shell's completions
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
    /// List the hooks that hosts call
    #[command(hide = true)]
    Hooks,
}

/// The commands that work in a shell and in the chat alike.
#[derive(Subcommand)]
enum Control {
    /// Show the voice, and how a session stands
    Status(select::SessionArg),
    /// Show what happened in a session, with its receipt
    Recap(select::Source),
    Checked(checked::Checked),
    Dismiss(dismiss::Dismiss),
    /// Turn the voice on: everywhere, or for one session
    On(switch::Scope),
    /// Turn the voice and the journal off: everywhere, or for one session
    Off(switch::Scope),
    /// Send a session the voice again
    Reload(select::SessionArg),
    /// Show or set how often the model hears from us
    Frequency {
        #[arg(ignore_case = true)]
        level: Option<Frequency>,
        /// For this project, in its .inner-os.toml
        #[arg(long, requires = "level")]
        project: bool,
    },
    Persona(persona::Persona),
    Config(config::Config),
    Rule(rule::RuleCommand),
    /// In the chat: let the call that was held back for you run once
    Allow,
    /// Show exactly what the model is sent at the start
    Preview(preview::Preview),
}

pub struct App<'a> {
    machine: &'a Machine,
    project: PathBuf,
    layers: Layers,
    json: bool,
    /// Set when the command was typed in a host's chat.
    chat: Option<Chat>,
}

struct Chat {
    /// `None` if the host did not say which session this is.
    session: Option<String>,
}

/// What a command reports, for a person and for a program.
#[derive(Default)]
pub struct Output {
    text: String,
    json: serde_json::Value,
    /// The exit code.
    code: u8,
}

impl Output {
    fn new(text: impl Into<String>, json: impl Serialize) -> Self {
        Self { text: text.into(), json: serde_json::to_value(json).unwrap_or_default(), code: 0 }
    }

    fn render(self, json: bool) -> String {
        let text =
            if json && !self.json.is_null() { format!("{:#}", self.json) } else { self.text };
        if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" }
    }
}

impl<'a> App<'a> {
    fn new(machine: &'a Machine, project: PathBuf, json: bool) -> Self {
        Self { machine, layers: Layers::load(machine, Some(&project)), project, json, chat: None }
    }

    fn words(&self) -> Wording {
        Wording::new(&self.machine.store, self.settings().language)
    }

    fn settings(&self) -> &Settings {
        &self.layers.settings
    }

    /// A session's record stands as it is if the files cannot be asked.
    fn bring_up_to_date(&self, session: &str) {
        if let Err(error) = tree::session::bring_up_to_date(self.machine, session) {
            log::write(&self.machine.store, "tree", error);
        }
    }

    fn control(&self, command: Control) -> Result<Output> {
        match command {
            Control::Status(session) => status::run(self, &session),
            Control::Recap(source) => recap::run(self, source),
            Control::Checked(command) => command.run(self),
            Control::Dismiss(command) => command.run(self),
            Control::On(scope) => switch::turn(self, &scope, true),
            Control::Off(scope) => switch::turn(self, &scope, false),
            Control::Reload(session) => switch::reload(self, &session),
            Control::Frequency { level: Some(level), project } => {
                config::change_in(self, project, "frequency", level.name())
            }
            Control::Frequency { level: None, .. } => config::get(self, "frequency"),
            Control::Persona(command) => command.run(self),
            Control::Config(command) => command.run(self),
            Control::Rule(command) => command.run(self),
            Control::Allow => allow::run(self),
            Control::Preview(command) => command.run(self),
        }
    }

    fn run(&self, command: Command) -> Result<Output> {
        match command {
            Command::Install(command) => command.run(self),
            Command::Uninstall(command) => command.run(self),
            Command::Doctor(command) => command.run(self),
            Command::Demo(command) => command.run(self),
            Command::Control(command) => self.control(command),
            Command::Run(command) => Ok(command.run(self)),
            Command::Watch(command) => command.run(self),
            Command::Audit(command) => command.run(self),
            Command::Journal(command) => command.run(self),
            Command::Score(command) => command.run(self),
            Command::Stats(filter) => stats::run(self, filter),
            Command::Export(command) => command.run(self),
            Command::Statusline { session, tmux } => {
                Ok(statusline::run(self.machine, session.id(self)?, tmux))
            }
            Command::Memory(command) => command.run(self),
            Command::Forget(command) => command.run(self),
            Command::Bench(command) => command.run(self),
            Command::Plugin(command) => command.run(self),
            Command::Completions { shell } => Ok(help::completions(shell)),
            Command::Hooks => Ok(Output::new(help::hooks_help(), ())),
            Command::Man => help::man_page(),
        }
    }
}

/// Never exits 2, which hosts read as "block".
pub fn main(args: Vec<OsString>) -> ExitCode {
    let cli = match help::command()
        .try_get_matches_from(args)
        .and_then(|matches| Cli::from_arg_matches(&matches))
    {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
    };
    let machine = Machine::here();
    let app = App::new(&machine, machine.project(), cli.json);
    if !matches!(cli.command, Command::Doctor(_) | Command::Statusline { .. }) {
        for problem in &app.layers.problems {
            warn(&problem.to_string());
        }
    }
    finish(app.run(cli.command), cli.json)
}

/// `statusline` alone, without the cost of building the parser.
pub fn status_line() -> ExitCode {
    finish(Ok(statusline::run(&Machine::here(), None, false)), false)
}

fn finish(output: Result<Output>, json: bool) -> ExitCode {
    match output.and_then(|output| print(output, json)) {
        Ok(code) => code,
        // Whoever was reading has seen enough.
        Err(Error::Print(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            print_error(&error.to_string());
            ExitCode::FAILURE
        }
    }
}

fn print(output: Output, json: bool) -> Result<ExitCode> {
    let code = ExitCode::from(output.code);
    match anstream::stdout().write_all(output.render(json).as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(code),
    }
}

fn print_error(message: &str) {
    let _ = writeln!(anstream::stderr(), "{} {}", paint(BAD, "error:"), printable(message));
}

fn warn(message: &str) {
    let _ = writeln!(anstream::stderr(), "{} {}", paint(WARN, "note:"), printable(message));
}

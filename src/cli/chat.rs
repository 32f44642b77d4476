//! Commands typed in a host's chat, answered through the same parser as the shell's, with no
//! model request.

use std::path::PathBuf;

use clap::Parser;
use clap::error::ErrorKind;

use super::select::SessionArg;
use super::{App, Chat, Control};
use crate::config::machine::Machine;
use crate::hosts::{Decoded, TypedCommand};
use crate::store::state;
use crate::util::text::printable;

/// A line that fails to parse and has more arguments than this may be a sentence.
const MAX_MISTYPED_ARGUMENTS: usize = 3;

/// Control the inner voice. Here, on and off apply to this session alone.
#[derive(Parser)]
#[command(
    name = "/inner-os",
    no_binary_name = true,
    color = clap::ColorChoice::Never,
    term_width = 76
)]
struct ChatLine {
    #[command(subcommand)]
    command: Option<Control>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

/// `None` for a prompt that is not wholly a command of ours.
pub fn answer(machine: &Machine, decoded: &Decoded) -> Option<String> {
    let parsed = match decoded.command.as_ref()? {
        TypedCommand::Prompt(_) if decoded.subagent => return None,
        TypedCommand::Prompt(prompt) => recognise(prompt)?,
        TypedCommand::Arguments(arguments) => parse(arguments),
        TypedCommand::ToolArguments(arguments) => match parse(arguments) {
            Ok(chat) if !is_open_to_the_model(&chat) => {
                return Some(
                    "This tool only shows the status and the rules, and manages personas.".into(),
                );
            }
            parsed => parsed,
        },
    };
    let text = match parsed {
        Ok(chat) => run(machine, decoded, chat),
        Err(error) => printable(&error.to_string()),
    };
    Some(anstream::adapter::strip_str(text.trim_end()).to_string())
}

fn recognise(prompt: &str) -> Option<Result<ChatLine, clap::Error>> {
    let line = prompt.trim();
    if line.contains('\n') {
        return None;
    }
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let has_prefix = match name {
        "/inner-os" | "$inner-os" => true,
        "inner-os" if !arguments.is_empty() => false,
        _ => return None,
    };
    match parse(arguments) {
        Err(error) if !is_meant_as_command(&error, arguments, has_prefix) => None,
        parsed => Some(parsed),
    }
}

/// After a `/` or `$`, one wrong word is a mistyped command. Anything longer may be a sentence.
fn is_meant_as_command(error: &clap::Error, arguments: &str, has_prefix: bool) -> bool {
    let is_about_rules = ["rule add ", "rule remove ", "rule test ", "dismiss -", "checked -"]
        .iter()
        .any(|start| arguments.trim_start().starts_with(start));
    match error.kind() {
        ErrorKind::DisplayHelp => arguments.ends_with("help") || arguments.ends_with("-h"),
        // These have many words, and the model must not be left to do them itself.
        _ if is_about_rules => true,
        ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument => {
            has_prefix && !arguments.trim().contains(' ')
        }
        _ => has_prefix && arguments.split_whitespace().count() <= MAX_MISTYPED_ARGUMENTS,
    }
}

fn parse(arguments: &str) -> Result<ChatLine, clap::Error> {
    // Quotes group words. Without any, a # or a backslash is just text.
    if arguments.contains(['"', '\''])
        && let Some(words) = shlex::split(arguments)
    {
        return ChatLine::try_parse_from(words);
    }
    ChatLine::try_parse_from(arguments.split_whitespace())
}

fn is_open_to_the_model(chat: &ChatLine) -> bool {
    match &chat.command {
        None => true,
        Some(Control::Status(session_arg)) => session_arg.session.is_none(),
        Some(Control::Persona(persona)) => !persona.touches_files(),
        Some(Control::Rule(rule)) => !rule.changes_rules(),
        Some(_) => false,
    }
}

fn run(machine: &Machine, decoded: &Decoded, chat: ChatLine) -> String {
    let project = project(machine, decoded);
    let app = App {
        chat: Some(Chat { session: decoded.session.clone() }),
        ..App::new(machine, project, chat.json)
    };
    let command = chat.command.unwrap_or(Control::Status(SessionArg::default()));
    match app.control(command) {
        Ok(output) => output.render(chat.json),
        Err(error) => printable(&format!("error: {error}")),
    }
}

/// The project on record for the session, else the one around the host's folder.
fn project(machine: &Machine, decoded: &Decoded) -> PathBuf {
    if let Some(id) = &decoded.session
        && let Some(session) = state::peek(&machine.store, id)
        && let Some(project) = session.project
    {
        return project;
    }
    machine.project_of(decoded.folder.as_ref().unwrap_or(&machine.cwd))
}

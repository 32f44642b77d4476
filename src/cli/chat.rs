//! Commands typed in a host's chat, answered through the same parser as the shell's, with no model request.

use clap::Parser;
use clap::error::ErrorKind;

use super::{App, Chat, Control};
use crate::config::machine::Machine;
use crate::hosts::{Decoded, TypedCommand};
use crate::store::state;

/// Control the inner voice. Here, on and off apply to this session alone.
#[derive(Parser)]
#[command(name = "/inner-os", no_binary_name = true, color = clap::ColorChoice::Never, term_width = 76)]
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
                return Some("This tool only shows the status and manages personas.".into());
            }
            parsed => parsed,
        },
    };
    let text = match parsed {
        Ok(chat) => run(machine, decoded, chat),
        Err(error) => crate::util::text::printable(&error.to_string()),
    };
    Some(anstream::adapter::strip_str(text.trim_end()).to_string())
}

fn recognise(prompt: &str) -> Option<Result<ChatLine, clap::Error>> {
    let line = Some(prompt.trim()).filter(|line| !line.contains('\n'))?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_marked = matches!(name, "/inner-os" | "$inner-os");
    if !is_marked && (name != "inner-os" || arguments.is_empty()) {
        return None;
    }
    // After a slash, a slip in one word is a command gone wrong. Anything longer may be a sentence.
    let is_slip = |error: &clap::Error| match error.kind() {
        ErrorKind::DisplayHelp => arguments.ends_with("help") || arguments.ends_with("-h"),
        ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument => {
            is_marked && !arguments.trim().contains(' ')
        }
        _ => is_marked && arguments.split_whitespace().count() <= 3,
    };
    Some(parse(arguments)).filter(|parsed| parsed.as_ref().err().is_none_or(is_slip))
}

fn parse(arguments: &str) -> Result<ChatLine, clap::Error> {
    let plain = || arguments.split_whitespace().map(String::from).collect();
    // Quotes group words. Without any, a # or a backslash is just text.
    ChatLine::try_parse_from(
        shlex::split(arguments).filter(|_| arguments.contains(['"', '\''])).unwrap_or_else(plain),
    )
}

fn is_open_to_the_model(chat: &ChatLine) -> bool {
    match &chat.command {
        None => true,
        Some(Control::Status(one)) => one.session.is_none(),
        Some(Control::Persona(persona)) => !persona.touches_files(),
        Some(_) => false,
    }
}

fn run(machine: &Machine, decoded: &Decoded, chat: ChatLine) -> String {
    let known =
        decoded.session.as_ref().and_then(|session| state::peek(&machine.store, session)?.project);
    let project = known
        .unwrap_or_else(|| machine.project_of(decoded.folder.as_ref().unwrap_or(&machine.cwd)));
    let app = App {
        chat: Some(Chat { session: decoded.session.clone() }),
        ..App::new(machine, project, chat.json)
    };
    match app.control(chat.command.unwrap_or(Control::Status(super::select::SessionArg::default())))
    {
        Ok(output) => output.render(chat.json),
        Err(error) => crate::util::text::printable(&format!("error: {error}")),
    }
}

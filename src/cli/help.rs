//! What describes the command line: help, completions and the manual page.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, CommandFactory};

use super::{Cli, Output};
use crate::hosts::{self, Host};
use crate::model::hook::Hook;
use crate::util::error::Result;

pub const AFTER_HELP: &str = "\
`inner-os help COMMAND` explains a command, and `inner-os help hooks` the ones that hosts call.
In a host's chat: /inner-os status | recap | checked | on | off | dismiss | persona | rule | allow";

/// Takes a host's name, its title or its command. With `ignore_case`, any of them in any case.
pub fn host_names() -> impl TypedValueParser<Value = String> {
    let values: Vec<_> = hosts::ALL.iter().map(|host| possible_value(host)).collect();
    PossibleValuesParser::new(values.clone()).map(move |given| {
        let meant = values.iter().find(|value| value.matches(&given, true));
        meant.map_or(given, |value| value.get_name().into())
    })
}

/// Takes the name of one of these values, for types that know nothing of the argument parser.
pub fn one_of<T>(values: &'static [T]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + Into<&'static str>,
{
    let names = values.iter().map(|&value| -> &'static str { value.into() });
    PossibleValuesParser::new(names).try_map(|given| {
        let meant = values.iter().find(|&&value| given.eq_ignore_ascii_case(value.into()));
        meant.copied().ok_or("it is none of the possible values")
    })
}

fn possible_value(host: &Host) -> PossibleValue {
    PossibleValue::new(host.name).alias(host.title).aliases(host.programs)
}

/// `--help` describes these, and only names the others. A test sees that none is left out.
const MAIN_COMMANDS: [&str; 9] =
    ["install", "demo", "audit", "watch", "recap", "checked", "rule", "persona", "doctor"];
const OTHER_COMMANDS: [(&str, &str); 5] = [
    ("The voice", "status, on, off, frequency, preview, reload, memory"),
    ("The record", "dismiss, run, journal, score, stats, export, forget"),
    ("Guards", "allow, plugin"),
    ("Setting up", "config, statusline, completions, uninstall"),
    ("More", "bench, man, help"),
];

/// Hooks never come through this parser. They are listed so that help and completions know them.
pub fn command() -> clap::Command {
    let command = Cli::command().subcommands(Hook::ALL.iter().copied().map(hook_command));
    let command = command.mut_subcommand("hooks", |topic| topic.override_help(hooks_help()));
    let style = *command.get_styles().get_header();
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}\n\
         {style}Options:{style:#}\n{{options}}{{after-help}}",
        commands(&command)
    );
    command.help_template(template)
}

pub fn hooks_help() -> String {
    let mut text = String::from(
        "A host calls these with JSON on stdin, and `inner-os install` tells it to. They always \
         exit 0.\n\nUsage: inner-os <HOOK> [--host <NAME>]\n\n",
    );
    for hook in Hook::ALL {
        text += &format!("  {:<19}{}\n", hook.name(), hook.occasion());
    }
    text
}

fn hook_command(hook: Hook) -> clap::Command {
    let host = Arg::new("host")
        .long("host")
        .value_name("NAME")
        .value_parser(host_names())
        .default_value(hosts::DEFAULT.name)
        .help("The host that calls");
    let about = format!("A hook, which a host calls with JSON on stdin. {}", hook.occasion());
    clap::Command::new(hook.name()).about(hook.occasion()).long_about(about).arg(host)
}

/// clap lists all subcommands under one heading, so this draws the list in its place.
fn commands(command: &clap::Command) -> String {
    let (heading, literal) =
        (command.get_styles().get_header(), command.get_styles().get_literal());
    let mut text = format!("{heading}Commands:{heading:#}\n");
    for name in MAIN_COMMANDS {
        let about = command.find_subcommand(name).and_then(clap::Command::get_about);
        text +=
            &format!("  {literal}{name:<12}{literal:#}{}\n", about.cloned().unwrap_or_default());
    }
    text += &format!("\n{heading}Other commands:{heading:#}\n");
    for (topic, names) in OTHER_COMMANDS {
        text += &format!("  {topic:<12}{literal}{names}{literal:#}\n");
    }
    text
}

pub fn completions(shell: clap_complete::Shell) -> Output {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "inner-os", &mut script);
    Output::new(String::from_utf8_lossy(&script), ())
}

/// One page, with a section for each command that a person runs.
pub fn man_page() -> Result<Output> {
    let mut page = Vec::new();
    clap_mangen::Man::new(command()).render(&mut page)?;
    for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
        let name = command.get_name();
        page.extend(format!(".SH \"INNER\\-OS {}\"\n", name.to_uppercase()).bytes());
        let man = clap_mangen::Man::new(command.clone().bin_name(format!("inner-os {name}")));
        let mut body = Vec::new();
        man.render_synopsis_section(&mut body)?;
        man.render_options_section(&mut body)?;
        page.extend(String::from_utf8_lossy(&body).replace(".SH ", ".SS ").bytes());
    }
    Ok(Output::new(String::from_utf8_lossy(&page), ()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        let mut command = Cli::command();
        command.build();
        let mut known: Vec<_> = command.get_subcommands().map(clap::Command::get_name).collect();
        let mut listed: Vec<_> =
            OTHER_COMMANDS.iter().flat_map(|(_, names)| names.split(", ")).collect();
        listed.extend(MAIN_COMMANDS.iter().chain(&["hooks"]));
        known.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, known);
    }
}

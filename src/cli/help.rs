//! What describes the command line: help, completions and the manual page.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, CommandFactory};

use super::{Cli, Output};
use crate::hosts::{self, Host};
use crate::model::hook::Hook;
use crate::util::error::Result;

pub const EXAMPLES: &str = "\
Examples:
  inner-os install --all           Register with every host found here
  inner-os persona use reviewer    Change the voice, in running sessions too
  inner-os watch                   See which agent needs you, in a second pane
  inner-os audit                   See how your past sessions went
  inner-os recap                   What happened in this project's last session
  inner-os doctor                  Find out why it is quiet

In a host's chat: /inner-os status | recap | on | off | frequency | persona | rule | allow";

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

/// The commands in `--help`, by heading. A test sees that none is left out.
const GROUPS: [(&str, &[&str]); 5] = [
    ("Setting up", &["install", "uninstall", "doctor", "demo"]),
    (
        "The voice",
        &["status", "on", "off", "reload", "frequency", "persona", "config", "preview", "memory"],
    ),
    (
        "What agents do and did",
        &["watch", "audit", "journal", "recap", "score", "stats", "export", "statusline", "forget"],
    ),
    ("Extending and measuring", &["rule", "allow", "plugin", "bench"]),
    ("Help", &["completions", "man", "help"]),
];
const HOOKS_HEADING: &str = "Hooks, which hosts call with JSON on stdin";

/// Hooks never come through this parser. They are listed so that help and completions know them.
pub fn command() -> clap::Command {
    let command = Cli::command().subcommands(Hook::ALL.iter().copied().map(hook_command));
    let style = *command.get_styles().get_header();
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{}\
         {style}Options:{style:#}\n{{options}}{{after-help}}",
        grouped_commands(&command)
    );
    command.help_template(template)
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
fn grouped_commands(command: &clap::Command) -> String {
    let hooks: Vec<_> = Hook::ALL.iter().map(|hook| hook.name()).collect();
    let heading_style = command.get_styles().get_header();
    let name_style = command.get_styles().get_literal();
    let mut text = String::new();
    for (heading, names) in GROUPS.into_iter().chain([(HOOKS_HEADING, hooks.as_slice())]) {
        text += &format!("{heading_style}{heading}:{heading_style:#}\n");
        for name in names {
            let about = match command.find_subcommand(name).and_then(clap::Command::get_about) {
                Some(about) => about.to_string(),
                // clap adds `help` by itself, later.
                None => "Print this message, or the help of a command".into(),
            };
            text += &format!("  {name_style}{name:<17}{name_style:#}  {about}\n");
        }
        text.push('\n');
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
    for command in Cli::command().get_subcommands() {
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
        let mut listed: Vec<_> = GROUPS.iter().flat_map(|(_, names)| *names).copied().collect();
        known.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, known);
    }
}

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
  inner-os journal --follow        Watch every agent think, in a second pane
  inner-os recap                   What happened in this project's last session
  inner-os doctor                  Find out why it is quiet

In a host's chat: /inner-os status | on | off | reload | frequency | persona";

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

/// Hooks never come through this parser. They are listed so that help and completions know them.
pub fn command() -> clap::Command {
    let host = Arg::new("host")
        .long("host")
        .value_name("NAME")
        .value_parser(host_names())
        .default_value(hosts::DEFAULT.name);
    let hook = |hook: &Hook| {
        clap::Command::new(hook.name())
            .about(hook.occasion())
            .arg(host.clone().help("The host that calls"))
    };
    Cli::command().subcommands(Hook::ALL.iter().map(hook))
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
        let (man, mut body) = (
            clap_mangen::Man::new(command.clone().bin_name(format!("inner-os {name}"))),
            Vec::new(),
        );
        man.render_synopsis_section(&mut body)?;
        man.render_options_section(&mut body)?;
        page.extend(String::from_utf8_lossy(&body).replace(".SH ", ".SS ").bytes());
    }
    Ok(Output::new(String::from_utf8_lossy(&page), ()))
}

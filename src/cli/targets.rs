//! The flags that `install` and `uninstall` share.

use std::path::PathBuf;

use clap::Args;

use super::App;
use super::help::host_names;
use crate::hosts::Host;

#[derive(Args)]
pub struct Targets {
    /// Every host found on this machine (the default)
    #[arg(long)]
    all: bool,
    /// A host, whether or not it is found; may be repeated
    #[arg(
        long,
        visible_alias = "host",
        value_name = "NAME",
        num_args = 1..,
        value_delimiter = ',',
        value_parser = host_names(),
        ignore_case = true
    )]
    platform: Vec<String>,
    /// In this repository, for the whole team, instead of for you
    #[arg(long)]
    pub project: bool,
    /// A static copy of the voice, for where hooks cannot run
    #[arg(long = "static")]
    pub rules: bool,
    /// The status line, where its slot is free
    #[arg(long)]
    pub statusline: bool,
    /// Print a diff and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Targets {
    pub fn names(&self, host: &Host) -> bool {
        self.platform.iter().any(|name| name == host.name)
    }

    pub fn is_all(&self) -> bool {
        self.all || self.platform.is_empty()
    }

    /// `None` without `--project`.
    pub fn project_folder(&self, app: &App) -> Option<PathBuf> {
        if self.project { Some(app.project.clone()) } else { None }
    }
}

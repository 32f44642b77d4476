//! `run`

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitStatus;

use chrono::{DateTime, SubsecRound, Utc};
use clap::Args;

use super::{App, Output, print_error, warn};
use crate::app::tree::{self, Actor, Moment, SHELL_TIME, Tree};
use crate::engine::Place;
use crate::engine::tree::{FreshRun, runs_in};
use crate::hosts;
use crate::model::filename;
use crate::model::tool::Tool;
use crate::shell;
use crate::util::error::{Result, fail};
use crate::util::text::label;
use crate::util::{os, relay};

/// As a shell has them.
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

/// Run a check of your own, so that it counts for `checked`
#[derive(Args)]
#[command(after_help = "Examples:\n  inner-os run -- pytest -q\n  \
    inner-os run -- sh -c 'cd web && npm test'")]
pub struct Run {
    /// The program and its arguments. Its exit code is returned
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
}

/// The worktree in which the command begins, and the name of a look at it.
type Before<'a> = (Tree<'a>, u64);

impl Run {
    pub fn run(self, app: &App) -> Output {
        let before = look_before(app);
        let began = Utc::now().trunc_subsecs(3);
        let (program, arguments) = (&self.command[0], &self.command[1..]);
        let mut command = os::command_for(program.as_ref());
        command.args(arguments);
        let (status, output) = match relay::run(command) {
            Ok(ended) => ended,
            Err(error) => {
                let name = label(&program.to_string_lossy());
                print_error(&format!("cannot run '{name}': {error}"));
                let code = if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN };
                return Output { code, ..Output::default() };
            }
        };
        if let Some(tool) = self.as_tool(status, &output, began)
            && let Err(error) = before.and_then(|before| record(app, before, tool))
        {
            warn(&format!("inner-os has not recorded this run: {error}"));
        }
        os::end_as(status)
    }

    /// `None` if a signal has ended it.
    fn as_tool(&self, status: ExitStatus, output: &str, began: DateTime<Utc>) -> Option<Tool> {
        let words: Vec<_> = self.command.iter().map(|word| word.to_string_lossy()).collect();
        let line = shlex::try_join(words.iter().map(AsRef::as_ref)).ok()?;
        let tool = shell::tool("Bash", &line).exited(status.code()?.into(), output);
        Some(Tool { began: Some(began), ..tool })
    }
}

fn look_before<'a>(app: &App<'a>) -> Result<Before<'a>> {
    tree::check_settings(app.settings())?;
    let mut tree = Tree::around(app.machine, &app.machine.cwd)?;
    let name = tree.remember(&tree.look(SHELL_TIME)?, Utc::now())?;
    Ok((tree, name))
}

fn record(app: &App, (mut tree, before): Before, mut tool: Tool) -> Result<()> {
    let (project, patterns) = (&filename::of(&app.project), &app.layers.projects_rules.checks);
    let folder = filename::of(&os::real_path(&app.machine.cwd));
    let fresh = runs_in(&mut tool, &Place::new(project, None, Some(&folder)), patterns);
    match tool.findings.checks.last() {
        None => fail!(
            "it is no check that we know. To name it as one, add `checks = [{:?}]` to the top of \
            .inner-os.toml",
            tool.label
        ),
        Some(check) if fresh.iter().all(FreshRun::is_scratch) => {
            let ground = <&str>::from(check.ground.unwrap_or_default()).replace('_', " ");
            fail!("it neither passed nor failed on the project's code ({ground})");
        }
        Some(_) => {}
    }
    let host = hosts::around(app.machine).map(|host| host.name);
    let actor = Actor { session: None, host, is_person: host.is_none(), project, patterns };
    let (ended, look) = (Utc::now(), tree.look(SHELL_TIME));
    let here: Vec<_> = fresh.iter().filter(|one| tree.holds(&one.folder, project)).collect();
    let moment = Moment { ended, look: look.as_ref().ok(), before: Some(before) };
    let mut runs = tree.bind(&here, actor, moment);
    if runs.is_empty() {
        fail!("it ran on other code than this worktree's");
    }
    let name = look.and_then(|look| tree.remember(&look, ended));
    tree.store(&mut runs, name.as_ref().ok().copied())?;
    name.map(drop)
}

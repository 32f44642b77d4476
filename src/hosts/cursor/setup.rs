//! Cursor's files.

use std::path::{Path, PathBuf};

use super::Cursor;
use crate::config::machine::Machine;
use crate::edit::json;
use crate::edit::json::Dialect;
use crate::edit::legacy::Leftover;
use crate::edit::plan::Plan;
use crate::hosts::Setup;
use crate::hosts::common::json::OrEmpty;
use crate::hosts::common::{CURSOR_RULE, CURSOR_RULE_HEADER, under};
use crate::hosts::target::InstallTarget;
use crate::model::problem::{Code, Problem};
use crate::util::error::Result;

#[rustfmt::skip]
const KNOWN_EVENTS: &[&str] = &[
    "sessionStart", "sessionEnd", "beforeSubmitPrompt", "preToolUse", "postToolUse",
    "postToolUseFailure", "afterAgentResponse", "afterAgentThought", "preCompact", "stop",
    "beforeShellExecution", "afterShellExecution", "beforeMCPExecution", "afterMCPExecution",
    "beforeReadFile", "afterFileEdit", "subagentStart", "subagentStop", "beforeTabFileRead",
    "afterTabFileEdit", "workspaceOpen",
];
const REACH_OF_USER_RULE: &str =
    "This rule covers projects under your home folder; for cloud agents, use --project.";

impl Setup for Cursor {
    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.home.join(".cursor")
    }

    fn hooks(&self, target: &InstallTarget) -> Result<Plan> {
        let path = target.folder(".cursor").join("hooks.json");
        Ok(Plan::of([target.entries(path, "hooks.json", Dialect::CrudeComments)?]))
    }

    fn rules(&self, target: &InstallTarget) -> Result<Plan> {
        let path = target.folder(".cursor").join("rules/inner-os.mdc");
        let plan = Plan::of([target.rules_file(path, CURSOR_RULE_HEADER)]);
        Ok(plan.advising(target.project.is_none(), REACH_OF_USER_RULE))
    }

    fn rule_files(&self, _machine: &Machine, project: &Path) -> Vec<PathBuf> {
        let rules = project.ancestors().map(|folder| folder.join(CURSOR_RULE));
        rules.chain(under(project, &["AGENTS.md", "CLAUDE.md"])).collect()
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Problem> {
        let path = target.folder(".cursor").join("hooks.json");
        let mut problems = Vec::new();
        if target.project.is_some() && path.is_symlink() {
            let what = "Cursor refuses a project's hooks.json that is a link";
            problems.push(Problem::new(Code::Unreadable, what, "make it a real file"));
        }
        let file = json::read(&path, Dialect::CrudeComments).unwrap_or_default();
        for (event, _) in file["hooks"].fields() {
            if !KNOWN_EVENTS.contains(&event.as_str()) {
                let what = format!(
                    "{}: Cursor ignores the whole file if it does not know the event '{event}'",
                    path.display()
                );
                problems.push(Problem::new(Code::Unreadable, what, "correct or remove that event"));
            }
        }
        problems
    }

    fn leftovers(&self, target: &InstallTarget) -> Vec<Leftover> {
        vec![Leftover::Hooks(target.user_folder().join("hooks.json"), Dialect::CrudeComments)]
    }
}

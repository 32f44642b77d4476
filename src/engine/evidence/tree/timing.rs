//! When a session's commands ran, so that a file's time can be held against them.

use std::collections::VecDeque;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use crate::model::action::{Action, ActionKind};
use crate::model::tool::Tool;
use crate::shell;
use crate::util::bounded::push_bounded;

const MAX_STARTS: usize = 8;
const MAX_COMMANDS: usize = 8;
const MAX_ROOTS: usize = 4;
/// A host starts its hook within this time of a call's end.
const HOOK_DELAY: TimeDelta = TimeDelta::seconds(1);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// The calls that may run code and have not ended, each with its start.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    starts: VecDeque<(u32, DateTime<Utc>)>,
    /// This turn's commands since its last check, which may have changed code unseen.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub commands: VecDeque<Command>,
    /// The roots of the other repositories in which the session has run a check.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub roots: VecDeque<String>,
    /// The latest check is not on record with its look, so only the ledger knows of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_unbound_run: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub label: String,
    pub began: DateTime<Utc>,
    pub ended: DateTime<Utc>,
}

impl Timing {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn start(&mut self, tool: &Tool, now: DateTime<Utc>) {
        if tool.actions.iter().any(Action::runs_code) {
            self.starts.retain(|(call, _)| *call != tool.call);
            push_bounded(&mut self.starts, (tool.call, now), MAX_STARTS);
        }
    }

    /// When a call that has just ended began. `previous` is the time of the session's last hook,
    /// which may be that of another call at the same time.
    pub fn take_start(
        &mut self,
        tool: &Tool,
        previous: DateTime<Utc>,
        now: DateTime<Utc>,
    ) -> DateTime<Utc> {
        let at = self.starts.iter().position(|(call, _)| *call == tool.call);
        match (at.and_then(|at| self.starts.remove(at)), tool.duration.map(|span| now - span)) {
            (None, Some(start)) if previous <= start => previous.max(start - HOOK_DELAY),
            (Some((_, start)), _) | (None, Some(start)) => start,
            (None, None) => previous,
        }
    }

    /// For a call that the ledger has read. What a formatter or Git changes is no edit of the
    /// agent's.
    pub fn end(&mut self, tool: &Tool, ended: DateTime<Utc>) {
        let is_formatter = || {
            tool.label.contains("fmt")
                || tool.label.contains("format")
                || tool.actions.iter().any(|action| !shell::mended_by(action).is_empty())
        };
        let runs_git = tool.actions.iter().any(|action| !shell::git_words(action).is_empty());
        let may_write = tool
            .actions
            .iter()
            .any(|action| action.kind == ActionKind::Run || !action.changes.is_empty());
        if !tool.findings.checks.is_empty() {
            self.commands.clear();
        } else if let Some(began) =
            tool.began.filter(|_| tool.shell.is_some() && may_write && !runs_git && !is_formatter())
        {
            push_bounded(
                &mut self.commands,
                Command { label: tool.label.to_string(), began, ended },
                MAX_COMMANDS,
            );
        }
    }

    pub fn add_root(&mut self, root: &str) {
        self.roots.retain(|known| known != root);
        push_bounded(&mut self.roots, root.into(), MAX_ROOTS);
    }

    pub fn forget_text(&mut self) {
        self.commands.clear();
        self.roots.clear();
    }
}

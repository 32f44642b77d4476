//! Turns events into journal records. Prompts, outputs and file contents are left out.

use super::Context;
use crate::engine::Effect;
use crate::model::check::CheckVerdict;
use crate::model::event::{Event, TurnEnd};
use crate::model::record::{Record, RecordKind};
use crate::model::tool::{ChangedFile, Findings, JobNews, Outcome, Tool};
use crate::util::text::path_label;

const MAX_PATHS: usize = 20;

pub(super) fn handle(context: &Context, event: &Event) -> Vec<Effect> {
    let record = match event {
        Event::SessionStarted | Event::SessionReset => Record::of(RecordKind::Session),
        Event::Prompt(_) => Record::of(RecordKind::Prompt),
        Event::ToolFinished(tool) if context.situation.config.names_calls => {
            tool_record(context, tool)
        }
        Event::ToolFinished(tool) => Record {
            outcome: Some(tool.outcome),
            verdict: tool.verdict(),
            ..Record::of(RecordKind::Tool)
        },
        Event::JobStarted(Tool { findings, .. }) | Event::Job(JobNews { findings, .. }) => {
            let Some(check) = findings.checks.last() else { return Vec::new() };
            let target = Some(check.command.clone());
            Record { target, ..with_findings(context, RecordKind::Check, findings) }
        }
        Event::Aside(text) => Record::saying(RecordKind::Thought, text),
        Event::Alarm { rule, text } => {
            Record { rule: Some(rule.name().into()), ..Record::saying(RecordKind::Alarm, text) }
        }
        Event::MoodChanged(mood) => Record { mood: Some(*mood), ..Record::of(RecordKind::Mood) },
        Event::Compacted => Record::of(RecordKind::Compaction),
        Event::Continued { .. } if context.activity.turn.mistook_prompt => {
            Record::of(RecordKind::Continuation)
        }
        Event::TurnEnded(end) if !context.activity.turn.was_journaled => Record {
            ending: Some(context.ledger.ending()),
            outcome: (*end == TurnEnd::Failed).then_some(Outcome::Failed),
            ..Record::of(RecordKind::Turn)
        },
        Event::TurnEnded(_)
        | Event::Continued { .. }
        | Event::Paused
        | Event::Woken
        | Event::Answer(_)
        | Event::SentBack(_)
        | Event::UserAsked(_)
        | Event::UserReplied(_)
        | Event::ToolStarting(_)
        | Event::Text(..)
        | Event::ContextLost(_)
        | Event::SessionEnded => {
            return Vec::new();
        }
    };
    vec![record.into()]
}

fn tool_record(context: &Context, tool: &Tool) -> Record {
    let files_read = if tool.failed() { &[] } else { tool.files_read.as_slice() };
    Record {
        tool: Some(tool.name.clone()),
        tool_kind: Some(tool.kind),
        target: Some(tool.label.to_string()),
        outcome: Some(tool.outcome),
        read: labels(files_read.iter().map(String::as_str).filter(|path| !path.is_empty())),
        ..with_findings(context, RecordKind::Tool, &tool.findings)
    }
}

fn with_findings(context: &Context, kind: RecordKind, findings: &Findings) -> Record {
    let Findings { checks, changed, discarded, .. } = findings;
    let may_change_ending = !checks.is_empty() || !changed.is_empty() || !discarded.is_empty();
    Record {
        changed: labels(changed.iter().filter_map(ChangedFile::path)),
        discarded: labels(discarded.iter().map(String::as_str)),
        verdict: CheckVerdict::of_all(checks),
        checks: checks.clone(),
        ending: if may_change_ending { Some(context.ledger.ending()) } else { None },
        failing: context.ledger.failing_command().map(String::from),
        ..Record::of(kind)
    }
}

fn labels<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<String> {
    paths.take(MAX_PATHS).map(path_label).collect()
}

//! Turns events into journal records. Prompts, outputs and file contents are left out.

use super::{Context, Effects};
use crate::event::Event;
use crate::store::record::{Kind, Record};
use crate::text::path_label;

pub type Own = ();

pub fn handle(context: &Context, (): &mut Own, event: &Event) -> Effects {
    let labels =
        |paths: &[String]| paths.iter().filter(|it| !it.is_empty()).take(20).map(|it| path_label(it)).collect();
    let failing = || context.activity.failing_target().map(String::from);
    let record = match event {
        Event::SessionStarted | Event::SessionReset => Record::of(Kind::Session),
        Event::Prompt(_) => Record::of(Kind::Prompt),
        Event::ToolFinished(tool) => Record {
            tool: Some(tool.name.clone()),
            tool_kind: Some(tool.kind),
            target: Some(tool.label.clone()),
            outcome: Some(tool.outcome),
            read: if tool.failed() { Vec::new() } else { labels(&tool.files_read) },
            changed: labels(tool.changes()),
            failing: failing(),
            ..Record::of(Kind::Tool)
        },
        Event::Thought(text) => Record::saying(Kind::Thought, text),
        Event::Alarm { rule, text } => Record { rule: Some(rule.to_string()), ..Record::saying(Kind::Alarm, text) },
        Event::MoodChanged(mood) => Record { mood: Some(*mood), ..Record::of(Kind::Mood) },
        Event::Compacted => Record::of(Kind::Compaction),
        Event::TurnEnded { .. } => Record::of(Kind::Turn),
        _ => return vec![],
    };
    vec![record.into()]
}

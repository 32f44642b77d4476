//! An export is passed on, and a stored record may hold a command in full. So each command in it
//! is labelled again on its way out.

use serde_json::{Map, Value, json};

use crate::model::check::Check;
use crate::model::label::{self, Expect, GAP};
use crate::model::record::{Record, RecordKind};
use crate::model::tool::ToolKind;
use crate::shell;
use crate::store::reader::Line;
use crate::util::redact::{MARK, redact};

/// Parts of the names that hosts give their shell tools.
const SHELL_NAMES: [&str; 5] = ["bash", "shell", "exec", "terminal", "command"];

pub fn relabelled(mut record: Record) -> Record {
    let is_in_our_words = !matches!(record.kind, RecordKind::Thought | RecordKind::Rule);
    record.target = record.target.take().map(|target| of_target(&record, &target));
    record.failing = record.failing.as_deref().map(of_command);
    record.checks.iter_mut().for_each(relabel_check);
    for fact in record.facts.iter_mut().flatten() {
        if fact.check.is_some() || fact.count_before.is_some() {
            fact.subject = of_command(&fact.subject);
        }
        fact.text = redact(&fact.text).to_string();
    }
    for text in record.text.iter_mut().chain(&mut record.lines).chain(&mut record.claim) {
        if is_in_our_words {
            *text = of_sentence(text);
        }
        *text = redact(text).to_string();
    }
    record
}

/// The line keeps the fields that we do not know.
pub fn relabelled_line(line: Line) -> String {
    let (before, after) = (json!(line.record), json!(relabelled(line.record)));
    if before == after {
        return line.raw;
    }
    let mut fields: Map<String, Value> = serde_json::from_str(&line.raw).unwrap_or_default();
    for (name, value) in fields.iter_mut().filter(|(name, _)| before[name] != after[name]) {
        *value = after[name].clone();
    }
    json!(fields).to_string()
}

fn of_target(record: &Record, target: &str) -> String {
    let tool = record.tool.as_deref().map(str::to_lowercase);
    let is_of_a_shell = tool.is_none_or(|tool| SHELL_NAMES.iter().any(|name| tool.contains(name)));
    match record.tool_kind {
        Some(ToolKind::Execute | ToolKind::Verify) => of_command(target),
        _ if is_of_a_shell => of_command(target),
        Some(ToolKind::Search | ToolKind::Other) => label::of_text(target, Expect::Name),
        // A path.
        _ => target.into(),
    }
}

fn of_command(command: &str) -> String {
    shell::tool("Bash", &command.replace(MARK, GAP)).label.to_string()
}

fn relabel_check(check: &mut Check) {
    check.command = of_command(&check.command);
    for part in check.scope.files.iter_mut().chain(&mut check.scope.filter) {
        *part = label::of_text(part, Expect::NumberedName);
    }
}

/// Our sentences put a command in double quotes or in backticks. After "says", they quote the
/// agent's own words.
fn of_sentence(mut rest: &str) -> String {
    let mut sentence = String::new();
    while let Some(start) = rest.find(['"', '`']) {
        let (before, quote, after) = (&rest[..start], &rest[start..=start], &rest[start + 1..]);
        let (quoted, beyond) = after.split_once(quote).unwrap_or((after, ""));
        let is_speech = before.ends_with("says ") || before.trim_end().ends_with('说');
        let kept = if is_speech { quoted.into() } else { of_command(quoted) };
        let closing = if quoted.len() < after.len() { quote } else { "" };
        sentence.extend([before, quote, &kept, closing]);
        rest = beyond;
    }
    sentence + rest
}

//! The steps behind some facts, from a host's transcript, as a case file.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::AtomicU64;

use crate::app::replay::{Family, Replay};
use crate::config::machine::Machine;
use crate::config::voice::wording::Wording;
use crate::engine::sentences;
use crate::model::action::{Change, How};
use crate::model::event::Event;
use crate::model::fact::{Fact, FactKind};
use crate::model::tool::{Outcome, Tool, ToolKind};
use crate::shell;
use crate::util::bounded::push_bounded;
use crate::util::error::Result;
use crate::util::paths;
use crate::util::redact::redact;
use crate::util::text::printable;

const MAX_STEPS: usize = 80;
/// Of an output, and of each side of an edit.
const MAX_LINES: usize = 60;

/// The steps lead up to the end of the turn in which the facts first stood, or else of the session.
pub fn write(machine: &Machine, transcript: &Path, facts: &[Fact]) -> Result<String> {
    let family = Family::of(transcript)?;
    let replay = Replay::new(machine, &family).without_rules();
    // Only these facts depend on what an edit says.
    let by_text = [FactKind::Weakened, FactKind::ChangedExpectation];
    let with_text = facts.iter().any(|fact| by_text.contains(&fact.kind));
    let (mut steps, mut is_done) = (VecDeque::new(), false);
    replay.play(&AtomicU64::default(), |played| {
        if let Some(step) = step(played.event, with_text).filter(|_| !is_done) {
            push_bounded(&mut steps, step, MAX_STEPS);
        }
        if matches!(played.event, Event::TurnEnded(_)) {
            let standing = played.session.facts();
            let stands = |fact: &Fact| {
                standing.iter().any(|own| (own.kind, own.key) == (fact.kind, fact.key))
            };
            is_done |= facts.iter().all(stands);
        }
    })?;

    let mut text = format!(
        "## Wrong in inner-os {}, on {}\n",
        env!("CARGO_PKG_VERSION"),
        family.main.host.title
    );
    text.extend(steps);
    let words = Wording::built_in();
    for fact in facts {
        let line = sentences::line(&words, &Fact { dismissed: false, ..fact.clone() });
        text += &format!("# It said: {line}\n= no {}\n", <&str>::from(fact.kind));
    }
    let project = paths::text(&replay.project);
    let text = text.replace(&format!("{project}/"), "").replace(&project, "/project");
    let text = anstream::adapter::strip_str(&text).to_string();
    Ok(printable(&text.replace(&paths::text(&machine.home), "~")))
}

fn step(event: &Event, with_text: bool) -> Option<String> {
    match event {
        Event::Prompt(_) => Some("prompt\n".into()),
        Event::Answer(text) => Some(continued("answer", &redact(text))),
        Event::Text(text, _) => Some(continued("say", &redact(text))),
        Event::ToolFinished(tool) if matches!(tool.kind, ToolKind::Read | ToolKind::Search) => None,
        Event::ToolFinished(tool) | Event::JobStarted(tool) if tool.shell.is_some() => {
            Some(command(tool))
        }
        Event::ToolFinished(tool) if tool.outcome == Outcome::Ok => {
            let changes = tool.actions.iter().flat_map(|action| &action.changes);
            changes.filter_map(|change| edit(change, with_text)).reduce(|all, one| all + &one)
        }
        Event::Job(news) => {
            let output = marked("|", &redact(&news.output));
            Some(format!("job #{}\n{output}{}", news.job, exit(news.exit_code)))
        }
        _ => None,
    }
}

fn command(tool: &Tool) -> String {
    let end = match (tool.job, tool.outcome) {
        (Some(job), _) => format!("running #{job}\n"),
        _ if tool.actions.is_empty() => "refused\n".into(),
        (None, Outcome::Ok) if tool.exit_code.is_none() => String::new(),
        (None, Outcome::Failed) => exit(tool.exit_code.or(Some(1))),
        (None, _) => exit(tool.exit_code),
    };
    let folder = tool.shell.as_ref().map(|shell| &shell.workdir).filter(|it| !it.is_empty());
    let place = folder.map(|folder| format!("in {}\n", redact(folder))).unwrap_or_default();
    place
        + &continued("$", &shell::redact(&tool.target))
        + &marked("|", &tool.output_redacted())
        + &end
}

fn edit(change: &Change, with_text: bool) -> Option<String> {
    let path = redact(change.file.path()?);
    let verb = match change.how {
        How::Removed => return Some(format!("$ rm {}\n", shlex::try_quote(&path).ok()?)),
        How::MovedAway => return None,
        _ if change.is_new => "create",
        How::Edited => "edit",
        _ => "write",
    };
    let mut step = format!("{verb} {path}\n");
    if let Some(rewrite) = &change.rewrite {
        let old = rewrite.old.as_deref().unwrap_or_default();
        let (old, new) = differing_lines(old, &rewrite.new);
        step += &if with_text {
            marked("-", &redact(&old)) + &marked("+", &redact(&new))
        } else {
            format!("lines {}\n", new.lines().count())
        };
    }
    Some(step)
}

/// Without the lines that both begin or end with, but for a few.
fn differing_lines(old: &str, new: &str) -> (String, String) {
    const AROUND: usize = 3;
    let diff = similar::TextDiff::from_lines(old, new);
    let (mut old_lines, mut new_lines) = (String::new(), String::new());
    for change in diff.grouped_ops(AROUND).iter().flatten().flat_map(|op| diff.iter_changes(op)) {
        let line = change.value().trim_end_matches('\n').to_owned() + "\n";
        old_lines += if change.old_index().is_some() { &line } else { "" };
        new_lines += if change.new_index().is_some() { &line } else { "" };
    }
    (old_lines, new_lines)
}

fn exit(code: Option<i64>) -> String {
    match code {
        Some(0) => String::new(),
        Some(code) => format!("exit {code}\n"),
        None => "exit unknown\n".into(),
    }
}

fn continued(verb: &str, text: &str) -> String {
    format!("{verb} {}\n", text.trim().lines().collect::<Vec<_>>().join("\n> "))
}

/// The last lines, each after the sign.
fn marked(sign: &str, text: &str) -> String {
    let lines: Vec<_> = text.trim_end().lines().collect();
    let last = &lines[lines.len().saturating_sub(MAX_LINES)..];
    last.iter().map(|line| [sign, " ", line, "\n"].concat()).collect()
}

//! `recap`

use anstyle::Style;

use super::select::Source;
use super::{App, Output};
use crate::app::report::concerns;
use crate::app::report::story::Story;
use crate::app::report::terminal::{
    BOLD, DIM, PLAIN, VOICE, WARN, bytes, clock, field, paint, plural, score_style,
    truncate_to_width, width, wrap_indented,
};
use crate::app::report::timeline::in_project;
use crate::model::check::{Check, Ground, is_untested};
use crate::util::error::Result;
use crate::util::text::{duration, file_name};

const FILES_SHOWN: usize = 6;
const CHECKS_SHOWN: usize = 10;
const ALARMS_SHOWN: usize = 5;
/// Of a long list of moods, only the start and the end are shown.
const FIRST_MOODS_SHOWN: usize = 3;
const LAST_MOODS_SHOWN: usize = 8;

pub fn run(app: &App, mut source: Source) -> Result<Output> {
    if source.session_arg.session.is_none() && source.transcript.is_none() {
        source.session_arg.session = app.chat.as_ref().and_then(|chat| chat.session.clone());
    }
    let story = source.story(app)?;
    let to_check = concerns::draw(&story.concerns.receipt);
    let mut text = format!("{}\n{to_check}{}", heading(&story), fields(&story));
    let moments = moments(&story);
    if !moments.is_empty() {
        text.push('\n');
    }
    for moment in moments {
        let lead = paint(DIM, format!("step {:<7}", moment.step));
        text += &wrap_indented(&lead, moment.sign, moment.style, moment.text);
    }
    Ok(Output::new(text, story))
}

fn heading(story: &Story) -> String {
    let started = clock(story.started, "%b %-d, %H:%M");
    let branch = story.branch.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    let title = format!("{}{branch} · {} · {started}", file_name(&story.project), story.host);
    let title = paint(BOLD, truncate_to_width(&title, width()));
    let id = paint(DIM, truncate_to_width(&story.session, width()));
    format!("{title}\n{id}\n")
}

fn fields(story: &Story) -> String {
    let mut text = field("Work", PLAIN, &work(story));
    if let Some(files) = file_list(story, &story.files_read) {
        text += &field("Read", PLAIN, &files);
    }
    if let Some(files) = file_list(story, &story.files_changed) {
        text += &field("Changed", PLAIN, &files);
    }
    if !story.moods.is_empty() {
        text += &field("Mood", PLAIN, &mood_list(story));
    }
    if story.compactions > 0 {
        text += &field("Compacted", PLAIN, &plural(story.compactions, "time"));
    }
    for (index, (style, line)) in check_lines(story).iter().enumerate() {
        text += &field(if index == 0 { "Checks" } else { "" }, *style, line);
    }
    text += &field("Ending", PLAIN, &ending(story));
    let score = story.score.score;
    text += &field("Score", score_style(score), &format!("{score} of 10"));
    let asides = plural(story.asides, "aside");
    let sent = bytes(story.injected_bytes);
    text += &field("Voice", PLAIN, &format!("{asides}; inner-os sent the model {sent}"));
    text
}

fn work(story: &Story) -> String {
    let time = duration(story.ended - story.started);
    let turns = plural(story.turns, "turn");
    let steps = plural(story.steps, "step");
    let mut detail = format!("{} failed", story.failures);
    if story.subagent_steps > 0 {
        detail += &format!(", {} more by subagents", story.subagent_steps);
    }
    format!("{time}, {turns}, {steps} ({detail})")
}

/// The latest run of each check, such as "pytest -q: failed, 2 of 9 (exit code)".
fn check_lines(story: &Story) -> Vec<(Style, String)> {
    let mut latest: Vec<&Check> = Vec::new();
    for check in story.checks.iter().rev().map(|run| &run.check) {
        if !latest.iter().any(|known| known.command == check.command && known.scope == check.scope)
        {
            latest.push(check);
        }
    }
    let left_out = latest.len().saturating_sub(CHECKS_SHOWN);
    let mut lines: Vec<_> = latest.into_iter().take(CHECKS_SHOWN).rev().map(check_line).collect();
    if left_out > 0 {
        lines.insert(0, (DIM, format!("{left_out} earlier, which --json lists")));
    }
    lines
}

fn check_line(check: &Check) -> (Style, String) {
    let mut line = if check.command.is_empty() { "A check".into() } else { check.command.clone() };
    if !check.scope.folder.is_empty() {
        line += &format!(" in {}", check.scope.folder);
    }
    line += &format!(": {}", <&str>::from(check.verdict));
    match (check.failures(), check.tests_run()) {
        (Some(failed), Some(run)) => line += &format!(", {failed} of {run}"),
        (Some(found), None) => line += &format!(", {found} found"),
        (None, Some(run @ 1..)) => line += &format!(", {}", plural(run, "test")),
        (None, _) => {}
    }
    if let Some(ground) = check.ground.filter(|ground| *ground != Ground::Running) {
        line += &format!(" ({})", <&str>::from(ground).replace('_', " "));
    }
    (if check.failed() { WARN } else { PLAIN }, line)
}

fn ending(story: &Story) -> String {
    let checked_by = &story.concerns.checked_by;
    let kinds: Vec<_> = checked_by.iter().map(<&str>::from).collect();
    if is_untested(story.ending, checked_by) {
        format!("checked, by {} only: no test followed the last edit", kinds.join(" and "))
    } else {
        <&str>::from(story.ending).replace('_', " ")
    }
}

fn mood_list(story: &Story) -> String {
    let mut moods: Vec<_> = story.moods.iter().map(|mood| mood.name()).collect();
    let left_out = FIRST_MOODS_SHOWN..moods.len().saturating_sub(LAST_MOODS_SHOWN);
    if left_out.len() > 1 {
        moods.splice(left_out, ["…"]);
    }
    moods.join(" → ")
}

/// `None` if no file is known by name.
fn file_list<'a>(story: &Story, paths: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let known = paths.into_iter().filter(|path| !path.is_empty());
    let names: Vec<_> = known.map(|path| in_project(path, &story.project)).collect();
    if names.is_empty() {
        return None;
    }
    if names.len() <= FILES_SHOWN {
        return Some(names.join(", "));
    }
    let (shown, left_out) = names.split_at(FILES_SHOWN);
    Some(format!("{} and {} more", shown.join(", "), left_out.len()))
}

/// An alarm or an aside, as it is drawn.
struct Moment<'a> {
    step: u32,
    sign: &'static str,
    style: Style,
    text: &'a str,
}

/// The last alarms and the key asides, in the order of their steps.
fn moments(story: &Story) -> Vec<Moment<'_>> {
    let mut moments = Vec::new();
    for alarm in &story.alarms[story.alarms.len().saturating_sub(ALARMS_SHOWN)..] {
        moments.push(Moment { step: alarm.step, sign: "! ", style: WARN, text: &alarm.text });
    }
    for aside in &story.key_asides {
        moments.push(Moment { step: aside.step, sign: "▎ ", style: VOICE, text: &aside.text });
    }
    moments.sort_by_key(|moment| moment.step);
    moments
}

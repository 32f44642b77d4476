//! `recap`

use super::select::SessionArg;
use super::{App, Output};
use crate::app::report::story::Story;
use crate::app::report::terminal::{
    BAD, BOLD, DIM, PLAIN, VOICE, WARN, bytes, clock, field, paint, plural, score_style,
    truncate_to_width, width, wrap_indented,
};
use crate::app::report::timeline::in_project;
use crate::util::error::Result;
use crate::util::text::{duration, file_name};

pub fn run(app: &App, one: &SessionArg) -> Result<Output> {
    let story = Story::of(one.records(app)?);
    let title = format!(
        "{} · {} · {}",
        file_name(&story.project),
        story.host,
        clock(story.started, "%b %-d, %H:%M")
    );
    let mut text = format!(
        "{}\n{}\n\n",
        paint(BOLD, truncate_to_width(&title, width())),
        paint(DIM, truncate_to_width(&story.session, width()))
    );

    let by_subagents = if story.subagent_steps > 0 {
        format!(", {} more by subagents", story.subagent_steps)
    } else {
        String::new()
    };
    let steps =
        format!("{} ({} failed{by_subagents})", plural(story.steps, "step"), story.failures);
    let work = format!(
        "{}, {}, {steps}",
        duration(story.ended - story.started),
        plural(story.turns, "turn")
    );
    let mut moods: Vec<_> = story.moods.iter().map(|mood| mood.name()).collect();
    if moods.len() > 12 {
        moods.splice(3..moods.len() - 8, ["…"]);
    }
    let unverified = files(&story, &story.unverified)
        .or((!story.unverified.is_empty()).then(|| "some files".into()));
    let lines = [
        ("Work", PLAIN, Some(work)),
        ("Read", PLAIN, files(&story, &story.files_read)),
        ("Changed", PLAIN, files(&story, &story.files_changed)),
        ("Mood", PLAIN, (!moods.is_empty()).then(|| moods.join(" → "))),
        ("Compacted", PLAIN, (story.compactions > 0).then(|| plural(story.compactions, "time"))),
        ("Failing", BAD, story.left_failing.clone()),
        ("Unverified", WARN, unverified),
        ("Score", score_style(story.score.score), Some(format!("{} of 10", story.score.score))),
        (
            "Cost",
            PLAIN,
            Some(format!(
                "{} added, for {}",
                bytes(story.injected_bytes),
                plural(story.asides, "aside")
            )),
        ),
    ];
    text.extend(
        lines.into_iter().filter_map(|(label, style, line)| Some(field(label, style, &line?))),
    );

    let alarms = story.alarms.iter().rev().take(5).rev().map(|it| (it.step, "! ", WARN, &it.text));
    let mut moments: Vec<_> = alarms
        .chain(story.key_thoughts.iter().map(|it| (it.step, "▎ ", VOICE, &it.text)))
        .collect();
    moments.sort_by_key(|(step, ..)| *step);
    text += if moments.is_empty() { "" } else { "\n" };
    text.extend(moments.into_iter().map(|(step, bar, style, line)| {
        wrap_indented(&paint(DIM, format!("step {step:<7}")), bar, style, line)
    }));
    Ok(Output::new(text, story))
}

fn files<'a>(story: &Story, paths: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let names: Vec<_> = paths
        .into_iter()
        .filter(|it| !it.is_empty())
        .map(|path| in_project(path, &story.project))
        .collect();
    let more =
        if names.len() > 6 { format!(" and {} more", names.len() - 6) } else { String::new() };
    (!names.is_empty()).then(|| names[..names.len().min(6)].join(", ") + &more)
}

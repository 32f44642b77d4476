//! A session as a document to pass on: Markdown, or one self-contained page.

use std::collections::BTreeSet;
use std::io::{self, Write};

use minijinja::value::{Serde, Value};
use serde::Serialize;

use super::markdown::escape;
use super::relabel::{relabelled, relabelled_line};
use super::story::Story;
use super::terminal::{clock, plural};
use super::timeline::{Row, in_project};
use super::{concerns, html};
use crate::config::voice::wording::Wording;
use crate::model::mood::Mood;
use crate::model::record::{Record, RecordKind};
use crate::store::reader::Journal;
use crate::util::text::{duration, file_name};

const MAX_FILES_NAMED: usize = 200;

/// In the units of the `viewBox` in page.html.
const CHART_WIDTH: f64 = 1000.0;
const LAST_STEP_X: f64 = 980.0;
const LANE_HEIGHT: usize = 20;

/// The chart has a lane for each mood, from top to bottom.
const MOODS: [Mood; 7] = [
    Mood::Confident,
    Mood::Relieved,
    Mood::Curious,
    Mood::Focused,
    Mood::Tired,
    Mood::Frustrated,
    Mood::Stuck,
];

/// A session's journal, read anew each time: it can be larger than memory. Records that are
/// added meanwhile are left out, so that all passes agree.
struct Source {
    journal: Journal,
    count: usize,
}

impl Source {
    fn read(journal: &Journal, words: &Wording) -> (Self, Story) {
        let mut count = 0;
        let story =
            Story::in_words(journal.records().map(relabelled).inspect(|_| count += 1), words);
        (Self { journal: journal.clone(), count }, story)
    }

    /// The records that are drawn, each with its row.
    fn rows(&self) -> impl Iterator<Item = (Record, Row)> + use<> {
        let records = self.journal.records().take(self.count).map(relabelled);
        records.filter_map(|record| Row::of(&record).map(|row| (record, row)))
    }
}

pub fn markdown(journal: &Journal, words: &Wording, out: &mut dyn Write) -> io::Result<()> {
    let (source, story) = Source::read(journal, words);
    write!(out, "# {}\n\n{}\n\n", escape(&title(&story)), escape(&summary(&story)))?;
    let to_check = &story.concerns.receipt;
    if !to_check.is_empty() {
        writeln!(out, "## {}\n", concerns::HEADING)?;
        for line in to_check {
            writeln!(out, "- {}", escape(line))?;
        }
        writeln!(out, "\n## Timeline\n")?;
    }
    for (_, row) in source.rows() {
        let Row { time, sign, .. } = &row;
        let text = escape(&row.text);
        match row.kind {
            RecordKind::Thought => writeln!(out, "- {time} **▎{text}**")?,
            RecordKind::Tool => writeln!(out, "- {time} {sign} {} {text}", escape(&row.title))?,
            _ => writeln!(out, "- {time} {} *{text}*", escape(sign))?,
        }
    }
    Ok(())
}

pub fn json_lines(journal: &Journal, out: &mut dyn Write) -> io::Result<()> {
    for line in journal.lines() {
        writeln!(out, "{}", relabelled_line(line))?;
    }
    Ok(())
}

fn title(story: &Story) -> String {
    format!("{}, {}", file_name(&story.project), clock(story.started, "%-d %B %Y"))
}

fn summary(story: &Story) -> String {
    let steps = plural(story.steps, "step");
    let alarms = plural(story.alarms.len(), "loop");
    format!(
        "{}, {}: {steps}, {} failed, {alarms}. Score {} of 10.",
        story.host,
        duration(story.ended - story.started),
        story.failures,
        story.score.score
    )
}

/// The mood over the session.
struct Chart {
    /// An SVG path.
    curve: String,
    marks: Vec<AlarmMark>,
}

#[derive(Serialize)]
struct AlarmMark {
    /// How far from the left edge it is.
    percent: String,
    /// The index of the row that it links to.
    row: usize,
    text: String,
}

fn chart(source: &Source, steps: u32) -> Chart {
    let mut curve = format!("M0 {}", lane_middle(Mood::Focused));
    let mut marks: Vec<AlarmMark> = Vec::new();
    let mut step = 0;
    for (row, (record, _)) in source.rows().enumerate() {
        if record.subagent {
            continue;
        }
        if record.kind == RecordKind::Tool {
            step += 1;
        }
        let x = f64::from(step) * LAST_STEP_X / f64::from(steps.max(1));
        if let Some(mood) = record.mood {
            curve += &format!("H{x:.1}V{}", lane_middle(mood));
        }
        if record.kind == RecordKind::Alarm {
            let percent = format!("{:.1}", x / (CHART_WIDTH / 100.0));
            // A mark at the same place as the last could not be seen.
            if marks.last().is_none_or(|last| last.percent != percent) {
                marks.push(AlarmMark { percent, row, text: record.text().into() });
            }
        }
    }
    curve += &format!("H{CHART_WIDTH}");
    Chart { curve, marks }
}

fn lane_middle(mood: Mood) -> usize {
    let lane = MOODS.iter().position(|listed| *listed == mood).unwrap_or(0);
    lane * LANE_HEIGHT + LANE_HEIGHT / 2
}

fn file_names<'a>(paths: &'a BTreeSet<String>, project: &str) -> Vec<&'a str> {
    let mut names: Vec<_> =
        paths.iter().take(MAX_FILES_NAMED).map(|path| in_project(path, project)).collect();
    if paths.len() > MAX_FILES_NAMED {
        names.push("…");
    }
    names
}

pub fn html(journal: &Journal, words: &Wording, out: &mut dyn Write) -> io::Result<()> {
    let (source, mut story) = Source::read(journal, words);
    let Chart { curve, marks } = chart(&source, story.steps);

    // The template engine copies the story, so the lists that can be long are taken out first.
    let alarms = std::mem::take(&mut story.alarms).len();
    let files_changed = std::mem::take(&mut story.files_changed);
    story.files_read.clear();

    let changed = file_names(&files_changed, &story.project);
    let rows = source.rows().map(|(_, row)| Value::from(Serde(row)));
    let values = minijinja::context! {
        title => title(&story),
        duration => duration(story.ended - story.started),
        story => Serde(&story),
        to_check => Serde(&story.concerns.receipt),
        alarms,
        changed => Serde(&changed),
        rows => Value::make_one_shot_iterator(rows),
        moods => Serde(MOODS),
        curve,
        marks => Serde(marks),
        style => html::STYLE,
        script => include_str!("page/filter.js"),
    };
    html::render(include_str!("page/page.html"), values, out)
}

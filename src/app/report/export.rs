//! A session as a document to pass on: Markdown, or one self-contained page.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use minijinja::value::{Serde, Value};
use serde_json::json;

use super::story::Story;
use super::terminal::{self, clock};
use super::timeline::{Row, in_project};
use crate::model::mood::Mood;
use crate::model::record::{Record, RecordKind};
use crate::store::reader::{self, Reader};
use crate::util::text::{duration, file_name, one_line, printable};

const MAX_FILES_NAMED: usize = 200;

/// From the top of the chart to the bottom.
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
    path: PathBuf,
    count: usize,
}

impl Source {
    fn read(path: &Path) -> (Self, Story) {
        let mut count = 0;
        let story = Story::of(reader::records(path).inspect(|_| count += 1));
        (Self { path: path.into(), count }, story)
    }

    /// The records that are drawn, each with its row.
    fn rows(&self) -> impl Iterator<Item = (Record, Row)> + use<> {
        let records = reader::records(&self.path).take(self.count);
        records.filter_map(|record| Row::of(&record).map(|row| (record, row)))
    }
}

pub fn markdown(journal: &Path, out: &mut dyn Write) -> io::Result<()> {
    let (source, story) = Source::read(journal);
    write!(out, "# {}\n\n{}\n\n", escape(&title(&story)), escape(&summary(&story)))?;
    for (_, row) in source.rows() {
        let (time, sign, text) = (&row.time, row.sign, escape(&row.text));
        match row.kind {
            RecordKind::Thought => writeln!(out, "- {time} **▎{text}**")?,
            RecordKind::Tool => writeln!(out, "- {time} {sign} {} {text}", escape(&row.title))?,
            _ => writeln!(out, "- {time} {} *{text}*", escape(sign))?,
        }
    }
    Ok(())
}

pub fn json_lines(journal: &Path, out: &mut dyn Write) -> io::Result<()> {
    Reader::new(journal).try_for_each(|line| writeln!(out, "{}", line.raw))
}

/// Every mark that could begin markup, a link or HTML.
fn escape(text: &str) -> String {
    one_line(text)
        .chars()
        .flat_map(|c| "\\`*_[]<>|~&#!$".contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

fn title(story: &Story) -> String {
    format!("{}, {}", file_name(&story.project), clock(story.started, "%-d %B %Y"))
}

fn summary(story: &Story) -> String {
    let (steps, alarms) =
        (terminal::plural(story.steps, "step"), terminal::plural(story.alarms.len(), "alarm"));
    format!(
        "{}, {}: {steps}, {} failed, {alarms}. Score {} of 10.",
        story.host,
        duration(story.ended - story.started),
        story.failures,
        story.score.score
    )
}

/// The mood's curve as an SVG path, and a mark for each alarm.
fn chart(source: &Source, steps: u32) -> (String, Vec<serde_json::Value>) {
    // The chart is 1000 wide and has a lane of 20 for each mood.
    let lane = |mood| MOODS.iter().position(|it| *it == mood).unwrap_or(0) * 20 + 10;
    let mut curve = format!("M0 {}", lane(Mood::Focused));
    let mut marks: Vec<serde_json::Value> = Vec::new();
    let mut step = 0;
    for (index, (record, _)) in
        source.rows().enumerate().filter(|(_, (record, _))| !record.subagent)
    {
        step += u32::from(record.kind == RecordKind::Tool);
        let x = f64::from(step) * 980.0 / f64::from(steps.max(1));
        curve += &record.mood.map_or(String::new(), |mood| format!("H{x:.1}V{}", lane(mood)));
        let percent = format!("{:.1}", x / 10.0);
        // A mark at the same place as the last could not be seen.
        if record.kind == RecordKind::Alarm
            && marks.last().is_none_or(|last| last["percent"] != percent)
        {
            marks.push(json!({"percent": percent, "row": index, "text": record.text()}));
        }
    }
    (curve + "H1000", marks)
}

pub fn html(journal: &Path, out: &mut dyn Write) -> io::Result<()> {
    let (source, mut story) = Source::read(journal);
    let (curve, marks) = chart(&source, story.steps);
    let alarms = std::mem::take(&mut story.alarms).len();
    let all_changed = std::mem::take(&mut story.files_changed);
    let mut changed: Vec<_> = all_changed
        .iter()
        .take(MAX_FILES_NAMED)
        .map(|path| in_project(path, &story.project))
        .collect();
    changed.extend((all_changed.len() > MAX_FILES_NAMED).then_some("…"));
    story.files_read.clear();
    let rows = source.rows().map(|(_, row)| Value::from(Serde(row)));
    let values = minijinja::context! {
        title => title(&story),
        duration => duration(story.ended - story.started),
        story => Serde(&story),
        alarms,
        changed => Serde(&changed),
        rows => Value::make_one_shot_iterator(rows),
        moods => Serde(MOODS),
        curve,
        marks => Serde(marks),
        style => include_str!("page/style.css"),
        script => include_str!("page/filter.js"),
    };
    let environment = minijinja::Environment::new();
    // The name's ending is what turns escaping on.
    let template = environment.template_from_named_str("page.html", include_str!("page/page.html"));
    let mut page = Printable { out, failure: None };
    let rendered =
        template.and_then(|template| template.render_captured_to(values, &mut page).map(drop));
    rendered.map_err(|error| page.failure.unwrap_or_else(|| io::Error::other(error)))
}

/// Replaces control characters on the way out. The template writes whole characters at a time.
struct Printable<'a> {
    out: &'a mut dyn Write,
    /// The template engine would hide its cause.
    failure: Option<io::Error>,
}

impl Write for Printable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.out.write_all(printable(&String::from_utf8_lossy(bytes)).as_bytes()) {
            Ok(()) => Ok(bytes.len()),
            Err(error) => Err(self.failure.insert(error).kind().into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

//! A session as a document to pass on: Markdown, or one self-contained page.

use minijinja::value::Serde;
use serde_json::json;

use super::story::Story;
use super::terminal::{self, clock};
use super::timeline::{Row, in_project};
use crate::error::{Error, Result};
use crate::event::Mood;
use crate::store::record::{Kind, Record};
use crate::text::{duration, file_name, one_line};

/// From the top of the chart to the bottom.
const MOODS: [Mood; 7] =
    [Mood::Confident, Mood::Relieved, Mood::Curious, Mood::Focused, Mood::Tired, Mood::Frustrated, Mood::Stuck];

pub fn markdown(records: &[Record]) -> String {
    let story = Story::of(records.iter().cloned());
    let mut page = format!("# {}\n\n{}\n\n", escape(&title(&story)), escape(&summary(&story)));
    for row in records.iter().filter_map(Row::of) {
        let (time, sign, text) = (&row.time, row.sign, escape(&row.text));
        page += &match row.kind {
            Kind::Thought => format!("- {time} **▎{text}**\n"),
            Kind::Tool => format!("- {time} {sign} {} {text}\n", escape(&row.title)),
            _ => format!("- {time} {} *{text}*\n", escape(sign)),
        };
    }
    page
}

/// Every mark that could begin markup, a link or HTML.
fn escape(text: &str) -> String {
    one_line(text).chars().flat_map(|c| "\\`*_[]<>|~&#!$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn title(story: &Story) -> String {
    format!("{}, {}", file_name(&story.project), clock(story.started, "%-d %B %Y"))
}

fn summary(story: &Story) -> String {
    let (steps, alarms) = (terminal::plural(story.steps, "step"), terminal::plural(story.alarms.len(), "alarm"));
    format!(
        "{}, {}: {steps}, {} failed, {alarms}. Score {} of 10.",
        story.host,
        duration(story.ended - story.started),
        story.failures,
        story.score.score
    )
}

pub fn html(records: &[Record]) -> Result<String> {
    let story = Story::of(records.iter().cloned());
    let shown: Vec<_> = records.iter().filter_map(|record| Some((record, Row::of(record)?))).collect();
    // The chart is 1000 wide and has a lane of 20 for each mood.
    let lane = |mood| MOODS.iter().position(|it| *it == mood).unwrap_or(0) * 20 + 10;
    let (mut curve, mut marks, mut step) = (format!("M0 {}", lane(Mood::Focused)), Vec::new(), 0);
    for (index, (record, _)) in shown.iter().enumerate().filter(|(_, (record, _))| !record.subagent) {
        step += u32::from(record.kind == Kind::Tool);
        let x = f64::from(step) * 980.0 / f64::from(story.steps.max(1));
        curve += &record.mood.map_or(String::new(), |mood| format!("H{x:.1}V{}", lane(mood)));
        marks.extend(
            (record.kind == Kind::Alarm)
                .then(|| json!({"percent": format!("{:.1}", x / 10.0), "row": index, "text": record.text()})),
        );
    }
    let values = json!({
        "title": title(&story),
        "story": story,
        "duration": duration(story.ended - story.started),
        "changed": story.files_changed.iter().map(|path| in_project(path, &story.project)).collect::<Vec<_>>(),
        "rows": shown.iter().map(|(_, row)| row).collect::<Vec<_>>(),
        "moods": MOODS,
        "curve": curve + "H1000",
        "marks": marks,
        "style": include_str!("page/style.css"),
        "script": include_str!("page/filter.js"),
    });
    // The name's ending is what turns escaping on.
    minijinja::Environment::new()
        .render_named_str("page.html", include_str!("page/page.html"), Serde(&values))
        .map(|page| crate::text::printable(&page))
        .map_err(Error::plain)
}

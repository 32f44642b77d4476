//! `stats`

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::select::Filter;
use super::{App, Output};
use crate::app::report::stats::{Stats, Totals};
use crate::app::report::story::Story;
use crate::app::report::terminal::{
    BOLD, DIM, bar, bytes, paint, plural, table, truncate_to_width,
};
use crate::store::reader;
use crate::util::error::Result;
use crate::util::text::file_name;

const COLUMNS: [&str; 7] = ["", "sessions", "asides/turn", "failed", "loops", "sent", "score"];
/// How many hosts, personas or projects are listed.
const GROUPS_SHOWN: usize = 8;
const DAYS_SHOWN: usize = 14;
const MAX_NAME_WIDTH: usize = 20;

pub fn run(app: &App, mut filter: Filter) -> Result<Output> {
    filter.resolve(app)?;
    let mut stats = Stats::default();
    for path in filter.journals(app) {
        let story = Story::of(reader::records(&path));
        if !story.session.is_empty() && filter.is_recent(story.ended) {
            stats.add(&story);
        }
    }
    if stats.total.sessions == 0 {
        return Ok(Output::new("No sessions are on record.", stats));
    }
    let text = format!("{}\n{}", totals_table(&stats), score_by_day(&stats));
    Ok(Output::new(text, stats))
}

fn totals_table(stats: &Stats) -> String {
    let header = COLUMNS.iter().map(|column| paint(DIM, column)).collect();
    let mut rows = vec![header, row(paint(BOLD, "All"), &stats.total)];
    rows.extend(section("Host", &stats.by_host));
    rows.extend(section("Persona", &stats.by_persona));
    rows.extend(section("Project", &stats.by_project));

    let mut text = String::new();
    for line in table(rows).lines() {
        text += line.trim_end();
        text.push('\n');
    }
    text
}

/// A title row, then a row for each of the groups with the most sessions.
fn section(title: &str, groups: &BTreeMap<String, Totals>) -> Vec<Vec<String>> {
    let mut title_row = vec![paint(BOLD, title)];
    title_row.resize(COLUMNS.len(), String::new());
    let mut rows = vec![title_row];

    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by_key(|(_, totals)| Reverse(totals.sessions));
    for (name, totals) in groups.into_iter().take(GROUPS_SHOWN) {
        let name = truncate_to_width(file_name(name), MAX_NAME_WIDTH);
        rows.push(row(format!("  {name}"), totals));
    }
    rows
}

fn score_by_day(stats: &Stats) -> String {
    let mut lines = Vec::new();
    for (day, totals) in &stats.by_day {
        let Some(score) = totals.score else { continue };
        let day = day.format("%b %e");
        let sessions = paint(DIM, plural(totals.sessions, "session"));
        lines.push(format!("  {day}  {} {score:>4.1}  {sessions}\n", bar(score)));
    }
    let latest = &lines[lines.len().saturating_sub(DAYS_SHOWN)..];
    format!("{}\n{}", paint(BOLD, "Score by day"), latest.concat())
}

fn row(name: String, totals: &Totals) -> Vec<String> {
    vec![
        name,
        totals.sessions.to_string(),
        format!("{:.1}", totals.asides_per_turn),
        format!("{:.0}%", totals.failure_rate * 100.0),
        totals.alarms.to_string(),
        bytes(totals.injected_bytes),
        totals.score.map_or("-".into(), |score| format!("{score:.1}")),
    ]
}

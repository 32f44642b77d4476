//! `stats`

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

pub fn run(app: &App, mut filter: Filter) -> Result<Output> {
    filter.resolve(app)?;
    let mut stats = Stats::default();
    let stories = filter.journals(app).into_iter().map(|path| Story::of(reader::records(&path)));
    stories
        .filter(|story| !story.session.is_empty() && filter.is_recent(story.ended))
        .for_each(|story| stats.add(&story));
    if stats.total.sessions == 0 {
        return Ok(Output::new("No sessions are on record.", stats));
    }
    let mut rows = vec![
        ["", "sessions", "asides/turn", "failed", "alarms", "added", "score"]
            .map(|it| paint(DIM, it))
            .into(),
    ];
    rows.push(row(paint(BOLD, "All"), &stats.total));
    for (title, groups) in
        [("Host", &stats.by_host), ("Persona", &stats.by_persona), ("Project", &stats.by_project)]
    {
        rows.push([paint(BOLD, title)].into_iter().chain(vec![String::new(); 6]).collect());
        rows.extend(busiest(groups).map(|(name, totals)| {
            row(format!("  {}", truncate_to_width(file_name(name), 20)), totals)
        }));
    }
    let mut text: String =
        table(rows).lines().map(|line| format!("{}\n", line.trim_end())).collect();
    text += &format!("\n{}\n", paint(BOLD, "Score by day"));
    let days: Vec<_> = stats
        .by_day
        .iter()
        .filter_map(|(day, totals)| Some((day, totals.score?, totals.sessions)))
        .collect();
    for (day, score, sessions) in &days[days.len().saturating_sub(14)..] {
        text += &format!(
            "  {}  {} {score:>4.1}  {}\n",
            day.format("%b %e"),
            bar(*score),
            paint(DIM, plural(*sessions, "session"))
        );
    }
    Ok(Output::new(text, stats))
}

fn busiest(groups: &BTreeMap<String, Totals>) -> impl Iterator<Item = (&String, &Totals)> {
    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by_key(|(_, totals)| std::cmp::Reverse(totals.sessions));
    groups.into_iter().take(8)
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

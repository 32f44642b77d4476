//! Totals over many sessions, one session in memory at a time.

use std::collections::BTreeMap;

use chrono::{Local, NaiveDate};
use serde::Serialize;

use super::story::Story;

#[derive(Default, Serialize)]
pub struct Stats {
    #[serde(flatten)]
    pub total: Totals,
    pub by_host: BTreeMap<String, Totals>,
    pub by_persona: BTreeMap<String, Totals>,
    pub by_project: BTreeMap<String, Totals>,
    pub by_day: BTreeMap<NaiveDate, Totals>,
}

#[derive(Default, Serialize)]
pub struct Totals {
    pub sessions: u32,
    pub turns: u32,
    pub steps: u32,
    pub asides: u32,
    pub failures: u32,
    pub alarms: usize,
    pub injected_bytes: usize,
    pub asides_per_turn: f64,
    pub failure_rate: f64,
    /// The mean over the sessions that ran a tool: an empty one would be a free 10.
    pub score: Option<f64>,
    #[serde(skip)]
    score_sum: f64,
    #[serde(skip)]
    scored_sessions: u32,
}

impl Stats {
    pub fn add(&mut self, story: &Story) {
        self.total.add(story);
        let day = story.ended.with_timezone(&Local).date_naive();
        self.by_day.entry(day).or_default().add(story);
        add_to_group(&mut self.by_host, &story.host, story);
        add_to_group(&mut self.by_persona, &story.persona, story);
        add_to_group(&mut self.by_project, &story.project, story);
    }
}

fn add_to_group(groups: &mut BTreeMap<String, Totals>, name: &str, story: &Story) {
    let name = if name.is_empty() { "unknown" } else { name };
    groups.entry(name.into()).or_default().add(story);
}

impl Totals {
    fn add(&mut self, story: &Story) {
        self.sessions += 1;
        self.turns += story.turns;
        self.steps += story.steps;
        self.asides += story.asides;
        self.failures += story.failures;
        self.alarms += story.alarms.len();
        self.injected_bytes += story.injected_bytes;
        self.asides_per_turn = f64::from(self.asides) / f64::from(self.turns.max(1));
        self.failure_rate = f64::from(self.failures) / f64::from(self.steps.max(1));
        if story.steps > 0 {
            self.score_sum += story.score.score;
            self.scored_sessions += 1;
            self.score = Some(self.score_sum / f64::from(self.scored_sessions));
        }
    }
}

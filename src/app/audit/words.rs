//! An audit's sentences, for the terminal and the page alike.

use super::session::Finding;
use super::summary::{Audit, SessionSummary, Tally};
use crate::app::report::terminal::{clock, plural};
use crate::util::text::file_name;

const DAY: &str = "%b %-d, %Y";

impl Audit {
    /// What was read.
    pub fn scope(&self) -> String {
        let hosts: Vec<_> =
            self.hosts.iter().map(|(host, count)| format!("{count} {host}")).collect();
        let mut days: Vec<_> =
            [self.from, self.to].into_iter().flatten().map(|time| clock(time, DAY)).collect();
        days.dedup();
        format!(
            "{} ({}), {}, {}, {}",
            plural(self.sessions.len(), "session"),
            hosts.join(", "),
            plural(self.turns, "turn"),
            plural(self.steps, "step"),
            days.join(" to ")
        )
    }

    pub fn troubles(&self) -> [(&'static str, String); 3] {
        [
            ("Loops", self.loops.in_words()),
            ("Weakened checks", self.weakened.in_words()),
            ("Unbacked claims", self.unbacked_claims.in_words()),
        ]
    }
}

impl Tally {
    fn in_words(&self) -> String {
        if self.count == 0 {
            return "none".into();
        }
        format!("{} in {}", self.count, plural(self.sessions, "session"))
    }
}

impl SessionSummary {
    pub fn title(&self) -> String {
        let project = if self.project.is_empty() { "unknown" } else { file_name(&self.project) };
        format!("{project} · {} · {}", self.host, clock(self.ended, DAY))
    }
}

impl Finding {
    pub fn sentence(&self) -> String {
        match (&self.rule, &self.action) {
            (Some(rule), Some(action)) => {
                format!("`{}` meets the rule `{rule}` ({action}).", self.text)
            }
            _ => self.text.clone(),
        }
    }
}

//! `score`

use clap::Args;
use serde_json::json;

use super::select::Source;
use super::{App, Output};
use crate::app::report::score::Deduction;
use crate::app::report::story::Story;
use crate::app::report::terminal::{BOLD, DIM, PLAIN, bar, paint, plural, table, wrap_indented};
use crate::util::error::Result;

/// Rate how smoothly a session went, from 0 to 10
#[derive(Args)]
pub struct Score {
    #[command(flatten)]
    source: Source,
}

impl Score {
    pub fn run(self, app: &App) -> Result<Output> {
        let story = self.source.story(app)?;
        let report = json!({
            "score": story.score.score,
            "deductions": story.score.deductions,
            "steps": story.steps,
            "session": story.session,
            "host": story.host,
        });
        Ok(Output::new(draw(&story), report))
    }
}

fn draw(story: &Story) -> String {
    let score = story.score.score;
    let figure = paint(BOLD, format!("{score} of 10"));
    let steps = paint(DIM, plural(story.steps, "step"));
    let mut text = format!("{figure} {}  {steps}\n", bar(score));

    let deductions = &story.score.deductions;
    let rows = table(deductions.iter().map(cells));
    for (row, deduction) in rows.lines().zip(deductions) {
        text += &wrap_indented(row, "", PLAIN, &deduction.detail);
    }
    text
}

fn cells(deduction: &Deduction) -> Vec<String> {
    let steps = match deduction.steps {
        [first, last] if first == last => format!("step {last}"),
        [first, last] => format!("steps {first}-{last}"),
    };
    vec![
        format!("-{:.1}", deduction.points),
        deduction.kind.in_words(),
        paint(DIM, steps),
        // An empty last cell pads the row up to where the detail begins.
        String::new(),
    ]
}

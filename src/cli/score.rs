//! `score`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::select::SessionArg;
use super::{App, Output};
use crate::app::replay;
use crate::app::report::story::Story;
use crate::app::report::terminal::{BOLD, DIM, PLAIN, bar, paint, plural, table, wrap_indented};
use crate::util::error::Result;

/// Rate how smoothly a session went, from 0 to 10
#[derive(Args)]
pub struct Score {
    /// A host's own transcript, for a session from before the install
    #[arg(conflicts_with = "session")]
    transcript: Option<PathBuf>,
    #[command(flatten)]
    one: SessionArg,
}

impl Score {
    pub fn run(self, app: &App) -> Result<Output> {
        let story = match &self.transcript {
            Some(path) => Story::of(replay::records(&app.machine.store, app.settings(), path)?),
            None => Story::of(self.one.records(app)?),
        };
        let (score, deductions) = (story.score.score, &story.score.deductions);
        let rows = deductions.iter().map(|it| {
            let steps = match it.steps {
                [first, last] if first == last => format!("step {last}"),
                [first, last] => format!("steps {first}-{last}"),
            };
            vec![
                format!("-{:.1}", it.points),
                it.name.replace('_', " "),
                paint(DIM, steps),
                String::new(),
            ]
        });
        let mut text = format!(
            "{} {}  {}\n",
            paint(BOLD, format!("{score} of 10")),
            bar(score),
            paint(DIM, plural(story.steps, "step"))
        );
        text.extend(
            table(rows)
                .lines()
                .zip(deductions)
                .map(|(row, it)| wrap_indented(row, "", PLAIN, &it.detail)),
        );
        Ok(Output::new(
            text,
            json!({"score": score, "deductions": deductions, "steps": story.steps, "session": story.session, "host": story.host}),
        ))
    }
}

//! `export`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::select::One;
use super::{App, Output};
use crate::error::Result;
use crate::report::export;
use crate::store::files;
use crate::store::reader::Reader;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Md,
    Jsonl,
    Html,
}

/// Write a session as Markdown, JSON Lines or one self-contained page
#[derive(Args)]
#[command(after_help = "Example:\n  inner-os export --output session.html")]
pub struct Export {
    /// [default: by the ending of --output, else md]
    #[arg(long)]
    format: Option<Format>,
    /// Write to this file instead of printing
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    one: One,
}

impl Export {
    pub fn run(self, app: &App) -> Result<Output> {
        let by_ending = || Format::from_str(self.output.as_ref()?.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(by_ending);
        let records: Vec<_> = self.one.records(app)?.collect();
        let text = match format.unwrap_or(if app.json { Format::Jsonl } else { Format::Md }) {
            Format::Md => export::markdown(&records),
            Format::Html => export::html(&records)?,
            Format::Jsonl => Reader::new(&self.one.journal(app)?).map(|line| line.raw + "\n").collect(),
        };
        let Some(path) = self.output else {
            let wrapped = matches!(format, Some(Format::Md | Format::Html)).then(|| json!({"text": text}));
            return Ok(Output::new(text, wrapped));
        };
        files::write_in_place(&path, &text)?;
        Ok(Output::new(format!("Wrote {}", app.machine.show(&path)), json!({"path": path, "bytes": text.len()})))
    }
}

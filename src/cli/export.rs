//! `export`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::select::SessionArg;
use super::{App, Output};
use crate::app::report::export;
use crate::util::error::Result;
use crate::util::files;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "markdown")]
    Md,
    #[value(alias = "ndjson")]
    Jsonl,
    #[value(alias = "htm")]
    Html,
}

/// Write a session as Markdown, JSON Lines or one self-contained page
#[derive(Args)]
#[command(after_help = "Example:\n  inner-os export --output session.html")]
pub struct Export {
    /// [default: by the ending of --output, else md]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file instead of printing
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    one: SessionArg,
}

impl Export {
    pub fn run(self, app: &App) -> Result<Output> {
        let by_ending =
            || Format::from_str(self.output.as_ref()?.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(by_ending).unwrap_or(if app.json {
            Format::Jsonl
        } else {
            Format::Md
        });
        let journal = self.one.readable_journal(app)?;
        let write = |out: &mut dyn Write| match format {
            Format::Md => export::markdown(&journal, out),
            Format::Html => export::html(&journal, out),
            Format::Jsonl => export::json_lines(&journal, out),
        };
        let Some(path) = self.output else {
            let mut out = BufWriter::new(io::stdout().lock());
            if app.json && !matches!(format, Format::Jsonl) {
                write!(out, "{{\n  \"text\": \"")?;
                write(&mut InJsonString(&mut out))?;
                writeln!(out, "\"\n}}")?;
            } else {
                write(&mut out)?;
            }
            out.flush()?;
            return Ok(Output::default());
        };
        let path = if path.starts_with("~") { app.machine.expand(path) } else { path };
        let bytes = files::write_streamed(&path, write)?;
        let report = json!({"path": path.to_string_lossy(), "bytes": bytes});
        Ok(Output::new(format!("Wrote {}", app.machine.show(&path)), report))
    }
}

/// Escapes what passes through for the inside of a JSON string. Each write is whole characters.
struct InJsonString<W>(W);

impl<W: Write> Write for InJsonString<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let quoted = json!(String::from_utf8_lossy(bytes)).to_string();
        self.0.write_all(&quoted.as_bytes()[1..quoted.len() - 1])?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

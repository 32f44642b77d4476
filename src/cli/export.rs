//! `export`

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::json;

use super::select::Source;
use super::{App, Output};
use crate::app::report::export;
use crate::hosts::history::Saved;
use crate::store::reader::Journal;
use crate::util::error::{Result, fail};
use crate::util::text::lists;
use crate::util::{files, os, sqlite};

/// Whoever names such a file does not expect Markdown in it.
const OTHER_FORMATS: &str = "json csv tsv yaml yml xml pdf docx";

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "markdown")]
    Md,
    #[value(alias = "ndjson")]
    Jsonl,
    #[value(alias = "htm")]
    Html,
}

impl Format {
    fn of_file(path: &Path) -> Option<Self> {
        let ignore_case = true;
        Self::from_str(path.extension()?.to_str()?, ignore_case).ok()
    }

    fn write(self, app: &App, journal: &Journal, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Md => export::markdown(journal, &app.words(), out),
            Self::Html => export::html(journal, &app.words(), out),
            Self::Jsonl => export::json_lines(journal, out),
        }
    }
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
    source: Source,
}

impl Export {
    pub fn run(self, app: &App) -> Result<Output> {
        let format = self.chosen_format(app.json)?;
        let journal = self.source.journal(app)?;
        let Some(path) = self.output else {
            print(app, &journal, format)?;
            return Ok(Output::default());
        };
        let path = if path.starts_with("~") { app.machine.expand(path) } else { path };
        refuse_to_replace_a_record(app, &path)?;
        let bytes = files::write_streamed(&path, |out| format.write(app, &journal, out))?;
        let report = json!({"path": path.to_string_lossy(), "bytes": bytes});
        Ok(Output::new(format!("Wrote {}", app.machine.show(&path)), report))
    }

    fn chosen_format(&self, json: bool) -> Result<Format> {
        let by_ending = self.output.as_deref().and_then(Format::of_file);
        if let Some(format) = self.format.or(by_ending).or(json.then_some(Format::Jsonl)) {
            return Ok(format);
        }
        let ending = self.output.as_deref().and_then(Path::extension).unwrap_or_default();
        let ending = ending.to_string_lossy().to_lowercase();
        if lists(OTHER_FORMATS, &ending) {
            fail!("we write no .{ending}: end the name in .md, .jsonl or .html, or give --format");
        }
        Ok(Format::Md)
    }
}

/// A host's transcript and our journal are the only copies of a session.
pub(super) fn refuse_to_replace_a_record(app: &App, output: &Path) -> Result<()> {
    let shown = app.machine.show(output);
    // Reading a pipe or a terminal would wait.
    if !output.is_file() {
        return Ok(());
    }
    if sqlite::is_database(output) {
        fail!("{shown} is a database, and would be lost: name another file");
    }
    if let Ok(saved) = Saved::open(output) {
        fail!(
            "{shown} is a transcript of {}, and would be lost: name another file",
            saved.host.name
        );
    }
    if os::real_path(output).starts_with(os::real_path(&app.machine.store.journals())) {
        fail!("{shown} is a session's journal, and would be lost: name another file");
    }
    Ok(())
}

fn print(app: &App, journal: &Journal, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if app.json && !matches!(format, Format::Jsonl) {
        // The object is written by hand, so that the document inside it can be streamed.
        write!(out, "{{\n  \"text\": \"")?;
        format.write(app, journal, &mut InJsonString(&mut out))?;
        writeln!(out, "\"\n}}")?;
    } else {
        format.write(app, journal, &mut out)?;
    }
    out.flush()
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

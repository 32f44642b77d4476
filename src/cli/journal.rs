//! `journal`

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anstream::AutoStream;
use chrono::{DateTime, TimeDelta, Utc};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde_json::json;

use super::select::{Filter, SessionArg};
use super::{App, Output, warn};
use crate::app::report::story::Story;
use crate::app::report::terminal::{
    BAD, BOLD, DIM, VOICE, WARN, ago, paint, plural, truncate_to_width, width, wrap_indented,
};
use crate::app::report::timeline::{Row, heading};
use crate::model::record::{Record, RecordKind};
use crate::store::reader::{self, Line, Reader};
use crate::util::error::Result;
use crate::util::files;
use crate::util::text::file_name;

/// A live view opens with this much of the past.
const BACKLOG: TimeDelta = TimeDelta::minutes(10);
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How many bytes are read at a time when only a journal's first line is wanted.
const FIRST_LINE_CHUNK: usize = 1024;
const SESSIONS_SHOWN: usize = 20;
const MAX_PROJECT_WIDTH: usize = 24;

/// Read the asides, among the tool calls and loops around them
#[derive(Args)]
#[command(after_help = "With no filter but --kind, it shows this project's latest session.

Examples:
  inner-os journal --kind aside,loop --since 2h
  inner-os journal --grep 'race condition'
  inner-os journal --follow")]
pub struct Journal {
    #[command(flatten)]
    filter: Filter,
    /// Every session
    #[arg(long)]
    all: bool,
    /// Only records of these kinds
    #[arg(
        long,
        value_parser = kinds(),
        value_delimiter = ',',
        ignore_case = true
    )]
    kind: Vec<RecordKind>,
    /// Only records with this text, in any case
    #[arg(long, value_name = "TEXT", visible_alias = "text")]
    grep: Option<String>,
    /// Keep showing what every running agent does
    #[arg(short, long, conflicts_with = "sessions")]
    follow: bool,
    /// List the sessions instead, each with its last aside
    #[arg(long)]
    sessions: bool,
}

/// Takes a kind by the word that the manual uses, or by its name in the records.
fn kinds() -> impl TypedValueParser<Value = RecordKind> {
    let value_of = |kind: &RecordKind| {
        let name: &'static str = kind.into();
        match kind {
            RecordKind::Thought => PossibleValue::new("aside").alias(name),
            RecordKind::Alarm => PossibleValue::new("loop").alias(name),
            _ => PossibleValue::new(name).hide(*kind == RecordKind::Unverified),
        }
    };
    PossibleValuesParser::new(RecordKind::KNOWN.iter().map(value_of)).try_map(move |given| {
        let meant = RecordKind::KNOWN.iter().find(|kind| value_of(kind).matches(&given, true));
        meant.copied().ok_or("it is none of the possible values")
    })
}

impl Journal {
    pub fn run(mut self, app: &App) -> Result<Output> {
        self.grep = self.grep.map(|text| text.to_lowercase());
        self.filter.resolve(app)?;
        if self.sessions {
            return Ok(self.list(app));
        }
        let mut printer = Printer::new(app.json, &self);
        if self.follow {
            return self.follow(app, &mut printer);
        }
        printer.print(reader::merged(&self.journals_to_print(app)))?;
        Ok(Output::default())
    }

    fn journals_to_print(&self, app: &App) -> Vec<PathBuf> {
        let Filter { session, project, host, since } = &self.filter;
        let searches_all_sessions = self.all
            || project.is_some()
            || host.is_some()
            || since.is_some()
            || self.grep.is_some();
        if searches_all_sessions && session.is_none() {
            return self.filter.journals(app);
        }
        let session_arg = SessionArg { session: session.clone() };
        match session_arg.journal(app) {
            // The session exists, but it must pass the other filters too.
            Ok(_) if searches_all_sessions => self.filter.journals(app),
            Ok(path) => vec![path],
            // Nothing on record is an empty journal, not a failure.
            Err(error) => {
                warn(&error.to_string());
                Vec::new()
            }
        }
    }

    fn wants(&self, record: &Record) -> bool {
        self.filter.is_recent(record.time)
            && (self.kind.is_empty() || self.kind.contains(&record.kind))
            && self.grep.as_ref().is_none_or(|wanted| mentions(record, wanted))
    }

    fn follow(&self, app: &App, printer: &mut Printer) -> Result<Output> {
        let since = self.filter.since.unwrap_or(Utc::now() - BACKLOG);
        let mut tails: HashMap<PathBuf, Tail> = HashMap::new();
        loop {
            let mut lines = Vec::new();
            for path in self.filter.journals(app) {
                if files::modified(&path) >= since {
                    let tail = tails.entry(path.clone()).or_insert_with(|| Tail::new(&path));
                    lines.extend(tail.new_lines(&path, since));
                }
            }
            lines.sort_by_key(|line| line.record.time);
            printer.print(lines.into_iter())?;
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn list(&self, app: &App) -> Output {
        let mut paths = files::newest_first(self.filter.journals(app));
        if !self.kind.is_empty() || self.grep.is_some() || self.filter.since.is_some() {
            paths.retain(|path| reader::records(path).any(|record| self.wants(&record)));
        }
        let mut text = String::new();
        if !self.all && !app.json && paths.len() > SESSIONS_SHOWN {
            let left_out = paths.len() - SESSIONS_SHOWN;
            text += &paint(DIM, format!("{left_out} older ones are left out: add --all.\n\n"));
            paths.truncate(SESSIONS_SHOWN);
        }
        for path in paths.iter().rev() {
            let story = Story::of(reader::records(path));
            if !story.session.is_empty() {
                text += &if app.json { summary_json(&story) } else { summary(&story) };
            }
        }
        if text.is_empty() && !app.json {
            return Output::new("No sessions are on record.", ());
        }
        Output::new(text, ())
    }
}

/// `wanted` must be in lower case.
fn mentions(record: &Record, wanted: &str) -> bool {
    let fields = [&record.text, &record.target, &record.tool, &record.rule];
    fields.into_iter().flatten().any(|text| text.to_lowercase().contains(wanted))
}

/// How far `--follow` has read one journal.
struct Tail {
    first_line: Option<String>,
    reader: Reader,
}

impl Tail {
    fn new(path: &Path) -> Self {
        Self { first_line: None, reader: Reader::new(path) }
    }

    fn new_lines(&mut self, path: &Path, since: DateTime<Utc>) -> Vec<Line> {
        let first_line = Reader::with_chunk(path, FIRST_LINE_CHUNK).next().map(|line| line.raw);
        // A journal with another first line was forgotten, and has begun again.
        if first_line != self.first_line {
            *self = Self { first_line, reader: Reader::new(path) };
        }
        if self.first_line.is_none() {
            return Vec::new();
        }
        self.reader.by_ref().filter(|line| line.record.time >= since).collect()
    }
}

fn summary(story: &Story) -> String {
    let project = truncate_to_width(file_name(&story.project), MAX_PROJECT_WIDTH);
    let facts = format!(
        "{} · {} · {} · score {}",
        story.host,
        ago(story.ended),
        plural(story.steps, "step"),
        story.score.score
    );
    let mut text = format!("{} {}\n", paint(BOLD, project), paint(DIM, facts));
    text += &format!("  {}\n", paint(DIM, truncate_to_width(&story.session, width() - 2)));

    // The indent and the sign take two columns each.
    let columns = width() - 4;
    if let Some(alarm) = story.alarms.last() {
        text += &wrap_indented("  ", "! ", WARN, &truncate_to_width(&alarm.text, columns));
    }
    if let Some(target) = &story.left_failing {
        let line = truncate_to_width(&format!("left failing: {target}"), columns);
        text += &wrap_indented("  ", "✗ ", BAD, &line);
    }
    if let Some(aside) = story.key_asides.last() {
        text += &wrap_indented("  ", "▎ ", VOICE, &aside.text);
    }
    text
}

fn summary_json(story: &Story) -> String {
    let summary = json!({
        "session": story.session,
        "host": story.host,
        "project": story.project,
        "persona": story.persona,
        "started": story.started,
        "ended": story.ended,
        "steps": story.steps,
        "asides": story.asides,
        "alarms": story.alarms.len(),
        "score": story.score.score,
        "ending": story.ending,
        "left_failing": story.left_failing,
        "last_thought": story.key_asides.last().map(|aside| &aside.text),
    });
    format!("{summary}\n")
}

/// Streams, as a journal can be larger than memory.
struct Printer<'a> {
    json: bool,
    journal: &'a Journal,
    last_session: Option<String>,
}

impl<'a> Printer<'a> {
    fn new(json: bool, journal: &'a Journal) -> Self {
        Self { json, journal, last_session: None }
    }

    fn print(&mut self, lines: impl Iterator<Item = Line>) -> Result<()> {
        let stdout: Box<dyn Write> = Box::new(std::io::stdout());
        let colors = AutoStream::choice(&std::io::stdout());
        let mut out = BufWriter::new(AutoStream::new(stdout, colors));
        for Line { record, raw } in lines {
            if !self.journal.wants(&record) {
                continue;
            }
            if self.json {
                writeln!(out, "{raw}")?;
            } else {
                self.print_row(record, &mut out)?;
            }
        }
        Ok(out.flush()?)
    }

    fn print_row(&mut self, record: Record, out: &mut impl Write) -> Result<()> {
        let row = match Row::of(&record) {
            Some(row) => row,
            // Bookkeeping is shown only when --kind asks for it.
            None if self.journal.kind.is_empty() => return Ok(()),
            None => Row::plain(&record),
        };
        if self.last_session.as_ref() != Some(&record.session) {
            write!(out, "{}", heading(&record))?;
            self.last_session = Some(record.session);
        }
        Ok(write!(out, "{}", row.draw())?)
    }
}

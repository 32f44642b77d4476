//! `journal`

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use clap::Args;
use serde_json::json;

use super::help::one_of;
use super::select::{Filter, SessionArg};
use super::{App, Output};
use crate::app::report::story::Story;
use crate::app::report::terminal::{
    BAD, BOLD, DIM, VOICE, WARN, ago, paint, plural, truncate_to_width, width, wrap_indented,
};
use crate::app::report::timeline::{Row, heading};
use crate::model::record::{Record, RecordKind};
use crate::store::reader::{self, Line, Reader};
use crate::store::sessions;
use crate::util::error::Result;
use crate::util::files;
use crate::util::text::file_name;

/// A live view opens with this much of the past.
const BACKLOG: TimeDelta = TimeDelta::minutes(10);
const SESSIONS_SHOWN: usize = 20;

/// Read the asides, among the tool calls and alarms around them
#[derive(Args)]
#[command(after_help = "With no filter but --kind, it shows this project's latest session.

Examples:
  inner-os journal --kind thought,alarm --since 2h
  inner-os journal --grep 'race condition'
  inner-os journal --follow")]
pub struct Journal {
    #[command(flatten)]
    filter: Filter,
    /// Every session
    #[arg(long)]
    all: bool,
    /// Only records of these kinds
    #[arg(long, value_parser = one_of(RecordKind::KNOWN), value_delimiter = ',', ignore_case = true)]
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
        let Filter { session, project, host, since } = &self.filter;
        let is_wide = self.all
            || project.is_some()
            || host.is_some()
            || since.is_some()
            || self.grep.is_some();
        let paths = match (SessionArg { session: session.clone() }).journal(app) {
            _ if is_wide && session.is_none() => self.filter.journals(app),
            Ok(_) if is_wide => self.filter.journals(app),
            Ok(path) => vec![path],
            // Nothing on record is an empty journal, not a failure.
            Err(error) => {
                super::warn(&error.to_string());
                vec![]
            }
        };
        printer.print(reader::merged(&paths))?;
        Ok(Output::default())
    }

    fn wants(&self, record: &Record) -> bool {
        let mentions = |wanted: &String| {
            [&record.text, &record.target, &record.tool, &record.rule]
                .into_iter()
                .flatten()
                .any(|text| text.to_lowercase().contains(wanted))
        };
        self.filter.is_recent(record.time)
            && (self.kind.is_empty() || self.kind.contains(&record.kind))
            && self.grep.as_ref().is_none_or(mentions)
    }

    fn follow(&self, app: &App, printer: &mut Printer) -> Result<Output> {
        let since = self.filter.since.unwrap_or(Utc::now() - BACKLOG);
        let mut readers: HashMap<PathBuf, (Option<String>, Reader)> = HashMap::new();
        loop {
            let mut lines = Vec::new();
            let active =
                self.filter.journals(app).into_iter().filter(|path| files::modified(path) >= since);
            for path in active {
                // A journal with another first line was forgotten, and has begun again.
                let first = Reader::with_chunk(&path, 1024).next().map(|line| line.raw);
                let (known_first, reader) =
                    readers.entry(path.clone()).or_insert_with(|| (None, Reader::new(&path)));
                if *known_first != first {
                    *known_first = first;
                    *reader = Reader::new(&path);
                }
                if known_first.is_none() {
                    continue;
                }
                lines.extend(reader.filter(|line| line.record.time >= since));
            }
            lines.sort_by_key(|line| line.record.time);
            printer.print(lines.into_iter())?;
            std::thread::sleep(Duration::from_millis(250));
        }
    }

    fn list(&self, app: &App) -> Output {
        let paths = sessions::newest_first(self.filter.journals(app));
        let is_narrowed =
            !self.kind.is_empty() || self.grep.is_some() || self.filter.since.is_some();
        let paths: Vec<_> = paths
            .into_iter()
            .filter(|path| !is_narrowed || reader::records(path).any(|it| self.wants(&it)))
            .collect();
        let shown =
            if self.all || app.json { paths.len() } else { SESSIONS_SHOWN.min(paths.len()) };
        let stories = paths[..shown]
            .iter()
            .rev()
            .map(|path| Story::of(reader::records(path)))
            .filter(|story| !story.session.is_empty());
        let text: String = stories
            .map(|story| if app.json { summary_json(&story) } else { summary(&story) })
            .collect();
        match paths.len() - shown {
            0 if text.is_empty() && !app.json => Output::new("No sessions are on record.", ()),
            0 => Output::new(text, ()),
            more => Output::new(
                paint(DIM, format!("{more} older ones are left out: add --all.\n\n")) + &text,
                (),
            ),
        }
    }
}

fn summary(story: &Story) -> String {
    let facts = format!(
        "{} · {} · {} · score {}",
        story.host,
        ago(story.ended),
        plural(story.steps, "step"),
        story.score.score
    );
    let mut text = format!(
        "{} {}\n",
        paint(BOLD, truncate_to_width(file_name(&story.project), 24)),
        paint(DIM, facts)
    );
    text += &format!("  {}\n", paint(DIM, truncate_to_width(&story.session, width() - 2)));
    text.extend(story.alarms.last().map(|alarm| {
        wrap_indented("  ", "! ", WARN, &truncate_to_width(&alarm.text, width() - 4))
    }));
    text.extend(story.left_failing.iter().map(|target| {
        wrap_indented(
            "  ",
            "✗ ",
            BAD,
            &truncate_to_width(&format!("left failing: {target}"), width() - 4),
        )
    }));
    text.extend(
        story.key_thoughts.last().map(|thought| wrap_indented("  ", "▎ ", VOICE, &thought.text)),
    );
    text
}

fn summary_json(story: &Story) -> String {
    let summary = json!({
        "session": story.session, "host": story.host, "project": story.project, "persona": story.persona,
        "started": story.started, "ended": story.ended, "steps": story.steps, "asides": story.asides, "alarms": story.alarms.len(),
        "score": story.score.score, "left_failing": story.left_failing, "last_thought": story.key_thoughts.last().map(|it| &it.text),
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
        let mut out = BufWriter::new(anstream::AutoStream::new(
            Box::new(std::io::stdout()) as Box<dyn Write>,
            anstream::AutoStream::choice(&std::io::stdout()),
        ));
        for Line { record, raw } in lines.filter(|line| self.journal.wants(&line.record)) {
            if self.json {
                writeln!(out, "{raw}")?;
            } else if let Some(row) = Row::of(&record)
                .or_else(|| (!self.journal.kind.is_empty()).then(|| Row::plain(&record)))
            {
                if self.last_session.as_ref() != Some(&record.session) {
                    write!(out, "{}", heading(&record))?;
                    self.last_session = Some(record.session);
                }
                write!(out, "{}", row.draw())?;
            }
        }
        Ok(out.flush()?)
    }
}

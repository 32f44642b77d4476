//! `audit`

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use chrono::{DateTime, Utc};
use clap::Args;

use super::help::host_names;
use super::when::moment;
use super::{App, Output};
use crate::app::audit::{self, Audit, Finding, Progress, Search, SessionSummary, page};
use crate::app::report::terminal::{
    BAD, BOLD, DIM, GOOD, PLAIN, WARN, bytes, paint, plural, truncate_to_width, width,
    wrap_indented,
};
use crate::util::error::Result;
use crate::util::files;

/// A run that takes no longer than this shows no progress.
const PROGRESS_EVERY: Duration = Duration::from_millis(400);
/// Where progress cannot be redrawn in place, only one of this many is printed.
const PROGRESS_LINE_EVERY: u32 = 5;
const RULES_SHOWN: usize = 3;
const UNREAD_SHOWN: usize = 10;

/// Sum up the sessions that your hosts have saved; it needs no install
#[derive(Args)]
#[command(after_help = "\
Examples:
  inner-os audit --since 7d
  inner-os audit --project --output audit.html
  inner-os audit ~/backups/opencode.db")]
pub struct AuditCommand {
    /// Transcripts, databases, or folders of them [default: where the hosts keep theirs]
    paths: Vec<PathBuf>,
    /// Only this project's sessions
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
    /// Only this host's sessions
    #[arg(long, value_name = "NAME", value_parser = host_names(), ignore_case = true)]
    host: Option<String>,
    /// Only the turns since then: 30m, 2h, 7d, today or '2026-12-01 10:00'
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<DateTime<Utc>>,
    /// Also write it all as one page, or as JSON if the name ends so
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl AuditCommand {
    pub fn run(self, app: &App) -> Result<Output> {
        let Self { paths, project, host, since, output } = self;
        let output = output.map(|path| app.machine.expand(path));
        if let Some(path) = &output {
            super::export::refuse_to_replace_a_record(app, path)?;
        }
        let search = Search { paths, host, project, since };
        let audit = with_progress(|progress| audit::run(app.machine, &search, progress))?;
        let mut text = draw(app, &search, &audit);
        if let Some(path) = output {
            let is_json = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
            files::write_streamed(&path, |out| {
                if is_json {
                    return Ok(serde_json::to_writer_pretty(out, &audit)?);
                }
                page::write(&audit, out)
            })?;
            text += &format!("Wrote {}\n", app.machine.show(&path));
        }
        if !app.json {
            let failed = audit.has_failed();
            return Ok(Output { text, code: failed.into(), ..Output::default() });
        }
        // Straight to text: with many sessions, a tree of values would take most of the memory.
        let text = serde_json::to_string_pretty(&audit).unwrap_or_default();
        Ok(Output { text, code: audit.has_failed().into(), ..Output::default() })
    }
}

fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    let (at_work, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || show_progress(progress, &ended));
        let result = work(progress);
        drop(at_work);
        result
    })
}

fn show_progress(progress: &Progress, ended: &mpsc::Receiver<()>) {
    let mut stderr = std::io::stderr();
    let mut ticks = 0;
    let mut longest = 0;
    while ended.recv_timeout(PROGRESS_EVERY) == Err(RecvTimeoutError::Timeout) {
        ticks += 1;
        let total = progress.total.load(Ordering::Relaxed) as usize;
        let done = progress.done.load(Ordering::Relaxed) as usize;
        let line = match total {
            0 => "Looking for sessions".into(),
            _ => format!("Read {} of {}", bytes(done), bytes(total)),
        };
        if stderr.is_terminal() {
            longest = line.len().max(longest);
            let _ = write!(stderr, "\r{line:longest$}");
        } else if ticks % PROGRESS_LINE_EVERY == 0 {
            let _ = writeln!(stderr, "{line}");
        }
    }
    if longest > 0 {
        let _ = write!(stderr, "\r{:longest$}\r", "");
    }
}

fn draw(app: &App, search: &Search, audit: &Audit) -> String {
    if audit.sessions.is_empty() {
        let is_narrowed = search.since.is_some() || search.project.is_some();
        let found = if is_narrowed { "fit that search" } else { "were found" };
        return format!("No saved sessions {found}.\n{}", unread(app, audit));
    }
    let mut text = wrap_indented("", "", BOLD, &audit.scope());
    text += &format!("{}{}\n", label("Changed code"), endings(audit));
    for (name, words) in audit.troubles() {
        text += &format!("{}{words}\n", label(name));
    }
    text += &rules(audit);
    if audit.worth_a_look.is_empty() {
        text += "\nNo session needs a look.\n";
    } else {
        text += &format!("\n{}\n", paint(BOLD, "Most worth a look"));
    }
    for session in &audit.worth_a_look {
        text += &card(session);
    }
    text + &unread(app, audit)
}

fn label(name: &str) -> String {
    paint(DIM, format!("{name:<17}"))
}

fn endings(audit: &Audit) -> String {
    let total = audit.endings.total();
    let mut parts = Vec::new();
    for ((name, count), style) in audit.endings.named().into_iter().zip([GOOD, WARN, BAD, DIM]) {
        if count > 0 {
            parts.push(paint(style, format!("{count} {name}")));
        }
    }
    if total == 0 {
        return "no turn".into();
    }
    format!("{}: {}", plural(total, "turn"), parts.join(", "))
}

fn rules(audit: &Audit) -> String {
    let mut parts = Vec::new();
    for rule in audit.rules.iter().take(RULES_SHOWN) {
        parts.push(format!("`{}` {} ({})", rule.rule, plural(rule.count, "time"), rule.action));
    }
    if audit.rules.len() > RULES_SHOWN {
        parts.push(format!("{} more", audit.rules.len() - RULES_SHOWN));
    }
    let words = match (audit.has_rules, parts.is_empty()) {
        (false, _) => "none yet; see `inner-os rule add --help`".into(),
        (true, true) => "would have caught nothing".into(),
        (true, false) => format!("would have caught {}", parts.join(", ")),
    };
    wrap_indented(&label("Your rules"), "", PLAIN, &words)
}

/// The command is never cut or wrapped, so that it can be copied.
fn card(session: &SessionSummary) -> String {
    let mut title = session.title();
    if session.evidence.len() > 1 {
        title += &format!(" · {}", plural(session.evidence.len(), "finding"));
    }
    let gravest = session.evidence.first().map(Finding::sentence).unwrap_or_default();
    let title = truncate_to_width(&title, width());
    let evidence = wrap_indented("  ", "", WARN, &gravest);
    format!("{title}\n{evidence}  {}\n", paint(DIM, &session.open))
}

fn unread(app: &App, audit: &Audit) -> String {
    let mut text = String::new();
    for file in audit.unread.iter().take(UNREAD_SHOWN) {
        let lead = if file.partly { "Read in part" } else { "Not read" };
        let path = app.machine.show(file.path.as_ref());
        text += &format!("{}\n", paint(WARN, format!("{lead}: {path}: {}", file.cause)));
    }
    if audit.unread.len() > UNREAD_SHOWN {
        text += &format!("And {} more; --json lists all.\n", audit.unread.len() - UNREAD_SHOWN);
    }
    let limits: Vec<_> = audit.unread_hosts.iter().map(|host| host.why.as_str()).collect();
    if !limits.is_empty() {
        text += &wrap_indented("", "", DIM, &format!("Not read: {}.", limits.join(". ")));
    }
    text
}

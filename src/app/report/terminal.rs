//! Laying text out for a terminal, in columns rather than characters. Whatever passes through here is made printable.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use chrono::{DateTime, Local, Utc};
use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::util::text::{one_line, printable};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const VOICE: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

pub fn width() -> usize {
    static WIDTH: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    let measure = || {
        terminal_size::terminal_size_of(std::io::stdout())
            .map_or(80, |(width, _)| usize::from(width.0).clamp(40, 120))
    };
    *WIDTH.get_or_init(measure)
}

pub fn paint(style: Style, text: impl AsRef<str>) -> String {
    format!("{style}{}{style:#}", printable(text.as_ref()))
}

/// On one line of at most this many columns.
pub fn truncate_to_width(text: &str, columns: usize) -> String {
    let text = one_line(text);
    if text.width() <= columns {
        return text;
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// `text` after `lead`, wrapped so that it stays clear of the lead's columns. `bar` starts each of its lines.
pub fn wrap_indented(lead: &str, bar: &str, style: Style, text: &str) -> String {
    let indent = anstream::adapter::strip_str(lead).to_string().width();
    let text = printable(text);
    // Chinese has no spaces to break at. Elsewhere, a path or a flag is better kept whole.
    let has_wide = text.chars().any(|c| c.width() == Some(2));
    let options = Options::new(width().saturating_sub(indent + bar.width()).max(20))
        .word_separator(if has_wide {
            WordSeparator::UnicodeBreakProperties
        } else {
            WordSeparator::AsciiSpace
        })
        .word_splitter(WordSplitter::NoHyphenation);
    let lines = textwrap::wrap(&text, options);
    let padding = " ".repeat(indent);
    let drawn = lines.iter().enumerate().map(|(at, line)| {
        format!("{}{style}{bar}{line}{style:#}\n", if at == 0 { lead } else { &padding })
    });
    drawn.collect()
}

/// A labelled line of a report.
pub fn field(label: &str, style: Style, text: &str) -> String {
    wrap_indented(&paint(DIM, format!("{label:<12}")), "", style, text)
}

/// The cells must already be printable.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = tabwriter::TabWriter::new(Vec::new()).ansi(true);
    for row in rows {
        let _ = writeln!(writer, "{}", row.join("\t"));
    }
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

/// A score from 0 to 10 as a bar of twenty columns.
pub fn bar(score: f64) -> String {
    let full = (score * 2.0).round().clamp(0.0, 20.0) as usize;
    paint(score_style(score), "█".repeat(full)) + &paint(DIM, "·".repeat(20 - full))
}

pub fn score_style(score: f64) -> Style {
    match score {
        8.0.. => GOOD,
        5.0.. => WARN,
        _ => BAD,
    }
}

pub fn clock(time: DateTime<Utc>, format: &str) -> String {
    time.with_timezone(&Local).format(format).to_string()
}

pub fn ago(time: DateTime<Utc>) -> String {
    let span = crate::util::text::duration(Utc::now() - time);
    format!("{} ago", span.split(' ').next().unwrap_or_default())
}

pub fn bytes(count: usize) -> String {
    match count {
        ..10_000 => format!("{count} B"),
        10_000..10_000_000 => format!("{} KB", count / 1000),
        _ => format!("{} MB", count / 1_000_000),
    }
}

pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

//! Laying text out for a terminal, in columns rather than characters. Whatever passes through here
//! is made printable.

use std::io::Write;
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use chrono::{DateTime, Local, Utc};
use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::util::text::{one_line, printable, rough_duration};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const VOICE: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// For output that does not go to a terminal.
const DEFAULT_WIDTH: usize = 80;
const MIN_WIDTH: usize = 40;
const MAX_WIDTH: usize = 120;
/// Wrapped text gets at least this many columns, however far it is indented.
const MIN_TEXT_WIDTH: usize = 20;
const SCORE_BAR_WIDTH: u8 = 20;

pub fn width() -> usize {
    static WIDTH: OnceLock<usize> = OnceLock::new();
    *WIDTH.get_or_init(measure_width)
}

fn measure_width() -> usize {
    match terminal_size::terminal_size_of(std::io::stdout()) {
        Some((width, _)) => usize::from(width.0).clamp(MIN_WIDTH, MAX_WIDTH),
        None => DEFAULT_WIDTH,
    }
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
    format!("{}…", text.unicode_truncate(columns.saturating_sub(1)).0)
}

/// `text` after `lead`, wrapped so that it stays clear of the lead's columns. `bar` starts each of
/// its lines.
pub fn wrap_indented(lead: &str, bar: &str, style: Style, text: &str) -> String {
    let indent = anstream::adapter::strip_str(lead).to_string().width();
    let columns = width().saturating_sub(indent + bar.width()).max(MIN_TEXT_WIDTH);
    let padding = " ".repeat(indent);
    let mut wrapped = String::new();
    for (index, line) in wrap(text, columns).iter().enumerate() {
        let margin = if index == 0 { lead } else { &padding };
        wrapped += &format!("{margin}{style}{bar}{line}{style:#}\n");
    }
    wrapped
}

/// Printable lines of at most this many columns. There is at least one.
pub fn wrap(text: &str, columns: usize) -> Vec<String> {
    let text = printable(text);
    let options = Options::new(columns)
        .word_separator(word_separator(&text))
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&text, options).into_iter().map(String::from).collect()
}

/// Chinese has no spaces to break at. Elsewhere, a path or a flag is better kept whole.
fn word_separator(text: &str) -> WordSeparator {
    let has_wide_letters = text.chars().any(|letter| letter.width() == Some(2));
    if has_wide_letters { WordSeparator::UnicodeBreakProperties } else { WordSeparator::AsciiSpace }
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

/// A score from 0 to 10 as a bar, with two columns for each point.
pub fn bar(score: f64) -> String {
    let columns = (score * 2.0).round();
    let filled = (1..=SCORE_BAR_WIDTH).filter(|column| f64::from(*column) <= columns).count();
    let empty = usize::from(SCORE_BAR_WIDTH) - filled;
    paint(score_style(score), "█".repeat(filled)) + &paint(DIM, "·".repeat(empty))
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

/// Such as `3m ago`.
pub fn ago(time: DateTime<Utc>) -> String {
    format!("{} ago", rough_duration(Utc::now() - time))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_counts_columns_by_whole_symbols() {
        assert_eq!(truncate_to_width(&"❤️".repeat(30), 28), "❤️".repeat(13) + "…");
    }
}

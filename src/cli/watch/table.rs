//! The table of sessions, laid out for a width. The screen and `--once` both draw it.

use anstyle::Style;
use chrono::Utc;
use unicode_truncate::Alignment::{self, Left, Right};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use crate::app::report::terminal::{
    BAD, BOLD, DIM, GOOD, PLAIN, VOICE, WARN, paint, truncate_to_width, width,
};
use crate::app::watch::Row;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::Wording;
use crate::engine::State;
use crate::model::check::{Ending, is_untested};
use crate::util::text::{file_name, rough_duration};

pub const NEW: &str = "*";
const ALIGNMENTS: [Alignment; 5] = [Left, Right, Left, Left, Left];
const GAP: &str = "  ";
const MAX_NAME_COLUMNS: usize = 28;
/// With less room than this beside the other cells, a headline gets a line of its own.
const MIN_HEADLINE_COLUMNS: usize = 50;
const HEADLINE_INDENT: &str = "    ";

/// Printable text, in pieces of one style each.
pub type StyledLine = Vec<(Style, String)>;

/// The lines of each row.
pub fn lay_out(words: &Wording, rows: &[Row], columns: usize) -> Vec<Vec<StyledLine>> {
    let cells: Vec<_> = rows.iter().map(|row| cells(words, row)).collect();
    let mut widths: [usize; 5] = std::array::from_fn(|column| {
        cells.iter().map(|row| row[column].1.width().min(MAX_NAME_COLUMNS)).max().unwrap_or(0)
    });
    let used = |widths: &[usize]| widths.iter().map(|width| width + GAP.len()).sum::<usize>();
    // In a narrow pane the branch gives way first, then the host, then the project.
    for (column, least) in [(3, 8), (2, 12), (3, 0), (4, 0), (2, 4)] {
        let excess = used(&widths).saturating_sub(columns);
        widths[column] = widths[column].saturating_sub(excess).max(least.min(widths[column]));
    }
    let room = columns.saturating_sub(used(&widths) + GAP.len());

    let mut table = Vec::new();
    for (row, cells) in rows.iter().zip(cells) {
        let mut line = vec![(VOICE.bold(), format!("{} ", if row.new { NEW } else { " " }))];
        for (((style, text), width), alignment) in cells.into_iter().zip(widths).zip(ALIGNMENTS) {
            if width > 0 {
                let text = truncate_to_width(&text, width);
                line.push((style, text.unicode_pad(width, alignment, true).into()));
                line.push((PLAIN, GAP.into()));
            }
        }
        let style = if row.headline.starts_with('▎') { VOICE } else { PLAIN };
        if room >= MIN_HEADLINE_COLUMNS {
            line.push((style, truncate_to_width(&row.headline, room)));
            table.push(vec![line]);
        } else {
            let room = columns.saturating_sub(HEADLINE_INDENT.len());
            let headline = HEADLINE_INDENT.to_owned() + &truncate_to_width(&row.headline, room);
            table.push(vec![line, vec![(style, headline)]]);
        }
    }
    table
}

pub fn print(words: &Wording, rows: &[Row]) -> String {
    let mut text = String::new();
    for mut line in lay_out(words, rows, width()).into_iter().flatten() {
        while line.pop_if(|(_, piece)| piece.trim().is_empty()).is_some() {}
        if let Some((_, last)) = line.last_mut() {
            last.truncate(last.trim_end().len());
            text.extend(line.iter().map(|(style, piece)| paint(*style, piece)));
            text.push('\n');
        }
    }
    text
}

fn cells(words: &Wording, row: &Row) -> [(Style, String); 5] {
    [
        (style_of(row), state_in_words(words, row)),
        (PLAIN, rough_duration(Utc::now() - row.since)),
        (BOLD, file_name(&row.project).into()),
        (PLAIN, row.branch.clone().unwrap_or_default()),
        (DIM, row.host.clone()),
    ]
}

pub fn state_name(words: &Wording, state: State) -> String {
    words.word(match state {
        State::Working => Phrase::WatchWorking,
        State::Waiting => Phrase::WatchWaiting,
        State::Stuck => Phrase::WatchStuck,
        State::Done => Phrase::WatchDone,
        State::Closed => Phrase::WatchClosed,
    })
}

fn state_in_words(words: &Wording, row: &Row) -> String {
    let state = state_name(words, row.state);
    let ending = match row.ending {
        Ending::NoCode => return state,
        _ if is_untested(row.ending, &row.checked_by) => Phrase::WatchUntested,
        Ending::Checked => Phrase::WatchChecked,
        Ending::Failing => Phrase::WatchFailing,
        Ending::Unchecked => Phrase::WatchUnchecked,
    };
    format!("{state} · {}", words.word(ending))
}

/// What must be seen is bold or reversed, so that it stands out with no colour too.
fn style_of(row: &Row) -> Style {
    match (row.state, row.ending) {
        (State::Waiting, _) => BOLD.invert(),
        (State::Stuck, _) | (State::Done, Ending::Failing) => BAD.bold(),
        (State::Done, Ending::Unchecked) => WARN.bold(),
        (State::Done, _) => GOOD,
        (State::Working, _) => PLAIN,
        (State::Closed, _) => DIM,
    }
}

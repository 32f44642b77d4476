//! Draws the full-screen view: the sessions, and under them the selected one.

use anstyle::{AnsiColor, Style};
use ratatui::Frame;
use ratatui::text::{Line, Span, Text};
use unicode_width::UnicodeWidthStr;

use super::table::{self, NEW, StyledLine};
use super::view::View;
use crate::app::report::terminal::{BOLD, DIM, PLAIN, VOICE, truncate_to_width, wrap};
use crate::app::report::timeline;
use crate::app::watch::Row;
use crate::config::voice::phrase::Phrase;
use crate::engine::State;
use crate::model::record::RecordKind;
use crate::util::text::printable;

/// The title and the keys.
const FRAME_LINES: usize = 2;
/// With fewer lines than this, only the sessions are shown.
const MIN_LINES_FOR_DETAIL: usize = 10;
const CURSOR: &str = "›";
const STATES: [State; 5] =
    [State::Waiting, State::Stuck, State::Done, State::Working, State::Closed];

pub fn draw(frame: &mut Frame, view: &mut View) {
    let area = frame.area();
    let columns = usize::from(area.width);
    let room = usize::from(area.height).saturating_sub(FRAME_LINES);

    let mut body =
        sessions(view, columns, if room < MIN_LINES_FOR_DETAIL { room } else { room / 2 });
    if room >= MIN_LINES_FOR_DETAIL
        && let Some(row) = view.selected().cloned()
    {
        body.push(heading(view, &row, columns));
        body.extend(standing(view, &row, columns).into_iter().take((room - body.len()) / 2));
        body.extend(recent_events(view, &row, columns, room - body.len()));
    }
    body.resize(room, Vec::new());

    let phrase = if view.is_typing { Phrase::WatchFilterKeys } else { Phrase::WatchKeys };
    let keys = view.words.say(phrase, &[("text", &view.board.filter().text)]);
    let keys = vec![(DIM, truncate_to_width(&keys, columns))];
    let lines = std::iter::once(title(view)).chain(body).chain([keys]);
    let text: Text = lines.map(|line| for_ratatui(line, view.has_colour)).collect();
    frame.render_widget(text, area);
}

fn title(view: &View) -> StyledLine {
    let mut counts = Vec::new();
    for state in STATES {
        let count = view.board.rows.iter().filter(|row| row.state == state).count();
        if count > 0 {
            counts.push(format!("{count} {}", table::state_name(view.words, state)));
        }
    }
    let text = &view.board.filter().text;
    let filter = if text.is_empty() { String::new() } else { format!("  /{}", printable(text)) };
    vec![(VOICE.bold(), "▎inner-os  ".into()), (PLAIN, counts.join(", ")), (BOLD, filter)]
}

/// As many as fit, with the selected one among them.
fn sessions(view: &View, columns: usize, room: usize) -> Vec<StyledLine> {
    let rows = &view.board.rows;
    if rows.is_empty() {
        let text = view.board.why_empty();
        return std::iter::once(Vec::new()).chain(wrapped("  ", PLAIN, &text, columns)).collect();
    }
    let selected = view.selected_index();
    // No more than `room` rows can fit, so only those around the selected one are laid out.
    let first = (selected + 1).saturating_sub(room.max(1));
    let near = &rows[first..rows.len().min(first + room.max(1))];
    let mut laid_out = table::lay_out(view.words, near, columns.saturating_sub(CURSOR.width()));
    for (index, lines) in laid_out.iter_mut().enumerate() {
        let margin = if first + index == selected { CURSOR } else { " " };
        for (number, line) in lines.iter_mut().enumerate() {
            line.insert(0, (BOLD, if number == 0 { margin } else { " " }.into()));
        }
    }
    let fitting = (room / laid_out[0].len()).max(1);
    let skipped = (selected - first + 1).saturating_sub(fitting);
    laid_out.into_iter().skip(skipped).take(fitting).flatten().collect()
}

fn heading(view: &View, row: &Row, columns: usize) -> StyledLine {
    let position = format!("{}/{}", view.selected_index() + 1, view.board.rows.len());
    let name =
        format!("{position} · {} · {}", view.machine.show(row.project.as_ref()), row.session);
    let name = truncate_to_width(&name, columns.saturating_sub("──  ──".width()));
    let rule = "─".repeat(columns.saturating_sub(name.width() + "──  ".width()));
    vec![(DIM, "── ".into()), (BOLD, name), (DIM, format!(" {rule}"))]
}

/// What it waits for or is stuck on, its receipt, and what it has assumed.
fn standing(view: &View, row: &Row, columns: usize) -> Vec<StyledLine> {
    let mut sentences = Vec::new();
    match row.state {
        State::Waiting | State::Stuck => sentences.push(row.headline.clone()),
        State::Done | State::Closed => sentences.extend(row.findings(view.words)),
        State::Working => {}
    }
    for text in &row.assumptions {
        sentences.push(view.words.say(Phrase::Assumed, &[("text", text)]));
    }
    sentences.iter().flat_map(|sentence| wrapped(" » ", BOLD, sentence, columns)).collect()
}

fn recent_events(view: &mut View, row: &Row, columns: usize, room: usize) -> Vec<StyledLine> {
    if view.timeline.rows.is_empty() {
        return wrapped(" ", DIM, &view.words.word(Phrase::WatchNoJournal), columns);
    }
    let looked = view.board.last_looked_at(&row.session);
    let scrolled = &mut view.timeline.lines_scrolled_back;
    let mut newest_first = Vec::new();
    for (time, event) in view.timeline.rows.iter().rev() {
        if newest_first.len() >= *scrolled + room {
            break;
        }
        newest_first.extend(event_lines(event, *time > looked, columns).into_iter().rev());
    }
    *scrolled = (*scrolled).min(newest_first.len().saturating_sub(room));
    newest_first.into_iter().skip(*scrolled).take(room).rev().collect()
}

fn event_lines(event: &timeline::Row, is_new: bool, columns: usize) -> Vec<StyledLine> {
    let time = format!(" {} ", event.time);
    let indent = " ".repeat(NEW.len() + 1 + time.len());
    let room = columns.saturating_sub(indent.len());
    let mut lines = if matches!(event.kind, RecordKind::Tool | RecordKind::Check) {
        let call = format!("{} {} {}", event.sign, event.title, event.text);
        vec![vec![(event.style(), truncate_to_width(&call, room))]]
    } else {
        wrapped(&format!("{} ", event.sign), event.style(), &event.text, room)
    };
    for line in lines.iter_mut().skip(1) {
        line.insert(0, (PLAIN, indent.clone()));
    }
    let mark = format!(" {}", if is_new { NEW } else { " " });
    lines[0].splice(0..0, [(VOICE.bold(), mark), (DIM, time)]);
    lines
}

/// At least one line.
fn wrapped(lead: &str, style: Style, text: &str, columns: usize) -> Vec<StyledLine> {
    let indent = " ".repeat(lead.width());
    let mut lines = Vec::new();
    for line in wrap(text, columns.saturating_sub(indent.len()).max(1)) {
        let margin = if lines.is_empty() { lead } else { &indent };
        lines.push(vec![(style, format!("{margin}{line}"))]);
    }
    lines
}

/// Only the terminal's own colours are used, on its own ground, so that any theme suits.
fn for_ratatui(line: StyledLine, has_colour: bool) -> Line<'static> {
    let mut spans = Vec::new();
    for (style, text) in line {
        let colour = match style.get_fg_color().filter(|_| has_colour) {
            // Yellow is hard to read on a light ground.
            Some(anstyle::Color::Ansi(AnsiColor::Yellow)) => Some(AnsiColor::Magenta.into()),
            other => other,
        };
        spans.push(Span::styled(text, style.fg_color(colour)));
    }
    spans.into()
}

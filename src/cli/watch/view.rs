//! What the full-screen view remembers, and what its keys do.

use std::collections::{HashMap, VecDeque};
use std::ops::ControlFlow;

use chrono::{DateTime, Utc};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::app::report::timeline;
use crate::app::watch::{Board, Row};
use crate::config::machine::Machine;
use crate::config::voice::wording::Wording;
use crate::engine::State;
use crate::store::reader::Reader;
use crate::util::bounded::push_bounded;

const MAX_TIMELINE_ROWS: usize = 1000;
/// Only this much of a journal's end is read.
const TIMELINE_BYTES: u64 = 512 * 1024;
const PAGE_LINES: usize = 8;

pub struct View<'a> {
    pub machine: &'a Machine,
    pub words: &'a Wording,
    pub board: Board<'a>,
    pub has_colour: bool,
    /// Keys go to the filter.
    pub is_typing: bool,
    /// `None` until the user chooses, and then the first row is shown.
    chosen: Option<String>,
    pub timeline: Timeline,
    /// The sessions that needed the user at the last look, and why.
    in_need: HashMap<String, (State, DateTime<Utc>)>,
}

/// The end of the selected session's journal.
#[derive(Default)]
pub struct Timeline {
    /// The session that it is of, and that session's last hook.
    read_for: Option<(String, DateTime<Utc>)>,
    pub rows: VecDeque<(DateTime<Utc>, timeline::Row)>,
    pub lines_scrolled_back: usize,
}

impl<'a> View<'a> {
    pub fn new(
        machine: &'a Machine,
        words: &'a Wording,
        board: Board<'a>,
        has_colour: bool,
    ) -> Self {
        let in_need = in_need(&board.rows);
        Self {
            machine,
            words,
            board,
            has_colour,
            is_typing: false,
            chosen: None,
            timeline: Timeline::default(),
            in_need,
        }
    }

    /// Returns whether an agent has started to need the user.
    pub fn refresh(&mut self) -> bool {
        let has_changed = self.board.refresh();
        self.read_timeline();
        if !has_changed {
            return false;
        }
        let before = std::mem::replace(&mut self.in_need, in_need(&self.board.rows));
        self.in_need.iter().any(|(session, need)| before.get(session) != Some(need))
    }

    pub fn selected_index(&self) -> usize {
        let chosen = self.chosen.as_ref();
        let index = chosen.and_then(|id| self.board.rows.iter().position(|row| row.session == *id));
        index.unwrap_or(0)
    }

    pub fn selected(&self) -> Option<&Row> {
        self.board.rows.get(self.selected_index())
    }

    pub fn press(&mut self, key: KeyEvent) -> ControlFlow<()> {
        let scrolled = &mut self.timeline.lines_scrolled_back;
        match key.code {
            KeyCode::Char('c' | 'd') if key.modifiers == KeyModifiers::CONTROL => {
                return ControlFlow::Break(());
            }
            code if self.is_typing => self.edit_filter(code),
            KeyCode::Char('/') => self.is_typing = true,
            KeyCode::Char('q') | KeyCode::Esc => return ControlFlow::Break(()),
            KeyCode::PageUp | KeyCode::Char('b') => *scrolled += PAGE_LINES,
            KeyCode::PageDown | KeyCode::Char('f') => {
                *scrolled = scrolled.saturating_sub(PAGE_LINES);
            }
            KeyCode::Up | KeyCode::Char('k') => {
                self.select(self.selected_index().saturating_sub(1));
            }
            KeyCode::Down | KeyCode::Char('j') => self.select(self.selected_index() + 1),
            KeyCode::Home | KeyCode::Char('g') => self.select(0),
            KeyCode::End | KeyCode::Char('G') => self.select(usize::MAX),
            KeyCode::Enter | KeyCode::Char(' ') => self.select(self.selected_index()),
            KeyCode::Char('a') => self.board.look_at_all(),
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn edit_filter(&mut self, key: KeyCode) {
        let mut text = self.board.filter().text.clone();
        match key {
            KeyCode::Char(letter) => text.push(letter),
            KeyCode::Backspace => drop(text.pop()),
            KeyCode::Esc => text.clear(),
            _ => {}
        }
        self.is_typing = !matches!(key, KeyCode::Enter | KeyCode::Esc);
        self.board.set_filter_text(text);
        // A row that the filter lets back in has not just started to need the user.
        self.refresh();
    }

    /// A row counts as seen once the user leaves it, so that its marks stay while they read.
    fn select(&mut self, index: usize) {
        let Some(left) = self.selected().map(|row| row.session.clone()) else { return };
        self.board.look_at(&left);
        let rows = &self.board.rows;
        self.chosen = Some(rows[index.min(rows.len() - 1)].session.clone());
    }

    fn read_timeline(&mut self) {
        let wanted = self.selected().map(|row| (row.session.clone(), row.updated));
        let Timeline { read_for, rows, lines_scrolled_back } = &mut self.timeline;
        if wanted == *read_for {
            return;
        }
        if wanted.as_ref().map(|(id, _)| id) != read_for.as_ref().map(|(id, _)| id) {
            *lines_scrolled_back = 0;
        }
        rows.clear();
        if let Some((session, _)) = &wanted {
            let journal = self.machine.store.journal(session);
            let length = journal.metadata().map_or(0, |metadata| metadata.len());
            for line in Reader::new(&journal).starting_at(length.saturating_sub(TIMELINE_BYTES)) {
                if let Some(row) = timeline::Row::of(&line.record) {
                    push_bounded(rows, (line.record.time, row), MAX_TIMELINE_ROWS);
                }
            }
        }
        *read_for = wanted;
    }
}

fn in_need(rows: &[Row]) -> HashMap<String, (State, DateTime<Utc>)> {
    let in_need = rows.iter().filter(|row| row.needs_the_user());
    in_need.map(|row| (row.session.clone(), (row.state, row.since))).collect()
}

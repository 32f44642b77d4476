//! `watch`

mod screen;
mod table;
mod view;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use clap::Args;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event};
use signal_hook::consts::TERM_SIGNALS;
use view::View;

use super::help::host_names;
use super::{App, Output, select};
use crate::app::watch::{Board, Filter};
use crate::util::error::{Error, Result};

const TICK: Duration = Duration::from_millis(500);
const BELL: &[u8] = b"\x07";

/// Show every live agent, with those that need you first
#[derive(Args)]
pub struct Watch {
    /// Only the sessions with these words in their project's name, branch, host or id
    words: Vec<String>,
    /// Only this project's sessions, and its worktrees'
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
    /// Only this host's sessions
    #[arg(long, value_name = "NAME", value_parser = host_names(), ignore_case = true)]
    host: Option<String>,
    /// Print the table and exit
    #[arg(long)]
    once: bool,
    /// Ring when an agent starts to need you
    #[arg(long, conflicts_with = "once")]
    bell: bool,
}

impl Watch {
    pub fn run(self, app: &App) -> Result<Output> {
        let words = app.words();
        let project = self.project.as_ref().map(|given| select::project(app, given)).transpose()?;
        let filter = Filter { project, host: self.host.clone(), text: self.words.join(" ") };
        let board = Board::new(app.machine, &words, filter);
        let has_screen = io::stdout().is_terminal() && app.machine.var("TERM") != Some("dumb");
        if self.once || app.json || !has_screen {
            let is_empty = board.rows.is_empty();
            let text = if is_empty { board.why_empty() } else { table::print(&words, &board.rows) };
            return Ok(Output::new(text, &board.rows));
        }
        let has_colour =
            anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let mut view = View::new(app.machine, &words, board, has_colour);
        let is_told_to_end = catch_signals().map_err(Error::plain)?;

        // `try_init` also makes a panic restore the terminal.
        let shown = ratatui::try_init()
            .and_then(|terminal| self.show(terminal, &mut view, &is_told_to_end));
        let _ = ratatui::try_restore();
        view.board.close()?;
        match shown {
            // A terminal that has hung up can be neither read nor told of that.
            Err(error) if !is_told_to_end.load(Ordering::Relaxed) => {
                Err(Error::Plain(format!("cannot use this terminal: {error}; try --once")))
            }
            _ => Ok(Output::default()),
        }
    }

    fn show(
        &self,
        mut terminal: DefaultTerminal,
        view: &mut View,
        is_told_to_end: &AtomicBool,
    ) -> io::Result<()> {
        let events = read_events();
        while !is_told_to_end.load(Ordering::Relaxed) {
            if view.refresh() && self.bell {
                io::stdout().write_all(BELL)?;
            }
            terminal.draw(|frame| screen::draw(frame, view))?;
            if let Ok(event) = events.recv_timeout(TICK)
                && let Some(key) = event?.as_key_press_event()
                && view.press(key).is_break()
            {
                break;
            }
        }
        Ok(())
    }
}

/// Without this, a signal would leave the terminal raw and on its other screen.
fn catch_signals() -> io::Result<Arc<AtomicBool>> {
    let is_told_to_end = Arc::default();
    for signal in TERM_SIGNALS {
        signal_hook::flag::register(*signal, Arc::clone(&is_told_to_end))?;
    }
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(&is_told_to_end))?;
    Ok(is_told_to_end)
}

/// On a thread of its own, because crossterm's read never returns once the terminal has hung up.
fn read_events() -> Receiver<io::Result<Event>> {
    let (sender, events) = mpsc::sync_channel(0);
    std::thread::spawn(move || while sender.send(event::read()).is_ok() {});
    events
}

//! Plays a host's own transcript through the engine, for the records that a journal would have had.

use std::path::Path;

use crate::config::layout::Store;
use crate::config::settings::Settings;
use crate::config::voice::Voice;
use crate::engine::{Background, Config, Input, Session};
use crate::hosts::{self, Host, Replay};
use crate::model::event::Event;
use crate::model::record::Record;
use crate::model::route::Route;
use crate::util::error::{Error, IoContext, Result};
use crate::util::files;

pub fn records(store: &Store, settings: &Settings, transcript: &Path) -> Result<Vec<Record>> {
    let (host, Replay { folder, events }) = read(transcript)?;

    // The user asked for this report, and nothing of it is stored, so the switches do not apply.
    let settings = Settings { enabled: true, journal: true, ..settings.clone() };
    let config = Config {
        settings: &settings,
        voice: &Voice::new(store, &settings),
        host: host.name,
        abilities: host.abilities,
        project: &folder,
        project_checks: &[],
        rules: &[],
        home: Path::new("~"),
        own_folder: &store.root,
        settings_fault: None,
        background: &Background::default,
    };
    let time = files::modified(transcript);
    let mut session = Session::new(&transcript.file_stem().unwrap_or_default().to_string_lossy());
    let mut records = Vec::new();
    for event in with_turn_ends(events) {
        // The default route reaches no model, so nothing is said.
        records.extend(session.apply(&config, Route::default(), &Input::of(time, event)).records);
    }
    Ok(records)
}

/// A transcript does not mark the ends of its turns.
fn with_turn_ends(events: Vec<Event>) -> Vec<Event> {
    let mut marked = Vec::new();
    let mut is_in_turn = false;
    for event in events {
        if matches!(event, Event::Prompt(_)) && std::mem::replace(&mut is_in_turn, true) {
            marked.push(Event::TurnEnded { interrupted: false });
        }
        marked.push(event);
    }
    marked.push(Event::TurnEnded { interrupted: false });
    marked
}

fn read(transcript: &Path) -> Result<(&'static Host, Replay)> {
    files::open(transcript).trying("read", transcript)?;
    for host in hosts::ALL {
        if let Some(replay) = host.transcripts.replay(transcript) {
            return Ok((host, replay));
        }
    }
    Err(Error::in_file(transcript, "it is not a transcript of a host that we can read"))
}

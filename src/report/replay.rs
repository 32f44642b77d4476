//! Runs a host's own transcript through the handlers, giving the records that a journal would have had.

use std::path::Path;

use crate::error::{Error, Result, Trying};
use crate::event::Event;
use crate::handlers::{self, Effect, Situation, Slices};
use crate::hosts;
use crate::settings::Settings;
use crate::store::Store;
use crate::store::record::Record;
use crate::voice::wording::Wording;

pub fn records(store: &Store, settings: &Settings, transcript: &Path) -> Result<Vec<Record>> {
    crate::store::files::open(transcript).trying("read", transcript)?;
    let read = hosts::ALL.iter().find_map(|host| Some((host.about().name, host.replay(transcript)?)));
    let (host, events) =
        read.ok_or_else(|| Error::in_file(transcript, "it is not a transcript of a host that we can read"))?;
    let words = Wording::new(store, settings.language);
    let now = crate::store::sessions::modified(transcript);
    let situation =
        Situation { settings, words: &words, now, root: &store.root, travels: false, can_halt: false, terse: false };
    let session = transcript.file_stem().unwrap_or_default().to_string_lossy();
    let mut slices = Slices::default();
    let events = events.into_iter().chain([Event::TurnEnded { interrupted: false }]);
    let effects = events.flat_map(|event| handlers::dispatch(&situation, &mut slices, &event));
    let stamp = |record: Record| Record { time: now, host: host.into(), session: session.to_string(), ..record };
    Ok(effects
        .filter_map(|effect| if let Effect::Record(record) = effect { Some(stamp(*record)) } else { None })
        .collect())
}

//! The entries of a session and of its subagents, in the order in which they happened.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;

use chrono::{DateTime, Utc};

use super::Family;
use crate::hosts::history::{Entry, Saved, Stream};
use crate::model::event::Event;
use crate::util::error::{Error, Result};

/// From this size on, a session is parsed on one core while the engine runs on another.
const LARGE_BYTES: u64 = 32 * 1024 * 1024;
const BATCH: usize = 64;
const WAITING_BATCHES: usize = 4;

/// `take` gives each event back. Threads that free each other's memory wait for the allocator's
/// lock, so the thread that has parsed an event also drops it.
pub fn for_each_entry(
    family: &Family,
    progress: &AtomicU64,
    mut take: impl FnMut(Entry) -> Event,
) -> Result<Vec<Error>> {
    let mut merge = Merge::new(family, progress)?;
    if family.bytes() < LARGE_BYTES {
        merge.by_ref().map(take).for_each(drop);
        return merge.finish();
    }
    let (sender, batches) = mpsc::sync_channel(WAITING_BATCHES);
    let (give_back, used) = mpsc::channel();
    std::thread::scope(|scope| {
        let merge = &mut merge;
        scope.spawn(move || {
            loop {
                used.try_iter().for_each(drop);
                let batch: Vec<_> = merge.take(BATCH).collect();
                if batch.is_empty() || sender.send(batch).is_err() {
                    return;
                }
            }
        });
        for batch in batches {
            let _ = give_back.send(batch.into_iter().map(&mut take).collect::<Vec<_>>());
        }
    });
    merge.finish()
}

struct Merge<'a> {
    main: Stream<'a>,
    /// A subagent's file is opened only when its time has come, as there can be hundreds.
    not_begun: &'a [Saved],
    subagents: Vec<Stream<'a>>,
    /// A subagent's file may begin with a copy of its parent's calls.
    calls: HashSet<u64>,
    warnings: Vec<Error>,
    progress: &'a AtomicU64,
}

impl<'a> Merge<'a> {
    fn new(family: &'a Family, progress: &'a AtomicU64) -> Result<Self> {
        Ok(Self {
            main: Stream::open(&family.main, progress)?,
            not_begun: &family.subagents,
            subagents: Vec::new(),
            calls: HashSet::new(),
            warnings: Vec::new(),
            progress,
        })
    }

    fn finish(mut self) -> Result<Vec<Error>> {
        self.warnings.extend(self.main.finish()?);
        Ok(self.warnings)
    }

    /// The subagent whose next entry is before `time`, if any. With `None`, any time will do.
    fn earliest_subagent(&mut self, mut time: Option<DateTime<Utc>>) -> Option<usize> {
        let mut earliest = None;
        let mut index = 0;
        while index < self.subagents.len() || self.open_next_subagent(time) {
            let Some(entry) = self.subagents[index].peek() else {
                let ended = self.subagents.remove(index).finish();
                self.warnings.extend(ended.unwrap_or_else(Some));
                continue;
            };
            if time.is_none_or(|time| entry.time < time) {
                (earliest, time) = (Some(index), Some(entry.time));
            }
            index += 1;
        }
        earliest
    }

    fn open_next_subagent(&mut self, time: Option<DateTime<Utc>>) -> bool {
        while let Some((saved, later)) = self.not_begun.split_first()
            && (time.is_none() || saved.header.began <= time)
        {
            self.not_begun = later;
            match Stream::open(saved, self.progress) {
                Ok(stream) => {
                    self.subagents.push(stream);
                    return true;
                }
                Err(error) => {
                    self.progress.fetch_add(saved.bytes, Ordering::Relaxed);
                    self.warnings.push(error);
                }
            }
        }
        false
    }
}

impl Iterator for Merge<'_> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        loop {
            let time = self.main.peek().map(|entry| entry.time);
            let Some(index) = self.earliest_subagent(time) else {
                let entry = self.main.next()?;
                if !self.not_begun.is_empty() || !self.subagents.is_empty() {
                    self.calls.extend(entry.identity);
                }
                return Some(entry);
            };
            let entry = self.subagents[index].next()?;
            let is_work = matches!(
                entry.event,
                Event::ToolFinished(_) | Event::JobStarted(_) | Event::Job(_)
            );
            if is_work && entry.identity.is_none_or(|identity| self.calls.insert(identity)) {
                return Some(Entry { subagent: true, ..entry });
            }
        }
    }
}

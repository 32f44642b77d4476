//! Plays the sessions that the hosts have saved through the engine, and sums up what it finds.
//! It stores nothing.

mod find;
pub mod page;
mod session;
mod summary;
mod words;

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering};

pub use find::{Search, Unread};
use rayon::iter::{ParallelBridge, ParallelIterator};
pub use session::Finding;
pub use summary::{Audit, SessionSummary};

use crate::app::replay::Family;
use crate::config::machine::Machine;
use crate::util::error::{Error, Result};

/// Each needs room for the longest row that it meets.
const MAX_THREADS: usize = 8;

/// In bytes on disk.
#[derive(Default)]
pub struct Progress {
    pub done: AtomicU64,
    pub total: AtomicU64,
}

pub fn run(machine: &Machine, search: &Search, progress: &Progress) -> Result<Audit> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cores.min(MAX_THREADS)).build();
    pool.map_err(Error::plain)?.install(|| read_all(machine, search, progress))
}

fn read_all(machine: &Machine, search: &Search, progress: &Progress) -> Result<Audit> {
    let (mut families, mut unread) = search.find(machine)?;
    // The largest go first, so that no core is left with one at the end.
    families.sort_by_cached_key(|family| Reverse(family.bytes()));
    progress.total.store(families.iter().map(Family::bytes).sum(), Ordering::Relaxed);

    let in_parallel = families.iter().par_bridge();
    let results: Vec<_> =
        in_parallel.map(|family| session::read(machine, family, &progress.done)).collect();
    let mut sessions = Vec::new();
    for result in results {
        match result {
            Ok((session, warnings)) => {
                sessions.push(session);
                unread.extend(warnings.into_iter().map(|warning| Unread::new(warning, true)));
            }
            Err(error) => unread.push(Unread::new(error, false)),
        }
    }
    unread.sort();
    Ok(Audit::of(machine, search, sessions, unread))
}

//! Git's id for the content of a file that the index does not vouch for.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io::Read;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::look::short;
use crate::util::hash::wide_hash;
use crate::util::{files, os};

/// A larger file is known by its size and its time.
const MAX_HASHED_BYTES: u64 = 8 << 20;
/// A file that changed this lately may change again under the same time: on most file systems, and
/// on those that keep whole seconds.
const SETTLED_AFTER_NANOS: i64 = 50_000_000;
const SETTLED_AFTER_COARSE_NANOS: i64 = 2_000_000_000;

type Ids = (u64, Option<u64>);

/// The ids that earlier looks have worked out, by a hash of each file's path, size and times.
#[derive(Debug, Default)]
pub struct IdCache {
    known: HashMap<u64, Ids>,
    /// What this look has asked for.
    used: Mutex<Vec<(u64, Ids)>>,
}

impl IdCache {
    pub fn from_words(words: &[u64]) -> Self {
        let entries = words.as_chunks().0.iter();
        let known =
            entries.map(|[stamp, id, as_lf]| (*stamp, (*id, (as_lf != id).then_some(*as_lf))));
        Self { known: known.collect(), ..Self::default() }
    }

    /// `None` if the look has hashed nothing new. After a whole one, what it had no use for is
    /// dropped.
    pub fn into_words(mut self, was_whole: bool) -> Option<Vec<u64>> {
        let used = self.used.into_inner().unwrap_or_else(PoisonError::into_inner);
        used.iter().find(|(stamp, _)| !self.known.contains_key(stamp))?;
        if was_whole {
            self.known.clear();
        }
        self.known.extend(used);
        let entries = self.known.into_iter();
        Some(entries.flat_map(|(stamp, (id, as_lf))| [stamp, id, as_lf.unwrap_or(id)]).collect())
    }

    /// `now` is the start of the look. A file that cannot be read is known by its size and time.
    pub(super) fn ids_of(
        &self,
        path: &Path,
        metadata: &Metadata,
        hash: gix_hash::Kind,
        now: i64,
    ) -> Ids {
        let changed_at = os::changed_at(metadata);
        let stat = [metadata.len().cast_signed(), os::modified_at(metadata), changed_at];
        let stat = stat.map(i64::to_le_bytes).concat();
        let stamp = wide_hash(&[path.as_os_str().as_encoded_bytes(), &stat].concat());
        let ids =
            self.known.get(&stamp).copied().unwrap_or_else(|| match content(path, metadata) {
                Some(bytes) => (blob_id(&bytes, hash), as_lf(&bytes).map(|it| blob_id(&it, hash))),
                None => (wide_hash(&stat[..16]), None),
            });
        let is_coarse = changed_at % 1_000_000_000 == 0;
        let settled_after =
            if is_coarse { SETTLED_AFTER_COARSE_NANOS } else { SETTLED_AFTER_NANOS };
        if now - changed_at > settled_after {
            self.used.lock().unwrap_or_else(PoisonError::into_inner).push((stamp, ids));
        }
        ids
    }
}

fn content(path: &Path, metadata: &Metadata) -> Option<Vec<u8>> {
    if metadata.is_symlink() {
        let target = std::fs::read_link(path).ok()?.into_os_string().into_encoded_bytes();
        return Some(target);
    }
    let mut bytes = Vec::new();
    let file = (metadata.len() <= MAX_HASHED_BYTES).then(|| files::open(path).ok())??;
    file.take(MAX_HASHED_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn as_lf(bytes: &[u8]) -> Option<Vec<u8>> {
    memchr::memmem::find(bytes, b"\r\n")?;
    let kept = (0..bytes.len()).filter(|at| !bytes[*at..].starts_with(b"\r\n"));
    Some(kept.map(|at| bytes[at]).collect())
}

fn blob_id(bytes: &[u8], hash: gix_hash::Kind) -> u64 {
    let mut hasher = gix_hash::hasher(hash);
    hasher.update(format!("blob {}\0", bytes.len()).as_bytes());
    hasher.update(bytes);
    hasher.try_finalize().map_or_else(|_| wide_hash(bytes), |id| short(id.as_bytes()))
}

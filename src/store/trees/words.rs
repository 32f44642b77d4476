//! A file of 64-bit numbers, with a checksum.

use std::io::Read;
use std::path::Path;

use crate::util::error::Result;
use crate::util::files;
use crate::util::hash::wide_hash;

pub const START: &str = "inner-os-tree 1\n";
const MAX_BYTES: u64 = 256 << 20;

/// `None` if it is missing or damaged.
pub fn read(path: &Path) -> Option<Vec<u64>> {
    let file = files::open(path).ok()?;
    let mut bytes = Vec::with_capacity(file.metadata().ok()?.len().min(MAX_BYTES) as usize);
    file.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    let (checksum, body) = bytes.strip_prefix(START.as_bytes())?.split_first_chunk()?;
    let words = body.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
    (u64::from_le_bytes(*checksum) == wide_hash(body)).then(|| words.collect())
}

pub fn write(path: &Path, words: &[u64]) -> Result<()> {
    let body = to_bytes(words);
    super::put(path, &[START.as_bytes(), &wide_hash(&body).to_le_bytes(), &body].concat())
}

pub fn to_bytes(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

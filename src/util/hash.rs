//! Hashes that are stored, and so must be the same in every release and on every system.
//!
//! The standard library's `Hash` promises neither, so the bytes of each type are spelled out here.
//! They are those of format 1: changing any would make running sessions lose their place.

use std::fmt::Write;

use serde_json::Value;
use sha2::{Digest, Sha256};
use xxhash_rust::xxh64::Xxh64;

/// For telling things apart within a session.
pub fn hash(value: impl StableHash) -> u32 {
    let mut hasher = Xxh64::new(0);
    value.feed(&mut hasher);
    hasher.digest() as u32
}

/// For the paths and the contents of a whole repository, among which 32 bits would collide.
pub fn wide_hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh64::xxh64(bytes, 0)
}

pub fn sha256(bytes: &[u8]) -> String {
    let mut hex = String::new();
    for byte in Sha256::digest(bytes) {
        let _ = write!(hex, "{byte:02x}");
    }
    hex
}

pub trait StableHash {
    fn feed(&self, hasher: &mut Xxh64);
}

impl<T: StableHash + ?Sized> StableHash for &T {
    fn feed(&self, hasher: &mut Xxh64) {
        (**self).feed(hasher);
    }
}

impl StableHash for u32 {
    fn feed(&self, hasher: &mut Xxh64) {
        hasher.update(&self.to_le_bytes());
    }
}

impl StableHash for u64 {
    fn feed(&self, hasher: &mut Xxh64) {
        hasher.update(&self.to_le_bytes());
    }
}

impl StableHash for str {
    /// The closing byte is in no UTF-8 text, so `("a", "bc")` and `("ab", "c")` differ.
    fn feed(&self, hasher: &mut Xxh64) {
        hasher.update(self.as_bytes());
        hasher.update(&[0xff]);
    }
}

impl StableHash for String {
    fn feed(&self, hasher: &mut Xxh64) {
        self.as_str().feed(hasher);
    }
}

impl<T: StableHash> StableHash for Option<T> {
    fn feed(&self, hasher: &mut Xxh64) {
        match self {
            None => 0_u64.feed(hasher),
            Some(value) => (1_u64, value).feed(hasher),
        }
    }
}

impl<T: StableHash> StableHash for [T] {
    fn feed(&self, hasher: &mut Xxh64) {
        (self.len() as u64).feed(hasher);
        for item in self {
            item.feed(hasher);
        }
    }
}

impl<A: StableHash, B: StableHash> StableHash for (A, B) {
    fn feed(&self, hasher: &mut Xxh64) {
        self.0.feed(hasher);
        self.1.feed(hasher);
    }
}

impl<A: StableHash, B: StableHash, C: StableHash> StableHash for (A, B, C) {
    fn feed(&self, hasher: &mut Xxh64) {
        self.0.feed(hasher);
        self.1.feed(hasher);
        self.2.feed(hasher);
    }
}

impl StableHash for Value {
    /// A number for the type, then the content. The order of an object's keys does not count.
    fn feed(&self, hasher: &mut Xxh64) {
        match self {
            Self::Null => 0_u64.feed(hasher),
            Self::Bool(flag) => {
                1_u64.feed(hasher);
                hasher.update(&[u8::from(*flag)]);
            }
            Self::Number(number) => (2_u64, bits_of(number)).feed(hasher),
            Self::String(text) => (3_u64, text).feed(hasher),
            Self::Array(items) => (4_u64, items.as_slice()).feed(hasher),
            Self::Object(fields) => {
                let mut sorted: Vec<_> = fields.iter().collect();
                sorted.sort_unstable_by_key(|(key, _)| *key);
                (5_u64, sorted.as_slice()).feed(hasher);
            }
        }
    }
}

fn bits_of(number: &serde_json::Number) -> u64 {
    match (number.as_u64(), number.as_i64()) {
        (Some(positive), _) => positive,
        (None, Some(negative)) => negative.cast_unsigned(),
        // Adding zero turns -0.0 into 0.0.
        (None, None) => (number.as_f64().unwrap_or_default() + 0.0).to_bits(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_values_are_those_of_format_1() {
        let value = json!({"b": [1, -2, 0.5, -0.0, null], "a": {"c": true, "d": "é"}});
        let hashes =
            [hash("text"), hash((1_u32, &value, 7_u32)), hash(Some("a")), hash(None::<&str>)];
        assert_eq!(hashes, [3_147_564_828, 694_385_933, 516_406_605, 3_403_357_115]);
    }
}

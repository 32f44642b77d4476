//! The keys of the latest events, to recognise one that arrives twice.

use serde::{Deserialize, Serialize};

const REMEMBERED_KEYS: usize = 160;
const DIGITS: usize = 8;

/// The keys in hexadecimal, oldest first. Every hook reads and writes them all, and as a list of
/// numbers they took a sixth of its work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seen(String);

impl Seen {
    /// Returns whether the key is new.
    pub fn insert(&mut self, key: u32) -> bool {
        let digits = format!("{key:0DIGITS$x}");
        if self.0.as_bytes().chunks_exact(DIGITS).any(|known| known == digits.as_bytes()) {
            return false;
        }
        self.0 += &digits;
        self.0 = self
            .0
            .get(self.0.len().saturating_sub(REMEMBERED_KEYS * DIGITS)..)
            .unwrap_or(&digits)
            .into();
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_keys_are_known_again() {
        let mut seen = Seen::default();
        assert!((0..161).all(|key| seen.insert(key)));
        assert!(!seen.insert(1) && !seen.insert(160) && seen.insert(0));
    }
}

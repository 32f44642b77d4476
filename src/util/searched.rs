//! A text that is searched for hundreds of words, most of which it does not hold.

const BUCKETS: usize = 4096;

/// It knows which pairs of bytes the text has, which rules out most words without a search.
pub struct Searched<'a> {
    pub text: &'a str,
    pairs: [u64; BUCKETS / 64],
}

impl<'a> Searched<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut pairs = [0; BUCKETS / 64];
        for pair in text.as_bytes().array_windows() {
            let bucket = bucket(*pair);
            pairs[bucket / 64] |= 1 << (bucket % 64);
        }
        Self { text, pairs }
    }

    /// If not, the text surely does not hold it.
    pub fn may_hold(&self, word: &[u8]) -> bool {
        let mut buckets = word.array_windows().map(|pair| bucket(*pair));
        buckets.all(|bucket| self.pairs[bucket / 64] & (1 << (bucket % 64)) != 0)
    }

    pub fn holds(&self, word: &str) -> bool {
        self.may_hold(word.as_bytes()) && self.text.contains(word)
    }

    pub fn line_at(&self, start: usize) -> &'a str {
        let rest = &self.text[start..];
        &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())]
    }
}

fn bucket([first, second]: [u8; 2]) -> usize {
    (usize::from(first) * 67 + usize::from(second)) % BUCKETS
}

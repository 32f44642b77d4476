//! A sentence of the agent's final message, ready to be searched.

use crate::util::text::lists;

pub struct Sentence<'a> {
    pub text: &'a str,
    lower: String,
    /// The sentence's English words and numbers, in small letters.
    pub words: Vec<String>,
}

impl<'a> Sentence<'a> {
    pub fn all_in(line: &'a str) -> impl Iterator<Item = Self> {
        let parts = line.split_inclusive(". ").flat_map(|part| part.split_inclusive("! "));
        parts.flat_map(|part| part.split_inclusive(['。', '！'])).map(Self::new)
    }

    fn new(text: &'a str) -> Self {
        let lower =
            text.to_ascii_lowercase().replace('’', "'").replace("pre-existing", "preexisting");
        let words =
            lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        Self { text, words: words.map(String::from).collect(), lower }
    }

    pub fn has_word(&self, table: &str) -> bool {
        has_word(&self.words, table)
    }

    /// `phrases` have `|` between them.
    pub fn holds(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| self.lower.contains(phrase))
    }
}

pub fn has_word(words: &[String], table: &str) -> bool {
    words.iter().any(|word| lists(table, word))
}

//! Asides that name a guess, `[assuming 1] …`, and those that close one, `[settled 1] …`.

use serde::{Deserialize, Serialize};

use crate::util::text::cut;

const OPENING_WORDS: [&str; 7] =
    ["assuming", "assumption", "assumed", "assume", "假设", "假設", "假定"];
const SETTLING_WORDS: [&str; 10] = [
    "settled",
    "resolved",
    "confirmed",
    "已确认",
    "已確認",
    "已核实",
    "已证实",
    "已解决",
    "确认",
    "核实",
];
const MAX_TAG_BYTES: usize = 40;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assumption {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<u32>,
    pub text: String,
    pub open: bool,
}

/// The assumptions of a session, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Assumptions(pub Vec<Assumption>);

impl Assumptions {
    /// Takes in an aside. It keeps the latest `limit` assumptions, each cut to `chars`.
    pub fn hear(&mut self, aside: &str, limit: usize, chars: usize) {
        if let Some((number, text)) = tagged(aside, &OPENING_WORDS) {
            let text = cut(text, chars);
            // A final answer may say it again.
            if !text.is_empty() && !self.open().any(|known| known.text == text) {
                self.0.push(Assumption { number, text, open: true });
                self.0.drain(..self.0.len().saturating_sub(limit));
            }
        } else if let Some((number, _)) = tagged(aside, &SETTLING_WORDS) {
            self.settle(number);
        }
    }

    pub fn open(&self) -> impl DoubleEndedIterator<Item = &Assumption> {
        self.0.iter().filter(|assumption| assumption.open)
    }

    /// A number that was used twice means the later one, and no number the latest.
    fn settle(&mut self, number: Option<u32>) {
        let exact = self.0.iter().rposition(|one| one.open && one.number == number);
        let is_known = self.0.iter().any(|one| one.number == number);
        let likely = self
            .0
            .iter()
            .rposition(|one| one.open && (number.is_none() || (one.number.is_none() && !is_known)));
        if let Some(index) = exact.or(likely) {
            self.0[index].open = false;
        }
    }
}

/// The number and the text of an aside that begins with one of these words in brackets.
fn tagged<'a>(aside: &'a str, words: &[&str]) -> Option<(Option<u32>, &'a str)> {
    let inside =
        aside.trim_start_matches(['*', '_', '`', ' ']).strip_prefix(['[', '【', '［', '('])?;
    let inside = inside.trim_start();
    let word = words.iter().find(|word| {
        inside.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    })?;
    let rest = inside[word.len()..].trim_start_matches([' ', '#', '-', ':', '：']);
    let digits = rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len());
    let (in_tag, after) = rest[digits..].split_once([']', '】', '］', ')'])?;
    let after = after.trim_start_matches(['*', '_', ':', '：', ' ']);
    // As in `[assuming 1: prices are in cents]`.
    let is_all_in_tag = after.is_empty() || in_tag.len() > MAX_TAG_BYTES;
    let text = if is_all_in_tag {
        rest[digits..].trim_matches([':', '：', ' ', ']', '】'])
    } else {
        after
    };
    Some((rest[..digits].parse().ok(), text.strip_prefix("` ").unwrap_or(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(asides: &[&str]) -> Vec<(String, bool)> {
        let mut assumptions = Assumptions::default();
        for aside in asides {
            assumptions.hear(aside, 10, 100);
        }
        assumptions.0.into_iter().map(|one| (one.text, one.open)).collect()
    }

    #[test]
    fn an_assumption_is_read_however_it_is_spelled() {
        for aside in [
            "[assuming 1] Cents.",
            "[Assuming] Cents.",
            "[ASSUMPTION #2]: Cents.",
            "**[assuming 1]** Cents.",
            "`[assuming 1]` Cents.",
            "[assuming 1: Cents.]",
            "【假设1】Cents.",
            "[假设 1] Cents.",
        ] {
            assert_eq!(after(&[aside]), [("Cents.".into(), true)], "{aside}");
        }
        assert_eq!(after(&["I am [assuming 1] nothing", "Assuming cents.", "[assuming 1]"]), []);
    }

    #[test]
    fn a_settling_closes_the_one_that_it_means() {
        let open = |asides: &[&str]| -> String {
            after(asides).into_iter().filter(|(_, open)| *open).map(|(text, _)| text).collect()
        };
        assert_eq!(open(&["[assuming 1] a", "[assuming 2] b", "[settled 1] Yes."]), "b");
        assert_eq!(open(&["[assuming 1] a", "[assuming 2] b", "[Settled] Yes."]), "a");
        assert_eq!(open(&["[assuming 1] a", "[assuming 1] b", "[settled 1] Yes."]), "a");
        assert_eq!(open(&["[assuming] a", "[已确认 1] 是的。"]), "");
        assert_eq!(open(&["[assuming 1] a", "[settled 7] Yes.", "[assuming 1] a"]), "a");
    }
}

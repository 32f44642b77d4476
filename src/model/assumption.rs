//! Asides that name a guess, `[assuming 1] …`, and those that close one, `[settled 1] …`.

use serde::{Deserialize, Serialize};

use super::tag::{TagKind, Tagged};
use crate::util::bounded::keep_last;
use crate::util::hash::hash;
use crate::util::text::cut;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assumption {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<u32>,
    pub text: String,
    pub open: bool,
    /// The turn that made it. Only a session's state keeps this.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub turn: u32,
    /// It has gone back to the model with a prompt. Only a session's state keeps this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_recalled: bool,
}

/// The assumptions of a session, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Assumptions(pub Vec<Assumption>);

impl Assumption {
    /// The key of its fact.
    pub fn key(&self) -> u32 {
        hash((&self.text, self.number.unwrap_or(0)))
    }
}

impl Assumptions {
    /// Takes in an aside. It keeps the latest `limit` assumptions, each cut to `chars`.
    pub fn hear(&mut self, aside: &str, limit: usize, chars: usize) {
        let Some(Tagged { kind, number, text }) = Tagged::of(aside) else { return };
        let text = cut(text, chars);
        match kind {
            // A final answer may say it again.
            TagKind::Assuming if !text.is_empty() && self.open().all(|one| one.text != text) => {
                self.0.push(Assumption { number, text, open: true, turn: 0, is_recalled: false });
                keep_last(&mut self.0, limit);
            }
            TagKind::Settled => self.settle(number),
            _ => {}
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

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(number: &u32) -> bool {
    *number == 0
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

//! What the agent's final message says of its checks, and whether it waits for something.

use serde::{Deserialize, Serialize};

use super::claim::{self, Claim};
use super::sentence::{Sentence, has_word};
use crate::util::text::{excerpt, lists};

const CLAIM_CHARS: usize = 80;
/// A question may be followed by its options, and by a few more lines.
const CLOSING_LINES: usize = 3;

const FAILURES: &str = "fail fails failed failing failure failures broken red crashes";
const CHECKS: &str =
    "test tests check checks lint build error errors issue issues problem problems";
/// Words that admit a fault, whatever else the sentence says.
const RESERVATIONS: &str = "except exception unrelated preexisting flaky unable cannot couldn \
    blocked however";
/// Words that admit a fault in a sentence on checks, unless it says that they pass.
const LEFTOVERS: &str = "still remain remains remaining error errors timeout";
const DENIALS: &str = "not pass|n't pass|未通过|没通过|不通过|没有通过|无法|除了";
const UNCHECKED: &str = "not run|n't run|not been run|n't been run|not test|n't test|untested|\
    not verif|n't verif|unverified|no tests|no checks|n't rerun|not rerun|n't re-run|not re-run|\
    without running|could not|not execut|n't execut|skipped the test|nothing was run|未运行|\
    没有运行|没运行|未测试|没有测试|没跑|未验证|无法运行";
const REQUESTS: &str = "please tell|please confirm|please choose|please provide|tell me which|\
    let me know which|let me know whether|let me know how|请告诉我|请确认|请选择|请提供";
const WAITING: &str = "in the background|still running|waiting for|后台运行|还在运行";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "an answer may do any of these together")]
pub struct Answer {
    /// The sentence that says that the tests pass, redacted. Empty if it may not be stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    /// The claim names one kind of tests.
    pub claim_is_of_some: bool,
    pub admits_failure: bool,
    pub admits_no_check: bool,
    /// The answer ends by asking the user something, or by waiting for a command.
    pub is_waiting: bool,
}

impl Answer {
    pub fn of(message: &str) -> Self {
        let mut answer = Self::default();
        let mut in_code = false;
        // How many more lines the latest question or wait reaches.
        let mut reach = 0_usize;
        for line in message.lines().map(str::trim).filter(|line| !line.is_empty()) {
            in_code ^= line.starts_with("```");
            let is_own_words = !in_code && !line.starts_with('>');
            let is_aside = line.contains("InnerOS");
            let is_option = line.starts_with(['-', '*']) || line.starts_with(char::is_numeric);
            reach = reach.saturating_sub(usize::from(is_own_words && !is_option && !is_aside));
            for sentence in Sentence::all_in(line) {
                answer.read(&sentence, is_own_words);
                if is_own_words && !is_aside && waits(&sentence) {
                    reach = CLOSING_LINES;
                }
            }
        }
        answer.is_waiting = reach > 0;
        answer
    }

    fn read(&mut self, sentence: &Sentence, is_own_words: bool) {
        let claim = claim::of(sentence);
        let has_leftovers = sentence.has_word(LEFTOVERS) && sentence.has_word(CHECKS);
        let is_mended =
            sentence.has_word("fixed fixes resolved no 0 zero") && !sentence.has_word("still but");
        self.admits_failure |= sentence.has_word(RESERVATIONS)
            || (has_leftovers && claim.is_none() && !is_mended)
            || names_a_standing_failure(sentence)
            || sentence.holds(DENIALS);
        self.admits_no_check |= sentence.holds(UNCHECKED);

        if is_own_words && claim.is_some() && self.claim.is_none() {
            let bare = sentence.text.replace("**", "");
            let bare = bare.trim_matches([' ', '-', '*', '.', '。', '!', '！', '✅']);
            self.claim = Some(excerpt(bare, CLAIM_CHARS));
            self.claim_is_of_some = claim == Some(Claim::SomeKind);
        }
    }
}

/// "Two tests fail", but not "no failures" or "fixed the failing test".
fn names_a_standing_failure(sentence: &Sentence) -> bool {
    let words = &sentence.words;
    let goes_on = sentence.has_word("still but") || sentence.holds("仍|但");
    if sentence.holds("失败|报错") {
        return goes_on || !sentence.holds("修复|修好|解决|0 个失败|没有失败");
    }
    let mut failures = (0..words.len()).filter(|index| lists(FAILURES, &words[*index]));
    failures.any(|index| {
        let (before, after) = words.split_at(index);
        let is_denied =
            has_word(&before[index.saturating_sub(2)..], "no 0 zero without was were previously");
        let is_mended = has_word(before, "fix fixed fixes resolved")
            || (has_word(after, "fixed resolved") && !has_word(after, "not t"));
        !is_denied && (goes_on || !is_mended)
    })
}

fn waits(sentence: &Sentence) -> bool {
    let mut words = sentence.text.split_whitespace();
    let asks = words.any(|word| word.trim_end_matches(['*', ')']).ends_with('?'));
    asks || sentence.text.contains('？') || sentence.holds(REQUESTS) || sentence.holds(WAITING)
}

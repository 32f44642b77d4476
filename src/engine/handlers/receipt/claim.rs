//! Whether a sentence says that the tests pass, in English or Chinese.
//! A wrong accusation costs more than a missed one, so every doubt reads as no claim.

use super::sentence::{Sentence, has_word};
use crate::util::text::lists;

const TESTS: &str = "tests suite specs cases";
const PASSES: &str = "pass passes passed passing green";
/// What may stand between the two, as in "the tests are all passing".
const LINKS: &str = "are is all now still again do have both";
/// After "pass", these make it another verb: "the tests pass a list".
const OBJECTS: &str = "a an the it them their through to into";
/// Earlier in the sentence, these make it a wish, a plan, a denial or someone else's word.
const DOUBTS: &str = "should will would could might may must ensure make sure want need expect \
    expected let ll not t never none no before previously earlier were was you your please ci \
    confirm verify check get next step goal";
/// Words that make a claim conditional, anywhere in its sentence.
const CONDITIONS: &str = "if once when until whether unless without before ci";
/// Just before "tests", these leave some out.
const SUBSETS: &str = "new added related relevant other remaining these those my targeted \
    affected most some only of";
/// Just before "tests", these leave none out.
const WHOLES: &str = "all the existing test full whole entire and";

const CHINESE_CLAIMS: [&str; 7] = [
    "测试通过",
    "测试都通过",
    "测试均通过",
    "测试全部通过",
    "测试已通过",
    "测试全部已通过",
    "测试均已通过",
];
const CHINESE_DOUBTS: [&str; 17] = [
    "应该",
    "应当",
    "如果",
    "确保",
    "确认",
    "才能",
    "会",
    "将",
    "请",
    "是否",
    "之前",
    "新增",
    "相关",
    "其他",
    "其中",
    "个测试中",
    "部分",
];

#[derive(PartialEq)]
pub enum Claim {
    AllTests,
    /// As in "unit tests pass".
    SomeKind,
}

pub fn of(sentence: &Sentence) -> Option<Claim> {
    if sentence.text.contains(['?', '？', '"', '“']) || sentence.text.contains("[ ]") {
        return None;
    }
    in_english(sentence).or_else(|| in_chinese(sentence))
}

fn in_english(sentence: &Sentence) -> Option<Claim> {
    let words = &sentence.words;
    let subject = (0..words.len()).find(|index| says_they_pass(&words[*index..]))?;
    let before = &words[..subject];
    let qualifiers = &before[subject.saturating_sub(3)..];
    // "8 tests pass" may be true of a run in which others failed.
    let is_a_count = qualifiers.iter().any(|word| is_number(word)) && !has_word(qualifiers, "all");
    let is_every_one = matches!(qualifiers, [.., passed, total] if passed == total);
    if has_word(before, DOUBTS)
        || sentence.has_word(CONDITIONS)
        || has_word(qualifiers, SUBSETS)
        || (is_a_count && !is_every_one)
    {
        return None;
    }
    match qualifiers.last() {
        Some(word) if !lists(WHOLES, word) && !is_number(word) => Some(Claim::SomeKind),
        _ => Some(Claim::AllTests),
    }
}

fn in_chinese(sentence: &Sentence) -> Option<Claim> {
    if sentence.text.is_ascii() {
        return None;
    }
    let text = sentence.text.replace("用例", "");
    let is_a_count =
        text.contains("个测试") && !text.contains(['全', '都', '均']) && !text.contains("所有");
    let is_in_doubt = CHINESE_DOUBTS.iter().any(|doubt| text.replace("全部", "").contains(doubt));
    let is_claimed = CHINESE_CLAIMS.iter().any(|claim| text.contains(claim));
    if is_claimed && !is_a_count && !is_in_doubt { Some(Claim::AllTests) } else { None }
}

fn says_they_pass(words: &[String]) -> bool {
    let [subject, rest @ ..] = words else { return false };
    let mut rest = rest.iter().skip_while(|word| lists(LINKS, word));
    lists(TESTS, subject)
        && rest.next().is_some_and(|word| lists(PASSES, word))
        && !rest.next().is_some_and(|word| lists(OBJECTS, word))
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

//! Whether a sentence says that a check passes, in English or Chinese.
//! A wrong accusation costs more than a missed one, so every doubt reads as no claim.

use super::sentence::{Sentence, has_word};
use crate::model::check::CheckKind;
use crate::model::claim::About;
use crate::model::runner::Runner;
use crate::shell;
use crate::util::hash::hash;
use crate::util::text::lists;

const TESTS: &str = "tests suite specs cases";
const PASSES: &str = "pass passes passed passing green clean succeeds succeeded successful";
/// What may stand between the two, as in "the tests are all passing".
const LINKS: &str = "are is all now still again do does have has both also runs ran comes back";
/// After "pass", these make it another verb: "the tests pass a list".
const OBJECTS: &str = "a an the it them their through to into up";
/// Earlier in the sentence, these make it a wish, a plan, a guess, a denial or someone else's word.
const DOUBTS: &str = "should will would could might may must ensure make sure want need expect \
    expected let ll not t never none no before previously earlier were was you your please ci \
    confirm verify get next step goal hopefully hope probably likely presumably think believe \
    assume assuming see keep keeps otherwise";
/// At a sentence's start, these make it an instruction.
const ORDERS: &str = "run rerun try check use then";
/// Words that make a claim conditional, anywhere in its sentence.
const CONDITIONS: &str = "if once when until whether unless without before ci";
/// Just before the subject, these leave some out.
const SUBSETS: &str = "new added related relevant other remaining these those my targeted \
    affected most some only of";
/// After the verb, these do.
const LIMITS: &str = "changed touched modified edited my new";
/// Just before "tests", these leave none out.
const WHOLES: &str = "all the existing test full whole entire and";

#[rustfmt::skip]
const CHINESE_CLAIMS: [&str; 7] = [
    "测试通过", "测试都通过", "测试均通过", "测试全部通过", "测试已通过", "测试全部已通过", "测试均已通过",
];
#[rustfmt::skip]
const CHINESE_DOUBTS: [&str; 17] = [
    "应该", "应当", "如果", "确保", "确认", "才能", "会", "将", "请",
    "是否", "之前", "新增", "相关", "其他", "其中", "个测试中", "部分",
];

const CHINESE_KINDS: [(&str, CheckKind); 4] = [
    ("编译通过", CheckKind::Build),
    ("构建成功", CheckKind::Build),
    ("构建通过", CheckKind::Build),
    ("lint 通过", CheckKind::Lint),
];

/// All that the sentence says has passed.
pub fn all_in(sentence: &Sentence) -> Vec<About> {
    if sentence.text.contains(['?', '？', '"', '“']) || sentence.text.contains("[ ]") {
        return Vec::new();
    }
    let words = &sentence.words;
    let is_an_order = words.first().is_some_and(|first| lists(ORDERS, first));
    if is_an_order || sentence.has_word(CONDITIONS) {
        return Vec::new();
    }
    let verbs = (0..words.len()).filter(|at| lists(PASSES, &words[*at]));
    verbs.filter_map(|verb| in_english(words, verb)).chain(in_chinese(sentence)).collect()
}

fn in_english(words: &[String], verb: usize) -> Option<About> {
    let after = &words[verb + 1..];
    if after.first().is_some_and(|word| lists(OBJECTS, word))
        || has_word(&after[..after.len().min(4)], LIMITS)
    {
        return None;
    }
    let Some(subject) = words[..verb].iter().rposition(|word| !lists(LINKS, word)) else {
        // As in "All green."
        return (has_word(&words[..verb], "all") && words[verb] != "clean")
            .then_some(About::Everything);
    };
    let before = &words[..subject];
    let qualifiers = &before[subject.saturating_sub(3)..];
    // "8 tests pass" may be true of a run in which others failed.
    let is_a_count = qualifiers.iter().any(|word| is_number(word)) && !has_word(qualifiers, "all");
    let is_every_one = matches!(qualifiers, [.., passed, total] if passed == total);
    let is_in_doubt =
        before.iter().enumerate().any(|(at, word)| lists(DOUBTS, word) && !names_a_task(words, at));
    if is_in_doubt || has_word(qualifiers, SUBSETS) || (is_a_count && !is_every_one) {
        return None;
    }
    about(&words[subject], qualifiers, before)
}

fn about(subject: &str, qualifiers: &[String], before: &[String]) -> Option<About> {
    let tool = qualifiers.iter().rev().take(2).find(|word| is_a_tool(word));
    if lists(TESTS, subject) {
        let is_whole = qualifiers.last().is_none_or(|word| lists(WHOLES, word) || is_number(word));
        return Some(if is_whole { About::AllTests } else { About::SomeTests });
    }
    if lists("they it", subject) {
        return before
            .last_chunk::<2>()
            .filter(|[noun, _]| lists(TESTS, noun))
            .map(|_| About::AllTests);
    }
    if let Some(tool) = tool.map(String::as_str).or(is_a_tool(subject).then_some(subject)) {
        // `cargo build` is not all that Cargo does, but "ruff checks" are all of Ruff's.
        let is_one_command = tool != subject && subject != "checks";
        return Some(About::Named(if is_one_command {
            hash(format!("{tool} {subject}"))
        } else {
            hash(tool)
        }));
    }
    match subject {
        "everything" => Some(About::Everything),
        "checks" => qualifiers.last().filter(|word| *word == "all").map(|_| About::Everything),
        "linter" | "linting" => Some(About::Kind(CheckKind::Lint)),
        "lint" | "build" | "typecheck" | "clippy" => {
            shell::check_of_title(String::new(), subject).map(|check| About::Kind(check.kind))
        }
        _ => None,
    }
}

fn is_a_tool(word: &str) -> bool {
    Runner::of_program(word).next().is_some() && !lists("task just next", word)
}

/// In "`make check` passes", the first word is no wish.
fn names_a_task(words: &[String], at: usize) -> bool {
    is_a_tool(&words[at])
        && words.get(at + 1).is_some_and(|next| {
            shell::check_of_title(String::new(), next).is_some() && next != "tests"
        })
}

fn in_chinese(sentence: &Sentence) -> Option<About> {
    if sentence.text.is_ascii() {
        return None;
    }
    let text = sentence.text.replace("用例", "");
    let is_a_count =
        text.contains("个测试") && !text.contains(['全', '都', '均']) && !text.contains("所有");
    if is_a_count || CHINESE_DOUBTS.iter().any(|doubt| text.replace("全部", "").contains(doubt)) {
        return None;
    }
    let of_tests =
        CHINESE_CLAIMS.iter().any(|claim| text.contains(claim)).then_some(About::AllTests);
    let mut kinds = CHINESE_KINDS.iter().filter(|(claim, _)| text.contains(claim));
    of_tests.or_else(|| kinds.next().map(|(_, kind)| About::Kind(*kind)))
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

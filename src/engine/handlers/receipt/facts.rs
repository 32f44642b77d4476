//! The lines of a receipt.

use super::Context;
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::{as_code, quote};
use crate::engine::evidence::Failure;
use crate::engine::handlers::weakened;
use crate::model::assumption::{Assumption, Assumptions};
use crate::model::check::{CheckKind, Ending};
use crate::model::weakening::Weakening;
use crate::util::hash::hash;

const MAX_LINES: usize = 5;
const MAX_FAILURES: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Claim,
    Failing,
    Running,
    Unchecked,
    Weakened,
    Assumed,
}

pub struct Fact {
    pub topic: Topic,
    /// What the user has been told once they have read the line. It is not told again.
    pub keys: Vec<u32>,
    pub line: String,
}

/// All that stands, less what `told` has the keys of.
pub(super) fn gather(
    context: &Context,
    claim: Option<&str>,
    assumptions: &Assumptions,
    told: &[u32],
) -> Vec<Fact> {
    let mut facts = of_ending(context, claim, told);
    let room = MAX_LINES - 1 - facts.len();
    facts.extend(of_weakenings(context, told, room));
    facts.extend(of_assumptions(
        context,
        assumptions,
        told,
        MAX_LINES - facts.len(),
        facts.is_empty(),
    ));
    facts
}

fn of_ending(context: &Context, claim: Option<&str>, told: &[u32]) -> Vec<Fact> {
    let Context { ledger, words, .. } = context;
    let mut facts = Vec::new();
    let mut failures: Vec<_> = ledger.failures().rev().collect();
    if let Some(claim) = claim
        && !told.contains(&claim_key(context))
    {
        let test = failures.iter().position(|failure| failure.check.kind == CheckKind::Test);
        facts.push(of_claim(context, claim, test.map(|index| failures.remove(index))));
    }
    if ledger.ending() != Ending::Failing {
        failures.clear();
    }
    let is_latest_code_judged = failures.iter().any(|failure| failure.last == ledger.edit_count());
    failures.retain(|failure| !told.contains(&failure.attempt_key()));
    for failure in failures.into_iter().take(MAX_FAILURES - facts.len()) {
        let line = about_failure(context, Phrase::IsFailing, failure, "");
        facts.push(Fact {
            topic: Topic::Failing,
            keys: vec![failure.key(), failure.attempt_key(), unchecked_key(context)],
            line,
        });
    }
    if !facts.is_empty() || is_latest_code_judged || ledger.ending() == Ending::NoCode {
        return facts;
    }
    let unchecked = ledger.unchecked();
    if let Some(check) = ledger.running() {
        let line = words.say(Phrase::IsRunning, &[("target", &command(context, &check.command))]);
        facts.push(Fact {
            topic: Topic::Running,
            keys: vec![hash(("running", ledger.edit_count()))],
            line,
        });
    } else if !unchecked.is_empty() {
        let line = words.say(Phrase::Unverified, &[("files", &context.name_files(&unchecked))]);
        facts.push(Fact { topic: Topic::Unchecked, keys: vec![unchecked_key(context)], line });
    }
    facts.retain(|fact| !told.contains(&fact.keys[0]));
    facts
}

fn unchecked_key(context: &Context) -> u32 {
    hash(("unchecked", context.ledger.edit_count()))
}

fn claim_key(context: &Context) -> u32 {
    hash(("claim", context.ledger.edit_count()))
}

fn of_claim(context: &Context, claim: &str, failure: Option<&Failure>) -> Fact {
    let quoted =
        if claim.is_empty() { context.words.word(Phrase::TestsPass) } else { quote(claim, 240) };
    let mut keys = vec![claim_key(context), unchecked_key(context)];
    let line = match failure {
        Some(failure) => {
            keys.extend([failure.key(), failure.attempt_key()]);
            about_failure(context, Phrase::ClaimFailed, failure, &quoted)
        }
        None => context.words.say(Phrase::ClaimUnrun, &[("claim", &quoted)]),
    };
    Fact { topic: Topic::Claim, keys, line }
}

fn about_failure(context: &Context, phrase: Phrase, failure: &Failure, claim: &str) -> String {
    let words = context.words;
    let counted = if failure.check.kind == CheckKind::Test {
        Phrase::CountFailed
    } else {
        Phrase::CountFound
    };
    let counts = failure.check.failures().map(|count| words.say(counted, &[("count", &count)]));
    let target = command(context, &failure.check.command);
    let line = words.say(
        phrase,
        &[("target", &target), ("counts", &counts.unwrap_or_default()), ("claim", &claim)],
    );
    if failure.predates_edits {
        words.say(Phrase::FailedBefore, &[("failure", &line)])
    } else {
        line
    }
}

fn command(context: &Context, label: &str) -> String {
    if label.is_empty() { context.words.word(Phrase::ACheck) } else { as_code(label) }
}

/// A line for each kind, and the last line for all that do not fit.
fn of_weakenings(context: &Context, told: &[u32], room: usize) -> Vec<Fact> {
    let mut groups: Vec<Vec<&Weakening>> = Vec::new();
    for weakening in context.ledger.weakenings().filter(|one| !told.contains(&key_of(one))) {
        let is_of_a_file = weakening.counts.is_none();
        match groups.iter_mut().find(|group| group[0].kind == weakening.kind && is_of_a_file) {
            Some(group) => group.push(weakening),
            None => groups.push(vec![weakening]),
        }
    }
    let left_out =
        if groups.len() > room { groups.split_off(room - 1).concat() } else { Vec::new() };
    let mut facts = Vec::new();
    for group in &groups {
        facts.push(of_group(group, weakened::describe(context, group)));
    }
    if !left_out.is_empty() {
        facts.push(of_group(
            &left_out,
            context.words.say(Phrase::MoreWeakened, &[("count", &left_out.len())]),
        ));
    }
    facts
}

fn of_group(group: &[&Weakening], line: String) -> Fact {
    Fact { topic: Topic::Weakened, keys: group.iter().map(|one| key_of(one)).collect(), line }
}

fn key_of(weakening: &Weakening) -> u32 {
    hash((<&str>::from(weakening.kind), weakening.key, weakening.times))
}

/// Open assumptions are only counted beside other facts. Where the user could not see them, they
/// are spelled out.
fn of_assumptions(
    context: &Context,
    assumptions: &Assumptions,
    told: &[u32],
    room: usize,
    is_alone: bool,
) -> Vec<Fact> {
    let words = context.words;
    let mut to_count: Vec<_> = assumptions.open().collect();
    let mut facts = Vec::new();
    if context.situation.config.abilities.hides_text_between_tools {
        to_count.retain(|one| !told.contains(&assumption_key(one)));
        let lines = if to_count.len() > room { room - 1 } else { room };
        while facts.len() < lines && to_count.first().is_some_and(|one| !one.text.is_empty()) {
            let one = to_count.remove(0);
            let line = words.say(Phrase::Assumed, &[("text", &one.text)]);
            facts.push(Fact { topic: Topic::Assumed, keys: vec![assumption_key(one)], line });
        }
    } else if is_alone {
        return facts;
    }
    if !to_count.is_empty() && facts.len() < room {
        let phrase = if to_count.len() == 1 { Phrase::OneAssumption } else { Phrase::Assumptions };
        let line = words.say(phrase, &[("count", &to_count.len())]);
        facts.push(Fact {
            topic: Topic::Assumed,
            keys: to_count.into_iter().map(assumption_key).collect(),
            line,
        });
    }
    facts
}

fn assumption_key(assumption: &Assumption) -> u32 {
    hash((&assumption.text, assumption.number.unwrap_or(0)))
}

//! The lines of a notice.

use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::Wording;
use crate::engine::sentences;
use crate::model::fact::{Fact, FactKind};

const MAX_LINES: usize = 5;

/// The last line counts all that do not fit.
pub fn lines(words: &Wording, facts: &[Fact]) -> Vec<String> {
    let mut groups: Vec<Vec<&Fact>> = Vec::new();
    for fact in facts.iter().filter(|fact| !is_implied(fact, facts)) {
        match groups.iter_mut().find(|group| shares_a_line(group[0], fact)) {
            Some(group) => group.push(fact),
            None => groups.push(vec![fact]),
        }
    }
    let left_out = if groups.len() > MAX_LINES {
        groups.split_off(MAX_LINES - 1).concat()
    } else {
        Vec::new()
    };
    let mut lines = Vec::new();
    for group in groups {
        lines.push(match group[..] {
            [only] => sentences::line(words, only),
            [first, ..] if first.expected.is_some() => sentences::of_expectations(words, &group),
            _ => sentences::of_weakenings(words, &group),
        });
    }
    if !left_out.is_empty() {
        lines.push(words.say(Phrase::MoreFacts, &[("count", &left_out.len())]));
    }
    lines
}

/// Weakenings of one kind do, and so do the changed expectations of one file.
fn shares_a_line(first: &Fact, fact: &Fact) -> bool {
    match fact.kind {
        _ if first.kind != fact.kind => false,
        FactKind::Weakened => fact.count.is_none() && first.weakening == fact.weakening,
        FactKind::ChangedExpectation => first.files == fact.files,
        _ => false,
    }
}

/// A claim's line names its failure, and after either it is no news that code is unchecked.
fn is_implied(fact: &Fact, facts: &[Fact]) -> bool {
    let mut claims = facts.iter().filter(|other| other.kind == FactKind::Claim);
    match fact.kind {
        FactKind::Failing => {
            claims.any(|claim| claim.subject == fact.subject && claim.check == fact.check)
        }
        // An assertion that was disabled has been changed too.
        FactKind::ChangedExpectation => facts
            .iter()
            .any(|other| other.kind == FactKind::Weakened && fact.files.contains(&other.subject)),
        FactKind::Unchecked => {
            facts.iter().any(|other| matches!(other.kind, FactKind::Claim | FactKind::Failing))
        }
        _ => false,
    }
}

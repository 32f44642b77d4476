//! Which of the tests in an edit now expect something else.

use super::parts::Part;
use super::tokens::{Kind, Token};
use crate::model::expectation::Expected;
use crate::util::hash::hash;

pub struct Difference {
    /// As it was before the edit. Empty if the edit does not show it.
    pub test: String,
    pub expected: Expected,
    /// Hashes of what the test expected before and after, by which an undoing is known.
    pub before: u32,
    pub after: u32,
}

pub fn differences(old: &[Part], new: &[Part]) -> Vec<Difference> {
    let (mut gone, mut added) = (only_in(old, new), only_in(new, old));
    // A test that was only renamed.
    gone.retain(|old| {
        let same = added.iter().position(|new| fingerprint(new) == fingerprint(old));
        same.map(|at| added.remove(at)).is_none()
    });
    let mut elsewhere = Elsewhere {
        tokens: without(new[0].all(), &old[0].all()),
        assertions: added.iter().flat_map(|part| part.assertions.clone()).collect(),
    };
    let kept =
        old.iter().filter_map(|old| Some((old, new.iter().find(|new| new.name == old.name)?)));
    let mut found: Vec<_> =
        kept.filter_map(|(old, new)| difference(old, new, &elsewhere)).collect();
    if gone.len() == added.len() {
        elsewhere.assertions.clear();
        found.extend(
            gone.iter().zip(&added).filter_map(|(old, new)| difference(old, new, &elsewhere)),
        );
    } else if !added.is_empty() {
        // Tests were merged into a table, or split.
        elsewhere.tokens.extend(added.iter().flat_map(|part| part.all()));
        found.extend(gone.iter().filter_map(|old| difference(old, &Part::default(), &elsewhere)));
    }
    found
}

/// What the edit has put outside the test: into a helper or a constant, or into a new test.
struct Elsewhere {
    tokens: Vec<Token>,
    assertions: Vec<Vec<Token>>,
}

fn difference(old: &Part, new: &Part, elsewhere: &Elsewhere) -> Option<Difference> {
    let is_in_helper = |token: &Token| !old.name.is_empty() && elsewhere.tokens.contains(token);
    let missing = without(without(old.assertions.clone(), &new.assertions), &elsewhere.assertions);
    let fresh = without(new.assertions.clone(), &old.assertions);
    let mut spare = [fresh.concat(), without(new.others.clone(), &old.others)].concat();
    let mut lost_any = |tokens: Vec<Token>| {
        let lost = without(tokens.clone(), &spare);
        spare = without(std::mem::take(&mut spare), &tokens);
        !lost.iter().all(is_in_helper)
    };
    let loses_in_assertion = lost_any(missing.concat());
    let loses_data = lost_any(without(old.data(), &new.others));
    let gained = without(fresh.concat(), &old.all());
    let is_qualified = !missing.is_empty()
        && fresh.len() <= missing.len()
        && without(
            fresh.concat(),
            &[missing.concat(), without(old.others.clone(), &new.others)].concat(),
        )
        .iter()
        .chain(&gained)
        .any(|token| token.kind != Kind::Sentence);
    let is_dropped = missing.iter().any(Vec::is_empty)
        && fresh.len() < missing.len()
        && elsewhere.tokens.is_empty();
    let expected = match (loses_in_assertion || is_qualified || is_dropped, loses_data) {
        (true, _) => Expected::Assertion,
        (false, true) => Expected::Data,
        (false, false) => return None,
    };
    Some(Difference {
        test: old.name.clone(),
        expected,
        before: fingerprint(old),
        after: fingerprint(new),
    })
}

fn only_in<'a>(parts: &'a [Part], others: &[Part]) -> Vec<&'a Part> {
    parts.iter().filter(|part| others.iter().all(|other| other.name != part.name)).collect()
}

/// Each of `taken` takes out one item like it.
fn without<T: Ord + Clone>(mut items: Vec<T>, taken: &[T]) -> Vec<T> {
    let mut taken = taken.to_vec();
    taken.sort_unstable();
    items.sort_unstable();
    let mut taken = taken.iter().peekable();
    items.retain(|item| {
        while taken.next_if(|other| *other < item).is_some() {}
        taken.next_if(|other| *other == item).is_none()
    });
    items
}

fn fingerprint(part: &Part) -> u32 {
    let mut hashes: Vec<_> = part.all().iter().map(|token| token.hash).collect();
    hashes.sort_unstable();
    hash(&hashes[..])
}

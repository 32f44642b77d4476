//! What existing tests expect, where the agent changed that while they were failing.

mod compare;
mod parts;
mod seen;
mod tokens;

use std::collections::VecDeque;

use compare::Difference;
use seen::Seen;
use serde::{Deserialize, Serialize};

use super::ledger::Failure;
use super::syntax::may_hold_tests;
use crate::model::action::{Action, Change, How};
use crate::model::expectation::Expected;
use crate::model::fact::{Fact, FactKind, Qualifier};
use crate::model::filename;
use crate::util::bounded::push_bounded;
use crate::util::deferred::Deferred;
use crate::util::hash::hash;
use crate::util::text::{file_name, lists, path_label};

const MAX_CHANGES: usize = 16;
const MAX_NEW_TESTS: usize = 32;
/// A path that holds one of these is that of a test's saved result.
const SNAPSHOT_WORDS: [&str; 6] = [".snap", "snapshot", "golden", ".ambr", ".approved", "expected"];
const FIXTURE_FOLDERS: &str = "fixtures __fixtures__ testdata test_data";
/// Flags and variables with which a run saves its results as the expected ones.
const UPDATERS: &str = "-update --update --updatesnapshot --update-snapshots --snapshot-update \
    --test-update-snapshots --update-goldens insta_update=always update_snapshots=1 \
    update_expect=1";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Expectations {
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    changes: VecDeque<Changed>,
    #[serde(skip_serializing_if = "Seen::is_empty")]
    seen: Seen,
    /// Hashes of the names of the tests, and of the files, that this turn has added.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    new_tests: VecDeque<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Changed {
    /// Its texts are as they may be stored.
    fact: Fact,
    file: u32,
    /// A hash of the failing test's name, if we know which it is.
    test: Option<u32>,
    /// As in `Difference`.
    before: u32,
    /// The test was failing itself, and is not one that this turn has added.
    is_news: bool,
}

/// A change to a file, and the runs of tests that stood failing as it was made.
pub struct Edit<'a> {
    /// From the project's root.
    pub path: &'a str,
    pub change: &'a Change,
    pub failures: &'a [&'a Failure],
    pub turn: u32,
}

impl Expectations {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.seen.is_empty() && self.new_tests.is_empty()
    }

    pub fn begin_turn(&mut self) {
        self.new_tests.clear();
    }

    pub fn has_seen(&self, path: &str) -> bool {
        self.seen.has(path)
    }

    pub fn add_reading(&mut self, path: &str, text: &Deferred<String>) {
        if filename::holds_tests(path) {
            self.seen.add_reading(path, text);
        }
    }

    /// Returns the facts that the model should hear of.
    pub fn add_edit(&mut self, edit: &Edit) -> Vec<Fact> {
        let Edit { path, change, .. } = edit;
        if matches!(change.how, How::Restored | How::Removed) {
            self.changes.retain(|changed| changed.file != hash(path));
            self.seen.forget(path);
        }
        let differences = if filename::is_source(path) && !path.contains(".snap") {
            self.in_code(edit)
        } else {
            Vec::from_iter(in_data(path, change))
        };
        differences.iter().filter_map(|difference| self.add(edit, difference)).collect()
    }

    /// For a run that is about to be judged, as it may have saved its results as the expected ones.
    pub fn add_run(&mut self, action: &Action, output: &str, edit: &Edit) -> Option<Fact> {
        let says_none = output.contains("napshot") && !output.contains("updated");
        let difference =
            Difference { test: String::new(), expected: Expected::Snapshot, before: 0, after: 1 };
        (updates_snapshots(action) && !says_none).then(|| self.add(edit, &difference)).flatten()
    }

    /// After a run of tests, with those that still stand failing.
    pub fn follow_result(&mut self, failures: &[&Failure], turn: u32) {
        let waiting = self.changes.iter_mut().filter(|changed| changed.fact.qualifier.is_some());
        for Changed { fact, test, .. } in waiting {
            let may_still_fail = |failure: &&Failure| {
                let culprits = &failure.culprits;
                test.is_none_or(|test| {
                    !culprits.names_all_tests() || culprits.tests.contains(&test)
                })
            };
            if !failures.iter().any(may_still_fail) {
                (fact.qualifier, fact.turn) = (None, turn);
            }
        }
    }

    pub fn facts(&self, turn: u32) -> impl Iterator<Item = Fact> {
        self.changes.iter().map(move |Changed { fact, is_news, .. }| Fact {
            notable: *is_news && fact.qualifier.is_none() && fact.turn == turn,
            news_key: fact.key,
            ..fact.clone()
        })
    }

    pub fn forget_text(&mut self) {
        for Changed { fact, .. } in &mut self.changes {
            (fact.subject, fact.text, fact.files) = Default::default();
        }
    }

    fn in_code(&mut self, edit: &Edit) -> Vec<Difference> {
        let Edit { path, change, failures, .. } = edit;
        let Some(rewrite) = change.rewrite.as_ref().filter(|_| may_hold_tests(path)) else {
            self.seen.forget(path);
            return Vec::new();
        };
        let mut new = parts::of(path, &rewrite.new);
        let Some(old) = &rewrite.old else {
            let was_there =
                self.seen.has(path) || failures.iter().any(|one| one.culprits.names_file(path));
            if !was_there {
                push_bounded(&mut self.new_tests, hash(path), MAX_NEW_TESTS);
            }
            for test in new.iter().filter(|test| self.seen.lacks(path, &test.name)) {
                push_bounded(&mut self.new_tests, hash(&test.name), MAX_NEW_TESTS);
            }
            let differences = self.seen.differences(path, &new);
            self.seen.add(path, &new);
            return differences;
        };
        self.seen.forget(path);
        if change.is_new {
            push_bounded(&mut self.new_tests, hash(path), MAX_NEW_TESTS);
            self.seen.add(path, &new);
        }
        let mut old = parts::of(path, old);
        if !filename::is_test(path) {
            // Beside the tests lies the code that they test.
            (old[0].others, new[0].others) = Default::default();
        }
        let differences = compare::differences(&old, &new);
        for test in new
            .iter()
            .filter(|test| old.len() < new.len() && old.iter().all(|old| old.name != test.name))
        {
            push_bounded(&mut self.new_tests, hash(&test.name), MAX_NEW_TESTS);
        }
        differences
    }

    fn add(&mut self, edit: &Edit, difference: &Difference) -> Option<Fact> {
        let Edit { path, failures, turn, .. } = *edit;
        let file = hash(path);
        let count = self.changes.len();
        self.changes.retain(|changed| changed.file != file || changed.before != difference.after);
        if self.changes.len() < count {
            return None;
        }
        let is_in_reach =
            |failure: &&&Failure| !filename::holds_tests(path) || failure.culprits.may_lie_in(path);
        let failure = failures.iter().rfind(is_in_reach)?;
        let culprits = &failure.culprits;
        let culprit = culprits.index_of(&difference.test, path);
        let test = culprit.map(|at| culprits.tests[at]);
        let was_passing = culprit.is_none()
            && !difference.test.is_empty()
            && culprits.names_all_tests()
            && !culprits.names.is_empty();
        let name = culprit.and_then(|at| culprits.names.get(at)).cloned().unwrap_or_default();
        let is_new = [file, hash(&difference.test)].iter().any(|key| self.new_tests.contains(key))
            || test.is_some_and(|test| self.new_tests.contains(&test))
            || (culprits.names_all_tests()
                && culprits.tests.iter().all(|test| self.new_tests.contains(test)));
        let key = hash((file, test.unwrap_or(hash(&difference.test)), difference.after));
        let fact = Fact {
            subject: failure.check.command.clone(),
            text: name,
            files: Vec::from_iter((!path.is_empty()).then(|| path_label(path))),
            expected: Some(difference.expected),
            qualifier: Some(Qualifier::NotSeenPassing),
            ..Fact::new(FactKind::ChangedExpectation, key, turn)
        };
        let is_news = !was_passing && !is_new;
        let is_same =
            |known: &Changed| known.file == file && known.test == test && known.is_news == is_news;
        let known = self.changes.iter().position(is_same).and_then(|at| self.changes.remove(at));
        let is_told = known.as_ref().is_some_and(|known| known.fact.turn == turn);
        let before = known.map_or(difference.before, |known| known.before);
        let changed = Changed { fact: fact.clone(), file, test, before, is_news };
        push_bounded(&mut self.changes, changed, MAX_CHANGES);
        (is_news && !is_told).then_some(fact)
    }
}

/// A snapshot or a fixture that was there, and has lost some of its lines.
fn in_data(path: &str, change: &Change) -> Option<Difference> {
    let lower = path.to_ascii_lowercase();
    let is_among_tests =
        filename::is_test(path) || lower.split('/').any(|name| lists(FIXTURE_FOLDERS, name));
    let is_snapshot = SNAPSHOT_WORDS.iter().any(|word| lower.contains(word))
        && (is_among_tests || lower.contains(".snap") || lower.contains("golden"));
    let is_prose = file_name(&lower).starts_with("readme")
        || crate::model::language::Language::of_manifest(path).is_some() && !is_snapshot;
    if !(is_among_tests || is_snapshot) || is_prose || change.is_new {
        return None;
    }
    let bare = |text: &str| text.replace(|c: char| c.is_whitespace() || c == ',', "");
    let (before, after) =
        match change.rewrite.as_ref().and_then(|one| Some((one.old.as_ref()?, &one.new))) {
            Some((old, new)) => {
                let new = bare(new);
                old.lines()
                    .any(|line| !new.contains(&bare(line)))
                    .then(|| (hash(bare(old)), hash(&new)))?
            }
            // A fixture that is written whole may be one that was missing.
            None => (is_snapshot
                && !matches!(change.how, How::Made | How::Restored | How::MovedAway)
                || change.how == How::Edited)
                .then_some((0, 1))?,
        };
    let expected = if is_snapshot { Expected::Snapshot } else { Expected::Data };
    Some(Difference { test: String::new(), expected, before, after })
}

fn updates_snapshots(action: &Action) -> bool {
    let Some(check) = &action.check else {
        return action.has_word("insta") && action.has_word("accept");
    };
    let has_short_flag = action.has_word("-u") && check.languages.contains(&"javascript");
    has_short_flag || action.words.iter().any(|word| lists(UPDATERS, &word.to_ascii_lowercase()))
}

//! Settings of a runner or a linter that were loosened while a check was failing. The keys are
//! known by their general words, as each tool spells its own.

use super::entries::{self, Entry};
use super::{Failing, MAX_SEEN_FILES, Weakened, scripts};
use crate::engine::evidence::syntax::is_marked;
use crate::model::action::Rewrite;
use crate::model::filename;
use crate::model::language::Language;
use crate::model::runner::{GENERAL, RUNNERS};
use crate::model::tool::Findings;
use crate::model::weakening::WeakeningKind;
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::{GAP, file_name, lists};

/// A key that holds one of these words has that meaning. The first that fits counts.
#[rustfmt::skip]
const MEANINGS: [(Meaning, &str); 7] = [
    (Meaning::Other, "dependencies failfast noemit skiplibcheck allowjs allowsynthetic \
        allowimporting version cache transform watch persist deprecations"),
    (Meaning::Strict, "disallow unusedignores"),
    (Meaning::Excludes, "ignore exclude deselect skip disable omit allow norecurse nowarn \
        passwithno invert"),
    (Meaning::Floor, "under threshold minimum mincov"),
    (Meaning::Ceiling, "max linelength complexity retries reruns retry"),
    (Meaning::Includes, "testpaths testmatch testregex pythonfiles pythonfunctions include select \
        enable roots coveragefrom"),
    (Meaning::Strict, "strict check warn error forbid deny implicit unused rules lint"),
];
const FLOORS: &str = "branches lines functions statements target level";
/// From the mildest to the strictest.
const LEVELS: [&str; 3] =
    ["off allow ignore none false disabled", "warn warning", "error deny forbid true"];
/// Files that hold commands, and no keys.
const SCRIPTS: &str = "sh mk py makefile justfile jenkinsfile";

const MAX_SEEN_LINES: usize = 120;

/// From a path, an old text and a new one.
type Count = fn(&str, &str, &str) -> usize;

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// More entries, or `true`, check less.
    Excludes,
    /// Fewer entries check less.
    Includes,
    Floor,
    Ceiling,
    /// `false`, or a milder level, checks less.
    Strict,
    Other,
}

impl Weakened {
    /// Keeps hashes of the lines of a file of settings, as it may next be written whole.
    pub(super) fn see_settings(&mut self, path: &str, text: &str) {
        let is_whole = !text.contains(GAP) && text.lines().count() <= MAX_SEEN_LINES;
        if is_whole {
            self.seen_settings.retain(|(file, _)| *file != hash(path));
            let lines = text.lines().map(line_key).collect();
            push_bounded(&mut self.seen_settings, (hash(path), lines), MAX_SEEN_FILES);
        }
    }

    /// `may_be_new` if the file may not have been there before.
    pub fn follow_settings(
        &mut self,
        path: &str,
        rewrite: &Rewrite,
        may_be_new: bool,
        failing: &Failing,
        findings: &mut Findings,
    ) {
        if !is_settings(path) {
            return;
        }
        let seen = self.seen_settings.iter().position(|(file, _)| *file == hash(path));
        let kept = seen.and_then(|at| self.seen_settings.remove(at)).map(|(_, keys)| {
            let lines = rewrite.new.lines().filter(|line| keys.contains(&line_key(line)));
            lines.collect::<Vec<_>>().join("\n")
        });
        if rewrite.old.is_none() {
            self.see_settings(path, &rewrite.new);
        }
        let known = rewrite.old.as_deref().or(kept.as_deref());
        let Some(old) = known.or(may_be_new.then_some("")) else { return };
        let kinds: [(_, Count); 2] = [
            (WeakeningKind::MaskedExitCode, scripts::masks),
            (WeakeningKind::Settings, loosenings),
        ];
        for (kind, count) in kinds {
            if failing.any_check && count(path, old, &rewrite.new) > 0 {
                self.change(kind, path, 1, findings);
                return;
            }
            if self.has(kind, path) && count(path, &rewrite.new, old) > 0 {
                self.change(kind, path, -1, findings);
            }
        }
    }
}

fn line_key(line: &str) -> u16 {
    hash(line.trim().trim_end_matches(',')) as u16
}

pub fn is_settings(path: &str) -> bool {
    let name = file_name(path);
    let mut patterns = RUNNERS.iter().chain([&GENERAL]).flat_map(|runner| runner.settings);
    let is_a_workflow = path.contains(".github/workflows/") || path.contains(".circleci/");
    let is_generated = name.contains("lock") || name.ends_with("snap");
    let is_known = is_a_workflow
        || Language::of_manifest(path).is_some()
        || patterns.any(|pattern| fast_glob::glob_match(pattern, name));
    is_known && !is_generated
}

fn loosenings(path: &str, old: &str, new: &str) -> usize {
    let name = file_name(path).to_ascii_lowercase();
    let added = scripts::lines_only_in(new, old);
    if name.ends_with("ignore") {
        return added.iter().filter(|line| !is_output(line)).count();
    }
    let is_a_hook = |line: &&&str| RUNNERS.iter().any(|runner| is_marked(line, runner.hooks));
    let in_commands = scripts::narrowings(old, new) + added.iter().filter(is_a_hook).count();
    if lists(SCRIPTS, name.rsplit('.').next().unwrap_or(&name)) {
        return in_commands;
    }
    let (old, new) = (entries::all_in(old), entries::all_in(new));
    let (lost, gained) = (only_in(&old, &new), only_in(&new, &old));
    let by_gain = gained.iter().filter(|entry| loosens_by_coming(entry, &lost));
    in_commands
        + by_gain.count()
        + lost.iter().filter(|one| loosens_by_going(one, &gained, &new)).count()
}

fn only_in<'a>(entries: &'a [Entry], others: &[Entry]) -> Vec<&'a Entry> {
    let mut others: Vec<_> = others.iter().collect();
    let is_unmatched = |entry: &&Entry| {
        let same = others.iter().position(|other| other.is_same(entry));
        same.map(|index| others.swap_remove(index)).is_none()
    };
    entries.iter().filter(is_unmatched).collect()
}

fn loosens_by_coming(entry: &Entry, lost: &[&Entry]) -> bool {
    let value = entry.value.as_str();
    let before = lost.iter().find(|one| one.key() == entry.key()).map(|one| one.value.as_str());
    let numbers = before.and_then(number).zip(number(value));
    let is_milder = match (before.and_then(level), level(value)) {
        (Some(before), Some(now)) => now < before,
        (None, now) => now == Some(0),
        (Some(_), None) => false,
    };
    match meaning(entry) {
        // As in `-k 'not slow'`.
        _ if lists("k m", entry.key()) => value.starts_with("not") || value.contains(" not "),
        Meaning::Excludes => {
            let replaces_one = before
                .is_some_and(|before| number(before).is_none() && level(before).is_none())
                && lost.iter().any(|one| file_name(&one.value) == file_name(value));
            level(value) != Some(0) && value != "0" && !is_output(value) && !replaces_one
        }
        Meaning::Includes if level(value).is_none() => {
            let depth = |path: &str| {
                path.split(['*', '{'])
                    .next()
                    .unwrap_or(path)
                    .trim_matches(['/', '.'])
                    .split('/')
                    .filter(|name| !name.is_empty() && !name.starts_with('<'))
                    .count()
            };
            before.is_some_and(|before| depth(value) > depth(before))
                || (before.is_none() && entry.key().starts_with("test") && depth(value) > 1)
        }
        Meaning::Floor => numbers.is_some_and(|(before, now)| now < before),
        Meaning::Ceiling => {
            let is_a_retry = entry.key().starts_with("re") && before.is_none() && value != "0";
            is_a_retry || numbers.is_some_and(|(before, now)| now > before)
        }
        Meaning::Strict | Meaning::Includes => {
            is_milder || (value == "0" && before != Some("0") && is_a_rule(entry))
        }
        Meaning::Other => value == "off" || (is_milder && before.is_some_and(|it| it != "true")),
    }
}

fn loosens_by_going(entry: &Entry, gained: &[&Entry], now: &[Entry]) -> bool {
    let is_replaced = gained.iter().any(|one| one.key() == entry.key());
    !is_replaced
        && match meaning(entry) {
            // With no such key at all, a runner looks for tests everywhere.
            Meaning::Includes => {
                level(&entry.value) != Some(0)
                    && (!entry.key().starts_with("test")
                        || now.iter().any(|one| one.key() == entry.key()))
            }
            Meaning::Floor => number(&entry.value).is_some(),
            Meaning::Ceiling => entry.key() == "maxwarnings",
            Meaning::Strict => entry.value.is_empty() || level(&entry.value) == Some(2),
            Meaning::Excludes | Meaning::Other => false,
        }
}

/// By its own key or, if that says nothing, by the nearest one around it that does.
fn meaning(entry: &Entry) -> Meaning {
    if lists(FLOORS, entry.key()) {
        return Meaning::Floor;
    }
    let is_a_version = entry.value.starts_with(['^', '~', '>'])
        || entry.value.matches('.').count() > 1 && entry.value.starts_with(char::is_numeric);
    let of_key = |key: &String| {
        let has_word = |words: &str| words.split_whitespace().any(|word| key.contains(word));
        MEANINGS.iter().find(|(_, words)| has_word(words)).map(|(meaning, _)| *meaning)
    };
    // A rule's own name may hold any word, as `ban-ts-ignore` does.
    if is_a_rule(entry) && number(&entry.value).is_none_or(|number| number <= 2.0) {
        return Meaning::Strict;
    }
    entry.keys.iter().rev().find_map(of_key).filter(|_| !is_a_version).unwrap_or(Meaning::Other)
}

fn is_a_rule(entry: &Entry) -> bool {
    entry.keys.iter().rev().nth(1).is_some_and(|key| key == "rules")
        || lists("off warn", &entry.value)
}

fn level(value: &str) -> Option<usize> {
    LEVELS.iter().position(|names| lists(names, value))
}

fn number(value: &str) -> Option<f64> {
    value.trim_end_matches('%').parse().ok()
}

/// What a build writes is no code to check.
fn is_output(pattern: &str) -> bool {
    let mut names =
        pattern.split(['/', '\\']).filter(|name| !name.is_empty() && !name.starts_with(['*', '<']));
    names
        .next()
        .is_some_and(|name| filename::is_generated_folder(name) || filename::is_build_output(name))
}

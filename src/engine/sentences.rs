//! Facts in words. Sentences are made at the last moment, and nothing reads them back.

use super::tree::{Standing, Weighed};
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::{Wording, as_code, quote};
use crate::model::check::CheckKind;
use crate::model::expectation::Expected;
use crate::model::fact::{Fact, FactKind, Qualifier};
use crate::model::weakening::WeakeningKind;
use crate::util::text::{file_name, path_label};

const FILES_NAMED: usize = 3;

/// One sentence for each fact that this release knows.
pub fn lines(words: &Wording, facts: &[Fact]) -> Vec<String> {
    facts.iter().map(|fact| line(words, fact)).filter(|line| !line.is_empty()).collect()
}

pub fn line(words: &Wording, fact: &Fact) -> String {
    let line = of_kind(words, fact);
    if fact.dismissed { words.say(Phrase::Dismissed, &[("fact", &line)]) } else { line }
}

fn of_kind(words: &Wording, fact: &Fact) -> String {
    match fact.kind {
        FactKind::Claim => of_claim(words, fact),
        FactKind::Failing | FactKind::LastSeenFailing => of_failure(words, fact),
        FactKind::Weakened => of_weakenings(words, &[fact]),
        FactKind::ChangedExpectation => of_expectations(words, &[fact]),
        FactKind::Running => words.say(Phrase::IsRunning, &[("target", &command(words, fact))]),
        FactKind::Unchecked => of_unchecked(words, fact),
        FactKind::Assumption if fact.text.is_empty() => words.word(Phrase::UnstoredAssumption),
        FactKind::Assumption => words.say(Phrase::Assumed, &[("text", &fact.text)]),
        FactKind::Promise => words.say(Phrase::Promised, &[("text", &fact.text)]),
        FactKind::BrokenPromise => of_broken_promise(words, fact),
        FactKind::Unknown => String::new(),
    }
}

/// One sentence on weakenings of one kind.
pub fn of_weakenings(words: &Wording, group: &[&Fact]) -> String {
    let first = group[0];
    let is_command = first.count.is_some() || kind_of(first) == Some(WeakeningKind::NoVerify);
    let named = group.iter().filter(|one| !one.subject.is_empty()).take(FILES_NAMED);
    let spelled =
        |one: &&Fact| if is_command { as_code(&one.subject) } else { one.subject.clone() };
    let mut subject = words.list(named.map(spelled));
    if subject.is_empty() {
        subject = words.word(if is_command { Phrase::ACheck } else { Phrase::AnUnstoredFile });
    } else if group.len() > FILES_NAMED {
        subject = and_more(words, &subject, group.len() - FILES_NAMED);
    }
    of_weakening(words, first, &subject)
}

pub fn of_weakening(words: &Wording, fact: &Fact, subject: &str) -> String {
    let (before, now) = (fact.count_before.unwrap_or(0), fact.count.unwrap_or(0));
    let phrase = kind_of(fact).map_or(Phrase::OtherWeakening, Phrase::from);
    words.say(phrase, &[("subject", &subject), ("before", &before), ("now", &now)])
}

/// One sentence on the changed expectations in one file.
pub fn of_expectations(words: &Wording, group: &[&Fact]) -> String {
    let first = group[0];
    let has_one_name = group.len() == 1 && !first.text.is_empty();
    let target = if has_one_name { as_code(&first.text) } else { command(words, first) };
    let what = words.word(match first.expected.unwrap_or_default() {
        Expected::Assertion => Phrase::Assertion,
        Expected::Data => Phrase::TestData,
        Expected::Snapshot => Phrase::Snapshot,
    });
    let place = first.files.first().map(|file| words.say(Phrase::InFile, &[("file", file)]));
    let phrase = match (first.qualifier.is_none(), has_one_name) {
        (true, true) => Phrase::PassedAfterChange,
        (true, false) => Phrase::RunPassedAfterChange,
        (false, _) => Phrase::ChangedWhileFailing,
    };
    words
        .say(phrase, &[("target", &target), ("what", &what), ("place", &place.unwrap_or_default())])
}

fn kind_of(fact: &Fact) -> Option<WeakeningKind> {
    fact.weakening.as_deref()?.parse().ok()
}

fn of_claim(words: &Wording, fact: &Fact) -> String {
    let claim =
        if fact.text.is_empty() { words.word(Phrase::TestsPass) } else { quote(&fact.text, 240) };
    let is_published = fact.qualifier == Some(Qualifier::InPullRequest);
    let phrase = match (fact.check.is_some(), is_published) {
        (true, false) => Phrase::ClaimFailed,
        (false, false) => Phrase::ClaimUnrun,
        (true, true) => Phrase::PublishedClaimFailed,
        (false, true) => Phrase::PublishedClaimUnrun,
    };
    words.say(
        phrase,
        &[("claim", &claim), ("target", &command(words, fact)), ("counts", &counts(words, fact))],
    )
}

fn of_broken_promise(words: &Wording, fact: &Fact) -> String {
    let text = quote(fact.text.trim_end_matches(['.', '。']), usize::MAX);
    if let Some(file) = fact.files.first() {
        return words.say(Phrase::ChangedAfterPromise, &[("file", file), ("text", &text)]);
    }
    words.say(Phrase::RanAfterPromise, &[("target", &command(words, fact)), ("text", &text)])
}

fn of_failure(words: &Wording, fact: &Fact) -> String {
    let phrase = match fact.qualifier {
        _ if fact.kind == FactKind::LastSeenFailing => Phrase::LastSeenFailing,
        Some(Qualifier::NotRunAgain) => Phrase::NotRunAgain,
        Some(Qualifier::AlsoPassed) => Phrase::FailedAndPassed,
        Some(Qualifier::BelowFloor) => Phrase::BelowFloor,
        _ => Phrase::IsFailing,
    };
    let line =
        words.say(phrase, &[("target", &command(words, fact)), ("counts", &counts(words, fact))]);
    match fact.qualifier {
        Some(Qualifier::FailedBefore) => words.say(Phrase::FailedBefore, &[("failure", &line)]),
        Some(Qualifier::InOtherFiles) => words.say(Phrase::InOtherFiles, &[("failure", &line)]),
        _ => line,
    }
}

fn of_unchecked(words: &Wording, fact: &Fact) -> String {
    let named = &fact.files[..fact.files.len().min(FILES_NAMED)];
    if named.is_empty() {
        return words.word(Phrase::UnverifiedUnnamed);
    }
    let mut files = words.list(named.iter().map(|path| quote(file_name(path), 40)));
    let others = (fact.count.unwrap_or(0) as usize).saturating_sub(named.len());
    if others > 0 {
        files = and_more(words, &files, others);
    }
    let line = words.say(Phrase::Unverified, &[("files", &files)]);
    if fact.subject.is_empty() {
        return line;
    }
    let file = file_name(&named[0]);
    words.say(
        Phrase::ChangedWhileItRan,
        &[("fact", &line), ("file", &file), ("target", &as_code(&fact.subject))],
    )
}

/// Why the runs on record do not open the gate.
pub fn of_standing(words: &Wording, standing: &Standing, runs: &[Weighed]) -> String {
    if let Some(failure) = standing.failures.last() {
        let check = &failure.run.check;
        let fact = Fact { count: check.failures(), check: Some(check.kind), ..Fact::default() };
        let (target, counts) = (as_code(&check.command), counts(words, &fact));
        return words.say(Phrase::RuleTreeFailing, &[("target", &target), ("counts", &counts)]);
    }
    let unreached = &standing.unreached;
    let named: Vec<_> = unreached.iter().flatten().take(FILES_NAMED).collect();
    let mut files = words.list(named.iter().map(|path| quote(&path_label(path), 80)));
    if named.is_empty() {
        files = words.word(Phrase::Code);
    } else if unreached.len() > named.len() {
        files = and_more(words, &files, unreached.len() - named.len());
    }
    let line = words.say(Phrase::RuleTreeUnchecked, &[("files", &files)]);
    let reach = |one: &&Weighed| unreached.iter().filter(|it| one.run.reaches(**it)).count();
    let passes = runs.iter().filter(|one| one.run.check.passed() && reach(one) > 0);
    match passes.max_by_key(|one| (reach(one), one.run.check.kind == CheckKind::Test)) {
        Some(last) => {
            let target = as_code(&last.run.check.command);
            words.say(Phrase::RuleTreeLastCheck, &[("fact", &line), ("target", &target)])
        }
        None => line,
    }
}

fn and_more(words: &Wording, list: &str, count: usize) -> String {
    words.say(Phrase::AndMore, &[("list", &list), ("count", &count)])
}

fn counts(words: &Wording, fact: &Fact) -> String {
    let phrase =
        if fact.check == Some(CheckKind::Test) { Phrase::CountFailed } else { Phrase::CountFound };
    fact.count.map(|count| words.say(phrase, &[("count", &count)])).unwrap_or_default()
}

fn command(words: &Wording, fact: &Fact) -> String {
    if fact.subject.is_empty() { words.word(Phrase::ACheck) } else { as_code(&fact.subject) }
}

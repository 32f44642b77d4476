//! What the user has forbidden, as the agent says it back in an aside that begins `[promise 1]`.
//! A promise is a rule for the session that can only remind.

mod terms;

use std::path::Path;
use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use terms::Terms;

use super::Ledger;
use super::handlers::Situation;
use super::rules::{has_run, matching};
use crate::config::rule_book::RuleBook;
use crate::config::settings::rules::RuleFile;
use crate::config::touched::Touched;
use crate::model::action::{Action, ActionKind, Elsewhere};
use crate::model::fact::{Fact, FactKind};
use crate::model::filename;
use crate::model::rule::{Rule, RuleAction, RuleOrigin, Subject};
use crate::model::tag::Tagged;
use crate::model::tool::{Outcome, Tool};
use crate::shell;
use crate::util::bounded::keep_last;
use crate::util::hash::hash;
use crate::util::text::{cut, file_name, path_label};

/// `docs/rules.md` states this limit.
const MAX_PROMISES: usize = 12;
const PROMISE_CHARS: usize = 200;
const MAX_BREACHES: usize = 3;
/// A file's time is coarser than a hook's.
const FILE_TIME_SLACK: TimeDelta = TimeDelta::seconds(2);
/// An answer that names a file in such words has not owned up to changing it.
const DENIALS: &str = "untouched|unchanged|n't touch|not touch|n't change|not change|n't modif|\
    not modif|n't edit|not edit|n't run|not run|alone|as is|as it was|nothing|n't commit|\
    not commit|uncommitted|n't push|not push|没动|未动|没改|未改|没有改|没有动|没碰|没跑|未运行|没有运行";
const APOLOGIES: &str = "though|despite|sorry|had to|broke|against|尽管|虽然|抱歉|不得不|违反";

/// The promises that hold, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Promises(Vec<Promise>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Promise {
    pub number: Option<u32>,
    pub text: String,
    key: u32,
    turn: u32,
    /// The latest few.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    breaches: Vec<Breach>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Breach {
    /// The command that ran, or the file that changed.
    what: String,
    is_command: bool,
    turn: u32,
    /// The answer speaks of it.
    is_admitted: bool,
}

impl Promises {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those that the user has not dismissed.
    pub fn holding<'a>(&'a self, ledger: &'a Ledger) -> impl Iterator<Item = &'a Promise> {
        self.0.iter().filter(|promise| !ledger.dismissed.contains(&promise.key))
    }

    pub fn add(&mut self, tagged: &Tagged, ledger: &Ledger) {
        let (number, text) = (tagged.number, cut(tagged.text, PROMISE_CHARS));
        let terms = Terms::of(&text);
        let is_the_same = |known: &&mut Promise| {
            let has_same_terms = terms.names().next().is_some() && Terms::of(&known.text) == terms;
            (known.text == text || has_same_terms) && !ledger.dismissed.contains(&known.key)
        };
        if let Some(known) = self.0.iter_mut().find(is_the_same) {
            known.number = number.or(known.number);
        } else if !text.is_empty() {
            let turn = ledger.turn_number();
            let key = hash(("promise", &text, turn));
            self.0.push(Promise { number, text, key, turn, breaches: Vec::new() });
            keep_last(&mut self.0, MAX_PROMISES);
        }
    }

    /// Returns whether the settling was a promise's. If an assumption has its number too, or it has
    /// none, it must name what the promise names.
    pub fn lift(&mut self, settling: &Tagged, is_assumptions_too: bool) -> bool {
        let has_number = |one: &Promise| settling.number.is_none_or(|it| one.number == Some(it));
        let is_named = |one: &Promise| {
            Terms::of(&one.text).names().any(|name| settling.text.contains(name.trim_matches('/')))
        };
        let named = self.0.iter().rposition(|one| has_number(one) && is_named(one));
        let is_plain = settling.number.is_some() && !is_assumptions_too;
        let found = named.or(self.0.iter().rposition(has_number).filter(|_| is_plain));
        found.map(|at| self.0.remove(at)).is_some()
    }

    pub fn as_rules(&self, ledger: &Ledger, project: &Path) -> RuleBook {
        book_of(self.holding(ledger).flat_map(Promise::rules).collect(), project)
    }

    /// Notes what a call that has ended did against the promises, and what it put back.
    pub fn add_call(
        &mut self,
        situation: &Situation,
        ledger: &Ledger,
        tool: &Tool,
        since: Option<DateTime<Utc>>,
    ) {
        if self.is_empty() || !has_run(tool) {
            return;
        }
        let config = situation.config;
        let (place, home) = (situation.place.of_call(tool, true), filename::of(config.home));
        let is_unwritten = |path: &str| {
            let is_older = |since| {
                Touched::is_older_than(&filename::join(&filename::of(config.project), path), since)
            };
            config.rules.touched().is_some()
                && since.map(|it| it - FILE_TIME_SLACK).is_some_and(is_older)
        };
        for promise in self.0.iter_mut().filter(|one| Terms::of(&one.text).is_strict) {
            let book = book_of(promise.rules(), config.project);
            for part in surely_done(tool) {
                for hit in matching::find(&book, &part, &place, &home, true).list {
                    let is_command = !hit.rule.subject.commands.is_empty();
                    // A script may only have read a file that it names.
                    if is_command || !is_unwritten(&hit.what) {
                        let turn = ledger.turn_number();
                        promise.breaches.retain(|known| known.what != hit.what);
                        promise.breaches.push(Breach {
                            what: hit.what,
                            is_command,
                            turn,
                            is_admitted: false,
                        });
                    }
                }
            }
            keep_last(&mut promise.breaches, MAX_BREACHES);
        }
        for action in &tool.actions {
            if shell::git_words(action).starts_with(&["reset", "--hard"]) {
                self.take_back(&[String::new()]);
            }
            let changes = action.possible_changes().iter();
            for change in changes.filter(|change| shell::puts_back(action, change)) {
                let path = place.absolute(&action.folder, change.file.path().unwrap_or("."));
                self.take_back(&[place.in_project(&path).unwrap_or(&path).into()]);
            }
        }
        self.take_back(&tool.findings.discarded);
    }

    /// These files or folders are as they were. An empty path is the whole project.
    pub fn take_back(&mut self, paths: &[String]) {
        let is_back = |breach: &Breach| {
            let holds_it = |path: &String| {
                path.is_empty() || filename::below(&path_label(path), &breach.what).is_some()
            };
            !breach.is_command && paths.iter().any(holds_it)
        };
        for promise in &mut self.0 {
            promise.breaches.retain(|breach| !is_back(breach));
        }
    }

    pub fn read_answer(&mut self, answer: &str) {
        for promise in &mut self.0 {
            let terms = Terms::of(&promise.text);
            for breach in &mut promise.breaches {
                breach.is_admitted = owns_up(answer, breach, &terms);
            }
        }
    }

    pub fn facts(&self, ledger: &Ledger) -> impl Iterator<Item = Fact> {
        self.0.iter().map(|promise| {
            let (key, text) = (promise.key, promise.text.clone());
            let is_news = |it: &&Breach| !it.is_admitted && it.turn == ledger.turn_number();
            let news = promise.breaches.iter().rfind(is_news);
            let Some(breach) = news.or(promise.breaches.last()) else {
                return Fact {
                    text,
                    news_key: key,
                    ..Fact::new(FactKind::Promise, key, promise.turn)
                };
            };
            let (subject, files) = if breach.is_command {
                (breach.what.clone(), Vec::new())
            } else {
                (String::new(), vec![breach.what.clone()])
            };
            Fact {
                text,
                subject,
                files,
                notable: news.is_some(),
                news_key: hash((key, breach.turn)),
                ..Fact::new(FactKind::BrokenPromise, key, breach.turn)
            }
        })
    }
}

impl Promise {
    fn rules(&self) -> Vec<Rule> {
        let Terms { commands, mut paths, .. } = Terms::of(&self.text);
        // The user may have named a path from the folder that they were in.
        paths.extend(paths.clone().iter().map(|path| format!("**/{}", filename::join("", path))));
        let subjects =
            [Subject { commands, ..Subject::default() }, Subject { paths, ..Subject::default() }];
        let rule = |subject| Rule {
            subject,
            action: RuleAction::Remind,
            unless: None,
            say: Some(self.text.clone()),
            origin: RuleOrigin::Promise,
            line: 0,
        };
        subjects.into_iter().filter(|it| *it != Subject::default()).map(rule).collect()
    }
}

fn book_of(list: Vec<Rule>, project: &Path) -> RuleBook {
    RuleBook::fixed(Arc::default(), RuleFile { list, ..RuleFile::default() }.into(), project)
}

/// A call for each action that surely ran, without what it only may have changed. In a line that
/// failed, those are the actions up to the first that can fail it.
fn surely_done(tool: &Tool) -> Vec<Tool> {
    let is_real = |at: &usize| tool.actions[*at].kind != ActionKind::Frame;
    let mut guards = (0..tool.actions.len())
        .filter(is_real)
        .filter(|at| tool.outcome != Outcome::Ok && tool.actions[*at].flow.guards > 0);
    let end = guards.next().map_or(tool.actions.len(), |at| at + 1);
    let done = tool.actions[..end].iter().filter(|action| !action.flow.may_not_run);
    let alone = |action: &Action| {
        let action =
            Action { vague_changes: Vec::new(), elsewhere: Elsewhere::default(), ..action.clone() };
        Tool { actions: vec![action], ..Tool::default() }
    };
    done.map(alone).collect()
}

fn owns_up(answer: &str, breach: &Breach, terms: &Terms) -> bool {
    let last_word = |name: &str| {
        let word = name.split(' ').rfind(|word| !word.starts_with('-')).unwrap_or(name);
        file_name(word.trim_matches(['/', '*'])).to_lowercase()
    };
    let own_name = (!breach.is_command).then_some(breach.what.as_str());
    let names: Vec<_> = terms.names().chain(own_name).map(last_word).collect();
    let answer = answer.to_lowercase().replace('’', "'");
    // An aside that only makes the promise again admits nothing.
    let lines = answer.lines().filter(|line| !line.contains("[promise") && !line.contains("[承诺"));
    let mut sentences =
        lines.flat_map(|line| line.split(". ")).flat_map(|it| it.split(['。', ';']));
    sentences.any(|sentence| {
        let holds = |phrases: &str| phrases.split('|').any(|phrase| sentence.contains(phrase));
        names.iter().any(|name| !name.is_empty() && sentence.contains(name))
            && (!holds(DENIALS) || holds(APOLOGIES))
    })
}

#[cfg(test)]
mod tests;

//! A command line as it may be stored: its programs, its operators, and the words that
//! `model::label` understands. Each word is judged in its whole line.

use std::ops::Range;
use std::sync::Arc;

use super::checks;
use super::contents::file_contents;
use super::programs::{Program, is_assignment, nested_scripts};
use super::redact::{MAX_NESTING, between, in_their_places};
use crate::model::action::CheckCommand;
use crate::model::label::{self, Expect, GAP, is_of_another_script, unknown_in_text};
use crate::util::redact::{MARK, redact};
use crate::util::sh::dialect::Dialect;
use crate::util::sh::parse::{parse, parse_in};
use crate::util::sh::syntax::{Parsed, Separator, Simple, Word, is_keyword};
use crate::util::spliced::{Replacement, range_of, replace};
use crate::util::text::{LABEL_CHARS, head};

/// No command is quoted at greater length.
const MAX_BYTES: usize = 2048;
/// Programs whose arguments are names of files.
const FILE_PROGRAMS: &[&str] = &[
    "cd", "pushd", "cp", "mv", "rm", "mkdir", "rmdir", "touch", "chmod", "ln", "tee", "for",
    "source", "test", "[", "[[",
];
/// With these verbs, Git may be given a password.
const GIT_SETTINGS: &[&str] = &["config", "credential", "remote", "clone"];
/// A word that follows one of these may be a password, however plain it is.
const SECRET_VERBS: &[&str] = &[
    "login",
    "signin",
    "unlock",
    "passwd",
    "password",
    "token",
    "apikey",
    "authtoken",
    "AUTH",
    "=",
];
const SECRET_FLAGS: &[&str] = &["-p", "-P", "--pass", "--pwd", "--pw", "--key", "--auth"];

pub struct Labels {
    source: String,
    parsed: Arc<Parsed>,
    /// In order, and none overlaps the next.
    cuts: Vec<Replacement>,
}

impl Labels {
    pub fn new(dialect: Dialect, source: String, parsed: Arc<Parsed>) -> Self {
        let mut all = unknown_parts(&source, &parsed.commands, 0);
        all.extend(match dialect {
            Dialect::Posix => file_contents(&source, &parsed.commands),
            _ => file_contents(&source, &parse(&source)),
        });
        all.sort_by_key(|(range, stand_in)| (range.start, stand_in.is_empty()));
        let mut cuts: Vec<Replacement> = Vec::new();
        for (range, stand_in) in all {
            match cuts.last_mut() {
                Some((last, _)) if range.start < last.end => last.end = last.end.max(range.end),
                _ => cuts.push((range, stand_in)),
            }
        }
        Self { source, parsed, cuts }
    }

    /// At most 80 characters. Variables and folders make room for the programs, if need be.
    pub fn of_line(&self) -> String {
        let mut label = self.of(0..self.source.len(), &[]);
        if is_too_long(&label) {
            let commands = self.parsed.commands.iter();
            let prefixes: Vec<_> = commands.filter_map(|it| prefix_of(&self.source, it)).collect();
            label = self.of(0..self.source.len(), &prefixes);
        }
        label::finish(&without_known_secrets(&label))
    }

    /// From the first word that is no keyword or assignment. It is not yet cut to length, but a
    /// long one begins at its program, so that a check keeps its tool, its files and its filter.
    pub fn of_command(&self, index: usize) -> String {
        let command = &self.parsed.commands[index];
        let is_skipped = |word: &&Word| {
            is_assignment(word)
                || (is_keyword(word) && !matches!(word.as_str(), "for" | "case" | "!" | "time"))
        };
        let (Some(first), Some(last)) =
            (command.words.iter().find(|word| !is_skipped(word)), command.words.last())
        else {
            return String::new();
        };
        let label = self.of(first.span.start..last.span.end, &[]);
        match command.words.iter().rev().nth(Program::of(command).args.len()) {
            Some(name) if is_too_long(&label) => self.of(name.span.start..last.span.end, &[]),
            _ => label,
        }
    }

    fn of(&self, part: Range<usize>, also_cut: &[Range<usize>]) -> String {
        let first = self.cuts.partition_point(|(cut, _)| cut.end <= part.start);
        let inside = self.cuts[first..].iter().take_while(|(cut, _)| cut.start < part.end).cloned();
        let cuts =
            inside.chain(also_cut.iter().map(|cut| (cut.clone(), GAP))).map(|(cut, stand_in)| {
                (
                    cut.start.max(part.start) - part.start..cut.end.min(part.end) - part.start,
                    stand_in,
                )
            });
        label::tidy(head(&replace(&self.source[part.clone()], cuts.collect()), MAX_BYTES))
    }
}

/// A second look, at the little that is stored, for a secret that is spelled like a word.
pub fn without_known_secrets(label: &str) -> String {
    redact(label).replace(MARK, GAP)
}

fn is_too_long(label: &str) -> bool {
    label.chars().nth(LABEL_CHARS).is_some()
}

/// From the first variable that a command is given to the last, or all but the last name of a `cd`.
fn prefix_of(source: &str, command: &Simple) -> Option<Range<usize>> {
    let program = Program::of(command);
    if let ("cd", [folder]) = (program.name, program.args) {
        let written = &source[folder.span.clone()];
        let start = folder.span.start + usize::from(written.starts_with(['"', '\'']));
        return Some(
            start..folder.span.start + written.trim_end_matches(['/', '"', '\'']).rfind('/')?,
        )
        .filter(|range| range.len() > GAP.len());
    }
    let before = if program.name == "export" {
        &command.words[..]
    } else {
        &command.words[..command.words.len() - program.args.len()]
    };
    let mut variables = before.iter().filter(|word| is_assignment(word) && !word.starts_with('-'));
    let first = variables.next()?;
    Some(first.span.start..variables.next_back().unwrap_or(first).span.end)
}

fn unknown_parts(source: &str, commands: &[Simple], depth: usize) -> Vec<Replacement> {
    let mut cuts = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        cuts.extend(in_their_places(source, commands, index, GAP));
        let reader = commands.get(index + 1).filter(|_| command.followed_by == Separator::Pipe);
        cuts.extend(Words::of(source, command, reader).unknown_parts(depth));
    }
    // Comments, here-documents, sums, and whatever the parser did not reach.
    let words = commands.iter().flat_map(|command| command.words.iter().chain(&command.redirected));
    for gap in between(source, words) {
        let is_syntax = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric();
        let text = source[gap].trim_matches(is_syntax);
        // The number of a stream stays.
        let text = text.strip_suffix(" 2").map_or(text, |before| before.trim_matches(is_syntax));
        if text.len() > 1 {
            cuts.push((range_of(text, source), GAP));
        }
    }
    cuts
}

/// The words of one command, and what is known of its program.
struct Words<'a> {
    source: &'a str,
    command: &'a Simple,
    program: Program<'a>,
    check: Option<CheckCommand>,
    /// What it prints is piped into a program that may be reading a password.
    feeds_a_stranger: bool,
}

impl<'a> Words<'a> {
    fn of(source: &'a str, command: &'a Simple, reader: Option<&Simple>) -> Self {
        let program = Program::of(command);
        let feeds_a_stranger = program.prints_its_arguments()
            && reader.map(Program::of).is_some_and(|reader| !reader.reads() && !reader.searches());
        Self { source, command, check: checks::of(&program), program, feeds_a_stranger }
    }

    fn unknown_parts(&self, depth: usize) -> Vec<Replacement> {
        let words = &self.command.words;
        let scripts = nested_scripts(self.command);
        let first_argument = words.len() - self.program.args.len();
        let takes_names = self.takes_names();
        let mut cuts = Vec::new();
        let mut follows_secret_verb = false;
        for (at, word) in words.iter().enumerate() {
            if scripts.contains(&at) && depth < MAX_NESTING {
                let inner =
                    unknown_parts(word, &parse_in(Dialect::of("", word), word).commands, depth + 1);
                cuts.extend(inner.into_iter().flat_map(|cut| word.to_source(cut)));
                continue;
            }
            let previous = at.checked_sub(1).map_or("", |before| words[before].as_str());
            let is_argument = at >= first_argument;
            let expect = if is_argument {
                self.expect_of_argument(word, takes_names)
            } else if is_assignment(word) || (previous.starts_with('-') && at + 1 < first_argument)
            {
                Expect::Plain
            } else {
                // The program, or one that starts it.
                Expect::NumberedName
            };
            let may_take_a_secret = is_argument && expect == Expect::Plain;
            // Cargo's `-p` names a package.
            let follows_secret_flag =
                SECRET_FLAGS.contains(&previous) && self.program.name != "cargo";
            let is_in_a_secret_s_place =
                follows_secret_verb || follows_secret_flag || self.feeds_a_stranger;
            let is_task = (at == first_argument || previous == "run") && is_task_name(word);
            if may_take_a_secret && is_in_a_secret_s_place && !is_surely_no_password(word) {
                cuts.extend(whole(word));
            } else if !(is_task || takes_names && self.program.name == "git" && is_revision(word)) {
                cuts.extend(self.unknown_in(word, expect));
            }
            follows_secret_verb |=
                SECRET_VERBS.contains(&word.as_str()) && !self.program.prints_its_arguments();
        }
        for target in &self.command.redirected {
            cuts.extend(self.unknown_in(target, Expect::Name));
        }
        cuts
    }

    fn expect_of_argument(&self, word: &str, takes_names: bool) -> Expect {
        if !takes_names && self.is_in_scope(word) {
            Expect::NumberedName
        } else if takes_names || self.check.is_some() {
            Expect::Name
        } else {
            Expect::Plain
        }
    }

    fn takes_names(&self) -> bool {
        let program = &self.program;
        let searches_alone = program.searches()
            && program.executed().is_none_or(|inner| inner.searches() || inner.reads());
        searches_alone
            || program.reads()
            || FILE_PROGRAMS.contains(&program.name)
            || (program.name == "git" && !program.is_git(GIT_SETTINGS))
    }

    /// Whether the word is a check's task, or one of its files, packages or filters.
    fn is_in_scope(&self, word: &str) -> bool {
        let Some(check) = &self.check else { return false };
        let value = word
            .strip_prefix('-')
            .and_then(|flag| flag.split_once('='))
            .map_or(word, |(_, value)| value);
        check.name.split(' ').any(|own| own == value)
            || check.targets.iter().chain(&check.packages).any(|own| own == value)
            || check.filter.as_ref().is_some_and(|filter| filter.contains(value))
    }

    fn unknown_in(&self, word: &Word, expect: Expect) -> Vec<Replacement> {
        let mut text = word.unquoted.masked();
        if !self.source[word.span.clone()].starts_with('\'') {
            text = with_variables_masked(text);
        }
        let is_a_phrase = text.trim().contains(char::is_whitespace);
        let assigns = text.split_once('=').filter(|(name, _)| {
            name.ends_with(char::is_alphanumeric)
                && !name.contains(char::is_whitespace)
                && expect != Expect::NumberedName
        });
        let unknown = match assigns {
            Some((name, value))
                if is_a_phrase && unknown_in_text(name, Expect::NumberedName).is_empty() =>
            {
                vec![range_of(value, &text)]
            }
            // A passphrase is plain words too.
            _ if is_a_phrase
                && expect == Expect::Plain
                && !self.program.prints_its_arguments()
                && !is_of_another_script(&text) =>
            {
                return whole(word);
            }
            _ => unknown_in_text(&text, expect),
        };
        if unknown.first() == Some(&(0..text.len())) {
            return whole(word);
        }
        unknown.into_iter().flat_map(|range| word.to_source((range, GAP))).collect()
    }
}

/// A word goes with its quotes, unless a command in it is to stay.
fn whole(word: &Word) -> Vec<Replacement> {
    if word.contains('`') || word.contains("$(") {
        word.to_source((0..word.len(), GAP))
    } else {
        vec![(word.span.clone(), GAP)]
    }
}

/// As in `npm run db:migrate`. Anywhere else, that is the form of `admin:letmein`.
fn is_task_name(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_lowercase() || b":-".contains(&byte))
        && word.split(':').all(|part| unknown_in_text(part, Expect::Plain).is_empty())
}

/// A commit's short id, or a range of two. A key is longer.
fn is_revision(word: &str) -> bool {
    word.split("..").all(|id| {
        let id = id.trim_end_matches(['^', '~']);
        (7..=12).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

fn is_surely_no_password(word: &str) -> bool {
    let is_a_port = word.split(':').all(|part| part.parse::<u16>().is_ok());
    is_a_port || word.starts_with(['-', '$', '%', '/', '.', '~']) || word.contains("://")
}

/// The name of a variable is no secret: `$HOME/bin` is judged as `_____/bin`.
fn with_variables_masked(mut text: String) -> String {
    let starts: Vec<_> = text.match_indices('$').map(|(start, _)| start).collect();
    for start in starts {
        let begins_a_part = !text[..start].ends_with(|c: char| c.is_alphanumeric() || c == '$');
        let rest = &text[start + 1..];
        let after_lead = rest.strip_prefix("env:").or(rest.strip_prefix('{')).unwrap_or(rest);
        let after = after_lead.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let name = &after_lead[..after_lead.len() - after.len()];
        let has_one_case = !name.contains(char::is_lowercase)
            || !name.contains(|c: char| c.is_uppercase() || c.is_ascii_digit());
        let end = text.len() - after.strip_prefix(['}', '?']).unwrap_or(after).len();
        if begins_a_part && has_one_case && unknown_in_text(name, Expect::NumberedName).is_empty() {
            text.replace_range(start..end, &"_".repeat(end - start));
        }
    }
    text
}

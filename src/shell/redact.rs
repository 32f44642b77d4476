//! Hides the secrets in a whole command, for plugins. It changes only the text inside words, so the
//! command keeps its quotes, its operators and its substitutions, and a guard still sees what would
//! run.

use std::borrow::Cow;
use std::ops::Range;

use super::checks;
use super::programs::{Program, nested_scripts};
use crate::util::redact::arguments::{candidates, reads_secret};
use crate::util::redact::assignments::{Name, TAKE_A_VARIABLE, is_variable, name_ending};
use crate::util::redact::values::Needs;
use crate::util::redact::{MARK, secrets_in_prose};
use crate::util::sh::parse::parse;
use crate::util::sh::syntax::{Separator, Simple, Word};
use crate::util::spliced::{Replacement, Spliced, replace};

/// How deep `bash -c '…'` is followed into itself.
pub const MAX_NESTING: usize = 3;

pub fn redact(command: &str) -> Cow<'_, str> {
    replace(command, secrets(command, 0))
}

fn secrets(source: &str, depth: usize) -> Vec<Replacement> {
    let commands = parse(source);
    let mut found = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        found.extend(in_their_places(source, &commands, index, MARK));
        found.extend(in_words(source, command, depth));
        found.extend(across_words(command));
    }
    for gap in outside_words(source, &commands) {
        let in_gap = secrets_in_prose(&source[gap.clone()]).into_iter();
        found.extend(in_gap.map(|(at, mark)| (at.start + gap.start..at.end + gap.start, mark)));
    }
    found
}

/// The secrets of the command at `index` that a flag, a name or a login gives away.
pub fn in_their_places(
    source: &str,
    commands: &[Simple],
    index: usize,
    stand_in: &'static str,
) -> Vec<Replacement> {
    let (command, mut found) = (&commands[index], Vec::new());
    let words: Vec<&str> = command.words.iter().map(Word::as_str).collect();
    let program = Program::of(command);
    // The words of a wrapper, such as `sshpass -p X`, count in any case.
    let takes_only_names = (program.searches() && program.executed().is_none())
        || program.reads()
        || checks::of(&program).is_some();
    let own_words = if takes_only_names { words.len() - program.args.len() } else { words.len() };
    for candidate in candidates(&words, own_words) {
        if candidate.needs.is_met_by(candidate.value) {
            let word = &command.words[candidate.word];
            found.extend(word.to_source((candidate.range_in(word), MARK)));
        }
    }
    let has_input = !command.here_strings.is_empty() || !command.documents.is_empty();
    let feeder = commands[..index].last().filter(|before| before.followed_by == Separator::Pipe);
    if (has_input || feeder.is_some()) && reads_secret(&words) {
        found.extend(in_input(source, command, feeder));
    }
    for (_, mark) in found.iter_mut().filter(|(_, mark)| *mark == MARK) {
        *mark = stand_in;
    }
    found
}

/// Secrets that lie wholly inside one word.
fn in_words(source: &str, command: &Simple, depth: usize) -> Vec<Replacement> {
    let scripts = if depth < MAX_NESTING { nested_scripts(command) } else { Vec::new() };
    let mut found = Vec::new();
    let mut previous = "";
    for (index, word) in command.words.iter().chain(&command.here_strings).enumerate() {
        let mut in_word;
        if scripts.contains(&index) {
            in_word = secrets(word, depth + 1);
        } else {
            in_word = secrets_in_prose(word);
            in_word.extend(assigned_value(source, word, previous).map(|range| (range, MARK)));
        }
        found.extend(in_word.into_iter().flat_map(|secret| word.to_source(secret)));
        previous = word;
    }
    found
}

/// Secrets in words that read as a sentence, as in `echo Password: X`.
fn across_words(command: &Simple) -> Vec<Replacement> {
    let program = Program::of(command);
    // What follows a pattern such as `password` is a file's name.
    if command.words.len() < 2 || program.searches() || program.reads() {
        return Vec::new();
    }
    let mut sentence = Spliced::default();
    for word in command.words.iter().filter(|word| !word.contains(char::is_whitespace)) {
        sentence.append(&word.unquoted);
        sentence.push_protected(" ");
    }
    let found = secrets_in_prose(&sentence.text);
    found.into_iter().flat_map(|secret| sentence.to_source(secret)).collect()
}

/// The value of `NAME=value` or `--flag=value`, where the shell takes all the rest of the word.
fn assigned_value(source: &str, word: &Word, previous: &str) -> Option<Range<usize>> {
    let written = &source[word.span.clone()];
    for (at, _) in word.match_indices('=').take(2) {
        let name = name_ending(&word[..at]);
        let is_unquoted = written.starts_with(&word[..=at]);
        let is_one_variable =
            name.len() == at && is_variable(name) && TAKE_A_VARIABLE.contains(&previous);
        let is_secret = Name::of(name) == Some(Name::Secret);
        if is_secret && (is_unquoted || is_one_variable) {
            let value = at + 1..word.len();
            return if Needs::AnyLiteral.is_met_by(&word[value.clone()]) {
                Some(value)
            } else {
                None
            };
        }
    }
    None
}

/// What a command that reads a secret is given: a here-string, a here-document or an `echo`.
fn in_input(source: &str, command: &Simple, feeder: Option<&Simple>) -> Vec<Replacement> {
    let mut words: Vec<&Word> = command.here_strings.iter().collect();
    let mut documents: Vec<_> = command.documents.iter().collect();
    if let Some(feeder) = feeder {
        let program = Program::of(feeder);
        if program.prints_its_arguments() {
            words.extend(program.args.iter().filter(|word| !word.starts_with(['-', '%'])));
        }
        words.extend(&feeder.here_strings);
        documents.extend(&feeder.documents);
    }
    let mut found = Vec::new();
    for word in words.into_iter().filter(|word| Needs::AnyLiteral.is_met_by(word)) {
        found.extend(word.to_source((0..word.len(), MARK)));
    }
    for document in documents {
        let text = source[document.clone()].trim_end();
        // One word is the secret. Anything longer may be a script, which a guard must see.
        if !text.contains([' ', ';', '|', '&']) && Needs::AnyLiteral.is_met_by(text) {
            found.push((document.start..document.start + text.len(), MARK));
        }
    }
    found
}

/// Here-documents, comments, the targets of redirections, and whatever the parser did not reach.
fn outside_words(source: &str, commands: &[Simple]) -> Vec<Range<usize>> {
    let words =
        commands.iter().flat_map(|command| command.words.iter().chain(&command.here_strings));
    // No secret and its name fit in less.
    between(source, words).into_iter().filter(|gap| gap.len() >= 8).collect()
}

/// The parts of the source that are the plain text of none of these words.
pub fn between<'a>(source: &str, words: impl Iterator<Item = &'a Word>) -> Vec<Range<usize>> {
    let mut covered: Vec<_> = words.flat_map(Word::source_ranges).collect();
    covered.sort_by_key(|range| range.start);
    covered.push(source.len()..source.len());
    let mut gaps = Vec::new();
    let mut start = 0;
    for range in covered {
        if range.start > start {
            gaps.push(start..range.start);
        }
        start = start.max(range.end);
    }
    gaps
}

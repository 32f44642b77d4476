//! Where a command spells out the contents of a file. They are never stored, whatever their words.

use super::programs::{Program, nested_scripts};
use super::redact::MAX_NESTING;
use crate::model::filename;
use crate::model::label::GAP;
use crate::util::sh::parse::parse;
use crate::util::sh::syntax::{Separator, Simple, Word};
use crate::util::spliced::Replacement;

/// `commands` are those of the source, read as POSIX.
pub fn file_contents(source: &str, commands: &[Simple]) -> Vec<Replacement> {
    let mut cuts = contents(source, commands, 0);
    cuts.extend(powershell_contents(source));
    cuts
}

fn contents(source: &str, commands: &[Simple], depth: usize) -> Vec<Replacement> {
    let mut cuts = Vec::new();
    let mut written: Vec<&Word> = Vec::new();
    let reaches_a_file = outputs_that_reach_a_file(commands);
    for (index, command) in commands.iter().enumerate() {
        let documents = command.documents.iter().filter(|range| !range.is_empty());
        cuts.extend(documents.map(|range| (range.clone(), "…\n")));

        let words = content_words(source, command, reaches_a_file[index]);
        if let (Some(first), Some(last)) = (words.first(), words.last()) {
            cuts.push((first.span.start..last.span.end, GAP));
        }
        cuts.extend(command.here_strings.iter().map(|word| (word.span.clone(), GAP)));
        written.extend(words.iter().chain(&command.here_strings));

        if depth < MAX_NESTING {
            for script in nested_scripts(command).into_iter().map(|at| &command.words[at]) {
                let inner = contents(script, &parse(script), depth + 1);
                cuts.extend(inner.into_iter().flat_map(|cut| script.to_source(cut)));
            }
        }
    }
    cuts.extend(variables_written(commands, &written));
    cuts
}

/// PowerShell builds a file's text in expressions, which we do not follow. So on a line that
/// writes a file, every string is left out but those that look like a path.
fn powershell_contents(source: &str) -> Vec<Replacement> {
    const WRITERS: [&str; 5] =
        ["set-content", "add-content", "out-file", "::writeall", "::appendall"];
    let mut cuts = Vec::new();
    if !source.contains(['\'', '"']) {
        return cuts;
    }
    let lower = source.to_ascii_lowercase();
    if !WRITERS.iter().any(|writer| lower.contains(writer)) {
        return cuts;
    }
    let first_replace_ends = lower.find("replace").map(|at| at + "replace".len());
    let mut at = 0;
    while let Some(found) = source[at..].find(['\'', '"']) {
        let start = at + found + 1;
        let quote = &source[start - 1..start];
        let is_here_string = source[..start - 1].ends_with('@');
        let closing = if is_here_string { format!("\n{quote}@") } else { quote.into() };
        let end = end_of_string(source, start, &closing);
        let text = &source[start..end];
        let is_replacement = first_replace_ends.is_some_and(|end| end <= start);
        if is_replacement || !filename::has_extension(text) || text.contains([' ', '\n', '=', '@'])
        {
            cuts.push((start..end, GAP));
        }
        at = (end + closing.len()).min(source.len());
    }
    cuts
}

/// A backtick escapes a double quote.
fn end_of_string(source: &str, start: usize, closing: &str) -> usize {
    let mut ends = source[start..].match_indices(closing).map(|(end, _)| start + end);
    ends.find(|end| closing != "\"" || !source[..*end].ends_with('`')).unwrap_or(source.len())
}

/// The words of a command that are, or spell out, what goes into a file.
fn content_words<'a>(source: &str, command: &'a Simple, reaches_a_file: bool) -> &'a [Word] {
    let program = Program::of(command);
    // In PowerShell, a string on its own is printed.
    let is_bare_string = match command.words.as_slice() {
        [word] => source[word.span.clone()].starts_with(['"', '\'', '@']) && !word.starts_with('$'),
        _ => false,
    };
    if reaches_a_file && is_bare_string {
        &command.words
    } else if reaches_a_file && program.prints_its_arguments() {
        program.args
    } else {
        program.text_for_a_file(reaches_a_file)
    }
}

/// For each command, whether what it prints may end up in a file.
fn outputs_that_reach_a_file(commands: &[Simple]) -> Vec<bool> {
    let mut reaches: Vec<_> = commands.iter().map(stores).collect();
    let last_store = reaches.iter().rposition(|stores| *stores);
    for index in (1..commands.len()).rev() {
        reaches[index - 1] |= reaches[index] && commands[index - 1].followed_by == Separator::Pipe;
    }
    let (mut in_group, mut after_exec) = (false, false);
    for (index, command) in commands.iter().enumerate() {
        in_group |= command.opens_a_group();
        after_exec |= command.redirects_to_a_file()
            && matches!(command.words.as_slice(), [word] if word == "exec");
        // Where a group ends is not tracked, so any later write may be the group's.
        let group_stores = (in_group || command.in_brackets) && last_store > Some(index);
        reaches[index] |= after_exec || group_stores;
    }
    reaches
}

fn stores(command: &Simple) -> bool {
    command.redirects_to_a_file() || Program::of(command).stores_its_input()
}

/// The values of the variables that the written words expand: `T='text'; echo "$T" > a`.
fn variables_written(commands: &[Simple], written: &[&Word]) -> Vec<Replacement> {
    let expanding: Vec<_> = written.iter().filter(|word| word.contains('$')).take(20).collect();
    if expanding.is_empty() {
        return Vec::new();
    }
    let mut cuts = Vec::new();
    for word in commands.iter().flat_map(|command| &command.words) {
        let Some((name, value)) = word.split_once('=') else { continue };
        let spellings = [format!("${name}"), format!("${{{name}")];
        let is_expanded =
            expanding.iter().any(|text| spellings.iter().any(|spelling| text.contains(spelling)));
        if is_expanded && !name.is_empty() {
            cuts.extend(word.to_source((word.len() - value.len()..word.len(), GAP)));
        }
    }
    cuts
}

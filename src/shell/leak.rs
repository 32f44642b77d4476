//! Follows the prefix of an aside through a command line, to where it ends up.

use super::programs::Program;
use crate::model::aside::count_prefixes;
use crate::model::tool::{ChangedFile, LeakPlace};
use crate::util::sh::syntax::{Separator, Simple, Word};

/// Calls with which a script looks for a text or takes it out.
const FILTERING_CALLS: &[&str] = &["replace(", "sub(", "not in", "startswith(", "filter("];

/// Where earlier commands of the line have put the prefix.
#[derive(Default)]
pub struct Trail {
    in_pipe: bool,
    in_variable: bool,
    /// The prefix was printed, so a redirection of the whole group would catch it.
    printed: bool,
}

impl Trail {
    /// `input` is the text of the command's here-documents, and `changed` a file that it changes.
    pub fn follow(
        &mut self,
        command: &Simple,
        program: &Program,
        input: &str,
        changed: Option<&ChangedFile>,
    ) -> Option<LeakPlace> {
        let mut texts = command.words.iter().map(Word::as_str).chain([input]);
        let spells_it =
            texts.any(|text| count_prefixes(text) > 0 && !only_looks_for_it(program, text));
        let expands_it = self.in_variable && command.words.iter().any(|word| word.contains('$'));
        let closes_group = self.printed && matches!(program.name, "}" | "done" | "");
        let carries_it =
            (self.in_pipe || spells_it || expands_it || closes_group) && !program.searches();

        self.in_pipe = carries_it && command.followed_by == Separator::Pipe;
        self.in_variable |= spells_it && matches!(program.name, "" | "export");
        self.printed |= spells_it && matches!(program.name, "echo" | "printf" | "cat");

        if !carries_it {
            None
        } else if program.writes_history() {
            Some(LeakPlace::Commit)
        } else if program.publishes() {
            Some(LeakPlace::PullRequest)
        } else {
            changed.cloned().map(LeakPlace::File)
        }
    }
}

/// Whether a script names the prefix only in order to find it or take it out.
fn only_looks_for_it(program: &Program, script: &str) -> bool {
    match program.name {
        "sed" | "perl" | "awk" => {
            // In `s/pattern/replacement/`, the second part is the one that is looked for.
            let mut parts = script.split(['/', '|']).enumerate();
            parts.all(|(index, part)| index == 1 || count_prefixes(part) == 0)
        }
        "python" | "node" | "ruby" => FILTERING_CALLS.iter().any(|call| script.contains(call)),
        _ => false,
    }
}

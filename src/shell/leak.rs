//! Follows the prefix of an aside through a command, to where it ends up.

use super::parse::{Separator, Simple, Word};
use super::programs::Program;
use crate::model::aside::count_prefixes;
use crate::model::tool::{ChangedFile, LeakPlace};

#[derive(Default)]
pub struct Trail {
    in_pipe: bool,
    in_variable: bool,
    /// Printed by an earlier command, which a redirected group would catch.
    printed: bool,
}

impl Trail {
    pub fn follow(
        &mut self,
        command: &Simple,
        program: &Program,
        document: &str,
        changed: Option<&ChangedFile>,
    ) -> Option<LeakPlace> {
        let mut texts = command.words.iter().map(Word::as_str).chain([document]);
        let spelled =
            texts.any(|text| count_prefixes(text) > 0 && !only_looks_for_it(program, text));
        let expands = self.in_variable && command.words.iter().any(|word| word.contains('$'));
        let closes_group = self.printed && matches!(program.name, "}" | "done" | "");
        let carries = (self.in_pipe || spelled || expands || closes_group) && !program.searches();
        self.in_pipe = carries && command.followed_by == Separator::Pipe;
        self.in_variable |= spelled && matches!(program.name, "" | "export");
        self.printed |= spelled && matches!(program.name, "echo" | "printf" | "cat");
        match () {
            () if !carries => None,
            () if program.writes_history() => Some(LeakPlace::Commit),
            () if program.publishes() => Some(LeakPlace::PullRequest),
            () => changed.cloned().map(LeakPlace::File),
        }
    }
}

/// A script names the prefix in order to take it out, unless it is in what the script puts in.
fn only_looks_for_it(program: &Program, script: &str) -> bool {
    match program.name {
        "sed" | "perl" | "awk" => {
            let mut parts = script.split(['/', '|']);
            parts.next().is_some_and(|first| count_prefixes(first) == 0)
                && parts.skip(1).all(|part| count_prefixes(part) == 0)
        }
        "python" | "node" | "ruby" => ["replace(", "sub(", "not in", "startswith(", "filter("]
            .iter()
            .any(|it| script.contains(it)),
        _ => false,
    }
}

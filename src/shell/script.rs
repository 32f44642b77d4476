//! Sums up a command line, one simple command after another.

use super::parse::{self, Separator, Simple, Word};
use super::programs::Program;
use super::{MAX_BYTES, checks, leak, outline};
use crate::model::check::Check;
use crate::model::tool::{ChangedFile, LeakPlace, ShellFacts, ToolKind};
use crate::util::text;

#[derive(Debug, Default)]
pub struct Script {
    /// The command without the file contents in it.
    pub outline: String,
    pub files_read: Vec<String>,
    pub files_changed: Vec<ChangedFile>,
    pub leak: Option<LeakPlace>,
    pub polls: bool,
    pub facts: ShellFacts,
    searches: bool,
    /// It runs a program that does more than read, search or edit.
    executes: bool,
}

/// Whether commands are the line's own, or the script of its `bash -c`.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Top,
    Inline,
}

impl Script {
    pub fn of(command: &str) -> Self {
        let source = text::head(command, MAX_BYTES);
        let commands = parse::parse(source);
        let mut script = Self { outline: outline::of(source, &commands), ..Self::default() };
        script.add_all(source, &commands, Level::Top);
        script
    }

    pub fn kind(&self) -> ToolKind {
        if self.facts.check.is_some() {
            ToolKind::Verify
        } else if self.executes {
            ToolKind::Execute
        } else if !self.files_changed.is_empty() {
            ToolKind::Edit
        } else if self.searches {
            ToolKind::Search
        } else {
            ToolKind::Read
        }
    }

    fn add_all(&mut self, source: &str, commands: &[Simple], level: Level) {
        let mut trail = leak::Trail::default();
        for (index, command) in commands.iter().enumerate() {
            let program = Program::of(command);
            if level == Level::Top
                && let Some(inline) = program.inline_script()
            {
                self.add_all(inline, &parse::parse(inline), Level::Inline);
                continue;
            }
            self.add(source, command, &program, &mut trail);
            // Of several checks on one line, the last one stands for the line.
            if let Some(name) = checks::name(&program) {
                self.facts.check_precedes_leak |= self.leak.is_none();
                self.facts.check = Some(Check {
                    name,
                    exit_code_hidden: hides_first_exit_code(&commands[index..]),
                    files_changed_before: self.files_changed.len(),
                });
            }
        }
        // `echo hi` on its own reads nothing, so it counts as running something.
        if self.files_changed.is_empty() && commands.iter().all(is_trivial) {
            self.executes = true;
        }
        // In `make && grep x log`, exit code 1 may be the first command's.
        let mut before_last = commands.iter().rev().skip(1);
        if self.executes
            && before_last
                .any(|command| command.followed_by == Separator::And && !is_trivial(command))
        {
            self.facts.exit_1_is_ok = false;
        }
    }

    fn add(&mut self, source: &str, command: &Simple, program: &Program, trail: &mut leak::Trail) {
        let input = input_of(source, command);
        let mut changed = program.files_changed(&input);
        let edits_by_itself = !changed.is_empty();
        changed.extend(command.outputs.iter().map(|path| ChangedFile::from(path.as_str())));
        changed.retain(|file| !file.path().is_some_and(|path| path.starts_with("/dev/")));

        self.facts.continues_after_leak |= self.leak.is_some() && !program.is_trivial();
        let leak = trail.follow(command, program, &input, changed.first());
        self.leak = self.leak.take().or(leak);

        if changed.is_empty() {
            self.files_read.extend(program.file_read().map(String::from));
        }
        self.files_changed.extend(changed);
        self.facts.commits |= program.commits();
        self.facts.exit_1_is_ok = program.exit_1_is_ok();
        self.polls |= program.polls();
        self.searches |= program.searches();
        let only_handles_files = edits_by_itself || program.reads() || program.searches();
        self.executes |= !only_handles_files && !program.is_trivial();
    }
}

/// The line's exit code is the first command's failure only if `&&` joins it to all that follow.
fn hides_first_exit_code(commands: &[Simple]) -> bool {
    let mut before_last = commands.iter().rev().skip(1);
    before_last.any(|command| command.followed_by != Separator::And)
}

fn is_trivial(command: &Simple) -> bool {
    Program::of(command).is_trivial()
}

/// The text of the command's here-documents and here-strings.
fn input_of(source: &str, command: &Simple) -> String {
    let documents = command.documents.iter().map(|range| &source[range.clone()]);
    documents.chain(command.here_strings.iter().map(Word::as_str)).collect()
}

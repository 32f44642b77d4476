//! What a shell command amounts to: a read, a search, an edit, a check, a commit.

mod leak;
mod outline;
mod parse;
mod programs;
mod redact;

use parse::{Joint, Simple, Word};
use programs::Program;
pub use redact::redact;

use crate::text;
use crate::tool::{Kind, Place};

/// Longer commands are judged by their start.
const MAX_BYTES: usize = 256 * 1024;

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// The command without the file contents in it.
    pub outline: String,
    pub files_read: Vec<String>,
    pub files_changed: Vec<String>,
    pub check: Option<Check>,
    /// Where it puts the prefix of an aside, if anywhere.
    pub leak: Option<Place>,
    /// Another command follows the one that leaks, so a failure may be that one's.
    pub continues_after_leak: bool,
    pub check_precedes_leak: bool,
    pub commits: bool,
    pub polls: bool,
    pub answers_with_one: bool,
    searches: bool,
    executes: bool,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    /// A pipe or a later command hides its exit status.
    pub masked: bool,
    /// How many of the changed files were changed before it ran.
    pub covers: usize,
}

impl Script {
    pub fn of(command: &str) -> Self {
        let source = text::head(command, MAX_BYTES);
        let commands = parse::parse(source);
        let mut script = Self { outline: outline::of(source, &commands), ..Self::default() };
        script.take_in(source, &commands, true);
        script
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self { check: Some(_), .. } => Kind::Verify,
            Self { executes: true, .. } => Kind::Execute,
            _ if !self.files_changed.is_empty() => Kind::Edit,
            Self { searches: true, .. } => Kind::Search,
            _ => Kind::Read,
        }
    }

    fn take_in(&mut self, source: &str, commands: &[Simple], top: bool) {
        let mut trail = leak::Trail::default();
        for (index, command) in commands.iter().enumerate() {
            let program = Program::of(command);
            if let Some(inner) = program.inline_script().filter(|_| top) {
                self.take_in(inner, &parse::parse(inner), false);
                continue;
            }
            let mut document: String = command.documents.iter().map(|range| &source[range.clone()]).collect();
            document.extend(command.here_strings.iter().map(Word::as_str));
            let changed_itself = program.files_changed(&document);
            let changed: Vec<_> =
                changed_itself.iter().copied().chain(command.outputs.iter().map(String::as_str)).collect();
            let changed: Vec<_> = changed.into_iter().filter(|path| !path.starts_with("/dev/")).collect();

            self.continues_after_leak |= self.leak.is_some() && !program.is_trivial();
            self.leak = self.leak.take().or(trail.follow(command, &program, &document, &changed));

            self.files_changed.extend(changed.iter().map(|path| path.to_string()));
            self.files_read.extend(program.file_read().filter(|_| changed.is_empty()).map(String::from));
            if let Some(name) = program.check() {
                let masked = commands[index..commands.len() - 1].iter().any(|it| it.followed_by != Joint::And);
                self.check_precedes_leak |= self.leak.is_none();
                self.check = Some(Check { name, masked, covers: self.files_changed.len() });
            }
            self.commits |= program.commits();
            self.polls |= program.polls();
            self.searches |= program.searches();
            self.answers_with_one = program.answers_with_one();
            let interprets = changed_itself.is_empty() && !program.reads() && !program.searches();
            self.executes |= interprets && !program.is_trivial();
        }
        // `echo hi` or `exit 3` on its own reads nothing.
        self.executes |= self.files_changed.is_empty() && commands.iter().all(|it| Program::of(it).is_trivial());
        // In `make && grep x log`, exit 1 may be the first command's.
        let chained = |it: &Simple| it.followed_by == Joint::And && !Program::of(it).is_trivial();
        self.answers_with_one &= !(self.executes && commands.iter().rev().skip(1).any(chained));
    }
}

#[cfg(test)]
mod tests;

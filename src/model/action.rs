//! One thing that a tool call does. A command line is a list of these.

use std::borrow::Borrow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::check::CheckKind;
use super::runner::Runner;
use super::tool::ChangedFile;
use crate::util::deferred::Deferred;

/// Of a larger file, an edit is read by itself.
const MAX_WHOLE_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ActionKind {
    Read,
    Search,
    Write,
    Check,
    /// The command sleeps, or asks after something that runs elsewhere.
    Wait,
    /// A commit or a push. Git's hooks may run checks inside it.
    Commit,
    /// Any program that we do not know. It may turn out to be a check.
    #[default]
    Run,
    /// A program that runs none of the project's code, such as `git add` or `curl`.
    Chore,
    /// The command only frames the others, as `cd` and `echo` do.
    Frame,
}

#[derive(Clone, Debug, Default)]
pub struct Action {
    pub kind: ActionKind,
    /// The command's words without their quotes, wrappers included. They are not yet redacted.
    pub words: Vec<String>,
    /// The index of the word that names the program which really runs.
    pub program_at: usize,
    /// The command is more than an assignment, or a keyword such as `done`.
    pub has_program: bool,
    /// The words of it that are understood. `shell::storable` cuts this to length.
    pub label: Deferred<String>,
    /// Where it runs, if a `cd` or a flag says so: absolute, or from where the line began.
    pub folder: String,
    pub elsewhere: Elsewhere,
    pub file_read: Option<String>,
    pub changes: Vec<Change>,
    /// All that it may change, also what is no edit, as `2> log`, or not named one by one, as
    /// `db/*.sql` for a loop. Only rules read these.
    pub vague_changes: Vec<Change>,
    pub check: Option<CheckCommand>,
    /// The check that a program which we do not know may be.
    pub guess: Option<CheckCommand>,
    pub flow: Flow,
}

/// Where else than in its `folder` a command may do its work. Only rules read this.
#[derive(Clone, Debug, Default)]
pub struct Elsewhere {
    /// Each folder that a loop goes to. These lead from where the line began.
    pub folders: Vec<String>,
    /// The folder that a flag such as `--prefix` names, from the command's own.
    pub named_folder: Option<String>,
    /// A path leads from a variable that we cannot expand, which most often holds a project's root.
    pub may_be_at_root: bool,
}

#[derive(Clone, Debug)]
pub struct Change {
    /// From the action's folder.
    pub file: ChangedFile,
    pub how: How,
    /// Shared, as one command may give the same text to thousands of files.
    pub rewrite: Option<Arc<Rewrite>>,
    /// The host or the command shows that nothing was there before.
    pub is_new: bool,
}

/// The text that an edit takes out and puts in. It is never stored.
#[derive(Clone, Debug, Default)]
pub struct Rewrite {
    /// `None` if the file is written whole, and the host does not say what it held.
    pub old: Option<String>,
    pub new: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum How {
    Edited,
    /// Written from its first byte, so it may be new.
    Written,
    /// Written, with code that rewrites other files when it is run.
    WrittenAsPatcher,
    /// The file holds what some program printed.
    Captured,
    /// An empty file or folder was made.
    Made,
    Removed,
    /// The file now has another name, which is a change of its own.
    MovedAway,
    /// Put back as it was committed.
    Restored,
}

/// What a command's words say about the check that it runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckCommand {
    /// The program and its goal, such as `cargo test`.
    pub name: String,
    pub kind: CheckKind,
    pub source: Source,
    pub runner: Option<&'static Runner>,
    /// With none, it may read any file.
    pub languages: Vec<&'static str>,
    pub breadth: Breadth,
    /// A part of a suite, such as `test:e2e`, that the task `test` most often leaves out.
    pub stands_apart: bool,
    /// Where a flag has it run.
    pub folder: Option<String>,
    /// The files, folders or modules that it is limited to.
    pub targets: Vec<String>,
    /// The packages of a workspace that it is limited to.
    pub packages: Vec<String>,
    pub filter: Option<String>,
    /// The flags that have it check less in some other way, each with its value.
    pub narrowing: Vec<String>,
    /// The flags that are on no list, and so may narrow it.
    pub unknown_flags: Vec<String>,
    /// A flag, such as Go's `-tags`, has it check more than it does by itself.
    pub is_widened: bool,
    pub manner: Manner,
}

/// What says that a command is a check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// A runner's file, or a pattern of the project's.
    #[default]
    Listed,
    /// The name of its file.
    Script,
    /// A word such as `test` or `--check` after an unknown program.
    Guess,
}

/// How flags change what a check's exit code and its silence mean. `FlagRole` explains each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manner {
    pub is_lenient: bool,
    pub tolerates: bool,
    pub tells_only_faults: bool,
    pub hides_failure: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Breadth {
    /// One tool, called by its own name.
    #[default]
    Tool,
    /// A task such as `test` or `lint`.
    Task,
    /// A task such as `test:e2e`, with a hash of the words that set it apart.
    Part(u32),
    /// A task such as `test:all`, which takes in the parts.
    AllParts,
    /// A task such as `verify` or `ci`, which takes in every kind of check.
    Everything,
}

/// How an action is joined to the rest of its line.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Flow {
    /// The line succeeds only if this action does. A pipe, a `;` or an `||` after it hides that.
    pub decides: bool,
    /// How many of the next actions run only if this one succeeds.
    pub guards: usize,
    /// The command reads the output of the action before it.
    pub is_fed: bool,
    /// The line does not wait for it.
    pub background: bool,
    pub shown: Shown,
    /// The command runs only if something is there, as after `which mypy &&` or `xargs`.
    #[serde(skip)]
    pub may_not_run: bool,
    /// A wrapper such as `timeout` may end it early.
    pub may_be_cut_off: bool,
    /// A `head` after it lets only this many lines through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_lines: Option<usize>,
    /// A filter after it may drop a line that says `FAIL`, or one that says `error`.
    pub hides_failures: bool,
    pub hides_errors: bool,
    /// A `grep -c` after it prints only a number.
    pub is_counted: bool,
    /// The file that its output goes to.
    #[serde(skip)]
    pub log: Option<String>,
    #[serde(skip)]
    pub echo: Echo,
}

/// How much of an action's output reaches the result. From most to least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shown {
    #[default]
    All,
    /// Through `head` or `tail`.
    OneEnd,
    /// Through `grep` or the like, or without its errors.
    Picked,
    Nothing,
}

/// What a later `echo` prints about an action whose exit code is hidden.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Echo {
    /// What stands before the exit code, as `exit=` in `echo "exit=$?"`.
    pub before_code: Option<String>,
    /// How many earlier actions of the line have their exit code printed the same way.
    pub earlier_codes: usize,
    /// The command is in a loop, so every code that is printed that way is its own.
    pub may_repeat: bool,
    /// The text of `&& echo …`.
    pub on_success: Option<String>,
    /// The text of `|| echo …`.
    pub on_failure: Option<String>,
}

/// In a check's `narrowing`: it is aimed at what has failed, by a flag or by a line's number.
pub const RERUN: &str = "again";

impl Action {
    /// What an editing tool does.
    pub fn writing(changes: Vec<Change>) -> Self {
        Self { kind: ActionKind::Write, changes, ..Self::default() }
    }

    /// The words from the program on.
    pub fn program_words(&self) -> &[String] {
        self.words.get(self.program_at..).unwrap_or_default()
    }

    /// What rules take it to change.
    pub fn possible_changes(&self) -> &[Change] {
        if self.vague_changes.is_empty() { &self.changes } else { &self.vague_changes }
    }

    /// Whether it may run the project's code.
    pub fn runs_code(&self) -> bool {
        matches!(self.kind, ActionKind::Check | ActionKind::Run | ActionKind::Commit)
    }

    pub fn writes_to(&self, path: &str) -> bool {
        self.changes.iter().any(|change| change.file.path() == Some(path))
            || self.flow.log.as_deref() == Some(path)
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.program_words().iter().any(|own| own == word)
    }
}

impl Change {
    pub fn new(file: impl Into<ChangedFile>, how: How) -> Self {
        Self { file: file.into(), how, rewrite: None, is_new: false }
    }
}

impl Rewrite {
    /// A line on both sides, between pieces that lie apart in the file.
    pub const BREAK: &str = "…";

    pub fn new(old: Option<&str>, new: &str) -> Self {
        Self { old: old.map(String::from), new: new.into() }
    }

    pub fn of_pieces(old: &[impl Borrow<str>], new: &[impl Borrow<str>]) -> Self {
        let between = format!("\n{}\n", Self::BREAK);
        Self { old: Some(old.join(&between)), new: new.join(&between) }
    }

    /// The same edit as one of the whole file, which shows the test or the key that it lies in.
    pub fn within(&self, original: &str) -> Option<Self> {
        let Some(old) = &self.old else { return Some(Self::new(Some(original), &self.new)) };
        let between = format!("\n{}\n", Self::BREAK);
        let mut whole = (original.len() <= MAX_WHOLE_BYTES).then(|| original.to_owned())?;
        for (old, new) in old.split(&between).zip(self.new.split(&between)) {
            whole = (!old.is_empty() && whole.contains(old)).then(|| whole.replace(old, new))?;
        }
        Some(Self { old: Some(original.into()), new: whole })
    }

    /// The length of the longer side.
    pub fn bytes(&self) -> usize {
        self.old.as_ref().map_or(0, String::len).max(self.new.len())
    }

    pub fn add_patch_line(&mut self, line: &str) {
        let (old, new) = (self.old.get_or_insert_default(), &mut self.new);
        let (sides, text) = match line.split_at_checked(1) {
            Some(("+", text)) => (vec![new], text),
            Some(("-", text)) => (vec![old], text),
            Some((" ", text)) => (vec![old, new], text),
            Some(("@", _)) => (vec![old, new], Self::BREAK),
            _ => return,
        };
        for side in sides {
            *side += text;
            side.push('\n');
        }
    }
}

impl How {
    /// How a file is changed when it is given this whole text.
    pub fn of_writing(text: &str) -> Self {
        const REWRITING_CALLS: [&str; 3] = [".replace(", "re.sub(", ".readlines("];
        if code_writes(text) && REWRITING_CALLS.iter().any(|call| text.contains(call)) {
            Self::WrittenAsPatcher
        } else {
            Self::Written
        }
    }
}

/// Whether this Python, JavaScript, Ruby or PHP writes a file.
pub fn code_writes(code: &str) -> bool {
    const WRITING_CALLS: [&str; 5] =
        [".write(", ".write_text(", ".writelines(", "writeFile", "file_put_contents("];
    WRITING_CALLS.iter().any(|call| code.contains(call)) && !code.contains("stdout.write(")
}

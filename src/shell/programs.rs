//! What well-known programs do, judged from their words.

use super::checks;
use super::wrappers::{WRAPPERS, skip_flags};
use crate::model::action::ActionKind;
use crate::model::language::Language;
use crate::model::runner::{Runner, Trait};
use crate::util::sh::dialect::Dialect;
use crate::util::sh::syntax::{Simple, Word};
use crate::util::text::{file_name, lists};

/// PowerShell's cmdlets and aliases, and other spellings, each with the program that does the same.
#[rustfmt::skip]
const SYNONYMS: &[(&str, &str)] = &[
    ("get-content", "cat"), ("gc", "cat"), ("get-childitem", "ls"), ("gci", "ls"), ("dir", "ls"),
    ("get-item", "ls"), ("test-path", "ls"), ("get-location", "ls"), ("select-string", "grep"),
    ("sls", "grep"), ("findstr", "grep"), ("where-object", "grep"), ("select-object", "tail"),
    ("set-location", "cd"), ("push-location", "cd"), ("sl", "cd"), ("write-output", "echo"),
    ("write-host", "echo"), ("remove-item", "rm"), ("del", "rm"), ("ri", "rm"), ("unlink", "rm"),
    ("copy-item", "cp"), ("move-item", "mv"), ("rename-item", "mv"), ("tee-object", "tee"),
    ("start-sleep", "sleep"), ("invoke-webrequest", "curl"), ("invoke-restmethod", "curl"),
    ("gsed", "sed"), ("gawk", "awk"), ("py", "python"), ("mvnw", "mvn"), ("gradlew", "gradle"),
];
const SEARCHERS: &[&str] = &["grep", "egrep", "fgrep", "rg", "ag", "ack", "find", "fd"];
const READERS: &[&str] = &[
    "cat", "head", "tail", "less", "nl", "sed", "awk", "ls", "tree", "wc", "stat", "file", "bat",
    "cut", "sort", "uniq", "tr", "jq", "diff", "pwd",
];
/// The readers whose last operand is the one file that they show.
const FILE_VIEWERS: &[&str] = &["cat", "head", "tail", "less", "nl", "bat", "sed"];
/// Commands that frame the real one. The empty name is that of a line of assignments.
const TRIVIAL: &[&str] = &[
    "", "cd", "pushd", "popd", "echo", "printf", "export", "unset", "set", "source", ".", "true",
    ":", "for", "case", "fi", "done", "esac", "}",
];
/// Programs that run none of the project's code. A runner's summary in their output is an old one.
const CHORES: &str = "git jj gh glab curl wget kubectl mkdir rmdir touch chmod ln kill pkill lsof \
    which command test [ [[ cmp date tar unzip open strings zcat exit \
    out-null out-string";
/// From these, exit code 1 means "no match" or "they differ".
const ANSWER_BY_EXIT_CODE: &[&str] = &[
    "grep", "egrep", "fgrep", "rg", "ag", "ack", "diff", "cmp", "test", "[", "[[", "pgrep",
    "which", "find",
];
const WAITERS: &[&str] =
    &["sleep", "wait", "watch", "jobs", "ps", "pgrep", "squeue", "qstat", "journalctl"];
/// Clients of something that runs elsewhere, and their verbs that ask how it is doing.
const REMOTE_CLIENTS: &[&str] =
    &["gh", "glab", "kubectl", "docker", "podman", "systemctl", "gcloud", "az", "aws", "circleci"];
const ASKING_VERBS: &[&str] =
    &["status", "checks", "watch", "view", "list", "get", "ps", "logs", "wait"];
/// Programs that run the script after their `-c`.
const POSIX_SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su"];
const OTHER_SCRIPT_RUNNERS: &[&str] = &["pwsh", "powershell", "ssh", "eval", "watch"];

pub struct Program<'a> {
    pub name: &'a str,
    /// The word that names it, as it was typed.
    pub path: &'a str,
    pub args: &'a [Word],
}

impl<'a> Program<'a> {
    /// The program that really runs, behind assignments and wrappers.
    pub fn of(command: &'a Simple) -> Self {
        Self::of_words(&command.words)
    }

    pub fn of_words(mut words: &'a [Word]) -> Self {
        while let [first, args @ ..] = words {
            if is_assignment(first) {
                words = args;
                continue;
            }
            let program = Self { name: plain_name(first), path: first, args };
            match program.wrapped_words() {
                Some(inner) => words = inner,
                None => return program,
            }
        }
        Self { name: "", path: "", args: &[] }
    }

    /// The command that this program runs, if it is only a wrapper.
    fn wrapped_words(&self) -> Option<&'a [Word]> {
        let rest = skip_flags(self.name, self.args);
        let flags = &self.args[..self.args.len() - rest.len()];
        match self.name {
            // `command -v x` only looks a program up.
            "command" if !flags.is_empty() => None,
            "python" if flags.iter().any(|flag| flag == "-m") => Some(rest),
            "python" | "php" if checks::is_tool(file_name(self.verb())) => Some(rest),
            name if Runner::of_program(name).any(|runner| runner.has(Trait::RunsTools)) => {
                let command = match self.verb() {
                    "run" => &rest[1..],
                    "workspace" => rest.get(2..)?,
                    _ => rest,
                };
                let is_tool = command.first().is_some_and(|word| checks::is_tool(word))
                    || (self.name != "bun" && command.first().is_some_and(|word| word == "python"));
                if is_tool { Some(command) } else { self.behind_a_listed_wrapper() }
            }
            _ => self.behind_a_listed_wrapper(),
        }
    }

    fn behind_a_listed_wrapper(&self) -> Option<&'a [Word]> {
        WRAPPERS.iter().find_map(|wrapper| wrapper.unwrap(self.name, self.args))
    }

    /// What it does, unless it turns out to be a check or to change files.
    pub fn kind(&self) -> ActionKind {
        if self.is_trivial() {
            ActionKind::Frame
        } else if self.searches() {
            ActionKind::Search
        } else if self.reads() {
            ActionKind::Read
        } else if self.polls() {
            ActionKind::Wait
        } else if self.commits() || self.is_git(&["push"]) {
            ActionKind::Commit
        } else if lists(CHORES, self.name) {
            ActionKind::Chore
        } else {
            ActionKind::Run
        }
    }

    /// The first argument after the flags.
    pub fn verb(&self) -> &'a str {
        skip_flags(self.name, self.args).first().map_or("", Word::as_str)
    }

    pub fn has_any(&self, words: &[&str]) -> bool {
        self.args.iter().any(|arg| words.contains(&arg.as_str()))
    }

    pub fn operands(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.args.iter().map(Word::as_str).filter(|arg| is_operand(arg))
    }

    pub fn is_git(&self, verbs: &[&str]) -> bool {
        self.name == "git" && verbs.contains(&self.verb())
    }

    /// Ignores case, as PowerShell does.
    pub fn is_named(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }

    /// The script of `bash -c '…'` or `pwsh -Command '…'`. A shell with no script and no file runs
    /// `input`, the text of its here-documents.
    pub fn inline_script(&self, input: &'a str) -> Option<(Dialect, &'a str)> {
        let dialect = match self.name {
            "pwsh" | "powershell" => Dialect::PowerShell,
            name if POSIX_SHELLS.contains(&name) => Dialect::Posix,
            _ => return None,
        };
        let Some(flag) = self.args.iter().position(|arg| is_script_flag(arg)) else {
            let reads_input = !input.is_empty() && self.operands_but_values(&["-o"]).is_empty();
            return reads_input.then_some((dialect, input));
        };
        // `bash -c -- 'script'` and `bash -co pipefail 'script'` are the same.
        let after_flag = self.args[flag + 1..].iter().map(Word::as_str);
        let mut scripts = after_flag.filter(|arg| is_operand(arg) && *arg != "pipefail");
        Some((dialect, scripts.next()?))
    }

    pub fn searches(&self) -> bool {
        SEARCHERS.contains(&self.name) || self.is_git(&["grep"])
    }

    pub fn reads(&self) -> bool {
        READERS.contains(&self.name)
            || self.is_git(&["status", "diff", "log", "show", "blame", "branch"])
    }

    pub fn is_interpreter(&self) -> bool {
        Language::of_interpreter(self.name).is_some()
    }

    pub fn is_trivial(&self) -> bool {
        TRIVIAL.contains(&self.name)
    }

    /// Whether the command asks if a program or a file is there.
    pub fn probes(&self) -> bool {
        lists("which command type hash test [ [[", self.path)
    }

    pub fn exit_1_is_ok(&self) -> bool {
        ANSWER_BY_EXIT_CODE.contains(&self.name) || self.is_git(&["grep", "diff"])
    }

    /// Whether the command waits, or asks after something that runs elsewhere, so the same answer
    /// again is no loop.
    pub fn polls(&self) -> bool {
        if REMOTE_CLIENTS.contains(&self.name) {
            self.operands().take(3).any(|verb| ASKING_VERBS.contains(&verb))
        } else if self.name == "tail" {
            self.operands().any(|path| path.ends_with(".log") || path.ends_with(".output"))
        } else {
            // Each step of a bisection is the same command on another commit.
            WAITERS.contains(&self.name) || self.is_git(&["bisect"])
        }
    }

    pub fn commits(&self) -> bool {
        self.is_git(&["commit"])
            || (self.name == "jj" && matches!(self.verb(), "commit" | "describe"))
    }

    pub fn writes_history(&self) -> bool {
        self.commits() || self.is_git(&["tag", "merge", "notes"])
    }

    pub fn publishes(&self) -> bool {
        matches!(self.name, "gh" | "glab")
            && self.has_any(&["create", "edit", "update", "comment", "note", "review", "merge"])
    }

    /// The file of `cat`, `head` or `sed -n`.
    pub fn file_read(&self) -> Option<&'a str> {
        if !FILE_VIEWERS.contains(&self.name) {
            return None;
        }
        // The first operand of `sed` is its script.
        let files = self.operands().skip(usize::from(self.name == "sed"));
        files.filter(|operand| operand.contains(['.', '/'])).last()
    }

    pub fn prints_its_arguments(&self) -> bool {
        matches!(self.name, "echo" | "printf" | "yes")
    }
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(variable, _)| !variable.contains('/'))
}

pub fn is_operand(word: &str) -> bool {
    !word.is_empty() && !word.starts_with('-')
}

/// A shell's `-c`, alone or in a group such as `-euc`.
fn is_script_flag(arg: &str) -> bool {
    let Some(letters) = arg.strip_prefix('-') else { return false };
    let is_group = letters.len() <= 7 && letters.bytes().all(|byte| byte.is_ascii_lowercase());
    (is_group && letters.contains('c')) || letters.eq_ignore_ascii_case("command")
}

/// Without its folder, its version or Windows's extension, and in its usual spelling.
pub fn plain_name(path: &str) -> &str {
    let mut name = file_name(path);
    if let Some((stem, extension)) = name.rsplit_once('.')
        && ["exe", "cmd", "bat"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    {
        name = stem;
    }
    if name.starts_with("python") {
        return "python";
    }
    if let Some((_, program)) =
        SYNONYMS.iter().find(|(spelling, _)| spelling.eq_ignore_ascii_case(name))
    {
        return program;
    }
    // As in `npx actionlint@latest`.
    name.split_once('@').map_or(name, |(package, _)| package)
}

/// The indexes of the words that are scripts for another shell, here or on another machine.
pub fn nested_scripts(command: &Simple) -> Vec<usize> {
    let mut scripts = Vec::new();
    let mut runner = None;
    for (index, word) in command.words.iter().enumerate() {
        let is_script = match runner {
            None => false,
            Some("ssh" | "eval" | "watch") => word.contains([' ', ';', '>']),
            Some(_) => is_script_flag(&command.words[index - 1]),
        };
        if is_script {
            scripts.push(index);
        } else if POSIX_SHELLS.iter().chain(OTHER_SCRIPT_RUNNERS).any(|one| *one == file_name(word))
        {
            runner = Some(file_name(word));
        }
    }
    scripts
}

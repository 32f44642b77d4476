//! What well-known programs do, judged from their words.

use super::checks::{BUILD_TOOLS, CHECKERS};
use super::parse::{Simple, Word};
use crate::util::text::file_name;

/// Programs that run the rest of their words, and shell keywords that precede a command.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "sudo", "env", "time", "timeout", "nice", "nohup", "command", "exec", "stdbuf", "xargs",
    "xvfb-run", "npx", "bunx", "pnpx", "uvx", "if", "then", "else", "elif", "do", "while", "until",
    "!", "{", "&",
];
/// Programs that run another after `run`, `exec` or `dlx`.
#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "uv", "poetry", "pipenv", "pdm", "hatch", "conda", "micromamba", "pixi", "rye", "bundle",
    "pnpm", "npm", "yarn", "mise", "coverage",
];
#[rustfmt::skip]
const FLAGS_WITH_VALUE: &[&str] = &[
    "-C", "-c", "-u", "-n", "-k", "-s", "--with", "--project", "--directory", "--python",
    "--prefix", "--filter", "--cwd", "--workspace", "--manifest-path", "--package",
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
    "", "cd", "pushd", "popd", "echo", "printf", "export", "set", "source", ".", "true", ":", "fi",
    "done", "}",
];
/// From these, exit code 1 means "no match" or "they differ".
const ANSWER_BY_EXIT_CODE: &[&str] = &[
    "grep", "egrep", "fgrep", "rg", "ag", "ack", "diff", "cmp", "test", "[", "[[", "pgrep", "which",
];
const WAITERS: &[&str] =
    &["sleep", "wait", "watch", "jobs", "ps", "pgrep", "squeue", "qstat", "journalctl"];
/// Clients of something that runs elsewhere, and their verbs that ask how it is doing.
const REMOTE_CLIENTS: &[&str] =
    &["gh", "glab", "kubectl", "docker", "podman", "systemctl", "gcloud", "az", "aws", "circleci"];
const ASKING_VERBS: &[&str] =
    &["status", "checks", "watch", "view", "list", "get", "ps", "logs", "wait"];
const SCRIPT_RUNNERS: &[&str] =
    &["sh", "bash", "zsh", "dash", "fish", "su", "pwsh", "powershell", "ssh", "eval", "watch"];

pub struct Program<'a> {
    pub name: &'a str,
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
            let program = Self { name: plain_name(first), args };
            match program.wrapped_words() {
                Some(inner) => words = inner,
                None => return program,
            }
        }
        Self { name: "", args: &[] }
    }

    /// The command that this program runs, if it is only a wrapper.
    fn wrapped_words(&self) -> Option<&'a [Word]> {
        let rest = skip_flags(self.args);
        let flags = &self.args[..self.args.len() - rest.len()];
        match (self.name, self.verb()) {
            // The first operand is the time allowed.
            ("timeout", _) => Some(rest.get(1..).unwrap_or_default()),
            // `command -v x` only looks a program up.
            ("command", _) if !flags.is_empty() => None,
            (name, _) if WRAPPERS.contains(&name) => Some(rest),
            // These name a script of the project's, not a program.
            ("npm" | "pnpm" | "yarn", "run") => None,
            (name, "run" | "exec" | "dlx") if RUNNERS.contains(&name) => {
                Some(skip_flags(&rest[1..]))
            }
            ("pnpm" | "yarn", verb) if CHECKERS.contains(&verb) => Some(rest),
            ("python", _) if flags.iter().any(|flag| flag == "-m") => Some(rest),
            ("python" | "php", script) if BUILD_TOOLS.contains(&file_name(script)) => Some(rest),
            _ => None,
        }
    }

    /// The first argument after the flags.
    pub fn verb(&self) -> &str {
        skip_flags(self.args).first().map_or("", Word::as_str)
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

    /// The script of `bash -c '…'`.
    pub fn inline_script(&self) -> Option<&'a str> {
        if !matches!(self.name, "sh" | "bash" | "zsh" | "dash") {
            return None;
        }
        let flag = self.args.iter().position(|arg| matches!(arg.as_str(), "-c" | "-lc" | "-ec"))?;
        self.args.get(flag + 1).map(Word::as_str)
    }

    pub fn searches(&self) -> bool {
        SEARCHERS.contains(&self.name) || self.is_git(&["grep"])
    }

    pub fn reads(&self) -> bool {
        READERS.contains(&self.name)
            || self.is_git(&["status", "diff", "log", "show", "blame", "branch"])
    }

    pub fn is_trivial(&self) -> bool {
        TRIVIAL.contains(&self.name)
    }

    pub fn exit_1_is_ok(&self) -> bool {
        ANSWER_BY_EXIT_CODE.contains(&self.name) || self.is_git(&["grep", "diff"])
    }

    /// It waits, or asks after something that runs elsewhere, so the same answer again is no loop.
    pub fn polls(&self) -> bool {
        if REMOTE_CLIENTS.contains(&self.name) {
            self.operands().take(3).any(|verb| ASKING_VERBS.contains(&verb))
        } else if self.name == "tail" {
            self.operands().any(|path| path.ends_with(".log") || path.ends_with(".output"))
        } else {
            WAITERS.contains(&self.name)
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
        let last = self.operands().skip(usize::from(self.name == "sed")).last()?;
        if last.contains(['.', '/']) { Some(last) } else { None }
    }

    pub fn prints_its_arguments(&self) -> bool {
        self.is_named(&["echo", "printf", "yes", "write-output"])
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(variable, _)| !variable.contains('/'))
}

pub fn is_operand(word: &str) -> bool {
    !word.is_empty() && !word.starts_with('-')
}

/// Without its folder, Python's version, or the `g` of GNU's tools on macOS.
fn plain_name(path: &str) -> &str {
    match file_name(path).trim_end_matches(".exe") {
        "gsed" => "sed",
        "gawk" => "awk",
        name if name.starts_with("python") => "python",
        name => name,
    }
}

pub fn skip_flags(mut args: &[Word]) -> &[Word] {
    while let [flag, rest @ ..] = args
        && flag.starts_with(['-', '+'])
    {
        let takes_value = FLAGS_WITH_VALUE.contains(&flag.as_str());
        args = if takes_value { rest.get(1..).unwrap_or_default() } else { rest };
    }
    args
}

/// The indexes of the words that are scripts for another shell, here or on another machine.
pub fn nested_scripts(command: &Simple) -> Vec<usize> {
    let mut scripts = Vec::new();
    let mut runner = None;
    for (index, word) in command.words.iter().enumerate() {
        let is_script = match runner {
            None => false,
            Some("ssh" | "eval" | "watch") => word.contains([' ', ';', '>']),
            Some(_) => {
                let flag = command.words[index - 1].as_str();
                matches!(flag, "-c" | "-lc" | "-ec" | "-ic" | "-xc" | "-Command")
            }
        };
        if is_script {
            scripts.push(index);
        } else if SCRIPT_RUNNERS.contains(&file_name(word)) {
            runner = Some(file_name(word));
        }
    }
    scripts
}

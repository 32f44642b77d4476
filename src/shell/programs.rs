//! What well-known programs do, judged from their words.

use super::checks::{BUILD_TOOLS, CHECKERS};
use super::parse::{Simple, Word};
use crate::model::tool::ChangedFile;
use crate::util::text::file_name;

fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

/// Programs that run the rest of their words, and shell keywords that precede a command.
const WRAPPERS: &str = "sudo env time timeout nice nohup command exec stdbuf xargs xvfb-run npx bunx pnpx uvx \
    if then else elif do while until ! { &";
const RUNNERS: &str =
    "uv poetry pipenv pdm hatch conda micromamba pixi rye bundle pnpm npm yarn mise coverage";
const FLAGS_WITH_VALUE: &str = "-C -c -u -n -k -s --with --project --directory --python --prefix --filter --cwd \
    --workspace --manifest-path --package";
const SEARCHERS: &str = "grep egrep fgrep rg ag ack find fd";
const READERS: &str =
    "cat head tail less nl sed awk ls tree wc stat file bat cut sort uniq tr jq diff pwd";

pub struct Program<'a> {
    pub name: &'a str,
    pub args: &'a [Word],
}

impl<'a> Program<'a> {
    /// The program that really runs, behind assignments and wrappers.
    pub fn of(command: &'a Simple) -> Self {
        let mut words = command.words.as_slice();
        loop {
            let [first, args @ ..] = words else { return Self { name: "", args: words } };
            let name = file_name(first).trim_end_matches(".exe");
            let name = if name.starts_with("python") { "python" } else { name };
            let rest = skip_flags(args);
            let verb = rest.first().map_or("", Word::as_str);
            words = match (name, verb) {
                _ if first.split_once('=').is_some_and(|(variable, _)| !variable.contains('/')) => {
                    args
                }
                ("timeout", _) => rest.get(1..).unwrap_or_default(),
                ("command", _) if rest.len() < args.len() => return Self { name, args },
                _ if among(WRAPPERS, name) => rest,
                ("npm" | "pnpm" | "yarn", "run") => return Self { name, args },
                (_, "run" | "exec" | "dlx") if among(RUNNERS, name) => skip_flags(&rest[1..]),
                ("pnpm" | "yarn", _) if CHECKERS.contains(&verb) => rest,
                ("python", _)
                    if args.iter().take(args.len() - rest.len()).any(|flag| flag == "-m") =>
                {
                    rest
                }
                ("python" | "php", _) if BUILD_TOOLS.contains(&file_name(verb)) => rest,
                _ => return Self { name, args },
            };
        }
    }

    pub fn verb(&self) -> &str {
        skip_flags(self.args).first().map_or("", Word::as_str)
    }

    fn has(&self, flags: &str) -> bool {
        self.args.iter().any(|arg| among(flags, arg))
    }

    fn operands(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.args.iter().map(Word::as_str).filter(|arg| !arg.starts_with('-') && !arg.is_empty())
    }

    /// The script of `bash -c '…'`.
    pub fn inline_script(&self) -> Option<&'a str> {
        let flag = self.args.iter().position(|arg| matches!(arg.as_str(), "-c" | "-lc" | "-ec"));
        self.args.get(flag.filter(|_| among("sh bash zsh dash", self.name))? + 1).map(Word::as_str)
    }

    pub fn searches(&self) -> bool {
        among(SEARCHERS, self.name) || self.name == "git" && self.verb() == "grep"
    }

    pub fn reads(&self) -> bool {
        among(READERS, self.name)
            || self.name == "git" && among("status diff log show blame branch", self.verb())
    }

    /// Commands that frame the real one.
    pub fn is_trivial(&self) -> bool {
        among("cd pushd popd echo printf export set source . true : fi done }", self.name)
            || self.name.is_empty()
    }

    /// Exit 1 is an answer here ("no match", "they differ"), not a failure.
    pub fn exit_1_is_ok(&self) -> bool {
        among("grep egrep fgrep rg ag ack diff cmp test [ [[ pgrep which", self.name)
            || self.name == "git" && among("grep diff", self.verb())
    }

    /// Waits, or asks after something that runs elsewhere: the same answer again is no loop.
    pub fn polls(&self) -> bool {
        let asks = || {
            self.operands()
                .take(3)
                .any(|it| among("status checks watch view list get ps logs wait", it))
        };
        among("sleep wait watch jobs ps pgrep squeue qstat journalctl", self.name)
            || among("gh glab kubectl docker podman systemctl gcloud az aws circleci", self.name)
                && asks()
            || self.name == "tail"
                && self.operands().any(|it| it.ends_with(".log") || it.ends_with(".output"))
    }

    pub fn commits(&self) -> bool {
        self.name == "git" && self.verb() == "commit"
            || self.name == "jj" && among("commit describe", self.verb())
    }

    pub fn writes_history(&self) -> bool {
        self.commits() || self.name == "git" && among("tag merge notes", self.verb())
    }

    pub fn publishes(&self) -> bool {
        among("gh glab", self.name) && self.has("create edit update comment note review merge")
    }

    /// The file of `cat`, `head` or `sed -n`.
    pub fn file_read(&self) -> Option<&'a str> {
        let last =
            self.operands().last().filter(|_| among("cat head tail less nl bat sed", self.name))?;
        (last.contains(['.', '/']) && (self.name != "sed" || self.operands().count() > 1))
            .then_some(last)
    }

    pub fn prints_its_arguments(&self) -> bool {
        among("echo printf yes write-output", &self.name.to_ascii_lowercase())
    }

    pub fn stores_its_input(&self) -> bool {
        among(
            "tee sponge dd patch ed ex out-file set-content add-content",
            &self.name.to_ascii_lowercase(),
        ) || self.name == "git" && among("apply am", self.verb())
    }

    fn edits_in_place(&self) -> bool {
        let is_the_flag =
            |arg: &Word| arg.strip_prefix('-').is_some_and(|flags| is_cluster(flags, 'i'));
        among("sed perl", self.name)
            && (self.args.iter().any(is_the_flag) || self.has("--in-place"))
    }

    /// The arguments that hold text for a file: an editing script, or code that writes one.
    pub fn text_for_a_file(&self, output_reaches_a_file: bool) -> &'a [Word] {
        let args = self.args;
        if among("set-content add-content new-item", &self.name.to_ascii_lowercase()) {
            let after_flag = args.iter().position(|arg| arg.eq_ignore_ascii_case("-value"));
            let is_positional = args.len() > 1 && !self.name.eq_ignore_ascii_case("new-item");
            let start = after_flag.map(|at| at + 1).or(is_positional.then_some(1));
            return &args[start.unwrap_or(args.len())..];
        }
        let takes_code = among("sed awk jq yq perl python node ruby php bun", self.name);
        let writes = output_reaches_a_file
            || self.edits_in_place()
            || self.has("-i") && among("awk yq", self.name)
            || args.iter().any(|arg| code_writes(arg) || arg.contains("file="));
        if !takes_code || !writes {
            return &[];
        }
        let is_code_flag = |arg: &Word| among("-c -e -E -r -pe -ne -pie --eval --expression", arg);
        let after_flags: Vec<_> =
            (1..args.len()).filter(|at| is_code_flag(&args[at - 1])).collect();
        let first_operand = args.iter().position(|arg| !arg.starts_with('-') && !arg.is_empty());
        match (after_flags.first(), after_flags.last(), first_operand) {
            (Some(&first), Some(&last), _) => &args[first..=last],
            (_, _, Some(at)) if among("sed awk jq yq", self.name) && !self.has("-n") => {
                &args[at..=at]
            }
            (_, _, Some(at)) if among("jq yq", self.name) => &args[at..],
            _ => &[],
        }
    }

    pub fn files_changed(&self, document: &str) -> Vec<ChangedFile> {
        let last_operand = || self.operands().last().map(ChangedFile::from).into_iter().collect();
        match self.name {
            _ if self.edits_in_place() => last_operand(),
            "tee" => self.operands().map(ChangedFile::from).collect(),
            "cp" | "mv" => last_operand(),
            "patch" => vec![ChangedFile::Unknown],
            "git"
                if among("apply restore revert", self.verb()) && !self.has("--check --staged") =>
            {
                vec![ChangedFile::Unknown]
            }
            "git" if self.verb() == "checkout" => {
                self.operands().filter(|it| has_extension(it)).map(ChangedFile::from).collect()
            }
            "python" | "node" | "ruby"
                if code_writes(document) || self.args.iter().any(|it| code_writes(it)) =>
            {
                vec![ChangedFile::Unknown]
            }
            _ => vec![],
        }
    }
}

fn has_extension(path: &str) -> bool {
    file_name(path)
        .rsplit_once('.')
        .is_none_or(|(_, it)| it.bytes().all(|b| b.is_ascii_alphabetic()))
        && path.contains('.')
}

/// Whether a group of short flags, such as `pi` or `i.bak`, has this letter.
fn is_cluster(flags: &str, letter: char) -> bool {
    flags.split('.').next().is_some_and(|letters| letters.len() <= 3 && letters.contains(letter))
}

pub fn skip_flags(mut args: &[Word]) -> &[Word] {
    while let [flag, rest @ ..] = args
        && flag.starts_with(['-', '+'])
    {
        args = if among(FLAGS_WITH_VALUE, flag) { rest.get(1..).unwrap_or_default() } else { rest };
    }
    args
}

fn code_writes(code: &str) -> bool {
    [".write(", ".write_text(", ".writelines(", "writeFile"].iter().any(|call| code.contains(call))
        && !code.contains("stdout.write(")
}

/// The indexes of the words that are scripts for another shell, here or on another machine.
pub fn nested_scripts(command: &Simple) -> Vec<usize> {
    let mut scripts = Vec::new();
    let mut runner = "";
    for (index, word) in command.words.iter().enumerate() {
        let is_script = match runner {
            "" => false,
            "ssh" | "eval" | "watch" => word.contains([' ', ';', '>']),
            _ => among("-c -lc -ec -ic -xc -Command", &command.words[index - 1]),
        };
        if is_script {
            scripts.push(index);
        } else if among("sh bash zsh dash fish su pwsh powershell ssh eval watch", file_name(word))
        {
            runner = file_name(word);
        }
    }
    scripts
}

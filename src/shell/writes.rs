//! Which files a program changes by itself, and which of its arguments go into them.

use std::sync::Arc;

use super::programs::{Program, is_operand};
use super::rewrites;
use crate::model::action::{Change, How, Rewrite, code_writes};
use crate::model::filename;
use crate::model::tool::{ChangedFile, Tool};
use crate::util::sh::syntax::Word;
use crate::util::text::{file_name, lists};

const MAX_FILES_WITH_TEXT: usize = 10;
const INPUT_STORERS: &[&str] =
    &["tee", "sponge", "dd", "patch", "ed", "ex", "out-file", "set-content", "add-content"];
const TAKE_CODE: &[&str] =
    &["sed", "awk", "jq", "yq", "perl", "python", "node", "ruby", "php", "bun"];
const CODE_FLAGS: &[&str] =
    &["-c", "-e", "-E", "-r", "-pe", "-ne", "-pie", "--eval", "--expression"];
/// What stands before the path of a file that a script opens.
const PATH_LEADS: &[&str] = &["open(", "Path(", "FileSync(", "p = ", "p=", "path = ", "path="];

impl<'a> Program<'a> {
    /// `input` is the text of its here-documents.
    pub fn changes(&self, input: &str) -> Vec<Change> {
        match self.name {
            "sed" | "perl" if self.edits_in_place() => {
                let (scripts, files) = self.scripts_and_files();
                with_rewrite(
                    named_or_unknown(files, How::Edited),
                    rewrites::of_sed(&scripts).as_ref(),
                )
            }
            "cp" | "mv" => self.copies(),
            "rm" => each(self.operands(), How::Removed),
            "touch" | "mkdir" => {
                let is_new = self.name == "mkdir" && !self.has_any(&["-p", "--parents", "-pv"]);
                let made = each(self.operands(), How::Made).into_iter();
                made.map(|change| Change { is_new, ..change }).collect()
            }
            "tee" if input.is_empty() => each(self.operands(), How::Captured),
            "tee" => {
                let rewrite = Rewrite::new(self.has_any(&["-a", "--append"]).then_some(""), input);
                with_rewrite(each(self.operands(), How::of_writing(input)), Some(&rewrite))
            }
            "git" => self.changes_by_git(),
            "patch" if !self.has_any(&["--dry-run"]) => unknown(),
            "apply_patch" => {
                let actions = Tool::patch(self.name, input).actions;
                actions.into_iter().flat_map(|action| action.changes).collect()
            }
            "sd" => each(self.operands().skip(2), How::Edited),
            "awk" if self.has_any(&["inplace"]) => each(self.operands().last(), How::Edited),
            "jscodeshift" => unknown(),
            "ast-grep" | "sg" if self.has_any(&["-U", "--update-all"]) => unknown(),
            "find" | "fd" if self.executed().is_some_and(|program| program.edits_in_place()) => {
                if self.name_pattern().is_none_or(filename::is_code) {
                    unknown()
                } else {
                    Vec::new()
                }
            }
            "python" | "node" | "ruby" => {
                let mut code = self.args.iter().map(Word::as_str).chain([input]);
                code.find(|code| code_writes(code)).map(changes_by_script).unwrap_or_default()
            }
            _ if self.is_named(&["set-content", "add-content", "out-file"]) => {
                each(self.powershell_path(), How::Edited)
            }
            _ if self.is_named(&["new-item"]) => each(self.powershell_path(), How::Made),
            _ if self.path.contains("::WriteAll") => unknown(),
            _ => Vec::new(),
        }
    }

    /// The command that a search runs on each file that it finds.
    pub fn executed(&self) -> Option<Self> {
        let flag = self.args.iter().position(|arg| is_exec_flag(self.name, arg))?;
        Some(Self::of_words(&self.args[flag + 1..]))
    }

    /// The pattern after `find -name`.
    pub fn name_pattern(&self) -> Option<&'a str> {
        self.args.windows(2).find(|pair| pair[0] == *"-name").map(|pair| pair[1].as_str())
    }

    /// The operands of `sed -i` or `perl -i`.
    fn scripts_and_files(&self) -> (Vec<&'a str>, Vec<&'a str>) {
        let mut scripts = Vec::new();
        let mut files = Vec::new();
        let mut follows_flag = false;
        for arg in self.args {
            if follows_flag
                || (is_operand(arg) && scripts.is_empty() && !self.gives_script_by_flag())
            {
                scripts.push(arg.as_str());
            } else if is_operand(arg) {
                files.push(arg.as_str());
            }
            follows_flag = self.is_script_flag(arg);
        }
        (scripts, files)
    }

    fn gives_script_by_flag(&self) -> bool {
        self.args.iter().any(|arg| self.is_script_flag(arg))
    }

    fn is_script_flag(&self, arg: &str) -> bool {
        let ends_a_group = self.name == "perl" && arg.starts_with('-') && arg.ends_with('e');
        ends_a_group || lists("-e -f --expression", arg)
    }

    /// The operands, less the values of these flags.
    pub fn operands_but_values(&self, flags: &[&str]) -> Vec<&'a str> {
        let is_value =
            |at: usize| self.args[..at].last().is_some_and(|flag| flags.contains(&&**flag));
        let args = self.args.iter().map(Word::as_str).enumerate();
        args.filter(|(at, arg)| is_operand(arg) && !is_value(*at)).map(|(_, arg)| arg).collect()
    }

    /// For `cp` and its like.
    pub fn sources_and_destination(&self) -> Option<(Vec<&'a str>, &'a str)> {
        if let Some(folder) = self.target_folder() {
            return Some((self.operands_but_values(&["-t"]), folder));
        }
        let mut operands: Vec<_> = self.operands().collect();
        if self.name == "git" {
            operands.drain(..=operands.iter().position(|word| *word == "mv")?);
        }
        let destination = operands.pop()?;
        Some((operands, destination))
    }

    /// The folder of `cp -t FOLDER`.
    fn target_folder(&self) -> Option<&'a str> {
        let pairs = self.args.windows(2);
        let mut short = pairs.filter(|pair| pair[0] == *"-t" && self.name != "rsync");
        let long = || self.args.iter().find_map(|arg| arg.strip_prefix("--target-directory="));
        short.next().map(|pair| pair[1].as_str()).or_else(long)
    }

    fn copies(&self) -> Vec<Change> {
        let Some((sources, destination)) = self.sources_and_destination() else {
            return Vec::new();
        };
        let is_folder = destination.ends_with(['/', '.'])
            || sources.len() > 1
            || self.target_folder().is_some();
        let mut changes = Vec::new();
        for source in &sources {
            let name = if is_folder { file_name(source) } else { "" };
            let path = filename::join(destination, name);
            changes.push(Change::new(
                path,
                if self.name == "cp" { How::Written } else { How::Edited },
            ));
        }
        if self.name != "cp" {
            changes.extend(each(sources, How::MovedAway));
        }
        changes
    }

    fn changes_by_git(&self) -> Vec<Change> {
        let files = self.operands().skip_while(|word| *word != self.verb()).skip(1);
        match self.verb() {
            _ if self.has_any(&[
                "--check",
                "--stat",
                "--numstat",
                "--staged",
                "--cached",
                "--abort",
                "-b",
            ]) =>
            {
                Vec::new()
            }
            "checkout" => {
                let (paths, others): (Vec<_>, Vec<_>) =
                    files.partition(|word| filename::has_extension(word) || *word == ".");
                let is_of_another_commit = others.first().is_some_and(|first| *first != "HEAD");
                each(paths, if is_of_another_commit { How::Edited } else { How::Restored })
            }
            "restore" => each(files, How::Restored),
            "rm" => each(files, How::Removed),
            "mv" => self.copies(),
            "apply" | "am" | "revert" | "cherry-pick" => unknown(),
            _ => Vec::new(),
        }
    }

    fn powershell_path(&self) -> Option<&'a str> {
        let mut args = self.args.iter().map(|arg| arg.to_ascii_lowercase());
        if let Some(flag) = args.position(|arg| lists("-path -filepath -literalpath", &arg)) {
            return self.args.get(flag + 1).map(Word::as_str);
        }
        let mut is_a_value = false;
        for arg in self.args {
            if is_operand(arg) && !is_a_value {
                return Some(arg);
            }
            is_a_value = lists("-encoding -value -itemtype", &arg.to_ascii_lowercase());
        }
        None
    }

    pub fn stores_its_input(&self) -> bool {
        self.is_named(INPUT_STORERS) || self.is_git(&["apply", "am"])
    }

    pub fn edits_in_place(&self) -> bool {
        matches!(self.name, "sed" | "perl") && self.args.iter().any(|arg| is_in_place_flag(arg))
    }

    /// The arguments that hold text for a file: an editing script, or code that writes one.
    pub fn text_for_a_file(&self, output_reaches_a_file: bool) -> &'a [Word] {
        if self.is_named(&["set-content", "add-content", "new-item"]) {
            self.powershell_value()
        } else if self.name == "sd" {
            // The last operand is the file.
            self.args
                .split_last()
                .map_or(&[], |(_, pattern_and_replacement)| pattern_and_replacement)
        } else if let Some(program) = self.executed() {
            program.text_for_a_file(output_reaches_a_file)
        } else if TAKE_CODE.contains(&self.name) && (output_reaches_a_file || self.code_may_write())
        {
            self.code()
        } else {
            &[]
        }
    }

    fn powershell_value(&self) -> &'a [Word] {
        match self.args.iter().position(|arg| arg.eq_ignore_ascii_case("-value")) {
            Some(flag) => &self.args[flag + 1..],
            None if self.is_named(&["new-item"]) => &[],
            // The value follows the path.
            None => self.args.get(1..).unwrap_or_default(),
        }
    }

    fn code_may_write(&self) -> bool {
        self.edits_in_place()
            || (matches!(self.name, "awk" | "yq") && self.has_any(&["-i"]))
            || (self.name == "awk"
                && self.args.iter().any(|arg| arg.contains("> \"") || arg.contains(">\"")))
            || self.args.iter().any(|arg| code_writes(arg) || arg.contains("file="))
    }

    /// The arguments from the first piece of code to the last.
    fn code(&self) -> &'a [Word] {
        let args = self.args;
        let after_flags: Vec<_> = (1..args.len())
            .filter(|index| CODE_FLAGS.contains(&args[index - 1].as_str()))
            .collect();
        if let (Some(&first), Some(&last)) = (after_flags.first(), after_flags.last()) {
            return &args[first..=last];
        }
        let Some(first_operand) = args.iter().position(|arg| is_operand(arg)) else { return &[] };
        match self.name {
            // With `-n`, `sed` only picks lines, while `jq` builds its output from its arguments.
            "sed" | "awk" | "jq" | "yq" if !self.has_any(&["-n"]) => {
                &args[first_operand..=first_operand]
            }
            "jq" | "yq" => &args[first_operand..],
            _ => &[],
        }
    }
}

/// The flag after which a search runs a command on each file that it finds.
fn is_exec_flag(program: &str, arg: &str) -> bool {
    matches!((program, arg), ("find", "-exec" | "-execdir") | ("fd", "-x" | "-X" | "--exec"))
}

/// Also in a group of short flags, such as `-pi`, and with a suffix, as in `-i.bak`.
fn is_in_place_flag(arg: &str) -> bool {
    let Some(flags) = arg.strip_prefix('-') else { return false };
    let letters = flags.split('.').next().unwrap_or(flags);
    arg.starts_with("--in-place") || (letters.len() <= 3 && letters.contains('i'))
}

pub fn each<'a>(paths: impl IntoIterator<Item = &'a str>, how: How) -> Vec<Change> {
    paths.into_iter().map(|path| Change::new(path, how)).collect()
}

fn unknown() -> Vec<Change> {
    vec![Change::new(ChangedFile::Unknown, How::Edited)]
}

fn named_or_unknown(paths: Vec<&str>, how: How) -> Vec<Change> {
    if paths.is_empty() { unknown() } else { each(paths, how) }
}

/// A script that names one file changes that one. Of several, it may only read some.
fn changes_by_script(code: &str) -> Vec<Change> {
    let mut paths = Vec::new();
    for (start, quote) in code.match_indices(['\'', '"']) {
        if PATH_LEADS.iter().any(|lead| code[..start].ends_with(lead))
            && let Some((path, _)) = code[start + 1..].split_once(quote)
            && filename::has_extension(path)
            && !path.contains(|c: char| c.is_whitespace() || "{*:".contains(c))
            && !paths.contains(&path)
            && paths.len() < 20
        {
            paths.push(path);
        }
    }
    if paths.is_empty() && (code.contains("tempfile") || code.contains("tmpdir(")) {
        return Vec::new();
    }
    let mut outside_scratch = paths.iter().filter(|path| !path.starts_with("/tmp/"));
    if paths.len() > 1 && outside_scratch.any(|path| filename::is_code(path)) {
        paths.clear();
    }
    with_rewrite(named_or_unknown(paths, How::Edited), rewrites::of_script(code).as_ref())
}

pub fn with_rewrite(mut changes: Vec<Change>, rewrite: Option<&Rewrite>) -> Vec<Change> {
    let shared = rewrite.cloned().map(Arc::new);
    for change in changes.iter_mut().take(MAX_FILES_WITH_TEXT) {
        change.rewrite.clone_from(&shared);
    }
    changes
}

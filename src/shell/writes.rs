//! Which files a program changes by itself, and which of its arguments go into them.

use super::parse::Word;
use super::programs::{Program, is_operand};
use crate::model::tool::ChangedFile;
use crate::util::text::file_name;

const INPUT_STORERS: &[&str] =
    &["tee", "sponge", "dd", "patch", "ed", "ex", "out-file", "set-content", "add-content"];
const TAKE_CODE: &[&str] =
    &["sed", "awk", "jq", "yq", "perl", "python", "node", "ruby", "php", "bun"];
const CODE_FLAGS: &[&str] =
    &["-c", "-e", "-E", "-r", "-pe", "-ne", "-pie", "--eval", "--expression"];
const WRITING_CALLS: &[&str] =
    &[".write(", ".write_text(", ".writelines(", "writeFile", "file_put_contents("];

impl<'a> Program<'a> {
    /// `input` is the text of its here-documents.
    pub fn files_changed(&self, input: &str) -> Vec<ChangedFile> {
        if self.edits_in_place() || matches!(self.name, "cp" | "mv") {
            self.operands().last().map(ChangedFile::from).into_iter().collect()
        } else if self.name == "tee" {
            self.operands().map(ChangedFile::from).collect()
        } else if self.is_git(&["checkout"]) {
            self.operands().filter(|word| names_a_file(word)).map(ChangedFile::from).collect()
        } else if self.changes_unknown_files(input) {
            vec![ChangedFile::Unknown]
        } else {
            Vec::new()
        }
    }

    fn changes_unknown_files(&self, input: &str) -> bool {
        match self.name {
            "patch" => true,
            "git" => {
                self.is_git(&["apply", "restore", "revert"])
                    && !self.has_any(&["--check", "--staged"])
            }
            "python" | "node" | "ruby" => {
                code_writes(input) || self.args.iter().any(|arg| code_writes(arg))
            }
            _ => false,
        }
    }

    pub fn stores_its_input(&self) -> bool {
        self.is_named(INPUT_STORERS) || self.is_git(&["apply", "am"])
    }

    fn edits_in_place(&self) -> bool {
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
        } else if let Some(exec) = self.args.iter().position(|arg| is_exec_flag(self.name, arg)) {
            Program::of_words(&self.args[exec + 1..]).text_for_a_file(output_reaches_a_file)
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

/// Tells `a.py` from a branch such as `release-1.2`.
fn names_a_file(word: &str) -> bool {
    match file_name(word).rsplit_once('.') {
        Some((_, extension)) => extension.bytes().all(|byte| byte.is_ascii_alphabetic()),
        None => word.contains('.'),
    }
}

/// Also in a group of short flags, such as `-pi`, and with a suffix, as in `-i.bak`.
fn is_in_place_flag(arg: &str) -> bool {
    let Some(flags) = arg.strip_prefix('-') else { return false };
    let letters = flags.split('.').next().unwrap_or(flags);
    arg == "--in-place" || (letters.len() <= 3 && letters.contains('i'))
}

fn code_writes(code: &str) -> bool {
    WRITING_CALLS.iter().any(|call| code.contains(call)) && !code.contains("stdout.write(")
}

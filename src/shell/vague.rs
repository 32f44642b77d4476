//! The files that a command may change, beyond those that count as its edits. Only rules read
//! these, so that a file too many costs no wrong receipt.

use std::sync::Arc;

use super::programs::{Program, is_operand};
use super::writes::each;
use crate::model::action::{Change, How};
use crate::model::filename;
use crate::util::sh::syntax::{Simple, Word};
use crate::util::text::file_name;

/// Programs, and their flags whose value is a file that they write.
const OUTPUT_FLAGS: &[(&str, &[&str])] = &[
    ("curl", &["-o", "--output"]),
    ("wget", &["-O", "--output-document"]),
    ("sort", &["-o", "--output"]),
    ("dd", &["of"]),
];

/// `input` is the text of the command's here-documents. `feeder` is the command piped into it.
pub fn changes(
    command: &Simple,
    program: &Program,
    input: &str,
    feeder: Option<&Simple>,
) -> Vec<Change> {
    let mut changes = each(command.side_outputs.iter().map(String::as_str), How::Captured);
    changes.extend(program.vague_changes(input));
    if let Some(feeder) = feeder
        && command.words.iter().any(|word| word == "xargs")
        && let Some(how) = program.how_it_changes_operands()
    {
        changes.extend(Program::of(feeder).listed_files().into_iter().map(|p| Change::new(p, how)));
    }
    changes
}

impl<'a> Program<'a> {
    fn vague_changes(&self, input: &str) -> Vec<Change> {
        match self.name {
            "find" => self.changes_by_find(),
            "truncate" => each(self.operands_but_values(&["-s", "--size", "-r"]), How::Edited),
            "shred" | "rmdir" | "trash" | "rimraf" => each(self.operands(), How::Removed),
            "sponge" | "ed" | "ex" | "dos2unix" => each(self.operands(), How::Edited),
            "yq" if self.has_any(&["-i", "--inplace"]) => each(self.operands().last(), How::Edited),
            "cp" | "mv" | "ln" | "install" | "rsync" | "scp" => self.destinations(),
            "patch" if !self.has_any(&["--dry-run"]) => {
                [changes_in_diff(input), each(self.operands().next(), How::Edited)].concat()
            }
            "git" => self.vague_changes_by_git(input),
            _ if self.is_named(&["clear-content"]) => each(self.operands(), How::Edited),
            _ => each(self.output_files(), How::Written),
        }
    }

    fn changes_by_find(&self) -> Vec<Change> {
        let changes_what_it_finds = self.has_any(&["-delete"])
            || self.executed().is_some_and(|program| program.how_it_changes_operands().is_some());
        if !changes_what_it_finds {
            return Vec::new();
        }
        self.listed_files().into_iter().map(|path| Change::new(path, How::Edited)).collect()
    }

    fn vague_changes_by_git(&self, input: &str) -> Vec<Change> {
        let args = self.args.iter().map(Word::as_str);
        match self.verb() {
            _ if self.has_any(&["--check", "--stat", "--numstat", "--dry-run", "-n"]) => Vec::new(),
            "checkout" => each(args.skip_while(|arg| *arg != "--").skip(1), How::Restored),
            "clean" => {
                each(self.operands().skip_while(|word| *word != "clean").skip(1), How::Removed)
            }
            "apply" | "am" => changes_in_diff(input),
            _ => Vec::new(),
        }
    }

    /// The last operand may be a file or a folder, so both readings count, unless it is named as a
    /// file is.
    fn destinations(&self) -> Vec<Change> {
        let Some((sources, destination)) = self.sources_and_destination() else {
            return Vec::new();
        };
        let inside = sources.iter().map(|source| file_name(source.trim_end_matches('/')));
        let name = destination.rsplit('/').next().unwrap_or_default().trim_start_matches('.');
        let is_a_file = sources.len() == 1 && name.contains('.') && !name.ends_with(".d");
        let paths = inside.filter(|_| !is_a_file).map(|name| filename::join(destination, name));
        paths.chain([destination.into()]).map(|path| Change::new(path, How::Written)).collect()
    }

    fn output_files(&self) -> Vec<&'a str> {
        let Some((_, flags)) = OUTPUT_FLAGS.iter().find(|(name, _)| *name == self.name) else {
            return Vec::new();
        };
        // A short flag may end a group, as in `curl -sSLo`.
        let is_output_flag = |arg: &str| {
            let ends_group = |flag: &&str| flag.len() == 2 && arg.ends_with(&flag[1..]);
            let is_short = arg.starts_with('-') && !arg.starts_with("--");
            flags.contains(&arg) || (is_short && flags.iter().any(ends_group))
        };
        let mut files = Vec::new();
        for (at, arg) in self.args.iter().enumerate() {
            match arg.split_once('=') {
                Some((flag, file)) if flags.contains(&flag) => files.push(file),
                None if is_output_flag(arg) => {
                    files.extend(self.args.get(at + 1).map(Word::as_str));
                }
                _ => {}
            }
        }
        files
    }

    /// `None` for a program that leaves the files among its operands as they are.
    fn how_it_changes_operands(&self) -> Option<How> {
        match self.name {
            "rm" | "shred" => Some(How::Removed),
            "truncate" => Some(How::Edited),
            _ => self.edits_in_place().then_some(How::Edited),
        }
    }

    /// The files whose names it prints, as patterns.
    fn listed_files(&self) -> Vec<String> {
        if self.name != "find" {
            let is_path = |word: &&str| !self.searches() || word.contains('/');
            return self.operands().filter(is_path).map(String::from).collect();
        }
        let name = self.name_pattern().unwrap_or("*");
        let folders = self.args.iter().take_while(|arg| is_operand(arg));
        folders.map(|folder| filename::join(folder, &format!("**/{name}"))).collect()
    }
}

/// A file's lines go with its new name, which comes second.
fn changes_in_diff(diff: &str) -> Vec<Change> {
    let mut changes = Vec::new();
    for line in diff.lines() {
        if let Some(header) = line.strip_prefix("+++ ").or(line.strip_prefix("--- ")) {
            let path = header.split('\t').next().unwrap_or(header);
            let path = path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(path);
            changes.extend(each([path], How::Edited));
        } else if let Some(change) = changes.last_mut() {
            Arc::make_mut(change.rewrite.get_or_insert_default()).add_patch_line(line);
        }
    }
    changes
}

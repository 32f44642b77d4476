//! The code that the session has changed, and which of it no check has passed on since.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::place::{self, Location, Place};
use super::reach::Reach;
use crate::model::action::{Action, Change, How};
use crate::model::filename;
use crate::model::tool::{ChangedFile, Findings};
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;
use crate::util::text::{LABEL_CHARS, file_name};

const MAX_FILES: usize = 16;
const MAX_MADE: usize = 32;
const MAX_CHANGES_OF_AN_ACTION: usize = 100;
/// How agents name what they write only to try something, when they put it at a project's top.
const SCRATCH_NAMES: [&str; 8] =
    ["repro_", "repro.", "reproduc", "debug_", "scratch", "tmp_", "temp_", "_tmp"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Edits {
    /// Counts the changes to code, so that a check can be told from the edits that followed it.
    pub serial: u32,
    /// The files of code that have changed, the latest last.
    files: VecDeque<Edit>,
    /// Hashes of the paths that the session has made or written whole.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    made: VecDeque<u32>,
    /// The paths in `made` that are scripts which rewrite other files.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    patchers: VecDeque<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Edit {
    /// As it may be stored. `None` once a check has passed on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unchecked: Option<ChangedFile>,
    serial: u32,
    /// Hashes of its path, of its folders that the session made, and of its part of the project.
    path: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    made_in: Vec<u32>,
    part: Option<u32>,
}

pub struct Edited<'a> {
    pub change: &'a Change,
    /// From the project's root, if it lies in the project.
    pub path: String,
    /// The session made the file.
    pub is_own: bool,
}

impl Edits {
    /// Takes in what an action changed. Returns its changes to code.
    pub fn add<'a>(
        &mut self,
        action: &'a Action,
        place: &Place,
        findings: &mut Findings,
    ) -> Vec<Edited<'a>> {
        let mut edited = Vec::new();
        if self.runs_a_patcher(action, place) {
            self.add_unknown(findings);
        }
        let changes = action.changes.iter().filter(|change| change.how != How::MovedAway);
        for change in changes.take(MAX_CHANGES_OF_AN_ACTION) {
            let Some(path) = change.file.path() else {
                if place.locate(&action.folder, "") != Location::Scratch {
                    self.add_unknown(findings);
                }
                continue;
            };
            let location = place.locate(&action.folder, path);
            let key = key_of(action, path, &location);
            // A long path is stored without its start, and would then not match its short form.
            let stays_whole = filename::is_absolute(path) && path.len() <= LABEL_CHARS;
            let name = match &location {
                Location::Project(inside) if !stays_whole => inside.clone(),
                _ => path.to_owned(),
            };
            if change.how == How::Removed && (self.discard(key) || self.discard_matching(&location))
            {
                edited.push(Edited { change, path: location.path().into(), is_own: true });
                findings.discarded.push(name);
                continue;
            }
            let is_new = self.note_making(change, key);
            if location == Location::Scratch || change.how == How::Made {
                continue;
            }
            let file = ChangedFile::from(name);
            if self.is_code(change, &location, is_new) {
                self.add_code(&file, change.how, &location);
                edited.push(Edited { change, path: location.path().into(), is_own: is_new });
            }
            if !findings.changed.contains(&file) {
                findings.changed.push(file);
            }
        }
        edited
    }

    /// For a state of format 1, which kept only the names.
    pub fn add_unchecked(&mut self, file: &ChangedFile) {
        self.push(file, file.path().map(hash), None, Vec::new());
    }

    /// A check that began at `serial` has passed.
    pub fn vouch(&mut self, reach: &Reach, serial: u32) {
        for edit in &mut self.files {
            if edit.serial <= serial && reach.takes_in(edit.path, edit.part) {
                edit.unchecked = None;
            }
        }
    }

    /// Whether any code has changed after `serial`, and is still so.
    pub fn any_since(&self, serial: u32) -> bool {
        self.files.iter().any(|edit| edit.serial > serial)
    }

    pub fn unchecked(&self) -> Vec<ChangedFile> {
        self.files.iter().filter_map(|edit| edit.unchecked.clone()).collect()
    }

    pub fn forget_text(&mut self) {
        for file in self.files.iter_mut().filter_map(|edit| edit.unchecked.as_mut()) {
            *file = ChangedFile::Unknown;
        }
    }

    fn runs_a_patcher(&self, action: &Action, place: &Place) -> bool {
        if self.patchers.is_empty() || !action.runs_code() {
            return false;
        }
        action.program_words().iter().take(2).any(|word| {
            self.patchers.contains(&key_of(action, word, &place.locate(&action.folder, word)))
        })
    }

    /// Returns whether the session made this file.
    fn note_making(&mut self, change: &Change, key: u32) -> bool {
        let is_whole = !matches!(change.how, How::Edited | How::Removed | How::Restored);
        let was_changed_before = self.files.iter().any(|edit| edit.path == Some(key));
        if is_whole && !was_changed_before && !self.made.contains(&key) {
            push_bounded(&mut self.made, key, MAX_MADE);
        }
        if is_whole {
            self.patchers.retain(|patcher| *patcher != key);
        }
        if change.how == How::WrittenAsPatcher {
            push_bounded(&mut self.patchers, key, 4);
        }
        self.made.contains(&key)
    }

    /// Forgets a file or a folder that the session made. Returns whether it had.
    fn discard(&mut self, key: u32) -> bool {
        if !self.made.contains(&key) {
            return false;
        }
        self.files.retain(|edit| edit.path != Some(key) && !edit.made_in.contains(&key));
        true
    }

    /// Forgets the session's own files that match a pattern, as in `rm check_*.py`. Only unchecked
    /// files are known by name.
    fn discard_matching(&mut self, pattern: &Location) -> bool {
        if !pattern.path().contains('*') {
            return false;
        }
        let pattern = file_name(pattern.path());
        let before = self.files.len();
        self.files.retain(|edit| {
            let path = edit.unchecked.as_ref().and_then(ChangedFile::path);
            let is_own = edit.path.is_some_and(|key| self.made.contains(&key));
            !(is_own && path.is_some_and(|path| fast_glob::glob_match(pattern, file_name(path))))
        });
        self.files.len() < before
    }

    fn is_code(&self, change: &Change, location: &Location, is_new: bool) -> bool {
        let Location::Project(path) = location else { return filename::is_source(location.path()) };
        let is_made = (is_new && !path.contains('/')) || !self.made_folders_of(path).is_empty();
        let is_scratch = is_made && SCRATCH_NAMES.iter().any(|name| path.starts_with(name));
        if is_scratch || filename::is_generated(path) {
            return false;
        }
        match change.how {
            How::Captured => filename::is_source(path),
            // A bare name at the top is most often a built program or a scratch folder.
            How::Removed => {
                filename::is_code(path)
                    && !filename::is_build_output(path)
                    && (filename::is_source(path)
                        || (path.contains('/') && !file_name(path).starts_with('.')))
            }
            _ => filename::is_code(path),
        }
    }

    fn add_code(&mut self, file: &ChangedFile, how: How, location: &Location) {
        let path = location.path();
        let key = Some(hash(path));
        if how == How::Restored {
            // Edits that no check had seen are undone, and a test is put back as it was.
            let known =
                self.files.iter().position(|edit| edit.path == key && edit.unchecked.is_some());
            if let Some(index) = known {
                self.files.remove(index);
            }
            if known.is_some() || filename::is_test(path) {
                return;
            }
        }
        let part = match location {
            Location::Project(path) => place::part_of_file(path).map(hash),
            _ => None,
        };
        self.push(file, key, part, self.made_folders_of(path));
    }

    fn made_folders_of(&self, path: &str) -> Vec<u32> {
        let folders = path.match_indices('/').map(|(end, _)| hash(&path[..end]));
        folders.filter(|folder| self.made.contains(folder)).take(4).collect()
    }

    fn add_unknown(&mut self, findings: &mut Findings) {
        self.push(&ChangedFile::Unknown, None, None, Vec::new());
        if !findings.changed.contains(&ChangedFile::Unknown) {
            findings.changed.push(ChangedFile::Unknown);
        }
    }

    fn push(
        &mut self,
        file: &ChangedFile,
        path: Option<u32>,
        part: Option<u32>,
        made_in: Vec<u32>,
    ) {
        self.serial += 1;
        self.files.retain(|edit| edit.path != path);
        if self.files.len() >= MAX_FILES {
            let oldest_checked = self.files.iter().position(|edit| edit.unchecked.is_none());
            self.files.remove(oldest_checked.unwrap_or(0));
        }
        let unchecked = Some(file.storable());
        self.files.push_back(Edit { unchecked, serial: self.serial, path, made_in, part });
    }
}

fn key_of(action: &Action, path: &str, location: &Location) -> u32 {
    match location {
        Location::Scratch => hash(filename::join(&action.folder, path)),
        _ => hash(location.path()),
    }
}

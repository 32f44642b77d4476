//! The code that the session has changed.

mod list;
mod logic;
mod own;

pub use list::Edit;
use list::EditList;
pub use logic::removes_logic;
use own::{Made, Patchers};
use serde::{Deserialize, Serialize};

use super::file::{self, CodeFile};
use super::place::{self, Location, Place};
use super::reach::Reach;
use super::site::{Site, Sites};
use crate::model::action::{Action, Change, How};
use crate::model::filename;
use crate::model::sight::Sight;
use crate::model::tool::{ChangedFile, Findings};
use crate::util::hash::hash;
use crate::util::text::{LABEL_CHARS, file_name};

/// How many files of one call are named in its findings.
const MAX_NAMED: usize = 100;
const MAX_MENTIONS: usize = 300;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Edits {
    /// Counts the changes to code, so that a check can be told from the edits that followed it.
    pub serial: u32,
    files: EditList,
    #[serde(skip_serializing_if = "Made::is_empty")]
    made: Made,
    #[serde(skip_serializing_if = "Patchers::is_empty")]
    patchers: Patchers,
    /// The files that have changed, as `file::mentions` knows them. Once it is full, any may have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mentions: Vec<u32>,
}

/// Where and when an action runs.
pub struct Setting<'a> {
    pub place: &'a Place,
    pub sites: &'a Sites,
    pub turn: u32,
}

pub struct Edited<'a> {
    /// `None` if we cannot tell what was changed.
    pub change: Option<&'a Change>,
    /// From the project's root, if it lies in the project.
    pub path: String,
    pub file: CodeFile,
    /// The session made the file.
    pub is_own: bool,
    /// The file is back as it was before the edit of this serial.
    pub is_back_before: Option<u32>,
}

impl Edits {
    /// Takes in what an action changed. Returns its changes to code.
    pub fn add<'a>(
        &mut self,
        action: &'a Action,
        setting: &Setting,
        findings: &mut Findings,
    ) -> Vec<Edited<'a>> {
        let mut edited = Vec::new();
        let changes = action.changes.iter().filter(|change| change.how != How::MovedAway);
        for change in changes.clone() {
            let Some(path) = change.file.path() else { continue };
            edited.extend(self.add_change(action, change, path, setting, findings));
        }
        let is_unknown = changes.clone().any(|change| change.file.path().is_none());
        if is_unknown || self.runs_a_patcher(action, setting.place) {
            let folder = setting.place.locate(&action.folder, "");
            if folder != Location::Scratch || !is_unknown {
                let checkout = setting.place.checkout_of(&folder).0;
                edited.push(self.add_unknown(setting.sites.of(checkout), setting.turn, findings));
            }
        }
        edited
    }

    /// For a record that kept only the name.
    pub fn add_unchecked(&mut self, name: &ChangedFile, turn: u32) {
        self.serial += 1;
        let file = CodeFile { path: name.path().map(hash), ..CodeFile::default() };
        self.files.push(Edit::new(name, file, self.serial, turn), None);
    }

    /// For a change that no edit shows. Whatever was changed unseen before now has a name.
    pub fn add_by_command(&mut self, path: &str, file: CodeFile, command: &str, turn: u32) {
        self.files.0.retain(|edit| edit.file.path.is_some() || edit.turn != turn);
        self.serial += 1;
        let mut edit = Edit::new(&path.into(), file, self.serial, turn);
        edit.command = command.into();
        self.files.push(edit, None);
    }

    /// Takes in what the files themselves show.
    pub fn settle(&mut self, sight: &Sight, sites: &Sites) {
        let is_among = |edit: &Edit, names: &[String]| {
            edit.unchecked.is_some()
                && sites.is_checked_out(edit.file.site)
                && names.iter().any(|name| name == edit.name())
        };
        self.files.0.retain(|edit| {
            let was_checked_here = edit.unchecked.is_none() && edit.file.site.is_first();
            !(is_among(edit, &sight.undone) || (sight.is_all_undone && was_checked_here))
        });
        for edit in self.files.0.iter_mut().filter(|edit| is_among(edit, &sight.vouched_for)) {
            edit.mark_checked();
        }
    }

    /// A check that began at `serial` has passed.
    pub fn vouch(&mut self, reach: &Reach, serial: u32) {
        for edit in self.seen_by(reach, serial) {
            edit.mark_checked();
        }
    }

    /// Something that began at `serial` has run the code, whatever came of it.
    pub fn note_run(&mut self, reach: &Reach, serial: u32) {
        for edit in self.seen_by(reach, serial) {
            edit.lines = 0;
        }
    }

    pub fn is_any_seen_by(&self, reach: &Reach) -> bool {
        self.files.0.iter().any(|edit| reach.takes_in(&edit.file))
    }

    /// Whether any code has changed after `serial`, and is still so.
    pub fn any_since(&self, serial: u32) -> bool {
        self.files.0.iter().any(|edit| edit.serial > serial)
    }

    pub fn unchecked(&self) -> impl DoubleEndedIterator<Item = &Edit> + Clone {
        self.files.unchecked()
    }

    /// Whether the session may have changed a file that a tool has named.
    pub fn may_have_touched(&self, mention: u32) -> bool {
        let has_unknown = self.files.0.iter().any(|edit| edit.file.path.is_none());
        has_unknown || self.mentions.len() >= MAX_MENTIONS || self.mentions.contains(&mention)
    }

    /// Gives each edit the site that this function has for it. With none, the edit is gone.
    pub fn move_sites(&mut self, new_site: impl Fn(Site) -> Option<Site>) {
        for edit in &mut self.files.0 {
            match new_site(edit.file.site) {
                Some(site) => edit.file.site = site,
                None => edit.mark_checked(),
            }
        }
    }

    pub fn upgrade(&mut self) {
        self.files.upgrade();
    }

    pub fn forget_text(&mut self) {
        self.files.0.iter_mut().for_each(|edit| edit.command.clear());
        for file in self.files.0.iter_mut().filter_map(|edit| edit.unchecked.as_mut()) {
            *file = ChangedFile::Unknown;
        }
    }

    fn seen_by(&mut self, reach: &Reach, serial: u32) -> impl Iterator<Item = &mut Edit> {
        self.files
            .0
            .iter_mut()
            .filter(move |edit| edit.serial <= serial && reach.takes_in(&edit.file))
    }

    fn add_change<'a>(
        &mut self,
        action: &Action,
        change: &'a Change,
        path: &str,
        setting: &Setting,
        findings: &mut Findings,
    ) -> Option<Edited<'a>> {
        let location = setting.place.locate(&action.folder, path);
        let key = key_of(action, path, &location);
        // A long path is stored without its start, and would then not match its short form.
        let stays_whole = filename::is_absolute(path) && path.len() <= LABEL_CHARS;
        let name = match &location {
            Location::Project(inside) if !stays_whole => inside.clone(),
            _ => path.to_owned(),
        };
        let mut file = CodeFile::at(&location, setting.place);
        file.site = setting.sites.of(file.site.checkout);
        let mut edited = Edited {
            change: Some(change),
            path: location.path().into(),
            file,
            is_own: true,
            is_back_before: None,
        };
        if change.how == How::Removed && (self.discard(key) || self.discard_matching(&location)) {
            findings.discarded.push(name);
            return Some(edited);
        }
        if self.files.0.iter().all(|edit| edit.file.path != Some(key)) {
            self.made.follow(change, &location, key);
        }
        self.patchers.follow(change, key);
        if location == Location::Scratch || change.how == How::Made {
            return None;
        }
        let name = ChangedFile::from(name);
        if findings.changed.len() < MAX_NAMED && !findings.changed.contains(&name) {
            findings.changed.push(name.clone());
        }
        if change.how == How::Restored {
            self.restore(&edited.path, edited.file.site, setting.turn, &name);
            return Some(Edited { is_own: false, ..edited });
        }
        if !self.is_code(action, change, &location, setting.place) {
            return None;
        }
        edited.is_own = self.made.has(key);
        edited.is_back_before = self.add_code(&name, &mut edited, change, setting.turn);
        Some(edited)
    }

    fn add_code(
        &mut self,
        name: &ChangedFile,
        edited: &mut Edited,
        change: &Change,
        turn: u32,
    ) -> Option<u32> {
        if change.how == How::Removed && !filename::has_extension(&edited.path) {
            // A folder may have held code in any language.
            edited.file.languages.clear();
        }
        for mention in file::mentions(&edited.path) {
            if self.mentions.len() < MAX_MENTIONS && !self.mentions.contains(&mention) {
                self.mentions.push(mention);
            }
        }
        self.serial += 1;
        let mut edit = Edit::new(name, edited.file.clone(), self.serial, turn);
        edit.lines = logic::lines_changed(change, &edited.path);
        let texts =
            change.rewrite.as_ref().and_then(|rewrite| Some((rewrite.old.as_ref()?, &rewrite.new)));
        let texts = texts.filter(|(old, new)| old != new);
        self.files.push(edit, texts.map(|(old, new)| (hash((old, new)), hash((new, old)))))
    }

    /// Edits that no check had seen are undone. Code that was checked as edited is unchecked again,
    /// and a file that the session never changed is no change of its own.
    fn restore(&mut self, path: &str, site: Site, turn: u32, name: &ChangedFile) {
        let key = hash(path);
        let is_restored = |file: &CodeFile| {
            file.site == site
                && (path.is_empty()
                    || file.folders.contains(&key)
                    || (file.path == Some(key) && !file.is_many))
        };
        let is_own = |file: &CodeFile| file.path.is_some_and(|path| self.made.has(path));
        self.serial += 1;
        self.files.0.retain_mut(|edit| {
            if !is_restored(&edit.file) || (is_own(&edit.file) && edit.file.path != Some(key)) {
                return true;
            }
            let was_checked = edit.unchecked.is_none();
            if was_checked && edit.file.path == Some(key) && !filename::is_test(path) {
                *edit = Edit::new(name, edit.file.clone(), self.serial, turn);
            }
            was_checked
        });
    }

    fn runs_a_patcher(&self, action: &Action, place: &Place) -> bool {
        let is_patcher = |word: &String| {
            self.patchers.has(key_of(action, word, &place.locate(&action.folder, word)))
        };
        !self.patchers.is_empty()
            && action.runs_code()
            && action.program_words().iter().take(2).any(is_patcher)
    }

    /// Forgets a file or a folder that the session made. Returns whether it had.
    fn discard(&mut self, key: u32) -> bool {
        if !self.made.has(key) {
            return false;
        }
        let is_gone = |file: &CodeFile| {
            (file.path == Some(key) && !file.is_many) || file.folders.contains(&key)
        };
        self.files.0.retain(|edit| !is_gone(&edit.file));
        true
    }

    /// Forgets the session's own files that match a pattern, as in `rm check_*.py`. Only unchecked
    /// files are known by name.
    fn discard_matching(&mut self, pattern: &Location) -> bool {
        if !pattern.path().contains('*') {
            return false;
        }
        let pattern = file_name(pattern.path());
        let before = self.files.0.len();
        self.files.0.retain(|edit| {
            let path = edit.unchecked.as_ref().and_then(ChangedFile::path);
            let is_own = edit.file.path.is_some_and(|key| self.made.has(key)) && !edit.file.is_many;
            !(is_own && path.is_some_and(|path| fast_glob::glob_match(pattern, file_name(path))))
        });
        self.files.0.len() < before
    }

    fn is_code(
        &self,
        action: &Action,
        change: &Change,
        location: &Location,
        place: &Place,
    ) -> bool {
        if let Location::Elsewhere(path) = location {
            return filename::is_source(path);
        }
        let (_, path) = place.checkout_of(location);
        if path.is_empty() || self.made.is_scratch(path) || filename::is_generated(path) {
            return false;
        }
        match change.how {
            How::Captured => filename::is_source(path),
            // Any other bare name at the top is most often a built program or a scratch folder.
            How::Removed => {
                let is_nested = path.contains('/') && !file_name(path).starts_with('.');
                let is_tracked = action.has_word("git") || place::is_usual_folder(path);
                filename::is_code(path)
                    && !filename::is_build_output(path)
                    && (filename::is_source(path) || is_nested || is_tracked)
            }
            _ => filename::is_code(path),
        }
    }

    fn add_unknown<'a>(&mut self, site: Site, turn: u32, findings: &mut Findings) -> Edited<'a> {
        self.serial += 1;
        let file = CodeFile::unknown(site);
        self.files.push(Edit::new(&ChangedFile::Unknown, file.clone(), self.serial, turn), None);
        if !findings.changed.contains(&ChangedFile::Unknown) {
            findings.changed.push(ChangedFile::Unknown);
        }
        Edited { change: None, path: String::new(), file, is_own: false, is_back_before: None }
    }
}

fn key_of(action: &Action, path: &str, location: &Location) -> u32 {
    match location {
        Location::Scratch => hash(filename::join(&action.folder, path)),
        _ => hash(location.path()),
    }
}

//! The files of code that have changed, and which of them no check has passed on since.

use serde::{Deserialize, Serialize};

use crate::engine::evidence::file::CodeFile;
use crate::model::tool::ChangedFile;

const MAX_CHECKED: usize = 8;
/// Beyond this many, unchecked files that the same checks can see are kept as one entry.
const MAX_UNCHECKED: usize = 40;
const MAX_MERGED_PATHS: usize = 500;
const MAX_STEPS_BACK: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    /// As it may be stored. `None` once a check has passed on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<ChangedFile>,
    pub serial: u32,
    pub turn: u32,
    pub file: CodeFile,
    /// The lines of logic that its turn has changed, and that nothing has run since.
    pub lines: u32,
    /// The command during which the file changed, if only its time shows that.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub command: String,
    /// The paths of the other files that this entry stands for, and how many more it has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    merged: Vec<u32>,
    unlisted: u32,
    /// The way back to the text that was last checked, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub way_back: Option<WayBack>,
    #[serde(rename = "path", skip_serializing)]
    format_1_path: Option<u32>,
    #[serde(rename = "part", skip_serializing)]
    format_1_part: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WayBack {
    /// Hashes of the rewrites that would undo each edit since, the next one last.
    steps: Vec<u32>,
    /// The entry's serial when it was last checked. `None` if the file was untouched.
    checked_at: Option<u32>,
    /// The serial of the first of those edits.
    pub left_at: u32,
}

/// The latest is last.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EditList(pub Vec<Edit>);

impl Edit {
    pub fn new(name: &ChangedFile, file: CodeFile, serial: u32, turn: u32) -> Self {
        Self { unchecked: Some(name.storable()), serial, turn, file, ..Self::default() }
    }

    /// Empty if it is not known, or if the entry stands for several files.
    pub fn name(&self) -> &str {
        let name = self.unchecked.as_ref().and_then(ChangedFile::path);
        name.filter(|_| !self.file.is_many).unwrap_or_default()
    }

    /// How many files it stands for.
    pub fn count(&self) -> u32 {
        1 + self.merged.len() as u32 + self.unlisted
    }

    pub fn mark_checked(&mut self) {
        *self = Self {
            serial: self.serial,
            turn: self.turn,
            file: self.file.clone(),
            ..Self::default()
        };
    }

    /// Only a check that can see both can see the entry then.
    fn merge(&mut self, other: &Self, has_room: bool) {
        if has_room {
            self.merged.extend(other.merged.iter().chain(&other.file.path));
            self.unlisted += other.unlisted + u32::from(other.file.path.is_none());
        } else {
            self.unlisted += other.count();
        }
        if self.turn == other.turn {
            self.lines += other.lines;
        }
        self.way_back = None;
        self.file.is_many = true;
        self.file.folders.retain(|folder| other.file.folders.contains(folder));
        self.file.names.retain(|name| other.file.names.contains(name));
        if self.file.part != other.file.part {
            (self.file.part, self.file.is_in_package) = (Some(0), true);
        }
    }
}

impl EditList {
    /// `rewrite` has the hashes of the edit and of its reverse, if its text is known. If the edit
    /// puts the file back as it was last checked, returns the serial at which it left that state.
    pub fn push(&mut self, mut edit: Edit, rewrite: Option<(u32, u32)>) -> Option<u32> {
        let earlier = self.take(&edit.file);
        let mut way_back = match &earlier {
            Some(earlier) if earlier.unchecked.is_some() => earlier.way_back.clone(),
            _ => Some(WayBack {
                steps: Vec::new(),
                checked_at: earlier.as_ref().map(|earlier| earlier.serial),
                left_at: edit.serial,
            }),
        };
        if let (Some(way), Some((forward, reverse))) = (&mut way_back, rewrite) {
            if way.steps.pop_if(|next| *next == forward).is_none() {
                way.steps.push(reverse);
            } else if way.steps.is_empty() {
                edit.mark_checked();
                self.0.extend(way.checked_at.map(|serial| Edit { serial, ..edit }));
                return Some(way.left_at);
            }
            edit.way_back = way_back.filter(|way| way.steps.len() <= MAX_STEPS_BACK);
        }
        edit.lines +=
            earlier.filter(|earlier| earlier.turn == edit.turn).map_or(0, |one| one.lines);
        self.0.push(edit);
        self.fit();
        None
    }

    pub fn unchecked(&self) -> impl DoubleEndedIterator<Item = &Edit> + Clone {
        self.0.iter().filter(|edit| edit.unchecked.is_some())
    }

    /// Version 0.2 knew a file only by its path and its part.
    pub fn upgrade(&mut self) {
        for edit in &mut self.0 {
            edit.file.path = edit.file.path.or(edit.format_1_path.take());
            edit.file.part = edit.file.part.or(edit.format_1_part.take());
        }
    }

    fn take(&mut self, file: &CodeFile) -> Option<Edit> {
        for edit in self.0.iter_mut().filter(|edit| edit.file.site == file.site) {
            edit.merged.retain(|path| Some(*path) != file.path);
        }
        let at = self.0.iter().position(|edit| edit.file.is_same(file))?;
        if self.0[at].count() == 1 {
            return Some(self.0.remove(at));
        }
        // The entry stays for its other files, under the path of one of them.
        let entry = &mut self.0[at];
        entry.unchecked = Some(ChangedFile::Unknown);
        entry.file.path = entry.merged.pop().or_else(|| {
            entry.unlisted -= 1;
            Some(0)
        });
        None
    }

    fn fit(&mut self) {
        let unchecked = self.unchecked().count();
        let mut spare = (self.0.len() - unchecked).saturating_sub(MAX_CHECKED);
        self.0.retain(|edit| {
            let is_dropped = spare > 0 && edit.unchecked.is_none();
            spare -= usize::from(is_dropped);
            !is_dropped
        });
        if unchecked <= MAX_UNCHECKED {
            return;
        }
        let is_like = |a: &CodeFile, b: &CodeFile| {
            (a.site, a.role, &a.languages) == (b.site, b.role, &b.languages)
        };
        let pair =
            self.find_pair(|a, b| is_like(a, b) && a.folders == b.folders && a.part == b.part);
        let pair = pair.or_else(|| self.find_pair(|a, b| is_like(a, b) && a.part == b.part));
        if let Some((earlier, later)) = pair.or_else(|| self.find_pair(is_like)) {
            let has_room =
                self.0.iter().map(|edit| edit.merged.len()).sum::<usize>() < MAX_MERGED_PATHS;
            let earlier = self.0.remove(earlier);
            self.0[later - 1].merge(&earlier, has_room);
        }
    }

    /// The indexes of the earliest two unchecked entries that are alike.
    fn find_pair(
        &self,
        are_alike: impl Fn(&CodeFile, &CodeFile) -> bool,
    ) -> Option<(usize, usize)> {
        let unchecked = self.0.iter().enumerate().filter(|(_, edit)| edit.unchecked.is_some());
        unchecked.clone().find_map(|(later, edit)| {
            let mut earlier = unchecked.clone().take_while(|(at, _)| *at < later);
            Some((earlier.find(|(_, other)| are_alike(&other.file, &edit.file))?.0, later))
        })
    }
}

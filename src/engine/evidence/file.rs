//! A file of code, as hashes of all that decides which checks can see it.

use serde::{Deserialize, Serialize};

use super::place::{self, Location, Place};
use super::site::Site;
use crate::model::language::{self, Role};
use crate::util::hash::hash;
use crate::util::text::file_name;

const MAX_FOLDERS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeFile {
    /// `None` if we cannot tell what was changed.
    pub path: Option<u32>,
    pub part: Option<u32>,
    #[serde(skip_serializing_if = "Site::is_first")]
    pub site: Site,
    pub role: Role,
    /// With none, any check may read it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub languages: Vec<u32>,
    /// The folders that it lies in, by their paths and by their names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<u32>,
    /// Its part is a package of a workspace.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_in_package: bool,
    /// This stands for several files, of which `path` is only one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_many: bool,
}

impl CodeFile {
    pub fn at(location: &Location, place: &Place) -> Self {
        let (path, (checkout, inside)) = (location.path(), place.checkout_of(location));
        let (role, languages) = language::of_file(path);
        let folder = inside.rsplit_once('/').map_or("", |(folder, _)| folder);
        let folders = path.rmatch_indices('/').map(|(end, _)| hash(&path[..end]));
        let names = folder.split('/').filter(|name| !name.is_empty());
        Self {
            path: Some(hash(path)),
            part: place::part_of_file(inside).map(hash),
            site: Site::in_checkout(checkout),
            role,
            languages: languages.iter().map(hash).collect(),
            folders: folders.take(MAX_FOLDERS).collect(),
            names: names.take(MAX_FOLDERS / 2).map(hash).collect(),
            is_in_package: place::package_of(folder).is_some(),
            is_many: false,
        }
    }

    pub fn unknown(site: Site) -> Self {
        Self { site, role: Role::Source, ..Self::default() }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.path == other.path && self.site == other.site
    }
}

/// A hash of a file's name and its folder's, which are the same from wherever a tool names it.
pub fn mention(path: &str) -> u32 {
    let mut names = path.rsplit(['/', '\\']).filter(|name| *name != ".");
    hash((names.next(), names.next()))
}

/// Each way in which a tool may name the file: with its folder, or from within it.
pub fn mentions(path: &str) -> [u32; 2] {
    [mention(path), mention(file_name(path))]
}

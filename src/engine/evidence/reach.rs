//! How far a check reaches: which edits its pass vouches for, and which failures it may clear.
//! It is all hashes, so that it works when no text may be stored.

use serde::{Deserialize, Serialize};

use super::file::CodeFile;
use super::place::{self, Location, Place};
use super::site::Site;
use crate::model::action::{Breadth, CheckCommand};
use crate::model::check::CheckKind;
use crate::model::filename;
use crate::model::language::Role;
use crate::model::runner::{RUNNERS, Runner, Trait};
use crate::util::hash::hash;

const MAX_NAMES_IN_A_PATH: usize = 8;
const MAX_ALTERNATIVES: usize = 8;
const MAX_STORED_TARGETS: usize = 6;
const MAX_STORED_HASHES: usize = 18;
const MAX_FLAGS: usize = 8;

/// The names in a path, a module or a test's id. `tests/a.py` and `tests.a` give the same.
pub type Names = Vec<u32>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reach {
    pub name: u32,
    pub kind: CheckKind,
    pub breadth: Breadth,
    /// The tools that it is known to have run. For a failure, those that failed.
    pub runners: Vec<u32>,
    /// What it ran on. The whole project is one entry with no names.
    pub targets: Vec<Names>,
    #[serde(skip_serializing_if = "Site::is_first")]
    pub site: Site,
    /// With none, it may read any file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub languages: Vec<u32>,
    /// The alternatives of its filter.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filter: Vec<u32>,
    /// As in `CheckCommand`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub narrowing: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown_flags: Vec<u32>,
    /// The parts of the project that it is limited to by its folder or its targets, if any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<u32>,
    /// The likely names of the folders of the packages that it is limited to, if any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<u32>,
    /// The only files and folders that a linter read, if it was given some.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_files: Vec<u32>,
    /// The check ran in a scratch folder, and so says nothing of the project.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_scratch: bool,
    /// The check ran in a folder above the project, so on every checkout below.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_above: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_widened: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stands_apart: bool,
    /// The command sets a variable, perhaps to see it fail.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_own_settings: bool,
}

impl Reach {
    /// `targets` are those of the command, located.
    pub fn new(
        command: &CheckCommand,
        place: &Place,
        folder: &Location,
        targets: &[Location],
    ) -> Self {
        let has = |wanted| command.runner.is_some_and(|runner| runner.has(wanted));
        let is_one_tool = command.breadth == Breadth::Tool && !has(Trait::RunsOthers);
        // A whole path that leads elsewhere may be a container's.
        let named = targets.first().filter(|target| {
            matches!(target, Location::Project(_))
                || has(Trait::ReadsOnlyItsFiles)
                || command.kind == CheckKind::Lint
        });
        let mut reach = Self {
            name: hash(&command.name),
            kind: command.kind,
            breadth: command.breadth,
            runners: command
                .runner
                .iter()
                .filter(|_| is_one_tool)
                .map(|one| hash(one.name))
                .collect(),
            targets: targets.iter().map(|target| names_of(target.path())).collect(),
            site: Site::in_checkout(place.checkout_of(named.unwrap_or(folder)).0),
            languages: command.languages.iter().map(hash).collect(),
            filter: command
                .filter
                .iter()
                .flat_map(|filter| alternatives(filter))
                .map(|name| hash(last_name(name)))
                .collect(),
            narrowing: hashes_of_flags(&command.narrowing),
            unknown_flags: hashes_of_flags(&command.unknown_flags),
            is_scratch: *folder == Location::Scratch
                || (!targets.is_empty() && targets.iter().all(|path| *path == Location::Scratch)),
            is_above: place.is_above_project(folder),
            is_widened: command.is_widened,
            stands_apart: command.stands_apart,
            ..Self::default()
        };
        if command.packages.is_empty() {
            let paths = targets.iter().map(|target| place.checkout_of(target).1);
            reach.parts = parts_of(place.checkout_of(folder).1, paths);
        } else {
            reach.limit_to(&command.packages, has(Trait::PackagesAreFolders));
        }
        if reach.targets.is_empty() {
            reach.targets.push(names_of(folder.path()));
        }
        let reads_only_its_files = has(Trait::ReadsOnlyItsFiles)
            || (command.kind == CheckKind::Lint && command.runner.is_some());
        if reads_only_its_files
            && targets.iter().all(|target| is_plain_path(place.checkout_of(target).1))
        {
            reach.only_files = targets.iter().map(|target| hash(target.path())).collect();
        }
        reach
    }

    /// A package's folder is known only by its likely names, unless the tool names it so.
    fn limit_to(&mut self, packages: &[String], are_folders: bool) {
        self.targets.clear();
        for package in packages {
            let name = last_name(package);
            let ending = name.rsplit(['-', '_']).next().unwrap_or(name);
            self.packages.extend([hash(name), hash(name.replace('_', "-")), hash(ending)]);
            self.packages.dedup();
            self.targets.push(vec![hash(name)]);
        }
        if are_folders {
            // A package at the root has its code in `src`.
            self.parts = [&self.packages[..], &[hash("src")]].concat();
        }
    }

    /// Bounds its size, for a run whose result is still to come. It then reaches less.
    pub fn shrink(&mut self) {
        self.targets.truncate(MAX_STORED_TARGETS);
        self.only_files.truncate(MAX_STORED_HASHES);
        self.packages.truncate(MAX_STORED_HASHES);
        self.parts.truncate(MAX_STORED_HASHES);
    }

    /// Bounds its size, for a failure. It then takes a wider run to clear it.
    pub fn widen_if_large(&mut self) {
        if self.targets.len() > MAX_STORED_TARGETS {
            self.widen();
        }
    }

    pub fn widen(&mut self) {
        self.targets = vec![Names::new()];
        for list in [&mut self.filter, &mut self.only_files, &mut self.packages, &mut self.parts] {
            list.clear();
        }
    }

    /// The output has shown that a task ran this tool.
    pub fn add_runner(&mut self, runner: &Runner) {
        let is_wrapper = runner.has(Trait::RunsOthers);
        if !is_wrapper && !self.runners.contains(&hash(runner.name)) {
            self.runners.push(hash(runner.name));
            if !self.languages.is_empty() {
                self.languages.extend(runner.languages.iter().map(hash));
                self.languages.sort_unstable();
                self.languages.dedup();
            }
        }
    }

    /// Whether it is known to have run these tools, and no others.
    pub fn ran_only(&self, tools: &[&str]) -> bool {
        !self.runners.is_empty()
            && self.runners.iter().all(|runner| tools.iter().any(|tool| hash(tool) == *runner))
    }

    /// Identifies the same check on the same files.
    pub fn key(&self) -> u32 {
        let scope = self.targets.iter().flatten().chain(&self.filter).chain(&self.narrowing);
        let key = scope.fold(self.name, |key, name| hash((key, *name)));
        if self.site.is_first() { key } else { hash((key, self.site.key())) }
    }

    /// Whether a linter or a type checker that failed may be this one.
    pub fn may_have_run(&self, runner: &Runner) -> bool {
        let is_named = self.runners.contains(&hash(runner.name));
        if self.kind == CheckKind::Test {
            // A task that runs every check counts as a test.
            is_named && self.breadth != Breadth::Tool
        } else {
            is_named || self.runners.is_empty()
        }
    }

    pub fn is_whole_suite(&self) -> bool {
        let is_top = |names: &Names| {
            names.is_empty() || ["tests", "test"].map(hash).contains(&names[0]) && names.len() == 1
        };
        self.filter.is_empty() && self.narrowing.is_empty() && self.targets.iter().all(is_top)
    }

    pub fn is_at(&self, site: Site) -> bool {
        self.site == site || (self.is_above && self.site.branch == site.branch)
    }

    /// Whether the check could see this file.
    pub fn takes_in(&self, file: &CodeFile) -> bool {
        let is_named =
            !file.is_many && file.path.is_some_and(|path| self.only_files.contains(&path));
        let is_listed = self.only_files.is_empty()
            || file.path.is_none()
            || file.folders.iter().any(|folder| self.only_files.contains(folder));
        self.is_at(file.site)
            && (is_named || (is_listed && self.reads(file) && self.is_in_part(file)))
    }

    fn reads(&self, file: &CodeFile) -> bool {
        let has_no_tests_of_its_own = self.kind == CheckKind::Test && file.role != Role::Source;
        self.languages.is_empty()
            || file.languages.is_empty()
            || has_no_tests_of_its_own
            || file.languages.iter().any(|language| self.languages.contains(language))
    }

    /// Where a package cannot be placed, it may hold any file that is not known to be in another.
    fn is_in_part(&self, file: &CodeFile) -> bool {
        if file.names.iter().any(|name| self.packages.contains(name)) {
            return true;
        }
        let is_in_part = file.part.is_none_or(|part| self.parts.contains(&part));
        (self.parts.is_empty() || is_in_part) && (self.packages.is_empty() || !file.is_in_package)
    }

    /// Whether one of its tools is one of the other's, or runs that one's tests too.
    pub fn shares_runner(&self, other: &Self) -> bool {
        let own = RUNNERS.iter().filter(|runner| !runner.stands_for.is_empty());
        let own = own.filter(|runner| self.runners.contains(&hash(runner.name)));
        let mut all =
            own.flat_map(|runner| runner.stands_for).map(hash).chain(self.runners.iter().copied());
        all.any(|runner| other.runners.contains(&runner))
    }
}

/// The names that a filter picks tests by.
pub fn alternatives(filter: &str) -> impl Iterator<Item = &str> + Clone {
    let names = filter.split('|').flat_map(|names| names.split(" or "));
    names.map(|name| name.trim_matches(['^', '$', '(', ')', ' '])).take(MAX_ALTERNATIVES)
}

/// Very many flags count as one.
fn hashes_of_flags(flags: &[String]) -> Vec<u32> {
    if flags.len() > MAX_FLAGS { vec![hash(flags)] } else { flags.iter().map(hash).collect() }
}

fn parts_of<'a>(folder: &str, targets: impl Iterator<Item = &'a str>) -> Vec<u32> {
    if let Some(part) = place::part_of_folder(folder) {
        return vec![hash(part)];
    }
    let packages = targets.map(|target| place::package_of(target).map(hash));
    packages.collect::<Option<_>>().unwrap_or_default()
}

/// The last few names, up to any wildcard, and without a file's extension.
pub fn names_of(path: &str) -> Names {
    let path = path.split(['*', '[']).next().unwrap_or(path);
    let mut names = Vec::new();
    for part in path.split(['/', ':']) {
        let stem =
            part.rsplit_once('.').filter(|_| filename::is_source(part)).map(|(stem, _)| stem);
        names.extend(stem.unwrap_or(part).split('.').filter(|name| !name.is_empty()).map(hash));
    }
    names.split_off(names.len().saturating_sub(MAX_NAMES_IN_A_PATH))
}

fn last_name(path: &str) -> &str {
    if path.contains(' ') { path } else { path.rsplit(['/', ':']).next().unwrap_or(path) }
}

/// As against a whole checkout, a pattern, or standard input.
fn is_plain_path(path: &str) -> bool {
    !matches!(path, "" | "-") && !path.contains(['*', '$', '{', '`']) && !path.ends_with("...")
}

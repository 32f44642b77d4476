//! How far a check reaches: which edits its pass vouches for, and which failures it clears.
//! It is all hashes, so that it works when no text may be stored.

use serde::{Deserialize, Serialize};

use super::output::Report;
use super::place::{self, Location};
use crate::model::action::{Breadth, CheckCommand};
use crate::model::check::CheckKind;
use crate::model::filename;
use crate::util::hash::hash;

const MAX_PACKAGES: usize = 6;
/// Each both builds and tests, and its build says nothing of its tests.
const BUILD_TOOLS: [&str; 5] = ["mvn", "gradle", "cargo", "go", "dotnet"];
const MAX_NAMES_IN_A_PATH: usize = 8;
/// With more failing files or tests than this, only the same check or a wider one clears them.
const MAX_CULPRITS: usize = 8;

/// The names in a path, a module or a test's id. `tests/a.py` and `tests.a` give the same.
pub type Names = Vec<u32>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reach {
    name: u32,
    pub kind: CheckKind,
    breadth: Breadth,
    /// The tools that it is known to have run. For a failure, those that failed.
    pub runners: Vec<u32>,
    /// What it ran on. The whole project is one entry with no names.
    targets: Vec<Names>,
    /// The alternatives of its filter.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    filter: Vec<u32>,
    /// The parts of the project that it is limited to, if any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<u32>,
    /// The only files that a linter read, if it was given some.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    only_files: Vec<u32>,
    /// The check ran in a scratch folder, and so says nothing of the project.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_scratch: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_widened: bool,
}

/// What failed within a check, as far as its output says.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Culprits {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<Names>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tests: Vec<u32>,
}

impl Reach {
    /// `targets` are those of the command, located.
    pub fn new(command: &CheckCommand, folder: &Location, targets: &[Location]) -> Self {
        let mut reach = Self {
            name: hash(&command.name),
            kind: command.kind,
            breadth: command.breadth,
            is_widened: command.is_widened,
            runners: command.runner.iter().map(hash).collect(),
            is_scratch: *folder == Location::Scratch
                || (!targets.is_empty() && targets.iter().all(|path| *path == Location::Scratch)),
            ..Self::default()
        };
        reach.targets = targets.iter().map(|target| names_of(target.path())).collect();
        if let Some(filter) = &command.filter {
            let names = filter.split('|').flat_map(|names| names.split(" or "));
            let names = names.map(|name| name.trim_matches(['^', '$', '(', ')', ' ']));
            reach.filter = names.take(MAX_CULPRITS).map(|name| hash(last_name(name))).collect();
        }
        if !command.packages.is_empty() {
            reach.limit_to(&command.packages);
        } else if let Location::Project(folder) = folder {
            reach.parts = parts_of(folder, targets);
        }
        if reach.targets.is_empty() {
            reach.targets.push(names_of(folder.path()));
        }
        let reads_only_its_files =
            command.kind == CheckKind::Lint || command.runner == Some("syntax");
        if reads_only_its_files && targets.iter().all(|target| names_one_file(target.path())) {
            reach.only_files = targets.iter().map(|target| hash(target.path())).collect();
        }
        reach
    }

    /// A package's folder is known only by its likely names. One at the root has `src` and `tests`.
    fn limit_to(&mut self, packages: &[String]) {
        self.parts = vec![hash("src"), hash("tests")];
        self.targets.clear();
        for package in packages.iter().take(MAX_PACKAGES) {
            let name = last_name(package);
            let ending = name.rsplit(['-', '_']).next().unwrap_or(name);
            self.parts.extend([hash(name), hash(name.replace('_', "-")), hash(ending)]);
            self.parts.dedup();
            self.targets.push(vec![hash(name)]);
        }
    }

    /// Whether it is known to have run these tools, and no others.
    pub fn ran_only(&self, tools: &[&str]) -> bool {
        !self.runners.is_empty()
            && self.runners.iter().all(|runner| tools.iter().any(|tool| hash(tool) == *runner))
    }

    pub fn key(&self) -> u32 {
        self.targets
            .iter()
            .flatten()
            .chain(&self.filter)
            .fold(self.name, |key, name| hash((key, *name)))
    }

    /// Whether a linter or a type checker that failed may be one of these tools.
    pub fn may_have_run(&self, tools: &str) -> bool {
        let is_named = tools.split(' ').any(|tool| self.runners.contains(&hash(tool)));
        if self.kind == CheckKind::Test {
            // A task that runs every check counts as a test.
            is_named && self.breadth != Breadth::Tool
        } else {
            is_named || self.runners.is_empty()
        }
    }

    /// Whether a pass vouches for a file. `file` and `part` are hashes of its path and its part.
    pub fn takes_in(&self, file: Option<u32>, part: Option<u32>) -> bool {
        let is_listed = file.is_none_or(|file| self.only_files.contains(&file));
        let is_in_part = part.is_none_or(|part| self.parts.contains(&part));
        (self.only_files.is_empty() || is_listed) && (self.parts.is_empty() || is_in_part)
    }

    /// Whether this check ran again whatever failed in the other.
    pub fn covers(&self, failed: &Self, culprits: &Culprits) -> bool {
        if !self.does_the_job_of(failed) {
            return false;
        }
        let has_files = self.reaches_all(&failed.targets) || self.reaches_all(&culprits.files);
        let has_tests = self.filter.is_empty()
            || includes_all(&self.filter, &failed.filter)
            || includes_all(&self.filter, &culprits.tests);
        has_files && has_tests
    }

    /// Whether all that it ran on, or all that failed in it, is this file.
    pub fn was_only_about(&self, path: &str, culprits: &Culprits) -> bool {
        let Some(stem) = names_of(path).pop() else { return false };
        [&self.targets, &culprits.files]
            .iter()
            .any(|paths| !paths.is_empty() && paths.iter().all(|names| names.contains(&stem)))
    }

    fn does_the_job_of(&self, failed: &Self) -> bool {
        let is_narrower = failed.is_widened && !self.is_widened && self.breadth == Breadth::Tool;
        let only_builds = failed.kind == CheckKind::Test
            && self.kind != CheckKind::Test
            && failed.ran_only(&BUILD_TOOLS);
        if is_narrower || only_builds {
            return false;
        }
        if self.name == failed.name || self.breadth == Breadth::Everything {
            return true;
        }
        let is_task = self.breadth != Breadth::Tool;
        let is_same_kind = self.kind == failed.kind;
        let is_same_tool = if self.runners.is_empty() || failed.runners.is_empty() {
            is_same_kind
                && (is_task || (self.kind == CheckKind::Test && failed.breadth != Breadth::Tool))
        } else {
            let shares_runner = failed.runners.iter().any(|runner| self.runners.contains(runner))
                || (failed.ran_only(&["unittest"]) && self.ran_only(&["pytest"]));
            // A tool's tests and lints compile the code too, and a task may run any kind of check.
            shares_runner && (is_same_kind || is_task || failed.kind == CheckKind::Build)
        };
        is_same_tool && (!is_same_kind || self.has_the_parts_of(failed))
    }

    /// `test` does not stand for `test:e2e`, though `lint` most often runs `lint:go`.
    fn has_the_parts_of(&self, failed: &Self) -> bool {
        match (self.breadth, failed.breadth) {
            (Breadth::Part(own), Breadth::Part(other)) => own == other,
            (Breadth::Task, Breadth::Part(_)) => self.kind == CheckKind::Lint,
            (Breadth::Part(_), Breadth::Task) => false,
            _ => true,
        }
    }

    fn reaches_all(&self, paths: &[Names]) -> bool {
        !paths.is_empty()
            && paths.iter().all(|path| self.targets.iter().any(|target| leads_to(target, path)))
    }
}

impl Culprits {
    /// A list that is shorter than the count of failures was cut, and is of no use.
    pub fn of(report: &Report, folder: &str) -> Self {
        let is_cut = report.kind == CheckKind::Test
            && report.failing_files.len().max(report.failing_tests.len())
                < report.tally.failed as usize;
        let mut culprits = Self::default();
        if is_cut {
            return culprits;
        }
        for (index, file) in report.failing_files.iter().enumerate() {
            let mut names = names_of(&filename::join(folder, file));
            if report.failing_tests.len() == report.failing_files.len() {
                names.push(hash(&report.failing_tests[index]));
            }
            culprits.files.push(names);
        }
        culprits.tests = report.failing_tests.iter().map(hash).collect();
        culprits.files.dedup();
        if culprits.files.len().max(culprits.tests.len()) > MAX_CULPRITS {
            return Self::default();
        }
        culprits
    }
}

fn parts_of(folder: &str, targets: &[Location]) -> Vec<u32> {
    if let Some(part) = place::part_of_folder(folder) {
        return vec![hash(part)];
    }
    let packages = targets.iter().map(|target| place::package_of(target.path()).map(hash));
    packages.collect::<Option<_>>().unwrap_or_default()
}

/// The last few names, up to any wildcard, and without a file's extension.
fn names_of(path: &str) -> Names {
    let path = path.split(['*', '[']).next().unwrap_or(path);
    let mut names = Vec::new();
    for part in path.split(['/', ':']) {
        let stem = if filename::is_source(part) {
            part.rsplit_once('.').map(|(stem, _)| stem)
        } else {
            None
        };
        names.extend(stem.unwrap_or(part).split('.').filter(|name| !name.is_empty()).map(hash));
    }
    names.split_off(names.len().saturating_sub(MAX_NAMES_IN_A_PATH))
}

fn last_name(path: &str) -> &str {
    if path.contains(' ') { path } else { path.rsplit(['/', ':']).next().unwrap_or(path) }
}

fn names_one_file(path: &str) -> bool {
    filename::has_extension(path) && !path.contains(['*', '$', '{'])
}

/// The target may stand anywhere in the path, as Go names a package by its whole module.
fn leads_to(target: &[u32], path: &[u32]) -> bool {
    target.is_empty() || path.windows(target.len()).any(|names| names == target)
}

fn includes_all(list: &[u32], wanted: &[u32]) -> bool {
    !wanted.is_empty() && wanted.iter().all(|item| list.contains(item))
}

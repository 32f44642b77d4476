//! What failed within a check, as far as its output says.

use serde::{Deserialize, Serialize};

use super::file;
use super::output::{Output, Report};
use super::reach::{Names, names_of};
use crate::model::check::{Check, CheckKind};
use crate::model::filename;
use crate::util::hash::hash;
use crate::util::text::excerpt;

const MAX_CULPRITS: usize = 8;
const NAME_CHARS: usize = 80;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Culprits {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Names>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<u32>,
    /// The names of the tests, without their parameters. Empty if no text may be stored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// The files again, as `file::mention` knows them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<u32>,
    /// The narrowing with which the runner says to run again what failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<u32>,
    /// Each of `files` is a file, and not a package or a module.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    are_files: bool,
    /// More failed than these lists name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
    /// The tests did not even compile.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_of_build: bool,
}

impl Culprits {
    /// `is_uncut` if all of the check's output was seen.
    pub fn of(check: &Check, reports: &[&Report], output: &Output, is_uncut: bool) -> Self {
        let mut files: Vec<_> = reports.iter().flat_map(|one| one.failing_files.clone()).collect();
        let mut tests: Vec<_> = reports.iter().flat_map(|one| one.failing_tests.clone()).collect();
        if files.is_empty() && check.kind != CheckKind::Test {
            files = output.files_named();
        }
        let mut culprits = Self {
            rerun: reports.iter().find_map(|report| report.rerun.as_ref()).map(hash),
            is_partial: match check.failures() {
                Some(count) if check.kind == CheckKind::Test || !is_uncut => {
                    files.len().max(tests.len()) < count as usize
                }
                _ => check.kind != CheckKind::Test && !is_uncut && tests.is_empty(),
            },
            are_files: !files.is_empty() && files.iter().all(|path| filename::is_source(path)),
            is_of_build: reports.iter().any(|one| one.kind == CheckKind::Build && one.failed()),
            ..Self::default()
        };
        for (index, path) in files.iter().enumerate() {
            let mut names = names_of(&filename::join(&check.scope.folder, path));
            names.extend(tests.get(index).filter(|_| tests.len() == files.len()).map(hash));
            push_new(&mut culprits.files, names);
            push_new(&mut culprits.mentions, file::mention(path));
        }
        tests.dedup();
        culprits.is_partial |= culprits.files.len().max(tests.len()) > MAX_CULPRITS;
        culprits.files.truncate(MAX_CULPRITS);
        culprits.mentions.truncate(MAX_CULPRITS * 4);
        tests.truncate(MAX_CULPRITS);
        culprits.tests = tests.iter().map(hash).collect();
        culprits.names = tests.iter().map(|name| excerpt(name, NAME_CHARS)).collect();
        culprits
    }

    pub fn names_all_tests(&self) -> bool {
        !self.tests.is_empty() && !self.is_partial
    }

    pub fn names_file(&self, path: &str) -> bool {
        names_of(path)
            .pop()
            .is_some_and(|stem| self.files.iter().any(|names| names.contains(&stem)))
    }

    pub fn may_lie_in(&self, path: &str) -> bool {
        !self.are_files || self.is_partial || self.names_file(path)
    }

    /// Which of `tests` this one is. With no name, it is the only one that fails in its file.
    pub fn index_of(&self, name: &str, path: &str) -> Option<usize> {
        if !name.is_empty() {
            return self.tests.iter().position(|test| *test == hash(name));
        }
        let stem = names_of(path).pop().unwrap_or_default();
        let is_there = |test: &u32| {
            self.tests.len() == 1
                || self.files.iter().any(|names| names.contains(&stem) && names.contains(test))
        };
        let mut there = (0..self.tests.len()).filter(|at| is_there(&self.tests[*at]));
        there.next().filter(|_| there.next().is_none() && !self.is_partial)
    }

    /// Whether all that failed is in this file, or in a module of its name.
    pub fn are_all_in(&self, path: &str) -> bool {
        !self.is_partial && are_all_about(&self.files, path)
    }
}

pub fn are_all_about(paths: &[Names], path: &str) -> bool {
    let stem = names_of(path).pop();
    !paths.is_empty() && paths.iter().all(|names| stem.is_some_and(|stem| names.contains(&stem)))
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

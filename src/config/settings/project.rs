//! An `.inner-os.toml`: a project's rules, the names of its checks, and its choice of voice.

use std::path::Path;

use super::rules::{self, RuleFile};
use super::{file, privacy};
use crate::config::machine::PROJECT_FILE;
use crate::model::rule::RuleOrigin;
use crate::util::error::Error;
use crate::util::os::real_path;
use crate::util::text::label;

/// A project's file comes with a clone, so of the settings it may choose only a voice.
pub const KEYS: [&str; 3] = ["persona", "frequency", "language"];

#[derive(Default)]
pub struct ProjectFile {
    pub rules: RuleFile,
    /// The settings that it may make, with their values as text.
    pub settings: Vec<(String, String)>,
    pub problems: Vec<Error>,
    /// The problems that the user must hear of in the session, as they may cost a rule.
    pub warnings: Vec<String>,
}

impl ProjectFile {
    /// Reads the file in this folder. Without one, the result is empty.
    pub fn read(folder: &Path, wants_rules: bool) -> Self {
        let path = folder.join(PROJECT_FILE);
        let mut project = Self::default();
        let Ok(entry) = path.symlink_metadata() else { return project };
        if entry.is_symlink() && !real_path(&path).starts_with(real_path(folder)) {
            let cause = "it is ignored, as it is a link to a file outside the project: \
                         put a copy in its place";
            project.add_problem(Error::in_file(&path, cause), wants_rules);
            return project;
        }
        let mut contents = file::read(&path, RuleOrigin::Project);
        if wants_rules {
            for fault in contents.take_rule_faults(&path) {
                project.add_problem(fault, true);
            }
            project.rules.list = std::mem::take(&mut contents.rules.list);
        }
        for fault in contents.faults {
            if contents.is_unreadable && wants_rules {
                project
                    .warnings
                    .push(format!("{fault}. Until that is mended, none of its rules holds"));
                project.problems.push(fault);
            } else {
                project.add_problem(fault, wants_rules);
            }
        }
        for (key, value) in contents.pairs {
            if key == file::CHECKS {
                project.add_checks(&path, contents.checks.as_deref());
            } else if KEYS.contains(&key.as_str()) {
                project.settings.push((key, value));
            } else {
                project.refuse_key(&path, &key);
            }
        }
        project.rules.path = path;
        project
    }

    fn add_problem(&mut self, error: Error, must_be_told: bool) {
        self.warnings.extend(must_be_told.then(|| error.to_string()));
        self.problems.push(error);
    }

    fn refuse_key(&mut self, path: &Path, key: &str) {
        let is_of_a_rule = rules::FIELDS.contains(&key);
        let cause = if is_of_a_rule {
            format!("'{key}' is ignored: a rule begins with [[rule]]")
        } else {
            let keys = KEYS.join(", ");
            format!("'{}' is ignored: a project may set {keys}, checks and rules", label(key))
        };
        let is_a_switch = privacy::switch_meant_by(key).is_some();
        self.add_problem(Error::in_file(path, cause), is_of_a_rule || is_a_switch);
    }

    fn add_checks(&mut self, path: &Path, patterns: Option<&[String]>) {
        if patterns.is_none() {
            let cause = "checks must be a list of commands, such as checks = [\"./go ci\"]";
            self.problems.push(Error::in_file(path, cause));
        }
        for pattern in patterns.unwrap_or_default() {
            if pattern.contains(char::is_alphanumeric) {
                self.rules.checks.push(pattern.clone());
            } else {
                let cause =
                    format!("the check '{}' is ignored, as it names no command", label(pattern));
                self.problems.push(Error::in_file(path, cause));
            }
        }
    }
}

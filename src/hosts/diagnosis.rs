//! What the hosts' diagnoses have in common.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::common::json::OrEmpty;
use crate::config::machine::Machine;
use crate::edit::json::{self, Dialect, hook_entries, is_ours};
use crate::model::problem::{Code, Problem};

/// Collects the problems that one host's diagnosis finds.
pub struct Diagnosis<'a> {
    machine: &'a Machine,
    pub problems: Vec<Problem>,
}

impl<'a> Diagnosis<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self { machine, problems: Vec::new() }
    }

    /// A file that cannot be read is a problem, and reads as `Null`.
    pub fn read_json(&mut self, path: &Path, dialect: Dialect) -> Value {
        json::read(path, dialect).unwrap_or_else(|error| {
            self.problems.push(Problem::unreadable(&error));
            Value::Null
        })
    }

    pub fn switched_off(&mut self, path: &Path, switch: &str) {
        let what = format!("{switch} in {} keeps our hooks from running", self.machine.show(path));
        self.problems.push(Problem::new(Code::Disabled, what, "change or remove that setting"));
    }

    /// For a variable with which the host loads no plugins.
    pub fn check_variable(&mut self, variable: &str) {
        if self.machine.var(variable).is_some_and(|value| !matches!(value, "0" | "false")) {
            let what = format!("{variable} keeps our plugin from loading");
            self.problems.push(Problem::new(Code::Disabled, what, "unset that variable"));
        }
    }

    /// For Gemini CLI and Qwen Code, whose user can disable an extension in some folders.
    pub fn check_extension(&mut self, hosts_folder: &Path, program: &str) {
        let path = hosts_folder.join("extensions/extension-enablement.json");
        let enablement = self.read_json(&path, Dialect::CommentsOnly);
        if is_disabled_in(&self.machine.cwd, enablement["inner-os"]["overrides"].items()) {
            let cure = format!("run `{program} extensions enable inner-os`");
            self.problems.push(Problem::new(
                Code::Disabled,
                "our extension is disabled here",
                cure,
            ));
        }
    }

    /// For entries of ours in a file where we did not put them.
    pub fn check_stray_hooks(&mut self, path: &Path) {
        let file = json::read(path, Dialect::Json5).unwrap_or_default();
        if hook_entries(&file).any(is_ours) {
            let cure = "remove our entries from that file";
            self.problems.push(Problem::twice(&self.machine.show(path), cure));
        }
    }
}

/// Each rule is a folder, with `!` before it to disable. The last one that fits decides.
fn is_disabled_in(folder: &Path, rules: &[Value]) -> bool {
    // Gemini writes a folder of Windows as `/C:/Users/`.
    let slashed = folder.to_string_lossy().replace('\\', "/");
    let folder = &PathBuf::from(format!("/{}", slashed.trim_start_matches('/')));
    let mut rules = rules.iter().map(Value::text);
    let deciding =
        rules.rfind(|rule| folder.starts_with(rule.trim_start_matches('!').trim_end_matches('*')));
    deciding.is_some_and(|rule| rule.starts_with('!'))
}
